"""A stable merge sort.

It moves *records* of a rank, a key and an item. The rank is a word that orders as one *leaf* of the
key does: the key itself, or a number or string in its tuples. Keys that tie are ranked again by the
next leaf, and are compared in full only where ranks cannot tell.
"""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import letters, lists, ordering
from jupyter_jit.backends.cpu.library.boxes import (
    is_exactly,
    is_short,
    length_of,
    retain,
    short_value,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.equality import is_any_of
from jupyter_jit.backends.cpu.library.machine import (
    as_double,
    bits_of,
    get,
    prefetch,
    put,
    python,
    room,
)
from jupyter_jit.ir.objects import UNDECIDED

_RANK, _KEY, _ITEM, _RECORD = 0, WORD, 2 * WORD, 3 * WORD
# So many are sorted by insertion.
_RUN = 8
# Only a NaN would have this rank.
_UNRANKED = -(2**63)
_CUT = 0xFF
_MOST_LEAVES = 4
_AHEAD = 16


@inline
def _leaf(key: int, model: int, number: int) -> Any:
    """Returns zero if there is no such leaf, or if the key is not nested as the model is."""
    if not is_exactly(model, "tuple"):
        return 0 if number else key
    if not is_exactly(key, "tuple"):
        return 0
    for index in range(length_of(key) if length_of(key) < length_of(model) else length_of(model)):
        item, like = lists.item(key, index, True), lists.item(model, index, True)
        leaves = length_of(like) if is_exactly(like, "tuple") else 1
        if is_exactly(like, "tuple") and not (
            is_exactly(item, "tuple") and length_of(item) == leaves
        ):
            return 0
        if number < leaves:
            return lists.item(item, number, True) if is_exactly(like, "tuple") else item
        number -= leaves
    return 0


@inline
def _rank_of_text(text: int) -> Any:
    """A byte for each of the first letters, and then one for the length, or `_CUT`."""
    rank, last = _UNRANKED, length_of(text) + 1 if length_of(text) < WORD else _CUT
    for index in range(length_of(text) if length_of(text) < WORD else WORD - 1):
        point = letters.letter(text, index, "str")
        rank ^= (point if point < 0xFF else 0xFF) << 56 - 8 * index
        if point >= 0xFF:
            return rank | _CUT
    return rank | last


@inline
def _rank_of_number(key: int) -> Any:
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
def _order(a: int, b: int, by_key: int) -> Any:
    if by_key:
        return _compare_keys(get(a, _KEY), get(b, _KEY))
    return (get(a, _RANK) > get(b, _RANK)) - (get(a, _RANK) < get(b, _RANK))


@inline
def _move(source: int, target: int) -> None:
    for field in (_RANK, _KEY, _ITEM):
        put(target, field, get(source, field))


@shared
def _sort(records: int, count: int, spare: int, wrong: int, by_key: int) -> Any:
    """Moves one behind a later one only if their order is `wrong`. False if it is undecided."""
    if count <= _RUN:
        for index in range(1, count):
            place = records + _RECORD * index
            _move(place, spare)
            while place > records:
                order = _order(place - _RECORD, spare, by_key)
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
    if not (
        _sort(records, half, spare, wrong, by_key)
        and _sort(right, count - half, spare, wrong, by_key)
    ):
        return False
    order = _order(right - _RECORD, right, by_key)
    if order != wrong:
        return order != UNDECIDED
    for index in range(half):
        _move(records + _RECORD * index, spare + _RECORD * index)
    left, left_end = spare, spare + _RECORD * half
    while left < left_end:
        order = _order(left, right, by_key) if right < end else 0
        if order == UNDECIDED:
            return False
        is_right = order == wrong
        _move(left + (right - left & -is_right), records)
        records += _RECORD
        right += _RECORD * is_right
        left += _RECORD * (1 - is_right)
    return True


@inline
def _fetch_ahead(record: int) -> None:
    """Keys that tie lie all over the heap. Asks for a later one, and for a nearer one's items."""
    prefetch(get(record + _RECORD * _AHEAD, _KEY) + WORD)
    near = get(record + _RECORD * (_AHEAD >> 1), _KEY)
    for index in range(length_of(near) if is_exactly(near, "tuple") else 0):
        prefetch(lists.item(near, index, True) + WORD)


@shared
def _sort_from(number: int, records: int, count: int, spare: int, wrong: int) -> Any:
    """Sorts records whose leaves before this one are equal."""
    model = get(records, _KEY)
    first = _leaf(model, model, number) if number < _MOST_LEAVES else 0
    is_text = first and is_exactly(first, "str")
    for index in range(count):
        if index + _AHEAD < count:
            _fetch_ahead(records + _RECORD * index)
        leaf, rank = first and _leaf(get(records + _RECORD * index, _KEY), model, number), _UNRANKED
        if leaf and is_exactly(leaf, "str") == is_text:
            rank = _rank_of_text(leaf) if is_text else _rank_of_number(leaf)
        if rank == _UNRANKED:
            return _sort(records, count, spare, wrong, True)
        put(records + _RECORD * index, _RANK, rank)
    _sort(records, count, spare, wrong, False)
    end = records + _RECORD * count
    while records < end:
        rank, ties, is_sorted = get(records, _RANK), 1, True
        while records + _RECORD * ties < end and get(records + _RECORD * ties, _RANK) == rank:
            ties += 1
        if ties > 1 and is_text and rank & 0xFF == _CUT:
            is_sorted = _sort(records, ties, spare, wrong, True)
        elif ties > 1 and is_exactly(model, "tuple"):
            is_sorted = _sort_from(number + 1, records, ties, spare, wrong)
        if not is_sorted:
            return False
        records += _RECORD * ties
    return True


@shared
def sorted(items: int, keys: int, reverse: int) -> Any:
    count, few = length_of(items), room(2 * 3 * _RUN)
    records = few if count <= _RUN else python("PyMem_Malloc", 2 * _RECORD * count)
    if not records:
        return 0
    for index in range(count):
        put(records + _RECORD * index, _KEY, lists.item(keys, index))
        put(records + _RECORD * index, _ITEM, lists.item(items, index))
    made = 0
    if not count or _sort_from(0, records, count, records + _RECORD * count, -1 if reverse else 1):
        made = python("PyList_New", count)
    for index in range(count if made else 0):
        put(get(made, "list.items"), WORD * index, retain(get(records + _RECORD * index, _ITEM)))
    if records != few:
        python("PyMem_Free", records, gives="void")
    return made
