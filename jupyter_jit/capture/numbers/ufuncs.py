"""Ufuncs on scalars: picks the loop as NumPy does, and calls it where plain IR will not do."""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from jupyter_jit.capture.numbers import (
    approximations,
    casts,
    comparisons,
    complexes,
    floats,
    loops,
    reasons,
)
from jupyter_jit.capture.numbers.conditions import (
    forbid,
    is_infinite,
    is_nan,
    require,
    require_finite,
    require_no_new_infinity,
)
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.ir import kinds

Results = tuple[Num, ...]

_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_LOGIC = {"logical_and": "and", "logical_or": "or", "logical_xor": "xor", "logical_not": "not"}
_POWERS = ("power", "float_power")

# What a new infinity means, as `warn_float` takes it, for the float loops that warn by that rule.
_POLES: dict[str, bool | None] = {
    **dict.fromkeys(("log", "log2", "log10", "log1p", "arctanh"), True),
    **dict.fromkeys(_POWERS, None),
    **dict.fromkeys(("exp", "exp2", "expm1", "sinh", "cosh", "hypot", "ldexp"), False),
    **dict.fromkeys(("sin", "cos", "tan", "arcsin", "arccos", "arccosh"), False),
}
_NEVER_WARN = {
    *("arctan", "arctan2", "arcsinh", "tanh", "cbrt"),
    *("minimum", "maximum", "fmin", "fmax", "modf", "frexp"),
}

# Those of scipy.special that need no Python. Some others warn or raise from inside their loops.
SPECIAL = {
    *("erf", "erfc", "erfcx", "erfi", "erfinv", "erfcinv", "dawsn", "wofz", "fresnel"),
    *("gamma", "gammaln", "loggamma", "rgamma", "psi", "beta", "betaln", "binom", "poch"),
    *("gammainc", "gammaincc", "expit", "logit", "log_expit", "ndtr", "ndtri", "log_ndtr"),
    *("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "jv", "yv", "iv", "kv", "airy"),
    *("ellipk", "ellipe", "exp1", "expi", "sici", "xlogy", "xlog1py", "entr", "rel_entr", "kl_div"),
    *("gammasgn", "gammaincinv", "gammainccinv", "chdtr", "chdtrc", "chdtri", "pdtr", "pdtrc"),
    *("jve", "yve", "ive", "kve", "hankel1", "hankel2", "ber", "bei", "ker", "kei", "shichi"),
    *("ellipj", "ellipkinc", "ellipeinc", "ellipkm1", "spence", "zetac", "exprel", "agm"),
    *("voigt_profile", "owens_t", "kolmogorov", "huber", "pseudo_huber", "boxcox", "boxcox1p"),
    *("sindg", "cosdg", "tandg", "exp10", "cosm1", "hyp2f1", "eval_legendre", "eval_hermite"),
    *("eval_chebyt", "eval_chebyu", "eval_laguerre", "eval_genlaguerre"),
}


def library_of(function: object) -> str | None:
    """Returns the module in which a ufunc that we can call is found under its own name."""
    if type(function) is not np.ufunc or function.signature:
        return None
    name = function.__name__
    for module in ("numpy", "scipy.special") if name in SPECIAL else ("numpy",):
        if getattr(sys.modules.get(module), name, None) is function:
            return module
    return None


@cache
def resolve(ufunc: np.ufunc, *classes: type) -> tuple[type, ...] | None:
    """Returns the classes of the loop's inputs and outputs, or None if we can hold no such loop."""
    # A Python int, float or complex is weak: it adopts the precision of the other operand.
    given: list[Any] = [cls if cls in (int, float, complex) else np.dtype(cls) for cls in classes]
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except TypeError:
        return None
    resolved = tuple(dtype.type for dtype in dtypes)
    return resolved if all(cls in kinds.NUMBERS for cls in resolved) else None


def apply(
    emit: Emitter, ufunc: np.ufunc, args: Sequence[Num], *, scalar: bool = False
) -> Results | None:
    """Calls a ufunc, or if `scalar` the operator that NumPy's scalars have in its place."""
    name, library = ufunc.__name__, library_of(ufunc)
    if len(args) != ufunc.nin:
        return None
    if name in _COMPARISONS:
        a, b = args
        common = resolve(np.add, a.cls, b.cls)
        assert common
        return (comparisons.in_numpy(emit, _COMPARISONS[name], a, b, common[0]),)
    if name in _LOGIC:
        return (Num(np.bool_, (emit.op(_LOGIC[name], *(casts.truth(emit, a) for a in args)),)),)
    classes = resolve(ufunc, *(arg.cls for arg in args))
    if classes is None or _signature(ufunc, classes) not in ufunc.types:
        return None
    if ufunc is np.square and args[0].type.kind == "c" and not emit.approximates:
        # Whether its loop fuses the products depends on where in memory the operand lies.
        return None
    operands = [casts.cast(emit, arg, cls) for arg, cls in zip(args, classes, strict=False)]
    if library == "numpy" and (results := loops.apply(emit, name, operands, scalar=scalar)):
        return results
    if result := approximations.apply(emit, name, operands):
        if name in _POLES:
            output, *inputs = (floats.widen(emit, n.value) for n in (result, *operands))
            emit.warn_float(output, inputs, name, pole=_POLES[name])
        return (result,)
    results = inner_loop(emit, ufunc, operands)
    _heed_warnings(emit, name if library == "numpy" else "", operands, results)
    return results


def _signature(ufunc: np.ufunc, classes: Sequence[type]) -> str:
    letters = "".join(np.dtype(cls).char for cls in classes)
    return f"{letters[: ufunc.nin]}->{letters[ufunc.nin :]}"


def inner_loop(emit: Emitter, ufunc: np.ufunc, operands: Sequence[Num]) -> Results:
    """Calls the ufunc's own code, unchecked, on operands that already have its loop's classes."""
    classes = resolve(ufunc, *(operand.cls for operand in operands))
    assert classes
    outputs = classes[ufunc.nin :]
    shapes = [Num.of(cls(0)).parts for cls in outputs]
    values = iter(
        emit.emit(
            "ufunc",
            [part for operand in operands for part in operand.parts],
            [part.type for shape in shapes for part in shape],
            name=f"{library_of(ufunc)}.{ufunc.__name__}",
            loop=_signature(ufunc, classes),
        )
    )
    return tuple(
        Num(cls, tuple(islice(values, len(shape))))
        for cls, shape in zip(outputs, shapes, strict=True)
    )


def _heed_warnings(emit: Emitter, name: str, operands: Sequence[Num], results: Results) -> None:
    """Issues the loop's warnings where they follow a rule, and else leaves such cases to Python."""
    kind = operands[0].type.kind
    if kind in "biu":
        if name in ("fmod", "reciprocal"):
            require(emit, casts.truth(emit, operands[-1]), reasons.ZERO_DIVISION)
        return
    if kind == "f" and name in _NEVER_WARN:
        return
    inputs, outputs = (
        tuple(floats.widen(emit, part) for n in nums for part in n.parts if part.scalar.is_float)
        for nums in (operands, results)
    )
    if kind == "f" and name in _POLES:
        if name in _POWERS:
            # Some CPUs' loops warn of an infinite exponent's infinite result, and others do not.
            forbid(emit, is_infinite(emit, inputs[1]), reasons.NOT_FINITE)
        emit.warn_float(outputs[0], inputs, name, pole=_POLES[name])
    elif name in ("logaddexp", "logaddexp2"):
        # Minus infinity is an everyday log-probability, so it must not count as trouble.
        require_no_new_infinity(emit, emit.op("sub", *inputs), *inputs, reason=reasons.NOT_FINITE)
        forbid(emit, is_nan(emit, outputs[0]), reasons.NOT_FINITE)
    else:
        require_finite(emit, *inputs, *outputs)
    if kind == "c":
        # A step inside can overflow, and warn, on the way to a finite result such as a zero.
        complexes.require_moderate(emit, *inputs)
        if name in _POWERS:
            vanished = emit.all(casts.truth(emit, operands[0]), complexes.is_zero(emit, outputs))
            forbid(emit, vanished, reasons.DELICATE)
