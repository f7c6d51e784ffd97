"""Interprets bytecode over symbolic frames, and writes typed IR.

`region` drives it. `control` follows jumps and `steps` all else, through the rules in `operators`,
`members`, `calls`, `functions`, `aggregates`, `arrays`, `objects`, `iterators` and `numbers`. What
has no rule is `opaque`. `symbols`, `forms` and `frames` are the data, which `inputs` makes from
Python's values, and `rebuilding` and `resuming` turn back into them. `ledger` tracks which arrays
need memory, and `guesses` what values are likely to be.
"""

from jupyter_jit.capture.knowledge import Call, Captured, Experience
from jupyter_jit.capture.libraries import is_library_file
from jupyter_jit.capture.region import assigned_names, capture
from jupyter_jit.capture.resuming import exit_function

__all__ = [
    "Call",
    "Captured",
    "Experience",
    "assigned_names",
    "capture",
    "exit_function",
    "is_library_file",
]
