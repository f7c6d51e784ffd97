"""The values of fields: an array for each, by component, block, and place in the block."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]

WORD_BITS = 32
_LONGEST_VECTOR = 16
_CACHE_LINE = 64


class Format(NamedTuple):
    """What a cell holds: a number if `vector` is empty, or else so many of them.

    With `bits`, a number is kept as an integer *code* of that size, in words that several cells
    share. A float's code counts `step`s.
    """

    dtype: np.dtype[Any]
    vector: tuple[int, ...]
    bits: int
    step: float | None

    @classmethod
    def of(cls, name: str, given: Any, bits: int, step: float | None) -> "Format":
        try:
            whole = np.dtype(given)
        except (TypeError, ValueError):
            whole = np.dtype(object)
        dtype = whole.base
        if given is None or dtype.kind not in "biufc" or dtype.char in "gG":
            raise TypeError(f"field `{name}` holds {given!r}, but takes a dtype of numbers")
        if whole.shape[1:] or not all(0 < n <= _LONGEST_VECTOR for n in whole.shape):
            raise ValueError(f"field `{name}` takes vectors of 1 to {_LONGEST_VECTOR} numbers")
        dtype = np.dtype(f"{dtype.kind}{dtype.itemsize}")
        if bits and dtype.kind == "b":
            bits = 1
        format = cls(dtype, whole.shape, bits, step if dtype.kind == "f" else None)
        if bits and (problem := format._why_not_packed()):
            raise ValueError(f"quant cannot pack field `{name}`, which holds {dtype}: {problem}")
        return format

    def __str__(self) -> str:
        return f"{self.dtype}{''.join(f'[{n}]' for n in self.vector)}"

    def _why_not_packed(self) -> str | None:
        if self.dtype.kind == "c":
            return "it takes only real numbers"
        if self.dtype.kind == "f" and not self.step:
            return "floats need a `step`"
        if self.step:
            fits = self.step * -self.codes.start <= float(np.finfo(self.dtype).max)
        else:
            fits = self.bits <= 8 * self.dtype.itemsize
        return None if fits else f"{self.bits} bits have a greater range than that"

    @property
    def components(self) -> int:
        return self.vector[0] if self.vector else 1

    @property
    def stored(self) -> np.dtype[Any]:
        return np.dtype(np.uint32) if self.bits else self.dtype

    @property
    def per_word(self) -> int:
        return WORD_BITS // self.bits if self.bits else 1

    @property
    def codes(self) -> range:
        lowest = -(1 << self.bits - 1) if self.dtype.kind in "if" else 0
        return range(lowest, lowest + (1 << self.bits))

    def words(self, cells: int) -> int:
        return -(-cells // self.per_word)

    def extract(self, word: Any, cell: Any) -> Any:
        """Returns a cell's code from its word, both as 64-bit integers."""
        sign = -self.codes.start
        return ((word >> cell % self.per_word * self.bits & (1 << self.bits) - 1) ^ sign) - sign

    def insert(self, word: Any, cell: Any, code: Any) -> Any:
        """Returns the word with another code for this cell."""
        shift = cell % self.per_word * self.bits
        return word ^ (((word >> shift) ^ code) & (1 << self.bits) - 1) << shift

    def encode(self, values: Array) -> Array:
        """Returns what is kept of values of this dtype, and refuses those that do not fit."""
        if not self.bits:
            return values
        with np.errstate(all="ignore"):
            codes = np.rint(values.astype(np.float64) / (self.step or 1))
        if (outside := ~((codes >= self.codes.start) & (codes < self.codes.stop))).any():
            low, high = (code * (self.step or 1) for code in (self.codes[0], self.codes[-1]))
            value = values[outside][0]
            raise OverflowError(
                f"{value} does not fit {self.bits} bits, which hold {low} to {high}"
            )
        return np.asarray(codes, np.int64)

    def decode(self, codes: Array) -> Array:
        return np.asarray(codes * self.step if self.step else codes, self.dtype)

    def read(self, plane: Array, blocks: Array, cells: int) -> Array:
        """Returns what is kept of all the cells of these blocks."""
        if not self.bits:
            return plane[:, blocks]
        places = np.arange(cells)
        words = plane[:, blocks][..., places // self.per_word]
        return np.asarray(self.extract(words.astype(np.int64), places))

    def pack(self, kept: Array) -> Array:
        """The inverse of `read`: returns the plane's contents for these blocks."""
        if not self.bits:
            return kept
        places = np.arange(kept.shape[-1])
        spread = self.insert(0, places, kept)
        return np.add.reduceat(spread, places[:: self.per_word], axis=-1).astype(self.stored)


def allocate(formats: Sequence[Format], blocks: int, cells: int, interleaved: bool) -> list[Array]:
    """Returns a plane of zeros for each field."""
    if not interleaved:
        return [_zeros((f.components, blocks, f.words(cells)), f.stored) for f in formats]
    parts = [(str(n), f.stored, (f.components,)) for n, f in enumerate(formats)]
    width = max(f.words(cells) for f in formats)
    records = _zeros((blocks, width), np.dtype(parts, align=True))
    views = (np.moveaxis(records[name], -1, 0) for name, *_ in parts)
    return [view[..., : f.words(cells)] for view, f in zip(views, formats, strict=True)]


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """NumPy's own start in the middle of a cache line, so every row of a block would take two."""
    size = int(np.prod(shape, dtype=object)) * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
