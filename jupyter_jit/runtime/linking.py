"""Gets machine code for IR, and does no work that this process or an earlier one has done."""

import pickle
import sys
from contextlib import nullcontext
from typing import Any, Protocol
from weakref import WeakValueDictionary

from jupyter_jit import cache, cpython, passes
from jupyter_jit.backends import cpu
from jupyter_jit.ir import Function, clone_ops
from jupyter_jit.ir.text import to_text
from jupyter_jit.limits import limits
from jupyter_jit.report import Span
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


def link(function: Function, meanwhile: cpu.Meanwhile = nullcontext) -> cpu.Executable:
    """Returns the code for optimised IR."""
    key = to_text(function, spans=False)
    # LLVM calls back into Python, where an interrupt would be lost.
    with interrupts.held():
        executable = _executables.get(key)
        if executable is None:
            executable = _executables[key] = _counted(cpu.Executable(function, None, meanwhile))
    return executable


def _counted(executable: cpu.Executable) -> cpu.Executable:
    counters.compilations += executable.code.is_new
    return executable


def build(function: Function) -> Runnable:
    """Optimises a function in place, and returns its code."""
    saved = Saved(function)
    if code := saved.restore():
        return code
    passes.optimise(function)
    return saved.keep(link(function))


class Saved:
    """The cache's entry for captured IR: what the passes and the back end made of it.

    That IR has all that was inlined and assumed, so its text is the key. Only the names of files
    are left out, since a cell gets another in each kernel.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._files = list(dict.fromkeys(op.span.file for op in function.walk()))
        text = to_text(function)
        for number, file in enumerate(self._files):
            text = text.replace(f"  @ {file!r}:", f"  @ {number}:")
        self._entry = cache.Entry("passes", cpu.target(), limits.key, _libraries(function), text)

    @property
    def exists(self) -> bool:
        return self._entry.read() is not None

    def restore(self) -> cpu.Executable | None:
        """If there is code, also changes the function as the passes did."""
        stored = self._entry.read()
        if stored is None:
            return None
        optimised, files, source = pickle.loads(stored)
        with interrupts.held():
            try:
                executable = _counted(cpu.Executable(optimised, source))
            except cpu.UnlinkedError:
                return None  # Lowering links what the code calls.
        body, renamed = self._function.body, dict(zip(files, self._files, strict=True))
        body.ops = clone_ops(
            optimised.body.ops, dict(zip(optimised.body.params, body.params, strict=True))
        )
        for op in body.walk():
            op.span = Span(renamed.get(op.span.file, op.span.file), op.span.line)
        return executable

    def keep(self, executable: cpu.Executable) -> cpu.Executable:
        """Is called once the function has been optimised."""
        try:
            stored = pickle.dumps((self._function, self._files, executable.code.source))
        except RecursionError:
            return executable
        self._entry.write(stored)
        return executable


def _libraries(function: Function) -> list[tuple[str, object]]:
    """Returns the versions of those whose ufuncs the passes may call on constants."""
    names = {op.attrs["name"].partition(".")[0] for op in function.walk() if op.name == "ufunc"}
    return [(name, getattr(sys.modules.get(name), "__version__", None)) for name in sorted(names)]
