"""The shortest ways through a maze: a dictionary keyed by tuples, a set and a deque."""

# %%
import random
from collections import deque

random.seed(6)
n = 330
walls = {(random.randrange(1, n), random.randrange(1, n)) for _ in range(n * n // 4)}

# %% jit timed
distance = {(0, 0): 0}
todo = deque([(0, 0)])
while todo:
    x, y = todo.popleft()
    for dx, dy in [(1, 0), (0, 1), (-1, 0), (0, -1)]:
        step = (x + dx, y + dy)
        if 0 <= step[0] < n and 0 <= step[1] < n and step not in walls and step not in distance:
            distance[step] = distance[(x, y)] + 1
            todo.append(step)
result = (len(distance), max(distance.values()))
