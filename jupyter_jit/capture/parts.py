"""When a `Part` of a pandas table has to be pandas' own object after all.

Capture then starts again, and leaves the step that makes it to Python.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.symbols import Part, Sym, walk
from jupyter_jit.capture.tracer import Restart, Stop, Tracer


def _parts_in(symbols: Any) -> Iterator[Part]:
    return (node for node in walk(symbols) if isinstance(node, Part))


def _require_none_of(parts: Iterator[Part]) -> None:
    for part in parts:
        if part.is_snapshot:
            raise Restart(part.site)


def require_lasting(symbol: Sym) -> None:
    for option in forms.options_of(symbol):
        if isinstance(option, Part):
            _require_none_of(_parts_in(option))


def require_one_home(tracer: Tracer, place: Place, symbol: Sym) -> None:
    """A row that is in two variables would come out of a loop as two rows."""
    if sites := {part.site for part in _parts_in(symbol) if part.role in ("row", "rows")}:
        others = tuple(held for at, held in tracer.path.variables.items() if at != place)
        for part in _parts_in(others):
            if part.site in sites:
                raise Restart(part.site)


def require_no_snapshot(tracer: Tracer) -> None:
    """Comes before a table may change, since a part is made from the table as it then is."""
    _require_none_of(_parts_in(tracer.path.stacked()))


def expose(tracer: Tracer, operands: Sequence[Sym], *, harmless: bool) -> None:
    """Comes before a call into Python, which might keep or change a row, or change its table.

    On a branch that may be rare, as for a line of progress, Python takes over instead.
    """
    seen = tuple(operands)
    if harmless:
        # No recheck would follow to notice that the table now shares its memory.
        _require_none_of(_parts_in(seen))
    else:
        require_no_snapshot(tracer)
        seen += (*tracer.path.stacked(), *tracer.live(tracer.path, finishing=True).values())
    row = next((part for part in _parts_in(seen) if part.is_row), None)
    if row is None:
        return
    if tracer.path.weight < 1 and tracer.path.snapshot:
        raise Stop(reasons.ROW_NEEDED)
    raise Restart(row.site)
