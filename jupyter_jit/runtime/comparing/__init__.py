"""Runs one call as plain Python and compiled, and says how the two compare.

`inputs` finds all that the call can reach, `copies` gives each run its own copy of that, `runs`
makes and times the runs in `isolation`, and `agreement` compares what they did.
"""

from jupyter_jit.runtime.comparing.copies import UncopyableError
from jupyter_jit.runtime.comparing.runs import compare

__all__ = ["UncopyableError", "compare"]
