"""What can be had of an int of any width: its low word, a remainder, or itself if it fits."""

import numpy as np

from jupyter_jit.capture import guesses
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.numbers.reasons import OVERFLOW
from jupyter_jit.capture.symbols import Formula, Known, Long, Sym, class_of, integer, walk
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Scalar, Value, const
from jupyter_jit.ir.types import U64

BITWISE = {"&": "and", "|": "or", "^": "xor"}
# The low word of each of these depends on no higher one.
GROWING = {"+": "add", "-": "sub", "*": "mul", "<<": "shl", "**": "pow"}


def is_wide(symbol: Sym) -> bool:
    return isinstance(symbol, Long | Formula) or (isinstance(symbol, Known) and symbol.cls is int)


def is_int(symbol: Sym) -> bool:
    return is_wide(symbol) or (isinstance(symbol, Num) and class_of(symbol) is int)


def hope(tracer: Tracer, holds: Value) -> bool:
    return guesses.hope(tracer, holds, OVERFLOW)


def exact(tracer: Tracer, number: Sym) -> Long | None:
    """Returns an int as a `Long`, if its class alone shows that it is one."""
    if isinstance(number, Num):
        return Long(tracer.cast(number.value, U64), tracer.op("lt", number.value, 0))
    return number if isinstance(number, Long) else None


def as_word(tracer: Tracer, number: Sym) -> Value | None:
    """Returns an int as a u64, in the hope that it is not negative."""
    long = exact(tracer, number)
    return long.low if long and hope(tracer, tracer.op("not", long.negative)) else None


def narrowed(tracer: Tracer, number: Sym) -> Num | None:
    """Returns a number as an ordinary one, in the hope that it fits."""
    match number:
        case Num():
            return number
        case Long(low, negative):
            value = tracer.cast(low, I64)
            fits = tracer.op("eq", negative, tracer.op("lt", value, 0))
            return integer(value) if hope(tracer, fits) else None
        case Formula(symbol, _, operands) if symbol not in ("<<", "**"):
            a, b = (narrowed(tracer, operand) for operand in operands)
            if a is None or b is None:
                return None
            name = (GROWING | BITWISE)[symbol]
            if symbol in BITWISE or hope(
                tracer, tracer.op("not", tracer.op(f"{name}_overflows", a.value, b.value))
            ):
                return integer(tracer.op(name, a.value, b.value))
    return None


def as_element(tracer: Tracer, number: Sym, element: Scalar) -> Num | None:
    """Returns a number that an array of these elements takes as it would this int."""
    if element != U64 or not isinstance(number, Long):
        return narrowed(tracer, number)
    word = as_word(tracer, number)
    return Num(np.uint64, (word,)) if word else None


def truth(tracer: Tracer, number: Long) -> Value:
    return tracer.op("or", number.negative, tracer.op("ne", number.low, 0))


def low_word(tracer: Tracer, number: Sym) -> Value:
    """`number % 2**64`."""
    match number:
        case Formula(symbol, _, (a, b)):
            return tracer.op((GROWING | BITWISE)[symbol], low_word(tracer, a), low_word(tracer, b))
        case Known(_, value):
            return const(value, U64)
        case Long(low):
            return low
    assert isinstance(number, Num)
    return tracer.cast(number.value, U64)


def has_remainders(number: Sym) -> bool:
    """Whether its remainder follows from those of its parts."""
    return not any(
        isinstance(part, Known) or (isinstance(part, Formula) and part.symbol in BITWISE)
        for part in walk(number)
    )


def remainder(tracer: Tracer, number: Sym, modulus: Value) -> Value:
    """`number % modulus`, for a u64 that is not zero."""
    op = tracer.op
    if long := exact(tracer, number):
        # A negative n is -1 - ~n.
        rest = op("mod", op("select", long.negative, op("not", long.low), long.low), modulus)
        return op("select", long.negative, op("sub", op("sub", modulus, 1), rest), rest)
    assert isinstance(number, Formula)
    (a, b), symbol = number.operands, number.symbol
    x = remainder(tracer, a, modulus)
    if symbol == "**":
        return op("pow_mod", x, low_word(tracer, b), modulus)
    if symbol == "<<":
        return op("mul_mod", x, op("pow_mod", 2, low_word(tracer, b), modulus), modulus)
    y = remainder(tracer, b, modulus)
    if symbol == "*":
        return op("mul_mod", x, y, modulus)
    taken = y if symbol == "-" else op("sub", modulus, y)
    difference = op("sub", x, taken)
    return op("select", op("lt", x, taken), op("add", difference, modulus), difference)
