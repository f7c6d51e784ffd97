"""When a `Part` of a pandas table has to be pandas' own object after all.

Capture then starts again, and leaves the step that makes it to Python.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.symbols import Part, Sym, walk
from jupyter_jit.capture.tracer import Restart, Stop, Tracer


def _parts_in(symbols: Any, *lives: str) -> Iterator[Part]:
    return (node for node in walk(symbols) if isinstance(node, Part) and node.life in lives)


def _refuse(parts: Iterable[Part]) -> None:
    for part in parts:
        raise Restart(part.site)


def lasting(symbol: Sym) -> Sym:
    """Returns a symbol that may be stored. A Series then has an identity to keep."""
    if isinstance(symbol, Part) and symbol.role in ("column", "window"):
        return replace(symbol, life="held")
    for option in forms.options_of(symbol):
        if isinstance(option, Part) and option.life != "held":
            _refuse(_parts_in(option, "brief"))
    return symbol


def require_one_home(tracer: Tracer, place: Place, symbol: Sym) -> None:
    """A Series that is in two variables would come out of a loop as two."""
    if sites := {part.site for part in _parts_in(symbol, "held") if part.role != "tuples"}:
        others = tuple(held for at, held in tracer.path.variables.items() if at != place)
        _refuse(part for part in _parts_in(others, "held") if part.site in sites)


def alive(tracer: Tracer) -> list[Part]:
    """Returns the parts that would outlive the current step, and must not see what it changes."""
    symbols = (*tracer.path.stacked(), *tracer.live(tracer.path, finishing=True).values())
    return list(_parts_in(symbols, "brief", "held"))


def expose(tracer: Tracer, operands: Sequence[Sym], *, harmless: bool) -> None:
    """Comes before a call into Python, which might keep or change a part, or change its table.

    On a branch that may be rare, as for a line of progress, Python takes over instead.
    """
    seen = list(_parts_in(tuple(operands), "held"))
    if harmless:
        # No recheck would follow to notice that the table now shares its memory.
        _refuse(_parts_in(tuple(operands), "brief"))
    else:
        seen += alive(tracer)
    if seen and tracer.path.weight < 1 and tracer.path.snapshot:
        raise Stop(reasons.PART_NEEDED)
    _refuse(seen)
