"""One line for each use of a rule: an expression, or statements that change an array.

These names are drawn at random. `cases.py` has the details.

    a b c   arrays that broadcast        o   a target of their shape, which may overlap them
    x y     the same, or numbers         m   a mask of the shape of `a`
    s t     numbers                      k   indices along the first axis of `a`
    u v     vectors of one length        p q matrices, for `p @ q`, `p @ u` and `u @ q`

So is each word in capitals, such as AXIS or DTYPE, from `cases.Draw.holes`.

A row's *plain case* has C arrays of 12 by 20, and the first of float64, int64 and bool that NumPy
takes. It must compile with no call into NumPy. A comment can say more:

    near        elements may differ by a few ulp
    cancels     the same, in ulp of 1 if the result is smaller
    sums        terms may be regrouped, so they are drawn such that the order hardly matters
    complex128  or any other dtype: that of the plain case
    (3,)        or any other shape: that of the plain case, and of most others
    numpy       there is no native form, so only the answers are checked
"""

import numpy as np

ELEMENT_BY_ELEMENT = """
abs(a)  # near
np.where(m, x, y)
np.where(a, b, s)
np.clip(a, x, y)
np.clip(a, s, None)
np.clip(a, s, t, out=o)
a.clip(s, t)
a.clip(max=x)
a.clip(min=x, out=o)
np.angle(a)  # near complex128
a.astype(DTYPE)
a.astype(DTYPE, copy=FLAG)
a.conj()
a.conjugate()  # complex128
a ** POWER  # near
a **= POWER  # near
np.power(a, POWER)  # near
a + [1, 2.5, 3]  # (3,)
np.add(a, x, o)
np.add(a, 1, [s, t, 1])  # numpy (3,)
np.multiply(a, x, out=a)
np.subtract(s, t, out=o)
np.less(a, x, out=o)
np.negative(a, out=o)
np.sqrt(a, out=o)  # near
"""

INDEXING = """
a[KEY]
a[KEY][KEY]
a[None][INT:] + s
a[ELEMENT]
a[ELEMENT] = s
a[ELEMENT] += s
a[KEY] = s
a[KEY] *= s  # near
a[...] = x
a[...] = s, t, 1  # (3,)
a[[0, -1]] = [s, t]  # (20,)
o[:] = a
o[...] = a + b
a[1:] = a[:-1]
a[:-1] += a[1:]
a[::-1] = a
a[..., 1:] = a[..., :-1] - a[..., 1:]
a[INDEX] = a[INDEX]
a[:, 0] = a[:, -1]
a[1:, 0] = a[:-1, 0]
a[INDEX] = a[:, -1]  # numpy (4, 4)
u[1:4] = u[:6:2]  # numpy
a -= a[INDEX]
a[:] = a.T  # (12, 12)
a[INDEX:INDEX] = s
"""

SHAPES_AND_VIEWS = """
np.shape(a), np.size(a), np.ndim(a), len(a)
a.shape, a.size, a.ndim, a.dtype
a.T
np.transpose(a)
np.transpose(a, PERMUTATION)
a.transpose()
a.transpose(*PERMUTATION)
np.swapaxes(a, AXIS, AXIS)
a.swapaxes(AXIS, AXIS)
np.expand_dims(a, AXIS)
np.reshape(a, RESHAPE)
a.reshape(RESHAPE)
a.reshape(*RESHAPE)
np.ravel(a)
a.ravel()
a.flatten()
"""

NEW_ARRAYS = """
np.empty(SHAPE, DTYPE).shape
np.zeros(SHAPE, DTYPE)
np.ones(SHAPE, dtype=DTYPE)
np.full(SHAPE, s)
np.full(SHAPE, s, DTYPE)
r = np.empty_like(a); r[...] = 1
np.zeros_like(a)
np.ones_like(a, dtype=DTYPE)
np.full_like(a, s)
np.full_like(a, INT, DTYPE)
np.copy(a)
a.copy()
np.array(a)
np.array(a, DTYPE)
np.array([s, t, 1])
np.array([[s, 2], [t, s]], dtype=DTYPE)
np.array([u, v])  # (3,)
np.asarray(a)
np.asarray(a, dtype=DTYPE)
np.asarray((s, t))
"""

MOVING_AND_SETTING = """
np.roll(u, INT)
np.roll(a, INT, AXIS)
np.roll(a, (INT, INT), axis=(AXIS, AXIS))
a[...] = np.roll(a, INT, AXIS)
np.copyto(o, a)
np.fill_diagonal(p, s)
a.fill(s)
"""

MASKS = """
np.nonzero(u)
u.nonzero()
np.flatnonzero(a)
a[m]
a[a > s]
a[m] = s
a[m] += s
a[m] = a[m] * 2
p[:, u > 0]
"""

GATHERING_AND_SCATTERING = """
a[k]
a[k, 1:]
a[k, None, INT]
a.T[..., k]
a[k, k]  # (12, 12)
a[k] = s
a[k] += s
a[k] = a[k[::-1]]
np.take(a, k)
a.take(k, axis=AXIS)
np.bincount(k)
np.bincount(k, k * 0.5, minlength=INT)
np.add.at(a, k, s)
np.maximum.at(a, k, a[k[::-1]])
"""

REDUCTIONS = """
np.sum(a)  # sums
np.sum(a, AXES, keepdims=FLAG)  # sums
a.sum(axis=AXES, dtype=DTYPE)  # sums
np.prod(a, AXES, keepdims=FLAG)  # sums
a.prod()  # sums
np.any(a, AXES, keepdims=FLAG)
a.any()
np.all(a, AXES, keepdims=FLAG)
a.all()
np.min(a, AXES, keepdims=FLAG)
np.max(a, axis=AXES)
np.amin(a), np.amax(a)
a.min(), a.max(AXES)
np.argmin(a, AXIS, keepdims=FLAG)
np.argmax(a, axis=AXIS)
a.argmin(), a.argmax(keepdims=FLAG)
np.count_nonzero(a)
np.count_nonzero(a, axis=AXES)
np.add.reduce(a)  # sums
np.multiply.reduce(a, AXES)  # sums
np.minimum.reduce(a, AXES, keepdims=FLAG), np.maximum.reduce(a)
np.logical_or.reduce(a, AXES), np.logical_and.reduce(a)
a -= a.max(AXIS, keepdims=True)
"""

STATISTICS = """
np.mean(a, AXES, keepdims=FLAG)  # sums
a.mean()  # sums
np.var(a, AXES, keepdims=FLAG)  # sums
a.var(ddof=INT)  # sums
np.std(a, AXES, ddof=1)  # sums
a.std()  # sums
np.ptp(a, AXES, keepdims=FLAG)
np.linalg.norm(a)  # sums
np.linalg.norm(a, axis=AXES, keepdims=FLAG)  # sums
np.linalg.norm(a, ORD, AXIS)  # sums
np.linalg.norm(u, ORD)  # sums
np.linalg.norm(p, "fro")  # sums
"""

MIRRORS_DIAGONALS_AND_PARTS = """
np.flip(a, AXES)
np.flipud(a)
np.fliplr(a)
np.squeeze(a[:1], 0)
a[:, None].squeeze()
np.moveaxis(a, AXIS, AXIS)
np.ascontiguousarray(a)
np.ascontiguousarray(a.T)
np.real(a) + np.imag(a)  # complex128
a.real * a.imag  # complex128
a.real
a.imag  # numpy complex128
r = a.real; r += 1; r = r + a  # numpy complex128
r = a.imag[::2]; a *= 2; r = r + 1  # numpy complex128
np.diag(u[:50])
np.diag(p) + 1
np.diagonal(p) + p.diagonal()
np.diag(p)  # numpy
np.trace(p) + p.trace()  # sums
"""

RANGES_GRIDS_AND_TRIANGLES = """
np.arange(INT) + 1
np.arange(INT, 30, INT, dtype=DTYPE)
np.arange(s, 7.3, 0.3) if abs(s) < 400 else np.arange(2.5, -1, -0.1)
np.arange(INT, INT, 0.7)
np.linspace(s, t)
np.linspace(s, 0.7, INT + 3, endpoint=FLAG)
np.meshgrid(u[:30], v[:40])
np.meshgrid(u[:5], a, u[:2], indexing="ij", sparse=FLAG)
np.meshgrid(u, v[:3], sparse=FLAG)
np.eye(INT, 5, INT, DTYPE)
np.identity(INT)
np.eye(9, k=INT) * 2
np.triu(a, INT)
np.tril(p)
"""

JOINING_AND_SPLITTING = """
np.concatenate((a, b), AXIS)
np.concatenate([a, a[1:], a], axis=AXIS)
np.concatenate(([0], u, [s, 2.5], v))
np.concatenate((a, b), axis=None)
np.stack([a, b], AXIS)
np.stack((u, v, u), axis=-1)
np.hstack((u, s, v))
np.hstack([a, b])
np.vstack((p, u))
np.column_stack((u, v))
np.append(a, x)
np.append(a, b, AXIS)
np.array([u, v])
np.array((a, a), dtype=DTYPE)
np.array([[s, t], [1, 2]])
r, q = np.split(a, 2, AXIS)
np.atleast_1d(x), np.atleast_2d(x)
"""

REPEATING_AND_PADDING = """
np.tile(a, INT)
np.tile(a, (2, INT))
np.tile(u, (INT, 1, 2))
np.repeat(a, INT)
a.repeat(3, AXIS)
np.pad(p, INT)
np.pad(a, (1, 2), constant_values=1)
np.pad(a, 1, constant_values=s)
np.pad(a, INT % 4, mode="edge")
np.pad(a, (INT % 4, 1), "wrap")
np.pad(p, ((1, 0), (2, INT)), "reflect")
np.pad(a, [2], "symmetric")
"""

RUNNING_TOTALS = """
np.cumsum(a)
a.cumsum(AXIS)
np.cumprod(a, AXIS)
a.cumprod(axis=-1, dtype=DTYPE)
np.add.accumulate(a)
np.multiply.accumulate(a, AXIS)
np.maximum.accumulate(a, AXIS)
np.minimum.accumulate(a, axis=-1)
"""

DIFFERENCES_AND_INTEGRALS = """
np.diff(a)
np.diff(a, INT, AXIS)
np.gradient(a)
np.gradient(a, s, axis=AXIS)
np.gradient(p, 0.1, t)
np.trapezoid(a, dx=s, axis=AXIS)  # sums
np.trapezoid(p, u)  # sums
np.trapezoid(a, b, axis=AXIS)  # sums
"""

FORMULAS_AND_COMPARISONS = """
np.round(a, INT)
np.around(a)
a.round(3)
np.sinc(x)  # cancels
np.polyval([0.5, s, 3], x)
np.polyval(u, x)  # (5,)
np.isclose(x, y)
np.isclose(a, a * 1.001, 1e-3, atol=0, equal_nan=FLAG)
np.allclose(x, y, atol=s)
np.array_equal(a, b), np.array_equal(a, a)
np.nan_to_num(a)
np.nan_to_num(a, nan=1)
np.nansum(a, AXES)  # sums
np.nanmean(a, AXES)  # sums
np.average(a, AXES)  # sums
np.average(a, AXES, weights=b)  # sums
np.average(p, 1, u)  # sums
"""

SORTING_AND_LISTING = """
np.sort(u)  # (9,)
u.sort()  # (5,)
np.median(a)  # (3, 4)
r, q = sorted(u)[::4]  # (7,)
r, q = u.tolist()  # (2,)
a[:1].item()  # (3,)
"""

LOOKING_UP = """
np.searchsorted(u, s)
u.searchsorted(u[len(u) // 2], side="right")
np.searchsorted(np.cumsum(u), s)  # (5,)
np.interp(s, u, v)
np.interp(s, np.arange(len(u)) * 0.3 - 1, u)
"""

SUMS_OF_PRODUCTS = """
np.einsum("ij,ij->i", p, p)  # sums (20, 3)
np.einsum("ij,jk", p, q)  # sums (3, 3)
np.einsum("ji, j, k -> ki", q, u, v)  # sums (3, 3)
np.einsum("i,i", u, v)  # sums (3,)
np.einsum("ijk,ijk->ji", a, b)  # sums (12, 9, 2)
np.einsum("i,j->ij", u, v[:20])
"""

PRODUCTS = """
u @ v  # sums
p @ u  # sums
u @ q  # sums
p @ q  # sums
np.matmul(p, q)  # sums (3, 3)
np.dot(a, b.T)  # sums
np.dot(u, v)  # sums
p.dot(u)  # sums
p[...] = p @ q  # sums (3, 3)
np.inner(u, v)  # sums
np.inner(p, u)  # sums
np.outer(a, u)  # near
np.subtract.outer(a, u)
np.cross(u, v)  # sums (3,)
"""

_ELEMENTARY = {
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "hypot", "absolute"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh", "power", "float_power", "cbrt"),
}
_LEFT_TO_NUMPY = {
    *("divmod", "frexp", "modf", "isnat"),
    *("bitwise_count", "gcd", "lcm", "ldexp", "nextafter", "spacing"),
}
_NOTES = {"near": _ELEMENTARY, "cancels": {"logaddexp", "logaddexp2"}, "numpy": _LEFT_TO_NUMPY}


def _of_ufunc(ufunc):
    name = ufunc.__name__
    notes = (note for note, names in _NOTES.items() if name in names)
    return f"np.{name}({'a' if ufunc.nin == 1 else 'x, y'})  # {' '.join(notes)}"


_UFUNCS = {each.__name__: each for each in vars(np).values() if type(each) is np.ufunc}
_ARITHMETIC = "+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^"

_LINES = [
    *(_of_ufunc(each) for _, each in sorted(_UFUNCS.items()) if not each.signature),
    *(f"x {symbol} y" for symbol in (*_ARITHMETIC, "==", "!=", "<", "<=", ">", ">=")),
    *(f"o {symbol}= x" for symbol in _ARITHMETIC),
    *("x ** y  # near", "o **= x  # near", "-a", "+a", "~a"),
    *ELEMENT_BY_ELEMENT.splitlines(),
    *INDEXING.splitlines(),
    *SHAPES_AND_VIEWS.splitlines(),
    *NEW_ARRAYS.splitlines(),
    *MOVING_AND_SETTING.splitlines(),
    *MASKS.splitlines(),
    *GATHERING_AND_SCATTERING.splitlines(),
    *REDUCTIONS.splitlines(),
    *STATISTICS.splitlines(),
    *PRODUCTS.splitlines(),
    *MIRRORS_DIAGONALS_AND_PARTS.splitlines(),
    *RANGES_GRIDS_AND_TRIANGLES.splitlines(),
    *JOINING_AND_SPLITTING.splitlines(),
    *REPEATING_AND_PADDING.splitlines(),
    *RUNNING_TOTALS.splitlines(),
    *DIFFERENCES_AND_INTEGRALS.splitlines(),
    *FORMULAS_AND_COMPARISONS.splitlines(),
    *SORTING_AND_LISTING.splitlines(),
    *LOOKING_UP.splitlines(),
    *SUMS_OF_PRODUCTS.splitlines(),
]
ROWS = [line.rstrip("# ") for line in _LINES if line]
