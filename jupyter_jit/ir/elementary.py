"""The functions that the `elementary` operation names, and how accurate a back end must be."""

from typing import NamedTuple


class Elementary(NamedTuple):
    """The greatest error, in units in the last place of the true result, for f32 and f64."""

    single: float
    double: float
    arity: int = 1


# By their names in C, whose results for zeros, infinities, NaN and domain errors they have.
FUNCTIONS: dict[str, Elementary] = {
    **dict.fromkeys(("exp", "exp2", "log", "log2", "log10", "sin", "cos"), Elementary(2, 2)),
    **dict.fromkeys(("expm1", "log1p", "cbrt", "erf", "erfc"), Elementary(4, 4)),
    **dict.fromkeys(("tan", "asin", "acos", "atan"), Elementary(4, 4)),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), Elementary(4, 4)),
    "pow": Elementary(2, 2, arity=2),
    "atan2": Elementary(4, 4, arity=2),
    "hypot": Elementary(2, 2, arity=2),
    "fmod": Elementary(0, 0, arity=2),
}
