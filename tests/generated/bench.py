"""Runs one program in Python and in every mode of the compiler, and compares the outcomes."""

from collections import Counter
from contextlib import contextmanager

import pytest

from jupyter_jit.backends.cpu import jobs, parallel
from jupyter_jit.runtime import (
    Options,
    Unit,
    hotness,
    linking,
    paying,
    regions,
    resting,
    stats,
    trials,
    variants,
)
from tests.generated.engines import STAGES, Switch
from tests.generated.outcomes import difference, outcome


class Bench:
    """`tally` counts the runs in each mode."""

    most_threads = 3

    def __init__(self, program):
        self.program = program
        self.expected = outcome(program)
        self.tally = Counter()
        self.variants = []
        self.mode = None
        self.used = {}
        self._passed = 0

    @property
    def switches(self):
        return [variant.code for variant in self.variants]

    def run(self, mode, threads=1, exiting=""):
        self.mode, self.used, self._passed = mode, {}, 0
        unit = Unit("generated", Options(threads=threads, eager=self.program.delay is None))
        before = stats()
        actual = outcome(self.program, unit.patch)
        where = f"in mode {mode} on {threads} thread(s){exiting}"
        problems = (region.problem for region in regions._regions.values() if region.problem)
        assert stats()["internal_errors"] == before["internal_errors"], (
            f"{where}: {[problem.reason.text[-1000:] for problem in problems]}"
        )
        wrong = difference(self.expected, actual)
        assert not wrong, f"{where}: {wrong}"
        kind = "evaluated" if mode in STAGES else mode
        self.tally[f"{kind}, exit forced" if exiting else kind] += 1
        self.tally["native runs"] += stats()["native_runs"] - before["native_runs"]

    def run_with_exits(self, mode):
        """Forces an exit at each point that is reached, on its first visit and on a late one."""
        for switch in self.switches:
            if mode in switch.engines:
                _clear(switch.engines[mode])
        self.run(mode)
        visited = [(engine, [-count for count in engine.counts]) for engine in self.used]
        for engine, visits in visited:
            for point, count in enumerate(visits):
                for visit in sorted({1, count - point % 2} - {0}) if count else ():
                    _clear(engine)
                    engine.counts[point] = visit
                    self.run(mode, exiting=f", leaving at visit {visit} of point {point}")
            _clear(engine)

    def run_stages(self):
        """Skips a pass that changed nothing."""
        for stage in STAGES:
            if stage == "capture" or any(stage in each.changed_by for each in self.switches):
                self.run(stage)

    def compile(self, variant):
        variant.code = Switch(variant.captured.function, self)
        self.variants.append(variant)

    def is_hot(self, probe):
        self._passed += 1
        return probe.region.heat >= 0 and self._passed > (self.program.delay or 0)


def _clear(engine):
    engine.counts[:] = [0] * len(engine.counts)


@contextmanager
def bench_for(program):
    """Within it, the clock decides nothing, and all that can be compiled is."""
    bench = Bench(program)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "_regions", type(regions._regions)())
        patch.setattr(variants.Variant, "compile", lambda variant, *_: bench.compile(variant))
        patch.setattr(hotness.Thermometer, "is_hot", lambda own: bench.is_hot(own.probe))
        patch.setattr(hotness.Thermometer, "_repays", lambda *_: True)
        patch.setattr(resting, "is_lull", lambda: False)
        patch.setattr(trials.Trial, "favours", lambda *_: True)
        patch.setattr(paying.Account, "is_overdrawn_by", lambda *_: False)
        # Even the shortest loop is then shared out, and no other test may meet such code.
        patch.setattr(parallel, "_WORTH_THREADS", 1)
        patch.setattr(jobs, "_WORTH_A_SWEEP", 1)
        patch.setattr(linking, "_executables", {})
        yield bench


def check_evaluated(bench):
    bench.run_stages()
    bench.run_with_exits(STAGES[0])
    bench.run_with_exits(STAGES[-1])


def check_native(bench):
    bench.run("native")
    bench.run("native", threads=2)
    bench.run_with_exits("counting")
    changes = {stage.split()[0] for switch in bench.switches for stage in switch.changed_by}
    bench.tally.update(f"changed by {name}" for name in changes)


def check_threads(bench):
    for threads in (1, 2, 3):
        bench.run("native", threads)
    ops = [op for switch in bench.switches for op in switch.function.walk()]
    bench.tally["programs with vectors"] += any(op.attrs.get("vector") for op in ops)
    bench.tally["programs with parallel loops"] += any(map(parallel.is_parallel, ops))
    bench.tally["programs on threads"] += any(each.threads > 1 for each in bench.variants)


def check(program, checks=(check_evaluated, check_native)):
    """Returns the bench, for what it has counted."""
    with bench_for(program) as bench:
        for each in checks:
            each(bench)
    return bench
