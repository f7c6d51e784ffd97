"""Comparing, sorting, heaps and bisection. Nothing moves until all has been compared."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import lists
from jupyter_jit.backends.cpu.library.boxes import (
    Loose,
    is_exactly,
    is_short,
    items_of,
    length_of,
    retain,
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
from jupyter_jit.backends.cpu.library.machine import get, put, python, room
from jupyter_jit.ir.objects import UNDECIDED

# Sorting moves pairs of a key and an item, and inserts them one by one into runs of this many.
_PAIR, _RUN = 2 * WORD, 8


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
    order = _quickly(a, b)
    return _compare(a, b, 0) if order == UNDECIDED else order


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


@shared
def heap_push(heap: int, new: int) -> Any:
    position = length_of(heap)
    target = position
    while target:
        order = compare(new, lists.item(heap, _parent(target)))
        if order == UNDECIDED:
            return False
        if order >= 0:
            break
        target = _parent(target)
    if not lists.append(heap, Loose("object", (new,))):
        return False
    items = get(heap, "list.items")
    while position != target:
        put(items, WORD * position, get(items, WORD * _parent(position)))
        position = _parent(position)
    put(items, WORD * target, new)
    return True


@shared
def heap_pop(heap: int) -> Any:
    """As in `heapq`, the gap sinks to a leaf, and the last item rises from there."""
    size = length_of(heap) - 1
    last, gap = lists.item(heap, size), 0
    while 2 * gap + 1 < size:
        gap = 2 * gap + 1
        if gap + 1 < size:
            order = compare(lists.item(heap, gap), lists.item(heap, gap + 1))
            if order == UNDECIDED:
                return 0
            gap += order >= 0
    while gap:
        order = compare(last, lists.item(heap, gap))
        if order == UNDECIDED:
            return 0
        if order >= 0:
            break
        gap = _parent(gap)
    moving = lists.pop(heap)
    if not (moving and size):
        return moving
    while True:
        place = get(heap, "list.items") + WORD * gap
        moved = get(place)
        put(place, 0, moving)
        if not gap:
            return moved
        moving, gap = moved, _parent(gap)


@inline
def _move(source: int, target: int) -> None:
    put(target, 0, get(source))
    put(target, WORD, get(source, WORD))


@shared
def _merge_sort(pairs: int, count: int, spare: int, wrong: int) -> Any:
    """Moves a pair behind a later one only if their order is `wrong`. False if one is undecided."""
    if count <= _RUN:
        for index in range(1, count):
            place = pairs + _PAIR * index
            _move(place, spare)
            while place > pairs:
                order = compare(get(place - _PAIR), get(spare))
                if order == UNDECIDED:
                    return False
                if order != wrong:
                    break
                _move(place - _PAIR, place)
                place -= _PAIR
            _move(spare, place)
        return True
    half = count >> 1
    right, end = pairs + _PAIR * half, pairs + _PAIR * count
    if not (
        _merge_sort(pairs, half, spare, wrong) and _merge_sort(right, count - half, spare, wrong)
    ):
        return False
    order = compare(get(right - _PAIR), get(right))
    if order != wrong:
        return order != UNDECIDED
    for index in range(half):
        _move(pairs + _PAIR * index, spare + _PAIR * index)
    left, left_end = spare, spare + _PAIR * half
    while left < left_end:
        order = compare(get(left), get(right)) if right < end else 0
        if order == UNDECIDED:
            return False
        _move(right if order == wrong else left, pairs)
        pairs += _PAIR
        right += _PAIR * (order == wrong)
        left += _PAIR * (order != wrong)
    return True


@shared
def sorted(items: int, keys: int, reverse: int) -> Any:
    count, few = length_of(items), room(2 * 2 * _RUN)
    pairs = few if count <= _RUN else python("PyMem_Malloc", 2 * _PAIR * count)
    if not pairs:
        return 0
    for index in range(count):
        put(pairs, _PAIR * index, lists.item(keys, index))
        put(pairs, _PAIR * index + WORD, lists.item(items, index))
    made = 0
    if _merge_sort(pairs, count, pairs + _PAIR * count, -1 if reverse else 1):
        made = python("PyList_New", count)
    for index in range(count if made else 0):
        put(get(made, "list.items"), WORD * index, retain(get(pairs, _PAIR * index + WORD)))
    if pairs != few:
        python("PyMem_Free", pairs, gives="void")
    return made
