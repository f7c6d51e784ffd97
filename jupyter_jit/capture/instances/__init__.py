"""Instances of the user's classes.

One is a `Ref` if it was there on entry, and its attributes are then places. It is an `Instance` if
native code holds it and works on its memory, and `Virtual` while nothing needs it to exist.
A rule that returns None has had no effect, and leaves its step to Python.
"""

from jupyter_jit.capture.instances.aliasing import hold_crowded, keep_apart
from jupyter_jit.capture.instances.attributes import get_attr, items_of, set_attr
from jupyter_jit.capture.instances.classes import is_instance
from jupyter_jit.capture.instances.comparing import (
    of_tuples,
    place_for,
    place_for_last,
    position,
    truth_of,
)
from jupyter_jit.capture.instances.functions import FUNCTIONS, call, proxy
from jupyter_jit.capture.instances.making import construct, hand_over
from jupyter_jit.capture.instances.special import (
    binary,
    bound,
    contains,
    identical,
    iterator,
    method,
    truth,
)

__all__ = [
    "FUNCTIONS",
    "binary",
    "bound",
    "call",
    "construct",
    "contains",
    "get_attr",
    "hand_over",
    "hold_crowded",
    "identical",
    "is_instance",
    "items_of",
    "iterator",
    "keep_apart",
    "method",
    "of_tuples",
    "place_for",
    "place_for_last",
    "position",
    "proxy",
    "set_attr",
    "truth",
    "truth_of",
]
