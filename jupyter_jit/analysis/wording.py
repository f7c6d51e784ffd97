"""Values and operations in the user's words, for the reasons that a loop's plan gives."""

from collections.abc import Sequence

from jupyter_jit.ir import Const, Op, Value

_UNKNOWN = "..."
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}
_DEPTH = 4


def variable(value: Value, otherwise: str = "a value") -> str:
    return f"`{value.name}`" if value.name else otherwise


def array(value: Value) -> str:
    return variable(value, "an array")


def element(access: Op, depth: int = _DEPTH) -> str:
    """Returns what a load or store touches, such as `y[i - 1]`."""
    base = access.operands[0]
    if not base.name:
        return "an array element" if depth == _DEPTH else _UNKNOWN
    if "field" in access.attrs:
        return f"{base.name}[{access.attrs['field']}]"
    indices = access.operands[-base.array.rank :]
    return f"{base.name}[{', '.join(_expression(index, depth - 1) for index in indices)}]"


def subscripts(indices: Sequence[Value]) -> str:
    return ", ".join(_expression(index, _DEPTH - 1) for index in indices)


def iteration(loop: Op, distance: int | None = 0) -> str:
    """Names an iteration by how far after the one in hand it comes, if that is known."""
    name = loop.index.name
    if distance is None:
        return "another iteration"
    if not name:
        return f"{'a later' if distance > 0 else 'an earlier' if distance else 'an'} iteration"
    return f"iteration {name}" + (f" {'+-'[distance < 0]} {abs(distance)}" if distance else "")


def place(op: Op) -> str:
    return f"line {op.span.line}" if op.span.line else "the loop"


def _expression(value: Value, depth: int, *, bracket: bool = False) -> str:
    op = value.op
    if isinstance(value, Const):
        return str(value.value)
    if op and op.name in ("wrap", "cast") and not value.name:
        if op.operands[0].scalar.is_float and not value.scalar.is_float:
            inner = _expression(op.operands[0], depth)
            return inner if inner == _UNKNOWN else f"int({inner})"
        return _expression(op.operands[0], depth, bracket=bracket)
    if value.name or op is None or depth <= 0:
        return value.name or _UNKNOWN
    if op.name == "load":
        return element(op, depth)
    if op.name not in _SYMBOLS:
        return _UNKNOWN
    symbol, (a, b) = _SYMBOLS[op.name], op.operands
    is_sum = symbol in "+-"
    left = _expression(a, depth - 1, bracket=not is_sum)
    right = _expression(b, depth - 1, bracket=symbol != "+")
    if symbol == "+" and right.startswith("-"):
        symbol, right = "-", right[1:]
    text = f"{left} {symbol} {right}"
    return _UNKNOWN if _UNKNOWN in (left, right) else f"({text})" if bracket and is_sum else text
