"""Functions that the region defines, and the cells that they share with the frames around them.

A closure can outlive an inlined frame if nothing assigns to its cells any more. Each such cell is
then *frozen*, as a tuple of its one value.
"""

from dataclasses import replace
from types import CodeType
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.capture import forms, opaque, reasons
from jupyter_jit.capture.frames import Place, Scope
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    Cell,
    Closure,
    Generator,
    Ref,
    Sym,
    Tup,
    transform,
    walk,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer


def code(tracer: Tracer, index: int) -> Sym:
    scope, assumptions = tracer.frame.scope, tracer.assumptions
    nested = f"{assumptions.constant(cpython.nested)}({scope.code}, {index})"
    return Ref(assumptions.read(nested, ""))


def define(tracer: Tracer, extras: tuple[str, ...], *operands: Sym) -> Sym:
    *values, body = operands
    given = dict(zip(extras, values, strict=True))
    defaults, cells = given.pop("defaults", Tup(())), given.pop("closure", Tup(()))
    notes = given.pop("annotations", None) or given.pop("annotate", NONE)
    if given or not (
        isinstance(defaults, Tup) and isinstance(cells, Tup) and isinstance(body, Ref)
    ):
        raise Stop(reasons.unsupported("defining a function with keyword defaults"))
    closure = Closure(tracer.site, body.source, tracer.frame.scope, defaults, cells, notes)
    return opaque.create(tracer, closure) if tracer.site in tracer.lessons.opaque else closure


def places(closure: Closure) -> tuple[Place | None, ...]:
    """Returns where its free variables are, unless they are frozen."""
    return tuple(cell.place if isinstance(cell, Cell) else None for cell in closure.cells.items)


def enter(scope: Scope, closure: Closure) -> dict[str, Sym]:
    """Gives a call's scope its free variables. Returns the frozen ones, which are its own."""
    frozen = {}
    for name, cell in zip(scope.program.code.co_freevars, closure.cells.items, strict=True):
        scope.cells[name] = cell.place if isinstance(cell, Cell) else Place("cell", scope, name)
        if isinstance(cell, Tup):
            frozen[name] = cell.items[0]
    return frozen


def _assigns_within(outer: CodeType, name: str) -> bool:
    inner = [each for each in outer.co_consts if isinstance(each, CodeType)]
    steps = (step for each in inner for step in cpython.decode(each).steps)
    # `del` is among the steps that are not supported.
    return any(
        step[:2] == ("store_cell", name) or step.kind == "unsupported" for step in steps
    ) or (any(_assigns_within(each, name) for each in inner))


def frozen(tracer: Tracer, result: Sym) -> Sym:
    """Returns what the innermost frame returns, with its cells frozen where they can be."""
    scope = tracer.frame.scope

    def cell_of(cell: Sym) -> Sym:
        if not (isinstance(cell, Cell) and cell.place.holder is scope):
            return cell
        value = tracer.value_of(cell.place, tracer.path)
        is_final = not _assigns_within(scope.program.code, cell.place.key)
        return Tup((value,)) if is_final and UNBOUND not in forms.options_of(value) else cell

    def freeze(node: Any) -> Sym | None:
        if isinstance(node, Closure):
            return replace(node, cells=Tup(tuple(map(cell_of, node.cells.items))))
        return node if isinstance(node, Generator) else None

    has_closure = any(isinstance(node, Closure) for node in walk(result))
    return transform(result, freeze) if has_closure else result


def keep_cells_in(scope: Scope, outside: tuple[Sym, ...]) -> None:
    """Leaves a call to Python, if one of its cells outlives it in one of these symbols."""
    if any(isinstance(node, Cell) and node.place.holder is scope for node in walk(outside)):
        raise Restart(scope.site)
