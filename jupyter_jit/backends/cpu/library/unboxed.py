"""Lists whose items are *records* of words, one for each number.

Such a list is a `bytearray`, so that it is counted and freed as any object is. Its length counts
records, and the first few lie right behind it. None holds a NaN.
"""

import sys
from typing import Any

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.library.boxes import Loose, length_of, retain
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import get, put, python, room, the
from jupyter_jit.ir.objects import Shape, fields_of

_HEADER = CONSTANTS["bytearray.size"]
_INSIDE = 9 * WORD
_LONGEST_SORTED = 64
# The allocator that CPython frees a bytearray's memory with.
_REALLOCATE = "PyMem_Realloc" if sys.version_info >= (3, 13) else "PyObject_Realloc"


def _size(record: Shape) -> int:
    return WORD * len(fields_of(record))


def _places(record: Shape) -> list[tuple[int, str]]:
    """Returns the offset and the LLVM type of each field."""
    kinds = enumerate(fields_of(record))
    return [(WORD * n, "double" if "float" in kind else "i64") for n, kind in kinds]


def _words(loose: Loose) -> list[tuple[int, Any]]:
    """Returns the numbers of a record, or of a list of them, with their offsets."""

    def flat(each: Loose) -> list[Any]:
        return [each.value] if each.is_number else [x for part in each.parts for x in flat(part)]

    return [(WORD * n, word) for n, word in enumerate(flat(loose))]


@inline
def _at(items: int, index: int, record: Shape) -> Any:
    return get(items, "bytearray.data") + _size(record) * index


@inline
def _write(place: int, loose: Loose) -> None:
    for offset, word in _words(loose):
        put(place, offset, word)


@inline
def _move(source: int, target: int, record: Shape) -> None:
    for offset, _ in _places(record):
        put(target, offset, get(source, offset))


@inline
def _decides(x: Any, y: Any, if_equal: Any) -> Any:
    return (x < y) | (x == y) & if_equal


@inline
def _is_less(a: int, b: int, record: Shape) -> Any:
    is_less = False
    for offset, type in reversed(_places(record)):
        is_less = _decides(get(a, offset, type), get(b, offset, type), is_less)
    return is_less


@shared
def _grow(items: int, needed: int) -> Any:
    """Makes room for so many bytes, and half as many again."""
    owned, size = get(items, "bytearray.bytes"), needed + (needed >> 1)
    memory = python(_REALLOCATE, owned, size)
    if not memory:
        return False
    for index in range(0 if owned else _INSIDE >> 3):
        put(memory, WORD * index, get(items + _HEADER, WORD * index))
    put(items, "bytearray.bytes", memory)
    put(items, "bytearray.data", memory)
    put(items, "bytearray.room", size)
    return True


@inline
def _new(count: int, record: Shape) -> Any:
    items = python("PyObject_Malloc", _HEADER + _INSIDE)
    if not items:
        return 0
    put(items, "object.count", 1)
    put(items, "object.class", the("bytearray"))
    put(items, "object.length", count)
    put(items, "bytearray.room", _INSIDE)
    put(items, "bytearray.bytes", 0)
    put(items, "bytearray.data", items + _HEADER)
    put(items, "bytearray.exports", 0)
    if _size(record) * count <= _INSIDE or _grow(items, _size(record) * count):
        return items
    python("Py_DecRef", items, gives="void")
    return 0


@inline
def box(values: Loose, record: Shape) -> Any:
    items = _new(len(values.parts), record)
    if items:
        _write(_at(items, 0, record), values)
    return items


@inline
def repeat(source: Loose, times: Loose, function: str, record: Shape) -> Any:
    count = length_of(source.value)
    if not 0 <= times.value < 1 << 32 or count > 1 << 24:
        return 0
    items = _new(count * times.value, record)
    for turn in range(times.value if items and count else 0):
        for index in range(count):
            _move(
                _at(source.value, index, record), _at(items, turn * count + index, record), record
            )
    return items


@inline
def set_item(items: int, index: int, value: Loose, record: Shape) -> Any:
    _write(_at(items, index, record), value)
    return True


@inline
def append(items: int, value: Loose, record: Shape) -> Any:
    count = length_of(items)
    needed = _size(record) * (count + 1)
    if needed > get(items, "bytearray.room") and not _grow(items, needed):
        return False
    put(items, "object.length", count + 1)
    return set_item(items, count, value, record)


@inline
def pop(items: int, record: Shape) -> Any:
    put(items, "object.length", length_of(items) - 1)
    return retain(the("None"))


@inline
def _rise(heap: int, position: int, moving: int, record: Shape) -> None:
    while position and _is_less(moving, _at(heap, position - 1 >> 1, record), record):
        _move(_at(heap, position - 1 >> 1, record), _at(heap, position, record), record)
        position = position - 1 >> 1
    _move(moving, _at(heap, position, record), record)


@inline
def heap_push(heap: int, value: Loose, record: Shape) -> Any:
    if not append(heap, value, record):
        return False
    new = room(len(_places(record)))
    _write(new, value)
    _rise(heap, length_of(heap) - 1, new, record)
    return True


@inline
def _replace_top(heap: int, size: int, new: int, record: Shape) -> None:
    gap = 0
    while 2 * gap + 1 < size:
        child = 2 * gap + 1
        if child + 1 < size:
            child += not _is_less(_at(heap, child, record), _at(heap, child + 1, record), record)
        _move(_at(heap, child, record), _at(heap, gap, record), record)
        gap = child
    _rise(heap, gap, new, record)


@inline
def heap_pop(heap: int, record: Shape) -> Any:
    _replace_top(heap, length_of(heap) - 1, _at(heap, length_of(heap) - 1, record), record)
    return pop(heap, record)


@inline
def heap_replace(heap: int, value: Loose, record: Shape) -> Any:
    new = room(len(_places(record)))
    _write(new, value)
    _replace_top(heap, length_of(heap), new, record)
    return retain(the("None"))


@inline
def sorted(source: int, keys: int, reverse: int, record: Shape) -> Any:
    """Sorts by insertion, and so declines a long list."""
    count = length_of(source)
    items = _new(count, record) if count <= _LONGEST_SORTED else 0
    for index in range(count if items else 0):
        new, place = _at(source, index, record), _at(items, index, record)
        while place > _at(items, 0, record):
            before = place - _size(record)
            if not (_is_less(before, new, record) if reverse else _is_less(new, before, record)):
                break
            _move(before, place, record)
            place = before
        _move(new, place, record)
    return items
