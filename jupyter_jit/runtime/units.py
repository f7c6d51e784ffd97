"""A cell or a decorated function: code that was patched under one set of options."""

import platform
from types import CodeType
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.backends import cpu
from jupyter_jit.cpython import Entry, Program
from jupyter_jit.report import Reason, Report
from jupyter_jit.runtime import listings, reporting
from jupyter_jit.runtime.options import Options
from jupyter_jit.runtime.probes import Probe

_NO_GPU = Reason("no-gpu", "this release cannot use a GPU, so the CPU runs the code, under --fast")
_WORK = ("call", "call_unpacked", "binary")


class Unit:
    """`notices` are what the user should be told before the code runs. A cell has a `file`."""

    def __init__(self, name: str, options: Options, file: str | None = None) -> None:
        self.name = name
        self.file = file
        self.options = options
        self.threads = options.threads or cpu.default_threads()
        self.notices = [_NO_GPU] if options.target == "gpu" else []
        if not cpython.SUPPORTED:
            running = f"{platform.python_implementation()} {platform.python_version()}"
            text = f"{running} is not supported, so the code runs in Python"
            self.notices = [
                Reason("python-version", text, "use CPython 3.11 to 3.14, with the GIL")
            ]
        self._probes: dict[tuple[int, int], Probe] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Unit, (self.name, self.options)

    def patch(self, code: CodeType, *, top_level: bool = True) -> CodeType:
        """Returns the code with probes. Without `top_level`, only code nested in it gets them."""

        def make_probe(entry: Entry) -> Probe | None:
            program = entry.program
            if program.is_function:
                return self._probe(entry)
            # A statement's start is worth a probe for a loop that it may call, or for arrays.
            works = not program.loops and any(step.kind in _WORK for step in program.steps)
            return self._probe(entry) if top_level and (entry.loop or works) else None

        return cpython.patch(code, make_probe)

    def probe_inlined(self, entry: Entry) -> Probe:
        """Returns a probe for the code in which an inlined call is finished after an exit."""
        return self._probe(entry)

    def probe_at(self, program: Program, start: int) -> Probe:
        """Returns a probe for code that has been unpickled."""
        return self._probe(
            next(entry for entry in cpython.entries(program) if entry.start == start)
        )

    def _probe(self, entry: Entry) -> Probe:
        code, loop = id(entry.program.code), entry.loop
        if (code, entry.start) not in self._probes:
            outer = self._probes.get((code, loop.parent.header)) if loop and loop.parent else None
            self._probes[code, entry.start] = Probe(self, entry, outer)
        return self._probes[code, entry.start]

    def fingerprint(self) -> tuple[Any, ...]:
        """Returns something cheap that changes whenever the report does."""
        return tuple(probe.region.fingerprint() for probe in list(self._probes.values()))

    def report(self, ir: bool = False, asm: bool = False, within: CodeType | None = None) -> Report:
        """Returns the report on the whole unit, or on one function of it."""
        probes = list(self._probes.values())
        if within is not None:
            probes = list(reporting.probes_in(within))
        regions = reporting.describe_all(probes, ir=ir, asm=asm)
        name = self.name if within is None else within.co_qualname
        options, notices = vars(self.options).copy(), self.notices.copy()
        sources = listings.for_regions(regions, self.file if within is None else None)
        return Report(name, options, regions, notices, sources=sources)
