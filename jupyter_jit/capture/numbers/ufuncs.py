"""Ufuncs on scalars: picks the loop as NumPy does, and calls it where plain IR will not do."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from jupyter_jit.capture.numbers import casts, comparisons, floats, loops, reasons
from jupyter_jit.capture.numbers.conditions import require, require_finite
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

# What a new infinity means, as `warn_float` takes it, for the float loops that warn by that rule.
_POLES: dict[str, bool | None] = {
    **dict.fromkeys(("log", "log2", "log10", "log1p", "arctanh"), True),
    **dict.fromkeys(("power", "float_power"), None),
    **dict.fromkeys(("exp", "exp2", "expm1", "sinh", "cosh", "hypot", "ldexp", "fmod"), False),
    **dict.fromkeys(("sin", "cos", "tan", "arcsin", "arccos", "arccosh"), False),
    **dict.fromkeys(("degrees", "rad2deg"), False),
}
_NEVER_WARN = {
    *("arctan", "arctan2", "arcsinh", "tanh", "cbrt", "radians", "deg2rad", "heaviside"),
    *("minimum", "maximum", "fmin", "fmax", "modf", "frexp", "signbit"),
}

# Those of scipy.special that need no Python. Some others warn or raise from inside their loops.
_SPECIAL = {
    *("erf", "erfc", "erfcx", "erfi", "erfinv", "erfcinv", "dawsn", "wofz", "fresnel"),
    *("gamma", "gammaln", "loggamma", "rgamma", "psi", "beta", "betaln", "binom", "poch"),
    *("gammainc", "gammaincc", "expit", "logit", "log_expit", "ndtr", "ndtri", "log_ndtr"),
    *("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "jv", "yv", "iv", "kv", "airy"),
    *("ellipk", "ellipe", "exp1", "expi", "sici", "xlogy", "xlog1py", "entr", "rel_entr", "kl_div"),
}


def library_of(function: object) -> str | None:
    """Returns the module in which a ufunc that we can call is found under its own name."""
    if not isinstance(function, np.ufunc) or function.signature:
        return None
    name = function.__name__
    for module in ("numpy", "scipy.special") if name in _SPECIAL else ("numpy",):
        if vars(sys.modules.get(module, object)).get(name) is function:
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
        cls = resolve(np.add, *(arg.cls for arg in args))
        return cls and (comparisons.in_numpy(emit, _COMPARISONS[name], args[0], args[1], cls[0]),)
    if name in _LOGIC:
        return (Num(np.bool_, (emit.op(_LOGIC[name], *(casts.truth(emit, a) for a in args)),)),)
    classes = resolve(ufunc, *(arg.cls for arg in args))
    if classes is None or _signature(ufunc, classes) not in ufunc.types:
        return None
    operands = [casts.cast(emit, arg, cls) for arg, cls in zip(args, classes, strict=False)]
    if library == "numpy" and (results := loops.apply(emit, name, operands, scalar=scalar)):
        return results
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
    outputs = {position: kinds.NUMBERS[cls] for position, cls in enumerate(classes[ufunc.nin :])}
    widths = [2 if type.kind == "c" else 1 for type in outputs.values()]
    values = iter(
        emit.emit(
            "ufunc",
            [part for operand in operands for part in operand.parts],
            [type.part for position, type in outputs.items() for _ in range(widths[position])],
            name=f"{library_of(ufunc)}.{ufunc.__name__}",
            loop=_signature(ufunc, classes),
        )
    )
    return tuple(
        Num(cls, tuple(next(values) for _ in range(width)))
        for cls, width in zip(classes[ufunc.nin :], widths, strict=True)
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
        [floats.widen(emit, part) for n in nums for part in n.parts if part.scalar.is_float]
        for nums in (operands, results)
    )
    if kind == "f" and name in _POLES:
        emit.warn_float(outputs[0], inputs, name, pole=_POLES[name])
    else:
        require_finite(emit, *inputs, *outputs)
