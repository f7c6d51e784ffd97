"""Keeps a slice of a string from being copied, or hashed, more often than Python would.

A window is made into an object at each use that needs one. If a loop has such a use for a window
that is older than the iteration, its variable is given the object at the loop's header instead.
"""

from collections.abc import Container

from jupyter_jit.capture import objects, packing
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.symbols import Either, Growing, Obj, Site, Sym, Tup, Window, walk
from jupyter_jit.capture.tracer import Afresh, Tracer


def _windows(symbols: Sym | tuple[Sym, ...]) -> set[Window]:
    return {node for node in walk(symbols) if isinstance(node, Window)}


def note_use(tracer: Tracer, symbols: tuple[Sym, ...]) -> None:
    """Starts again, if need be, so that the windows in these symbols are objects in good time."""
    loop, copied = tracer.innermost_loop, tracer.experience.copied
    old = {window for window in _windows(symbols) if tracer.windows.get(window) != loop}
    if loop and old:
        homes = (place for place, held in tracer.path.variables.items() if old & _windows(held))
        if new := {(loop, place.key) for place in homes} - copied:
            copied |= new
            raise Afresh


def settle(tracer: Tracer, loop: Site, carried: Container[Place]) -> None:
    """On the way to a loop's header. A local that the loop adds to is not copied every time."""
    for place, symbol in list(tracer.path.variables.items()):
        if (loop, place.key) in tracer.experience.copied:
            is_growing = place in carried and not place.is_outer
            tracer.path.variables[place] = _copy(tracer, symbol, is_growing)


def _copy(tracer: Tracer, symbol: Sym, is_growing: bool) -> Sym:
    match symbol:
        case Window() if not (is_growing and isinstance(symbol, Growing)):
            return Obj(packing.box(tracer, symbol), str)
        case Tup(items):
            return Tup(tuple(_copy(tracer, item, is_growing) for item in items))
        case Either(tag, options) if _windows(symbol):
            # The window of an option that is not taken is empty.
            return objects.pick(tracer, tuple(_copy(tracer, x, is_growing) for x in options), tag)
    return symbol
