"""Looking through text: comparing, searching, stripping and splitting."""

from typing import Any

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.library import letters
from jupyter_jit.backends.cpu.library.boxes import Loose, is_exactly, items_of, length_of, release
from jupyter_jit.backends.cpu.library.dialect import inline, primitive, shared, word
from jupyter_jit.backends.cpu.library.letters import nth, occurs_at, of_ascii, size, span
from jupyter_jit.backends.cpu.library.machine import get, put, python
from jupyter_jit.backends.cpu.library.writing import PASS
from jupyter_jit.backends.cpu.writer import NO, Reg, Writer

_BLOCK = 32
_ANY_SPACE = -1
# ASCII's white space: two runs of five.
_SPACES = (9, 28)


@primitive
def _block_before(w: Writer, end: Reg, lowest: Any, count: int) -> Reg:
    """Returns a bit for each byte before an address, set if it is in a run of letters."""
    pointer = w.offset(w.convert("inttoptr", end, "ptr"), -_BLOCK)
    block = w.let("i8", f"load <{_BLOCK} x i8>, {pointer}, align 1", _BLOCK)
    shifted = w.op("sub", block, w.splat(w.convert("trunc", word(w, lowest), "i8"), _BLOCK))
    bits = w.let(f"i{_BLOCK}", f"bitcast {w.op('icmp ult', shifted, count)} to i{_BLOCK}")
    return w.convert("zext", bits, "i64")


@primitive
def _ones(w: Writer, bits: Reg) -> Reg:
    return w.intrinsic("ctpop", bits)


@primitive
def _lowest(w: Writer, bits: Reg) -> Reg:
    return w.intrinsic("cttz", bits, NO)


@inline
def _taken(text: int, start: int) -> Any:
    return size(text) - start if size(text) - start < _BLOCK else _BLOCK


@inline
def _marks(text: int, start: int, wanted: int) -> Any:
    """Returns where a letter is in the block from `start` on, in a span of one byte to a letter."""
    end = get(text, "span.data") + start + _taken(text, start)
    if wanted == _ANY_SPACE:
        bits = _block_before(end, _SPACES[0], 5) | _block_before(end, _SPACES[1], 5)
    else:
        bits = _block_before(end, wanted, 1)
    return bits >> _BLOCK - _taken(text, start)


@shared
def _look_for(text: int, wanted: int, counts: int) -> Any:
    """Returns how often a letter comes, or else where it first does."""
    total, start = 0, 0
    if wanted > get(text, "span.top"):
        start = size(text)
    is_narrow = get(text, "span.width") == 1
    while start < size(text):
        bits = _marks(text, start, wanted) if is_narrow else nth(text, start) == wanted
        if bits and not counts:
            return start + _lowest(bits)
        total += _ones(bits)
        start += _BLOCK if is_narrow else 1
    return total if counts else -1


@inline
def find(text: Loose, part: Loose) -> Any:
    return _look_for(span(text), letters.first(part), False) if letters.length(part) == 1 else PASS


@inline
def count(text: Loose, part: Loose) -> Any:
    return _look_for(span(text), letters.first(part), True) if letters.length(part) == 1 else PASS


@inline
def starts_with(text: Loose, part: Loose) -> Any:
    return letters.length(part) <= letters.length(text) and occurs_at(span(text), 0, span(part))


@inline
def ends_with(text: Loose, part: Loose) -> Any:
    start = letters.length(text) - letters.length(part)
    return start >= 0 and occurs_at(span(text), start, span(part))


@inline
def is_before(a: Loose, b: Loose) -> Any:
    return order(span(a), span(b)) < 0


@shared
def order(a: int, b: int) -> Any:
    """Returns -1, 0 or 1 for two spans."""
    for index in range(size(a) if size(a) < size(b) else size(b)):
        if nth(a, index) != nth(b, index):
            return -1 if nth(a, index) < nth(b, index) else 1
    return (size(a) > size(b)) - (size(a) < size(b))


@inline
def _is_among(point: int, given: Loose) -> Any:
    if given.kind == "spaces":
        if point > 0x7F:
            return python("_PyUnicode_IsWhitespace", point, gives="i32")
        return (0 <= point - _SPACES[0] < 5) | (0 <= point - _SPACES[1] < 5)
    if given.kind != "tuple":
        return _look_for(span(given), point, False) >= 0
    found = False
    for each in given.parts:
        found |= point == each.value
    return found


_WHITE = Loose("spaces", ())


@inline
def leading(text: Loose, given: Loose = _WHITE) -> Any:
    record, taken = span(text), 0
    while taken < size(record) and _is_among(nth(record, taken), given):
        taken += 1
    return taken


@inline
def trailing(text: Loose, given: Loose = _WHITE) -> Any:
    record = span(text)
    left = size(record)
    while left and _is_among(nth(record, left - 1), given):
        left -= 1
    return size(record) - left


@inline
def split(text: Loose) -> Any:
    return _pieces(span(text), _ANY_SPACE)


@inline
def split_at(text: Loose, separator: Loose) -> Any:
    return _pieces(span(text), letters.first(separator)) if letters.length(separator) == 1 else PASS


@inline
def _edges(text: int, start: int, is_in_word: int) -> Any:
    """Returns where in a block a word begins or has just ended, with the same for the next one."""
    inside = (_marks(text, start, _ANY_SPACE) ^ -1) & (1 << _taken(text, start)) - 1
    return inside ^ (inside << 1 | is_in_word)


@shared
def _pieces(text: int, separator: int) -> Any:
    """Splits ASCII text, into a list that has the right length from the start."""
    if get(text, "span.top") > 0x7F or separator > 0x7F:
        return PASS
    are_words = separator == _ANY_SPACE
    total, start, is_in_word = 0, 0, 0
    while are_words and start <= size(text):
        edges = _edges(text, start, is_in_word)
        total += _ones(edges & (1 << _BLOCK) - 1)
        is_in_word, start = edges >> _BLOCK, start + _BLOCK
    made = python("PyList_New", total >> 1 if are_words else _look_for(text, separator, True) + 1)
    if not made:
        return 0
    place, first, start, is_in_word = get(made, "list.items"), 0, 0, 0
    while start <= size(text):
        if are_words:
            cuts = _edges(text, start, is_in_word)
        else:
            cuts = _marks(text, start, separator) | 1 << _taken(text, start)
        cuts &= (1 << _BLOCK) - 1
        while cuts:
            if are_words and not is_in_word:
                first, cuts, is_in_word = start + _lowest(cuts), cuts & cuts - 1, 1
                if not cuts:
                    break
            end = start + _lowest(cuts)
            put(place, 0, of_ascii(get(text, "span.data") + first, end - first))
            if not get(place):
                release(made)
                return 0
            place, first, cuts, is_in_word = place + WORD, end + 1, cuts & cuts - 1, 0
        start += _BLOCK
    return made


@inline
def is_lent(data: Loose) -> Any:
    return get(data.value, "bytearray.exports") != 0


@inline
def are_ints(items: Loose) -> Any:
    first = items_of(items.value, is_exactly(items.value, "tuple"))
    for index in range(length_of(items.value)):
        if not is_exactly(get(first, WORD * index), "int"):
            return False
    return True
