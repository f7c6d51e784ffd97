"""A region as captured under one set of guards, and what has become of it since."""

import ast
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from types import CodeType
from typing import Any

from jupyter_jit import passes
from jupyter_jit.backends import cpu, cuda
from jupyter_jit.capture import Call, Captured, exit_function
from jupyter_jit.cpython import Entry
from jupyter_jit.guards import Failure, Source
from jupyter_jit.ir import Function, Op, clone
from jupyter_jit.limits import Deadline
from jupyter_jit.report import Reduction, Stop, Timing
from jupyter_jit.report.activity import Stage
from jupyter_jit.runtime.linking import Runnable, Saved, link
from jupyter_jit.runtime.offloading import Offload
from jupyter_jit.runtime.scouting import Scout


class Variant:
    """With no `code`, it is `declined`, and its guards say when not to try again."""

    def __init__(self, captured: Captured, entry: Entry, trigger: str | None) -> None:
        self.captured = captured
        self.entry = entry
        self.trigger = trigger
        self.declined: Stop | None = captured.declined
        self.code: Runnable | None = None
        self.offload: Offload | None = None
        self.scout: Scout | None = None
        # The source that says which of NumPy's warnings are wanted.
        self.reported: Source | None = None
        self.seconds: dict[str, float] = {}
        self.runs = self.threads = self.nanoseconds = 0
        # For the report: the file that it was captured from, the guard that failed and whose that
        # was, the hits that were not `runs`, and the IR before the passes.
        self.file = entry.program.code.co_filename
        self.failure: tuple[Failure, Variant] | None = None
        self.idle_hits = 0
        self.stage: Stage = "capture"
        self.unoptimised: Function | None = None
        self.reductions: dict[Op, tuple[Reduction, ...]] = {}
        # The tokens of the sparse fields' trees, and of the meshes, that it last ran on.
        self.trees: list[int] = []
        self.exits: Counter[int] = Counter()
        # How often it was set aside for not paying, and the calls that its trial hardly saw.
        self.rests = 0
        self.rare_calls: frozenset[Any] = frozenset()
        # When each lost bet or surprise first came, and the seconds of native code until then.
        self.first_losses: dict[int, tuple[float, float]] = {}
        # Stale code is still right, but enough has been learnt since to capture it anew.
        self.stale = False
        self.leaves: dict[int, Callable[..., Any]] = {}
        self.ends = frozenset(
            n for n, cause in enumerate(captured.causes) if cause.reason.kind == "finished"
        )

    @cached_property
    def saved(self) -> Saved:
        return Saved(self.captured.function)

    def compile(self, meanwhile: cpu.Meanwhile = nullcontext) -> None:
        function, start = self.captured.function, time.perf_counter()
        self.stage, self.unoptimised = "passes", clone(function)
        if self.captured.is_for_gpu and cuda.is_present():
            self.offload = Offload(self.captured, self.unoptimised)
        saved, optimised = self.saved, time.perf_counter()
        self.code = saved.restore()
        if not self.code:
            deadline = Deadline(self.captured.seconds)
            passes.optimise(function, lambda *_: deadline.check())
            self.stage, optimised = "compile", time.perf_counter()
            self.code = saved.keep(link(function, meanwhile))
        self.seconds.update(passes=optimised - start, compile=time.perf_counter() - optimised)

    def optimise(
        self, function: Function, observe: Callable[[str, Function], None] | None = None
    ) -> None:
        """The report calls this again, on a copy, to show each pass."""
        (self.offload.optimise if self.offload else passes.optimise)(function, observe)

    @property
    def machine(self) -> cpu.Executable | None:
        return self.code if isinstance(self.code, cpu.Executable) else None

    @property
    def timing(self) -> Timing:
        timing = Timing(**self.seconds, native=self.nanoseconds / 1e9)
        if usage := self.offload and self.offload.usage:
            timing += Timing(compile=usage.compile, kernel=usage.kernel, transfer=usage.transfer)
        return timing

    @property
    def is_parallel(self) -> bool:
        return isinstance(self.code, cpu.Executable) and self.code.is_parallel

    def leave(self, point: int) -> Callable[..., Any]:
        """Returns an exit's function. Few are ever taken, so each is made when it first is."""
        return self.leaves.setdefault(point, exit_function(self.captured, self.entry, point))

    @cached_property
    def changed(self) -> Callable[[list[Any]], bool]:
        return self.captured.assumptions.changed("variant.stale", variant=self)

    @cached_property
    def operations(self) -> set[str]:
        return {op.name for op in self.captured.function.walk()}

    @cached_property
    def sites(self) -> list[CodeType]:
        return [_compile_site(call) for call in self.captured.calls]


def _compile_site(call: Call) -> CodeType:
    """Compiles an opaque call so that it seems to be on the user's line, in their function."""
    tree = ast.parse(call.text)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.lineno = node.end_lineno = call.stop.span.line  # type: ignore[attr-defined]
            node.col_offset = node.end_col_offset = 0  # type: ignore[attr-defined]
    code = next(c for c in compile(tree, "", "exec").co_consts if isinstance(c, CodeType))
    original = call.scope.program.code
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)
