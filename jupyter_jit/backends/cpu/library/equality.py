"""Which objects are plain, and whether two are equal, as a container would judge."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import letters
from jupyter_jit.backends.cpu.library.boxes import (
    TUPLE_ITEMS,
    Loose,
    box,
    class_of,
    is_exactly,
    is_short,
    items_of,
    length_of,
    release,
    short_value,
)
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import get, python, the, the_class
from jupyter_jit.ir.objects import UNDECIDED

DEEPEST = 20
LESS, EQUAL, GREATER = 0, 2, 4  # as `PyObject_RichCompareBool` numbers its operators
SET_ENTRY = 2 * WORD
_NUMBERS = ("int", "float", "bool", "np.int64", "np.float64", "np.int32", "np.bool")


@inline
def is_any_of(x: int, kinds: tuple[str, ...]) -> Any:
    found = False
    for kind in kinds:
        found |= is_exactly(x, kind)
    return found


@inline
def is_number(x: int) -> Any:
    return is_any_of(x, _NUMBERS)


@inline
def _inherits(x: int, slot: str, base: int) -> Any:
    return get(class_of(x), slot) == get(base, slot)


@inline
def is_tuple(x: int) -> Any:
    """Whether it compares as a tuple, as a named one does."""
    return _inherits(x, "class.compare", the_class("tuple"))


@inline
def are_alike(a: int, b: int) -> Any:
    return (is_tuple(a) and is_tuple(b)) or (is_exactly(a, "list") and is_exactly(b, "list"))


@shared
def is_plain(x: int, depth: int) -> Any:
    if is_number(x) or is_any_of(x, ("str", "bytes", "complex", "NoneType")):
        return True
    if is_exactly(x, "frozenset") or (is_tuple(x) and _inherits(x, "class.hash", the("tuple"))):
        return depth < DEEPEST and holds_plain(x, depth + 1)
    return _inherits(x, "class.compare", the("object")) and _inherits(
        x, "class.hash", the("object")
    )


@shared
def holds_plain(x: int, depth: int) -> Any:
    """Whether the items of a list, tuple or set are plain."""
    if is_any_of(x, ("set", "frozenset")):
        for index in range(get(x, "set.mask") + 1):
            member = member_at(x, index)
            if member and not is_plain(member, depth):
                return False
        return True
    items = items_of(x, is_tuple(x))
    for index in range(length_of(x)):
        if not is_plain(get(items, WORD * index), depth):
            return False
    return True


@inline
def member_at(members: int, index: int) -> Any:
    """Returns what a set has in a place of its table, or zero. A removed one has the hash -1."""
    entry = get(members, "set.table") + SET_ENTRY * index
    return 0 if get(entry, WORD) == -1 else get(entry)


@shared
def holds(a: int, b: int, operator: int) -> Any:
    """Has CPython compare two plain objects."""
    answer = python("PyObject_RichCompareBool", a, b, operator, gives="i32")
    if answer >= 0:
        return answer
    python("PyErr_Clear", gives="void")
    return UNDECIDED


@shared
def equal(a: int, b: int, depth: int) -> Any:
    if a == b:
        return 1
    if is_exactly(a, "str") and is_exactly(b, "str"):
        return letters.are_equal(Loose("object", (a,)), Loose("object", (b,)))
    if is_exactly(a, "int") and is_exactly(b, "int") and is_short(a) and is_short(b):
        return short_value(a) == short_value(b)
    if not are_alike(a, b) or depth >= DEEPEST:
        return holds(a, b, EQUAL) if is_plain(a, 0) and is_plain(b, 0) else UNDECIDED
    ours, theirs = items_of(a, is_tuple(a)), items_of(b, is_tuple(b))
    for index in range(length_of(a) if length_of(a) < length_of(b) else length_of(b)):
        same = equal(get(ours, WORD * index), get(theirs, WORD * index), depth + 1)
        if same != 1:
            return same
    return length_of(a) == length_of(b)


@inline
def matches(x: int, loose: Loose) -> Any:
    if loose.kind == "object":
        return x == loose.value or equal(x, loose.value, 0)
    if loose.kind in ("int", "np.int64"):
        if is_exactly(x, "int") and is_short(x):
            return short_value(x) == loose.value
        if is_exactly(x, "np.int64"):
            return get(x, "object.value") == loose.value
    elif loose.kind in ("float", "np.float64"):
        if is_any_of(x, ("float", "np.float64")):
            return get(x, "object.value", "double") == loose.value
    elif loose.is_text:
        if is_exactly(x, "str"):
            return letters.are_equal(Loose("object", (x,)), loose)
    elif loose.kind == "tuple" and is_tuple(x) and length_of(x) == len(loose.parts):
        for offset, item in loose.places:
            same = matches(get(x + TUPLE_ITEMS, offset), item)
            if same != 1:
                return same
        return 1
    return _equal_to_new(x, box(loose))


@shared
def _equal_to_new(x: int, new: int) -> Any:
    if not new:
        python("PyErr_Clear", gives="void")
        return UNDECIDED
    same = equal(x, new, 0)
    release(new)
    return same
