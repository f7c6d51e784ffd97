"""A cell or a decorated function: code that was patched under one set of options."""

import platform
from dataclasses import replace
from types import CodeType
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.backends import cpu, cuda
from jupyter_jit.cpython import Entry, Program
from jupyter_jit.report import Reason, Report
from jupyter_jit.runtime import field_facts, listings, notices, reporting
from jupyter_jit.runtime.notices import Announcer
from jupyter_jit.runtime.options import Options, StrictError
from jupyter_jit.runtime.probes import Probe
from jupyter_jit.runtime.workshops import workshop

_WORK = ("call", "call_unpacked", "binary")

cpu.show_numba(cpython.original)


class Unit:
    """`notices` are what the user should be told about how the code runs. A cell has a `file`."""

    def __init__(
        self,
        name: str,
        options: Options,
        file: str | None = None,
        announce: Announcer = notices.announce,
    ) -> None:
        self.name = name
        self.file = file
        self.options = options
        self.threads = options.threads or cpu.default_threads()
        self.notices: list[Reason] = []
        self._announce = announce
        self._probes: dict[tuple[int, int], Probe] = {}
        if not cpython.SUPPORTED:
            running = f"{platform.python_implementation()} {platform.python_version()}"
            text = f"{running} is not supported, so the code runs in Python"
            self.notify(Reason("python-version", text, "use CPython 3.11 to 3.14, with the GIL"))
        elif options.target == "gpu":
            self._look_for_a_gpu()

    def _look_for_a_gpu(self) -> None:
        try:
            cuda.find()
        except cuda.Unavailable as missing:
            if error := self.refuse(missing.reason):
                raise error from None

    def notify(self, notice: Reason) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
        if not self.options.quiet:
            self._announce(notice)

    def refuse(self, lack: Reason) -> StrictError | None:
        """Says what keeps the GPU from running the code, or under `strict` returns the error."""
        if self.insists_on_gpu:
            return StrictError(f"{lack.text} ({lack.remedy})")
        if self.options.target == "gpu":
            self.notify(replace(lack, text=f"{lack.text}, so the CPU runs the code, under --fast"))
        elif lack not in self.notices:
            self.notices.append(lack)
        return None

    @property
    def insists_on_gpu(self) -> bool:
        return self.options.strict and self.options.target == "gpu"

    def hire(self) -> None:
        """Starts the threads that parallel code may use."""
        if self.threads > cpu.reserved():
            workshop.hire(self.threads)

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

    def report(
        self,
        ir: bool = False,
        asm: bool = False,
        within: CodeType | None = None,
        cuda: bool = False,
    ) -> Report:
        """Returns the report on the whole unit, or on one function of it."""
        probes = list(self._probes.values())
        if within is not None:
            probes = list(reporting.probes_in(within))
        regions = reporting.describe_all(probes, ir=ir, asm=asm, cuda=cuda)
        name = self.name if within is None else within.co_qualname
        options, told = vars(self.options).copy(), self.notices.copy()
        sources = listings.for_regions(regions, self.file if within is None else None)
        layouts, meshes = field_facts.layouts(
            v for probe in probes for v in probe.region.variants.copy()
        )
        return Report(name, options, regions, told, sources=sources, layouts=layouts, meshes=meshes)
