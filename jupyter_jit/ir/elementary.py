"""The functions that the `elementary` operation names, and how accurate a back end must be."""

from typing import NamedTuple


class Elementary(NamedTuple):
    """`error` is the most that a result is off, in units in the last place of f32 or f64."""

    error: float
    arity: int = 1


# By their names in C, whose results for zeros, infinities, NaN and domain errors they have.
FUNCTIONS: dict[str, Elementary] = {
    "fmod": Elementary(0, arity=2),
    **dict.fromkeys(("log", "cbrt"), Elementary(1)),
    **dict.fromkeys(("exp", "exp2", "acos"), Elementary(1.5)),
    "hypot": Elementary(1.5, arity=2),
    **dict.fromkeys(("sin", "cos", "log1p"), Elementary(2)),
    "pow": Elementary(2, arity=2),
    **dict.fromkeys(("log2", "log10", "expm1", "asin", "atan"), Elementary(3)),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), Elementary(3)),
    "atan2": Elementary(3, arity=2),
    **dict.fromkeys(("tan", "erf", "erfc"), Elementary(4)),
}
