"""Marks the allocations that Python will see, which NumPy must therefore make and own.

A side exit copies whatever other memory its frame state holds, so it is no reason to share.
"""

from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.ir import Function


def run(function: Function) -> None:
    allocs = [op for op in function.walk() if op.name == "alloc"]
    escaping = Aliases(function).escaping() if allocs else set()
    for alloc in allocs:
        alloc.attrs["shared"] = alloc in escaping
