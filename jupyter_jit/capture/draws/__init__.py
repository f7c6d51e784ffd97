"""Calls that draw random numbers, from `random` and from NumPy's two kinds of generator.

The state stays in the user's generator, so whatever Python does to it in between needs no care. A
draw is a side effect: all that can fail is checked before it, and Python then makes the call.
"""

from jupyter_jit.capture.draws.rules import call, is_draw

__all__ = ["call", "is_draw"]
