"""Comparing, heaps and bisection. Nothing moves until all has been compared."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import lists
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    Loose,
    box,
    is_exactly,
    is_short,
    items_of,
    length_of,
    short_value,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.equality import (
    DEEPEST,
    GREATER,
    LESS,
    are_alike,
    equal,
    holds,
    is_number,
    is_tuple,
)
from jupyter_jit.backends.cpu.library.machine import get, prefetch, put, python
from jupyter_jit.ir.objects import UNDECIDED


@inline
def _sign(a: Any, b: Any) -> Any:
    return (a > b) - (a < b)


@inline
def _quickly(a: int, b: int) -> Any:
    """Compares two floats or two short ints, and leaves all else undecided."""
    if is_exactly(a, "int") and is_exactly(b, "int"):
        if is_short(a) and is_short(b):
            return _sign(short_value(a), short_value(b))
    elif is_exactly(a, "float") and is_exactly(b, "float"):
        x, y = get(a, "object.value", "double"), get(b, "object.value", "double")
        if x == x and y == y:
            return _sign(x, y)
    return UNDECIDED


@shared
def _compare(a: int, b: int, depth: int) -> Any:
    if are_alike(a, b) and depth < DEEPEST:
        ours, theirs = items_of(a, is_tuple(a)), items_of(b, is_tuple(b))
        for index in range(length_of(a) if length_of(a) < length_of(b) else length_of(b)):
            x, y = get(ours, WORD * index), get(theirs, WORD * index)
            order = _quickly(x, y)
            if order == UNDECIDED:
                order = 0 if equal(x, y, depth + 1) == 1 else _compare(x, y, depth + 1)
            if order:
                return order
        return _sign(length_of(a), length_of(b))
    if is_exactly(a, "str") and is_exactly(b, "str"):
        return python("PyUnicode_Compare", a, b, gives="i32")
    if (is_number(a) and is_number(b)) or (is_exactly(a, "bytes") and is_exactly(b, "bytes")):
        if holds(a, b, LESS) == 1:
            return -1
        if holds(a, b, GREATER) == 1:
            return 1
        # `<=`, since `==` would take a NaN to equal itself.
        return 0 if holds(a, b, LESS + 1) == 1 else UNDECIDED
    return UNDECIDED


@inline
def compare(a: int, b: int) -> Any:
    """Two tuples are mostly decided by their first items."""
    are_tuples = is_exactly(a, "tuple") and is_exactly(b, "tuple") and length_of(a) and length_of(b)
    order = _quickly(get(a, TUPLE_ITEMS), get(b, TUPLE_ITEMS)) if are_tuples else _quickly(a, b)
    return _compare(a, b, 0) if order == UNDECIDED or (are_tuples and not order) else order


@inline
def bisect(items: int, x: int, lo: int, hi: int, right: bool, tuple: bool = False) -> Any:
    while lo < hi:
        middle = lo + hi >> 1
        order = compare(lists.item(items, middle, tuple), x)
        if order == UNDECIDED:
            return UNDECIDED
        if order < right:
            lo = middle + 1
        else:
            hi = middle
    return lo


@inline
def _parent(position: int) -> int:
    return position - 1 >> 1


@inline
def heap_push(heap: int, value: Loose) -> Any:
    new = box(value)
    is_pushed = new and _push(heap, new)
    python("Py_DecRef", new, gives="void")
    return is_pushed


@inline
def heap_push_to(heap: int, target: int, value: Loose) -> Any:
    new = box(value)
    is_pushed = new and _push_to(heap, target, new)
    python("Py_DecRef", new, gives="void")
    return is_pushed


@shared
def _push(heap: int, new: int) -> Any:
    target = length_of(heap)
    while target:
        order = compare(new, lists.item(heap, _parent(target)))
        if order == UNDECIDED:
            return False
        if order >= 0:
            break
        target = _parent(target)
    return _push_to(heap, target, new)


@inline
def _push_to(heap: int, target: int, new: int) -> Any:
    position = length_of(heap)
    if not lists.append(heap, Loose("object", (new,))):
        return False
    items = get(heap, "list.items")
    while position != target:
        put(items, WORD * position, get(items, WORD * _parent(position)))
        position = _parent(position)
    put(items, WORD * target, new)
    return True


@shared
def _place_for(heap: int, size: int, new: int) -> Any:
    """As in `heapq`, a gap at the top sinks to a leaf, and the new item rises from there."""
    gap = 0
    while 2 * gap + 1 < size:
        gap = 2 * gap + 1
        if 2 * gap + 4 < size:
            for grandchild in (1, 2, 3, 4):
                prefetch(lists.item(heap, 2 * gap + grandchild) + WORD)
        if gap + 1 < size:
            order = compare(lists.item(heap, gap), lists.item(heap, gap + 1))
            if order == UNDECIDED:
                return UNDECIDED
            gap += order >= 0
    while gap:
        order = compare(new, lists.item(heap, gap))
        if order == UNDECIDED:
            return UNDECIDED
        if order >= 0:
            break
        gap = _parent(gap)
    return gap


@shared
def _push_out(heap: int, position: int, moving: int) -> Any:
    """Puts an item in a place and moves those above it up. Returns the one that was on top."""
    while True:
        place = get(heap, "list.items") + WORD * position
        moved = get(place)
        put(place, 0, moving)
        if not position:
            return moved
        moving, position = moved, _parent(position)


@inline
def heap_pop(heap: int) -> Any:
    size = length_of(heap) - 1
    position = _place_for(heap, size, lists.item(heap, size))
    return 0 if position == UNDECIDED else heap_pop_to(heap, position)


@inline
def heap_pop_to(heap: int, position: int) -> Any:
    last = lists.pop(heap)
    return _push_out(heap, position, last) if last and length_of(heap) else last


@inline
def heap_replace(heap: int, value: Loose) -> Any:
    new = box(value)
    position = _place_for(heap, length_of(heap), new) if new else UNDECIDED
    if position != UNDECIDED:
        return _push_out(heap, position, new)
    python("Py_DecRef", new, gives="void")
    return 0
