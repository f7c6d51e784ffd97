"""Dictionaries and sets. A key is looked for in CPython's own table, with no object made of it.

A dictionary's slot is the address of the value. Only adding a key is left to CPython.
"""

import sys
from typing import Any

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.library import letters
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    Loose,
    box,
    is_exactly,
    is_short,
    length_of,
    overwrite,
    release,
    short_value,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.equality import SET_ENTRY, is_plain, matches, member_at
from jupyter_jit.backends.cpu.library.machine import get, put, python, the, unsigned
from jupyter_jit.ir.objects import ABSENT, UNDECIDED

# No object has this hash.
_UNHASHED = -1
_MODULUS = sys.hash_info.modulus
# A tuple's hash is xxHash's, with these primes and a twist of CPython's.
_FIRST, _SECOND, _FIFTH = 11400714785074694791, 14029467366897019727, 2870177450012600261
_TWIST, _INSTEAD = 3527539, 1546275796
_NEIGHBOURS = 9
_EMPTY = -1
_OF_ANY_KEYS, _OF_AN_INSTANCE = 0, 2
_WATCHERS = 0xFF * (sys.version_info >= (3, 12))
_INDICES = CONSTANTS["keys.indices"]


@inline
def _hash_of_int(number: int) -> Any:
    if 0 <= number < _MODULUS:
        return number
    if number >= 0:
        return unsigned("urem", number, _MODULUS)
    size = unsigned("urem", -number, _MODULUS)
    return -2 if size == 1 else -size


@shared
def _hash_of_object(x: int) -> Any:
    if is_exactly(x, "int") and is_short(x):
        return _hash_of_int(short_value(x))
    return python("PyObject_Hash", x) if is_plain(x, 0) else _UNHASHED


@shared
def _hash_of_new(x: int) -> Any:
    if not x:
        python("PyErr_Clear", gives="void")
        return _UNHASHED
    found = _hash_of_object(x)
    release(x)
    return found


@inline
def _hash(key: Loose) -> Any:
    if key.kind in ("int", "np.int64", "bool"):
        return _hash_of_int(key.value)
    if key.kind == "object":
        if is_exactly(key.value, "str") and get(key.value, "str.hash") != _UNHASHED:
            return get(key.value, "str.hash")
        return _hash_of_object(key.value)
    if key.is_text:
        found = letters.hash_of(key)
        if found != _UNHASHED:
            return found
    if key.kind != "tuple":
        return _hash_of_new(box(key))
    total = _FIFTH
    for item in key.parts:
        lane = _hash(item)
        if lane == _UNHASHED:
            return _UNHASHED
        total += lane * _SECOND
        total = (total << 31 | unsigned("lshr", total, 33)) * _FIRST
    total += len(key.parts) ^ _FIFTH ^ _TWIST
    return _INSTEAD if total == _UNHASHED else total


@inline
def _index_at(keys: int, position: int) -> Any:
    size = get(keys, "keys.size", "u8")
    if size < 8:
        return get(keys + _INDICES, position, "i8")
    if size < 16:
        return get(keys + _INDICES, 2 * position, "i16")
    return get(keys + _INDICES, 4 * position, "i32")


@inline
def _find_key(table: int, key: Loose, wanted: int) -> Any:
    keys = get(table, "dict.keys")
    kind = get(keys, "keys.kind", "u8")
    if kind == _OF_AN_INSTANCE or get(keys, "keys.size", "u8") >= 32:
        return UNDECIDED
    # An entry has a hash, a key and a value, but where all keys are strings they keep the hashes.
    entry_size = 3 * WORD if kind == _OF_ANY_KEYS else 2 * WORD
    first_slot = keys + _INDICES + (1 << get(keys, "keys.index_bytes", "u8")) + entry_size - WORD
    mask = (1 << get(keys, "keys.size", "u8")) - 1
    position, unused = wanted & mask, wanted
    while True:
        index = _index_at(keys, position)
        if index == _EMPTY:
            return ABSENT
        if index >= 0:
            slot = first_slot + entry_size * index
            held = get(slot, -WORD)
            if wanted == (get(slot, -2 * WORD) if kind == _OF_ANY_KEYS else get(held, "str.hash")):
                same = matches(held, key)
                if same:
                    return slot if same == 1 else UNDECIDED
        unused = unsigned("lshr", unused, 5)
        position = 5 * position + 1 + unused & mask


@inline
def _find_member(members: int, key: Loose, wanted: int) -> Any:
    mask = get(members, "set.mask")
    position, unused = wanted & mask, wanted
    while True:
        last = position + _NEIGHBOURS if position + _NEIGHBOURS <= mask else position
        for index in range(position, last + 1):
            entry = get(members, "set.table") + SET_ENTRY * index
            if not get(entry):
                return ABSENT
            if get(entry, WORD) == wanted:
                same = matches(get(entry), key)
                if same:
                    return entry if same == 1 else UNDECIDED
        unused = unsigned("lshr", unused, 5)
        position = 5 * position + 1 + unused & mask


@inline
def find(table: int, key: Loose, set: bool = False) -> Any:
    wanted = _hash(key)
    if wanted == _UNHASHED:
        return UNDECIDED
    return _find_member(table, key, wanted) if set else _find_key(table, key, wanted)


@inline
def entry(table: int, slot: int) -> Any:
    return get(slot)


@inline
def set_entry(table: int, slot: int, key: Loose, value: Loose) -> Any:
    # CPython has to hear of a value that the collector may track, and so have a table's watchers.
    if value.is_number and slot != ABSENT and not get(table, "dict.tag") & _WATCHERS:
        if not _WATCHERS:
            put(table, "dict.tag", get(table, "dict.tag") + (1 << 40))  # Cython's caches go by it
        return overwrite(slot, value)
    return _store(table, box(key), box(value))


@shared
def _store(table: int, key: int, value: int) -> Any:
    is_stored = key and value and not python("PyDict_SetItem", table, key, value, gives="i32")
    python("Py_DecRef", key, gives="void")
    python("Py_DecRef", value, gives="void")
    return is_stored


@inline
def include(members: int, slot: int, key: Loose) -> Any:
    return slot != ABSENT or _add(members, box(key))


@shared
def _add(members: int, key: int) -> Any:
    is_added = key and not python("PySet_Add", members, key, gives="i32")
    python("Py_DecRef", key, gives="void")
    return is_added


@shared
def among(x: int, items: int) -> Any:
    for index in range(length_of(items)):
        if get(items + TUPLE_ITEMS, WORD * index) == x:
            return True
    return False


@shared
def default(table: int) -> Any:
    factory = get(table, "defaultdict.factory")
    is_known = among(factory, the("jupyter_jit.ir.objects:FACTORIES"))
    return python("PyObject_CallNoArgs", factory) if is_known else 0


@shared
def meets(a: int, b: int) -> Any:
    if get(b, "set.length") < get(a, "set.length"):
        a, b = b, a
    for index in range(get(a, "set.mask") + 1):
        member = member_at(a, index)
        if member and (
            not is_plain(member, 0) or find(b, Loose("object", (member,)), set=True) == UNDECIDED
        ):
            return False
    return True
