"""The GPU back end: writes CUDA C++ for an offloaded region, and runs it through CuPy.

`program` is the way in. `kernels`, `spreads`, `statements` and `scalars` write source, on top of
`support.cuh`. `host` runs the code between the kernels, `queue` launches them, and `memory` keeps
arrays on the device. Only `device` knows CuPy.
"""

from jupyter_jit.backends.cuda.device import (
    NO_ROOM,
    Device,
    Unavailable,
    find,
    is_array,
    is_present,
    lacks_memory,
)
from jupyter_jit.backends.cuda.host import Host, Run
from jupyter_jit.backends.cuda.program import Program, one_file
from jupyter_jit.backends.cuda.scalars import objection
from jupyter_jit.backends.cuda.usage import Usage

__all__ = [
    "NO_ROOM",
    "Device",
    "Host",
    "Program",
    "Run",
    "Unavailable",
    "Usage",
    "find",
    "is_array",
    "is_present",
    "lacks_memory",
    "objection",
    "one_file",
]
