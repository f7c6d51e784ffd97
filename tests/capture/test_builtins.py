"""`sorted`, short lists, and the builtins that fold a sequence or a generator expression."""

import itertools

import numpy as np
import pytest

from jupyter_jit.capture.arrays import sorting
from tests.runtime.harness import native, partly_native, programs

DATA = """
rng = np.random.default_rng(1)
a, b = rng.normal(size=(2, 40))
image = rng.integers(0, 255, (9, 12)).astype(np.uint8)
floats = [1e100, 1.0, -1e100, 0.1, 3, 0.7, True]
out = np.zeros(40)
# %% jit
"""

NATIVE = """
## a median filter
def median(image, size):
    out = np.zeros_like(image)
    for y in range(image.shape[0] - size):
        for x in range(image.shape[1] - size):
            window = sorted(image[y:y + size, x:x + size].flatten())
            out[y, x] = window[len(window) // 2]
    return out
small, large = median(image, 3), median(image, 5)
## sorted lists are unpacked, sliced and left in variables
for i in range(30):
    low, middle, high = sorted((a[i], b[i], a[i + 1]), reverse=True)
    w = sorted(a[i:i + 6])
    out[i] = sum(w[1:-1]) + w[i % 6] + max(w) + low
    for x in w:
        out[i] -= x * middle
    t = tuple(sorted(image[i % 4:i % 4 + 2, 1:4].ravel()))
## lists that are written out
for i in range(30):
    near = [a[i], b[i], 0.5]
    m = np.array([[a[i], 1.0], [2.0, b[i]]])
    out[i] = min(near) + m[0, 0] + len(list(near))
## np.sort and np.median
for i in range(6):
    s = np.sort(a[i:i + 7])
    out[i] = np.median(a[i:i + 4]) + np.median(image[i:i + 3, i:i + 3]) + s[2]
    b[i:i + 5].sort()
## generator expressions
def f(a, n):
    for i in range(n):
        s = sum(a[j] * a[i] for j in range(i))
        c = sum(1 for j in range(i) for k in range(j) if (j + k) % 3 == 0)
        m = max((abs(x - y) for x, y in zip(a[:i], b)), default=-1)
        out[i] = s + c + m + sum((0.1 * j for j in range(i)), start=0.5)
    return s, c, m
r = f(a, 30)
## nested ones
for i in range(1, 12):
    r = min(sum(j * k for k in range(i)) - max(j, 3) for j in range(i))
    out[i] = r
## any and all stop early
for i in range(2, 40):
    prime = all(i % d for d in range(2, i))
    found = any(1 // (3 - d) == 1 for d in range(9))
    out[i] = prime + found + any(a[:i] > 1) + all((i, 1.0, a[i]))
## list comprehensions
def f(n):
    for i in range(1, n):
        x = 7
        out[i] = sum([a[x] for x in range(i) if x % 2]) + max([x * y for x in a for y in b[:i]]) + x
        hit = any([sum([j, k]) > 40 for j in range(i) for k in range(sum([1 for _ in range(j)]))])
    return hit
r = f(30)
## arrays, lists and ranges
for i in range(1, 9):
    s, low, high, n = sum(a[i:]), min(a * b), max(image[i]), sum(range(i))
    empty, exact, mixed = sum(a[:0]), sum(floats), sum((0.1, 0.2, i, a[i], 0.3))
## scalar warnings
for i in range(5):
    s = sum(image[i])
    t = sum(
        x
        for x in image[i]
    )
"""

HELPED = """
## a sorted list that is changed or kept
kept = []
for i in range(20):
    w = v = sorted(a[i:i + 4])
    if i % 3:
        v.append(1)
    w[0] = i
    u = sorted(b[i:i + 3])
    kept.append(u)
    same = u is kept[-1]
## a list that Python changes under its iterator
for i in range(9):
    w = [a[i], b[i], 1.0]
    for x in w:
        if i == 5:
            import math
            w[2] = 9.0
        out[i] += x
## zeros and NaNs
z = np.array([0.0, -0.0, 1.0, -0.0, 0.0, -1.0, 0.0, -0.0] * 30 + [np.nan, 2.0, 1.0] * 30)
rows = np.zeros((300, 12))
for i in range(300):
    rows[i, :5] = sorted(z[i:i + 5])
    rows[i, 5:10] = sorted(z[i:i + 5], reverse=True)
    rows[i, 10] = np.median(z[i:i + 4])
    rows[i, 11] = max(z[i:i + 9])
## a big integer
for i in range(60, 70):
    s = sum(2**j for j in range(i))
## side effects
def noted(j):
    out[j] += 1
    return j
for i in range(9):
    s = sum(noted(j) // (i + 1) for j in range(i)) + max([noted(j) for j in range(3)])
    g = (j for j in range(i))
    t = sum(g), sum(g), sum(rng.random() for _ in range(3))
    for x in (j * j for j in range(i)):
        out[i] += x
## items that Python has to make
def size(n):
    return 1 + sum(size(c) for c in range(n))
for i in range(6):
    out[i] = size(i) + sum(a[j] is None or a[j] is b[j] for j in range(i))
## other items
for i in range(1, 9):
    best = max((a[j], j) for j in range(i))
    rows = sum(image[j] * 1.0 for j in range(i))
    joined = sum(([j] for j in range(i)), [])
    columns = sum(image[:i] * 2.0)
"""

RAISING = """
## in the generator
def f(n):
    for i in range(n):
        out[i] = sum(1 / (20 - j) for j in range(i))
f(30)
## in a comprehension
for i in range(50):
    last = any([a[j] for j in range(i)])
## for want of items
for i in range(9, -1, -1):
    m = min(a[j] for j in range(i))
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_native(script):
    native(DATA + script)


@pytest.mark.parametrize(**programs(HELPED))
def test_with_pythons_help(script):
    partly_native(DATA + script)


@pytest.mark.parametrize(**programs(RAISING))
def test_python_raises(script):
    assert partly_native(DATA + script, raises=...).error


@pytest.mark.parametrize("network", [sorting._merge_exchange, sorting._neighbours])
def test_networks_sort(network):
    for count in range(1, 33):
        # A network that sorts every row of zeros and ones sorts anything.
        rows = np.array(
            list(itertools.product((0, 1), repeat=count))
            if count < 13
            else np.random.default_rng(count).random((2000, count))
        ).T
        for i, j in network(count):
            rows[[i, j]] = np.sort(rows[[i, j]], axis=0)
        assert (np.diff(rows, axis=0) >= 0).all()
