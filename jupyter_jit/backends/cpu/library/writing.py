"""Putting text together, and numbers to and from text."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library.boxes import Loose, box, length_of, release, retain
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.letters import (
    data_of,
    filled,
    nth,
    of_ascii,
    size,
    span,
    top_of,
    width_of,
)
from jupyter_jit.backends.cpu.library.lists import call
from jupyter_jit.backends.cpu.library.machine import (
    as_double,
    copy,
    get,
    put,
    python,
    room,
    the,
    unsigned,
)

PASS = -3
"""What a shortcut gives where CPython has to do the work."""

# A buffer is never hashed, so that field is free to say how much of it has been written.
_WRITTEN = "str.hash"
_LEAST_ROOM = 32
# So many digits fit a word, and so many a double, in which their power of ten is exact too.
_INT_DIGITS, _FLOAT_DIGITS = 18, 15


@shared
def _write(text: int, start: int, piece: int) -> Any:
    """Copies a span into a new string that is wide enough. Returns where it ends."""
    width = width_of(text)
    place = data_of(text) + start * width
    if width == 1 and size(piece) == 1:
        put(place, 0, nth(piece, 0), "i8")
    elif width == get(piece, "span.width"):
        copy(place, get(piece, "span.data"), size(piece) * width)
    else:
        for index in range(size(piece)):
            if width == 2:
                put(place, 2 * index, nth(piece, index), "i16")
            else:
                put(place, 4 * index, nth(piece, index), "i32")
    return start + size(piece)


@shared
def _gathered(spans: int, count: int, is_buffer: int) -> Any:
    length, top = 0, 0
    for index in range(count):
        piece = get(spans, WORD * index)
        length += size(piece)
        top = get(piece, "span.top") if get(piece, "span.top") > top else top
    new = python(
        "PyUnicode_New", length + (length >> 1) + _LEAST_ROOM if is_buffer else length, top
    )
    if not (new and length_of(new)):
        return new
    written = 0
    for index in range(count):
        written = _write(new, written, get(spans, WORD * index))
    if is_buffer:
        put(new, _WRITTEN, written)
    if is_buffer or top == 0x7F:
        return new
    # A window need not have any of its string's widest letters, and a string must be narrow.
    narrow = python("PyUnicode_FromKindAndData", width_of(new), data_of(new), length)
    release(new)
    return narrow


@inline
def _gather(pieces: tuple[Loose, ...], is_buffer: bool) -> Any:
    spans = room(len(pieces))
    for offset, piece in Loose("tuple", pieces).places:
        put(spans, offset, span(piece))
    return _gathered(spans, len(pieces), is_buffer)


@inline
def joined(*pieces: Loose) -> Any:
    return _gather(pieces, False)


@inline
def buffered(first: Loose, second: Loose) -> Any:
    return _gather((first, second), True)


@inline
def grown(buffer: Loose, used: Loose, more: Loose) -> Any:
    return _grown(buffer.value, used.value, span(more))


@shared
def _grown(buffer: int, used: int, more: int) -> Any:
    """What is written never changes, so the shorter windows in frame states stay as they were."""
    fits = used + size(more) < length_of(buffer) and get(more, "span.top") <= top_of(buffer)
    if fits and get(buffer, _WRITTEN) == used:
        put(buffer, _WRITTEN, _write(buffer, used, more))
        return retain(buffer)
    spans = room(2)
    put(spans, 0, filled(room(4), data_of(buffer), width_of(buffer), used, top_of(buffer)))
    put(spans, WORD, more)
    return _gathered(spans, 2, True)


@inline
def decimal(value: Loose) -> Any:
    """`str(value)`."""
    return _decimal(value.value) if value.kind in ("int", "np.int64") else PASS


@shared
def _decimal(number: int) -> Any:
    end = room(4) + 4 * WORD
    first, rest = end, -number if number < 0 else number
    while rest or first == end:
        first -= 1
        put(first, 0, ord("0") + unsigned("urem", rest, 10), "i8")
        rest = unsigned("udiv", rest, 10)
    if number < 0:
        first -= 1
        put(first, 0, ord("-"), "i8")
    return of_ascii(first, end - first)


@shared
def _plain_number(text: int, is_float: int) -> Any:
    """Reads a sign, a few digits and perhaps a point, which leave a single rounding to do."""
    is_negative = size(text) and nth(text, 0) == ord("-")
    value, digits, scale = 0, 0, 0
    for index in range(is_negative, size(text)):
        digit = nth(text, index) - ord("0")
        if 0 <= digit <= 9 and digits < (_FLOAT_DIGITS if is_float else _INT_DIGITS):
            value, digits, scale = 10 * value + digit, digits + 1, 10 * scale
        elif digit == ord(".") - ord("0") and is_float and not scale:
            scale = 1
        else:
            return PASS
    if not digits:
        return PASS
    if not is_float:
        return box(Loose("int", (-value if is_negative else value,)))
    real = as_double(value) / as_double(scale if scale else 1)
    return box(Loose("float", (real * -1.0 if is_negative else real,)))


@inline
def _parsed(text: Loose, function: str) -> Any:
    found = _plain_number(span(text), function == "float")
    if found == PASS:
        found = call(text, function=function)
    if not found and python("PyErr_ExceptionMatches", the("ValueError"), gives="i32"):
        python("PyErr_Clear", gives="void")
        return retain(the("None"))
    return found


@inline
def as_int(text: Loose) -> Any:
    return _parsed(text, "int")


@inline
def as_float(text: Loose) -> Any:
    return _parsed(text, "float")
