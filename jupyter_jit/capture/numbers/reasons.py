"""Why a statement about numbers was handed back to Python."""

from jupyter_jit.report import Reason

OVERFLOW = Reason(
    "overflow",
    "an integer grew past 64 bits",
    "if only the low digits matter, take `% m` sooner; if an estimate will do, use floats",
)
ZERO_DIVISION = Reason(
    "zero-division",
    "a number was divided by zero",
    "if that is meant to happen, test the divisor instead of catching the error",
)
NEGATIVE_SHIFT = Reason("domain", "an integer was shifted by a negative count")
NEGATIVE_EXPONENT = Reason(
    "negative-exponent",
    "an integer was raised to a negative power, so the result is not an integer",
    "make the base a float, as in `2.0 ** n`",
)
POWER = Reason(
    "domain",
    "a power was too large, divided by zero, or turned a negative number complex",
    "if the base may be negative, make it complex first",
)
LONG_INTEGER = Reason(
    "precision",
    "an integer above 2**53 has more digits than a float can hold",
    "convert it with `float()` first, or divide with `//`",
)
NO_INTEGER = Reason("overflow", "a float was infinite, NaN or too large for a 64-bit integer")
DOES_NOT_FIT = Reason(
    "out-of-range", "a number did not fit the NumPy type it was converted to", "use a wider dtype"
)
DOMAIN = Reason("domain", "a math function was given a number that it is not defined for")
NOT_FINITE = Reason("not-finite", "a calculation met infinity or NaN")
TOO_LARGE = Reason("not-finite", "the result of a math function was too large for a float")
DELICATE = Reason("precision", "a number was very large, very small or hard to round exactly")
