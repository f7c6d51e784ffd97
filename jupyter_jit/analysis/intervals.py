"""Interval arithmetic on unbounded integers, one rule per operation."""

from collections.abc import Callable, Iterable

from jupyter_jit.ir import Const, Value

# The least and the greatest value, both included. A bool is 0 or 1.
Interval = tuple[int, int]

# Beyond every machine integer, and every difference of two.
FAR = 1 << 66
ANY: Interval = (-FAR, FAR)


def hull(intervals: Iterable[Interval]) -> Interval:
    """Returns the least interval that holds them all. Of none, nothing is known."""
    ends = [end for interval in intervals for end in interval]
    return (min(ends), max(ends)) if ends else ANY


def fits(interval: Interval, limits: Interval) -> bool:
    return limits[0] <= interval[0] and interval[1] <= limits[1]


def meet(a: Interval, b: Interval) -> Interval:
    """Intervals that are apart describe unreachable code, where `a` is as good as any."""
    lo, hi = max(a[0], b[0]), min(a[1], b[1])
    return (lo, hi) if lo <= hi else a


def split_offset(value: Value) -> tuple[Value, int]:
    """Returns x and c such that the integer is x + c, wrapped."""
    if value.op and value.op.name in ("add", "sub"):
        a, b = value.op.operands
        if isinstance(b, Const):
            return a, b.value if value.op.name == "add" else -b.value
        if isinstance(a, Const) and value.op.name == "add":
            return b, a.value
    return value, 0


def _corners(function: Callable[[int, int], int], a: Interval, b: Interval) -> Interval:
    """For a function that is monotonic in each operand while the other is fixed."""
    results = [function(x, y) for x in a for y in b]
    return min(results), max(results)


def _abs(a: Interval) -> Interval:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


def _floordiv(a: Interval, b: Interval) -> Interval:
    if b[0] > 0 or b[1] < 0:
        return _corners(int.__floordiv__, a, b)
    return hull([a, (0, 0)]) if b[0] == 0 else (-_abs(a)[1], _abs(a)[1])


def _mod(a: Interval, b: Interval) -> Interval:
    lo, hi = min(b[0] + 1, 0), max(b[1] - 1, 0)
    return lo, min(hi, a[1]) if a[0] >= 0 and b[0] >= 0 else hi


def _shl(a: Interval, b: Interval) -> Interval:
    return _corners(int.__lshift__, a, b) if fits(b, (0, 63)) else ANY


def _shr(a: Interval, b: Interval) -> Interval:
    return _corners(int.__rshift__, a, b if fits(b, (0, 64)) else (0, 64))


def _pow(a: Interval, b: Interval) -> Interval:
    if b[0] != b[1] or not fits(b, (0, 64)):
        return ANY
    lo, hi = a if b[0] % 2 else _abs(a)
    return lo ** b[0], hi ** b[0]


def _and(a: Interval, b: Interval) -> Interval:
    masks = [hi for lo, hi in (a, b) if lo >= 0]
    return (0, min(masks)) if masks else ANY


def _or_xor(a: Interval, b: Interval) -> Interval:
    return (0, (1 << max(a[1], b[1]).bit_length()) - 1) if a[0] >= 0 and b[0] >= 0 else ANY


def _wrap(i: Interval, n: Interval) -> Interval:
    negative = [(i[0] + n[0], min(i[1], -1) + n[1])] if i[0] < 0 else []
    other = [(max(i[0], 0), i[1])] if i[1] >= 0 else []
    return hull(negative + other)


def _select(condition: Interval, a: Interval, b: Interval) -> Interval:
    return a if condition[0] else hull([a, b]) if condition[1] else b


# Each rule bounds the result before it wraps, given bounds on the operands.
INTEGER_RULES: dict[str, Callable[..., Interval]] = {
    "add": lambda a, b: (a[0] + b[0], a[1] + b[1]),
    "sub": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "mul": lambda a, b: _corners(int.__mul__, a, b),
    "neg": lambda a: (-a[1], -a[0]),
    "abs": _abs,
    "floordiv": _floordiv,
    "mod": _mod,
    "min": lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    "max": lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    "shl": _shl,
    "shr": _shr,
    "pow": _pow,
    "and": _and,
    "or": _or_xor,
    "xor": _or_xor,
    "not": lambda a: (~a[1], ~a[0]),
    "wrap": _wrap,
    "select": _select,
    "cast": lambda a: a,
}

BOOL_RULES: dict[str, Callable[..., Interval]] = {
    "and": INTEGER_RULES["min"],
    "or": INTEGER_RULES["max"],
    "not": lambda a: (1 - a[1], 1 - a[0]),
    "select": _select,
    "cast": lambda a: (int(a[0] > 0 or a[1] < 0), int(a != (0, 0))),
}
