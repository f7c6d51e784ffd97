"""Instances of the user's classes. `cpython/instances.py` says where their attributes are.

Those of an instance that has a dictionary of its own are left to CPython's functions.
"""

import sys
from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import boxes
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    Loose,
    box,
    class_of,
    is_exactly,
    overwrite,
    release,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import get, put, python, rarely, the, through
from jupyter_jit.backends.cpu.library.tables import among
from jupyter_jit.ir.objects import UNDECIDED

# Up to 3.12 a word before the instance leads to its values, and the order in which they were first
# assigned lies before those, backwards. Later they follow the instance, and the order follows them.
_ARE_INLINE = sys.version_info >= (3, 13)
_IS_TAGGED = sys.version_info[:2] == (3, 12)
_DICTIONARY, _VALUES = -3 * WORD, -4 * WORD
_CAPACITY, _SIZE, _VALID = (-8, -7, -5) if _ARE_INLINE else (-1, -2, None)
_FIRST_INLINE = 3 * WORD
_TUPLES_KEEP_HASHES = sys.version_info >= (3, 14)
_FLOATS = ("float", "np.float64")


@inline
def is_instance(x: int, cls: int) -> Any:
    return class_of(x) == cls


@inline
def _values(x: int) -> Any:
    if _ARE_INLINE:
        return x + _FIRST_INLINE
    return get(x, _DICTIONARY) + 1 if _IS_TAGGED else get(x, _VALUES)


@inline
def _has_values(x: int) -> Any:
    if _ARE_INLINE:
        return (get(x, _DICTIONARY) == 0) & (get(_values(x), _VALID, "u8") != 0)
    return get(x, _DICTIONARY) & 1 if _IS_TAGGED else _values(x) != 0


@inline
def _in_order(values: int, number: int) -> Any:
    """Returns the address of the byte that has the position of the value that came `number`th."""
    if _ARE_INLINE:
        return values + WORD * get(values, _CAPACITY, "u8") + number
    return values + _SIZE - 1 - number


@inline
def _is_direct(x: int, where: str) -> Any:
    if where in ("slot", "dictionary"):
        return where == "slot"
    return not rarely(not _has_values(x))


@inline
def _place(x: int, offset: int, where: str) -> Any:
    return (x if where == "slot" else _values(x)) + offset


@shared
def _is_apart(x: int, homes: int) -> Any:
    """Whether its dictionary, if any, has only strings for keys and is none of these."""
    table = get(python("_PyObject_GetDictPtr", x))
    return not table or (
        get(get(table, "dict.keys"), "keys.kind", "u8") and not among(table, homes)
    )


@shared
def _find_in_dictionary(x: int, name: int, homes: int) -> Any:
    if not _is_apart(x, homes):
        return UNDECIDED
    table = get(python("_PyObject_GetDictPtr", x))
    return python("PyDict_GetItem", table, name) if table else 0


@inline
def find_attribute(x: int, name: int, offset: int, homes: int, where: str) -> Any:
    if _is_direct(x, where):
        return 0 if where == "unplaced" else get(_place(x, offset, where))
    return _find_in_dictionary(x, name, homes)


@inline
def attribute(x: int, found: int) -> Any:
    return found


@shared
def _store(x: int, name: int, value: int) -> Any:
    is_stored = value and not python("PyObject_GenericSetAttr", x, name, value, gives="i32")
    python("Py_DecRef", value, gives="void")
    return is_stored


@inline
def _add(x: int, name: int, offset: int, value: int, where: str) -> Any:
    """Gives an instance a new reference, under a name that it does not have yet."""
    if where == "unplaced" or not value or not _is_direct(x, where):
        return _store(x, name, value)
    put(_place(x, offset, where), 0, value)
    if where == "values":
        count = get(_values(x), _SIZE, "u8")
        put(_in_order(_values(x), count), 0, offset >> 3, "i8")
        put(_values(x), _SIZE, count + 1, "i8")
    return True


@inline
def set_attribute(x: int, name: int, offset: int, homes: int, value: Loose, where: str) -> Any:
    if not _is_direct(x, where):
        if not _is_apart(x, homes):
            return False
    elif where != "unplaced" and get(_place(x, offset, where)):
        return overwrite(_place(x, offset, where), value)
    elif where != "unplaced":
        return _add(x, name, offset, box(value), where)
    return _store(x, name, box(value))


def _attributes(loose: Loose) -> list[tuple[int, str, Any, Any, Loose]]:
    """Returns the number, whereabouts, name, offset and value of each."""
    return [
        (number, each.kind, each.parts[0].value, each.parts[1].value, each.parts[2])
        for number, each in enumerate(loose.parts[1:])
    ]


@inline
def _make(loose: Loose) -> Any:
    nothing = the("jupyter_jit.ir.objects:NO_ARGUMENTS")
    made = through(get(the("object"), "class.new"), loose.parts[0].value, nothing, 0)
    if made:
        for _, where, name, offset, value in _attributes(loose):
            if not _add(made, name, offset, box(value), where):
                release(made)
                return 0
    return made


@inline
def _count_of_values(x: int) -> Any:
    return get(_values(x), _SIZE, "u8") if _has_values(x) else 0


@inline
def _is_unshared(x: int) -> Any:
    return get(x, "object.count") == 1


@inline
def _is_spare(old: int, loose: Loose) -> Any:
    """Whether nothing could tell it from a new instance, once it has the new one's attributes."""
    if not _is_unshared(old) or class_of(old) != loose.parts[0].value:
        return False
    weak = get(class_of(old), "class.weak")
    if weak and get(old, weak):
        return False
    for number, where, _, offset, value in _attributes(loose):
        if not number and where == "values" and _count_of_values(old) != len(loose.parts) - 1:
            return False
        if where == "values" and get(_in_order(_values(old), number), 0, "u8") != offset >> 3:
            return False
        held = get(_place(old, offset, where))
        if where == "slot" and not held:
            return False
        if value.kind in _FLOATS and not (is_exactly(held, value.kind) and _is_unshared(held)):
            return False
    return True


def _needs_no_memory(loose: Loose) -> bool:
    return all(value.kind in (*_FLOATS, "object", "bool") for *_, value in _attributes(loose))


@inline
def _recycle(old: int, loose: Loose) -> Any:
    if not _needs_no_memory(loose) or not _is_spare(old, loose):
        return False
    for _, where, _name, offset, value in _attributes(loose):
        if value.kind in _FLOATS:
            put(get(_place(old, offset, where)), "object.value", value.value)
        else:
            overwrite(_place(old, offset, where), value)
    return True


@inline
def _make_record(loose: Loose) -> Any:
    made = python("PyType_GenericAlloc", loose.parts[0].value, len(loose.parts) - 1)
    if made:
        if _TUPLES_KEEP_HASHES:
            put(made, TUPLE_ITEMS - WORD, -1)
        for offset, item in _items(loose):
            put(made + TUPLE_ITEMS, offset, box(item))
            if not get(made + TUPLE_ITEMS, offset):
                release(made)
                return 0
    return made


def _items(record: Loose) -> list[tuple[int, Loose]]:
    return Loose("tuple", record.parts[1:]).places


boxes.MAKERS.update(instance=_make, whole=_make, record=_make_record)
boxes.RECYCLERS.update(whole=_recycle)
