"""Scalar operations as expressions of CUDA C++, and what a kernel cannot hold."""

import math
import struct

from jupyter_jit.analysis.plan import DRAWS_IN_ORDER
from jupyter_jit.ir import F32, OBJECT, Array, Const, Effect, Op, Scalar, Value
from jupyter_jit.ir.elementary import FUNCTIONS
from jupyter_jit.ir.types import F16
from jupyter_jit.report import Reason

_INFIX = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "and": "&", "or": "|", "xor": "^"}
_HELPED = (
    *("add", "sub", "mul", "neg", "abs", "floordiv", "mod", "min", "max", "shl", "shr", "pow"),
    *("add_overflows", "sub_overflows", "mul_overflows", "pow_overflows", "residue", "finite"),
    *("mul_mod", "pow_mod"),
)
# The operands are names or literals, and the whole is converted to the result's type.
RULES = {
    **{name: f"{{0}} {symbol} {{1}}" for name, symbol in _INFIX.items()},
    **{name: f"jj::{name}({{all}})" for name in _HELPED},
    **{
        name: f"{name}{{f}}({{all}})"
        for name in ("sqrt", "floor", "ceil", "trunc", "rint", "copysign", "fma")
    },
    **dict.fromkeys(("libm", "elementary", "ufunc"), "{name}{f}({all})"),
    "div": "{0} / {1}",
    "not": "~{0}",
    "select": "{0} ? {1} : {2}",
    "cast": "{type}({0})",
    "wrap": "{0} < 0 ? jj::add({0}, {1}) : {0}",
    "below": "u64({0}) < u64({1})",
    "within": "{1} <= {0} && {0} < {2}",
}
_ON_FLOATS = {"add": "{0} + {1}", "sub": "{0} - {1}", "neg": "-{0}", "abs": "fabs{f}({0})"}
_ON_BOOLS = {"not": "!{0}"}

# The functions that give the host's very bits, and those that only come close.
_EXACT = frozenset({"fma", "fmod", "nextafter", "remainder"})
_CLOSE = frozenset({*FUNCTIONS, "tgamma", "lgamma"})
_INVERSES = {f"arc{name[1:]}": name for name in FUNCTIONS if name.startswith("a")}
_UFUNCS = _INVERSES | {"power": "pow", "float_power": "pow"}

_LARGEST_ARRAY = 256


def type_name(type: Scalar) -> str:
    return "bool" if type.kind == "b" else str(type)


def literal(constant: Const) -> str:
    type, value = constant.scalar, constant.value
    if type.kind == "b":
        return str(value).lower()
    if type.is_integer:
        return "jj::NEVER" if value == -(2**63) else f"{type}({value}{'ULL' * (value >= 2**63)})"
    if not math.isfinite(value):
        (bits,) = struct.unpack("Q", struct.pack("d", value))
        return f"{type}(__longlong_as_double(i64({bits:#x}ULL)))"
    text = repr(value) + "f" * (type == F32)
    return f"({text})" if text.startswith("-") else text


def expression(op: Op, operands: list[str], *, fast: bool) -> str:
    source, rule = op.operands[0].scalar, RULES[op.name]
    if op.attrs.get("counts") and op.name == "floordiv":
        rule = "uidx({0}) / uidx({1})"
    elif source.is_float and op.name == "mul":
        rule = "{0} * {1}" if fast else "jj::product({all})"
    elif source.is_float or source.kind == "b":
        rule = (_ON_FLOATS if source.is_float else _ON_BOOLS).get(op.name, rule)
    names = {"name": _function(op), "type": type_name(op.result.scalar), "f": "f" * (source == F32)}
    return rule.format(*operands, all=", ".join(operands), **names)


def _function(op: Op) -> str:
    name = str(op.attrs.get("name", "")).rpartition(".")[2]
    return _UFUNCS.get(name, name)


def objection(op: Op, *, fast: bool) -> Reason | None:
    """Returns why a kernel cannot hold an operation, in words that follow its line's number."""
    values = [*op.operands, *op.results]
    if op.name in ("call", "recheck"):
        return Reason("python-call", "calls into Python")
    if op.name in ("draw", "can_draw"):
        return Reason("random", *DRAWS_IN_ORDER)
    if op.operation.effects & (Effect.READS_OBJECTS | Effect.WRITES_OBJECTS) or any(
        value.type == OBJECT for value in values
    ):
        return Reason("objects", "uses a Python object", "keep the data in NumPy arrays")
    if any(map(_is_half, values)):
        return Reason("float16", "works with float16", "use float32")
    if op.name in ("libm", "ufunc"):
        return _function_objection(op, fast)
    if op.name == "matmul":
        return Reason("blas", "multiplies matrices, which takes the whole GPU")
    merges = (op.blocks or op.name == "select") and any(
        isinstance(value.type, Array) for value in (*op.results, *_params(op))
    )
    is_for_the_host = op.name in ("divert", "settle", "sort_rows")
    if merges or is_for_the_host or not _is_local(op):
        return Reason("arrays", "works on whole arrays, which takes the whole GPU")
    return None


def _function_objection(op: Op, fast: bool) -> Reason | None:
    name, types = _function(op), {value.type for value in (*op.operands, *op.results)}
    is_real = len(types) == 1 and op.result.scalar.is_float if len(op.results) == 1 else False
    if not is_real or name not in _EXACT | _CLOSE:
        return Reason("gpu-function", f"needs `{op.attrs['name']}`, which only the CPU has")
    if name in _CLOSE - _EXACT and not fast:
        text = f"needs `{name}`, whose last digit is another on the GPU"
        return Reason("float-order", text, "--fast allows it")
    return None


def _is_half(value: Value) -> bool:
    return (value.type.element if isinstance(value.type, Array) else value.type) == F16


def _params(op: Op) -> list[Value]:
    return [value for block in op.blocks for value in block.params]


def _is_local(op: Op) -> bool:
    """Whether what this allocates, if anything, fits in a thread's own memory."""
    extents = [x.value if isinstance(x, Const) else 0 for x in op.operands]
    return (
        op.name != "alloc"
        or "staged" in op.attrs
        or (min(extents) > 0 and math.prod(extents) <= _LARGEST_ARRAY)
    )
