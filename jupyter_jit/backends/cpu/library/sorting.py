"""A stable merge sort.

It moves *records* of a rank, a key and an item. The rank is a word that orders as the key does, if
all keys are numbers or start with one, so only those of equal rank are ever looked at.
"""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import lists, ordering
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    is_exactly,
    is_short,
    length_of,
    retain,
    short_value,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.equality import is_any_of
from jupyter_jit.backends.cpu.library.machine import as_double, bits_of, get, put, python, room
from jupyter_jit.ir.objects import UNDECIDED

_RANK, _KEY, _ITEM, _RECORD = 0, WORD, 2 * WORD, 3 * WORD
# So many are sorted by insertion.
_RUN = 8
# Only a NaN would have this rank.
_UNRANKED = -(2**63)


@inline
def _rank(key: int, in_tuple: int) -> Any:
    if in_tuple:
        if not (is_exactly(key, "tuple") and length_of(key)):
            return _UNRANKED
        key = get(key, TUPLE_ITEMS)
    if is_exactly(key, "int") and is_short(key):
        number = as_double(short_value(key))
    elif is_any_of(key, ("float", "np.float64")):
        number = get(key, "object.value", "double") + 0.0  # which makes one of the two zeros
    else:
        return _UNRANKED
    bits = bits_of(number)
    return bits ^ (bits >> 63 & 2**63 - 1) if number == number else _UNRANKED


@shared
def _compare_keys(a: int, b: int) -> Any:
    return ordering.compare(a, b)


@inline
def _order(a: int, b: int) -> Any:
    if get(a, _RANK) != get(b, _RANK):
        return 2 * (get(a, _RANK) > get(b, _RANK)) - 1
    return _compare_keys(get(a, _KEY), get(b, _KEY)) if get(a, _KEY) else 0


@inline
def _move(source: int, target: int) -> None:
    for field in (_RANK, _KEY, _ITEM):
        put(target, field, get(source, field))


@shared
def _sort(records: int, count: int, spare: int, wrong: int) -> Any:
    """Moves one behind a later one only if their order is `wrong`. False if it is undecided."""
    if count <= _RUN:
        for index in range(1, count):
            place = records + _RECORD * index
            _move(place, spare)
            while place > records:
                order = _order(place - _RECORD, spare)
                if order == UNDECIDED:
                    return False
                if order != wrong:
                    break
                _move(place - _RECORD, place)
                place -= _RECORD
            _move(spare, place)
        return True
    half = count >> 1
    right, end = records + _RECORD * half, records + _RECORD * count
    if not (_sort(records, half, spare, wrong) and _sort(right, count - half, spare, wrong)):
        return False
    order = _order(right - _RECORD, right)
    if order != wrong:
        return order != UNDECIDED
    for index in range(half):
        _move(records + _RECORD * index, spare + _RECORD * index)
    left, left_end = spare, spare + _RECORD * half
    while left < left_end:
        order = _order(left, right) if right < end else 0
        if order == UNDECIDED:
            return False
        is_right = order == wrong
        _move(left + (right - left & -is_right), records)
        records += _RECORD
        right += _RECORD * is_right
        left += _RECORD * (1 - is_right)
    return True


@inline
def _fill(records: int, items: int, keys: int) -> None:
    """A key that its rank says all about is left out."""
    count = length_of(items)
    in_tuple = count and is_exactly(lists.item(keys, 0), "tuple")
    are_ranked = True
    for index in range(count):
        record, key = records + _RECORD * index, lists.item(keys, index)
        put(record, _RANK, _rank(key, in_tuple))
        put(record, _KEY, key if in_tuple else 0)
        put(record, _ITEM, lists.item(items, index))
        are_ranked &= get(record, _RANK) != _UNRANKED
    for index in range(0 if are_ranked else count):
        put(records + _RECORD * index, _RANK, 0)
        put(records + _RECORD * index, _KEY, lists.item(keys, index))


@shared
def sorted(items: int, keys: int, reverse: int) -> Any:
    count, few = length_of(items), room(2 * 3 * _RUN)
    records = few if count <= _RUN else python("PyMem_Malloc", 2 * _RECORD * count)
    if not records:
        return 0
    _fill(records, items, keys)
    made = 0
    if _sort(records, count, records + _RECORD * count, -1 if reverse else 1):
        made = python("PyList_New", count)
    for index in range(count if made else 0):
        put(get(made, "list.items"), WORD * index, retain(get(records + _RECORD * index, _ITEM)))
    if records != few:
        python("PyMem_Free", records, gives="void")
    return made
