"""The way out of an inlined frame."""

from jupyter_jit.capture.frames import Scope
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.symbols import Cell, Closure, Sym, lazy_in, walk
from jupyter_jit.capture.tracer import Restart, Tracer


def keep_cells_in(scope: Scope, outside: tuple[Sym, ...]) -> None:
    """Leaves a call to Python, if one of its cells outlives it in one of these symbols."""
    for node in walk(outside):
        cells = node.cells.items if isinstance(node, Closure) else ()
        if any(isinstance(cell, Cell) and cell.place.holder is scope for cell in cells):
            raise Restart(scope.site)


def leave(tracer: Tracer, returned: Join) -> None:
    """Returns from the innermost frame, which is an inlined one."""
    (result,), path, scope = tracer.pop(1), tracer.path, tracer.frame.scope
    path.unwind(len(path.frames) - 1)
    keep_cells_in(scope, (result, *path.variables.values()))
    if path.snapshot and len(path.snapshot.frames) > len(path.frames) and not lazy_in(result):
        # It would do, but finishing the call is far cheaper than resuming the callee.
        path.snapshot = None
    tracer.push(result)
    returned.arrive()
