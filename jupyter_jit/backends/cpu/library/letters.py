"""Reading the letters of a string, and making strings of them.

A *span* is the address of a record that says where some letters lie, whether they are a whole
string's, a window's or a single one. At least 32 bytes before any letter can be read, since they
are the string's header or the record itself. So short text is read in whole words, from its end.
"""

from __future__ import annotations

import sys
from typing import Any

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.library import boxes
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import copy, get, put, python, room, the, unsigned

# Bits of a string's state.
_COMPACT, _ASCII = 1 << 5, 1 << 6
_PLAIN = _COMPACT | _ASCII
_HASH = "Py_HashBuffer" if sys.version_info >= (3, 14) else "_Py_HashBytes"
_HERE = f"{__name__}:"

SINGLES = tuple(dict.fromkeys(map(chr, range(256))))
"""CPython's own strings of one letter, each of which has now been hashed."""

_RECENT_BITS, _SHORT = 14, 2 * WORD
RECENT = [""] * (1 << _RECENT_BITS)
"""Short strings that were made before. A word that comes again is not allocated or hashed again."""


@inline
def width_of(text: int) -> Any:
    return get(text, "str.state", "u8") >> 2 & 7


@inline
def data_of(text: int) -> Any:
    state = get(text, "str.state", "u8")
    if state & _PLAIN == _PLAIN:
        return text + CONSTANTS["str.ascii"]
    return text + CONSTANTS["str.wide"] if state & _COMPACT else get(text, "str.wide")


@inline
def at(data: int, width: int, index: int) -> Any:
    if width == 1:
        return get(data, index, "u8")
    return get(data, 2 * index, "u16") if width == 2 else get(data, 4 * index, "u32")


@inline
def letter(text: int, index: int, kind: str) -> Any:
    if kind == "bytes":
        return get(text + CONSTANTS["bytes.data"], index, "u8")
    if kind == "bytearray":
        return get(get(text, "bytearray.data"), index, "u8")
    if get(text, "str.state", "u8") & _PLAIN == _PLAIN:
        return get(text + CONSTANTS["str.ascii"], index, "u8")
    return _wide_letter(text, index)


@shared
def _wide_letter(text: int, index: int) -> Any:
    return at(data_of(text), width_of(text), index)


@inline
def _highest(width: int) -> Any:
    return 0xFF if width == 1 else 0xFFFF if width == 2 else sys.maxunicode


@inline
def top_of(text: int) -> Any:
    """Returns the highest letter that a string of this kind can have."""
    return 0x7F if get(text, "str.state", "u8") & _ASCII else _highest(width_of(text))


@inline
def span(text: boxes.Loose) -> Any:
    record = room(CONSTANTS["span.size"] >> 3)
    if text.kind == "letter":
        put(record, "span.letter", text.value)
        width = 1 if text.value <= 0xFF else 2 if text.value <= 0xFFFF else 4
        top = 0x7F if text.value <= 0x7F else _highest(width)
        return filled(record, record + CONSTANTS["span.letter"], width, 1, top)
    if text.kind == "object":
        return _span_of(record, text.value, 0, boxes.length_of(text.value))
    return _span_of(record, text.value, text.parts[1], text.parts[2])


@inline
def _span_of(record: int, text: int, start: int, length: int) -> Any:
    if get(text, "str.state", "u8") & _PLAIN == _PLAIN:
        return filled(record, text + CONSTANTS["str.ascii"] + start, 1, length, 0x7F)
    width = width_of(text)
    return filled(record, data_of(text) + start * width, width, length, _highest(width))


@inline
def filled(record: int, data: int, width: int, length: int, top: int) -> Any:
    put(record, "span.data", data)
    put(record, "span.width", width)
    put(record, "span.length", length)
    put(record, "span.top", top)
    return record


@inline
def size(record: int) -> Any:
    return get(record, "span.length")


@inline
def nth(record: int, index: int) -> Any:
    return at(get(record, "span.data"), get(record, "span.width"), index)


@inline
def _last(end: int, count: int) -> Any:
    """Returns a word with the 1 to 8 bytes before an address."""
    return unsigned("lshr", get(end, -WORD), 64 - 8 * count)


@inline
def _same_bytes(a: int, b: int, count: int) -> Any:
    while count > WORD:
        if get(a, count - WORD) != get(b, count - WORD):
            return False
        count -= WORD
    return count == 0 or _last(a + count, count) == _last(b + count, count)


@shared
def occurs_at(text: int, start: int, part: int) -> Any:
    """Whether one span has another at this place, where there is room for it."""
    width = get(text, "span.width")
    if width == get(part, "span.width"):
        first = get(text, "span.data") + start * width
        return _same_bytes(first, get(part, "span.data"), size(part) * width)
    for index in range(size(part)):
        if nth(text, start + index) != nth(part, index):
            return False
    return True


@inline
def length(text: boxes.Loose) -> Any:
    if text.kind == "object":
        return boxes.length_of(text.value)
    return 1 if text.kind == "letter" else text.parts[2]


@inline
def first(text: boxes.Loose) -> Any:
    if text.kind == "letter":
        return text.value
    return letter(text.value, 0 if text.kind == "object" else text.parts[1], "str")


@inline
def are_equal(a: boxes.Loose, b: boxes.Loose) -> Any:
    if length(a) != length(b):
        return False
    if a.kind == "letter" or b.kind == "letter":
        return first(a) == first(b)
    return length(a) == 0 or (
        first(a) == first(b) and (length(a) == 1 or occurs_at(span(a), 0, span(b)))
    )


@inline
def _single(point: int) -> Any:
    return get(the(_HERE + "SINGLES") + boxes.TUPLE_ITEMS, WORD * point)


@inline
def hash_of(text: boxes.Loose) -> Any:
    """Returns the hash of a letter or a window, or -1 if that takes an object."""
    if text.kind == "letter":
        return get(_single(text.value), "str.hash") if text.value <= 0xFF else -1
    whole, start, count = text.parts
    if count == boxes.length_of(whole):
        return get(whole, "str.hash")
    return python(_HASH, data_of(whole) + start, count) if width_of(whole) == 1 else -1


@inline
def box(text: boxes.Loose) -> Any:
    if text.kind == "letter":
        if text.value <= 0xFF:
            return boxes.retain(_single(text.value))
        return python("PyUnicode_FromOrdinal", text.value)
    whole, start, count = text.parts
    if count and count == boxes.length_of(whole):
        return boxes.retain(whole)
    return _substring(whole, start, count)


@shared
def _substring(whole: int, start: int, count: int) -> Any:
    if count == 0:
        return python("PyUnicode_New", 0, 0)
    if count <= _SHORT and get(whole, "str.state", "u8") & _ASCII:
        return of_ascii(data_of(whole) + start, count)
    return python("PyUnicode_Substring", whole, start, start + count)


@shared
def of_ascii(data: int, count: int) -> Any:
    """Returns a string of these bytes, before which there is room to read."""
    if count == 1:
        return boxes.retain(_single(get(data, 0, "u8")))
    if not 0 < count <= _SHORT:
        return _new_ascii(data, count)
    key = _last(data + count, count) if count <= WORD else get(data) * 31 + get(data, count - WORD)
    pair = unsigned("lshr", key * 0x9E3779B97F4A7C15, 65 - _RECENT_BITS)
    place = get(the(_HERE + "RECENT"), "list.items") + 2 * WORD * pair
    for offset in (0, WORD):
        old = get(place, offset)
        if boxes.length_of(old) == count and _same_bytes(old + CONSTANTS["str.ascii"], data, count):
            return boxes.retain(old)
    new = _new_ascii(data, count)
    if new:
        put(place, WORD, get(place))
        put(place, 0, boxes.retain(new))
        boxes.release(old)
    return new


@shared
def _new_ascii(data: int, count: int) -> Any:
    new = python("PyUnicode_New", count, 0x7F)
    if new:
        copy(new + CONSTANTS["str.ascii"], data, count)
    return new
