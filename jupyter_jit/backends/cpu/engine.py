"""LLVM text to machine code, through Numba's JIT engine and its choice of target."""

import ctypes
import marshal
import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import resources
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba
from numba import config
from numba.core.codegen import JITCPUCodegen, get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

from jupyter_jit.backends.cpu import symbols
from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.cache import Entry

Meanwhile = Callable[[], AbstractContextManager[None]]
"""Encloses the few long calls of LLVM, during which the GIL is free."""

_SUPPORT_FILES = (
    "run.ll",
    "arrays.ll",
    "memory.ll",
    "floats.ll",
    "pool.ll",
    "threads.ll",
    "sweeps.ll",
    "contests.ll",
)


# Our own passes have hoisted, unrolled and vectorised, so LLVM has only to tidy up. Its usual
# pipeline takes six times as long, for code that is no faster.
_PASSES = (
    "always_inliner",
    "sroa",
    "simplify_cfg",
    "instruction_combine",
    "jump_threading",
    "instruction_combine",
    "simplify_cfg",
    "aggressive_dce",
)
# `new_gvn` ends the process if it has not settled in a hundred rounds, as on a hundred loops in a
# row. So it sees only the library's functions, whose shape is fixed, before they are inlined.
_LIBRARY_PASSES = "sroa", "instruction_combine", "new_gvn"
# With this, it may never settle on a tag that nested loops pass round.
llvm.set_option("", "-enable-phi-of-ops=false")

LONG_LOOP = "; has a long loop"
"""A module's first line, if LLVM should hoist nothing out of its loops.

It would take every constant out, and then seek a register for it in each block. In a long loop that
takes quadratic time, and finds none.
"""


class _ModulePasses(llvm.ModulePassManager):  # type: ignore[misc]
    """llvmlite's own inherits a `_dispose` that does nothing, and leaks its passes."""

    _dispose = llvm.newpassmanagers.NewPassManager._dispose


class _FunctionPasses(llvm.FunctionPassManager):  # type: ignore[misc]
    _dispose = llvm.newpassmanagers.NewPassManager._dispose


class UnlinkedError(Exception):
    """The code calls a routine of ours that this process has not linked."""


@cache
def _compiler() -> JITCPUCodegen:
    with global_compiler_lock:
        return JITCPUCodegen("jupyter_jit")


@cache
def target() -> tuple[object, ...]:
    """Returns all that machine code depends on, besides its text."""
    versions = numba.__version__, llvmlite.__version__, llvm.llvm_version_info
    return *_compiler().magic_tuple(), int(config.OPT), *versions


@contextmanager
def _parsed(source: str) -> Iterator[tuple[llvm.ModuleRef, Callable[[], None]]]:
    """Yields a module, and what optimises it.

    The module has a context of its own, since a context keeps every constant that it sees.
    """
    with (
        global_compiler_lock,
        llvm.create_context() as context,
        llvm.parse_assembly(source, context) as module,
        _pipeline(_ModulePasses(), _PASSES) as optimise,
        _sparing_effort() if source.startswith(LONG_LOOP) else nullcontext(),
    ):
        module.triple = llvm.get_process_triple()
        module.data_layout = str(_compiler().target_data)
        module.verify()
        for function in module.functions:
            if function.name.startswith("library "):
                with _pipeline(_FunctionPasses(), _LIBRARY_PASSES) as tidy:
                    tidy(function)
        yield module, lambda: optimise(module)


@contextmanager
def _pipeline(passes: Any, names: Iterable[str]) -> Iterator[Callable[[object], None]]:
    """Yields what runs these passes. It serves once, since its builder keeps each run's hooks."""
    with (
        passes,
        llvm.create_pipeline_tuning_options() as options,
        llvm.create_pass_builder(_compiler()._tm, options) as builder,
    ):
        for name in names:
            getattr(passes, f"add_{name}_pass")()
        yield lambda code: passes.run(code, builder)


@contextmanager
def _sparing_effort() -> Iterator[None]:
    """Numba shares these options, so they go back to LLVM's defaults."""
    llvm.set_option("", "-disable-machine-licm=true")
    llvm.set_option("", "-grow-region-complexity-budget=100")
    try:
        yield
    finally:
        llvm.set_option("", "-disable-machine-licm=false")
        llvm.set_option("", "-grow-region-complexity-budget=10000")


def _compile(source: str, meanwhile: Meanwhile) -> tuple[bytes, list[str]]:
    """Returns an object file, and the names that it leaves to be bound."""
    with _parsed(source) as (module, optimise):
        with meanwhile():
            optimise()
            image = _compiler()._tm.emit_object(module)
        values = (*module.functions, *module.global_variables)
        return image, [value.name for value in values if value.is_declaration]


class MachineCode:
    """A linked module. It has an engine of its own, so its memory is freed with it.

    It `is_new` unless the cache had it. So its `source` should name addresses, not hold them.
    """

    def __init__(self, source: str, meanwhile: Meanwhile = nullcontext) -> None:
        self.source = source
        entry = Entry("object", target(), source)
        stored = entry.read()
        self.is_new = stored is None
        image, imports = _compile(source, meanwhile) if stored is None else marshal.loads(stored)
        if self.is_new:
            entry.write(marshal.dumps((image, imports)))
        with global_compiler_lock:
            for name in imports:
                if address := symbols.address(name):
                    llvm.add_symbol(name, address)
                elif name.startswith("jj_") and not llvm.address_of_symbol(name):
                    raise UnlinkedError(name)
            self._engine = JITCPUCodegen("jupyter_jit")._engine._ee
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(image))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with global_compiler_lock:
            return int(self._engine.get_global_value_address(name))

    def publish(self, names: Iterable[str]) -> None:
        """Makes these functions known to all later code, and so never frees them."""
        for name in names:
            llvm.add_symbol(name, self.address(name))
        # Other threads may still be inside them when the interpreter shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))

    def llvm(self) -> str:
        with _parsed(self.source) as (module, optimise):
            optimise()
            return str(module)

    def assembly(self) -> str:
        with _parsed(self.source) as (module, optimise):
            optimise()
            return str(_compiler()._tm.emit_assembly(module))


# A child would find the lock taken, and LLVM half way, by a thread that it does not have.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@cache
def features() -> frozenset[str]:
    """The host's instruction set extensions, less those that Numba has been told to avoid."""
    listed = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return frozenset(name[1:] for name in listed.split(",") if name.startswith("+"))


def has_fma() -> bool:
    """Whether a multiply and an add can be one instruction, with one rounding."""
    return "fma" in features() or platform.machine().lower() in ("arm64", "aarch64")


def vector_bits() -> int:
    return 512 if "avx512f" in features() else 256 if "avx" in features() else 128


@cache
def _support_text() -> str:
    folder = resources.files(__package__) / "support"
    text = "\n".join((folder / name).read_text(encoding="utf-8") for name in _SUPPORT_FILES)
    text = text.replace("declare i64 @jj.clock()", symbols.CLOCK_ADAPTER)
    fields = iter(range(len(text)))

    def access(match: re.Match[str]) -> str:
        result, verb, typed, record, field = match.groups()
        at = f"%field.{next(fields)}"
        address = f"{at} = getelementptr i8, ptr {record}, i64 {CONSTANTS[field]}\n  "
        return address + (
            f"{result}load {typed}, ptr {at}" if verb == "get" else f"store {typed}, ptr {at}"
        )

    text = re.sub(
        r"(%\S+ = )?\b(get|put) (\w+(?: \S+(?=, [%@]))?),? ([%@]\S+), (\w+\.\w+)", access, text
    )
    return re.sub(r"\$(\w+(?:\.[a-z_]+)?)", lambda match: str(CONSTANTS[match[1]]), text)


@cache
def declarations() -> dict[str, str]:
    """Returns a declaration for each function that the support library defines."""
    defined = re.findall(r"^define (\w+ @(jj_\w+)\(.*) \{", _support_text(), re.MULTILINE)
    return {name: f"declare {head} nounwind" for head, name in defined}


@cache
def support() -> MachineCode:
    """Links the support library, once, and makes its functions known to all later code."""
    code = MachineCode(_support_text())
    code.publish(declarations())
    return code
