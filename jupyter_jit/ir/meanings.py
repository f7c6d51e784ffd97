"""What the operations on objects mean, in terms of Python's own."""

import bisect
import gc
import heapq
import types
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from jupyter_jit.ir import kinds, objects
from jupyter_jit.ir.objects import ABSENT, UNDECIDED

_NUMBERS = (int, float, bool, np.int64, np.float64, np.int32, np.bool_)
_DEEPEST = 20


class Declined(Exception):
    """The operation exits, and raises `error` in Python if there is one."""

    def __init__(self, error: BaseException | None = None) -> None:
        self.error = error


def _inherits(value: Any, base: type, *names: str) -> bool:
    cls = type(value)
    return all(getattr(cls, name) is getattr(base, name) for name in ("__eq__", "__lt__", *names))


def is_plain(value: Any, depth: int = 0) -> bool:
    if type(value) in (*_NUMBERS, complex, str, bytes) or value is None:
        return True
    if type(value) is frozenset or _inherits(value, tuple, "__hash__"):
        return depth < _DEEPEST and all(is_plain(item, depth + 1) for item in value)
    return _inherits(value, object, "__hash__")


def _is_sequence(value: Any) -> bool:
    return type(value) is list or _inherits(value, tuple)


def _are_alike(a: Any, b: Any) -> bool:
    return _is_sequence(a) and _is_sequence(b) and (type(a) is list) == (type(b) is list)


def _equal(a: Any, b: Any, depth: int = 0) -> int:
    if a is b:
        return 1
    if _are_alike(a, b) and depth < _DEEPEST:
        unequal = (_equal(x, y, depth + 1) for x, y in zip(a, b, strict=False))
        return next((answer for answer in unequal if answer != 1), int(len(a) == len(b)))
    try:
        return int(bool(a == b)) if is_plain(a) and is_plain(b) else UNDECIDED
    except objects.REDONE:
        return UNDECIDED


def _compare(a: Any, b: Any, depth: int = 0) -> int:
    if _are_alike(a, b) and depth < _DEEPEST:
        for x, y in zip(a, b, strict=False):
            if _equal(x, y, depth + 1) != 1:
                return _compare(x, y, depth + 1)
        a, b = len(a), len(b)
    are_texts = type(a) is type(b) and type(a) in (str, bytes)
    if not (are_texts or (type(a) in _NUMBERS and type(b) in _NUMBERS)):
        return UNDECIDED
    try:
        return -1 if a < b else 1 if b < a else 0 if a == b else UNDECIDED
    except objects.REDONE:
        return UNDECIDED


class _Ordered:
    """Compares as its value does, or declines."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __lt__(self, other: "_Ordered") -> bool:
        order = _compare(self.value, other.value)
        if order == UNDECIDED:
            raise Declined
        return order < 0


def _search(items: Sequence[Any], value: Any, **_: Any) -> int:
    for index, item in enumerate(items):
        if same := _equal(item, value):
            return index if same == 1 else UNDECIDED
    return ABSENT


def _count(items: Sequence[Any], value: Any, **_: Any) -> int:
    answers = [_equal(item, value) for item in items]
    return UNDECIDED if UNDECIDED in answers else sum(answers)


def _bisect(items: Sequence[Any], x: Any, lo: int, hi: int, right: bool, **_: Any) -> int:
    find = bisect.bisect_right if right else bisect.bisect_left
    try:
        return find(items, _Ordered(x), lo, hi, key=_Ordered)
    except Declined:
        return UNDECIDED


def _sorted(items: list[Any], keys: list[Any], reverse: bool) -> list[Any]:
    order = sorted(range(len(keys)), key=lambda n: _Ordered(keys[n]), reverse=reverse)
    return [items[n] for n in order]


def _rise(heap: list[Any], position: int, item: Any, highest: int) -> None:
    """Makes the comparisons that `heapq` may make on the way up, to see whether any declines."""
    while position > highest and _Ordered(item) < _Ordered(heap[(position - 1) // 2]):
        position = (position - 1) // 2


def _heap_push(heap: list[Any], item: Any) -> None:
    _rise(heap, len(heap), item, 0)
    heapq.heappush(heap, item)


def _sink(heap: list[Any], size: int, item: Any) -> None:
    """The same for an item that takes the first one's place, among so many."""
    leaf = 0
    while (child := 2 * leaf + 1) < size:
        is_right = child + 1 < size and not _Ordered(heap[child]) < _Ordered(heap[child + 1])
        leaf = child + is_right
    _rise(heap, 2 * leaf + 1, item, 2)


def _heap_pop(heap: list[Any]) -> Any:
    _sink(heap, len(heap) - 1, heap[-1])
    return heapq.heappop(heap)


def _heap_replace(heap: list[Any], item: Any) -> Any:
    _sink(heap, len(heap), item)
    return heapq.heapreplace(heap, item)


def _heap_push_to(heap: list[Any], place: int, item: Any) -> None:
    heap.append(item)
    gap = len(heap) - 1
    while gap != place:
        heap[gap], gap = heap[(gap - 1) // 2], (gap - 1) // 2
    heap[place] = item


def _heap_pop_to(heap: list[Any], place: int) -> Any:
    moving = heap.pop()
    while heap and place >= 0:
        heap[place], moving, place = moving, heap[place], (place - 1) // 2
    return moving


def _default(table: Any) -> Any:
    if not any(table.default_factory is factory for factory in objects.FACTORIES):
        raise Declined
    return table.default_factory()


def _next(iterator: Any, end: Any) -> Any:
    try:
        return next(iterator, end)
    except Exception as error:
        raise Declined(error.with_traceback(None)) from None


def _call(*arguments: Any, function: str) -> Any:
    try:
        return objects.resolved(function)(*arguments)
    except objects.REDONE:
        raise Declined from None


def _ask(*arguments: Any, function: str) -> int:
    try:
        return int(_call(*arguments, function=function))
    except Declined:
        return UNDECIDED


def instance_of(cls: type, *attributes: tuple[str, Any]) -> Any:
    instance: Any = object.__new__(cls)
    for name, value in attributes:
        object.__setattr__(instance, name, value)
    return instance


def own_attributes(instance: Any, name: str) -> list[Any]:
    """Returns the one that an instance itself has under a name, if any, and makes no `__dict__`."""
    try:
        value = object.__getattribute__(instance, name)
    except AttributeError:
        return []
    members = (vars(base)[name] for base in type(instance).__mro__ if name in vars(base))
    if all(type(member) is types.MemberDescriptorType for member in islice(members, 1)):
        return [value]
    held = gc.get_referents(instance)
    held += [table[name] for table in held if type(table) is dict and name in table]
    return [value] if any(each is value for each in held) else []


def _is_apart(instance: Any, homes: tuple[Any, ...]) -> bool:
    held = (each for each in gc.get_referents(instance) if any(each is home for home in homes))
    return not any(table is getattr(instance, "__dict__", None) for table in held)


def _set_attribute(x: Any, name: str, offset: int, homes: Any, value: Any, where: str) -> None:
    if where != "slot" and not _is_apart(x, homes):
        raise Declined
    object.__setattr__(x, name, value)


def _object(kind: str, parts: Sequence[Any]) -> Any:
    match kind:
        case "object":
            return parts[0]
        case "letter":
            return chr(parts[0])
        case "window":
            return parts[0][parts[1] : parts[1] + parts[2]] if parts[2] else ""
        case "slice":
            return slice(*parts)
        case "record":
            return tuple.__new__(parts[0], parts[1:])
        case "instance" | "whole":
            return instance_of(parts[0], *parts[1:])
        case "slot" | "values" | "unplaced" | "dictionary":
            return parts[0], parts[2]
        case kinds.LONG:
            return parts[0] - (parts[1] << 64)
    return kinds.CLASSES[kind](parts if kind in ("tuple", "list") else parts[0])


class Objects:
    """A slot is the number under which this has put the key aside, until that `find` runs again."""

    def __init__(self) -> None:
        self._keys: dict[int, Any] = {}

    def perform(
        self, name: str, attrs: dict[str, Any], operands: Sequence[Any], results: int
    ) -> Sequence[Any]:
        given = objects.arguments(name, attrs, operands, _object)
        if name == "find":
            return [self._find(*given, slot=id(attrs))]
        if name == "entry":
            return [dict.__getitem__(given[0], self._keys[given[1]])]
        if name == "find_attribute":
            return [self._find_attribute(*given, slot=id(attrs), where=attrs["where"])]
        if name == "attribute":
            return [object.__getattribute__(given[0], self._keys[given[1]])]
        if name == "unbox":
            return kinds.unbox(given[0], attrs.get("kind"))
        options = objects.options(attrs)
        if options.pop("record", None) and name == "fetch":
            found = given[0][given[1]]
            return kinds.unbox(found[attrs["field"]] if type(found) is tuple else found)
        return [RULES[name](*given, **options)][:results]

    def _find(self, table: Any, key: Any, *, slot: int) -> int:
        if not is_plain(key):
            return UNDECIDED
        self._keys[slot] = key
        return slot if key in table else ABSENT

    def _find_attribute(
        self, x: Any, name: str, _: int, homes: Any, *, slot: int, where: str
    ) -> int:
        if where != "slot" and not _is_apart(x, homes):
            return UNDECIDED
        self._keys[slot] = name
        return slot if own_attributes(x, name) else 0


RULES: dict[str, Callable[..., Any]] = {
    "is_a": kinds.is_a,
    "box": lambda value: value,
    "is": lambda a, b: a is b,
    "among": lambda value, items: any(value is item for item in items),
    "is_plain": lambda x: all(map(is_plain, x if type(x) in (list, set) else [x])),
    "matches": _equal,
    "compare": _compare,
    "length": lambda items, **_: len(items),
    "item": lambda items, index, **_: items[index],
    "search": _search,
    "seek": _search,
    "count": _count,
    "bisect": _bisect,
    "set_item": list.__setitem__,
    "append": list.append,
    "pop": list.pop,
    "sorted": _sorted,
    "heap_push": _heap_push,
    "heap_pop": _heap_pop,
    "heap_replace": _heap_replace,
    "heap_push_to": _heap_push_to,
    "heap_pop_to": _heap_pop_to,
    "set_entry": lambda table, slot, key, value: dict.__setitem__(table, key, value),
    "include": lambda members, slot, key: members.add(key),
    "default": _default,
    "meets": lambda a, b: all(map(is_plain, min(a, b, key=len))),
    "is_instance": lambda x, cls: type(x) is cls,
    "set_attribute": _set_attribute,
    "next": _next,
    "letter": lambda text, index, kind: ord(text[index]) if kind == "str" else text[index],
    "ask": _ask,
    "compute": _call,
    "change": _call,
}
