"""Operators on numbers: decides, as Python's dispatch would, whose arithmetic applies."""

import numpy as np

from jupyter_jit.capture.numbers import (
    casts,
    comparisons,
    complexes,
    floats,
    integers,
    python_complex,
    ufuncs,
)
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import python_number
from jupyter_jit.ir import I64, kinds

UFUNCS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.remainder,
    "**": np.power,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
UNARY_UFUNCS: dict[str, np.ufunc] = {"-": np.negative, "+": np.positive, "~": np.invert}


def binary(emit: Emitter, symbol: str, a: Num, b: Num) -> Num | None:
    """`a symbol b`."""
    if symbol not in UFUNCS:
        return None
    if not _is_pythons(symbol, a.cls, b.cls):
        results = numpy_operator(emit, UFUNCS[symbol], a, b)
        return results[0] if results else None
    if symbol in comparisons.SYMBOLS:
        return comparisons.in_python(emit, symbol, a, b)
    cls = _python_class(a.cls, b.cls)
    if cls is complex:
        build = python_complex.OPERATORS.get(symbol)
        parts = build(emit, a, b) if build else None
        return python_number(*parts) if parts else None
    rule = (floats.OPERATORS if cls is float else integers.OPERATORS).get(symbol)
    if rule is None:
        return None
    if a.cls is b.cls is bool and symbol in ("&", "|", "^"):
        cls = bool
    return python_number(rule(emit, *(casts.cast(emit, n, cls).value for n in (a, b))))


def unary(emit: Emitter, symbol: str, a: Num) -> Num | None:
    """`symbol a`."""
    if a.is_numpy:
        results = numpy_operator(emit, UNARY_UFUNCS[symbol], a)
        return results[0] if results else None
    if symbol == "~":
        # On a bool it is deprecated, and warns.
        return Num(int, (emit.op("not", a.value),)) if a.cls is int else None
    if a.cls in (float, complex):
        return a if symbol == "+" else Num(a.cls, complexes.negate(emit, a.parts))
    value = emit.cast(a.value, I64)
    return Num(int, (value if symbol == "+" else integers.negate(emit, value),))


def numpy_operator(emit: Emitter, ufunc: np.ufunc, *operands: Num) -> ufuncs.Results | None:
    """The operator that stands for this ufunc, where NumPy handles it."""
    scalar = _scalar_class(*(operand.cls for operand in operands)) is not None
    return ufuncs.apply(emit, ufunc, operands, scalar=scalar)


def common_class(symbol: str, a: type, b: type) -> type | None:
    """Returns a class to which both operands can go first, and not even a warning changes."""
    if symbol not in ("+", "-", "*", "/"):
        return None
    if _is_pythons(symbol, a, b):
        cls = _python_class(a, b)
        mixed = cls is complex and a is not b and python_complex.KEEPS_REALS
        return None if mixed else cls
    if scalar := _scalar_class(a, b):
        # Integers are divided as floats, so a Python int need not fit the other's type.
        return np.float64 if symbol == "/" and kinds.NUMBERS[scalar].is_integer else scalar
    # A ufunc does the work here, and its warnings have other names. A sum has none to give if one
    # of its terms is an integer that became a float, and a complex sum leaves them to Python.
    classes = ufuncs.resolve(UFUNCS[symbol], a, b)
    if classes is None or symbol not in ("+", "-"):
        return None
    kind = kinds.NUMBERS[classes[0]].kind
    whole = any(kinds.NUMBERS[cls].kind in "biu" for cls in (a, b))
    return classes[0] if kind == "c" or (kind == "f" and whole) else None


def _is_pythons(symbol: str, a: type, b: type) -> bool:
    if a is complex and b is np.float64:
        # It is a float, so `complex` takes it before NumPy is asked.
        return symbol in python_complex.OPERATORS or symbol in ("==", "!=")
    return not issubclass(a, np.generic) and not issubclass(b, np.generic)


def _python_class(*classes: type) -> type:
    return complex if complex in classes else float if float in classes else int


def _scalar_class(*classes: type) -> type | None:
    """Returns the operand's class whose own arithmetic applies, or None if NumPy calls a ufunc."""
    resolved = ufuncs.resolve(np.add, classes[0], classes[-1])
    if classes[0] is np.bool_ or resolved is None or resolved[0] is np.bool_:
        return None
    return resolved[0] if resolved[0] in classes else None
