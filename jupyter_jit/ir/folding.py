"""Answers that need no operation: constants, and identities that hold bit for bit."""

from collections.abc import Callable

from jupyter_jit.ir import arithmetic
from jupyter_jit.ir.nodes import Const, Op, Value
from jupyter_jit.ir.types import BOOL, Scalar

TRUE, FALSE = Const(BOOL, True), Const(BOOL, False)


def fold(op: Op) -> list[Value] | None:
    """Returns existing values that equal the operation's results, or None."""
    constants = [value.value for value in op.operands if isinstance(value, Const)]
    if op.name in arithmetic.COMPUTABLE and len(constants) == len(op.operands):
        types = [result.type for result in op.results]
        numbers = arithmetic.compute(op.name, op.attrs, op.operands[0].scalar, constants, types)
        return [Const(type, number) for type, number in zip(types, numbers, strict=True)]
    identity = _IDENTITIES.get(op.name)
    value = identity(op, *op.operands) if identity else None
    return None if value is None else [value]


def _is(value: Value, number: int) -> bool:
    """Whether this is that integer constant. Floats have signed zeros and NaNs, so never."""
    return isinstance(value, Const) and not value.scalar.is_float and value.value == number


def _neutral(number: int, *, commutes: bool) -> Callable[[Op, Value, Value], Value | None]:
    return lambda op, a, b: a if _is(b, number) else b if commutes and _is(a, number) else None


def _never_overflows(*numbers: int, commutes: bool) -> Callable[[Op, Value, Value], Value | None]:
    def identity(op: Op, a: Value, b: Value) -> Value | None:
        harmless = any(_is(b, n) or (commutes and _is(a, n)) for n in numbers)
        return FALSE if harmless else None

    return identity


def _mul(op: Op, a: Value, b: Value) -> Value | None:
    for x, y in ((a, b), (b, a)):
        if _is(y, 0) or _is(x, 1):
            return y
    return None


def _logical(absorbing: Const) -> Callable[[Op, Value, Value], Value | None]:
    def identity(op: Op, a: Value, b: Value) -> Value | None:
        for x, y in ((a, b), (b, a)):
            if x.type == BOOL and isinstance(x, Const):
                return x if x == absorbing else y
        return a if a is b else None

    return identity


def _not(op: Op, a: Value) -> Value | None:
    inner = a.made_by("not")
    return inner.operands[0] if inner else None


def _select(op: Op, condition: Value, a: Value, b: Value) -> Value | None:
    if isinstance(condition, Const):
        return a if condition.value else b
    return a if a == b else condition if (a, b) == (TRUE, FALSE) else None


def _reflexive(answer: Const) -> Callable[[Op, Value, Value], Value | None]:
    def identity(op: Op, a: Value, b: Value) -> Value | None:
        is_float = isinstance(a.type, Scalar) and a.type.is_float
        return answer if a is b and not is_float else None

    return identity


def _dim(op: Op, array: Value) -> Value | None:
    axis: int = op.attrs["axis"]
    if alloc := array.made_by("alloc"):
        return alloc.operands[axis]
    if reshape := array.made_by("reshape"):
        return reshape.operands[1 + axis]
    if view := array.made_by("view"):
        return view.operands[1 + view.operands[0].array.rank + 2 * axis]
    return None


def _same_type(op: Op, a: Value) -> Value | None:
    return a if a.type == op.result.type else None


_IDENTITIES: dict[str, Callable[..., Value | None]] = {
    "add": _neutral(0, commutes=True),
    "sub": _neutral(0, commutes=False),
    "mul": _mul,
    "floordiv": _neutral(1, commutes=False),
    "shl": _neutral(0, commutes=False),
    "shr": _neutral(0, commutes=False),
    "min": lambda op, a, b: a if a is b else None,
    "max": lambda op, a, b: a if a is b else None,
    "add_overflows": _never_overflows(0, commutes=True),
    "sub_overflows": _never_overflows(0, commutes=False),
    "mul_overflows": _never_overflows(0, 1, commutes=True),
    "and": _logical(FALSE),
    "or": _logical(TRUE),
    "not": _not,
    "select": _select,
    "eq": _reflexive(TRUE),
    "le": _reflexive(TRUE),
    "is": _reflexive(TRUE),
    "ne": _reflexive(FALSE),
    "lt": _reflexive(FALSE),
    "wrap": lambda op, i, n: i if isinstance(i, Const) and i.value >= 0 else None,
    "cast": _same_type,
    "relax": _same_type,
    "dim": _dim,
}
