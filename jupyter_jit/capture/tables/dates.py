"""Timestamps without a time zone, and their calendar.

A `stamp` is a part with its ticks, their unit, and how far from its column's end it was read.
"""

from collections.abc import Callable

from jupyter_jit.capture import guesses, reasons
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Known, Part, Sym, integer, known
from jupyter_jit.capture.tables import internals
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import I64, Value
from jupyter_jit.ir.terms import Term

_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_DAY, _NOT_A_TIME = 86400, -(2**63)
# From 1 March of the year 0 to 1970, and in 400 years.
_DAYS_BEFORE, _DAYS_OF_AN_ERA = 719468, 146097


def stamp(ticks: Value, unit: str, place: Value) -> Part:
    operands = (integer(ticks), known(unit), integer(place), known(internals.timestamp))
    return Part("stamp", "{3}({0}, {1})", operands, (None, 0))


def opened(symbol: Sym) -> tuple[Value, str, Value] | None:
    """The inverse of `stamp`."""
    match symbol:
        case Part("stamp", _, (Num() as ticks, Known(_, unit), Num() as place, _)):
            return ticks.value, unit, place.value
    return None


def _one_if(condition: Term) -> Term:
    return Term(condition.builder, condition.builder.cast(condition.value, I64))


def _calendar(seconds: Term) -> tuple[Term, Term, Term]:
    """Returns the year, month and day. Years are counted from March, so a leap day comes last."""
    days = seconds // _DAY + _DAYS_BEFORE
    era, days = days // _DAYS_OF_AN_ERA, days % _DAYS_OF_AN_ERA
    years = (days - days // 1460 + days // 36524 - days // (_DAYS_OF_AN_ERA - 1)) // 365
    days = days - (years * 365 + years // 4 - years // 100)
    months = (days * 5 + 2) // 153
    is_early = _one_if(months > 9)
    day = days - (months * 153 + 2) // 5 + 1
    return era * 400 + years + is_early, months + 3 - is_early * 12, day


FIELDS: dict[str, Callable[[Term], Term]] = {
    "year": lambda seconds: _calendar(seconds)[0],
    "quarter": lambda seconds: (_calendar(seconds)[1] + 2) // 3,
    "month": lambda seconds: _calendar(seconds)[1],
    "day": lambda seconds: _calendar(seconds)[2],
    "hour": lambda seconds: seconds % _DAY // 3600,
    "minute": lambda seconds: seconds % 3600 // 60,
    "second": lambda seconds: seconds % 60,
    # 1970 began on a Thursday.
    "day_of_week": lambda seconds: (seconds // _DAY + 3) % 7,
}


def is_missing(tracer: Tracer, ticks: Value) -> Value:
    return tracer.op("eq", ticks, _NOT_A_TIME)


def field(tracer: Tracer, date: Sym, name: str) -> Sym | None:
    parts = opened(date)
    if parts is None or name not in FIELDS:
        return None
    ticks, unit, _ = parts
    if not guesses.hope(tracer, tracer.op("not", is_missing(tracer, ticks)), reasons.MISSING):
        return None
    return integer(FIELDS[name](Term(tracer, ticks) // _TICKS[unit]).value)
