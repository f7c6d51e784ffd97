"""pandas: the elements of a DataFrame or Series that was there on entry, and loops over its rows.

A column is the array that pandas keeps it in. What lies on the way to an element, such as `df["x"]`
and `df["x"].iloc`, is a `Part`, which is never made unless Python gets to see it. A rule returns
None to leave a step to pandas.
"""

from jupyter_jit.capture.tables.rows import item_at, items_of, take_over
from jupyter_jit.capture.tables.rules import (
    attribute,
    call,
    get_item,
    is_table,
    is_test,
    iterate,
    length,
    set_item,
)
from jupyter_jit.capture.tables.walks import describe

__all__ = [
    "attribute",
    "call",
    "describe",
    "get_item",
    "is_table",
    "is_test",
    "item_at",
    "items_of",
    "iterate",
    "length",
    "set_item",
    "take_over",
]
