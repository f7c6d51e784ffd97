"""Finds the copies by which a step of a simulation keeps an array's old values from its new ones.

There are two kinds, and either gives nearly all of the array new values:

    un = u.copy(); u[1:-1] = f(un)        copies first
    u[1:-1] = f(u)                        computes into a temporary array, and copies last
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from jupyter_jit.analysis.dependences import indices
from jupyter_jit.analysis.intervals import split_offset
from jupyter_jit.analysis.memory import LOCAL_USES, accesses, is_array_loop, nest_of
from jupyter_jit.analysis.writes import DIRECT_WRITERS, WRITERS
from jupyter_jit.ir import Block, Const, Op, Value, base_of, const

# What stays as it was must be copied after all, so it may be no wider than this on any axis.
_MARGINS = 16
# Stands for any extent, to see how much of it a slice leaves out.
_TYPICAL = 1000


@dataclass(frozen=True)
class Box:
    """A nest whose `stores` cover part of an array, from `starts` on. With none, it is flat."""

    loops: list[Op]
    stores: list[Op]
    starts: tuple[int, ...]

    @property
    def target(self) -> Value:
        return base_of(self.stores[0].operands[0])

    @property
    def lengths(self) -> list[Value]:
        return [loop.operands[1] for loop in self.loops]


@dataclass(frozen=True)
class Renewal:
    """`copy` goes between `array` and the result of `alloc`.

    `box` is the nest that computes the new values, which belong from `starts` on. It is None where
    a temporary array holds all of them, however it came by them. All this is so only if the array
    has each of `shapes`.
    """

    array: Value
    alloc: Op
    copy: Op
    copies_first: bool
    box: Box | None = None
    starts: tuple[int, ...] = ()
    shapes: list[list[Value]] = field(default_factory=list)


def find(block: Block) -> Iterator[Renewal]:
    """Yields those whose operations are directly in this block."""
    for position, op in enumerate(block.ops):
        if (ends := _ends(op)) is None:
            continue
        (target, source, box), before, after = ends, block.ops[:position], block.ops[position + 1 :]
        if target.type != source.type or target.array.layout != "C" or target is source:
            continue
        is_whole = box is None or (_covers(box, source, 0) and _covers(box, target, 0))
        found = _copying_first(op, target, source, before, after) if is_whole else None
        part = None if is_whole else box
        if found := found or _copying_last(op, target, source, part, before, after):
            spans = [box.lengths] if box and box.starts else []
            yield replace(found, shapes=[found.alloc.operands, *spans] if is_whole else [])


def _ends(op: Op) -> tuple[Value, Value, Box | None] | None:
    """Returns the target and the source of a copy, and the box if it is a nest."""
    if op.name == "copy":
        target, source = op.operands
        return (target, source, None) if all(base_of(x) is x for x in op.operands) else None
    if not is_array_loop(op) or (box := _box(op, None)) is None:
        return None
    loads = [store.operands[1].made_by("load") for store in box.stores]
    if not loads[0] or sum(bool(each.operation.effects) for each in op.walk()) != 2 * len(loads):
        return None
    source = loads[0].operands[0]
    is_plain = all(
        load
        and (load.operands[0], load.attrs) == (source, store.attrs)
        and _starts(load, box.loops) == (0,) * len(box.starts)
        for load, store in zip(loads, box.stores, strict=True)
    )
    return (box.target, base_of(source), box) if is_plain else None


def _box(loop: Op, target: Value | None) -> Box | None:
    """Describes how a nest writes an array, or by default the only one that it writes."""
    loops = nest_of(loop) if loop.attrs.get("independent") else []
    if not loops or any(each.carried or each.operands[0] != const(0) for each in loops):
        return None
    stores = [op for op in accesses(loop) if op.name == "store"]
    stores = [op for op in stores if target in (None, base_of(op.operands[0]))]
    if not stores or not set(stores) <= set(loops[-1].body.ops):
        return None
    array, starts = stores[0].operands[0], _starts(stores[0], loops)
    parts = [0, 1] if array.array.element.kind == "c" else [None]
    is_covered = (
        [op.attrs.get("part") for op in stores] == parts
        and all(op.operands[0] is array and _starts(op, loops) == starts for op in stores)
        and all(each.yields() == [each.body.terminator] for each in loops)
    )
    return Box(loops, stores, starts) if is_covered and starts is not None else None


def _starts(access: Op, loops: list[Op]) -> tuple[int, ...] | None:
    """Returns what an access adds to each loop's index, or nothing if it covers a flat array."""
    array, subscripts = access.operands[0], indices(access)
    if flat := array.made_by("reshape"):
        is_whole = flat.operands[0] is base_of(array) and flat.operands[1:] == [
            loops[0].operands[1]
        ]
        return () if is_whole and subscripts == [loop.index for loop in loops] else None
    offsets = [split_offset(index) for index in subscripts]
    is_shifted = base_of(array) is array and [x for x, _ in offsets] == [x.index for x in loops]
    return tuple(start for _, start in offsets) if is_shifted else None


def _covers(box: Box, array: Value, margins: int) -> bool:
    """Whether the box seems to be all of the array, but for so many elements on each axis."""
    alloc = array.made_by("alloc")
    extents: list[Value] = alloc.operands if alloc else [const(_TYPICAL)] * len(box.starts)
    return all(
        0 <= start <= margins
        and (some := _typically(length, extents)) is not None
        and (whole := _typically(extent, extents)) is not None
        and whole - some <= min(margins, whole // 4)
        for start, length, extent in zip(box.starts, box.lengths, extents, strict=False)
    )


def _typically(value: Value, extents: list[Value]) -> int | None:
    if isinstance(value, Const):
        return int(value.value)
    if value.made_by("dim") or value in extents:
        return _TYPICAL
    if value.op is None or value.op.name not in ("add", "sub", "min", "max"):
        return None
    a, b = (_typically(operand, extents) for operand in value.op.operands)
    if a is None or b is None:
        return None
    return {"add": a + b, "sub": a - b, "min": min(a, b), "max": max(a, b)}[value.op.name]


def _users(array: Value, ops: list[Op]) -> list[Op]:
    within = (each for op in ops for each in op.walk())
    return [op for op in within if any(base_of(value) is array for value in op.uses)]


def _last_effect(ops: list[Op]) -> Op | None:
    return next((op for op in reversed(ops) if not op.operation.speculative), None)


def _copying_first(
    copy: Op, old: Value, array: Value, before: list[Op], after: list[Op]
) -> Renewal | None:
    alloc = old.made_by("alloc")
    if alloc is None or alloc is not _last_effect(before):
        return None
    for op in after:
        ops = list(op.walk())
        writes = [each for each in ops if each.name in WRITERS]
        if any(
            each.name not in DIRECT_WRITERS or base_of(each.operands[0]) is old for each in writes
        ):
            break
        if any(each.name not in LOCAL_USES for each in _users(old, [op])):
            break
        if any(each.target and each.target not in ops for each in ops):
            break
        if any(base_of(each.operands[0]) is array for each in writes):
            box = _box(op, array) if is_array_loop(op) else None
            if box is None or not _covers(box, array, _MARGINS):
                break
            touching = [each for each in accesses(op) if base_of(each.operands[0]) is array]
            reads_first = touching[-len(box.stores) :] == box.stores
            return Renewal(array, alloc, copy, True, box, box.starts) if reads_first else None
    return None


def _copying_last(
    copy: Op, array: Value, new: Value, back: Box | None, before: list[Op], after: list[Op]
) -> Renewal | None:
    if (alloc := new.made_by("alloc")) is None or alloc not in before:
        return None
    users = _users(new, before)
    if _users(new, after) or any(op.name not in LOCAL_USES for op in users):
        return None
    if back is None:
        return Renewal(array, alloc, copy, False)
    nest = _last_effect(before) or alloc
    box = _box(nest, new) if _covers(back, array, _MARGINS) else None
    if box and box.stores == users and box.lengths == back.lengths and not any(box.starts):
        is_alone = sum(op.name in WRITERS for op in nest.walk()) == len(users)
        return (
            Renewal(array, alloc, copy, False, box, back.starts)
            if is_alone and box.starts
            else None
        )
    return None
