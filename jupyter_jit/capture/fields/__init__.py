"""Sparse fields: their cells, loops over the active ones, and their methods.

A rule returns None to leave a step to Python. `lifting.py` lifts fields, and `passes/levels.py`
lowers the operations that are emitted here.
"""

from jupyter_jit.capture.fields.accesses import get_item, set_item
from jupyter_jit.capture.fields.loops import (
    cell_at,
    is_visited,
    iterate,
    require_layouts,
    take_over,
)
from jupyter_jit.capture.fields.methods import FUNCTIONS, attribute, call_method

__all__ = [
    "FUNCTIONS",
    "attribute",
    "call_method",
    "cell_at",
    "get_item",
    "is_visited",
    "iterate",
    "require_layouts",
    "set_item",
    "take_over",
]
