"""Arrays: their elements, their views, and NumPy's operations on them whole.

An operation does not compute its result. It defines a `Lazy` array, whose elements are computed in
the loop that stores, assigns or reduces them, so a chain of operations is fused into one loop. A
short, fixed shape gives a `Small` array, whose elements are scalars. `virtual` has that machinery,
`nests` writes the loops, and `rules` gathers the tables of the other modules.
"""

from jupyter_jit.capture.arrays.model import dims
from jupyter_jit.capture.arrays.rules import (
    attribute,
    binary,
    call,
    call_method,
    get_item,
    has_rule,
    set_item,
    unary,
)
from jupyter_jit.capture.arrays.sorting import few_items, in_rising_order

__all__ = [
    "attribute",
    "binary",
    "call",
    "call_method",
    "dims",
    "few_items",
    "get_item",
    "has_rule",
    "in_rising_order",
    "set_item",
    "unary",
]
