"""Operators and built-in functions on ints of any width. None leaves one to Python.

Arithmetic on ordinary ints is checked for overflow, which is cheapest and suits analysis. A mask or
a remainder bets on the checks that led to it. If it is wide itself, or has lost that bet, those
steps make formulas from the next pass on.
"""

from collections.abc import Sequence

from jupyter_jit.capture import forms, guesses, numbers
from jupyter_jit.capture.longs import model
from jupyter_jit.capture.longs.model import BITWISE, GROWING, exact, hope, is_int, is_wide
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.numbers.comparisons import SYMBOLS
from jupyter_jit.capture.numbers.reasons import OVERFLOW
from jupyter_jit.capture.symbols import Formula, Known, Long, Sym, boolean, integer, leaves, walk
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import F64, FALSE, I64, Const, Value, const
from jupyter_jit.ir.types import U64

_MOST_STEPS = 12
# Python might run out of memory over a larger shift or power.
_MOST_DOUBLINGS = 1 << 16
# Two remainders of a larger modulus have a product that may overflow.
_SMALL = 1 << 32


def binary(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym | None:
    """`a symbol b`, for numbers of any class."""
    if not (is_int(a) and is_int(b)):
        return _as_usual(tracer, symbol, *(_beside(tracer, symbol, *x) for x in ((a, b), (b, a))))
    if symbol in ("&", "%"):
        _look_back(tracer, a, b)
    if symbol == "&":
        _look_back(tracer, b, a)
    is_deferred = symbol in GROWING and tracer.site in tracer.experience.unchecked
    if (is_deferred or is_wide(a) or is_wide(b)) and (found := _wide(tracer, symbol, a, b)):
        return found
    return _as_usual(tracer, symbol, model.narrowed(tracer, a), model.narrowed(tracer, b))


def _as_usual(tracer: Tracer, symbol: str, a: Num | None, b: Num | None) -> Num | None:
    """Also notes the steps and the checks that an int has come through."""
    first = len(tracer.out.causes)
    result = numbers.binary(tracer, symbol, a, b) if a and b else None
    is_computed = result is not None and result.cls is int and result.constant is None
    if result and is_computed and symbol in (*GROWING, "|", "^"):
        causes = range(first, len(tracer.out.causes))
        steps = {tracer.site: (result.value, causes)} if symbol in GROWING else {}
        for value in leaves((a, b)):
            steps |= tracer.workings.get(value, {})
        tracer.workings[result.value] = steps
    return result


def _look_back(tracer: Tracer, number: Sym, modulus: Sym) -> None:
    experience, wager = tracer.experience, (tracer.site, OVERFLOW.kind)
    steps = {k: v for leaf in leaves(number) for k, v in tracer.workings.get(leaf, {}).items()}
    is_sure = is_wide(number) or is_wide(modulus) or wager in experience.lost
    is_likely = isinstance(modulus, Num) and (guesses.guess(tracer, modulus.value) or 0) > _SMALL
    for site, (value, causes) in steps.items():
        # An int in a variable may have other uses, for which a formula would be slow.
        if is_sure or (is_likely and not value.name):
            tracer.settled &= site in experience.unchecked
            experience.unchecked.add(site)
        for cause in causes:
            if tracer.out.causes[cause].reason is OVERFLOW:
                tracer.out.bets.setdefault(cause, wager)


def _wide(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym | None:
    if symbol == "&" and (masked := _masked(tracer, a, b) or _masked(tracer, b, a)):
        return masked
    if symbol == "%":
        return _modulo(tracer, a, b)
    if symbol == "/":
        divisor = _constant(b)
        is_exact = divisor is not None and 0 < divisor <= 1 << 64 and divisor.bit_count() == 1
        x = _as_float(tracer, a) if is_exact else None
        return numbers.binary(tracer, "/", x, Num.of(float(divisor))) if x and divisor else None
    x_long, y_long = exact(tracer, a), exact(tracer, b)
    if x_long and y_long and symbol not in GROWING:
        return _of_longs(tracer, symbol, x_long, y_long)
    return _formula(tracer, symbol, a, b) if symbol in GROWING | BITWISE else None


def _of_longs(tracer: Tracer, symbol: str, a: Long, b: Long) -> Sym | None:
    op = tracer.op
    if name := BITWISE.get(symbol):
        return Long(op(name, a.low, b.low), op(name, a.negative, b.negative))
    if symbol in SYMBOLS:
        name, swapped = SYMBOLS[symbol]
        a, b = (b, a) if swapped else (a, b)
        by_sign = op(name, b.negative, a.negative)
        alike = op("eq", a.negative, b.negative)
        return boolean(op("select", alike, op(name, a.low, b.low), by_sign))
    if symbol != ">>" or not hope(tracer, op("not", b.negative)):
        return None
    sign = op("neg", tracer.cast(a.negative, U64))
    low = op("xor", op("shr", op("xor", a.low, sign), b.low), sign)
    is_narrow = isinstance(b.low, Const) and b.low.value > 0
    return integer(tracer.cast(low, I64)) if is_narrow else Long(low, a.negative)


def _formula(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Formula | None:
    steps = [part.site for part in walk((a, b)) if isinstance(part, Formula)]
    # One that contains its own step would grow with each turn of a loop.
    if tracer.site in steps or len(steps) >= _MOST_STEPS:
        return None
    if symbol in ("<<", "**"):
        count = model.narrowed(tracer, b)
        if count is None or not hope(tracer, tracer.op("below", count.value, _MOST_DOUBLINGS)):
            return None
        b = count
    return Formula(symbol, tracer.site, (a, b))


def _masked(tracer: Tracer, number: Sym, mask: Sym) -> Sym | None:
    if isinstance(mask, Long) and not isinstance(number, Formula | Known):
        return None
    word = model.as_word(tracer, mask)
    return (
        _up_to(tracer, tracer.op("and", model.low_word(tracer, number), word), mask)
        if word
        else None
    )


def _up_to(tracer: Tracer, word: Value, bound: Sym) -> Sym:
    """Returns the int that a u64 is, which is known to be no greater than another."""
    return integer(tracer.cast(word, I64)) if isinstance(bound, Num) else Long(word, FALSE)


def _modulo(tracer: Tracer, number: Sym, modulus: Sym) -> Sym | None:
    fixed = _constant(modulus)
    if fixed is not None and 0 < fixed <= 1 << 64 and fixed.bit_count() == 1:
        word = tracer.op("and", model.low_word(tracer, number), const(fixed - 1, U64))
        return _up_to(tracer, word, modulus)
    divisor = _divisor(tracer, modulus) if model.has_remainders(number) else None
    return _up_to(tracer, model.remainder(tracer, number, divisor), modulus) if divisor else None


def _divisor(tracer: Tracer, modulus: Sym) -> Value | None:
    word = model.as_word(tracer, modulus)
    return word if word and hope(tracer, tracer.op("ne", word, 0)) else None


def _constant(number: Sym) -> int | None:
    match number:
        case Known(_, value) | Num(constant=value):
            return None if value is None else int(value)
        case Long(Const() as low, negative) if negative == FALSE:
            return int(low.value)
    return None


def _as_float(tracer: Tracer, number: Sym) -> Num | None:
    if isinstance(number, Known):
        return Num.of(float(number.value)) if number.value.bit_length() < 1000 else None
    if isinstance(number, Long):
        word = model.as_word(tracer, number)
        return Num(float, (tracer.cast(word, F64),)) if word else None
    narrow = model.narrowed(tracer, number)
    return numbers.convert(tracer, narrow, float) if narrow else None


def _beside(tracer: Tracer, symbol: str, number: Sym, other: Sym) -> Num | None:
    """Returns an operand in a form that will do for an operation with a number of another class."""
    is_float = isinstance(other, Num) and other.cls is float
    if is_wide(number) and is_float and symbol not in SYMBOLS:
        return _as_float(tracer, number)
    return model.narrowed(tracer, number)


def unary(tracer: Tracer, symbol: str, a: Sym) -> Sym | None:
    if symbol == "~" and isinstance(a, Long):
        return Long(tracer.op("not", a.low), tracer.op("not", a.negative))
    return a if symbol == "+" else _formula(tracer, "-", integer(-(symbol == "~")), a)


def call(tracer: Tracer, function: object, args: Sequence[Sym]) -> Sym | None:
    """A built-in function of ints, where the rules for ordinary numbers would not do."""
    if not all(map(is_int, args)):
        return None
    if function is pow and len(args) == 3:
        base, exponent, modulus = args
        count = model.as_word(tracer, exponent) if model.has_remainders(base) else None
        if count is None or (divisor := _divisor(tracer, modulus)) is None:
            return None
        power = tracer.op("pow_mod", model.remainder(tracer, base, divisor), count, divisor)
        return _up_to(tracer, power, modulus)
    if not any(map(is_wide, args)):
        return None
    if len(args) == 1 and (function is int or function is float):
        return args[0] if function is int else _as_float(tracer, args[0])
    if len(args) == 2 and (function is min or function is max):
        a, b = (exact(tracer, each) for each in args)
        wins = _of_longs(tracer, "<" if function is min else ">", b, a) if a and b else None
        if a and b and isinstance(wins, Num):
            return forms.choose(tracer, wins.value, b, a)
    return None
