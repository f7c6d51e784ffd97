"""The CPU back end: writes LLVM IR for a region, and links it with Numba's JIT engine.

`entry` is the way in. `lowering` walks blocks, with the rules in `scalars`, `arrays` and `objects`;
`loops`, `vectors`, `parallel` and `sweeps` are the ways to run a loop. What no region needs a copy
of is in `support/`.
"""

from jupyter_jit.backends.cpu.draws import is_faithful
from jupyter_jit.backends.cpu.engine import Meanwhile, UnlinkedError, support, target
from jupyter_jit.backends.cpu.entry import Executable, UnsupportedError
from jupyter_jit.backends.cpu.neighbours import show_numba
from jupyter_jit.backends.cpu.pool import default_threads, reserve, reserved

__all__ = [
    "Executable",
    "Meanwhile",
    "UnlinkedError",
    "UnsupportedError",
    "default_threads",
    "is_faithful",
    "reserve",
    "reserved",
    "show_numba",
    "support",
    "target",
]
