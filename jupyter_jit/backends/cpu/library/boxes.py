"""Counting references, and moving numbers into and out of objects.

A function that makes an object returns a new reference, or zero with an error pending.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.library import letters
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import get, put, python, the, the_class
from jupyter_jit.ir.kinds import LONG

# From 3.12 on, an int has its sign in the lowest bits of its length, and an object whose count is
# negative in 32 bits never dies.
_IS_RECENT = sys.version_info >= (3, 12)
_DIGIT = sys.int_info.bits_per_digit
_DIGITS = CONSTANTS["int.digits"]
TUPLE_ITEMS = CONSTANTS["tuple.items"]

# For `instances.py`: how to make each kind of instance, and how to turn an old one into it.
MAKERS: dict[str, Any] = {}
RECYCLERS: dict[str, Any] = {}


@dataclass(frozen=True)
class Loose:
    """A value that is not an object yet. Its parts are words, or the items of a tuple or list."""

    kind: str
    parts: Sequence[Any]

    @property
    def value(self) -> Any:
        return self.parts[0]

    @property
    def is_number(self) -> bool:
        return self.kind not in ("object", "tuple", "list", "slice", *MAKERS) and not self.is_text

    @property
    def is_text(self) -> bool:
        return self.kind in ("letter", "window")

    @property
    def places(self) -> list[tuple[int, Any]]:
        """Each item, with its offset among the items."""
        return [(WORD * number, item) for number, item in enumerate(self.parts)]


@inline
def class_of(x: int) -> Any:
    return get(x, "object.class")


@inline
def is_exactly(x: int, kind: str) -> Any:
    return class_of(x) == the_class(kind)


@inline
def length_of(x: int) -> Any:
    return get(x, "object.length")


@inline
def retain(x: int) -> int:
    if not _IS_RECENT:
        put(x, "object.count", get(x, "object.count") + 1)
    elif get(x, "object.count", "i32") >= 0:
        put(x, "object.count", get(x, "object.count", "i32") + 1, "i32")
    return x


@inline
def release(x: int) -> None:
    count = get(x, "object.count", "i32" if _IS_RECENT else "i64")
    if count > 1:
        put(x, "object.count", count - 1, "i32" if _IS_RECENT else "")
    elif count == 1:
        python("Py_DecRef", x, gives="void")


@inline
def retain_in(role: int, x: int) -> None:
    """For a frame in this role. In a job no object changes or dies, so threads only borrow."""
    if (role == CONSTANTS["SERIAL"]) & (x != 0):
        retain(x)


@inline
def release_in(role: int, x: int) -> None:
    if (role == CONSTANTS["SERIAL"]) & (x != 0):
        release(x)


@inline
def digits_of(x: int) -> Any:
    size = length_of(x)
    if _IS_RECENT:
        return size >> 3
    return -size if size < 0 else size


@inline
def is_negative(x: int) -> Any:
    return length_of(x) & 3 == 2 if _IS_RECENT else length_of(x) < 0


@inline
def is_short(x: int) -> Any:
    """Whether an int has one digit at most."""
    return length_of(x) < 16 if _IS_RECENT else -1 <= length_of(x) <= 1


@inline
def short_value(x: int) -> Any:
    return get(x, _DIGITS, "u32") * (1 - (length_of(x) & 3) if _IS_RECENT else length_of(x))


@inline
def low_word(x: int, kind: str) -> Any:
    """Returns the lowest 64 bits of an int of up to three digits. Only a `LONG` often has many."""
    if is_short(x):
        return short_value(x)
    return _low_word(x) if kind == LONG else _rare_low_word(x)


@inline
def _low_word(x: int) -> Any:
    low = get(x, _DIGITS, "u32") | get(x, _DIGITS + 4, "u32") << _DIGIT
    if digits_of(x) > 2:
        low |= get(x, _DIGITS + 8, "u32") << 2 * _DIGIT
    return -low if is_negative(x) else low


@shared
def _rare_low_word(x: int) -> Any:
    return _low_word(x)


@inline
def is_int(x: int, kind: str) -> Any:
    """Whether an object is of the kind "int", or `LONG`."""
    if kind != LONG:
        return is_exactly(x, "int") and (is_short(x) or _is_a_word(x))
    return is_exactly(x, "int") and (digits_of(x) < 3 or _is_unsigned(x) or _is_a_word(x))


@inline
def _has_64_bits(x: int) -> Any:
    return digits_of(x) == 3 and not get(x, _DIGITS + 8, "u32") >> 64 - 2 * _DIGIT


@inline
def _is_unsigned(x: int) -> Any:
    return _has_64_bits(x) and not is_negative(x)


@shared
def _is_a_word(x: int) -> Any:
    """Whether an int of several digits fits in a signed word."""
    return digits_of(x) < 3 or (_has_64_bits(x) and (_low_word(x) < 0) == is_negative(x))


@inline
def box(loose: Loose) -> Any:
    if loose.kind == "object":
        return retain(loose.value)
    if loose.kind == "int":
        return python("PyLong_FromLongLong", loose.value)
    if loose.kind == "float":
        return python("PyFloat_FromDouble", loose.value)
    if loose.kind == "bool":
        return retain(the("True") if loose.value else the("False"))
    if loose.kind == LONG:
        if loose.parts[1]:
            return python("PyLong_FromLongLong", loose.value)
        return python("PyLong_FromUnsignedLongLong", loose.value)
    if loose.kind in ("tuple", "list"):
        return _sequence(loose)
    if loose.is_text:
        return letters.box(loose)
    if loose.kind in MAKERS:
        return MAKERS[loose.kind](loose)
    if loose.kind == "slice":
        return _slice(box(Loose("tuple", loose.parts)))
    number = python("PyType_GenericAlloc", the_class(loose.kind), 0)
    if number:
        put(number, "object.value", loose.value)
    return number


@inline
def _sequence(loose: Loose) -> Any:
    made = python("PyTuple_New" if loose.kind == "tuple" else "PyList_New", len(loose.parts))
    if made:
        items = items_of(made, loose.kind == "tuple")
        is_whole = True
        for offset, item in loose.places:
            put(items, offset, box(item))
            is_whole &= get(items, offset) != 0
        if not is_whole:
            python("Py_DecRef", made, gives="void")
            return 0
    return made


@shared
def _slice(bounds: int) -> Any:
    if not bounds:
        return 0
    items = bounds + TUPLE_ITEMS
    made = python("PySlice_New", get(items), get(items, WORD), get(items, 2 * WORD))
    release(bounds)
    return made


@inline
def items_of(sequence: int, is_tuple: Any) -> Any:
    """Returns the address of the first item of a list or tuple."""
    return sequence + TUPLE_ITEMS if is_tuple else get(sequence, "list.items")


@inline
def overwrite(place: int, loose: Loose) -> Any:
    """Stores a value where a container holds an object. Returns whether it could.

    A number or an instance that nothing else refers to is changed in place, and none is made.
    """
    old = get(place)
    if loose.kind in ("float", "np.float64", "np.int64"):
        if is_exactly(old, loose.kind) and get(old, "object.count") == 1:
            put(old, "object.value", loose.value)
            return True
    elif loose.kind == "int":
        # CPython has one object for each int up to 256.
        is_free = is_exactly(old, "int") and get(old, "object.count") == 1
        if 256 < loose.value < 1 << _DIGIT and is_free and length_of(old) == 1 << 3 * _IS_RECENT:
            put(old, _DIGITS, loose.value, "i32")
            return True
    elif loose.kind in RECYCLERS and RECYCLERS[loose.kind](old, loose):
        return True
    new = box(loose)
    if new:
        put(place, 0, new)
        release(old)
    return new != 0
