"""Calling a class. Its instance stays virtual until something has to hold or see it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from jupyter_jit.capture import breeds, calls, opaque, packing
from jupyter_jit.capture.contents import part_of
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.instances import classes, results
from jupyter_jit.capture.instances.classes import Class
from jupyter_jit.capture.symbols import (
    Either,
    Instance,
    Obj,
    Packed,
    Sym,
    Tup,
    Virtual,
    integer,
    transform,
    walk,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.cpython import instances
from jupyter_jit.ir import OBJECT, Const, Value
from jupyter_jit.ir.objects import Shape


def construct(
    tracer: Tracer, callee: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    cls = None if tracer.site in tracer.lessons.opaque else classes.at(tracer, callee)
    if cls is None or not cls.is_called_plainly:
        return None
    new, init = cls.member("__new__"), cls.member("__init__")
    cls.member("__del__")
    if cls.is_tuple:
        if init.nature != "built-in" or new.nature != "static":
            return None
        return calls.native(tracer, new.function(".__func__"), [callee, *args], keywords)
    if new.nature != "built-in":
        return None
    if init.nature == "built-in":
        return None if args or keywords else born(tracer, cls, ())
    if init.nature != "function" or not results.is_none(init):
        return None
    # An exit from within `__init__` finds here what the call is to give.
    place = Place("new", tracer.frame.scope, tracer.frame.step)
    instance = tracer.path.variables[place] = born(tracer, cls, ())
    is_done = calls.native(tracer, init.function(), [instance, *args], keywords)
    instance = tracer.path.variables.pop(place)
    return instance if is_done else None


def born(tracer: Tracer, cls: Class, items: Sequence[Sym]) -> Sym:
    """Returns an instance without attributes, or a named tuple of these items."""
    birth = tracer.ledger.birth(tracer.frame)
    kept = tuple(opaque.lasting(tracer, item) for item in items)
    for item in kept:
        opaque.require_identity(item)
    if any(isinstance(node, Virtual) and node.breed == cls.breed for node in walk(kept)):
        kept = tracer.ledger.real(kept, Virtual)
    new = Virtual(cls.breed, cls.source, (), kept, frozenset([birth]), object())
    if birth not in tracer.ledger.stored:
        return new
    value = packing.box(tracer, _packed(tracer, new))
    tracer.made.add(value)
    return Instance(value, breed=cls.breed)


def hand_over(tracer: Tracer, symbol: Sym) -> Sym:
    """Packs the virtual instances that nothing else refers to, to be made as they are stored.

    So one can take over the memory of the instance that it replaces. The step must keep no hold
    of the symbol.
    """
    found = [node for node in walk(symbol) if isinstance(node, Virtual)]
    if not found or tracer.path.attempt:
        return symbol
    held = (*tracer.live(tracer.path, finishing=True).values(), *tracer.path.stacked())
    others = (node for node in walk(held) if isinstance(node, Virtual))
    counts = Counter(node.identity for node in (*found, *others))

    def pack(node: Any) -> Sym | None:
        if isinstance(node, Virtual) and counts[node.identity] == 1:
            return _packed(tracer, node, pack)
        return node if isinstance(node, Virtual | Either) else None

    return transform(symbol, pack)


def _is_whole(cls: type, count: int, in_slots: int) -> bool:
    """Whether an instance with these attributes shows by itself that it has no others."""
    slots = len(breeds.slots_of(cls))
    if cls.__dictoffset__:
        return instances.has_values(cls) and count > slots == 0
    return count == in_slots == slots


def _packed(tracer: Tracer, new: Virtual, within: Any = lambda node: node) -> Packed:
    cls = Class(tracer, new.breed, new.cls)
    keys: Sequence[str | int] = range(len(new.items)) if cls.is_tuple else new.names
    shapes: list[Shape] = []
    leaves: list[Value] = [cls.value]
    for key, item in zip(keys, new.items, strict=True):
        item = packing.put_in(tracer, part_of(new.breed, key), transform(item, within))
        if isinstance(key, str):
            location = cls.location(key)
            assert location
            name = Obj(tracer.inputs.param(tracer.assumptions.constant(key), OBJECT))
            shape, found = packing.pack(tracer, Tup((name, integer(location[1]), item)))
            shapes.append((location[0], *shape[1:]))
        else:
            shape, found = packing.pack(tracer, item)
            shapes.append(shape)
        leaves += found
    kind = "record"
    if not cls.is_tuple:
        wheres = [shape[0] for shape in shapes]
        is_whole = cls.fact(_is_whole, len(wheres), wheres.count("slot"))
        kind = "whole" if is_whole and "unplaced" not in wheres else "instance"
    return Packed(
        (kind, "object", *shapes), tuple(leaves), Instance(Const(OBJECT), breed=new.breed)
    )
