"""Python ints that do not fit in an i64, as hashes and modular products make them.

A masked value is a `Long`. Arithmetic on the way to a mask or a remainder is a `Formula`, which is
worked out only when the mask says how little of it matters. `model` reads both, and `rules` has the
operators.
"""

from jupyter_jit.capture.longs.model import as_element, as_word, is_wide, truth
from jupyter_jit.capture.longs.rules import binary, call, unary

__all__ = ["as_element", "as_word", "binary", "call", "is_wide", "truth", "unary"]
