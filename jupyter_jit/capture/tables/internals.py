"""What guards ask of a DataFrame or a Series. It is here that pandas 3's private names are used.

The public ways to a column take longer than a short loop does, and count as a reference to its
memory, after which pandas would copy it for the next write.
"""

import sys
from typing import Any

import numpy as np

_LABELS = (int, float, np.int64, np.int32, np.float64)


def rank(table: Any) -> int:
    """Returns 1 for a Series, 2 for a DataFrame, and 0 for all else, their subclasses included."""
    pandas, cls = sys.modules.get("pandas"), type(table)
    if not str(getattr(pandas, "__version__", "")).startswith("3."):
        return 0
    assert pandas
    if cls is not pandas.DataFrame and cls is not pandas.Series:
        return 0
    return 0 if pandas._config.config._global_config["future"].get("python_scalars") else table.ndim


def is_range(labels: Any) -> bool:
    return type(labels) is sys.modules["pandas"].RangeIndex


def position_of(labels: Any, label: Any) -> int | None:
    """Returns where a label is, if that is one place, and no parsing is needed to find it."""
    pandas, kind, cls = sys.modules["pandas"], type(labels), type(label)
    if kind is pandas.DatetimeIndex:
        is_plain = cls is pandas.Timestamp
    else:
        is_plain = (cls is str or cls in _LABELS) and kind in (pandas.Index, pandas.RangeIndex)
    if not (is_plain and labels.is_unique):
        return None
    try:
        return int(labels.get_loc(label))
    except (KeyError, OverflowError):
        return None


def position_at(labels: Any, index: Any) -> int | None:
    """The same for an index, which may count from the end."""
    return int(index) % len(labels) if -len(labels) <= index < len(labels) else None


def shows_label(table: Any, name: str) -> bool:
    """Whether `table.name` means `table[name]`."""
    cls = type(table)
    is_taken = hasattr(cls, name) or name in vars(table) or name in cls._internal_names_set
    return not is_taken and table._info_axis._can_hold_identifiers_and_holds_name(name)


def attribute_of_row(labels: Any, name: str) -> int | None:
    """Returns the position of `row.name` in any row that has these labels."""
    cls = sys.modules["pandas"].Series
    is_taken = hasattr(cls, name) or name in cls._internal_names_set or name.startswith("_")
    is_label = not is_taken and labels._can_hold_identifiers_and_holds_name(name)
    return position_of(labels, name) if is_label else None


def _block(table: Any, column: int | None) -> Any:
    manager = table._mgr
    return manager.blocks[0 if column is None else manager.blknos[column]]


def store(table: Any, column: int | None) -> Any:
    """Returns an object that stays the same for as long as a column stays where it is."""
    return _block(table, column).values


def values(table: Any, column: int | None) -> Any:
    """Returns an array of NumPy's, or one of pandas' own. A Series has the column None."""
    return table._values if column is None else table._mgr.iget_values(column)


def is_unshared(table: Any, column: int | None) -> bool:
    """Whether pandas would write in place, because nothing else needs the old values."""
    return not _block(table, column).refs.has_reference()


def are_apart(table: Any, column: int | None, other: int | None) -> bool:
    """Whether a reference to one column would leave pandas free to write to the other in place."""
    return _block(table, column) is not _block(table, other)


def copies_rows(frame: Any) -> bool:
    return not frame._mgr.is_single_block


def bare(values: Any) -> Any:
    """Returns something with the same elements, which is sooner asked for them."""
    is_wrapped = type(values) is sys.modules["pandas"].arrays.StringArray
    return values._ndarray if is_wrapped else values


def matrix(frame: Any) -> Any:
    """Returns `frame.values`, if that is a view of numbers."""
    is_view = frame._mgr.is_single_block and type(store(frame, 0)) is np.ndarray
    return frame.values if is_view else None


def takes_words(values: Any) -> bool:
    return bool(values.dtype == object) or type(values) is sys.modules["pandas"].arrays.StringArray


def unshared_values(table: Any, column: int) -> Any:
    return values(table, column) if is_unshared(table, column) else None


def label_values(labels: Any) -> Any:
    """Returns something that gives the same items as an index does, sooner."""
    return labels._values if type(labels) is sys.modules["pandas"].Index else labels


def dtypes(frame: Any) -> list[Any]:
    blocks = frame._mgr.blocks
    return [blocks[number].dtype for number in frame._mgr.blknos.tolist()]


def row_dtype(frame: Any) -> Any:
    """Returns the dtype of `frame.iloc[i]`."""
    kinds = [block.dtype for block in frame._mgr.blocks]
    return sys.modules["pandas"].core.dtypes.cast.find_common_type(kinds) if kinds else None


def row_at(frame: Any, position: int, numbers: tuple[Any, ...]) -> Any:
    """Returns `frame.iloc[position]` as it was when it had these numbers, wherever not None."""
    row = frame.iloc[position].copy()
    return refilled(row, numbers)


def refilled(row: Any, numbers: tuple[Any, ...]) -> Any:
    for column, number in enumerate(numbers):
        if number is not None:
            row._values[column] = number
    return row


def share(row: Any, frame: Any) -> Any:
    """Has a row count as a reference to its frame's memory, where `iterrows` would."""
    if frame._mgr.is_single_block:
        row._mgr.add_references(frame._mgr)
    return row


def array_behind(owner: Any) -> Any:
    """Returns what the generator of an index or of one of pandas' arrays goes over."""
    return owner._range if is_range(owner) else owner


def test_of(function: Any) -> str | None:
    """Returns "isna" or "notna", if this is one of those functions."""
    pandas = sys.modules.get("pandas") if function is not None else None
    return next(
        (name for name in ("isna", "notna") if pandas and function is getattr(pandas, name, None)),
        None,
    )


def unit_of(dates: Any) -> str | None:
    """Returns the unit of an array or index of dates that have no time zone."""
    pandas = sys.modules["pandas"]
    are_dates = type(dates) in (pandas.DatetimeIndex, pandas.arrays.DatetimeArray)
    return dates.unit if are_dates and dates.tz is None else None


def unit_of_first(objects: Any) -> str | None:
    """The same for the first of an array of objects."""
    return _unit(objects[0]) if type(objects) is np.ndarray and len(objects) else None


def _unit(date: Any) -> str | None:
    return date.unit if type(date) is sys.modules["pandas"].Timestamp and date.tz is None else None


def ticks_at(objects: Any, key: tuple[int, str]) -> int | None:
    position, unit = key
    return objects[position]._value if _unit(objects[position]) == unit else None


def timestamp(ticks: int, unit: Any) -> Any:
    return sys.modules["pandas"].Timestamp(np.int64(ticks).view(f"datetime64[{unit}]"))
