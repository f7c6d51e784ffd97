"""What to pack for a hike: recursion under `lru_cache`, over named tuples."""

# %%
from collections import namedtuple
from functools import lru_cache

Item = namedtuple("Item", "weight value")
items = [Item(5 + i * 37 % 41, 10 + i * 53 % 89) for i in range(220)]


# %% jit timed
@lru_cache(maxsize=None)
def best(i, room):
    if i == len(items):
        return 0
    item = items[i]
    if item.weight > room:
        return best(i + 1, room)
    return max(best(i + 1, room), item.value + best(i + 1, room - item.weight))


result = best(0, 1100)
