"""Customers at a bank with three tellers: a heap of events, a deque and `random`."""

# %%
import heapq
import random
from collections import deque

random.seed(2)

# %% jit timed
events = [(0.0, "arrive")]
line = deque()
free = 3
waits = []
while len(waits) < 150_000:
    now, what = heapq.heappop(events)
    if what == "arrive":
        line.append(now)
        heapq.heappush(events, (now + random.expovariate(1.0), "arrive"))
    else:
        free += 1
    if free > 0 and line:
        waits.append(now - line.popleft())
        free -= 1
        heapq.heappush(events, (now + random.uniform(1, 4), "leave"))
result = (sum(waits) / len(waits), max(waits))
