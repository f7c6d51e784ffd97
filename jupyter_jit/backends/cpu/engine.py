"""LLVM text to machine code, through Numba's JIT engine and its choice of target."""

import ctypes
import platform
import re
from collections.abc import Iterable
from functools import cache
from importlib import resources

import llvmlite.binding as llvm
from numba import config
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen, get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

from jupyter_jit.backends.cpu import symbols
from jupyter_jit.backends.cpu.layout import CONSTANTS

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
    "new_gvn",
    "jump_threading",
    "instruction_combine",
    "simplify_cfg",
    "aggressive_dce",
)
# With this, `new_gvn` may never settle on a tag that nested loops pass round, and then it aborts.
llvm.set_option("", "-enable-phi-of-ops=false")


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Numba's library, with our passes for its three rounds of them."""

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes = llvm.create_new_module_pass_manager()
        for name in _PASSES:
            getattr(passes, f"add_{name}_pass")()
        options = llvm.create_pipeline_tuning_options()
        passes.run(self._final_module, llvm.create_pass_builder(self._codegen._tm, options))


class _Codegen(JITCPUCodegen):  # type: ignore[misc]
    _library_class = _Library


class MachineCode:
    """A linked module. It has an engine of its own, so its memory is freed with it."""

    def __init__(self, text: str) -> None:
        with global_compiler_lock:
            self._library = _Codegen("jupyter_jit").create_library("region")
            module = llvm.parse_assembly(text)
            module.triple = llvm.get_process_triple()
            module.verify()
            for value in (*module.functions, *module.global_variables):
                if value.is_declaration and (address := symbols.address(value.name)):
                    llvm.add_symbol(value.name, address)
            self._library.add_llvm_module(module)
            self._library.finalize()

    def address(self, name: str) -> int:
        return int(self._library.get_pointer_to_function(name))

    def publish(self, names: Iterable[str]) -> None:
        """Makes these functions known to all later code, and so never frees them."""
        for name in names:
            llvm.add_symbol(name, self.address(name))
        # Other threads may still be inside them when the interpreter shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))

    def llvm(self) -> str:
        with global_compiler_lock:
            return str(self._library.get_llvm_str())

    def assembly(self) -> str:
        with global_compiler_lock:
            # Emitting it lowers a module in place, and ours has been lowered already.
            copy = llvm.parse_assembly(self.llvm())
            return str(self._library.codegen._tm.emit_assembly(copy))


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
