"""Dijkstra with heapq over a dict-of-lists road network, from several depots."""

# %%
import heapq
import random

random.seed(7)
n_nodes = 12_000
graph = {u: [((u + 1) % n_nodes, random.randint(1, 60))] for u in range(n_nodes)}
for u in range(n_nodes):
    for _ in range(4):
        graph[u].append((random.randrange(n_nodes), random.randint(1, 60)))
depots = list(range(0, n_nodes, 900))


# %% jit
def dijkstra(graph, source):
    dist = {source: 0}
    visited = set()
    queue = [(0, source)]
    while queue:
        d, node = heapq.heappop(queue)
        if node in visited:
            continue
        visited.add(node)
        for neighbour, weight in graph[node]:
            new_d = d + weight
            if new_d < dist.get(neighbour, float("inf")):
                dist[neighbour] = new_d
                heapq.heappush(queue, (new_d, neighbour))
    return dist


def total_distances(graph, sources):
    return {s: sum(dijkstra(graph, s).values()) for s in sources}


# %% timed
result = total_distances(graph, depots)
