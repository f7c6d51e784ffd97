"""Makes the arrays that cases start from. Each lies in a longer buffer, which is compared too."""

import math

import numpy as np

_MARGIN = 4
_SPECIALS = {
    "nan": [np.nan],
    "inf": [np.inf, -np.inf],
    "zero": [0.0, -0.0],
    "odd": [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0],
}


def _values(rng, count, dtype, kind):
    """`kind` is "positive", "round", "any", "extreme", or a key of `_SPECIALS`."""
    if dtype.kind == "c":
        parts = _values(rng, 2 * count, np.finfo(dtype).dtype, kind)
        return parts.view(dtype)
    if dtype.kind == "b":
        return rng.random(count) < rng.choice([0.5, 0.5, 0.02, 0.98])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = rng.integers(1 if kind == "positive" else max(low, -9), 10, count).astype(dtype)
        specials = [low, high, low + 1, high // 2, 0, 64] if kind in ("odd", "extreme") else []
    else:
        if kind == "positive":
            values = rng.integers(2, 8, count) / 8
        elif kind in ("any", "odd", "extreme"):
            values = rng.normal(size=count) * rng.choice([0.5, 3, 40])
        else:
            values = rng.integers(-12, 13, count) / 4
        info = np.finfo(dtype)
        extremes = [info.max, -info.max, info.tiny, info.smallest_subnormal, 0.0, info.max**0.5]
        values, specials = values.astype(dtype), _SPECIALS.get(kind, [])
        specials = extremes if kind == "extreme" else specials
    if specials:
        chosen = rng.random(count) < rng.choice([0.5, 2 / (count + 2)])
        values[chosen] = rng.choice(np.array(specials, dtype), chosen.sum())
    return values


def make(shape, dtype, layout="C", values="round", seed=0):
    rng, rank = np.random.default_rng(seed), len(shape)
    axes, key, sizes = list(range(rank)), [slice(None)] * rank, list(shape)
    some = int(rng.integers(rank))
    if layout == "F":
        axes.reverse()
    elif layout == "permuted" or (layout in ("sliced", "reversed") and rng.random() < 0.3):
        rng.shuffle(axes)
    if layout == "sliced":
        sizes[some], key[some] = 2 * shape[some], slice(None, None, 2)
    elif layout == "padded":
        sizes[-1], key[-1] = shape[-1] + 2, slice(1, -1)
    elif layout == "reversed":
        key[some] = slice(None, None, -1)
    elif layout == "broadcast":
        sizes[some] = 1
    buffer = _values(rng, math.prod(sizes) + 2 * _MARGIN, np.dtype(dtype), values).copy()
    packed = buffer[_MARGIN:-_MARGIN].reshape([sizes[axis] for axis in axes])
    array = packed.transpose(np.argsort(axes))[tuple(key)]
    if layout == "read-only":
        array.flags.writeable = False
    return np.broadcast_to(array, shape) if layout == "broadcast" else array


def shifted(array, by):
    """Returns an array like this one, some elements further along in its buffer."""
    if not array.size or 0 in array.strides:
        return array
    offset = array.ctypes.data - array.base.ctypes.data + by * array.itemsize
    return np.ndarray(array.shape, array.dtype, array.base, offset, array.strides)


def indices(shape, extent, dtype="int64", seed=0, stray=False):
    """Returns indices along an axis of this extent, of which one may be out of range."""
    rng = np.random.default_rng(seed)
    low = -extent if seed % 2 and np.dtype(dtype).kind == "i" else 0
    found = rng.integers(low, max(extent, 1), shape).astype(dtype)
    if stray and found.size:
        found.flat[rng.integers(found.size)] = min(extent, np.iinfo(dtype).max)
    return found
