"""Gets machine code for optimised IR, compiling each text only once."""

from typing import Any, Protocol
from weakref import WeakValueDictionary

from jupyter_jit import cpython
from jupyter_jit.backends import cpu
from jupyter_jit.ir import Function
from jupyter_jit.ir.text import to_text
from jupyter_jit.runtime import interrupts
from jupyter_jit.runtime.counters import counters


class Runnable(Protocol):
    """Machine code, or the evaluator in its place. See `cpu.Executable`."""

    def run(self, arguments: tuple[Any, ...], /) -> Any: ...


# By the IR's text, so code that has only moved to another line is not compiled again.
_executables: WeakValueDictionary[str, cpu.Executable] = WeakValueDictionary()


def prepare() -> None:
    """Does now what the first compilation would have to do for all the others."""
    if cpython.SUPPORTED:
        with interrupts.held():
            cpu.support()


def link(function: Function) -> Runnable:
    key = to_text(function, spans=False)
    # LLVM calls back into Python, where an interrupt would be lost.
    with interrupts.held():
        executable = _executables.get(key)
        if executable is None:
            executable = _executables[key] = cpu.Executable(function)
            counters.compilations += 1
    return executable
