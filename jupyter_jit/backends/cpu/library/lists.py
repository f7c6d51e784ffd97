"""Lists and tuples, and calls of built-in functions."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    Loose,
    box,
    class_of,
    is_exactly,
    items_of,
    length_of,
    overwrite,
    release,
    retain,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.equality import matches
from jupyter_jit.backends.cpu.library.machine import get, prefetch, put, python, room, the, through
from jupyter_jit.ir.objects import ABSENT, UNDECIDED

_AHEAD = 8


@inline
def length(x: int, set: bool = False) -> Any:
    return get(x, "set.length") if set else length_of(x)


@inline
def item(items: int, index: int, tuple: bool = False, ahead: bool = False) -> Any:
    if ahead and index == 0:
        _fetch_ahead(items_of(items, tuple), length_of(items))
    return get(items_of(items, tuple), WORD * index)


@inline
def _fetch_ahead(first: int, count: int) -> None:
    """Has the first few items, and then what their tuples hold, miss the cache all at once."""
    few = count if count < _AHEAD else _AHEAD
    for index in range(few):
        prefetch(get(first, WORD * index) + WORD)
    for index in range(few):
        found = get(first, WORD * index)
        for place in range(length_of(found) if is_exactly(found, "tuple") else 0):
            prefetch(get(found + TUPLE_ITEMS, WORD * place) + WORD)


@inline
def search(items: int, value: Loose, tuple: bool = False) -> Any:
    first = items_of(items, tuple)
    for index in range(length_of(items)):
        same = matches(get(first, WORD * index), value)
        if same:
            return index if same == 1 else UNDECIDED
    return ABSENT


@inline
def seek(items: int, value: Loose) -> Any:
    iterator, index, same = python("PyObject_GetIter", items), -1, 0
    if not iterator:
        python("PyErr_Clear", gives="void")
        return UNDECIDED
    while not same:
        found = through(get(class_of(iterator), "class.next"), iterator)
        if not found:
            break
        index, same = index + 1, matches(found, value)
        release(found)
    release(iterator)
    return index if same == 1 else UNDECIDED if same else ABSENT


@inline
def count(items: int, value: Loose, tuple: bool = False) -> Any:
    first, total = items_of(items, tuple), 0
    for index in range(length_of(items)):
        same = matches(get(first, WORD * index), value)
        if same == UNDECIDED:
            return UNDECIDED
        total += same
    return total


@inline
def set_item(items: int, index: int, value: Loose) -> Any:
    return overwrite(get(items, "list.items") + WORD * index, value)


@inline
def append(items: int, value: Loose) -> Any:
    new, size = box(value), length_of(items)
    if not new or size >= get(items, "list.room"):
        return _append_beyond(items, new)
    put(get(items, "list.items"), WORD * size, new)
    put(items, "object.length", size + 1)
    return True


@shared
def _append_beyond(items: int, new: int) -> Any:
    is_added = new and not python("PyList_Append", items, new, gives="i32")
    python("Py_DecRef", new, gives="void")
    return is_added


@inline
def pop(items: int) -> Any:
    last = length_of(items) - 1
    if last < get(items, "list.room") >> 1:
        return call(Loose("object", (items,)), function="builtins:list.pop")  # which shrinks it
    put(items, "object.length", last)
    return item(items, last)


@inline
def next(iterator: int, end: int) -> Any:
    found = through(get(class_of(iterator), "class.next"), iterator)
    return found if found else 0 if python("PyErr_Occurred") else retain(end)


@inline
def call(*arguments: Loose, function: str) -> Any:
    given = Loose("tuple", arguments)
    stack = room(len(arguments))
    is_whole = True
    for offset, argument in given.places:
        put(stack, offset, argument.value if argument.kind == "object" else box(argument))
        is_whole &= get(stack, offset) != 0
    result = (
        python("PyObject_Vectorcall", the(function), stack, len(arguments), 0) if is_whole else 0
    )
    for offset, argument in given.places:
        if argument.kind != "object" and get(stack, offset):
            release(get(stack, offset))
    return result
