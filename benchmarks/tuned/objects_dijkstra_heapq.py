"""Tuned Numba version of dijkstra_heapq. CSR arrays and an array heap of packed keys, depots in parallel; conversion from the dict is timed."""

# %%
import random

random.seed(7)
n_nodes = 12_000
graph = {u: [((u + 1) % n_nodes, random.randint(1, 60))] for u in range(n_nodes)}
for u in range(n_nodes):
    for _ in range(4):
        graph[u].append((random.randrange(n_nodes), random.randint(1, 60)))
depots = list(range(0, n_nodes, 900))

# %% once
import numba
import numpy as np


@numba.njit
def dijkstra_total(ptr, edges, source):
    n = len(ptr) - 1
    far = 1 << 40
    dist = np.full(n, far)
    heap = np.empty(len(edges) + 1, np.int64)
    dist[source], heap[0], size, total = 0, source, 1, 0
    while size:
        key = heap[0]
        size -= 1
        last, i = heap[size], 0
        while 2 * i + 1 < size:
            c = 2 * i + 1
            if c + 1 < size and heap[c + 1] < heap[c]:
                c += 1
            if heap[c] >= last:
                break
            heap[i], i = heap[c], c
        heap[i] = last
        d, node = key >> 20, key & 0xFFFFF
        if d > dist[node]:
            continue
        total += d
        for e in range(ptr[node], ptr[node + 1]):
            v, nd = edges[e, 0], d + edges[e, 1]
            if nd < dist[v]:
                dist[v] = nd
                item, i = (nd << 20) | v, size
                size += 1
                while i and heap[(i - 1) >> 1] > item:
                    heap[i] = heap[(i - 1) >> 1]
                    i = (i - 1) >> 1
                heap[i] = item
    return total


@numba.njit(parallel=True)
def all_totals(ptr, edges, sources):
    out = np.empty(len(sources), np.int64)
    for s in numba.prange(len(sources)):
        out[s] = dijkstra_total(ptr, edges, sources[s])
    return out


def total_distances(graph, sources):
    ptr = np.cumsum([0] + [len(graph[u]) for u in range(len(graph))])
    edges = np.array([x for u in range(len(graph)) for e in graph[u] for x in e]).reshape(-1, 2)
    return dict(zip(sources, all_totals(ptr, edges, np.array(sources)).tolist()))


# %% timed
result = total_distances(graph, depots)
