"""The derivative of each scalar operation, by each of its operands. Both modes use this table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from jupyter_jit.ir import Builder, Const, Op, Value, const


def _operator(name: str, *, swapped: bool = False) -> Callable[[Real, Real | float], Real]:
    def apply(real: Real, other: Real | float) -> Real:
        return real.op(name, *(real, other)[:: -1 if swapped else 1])

    return apply


@dataclass(frozen=True, eq=False)
class Real:
    """A value with Python's operators, which append their operations to a builder's block."""

    builder: Builder
    value: Value

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swapped=True)
    __lt__, __le__, equals = _operator("lt"), _operator("le"), _operator("eq")

    def __neg__(self) -> Real:
        return self.op("neg", self)

    def op(self, name: str, /, *operands: Real | float, **attrs: str) -> Real:
        given = (x.value if isinstance(x, Real) else const(x, self.value.type) for x in operands)
        return Real(self.builder, self.builder.op(name, *given, **attrs))

    def apply(self, name: str, *others: Real | float) -> Real:
        return self.op("elementary", self, *others, name=name)

    def where(self, condition: Real, otherwise: Real | float) -> Real:
        return self.op("select", condition, self, otherwise)

    @property
    def root(self) -> Real:
        return self.op("sqrt", self)

    @property
    def side(self) -> Real:
        """One, with this number's sign."""
        return self.op("copysign", 1, self)


@dataclass(frozen=True)
class Only:
    """A slope of one where the condition is `when`, and elsewhere none, not even a NaN."""

    condition: Real
    when: bool = True


Slope = Callable[..., Real | Only | float] | float | None
"""A function takes the result, and then the operands. None is for a slope that is always zero."""


def _power(x: Real, n: Real) -> Real:
    exponent = n.value.value if isinstance(n.value, Const) else None
    if exponent in (1, 2, 3):
        return x if exponent == 1 else x * _power(x, n - 1)
    return x.root if exponent == 0.5 else x.apply("pow", n)


def _by_base(y: Real, x: Real, n: Real) -> Real:
    return n * _power(x, n - 1).where(n.op("ne", n, 0), 0)


def _gaussian(x: Real, scale: float, height: float) -> Real:
    return height * (scale * x * x).apply("exp")


def _logistic(x: Real) -> Real:
    return 1 / (1 + (-x).apply("exp"))


def _special(name: str, x: Real) -> Real:
    letter, type = x.value.scalar.dtype.char, x.value.type
    attrs = {"name": f"scipy.special.{name}", "loop": f"{letter}->{letter}"}
    return Real(x.builder, x.builder.emit("ufunc", [x.value], [type], state=None, **attrs)[0])


def _of_log_beta(a: Real, b: Real) -> Real:
    return _special("psi", a) - _special("psi", a + b)


def _times_log(name: str, offset: float) -> tuple[Slope, ...]:
    return lambda y, a, b: b.apply(name), lambda y, a, b: (a / (b + offset)).where(
        a.op("ne", a, 0), 0
    )


def _log_of_sum(unit: float) -> tuple[Slope, ...]:
    return lambda y, a, b: _logistic((a - b) * unit), lambda y, a, b: _logistic((b - a) * unit)


_ROUNDING = ("floor", "ceil", "trunc", "rint")
_LN2, _ROOT_OF_PI, _ROOT_OF_2PI = math.log(2), math.sqrt(math.pi), math.sqrt(math.tau)

_OPERATIONS: dict[str, tuple[Slope, ...]] = {
    **dict.fromkeys((*_ROUNDING, "detach", "finite"), (None,)),
    **dict.fromkeys(("eq", "ne", "lt", "le", "residue"), (None, None)),
    "add": (1, 1),
    "sub": (1, -1),
    "neg": (-1,),
    "cast": (1,),
    "mul": (lambda y, a, b: b, lambda y, a, b: a),
    "div": (lambda y, a, b: 1 / b, lambda y, a, b: -y * (1 / b)),
    "fma": (lambda y, a, b, c: b, lambda y, a, b, c: a, 1),
    "sqrt": (lambda y, x: 0.5 * (1 / y),),
    "abs": (lambda y, x: x.side.where(x.op("ne", x, 0), 0),),
    "copysign": (lambda y, a, b: a.side * b.side, None),
    "select": (None, lambda y, c, a, b: Only(c), lambda y, c, a, b: Only(c, when=False)),
}

# By their names in C, and for those that it lacks, in NumPy or SciPy.
_FUNCTIONS: dict[str, tuple[Slope, ...]] = {
    "exp": (lambda y, x: y,),
    "exp2": (lambda y, x: y * _LN2,),
    "expm1": (lambda y, x: x.apply("exp"),),
    "log": (lambda y, x: 1 / x,),
    "log2": (lambda y, x: 1 / (x * _LN2),),
    "log10": (lambda y, x: 1 / (x * math.log(10)),),
    "log1p": (lambda y, x: 1 / (1 + x),),
    "cbrt": (lambda y, x: 1 / (3 * y * y),),
    "pow": (_by_base, lambda y, x, n: (y * x.apply("log")).where(y.op("ne", y, 0), 0)),
    "hypot": (
        lambda y, a, b: (a / y).where(y.op("ne", y, 0), 0),
        lambda y, a, b: (b / y).where(y.op("ne", y, 0), 0),
    ),
    "sin": (lambda y, x: x.apply("cos"),),
    "cos": (lambda y, x: -x.apply("sin"),),
    "tan": (lambda y, x: 1 + y * y,),
    "asin": (lambda y, x: 1 / ((1 - x) * (1 + x)).root,),
    "acos": (lambda y, x: -1 / ((1 - x) * (1 + x)).root,),
    "atan": (lambda y, x: 1 / (1 + x * x),),
    "atan2": (lambda y, a, b: b / (a * a + b * b), lambda y, a, b: -a / (a * a + b * b)),
    "sinh": (lambda y, x: x.apply("cosh"),),
    "cosh": (lambda y, x: x.apply("sinh"),),
    "tanh": (lambda y, x: (1 - y) * (1 + y),),
    "asinh": (lambda y, x: 1 / x.apply("hypot", 1),),
    "acosh": (lambda y, x: 1 / ((x - 1).root * (x + 1).root),),
    "atanh": (lambda y, x: 1 / ((1 - x) * (1 + x)),),
    "erf": (lambda y, x: _gaussian(x, -1, 2 / _ROOT_OF_PI),),
    "erfc": (lambda y, x: _gaussian(x, -1, -2 / _ROOT_OF_PI),),
    **dict.fromkeys(("fmod", "remainder"), (1, lambda y, a, b: -a.op("rint", (a - y) / b))),
    "fma": _OPERATIONS["fma"],
    "nextafter": (1, None),
    **dict.fromkeys(
        ("maximum", "minimum", "fmax", "fmin"),
        (lambda y, a, b: Only(y.equals(a)), lambda y, a, b: Only(y.equals(a), when=False)),
    ),
    "logaddexp": _log_of_sum(1),
    "logaddexp2": _log_of_sum(_LN2),
    "expit": (lambda y, x: y * (1 - y),),
    "log_expit": (lambda y, x: _logistic(-x),),
    "logit": (lambda y, x: 1 / (x * (1 - x)),),
    "ndtr": (lambda y, x: _gaussian(x, -0.5, 1 / _ROOT_OF_2PI),),
    "entr": (lambda y, x: -1 - x.apply("log"),),
    "xlogy": _times_log("log", 0),
    "xlog1py": _times_log("log1p", 1),
    "rel_entr": (lambda y, a, b: (a / b).apply("log") + 1, lambda y, a, b: -a / b),
    "kl_div": (lambda y, a, b: (a / b).apply("log"), lambda y, a, b: 1 - a / b),
    "ndtri": (lambda y, x: _gaussian(y, 0.5, _ROOT_OF_2PI),),
    "log_ndtr": (lambda y, x: 2 / _ROOT_OF_2PI / _special("erfcx", x * -math.sqrt(0.5)),),
    "erfinv": (lambda y, x: _gaussian(y, 1, _ROOT_OF_PI / 2),),
    "erfcinv": (lambda y, x: _gaussian(y, 1, -_ROOT_OF_PI / 2),),
    "erfcx": (lambda y, x: 2 * x * y - 2 / _ROOT_OF_PI,),
    "gammaln": (lambda y, x: _special("psi", x),),
    "gamma": (lambda y, x: y * _special("psi", x),),
    "betaln": (lambda y, a, b: _of_log_beta(a, b), lambda y, a, b: _of_log_beta(b, a)),
    "beta": (lambda y, a, b: y * _of_log_beta(a, b), lambda y, a, b: y * _of_log_beta(b, a)),
}


def name_of(op: Op) -> str:
    """Returns the name of the function that an operation calls, or else its own."""
    name: str = op.attrs.get("name", op.name)
    return name.rpartition(".")[2]


def slopes_of(op: Op) -> tuple[Slope, ...] | None:
    """Returns one for each operand, or None if the operation has no derivative here."""
    if op.name not in ("libm", "elementary", "ufunc"):
        return _OPERATIONS.get(op.name)
    if op.name == "ufunc" and {*op.attrs["loop"]} not in ({*"d->"}, {*"f->"}):
        return None
    name = name_of(op).replace("arc", "a")
    return _FUNCTIONS.get("pow" if name in ("power", "float_power") else name)


def scaled(builder: Builder, op: Op, position: int, change: Value, *, careful: bool) -> Value:
    """Returns a change times the slope by one operand. If `careful`, no change gives none."""
    slope, amount = (slopes_of(op) or ())[position], Real(builder, change)
    assert slope is not None
    factor = (
        slope(*(Real(builder, x) for x in (op.result, *op.operands))) if callable(slope) else slope
    )
    if isinstance(factor, Only):
        return amount.op(
            "select", factor.condition, *(amount, 0.0)[:: 1 if factor.when else -1]
        ).value
    if not isinstance(factor, Real):
        return change if factor == 1 else (-amount).value
    if careful:
        return guarded_product(builder, change, factor.value)
    return (amount * factor).value


def guarded_product(b: Builder, change: Value, slope: Value) -> Value:
    """The slope is dropped, and not the product, which a second derivative still needs."""
    matters = b.op("or", b.op("ne", change, 0.0), b.op("finite", slope))
    return b.op("mul", change, b.op("select", matters, slope, 0.0))
