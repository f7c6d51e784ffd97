"""pandas' running iterators: what they have left to give, and how to go on from further along.

A *walk* has the `columns` that are left, all of one length. `walk.at(n)` is an iterator as fast as
pandas' own that starts `n` items on, and `walk.item(n, numbers)` is the row that a loop got there.
"""

import gc
import sys
import types
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from jupyter_jit.capture.tables import internals
from jupyter_jit.ir.types import array_type

_RANGE_ITERATOR, _ARRAY_ITERATOR = type(iter(range(0))), type(iter(np.empty(0)))


def describe(iterator: Any) -> tuple[Any, ...] | None:
    """Returns what `cpython.iterator_state` does, or ("table", walk), or ("unstarted",)."""
    if "pandas" not in sys.modules:
        return None
    if type(iterator) is map:
        walk: Any = _mapped(iterator) or _tuples(iterator)
        return walk and ("table", walk)
    if type(iterator) is not types.GeneratorType or not iterator.gi_frame:
        return None
    pandas, code = sys.modules["pandas"], iterator.gi_code
    is_range = code is pandas.RangeIndex.__iter__.__code__
    if not is_range and code is not pandas.DataFrame.iterrows.__code__:
        walk = _values(iterator)
        return walk and ("table", walk)
    if not iterator.gi_suspended:
        return ("unstarted",)
    if is_range:
        rest = _rest(iterator.gi_yieldfrom)
        return "range", rest.start, rest.stop, rest.step
    walk = _rows(iterator)
    return walk and ("table", walk)


def _rest(numbers: Any) -> range:
    _, (whole,), position = numbers.__reduce__()
    return whole[position or 0 :]  # type: ignore[no-any-return]


def _made_of(iterator: Any) -> Any:
    """Returns the arguments that would make a built-in iterator again."""
    return iterator.__reduce__()[1]


def items_from(column: Any, start: int) -> Any:
    """Goes over an array as a Series does, which gives Python's numbers rather than NumPy's."""
    if type(column) is np.ndarray:
        return map(column.item, range(start, len(column)))
    return iter(column[start:])


def _listed(iterator: Any) -> tuple[Any, int | None] | None:
    """Returns the column that an iterator goes over, and how many items are left if that shows."""
    if type(iterator) is _RANGE_ITERATOR:
        return (rest := _rest(iterator)), len(rest)
    if type(iterator) is map:
        item, *sources = _made_of(iterator)
        if type(item) is not types.BuiltinMethodType or item.__name__ != "item":
            return None
        array = item.__self__
        if type(array) is not np.ndarray or array.ndim != 1 or not is_column(array):
            return None
        if len(sources) != 1 or type(sources[0]) is not _RANGE_ITERATOR:
            return None
        rest = _rest(sources[0])
        is_tail = rest.start >= 0 and (rest.stop, rest.step) == (len(array), 1)
        return (array, len(rest)) if is_tail else None
    frame = iterator.gi_frame if type(iterator) is types.GeneratorType else None
    if not frame or not str(frame.f_globals.get("__name__")).startswith("pandas."):
        return None
    if frame.f_code.co_name != "__iter__":
        return None
    column = internals.array_behind(frame.f_locals["self"])
    if not is_column(column):
        return None
    done = _given_so_far(iterator, frame.f_locals)
    return column, None if done is None else len(column) - done


def is_column(values: Any) -> bool:
    """Whether going over this gives what indexing it does, but for the class of a number."""
    if type(values) is np.ndarray:
        return values.dtype == object or array_type(values) is not None
    pandas = sys.modules["pandas"]
    is_listed = isinstance(values, (pandas.api.extensions.ExtensionArray, pandas.DatetimeIndex))
    return type(values) is range or (is_listed and values.ndim == 1)


def _given_so_far(generator: Any, variables: Mapping[str, Any]) -> int | None:
    """Most of pandas' arrays count their way along. Dates are converted a chunk at a time."""
    if not generator.gi_suspended:
        return 0
    if generator.gi_code is sys.modules["pandas"].api.extensions.ExtensionArray.__iter__.__code__:
        return variables["i"] + 1 if "i" in variables else None
    if "start_i" not in variables or type(generator.gi_yieldfrom) is not _ARRAY_ITERATOR:
        return None
    return int(variables["start_i"] + generator.gi_yieldfrom.__reduce__()[2])


def _tail(column: Any, count: int) -> Any:
    return column[len(column) - count :]


class Values:
    """The elements of a Series."""

    kind = "values"

    def __init__(self, column: Any) -> None:
        self.columns = [column]

    def at(self, position: int) -> Any:
        return items_from(self.columns[0], position)


def _is_shared(iterators: tuple[Any, ...], first: int = 0) -> bool:
    """Whether anything but their owner and this tuple holds one of them."""
    return any(sys.getrefcount(iterators[n]) > 3 for n in range(first, len(iterators)))


def _values(iterator: Any) -> Values | None:
    listed = _listed(iterator)
    return Values(_tail(listed[0], listed[1])) if listed and listed[1] is not None else None


def _mapped(iterator: Any) -> Values | None:
    return None if _is_shared(_made_of(iterator), 1) else _values(iterator)


class Tuples:
    """The rows of `itertuples`."""

    kind = "tuples"

    def __init__(self, make: Any, columns: Sequence[Any]) -> None:
        self._make, self.columns = make, columns
        self.names = make.__self__._fields

    def at(self, position: int) -> Iterator[Any]:
        rests = (items_from(column, position) for column in self.columns)
        return map(self._make, zip(*rests, strict=True))

    def item(self, position: int, numbers: tuple[Any, ...]) -> Any:
        pairs = zip(next(self.at(position)), numbers, strict=True)
        return self._make(now if then is None else then for now, then in pairs)


def _tuples(iterator: Any) -> Tuples | None:
    parts = _made_of(iterator)
    if len(parts) != 2 or type(parts[1]) is not zip or _is_shared(parts, 1):
        return None
    make, rows = parts
    if type(make) is not types.MethodType or make.__name__ != "_make":
        return None
    # The class is made in the module that calls `namedtuple`.
    cls: Any = make.__self__
    if cls.__module__ != "pandas.core.frame":
        return None
    listed = [each for each in map(_listed, _made_of(rows)) if each]
    left = next((count for _, count in listed if count is not None), None)
    if left is None or len(listed) < len(cls._fields):
        return None
    return Tuples(make, [_tail(column, left) for column, _ in listed])


class Rows:
    """The rows of `iterrows`. It is pandas' own generator that goes on, since its last row counts
    as a reference to the frame's memory.
    """

    kind = "rows"

    def __init__(self, generator: Any, pairs: Any, labels: Any) -> None:
        variables = generator.gi_frame.f_locals
        self._generator, self._pairs, self._frame = generator, pairs, variables["self"]
        self.names = variables["columns"]
        _, (values,), self._first = self._state()
        self._values = values[self._first :]
        self.columns = [_tail(labels, len(self._values)), *self._values.T]

    def _state(self) -> Any:
        return _made_of(self._pairs)[1].__reduce__()

    def at(self, position: int) -> Iterator[Any]:
        skipped = self._first + position - self._state()[2]
        deque(islice(self._pairs, max(skipped, 0)), 0)
        return self._generator  # type: ignore[no-any-return]

    def item(self, position: int, numbers: tuple[Any, ...]) -> Any:
        name, frame = next(items_from(self.columns[0], position)), self._frame
        row = frame._constructor_sliced(self._values[position], index=self.names, name=name)
        return internals.share(internals.refilled(row.__finalize__(frame), numbers), frame)


def _rows(generator: Any) -> Rows | None:
    frame = generator.gi_frame.f_locals["self"]
    pairs = next((each for each in gc.get_referents(generator) if type(each) is zip), None)
    if pairs is None or internals.rank(frame) != 2:
        return None
    labels, rows = _made_of(pairs)
    listed, (values,) = _listed(labels), _made_of(rows)
    if not listed or values.dtype.kind not in "biufO":
        return None
    # Without a number in it, a row might be taken for one of strings or of dates.
    has_numbers = any(isinstance(x, np.dtype) and x.kind in "biuf" for x in internals.dtypes(frame))
    return Rows(generator, pairs, listed[0]) if has_numbers else None
