"""Reading and assigning places."""

from jupyter_jit.capture import forms, opaque, parts, reasons
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.meshed import OneOf
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    UNTOUCHED,
    Arr,
    Either,
    Long,
    Pushing,
    Sym,
    leaves,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
from jupyter_jit.cpython import Program
from jupyter_jit.ir import Const
from jupyter_jit.report import Reason


def contents(tracer: Tracer, place: Place) -> Sym:
    """Returns what a place holds, which may be, or have among its options, `UNBOUND`."""
    symbol = tracer.value_of(place, tracer.path)
    if symbol == UNTOUCHED:
        return tracer.inputs.read(place)
    if UNTOUCHED not in forms.options_of(symbol):
        return symbol
    lessons = tracer.lessons
    if place not in lessons.read_on_entry and tracer.inputs.peek(place) is not UNBOUND.value:
        # Earlier merges left the old value where it was, but it is needed after all.
        lessons.read_on_entry.add(place)
        tracer.inputs.read(place)
        for carried in lessons.carried.values():
            carried.pop(place, None)
        raise Restart
    return without(tracer, symbol, UNTOUCHED, reasons.undefined(_name(place)))


def read(tracer: Tracer, place: Place) -> Sym:
    return without(tracer, contents(tracer, place), UNBOUND, reasons.undefined(_name(place)))


def not_none(tracer: Tracer, symbol: Sym) -> Sym:
    """For where None raises. A test of `is None` has usually ruled it out, but narrows nothing."""
    return without(tracer, symbol, NONE, reasons.USES_NONE)


def with_items(tracer: Tracer, symbol: Sym) -> Sym:
    """For where a number or None raises, as the leaves of a tree of dictionaries would."""
    options = forms.options_of(symbol)
    bare = [option for option in options if option == NONE or isinstance(option, Num)]
    for option in bare if len(bare) < len(options) else ():
        symbol = without(tracer, symbol, option, reasons.NO_ITEMS_IN_IT)
    return symbol


def without(tracer: Tracer, symbol: Sym, missing: Sym, reason: Reason) -> Sym:
    """Leaves it to Python if the symbol is `missing`, and returns its other options."""
    if symbol == missing:
        raise Stop(reason)
    if not isinstance(symbol, Either) or missing not in symbol.options:
        return symbol
    position = symbol.options.index(missing)
    tracer.check(tracer.op("ne", symbol.tag, position), reason)
    first, *others = symbol.options[:position] + symbol.options[position + 1 :]
    if not others:
        return first
    later = tracer.cast(tracer.op("lt", position, symbol.tag), symbol.tag.scalar)
    return Either(tracer.op("sub", symbol.tag, later), (first, *others))


def may_hold(program: Program, name: str, symbol: Sym) -> bool:
    """Whether a local can keep an iterator that is transient, as it can if it is read once."""
    return name == ".0" or (isinstance(symbol, Pushing) and program.reads_once(name))


def write(tracer: Tracer, place: Place, symbol: Sym) -> None:
    if place.kind != "local" or not may_hold(tracer.frame.scope.program, place.key, symbol):
        symbol = opaque.lasting(tracer, symbol)
    parts.require_one_home(tracer, place, symbol)
    if place.is_outer:
        opaque.require_identity(symbol)
        tracer.inputs.written[place] = tracer.inputs.source(place)
    for value in leaves(symbol) if isinstance(symbol, Num | Long | OneOf) else ():
        if not isinstance(value, Const):
            value.name = value.name or _name(place)
    if isinstance(symbol, Arr) and not isinstance(symbol.value, Const):
        symbol.value.name = symbol.value.name or _name(place)
    tracer.path.variables[place] = symbol


def _name(place: Place) -> str:
    return str(getattr(place.holder, "path", "") if place.key is None else place.key)
