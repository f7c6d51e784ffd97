"""Runs generated programs on the emulated GPU, undisturbed and with mishaps forced on them."""

import functools
import math
import random
import sys
import types
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, fields

import numpy as np
import pytest

from jupyter_jit.backends.cuda import host, queue
from jupyter_jit.ir import verify
from jupyter_jit.passes import PIPELINE
from jupyter_jit.passes.offload import lean
from jupyter_jit.runtime import Options, Unit, linking, offloading, regions, stats, variants
from tests.capture.arrays import checking
from tests.generated.bench import bench_for
from tests.generated.outcomes import difference, outcome
from tests.runtime.harness import Session

MISHAPS = "failure", "lack of memory", "interrupt"
_COMPILE = variants.Variant.compile


@dataclass(frozen=True)
class Flavour:
    """How kernels are made. `checked` ones have no twin without checks, so more can fail."""

    fast: bool = True
    wide: bool = False
    aliased: bool = False
    checked: bool = False

    @classmethod
    def drawn(cls, rng):
        return cls(rng.random() < 0.6, *(rng.random() < 0.3 for _ in fields(cls)[1:]))

    @property
    def options(self):
        options = Options(target="gpu", quiet=True, threads=1)
        object.__setattr__(options, "fast", self.fast)
        return options


class Saboteur:
    """Counts the `chances` for each mishap in a run, and takes the one that is `chosen`."""

    def __init__(self, patch, flavour):
        self.chances, self.chosen, self.offloads = Counter(), None, []
        cuda = sys.modules["cupy"].cuda
        macros, launch, alloc = host.macros, queue.Queue.launch, cuda.alloc
        interrupts, optimise = offloading._Attempt.interrupts, offloading.Offload.optimise

        def flavoured(*arguments):
            wanted = {"JJ_WIDE": flavour.wide, "JJ_ALIASED": flavour.aliased}
            needed = macros(*arguments)
            return "".join(f"#define {x}\n" for x in wanted if wanted[x] or x in needed)

        def failing(self_, kernel, *rest):
            launch(self_, kernel, *rest)
            self.chances["launch"] += 1
            if kernel.op.attrs["fails"] and self._strikes("failure"):
                self_._memory.memset_async(1, 1)

        def scarce(size):
            if self._strikes("lack of memory"):
                raise MemoryError
            return alloc(size)

        def interrupted(attempt, op):
            return interrupts(attempt, op) or (op.name == "poll" and self._strikes("interrupt"))

        def verified(offload, function, observe=None):
            self.offloads.append(offload)
            return optimise(offload, function, _verify)

        patch.setattr(host, "macros", flavoured)
        patch.setattr(host, "_UNCONFIRMED", math.inf)
        patch.setattr(queue.Queue, "launch", failing)
        patch.setattr(cuda, "alloc", scarce)
        patch.setattr(offloading._Attempt, "interrupts", interrupted)
        patch.setattr(offloading.Offload, "optimise", verified)
        patch.setattr(variants.Variant, "compile", _COMPILE)
        patch.setattr(variants, "link", _linked_when_run)
        patch.setattr(linking.Saved, "keep", lambda _, executable: executable)
        if flavour.checked:
            patch.setattr(lean, "run", lambda function: None)

    def _strikes(self, mishap):
        self.chances[mishap] += 1
        return self.chosen == (mishap, self.chances[mishap])

    def runs(self, rng, tally, each):
        """Readies an undisturbed run and then up to `each` with every mishap, and names them."""
        yield "undisturbed"
        chances = self.chances
        tally.update({"programs": 1, "programs with kernels": min(chances["launch"], 1)})
        for mishap in MISHAPS if chances["launch"] else ():
            for number in rng.sample(range(1, chances[mishap] + 1), min(chances[mishap], each)):
                self.chances, self.chosen = Counter(), (mishap, number)
                for offload in self.offloads:
                    offload._setbacks = offload._resting = 0
                yield f"with {mishap} number {number}"
                tally[mishap] += self.chances[mishap] >= number


def _verify(stage, function):
    """Verifying is slow, and the stages that the CPU has too are well tested."""
    if stage not in dict(PIPELINE):
        verify(function)


def _linked_when_run(function, _meanwhile=None):
    """The CPU's code for the whole region is seldom needed."""
    linked = functools.cache(lambda: linking.link(function))
    return types.SimpleNamespace(run=lambda arguments: linked().run(arguments))


@contextmanager
def _sabotage(flavour):
    errors = stats()["internal_errors"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "_regions", type(regions._regions)())
        yield Saboteur(patch, flavour)
    assert stats()["internal_errors"] == errors


def _assert_no_bugs(units):
    reasons = [region.problem.reason for region in regions._regions.values() if region.problem]
    reasons += [notice for unit in units for notice in unit.notices]
    bugs = [reason.text[-1500:] for reason in reasons if reason.kind == "internal-error"]
    assert not bugs, bugs[0]


def check_program(program, seed, tally, each=2, flavour=None):
    """Without `fast`, the program must give Python's very bits."""
    rng = random.Random(seed)
    flavour = flavour or Flavour.drawn(rng)
    with bench_for(program) as bench, _sabotage(flavour) as saboteur:
        for how in saboteur.runs(rng, tally, each):
            unit, bench._passed = Unit("generated", flavour.options), 0
            found = outcome(program, unit.patch)
            _assert_no_bugs([unit])
            if flavour.fast:
                found = {key: _forgiven(bench.expected.get(key), x) for key, x in found.items()}
            wrong = difference(bench.expected, found)
            assert not wrong, f"{flavour}, {how}: {wrong}"


def check_case(case, seed, tally, each=1):
    """Checks a case of a rule for arrays, which has its own idea of what is near."""
    rng, expected = random.Random(seed), checking.run(case)
    flavour = Flavour.drawn(rng)
    with _sabotage(flavour) as saboteur:
        for how in saboteur.runs(rng, tally, each):
            session = Session(flavour.options)
            found = checking.run(case, session)
            _assert_no_bugs(session.units)
            try:
                for pair in zip(expected, found):
                    checking.compare(*pair, case.row)
            except AssertionError as error:
                raise AssertionError(f"{flavour}, {how}: {error}") from None


def check_script(program, seed, tally, each=1):
    """Checks a program with fields, whose contents only the runtime's harness can describe."""

    def observed(options):
        session = Session(options)
        session.execute(program.setup, jit=False)
        return session, session.observe(program.cell)

    rng, (_, expected) = random.Random(seed), observed(None)
    flavour = Flavour.drawn(rng)
    with _sabotage(flavour) as saboteur:
        for how in saboteur.runs(rng, tally, each):
            session, found = observed(flavour.options)
            _assert_no_bugs(session.units)
            wrong = difference(expected.variables, found.variables)
            assert found == expected, f"{flavour}, {how}: {wrong or found.error or found.warned}"


def _forgiven(expected, found):
    """Returns a description, with Python's floats wherever its own differ only by rounding."""
    if type(expected) is not type(found) or not isinstance(found, tuple | list):
        return found
    if len(expected) != len(found) or expected == found:
        return found
    a, b = _floats(expected), _floats(found)
    if a is None or b is None or expected[:-1] != found[:-1]:
        return type(found)(map(_forgiven, expected, found))
    # A float64 may have been worked out from float32s.
    digits = math.sqrt(max(np.finfo(a.dtype).eps, np.finfo(np.float32).eps))
    with np.errstate(all="ignore"):
        slack = digits * float(np.abs(a[np.isfinite(a)]).max(initial=1))
        return expected if np.allclose(a, b, rtol=0, atol=slack, equal_nan=True) else found


def _floats(description):
    """Returns the floats in what `outcomes.describe` says of a number or an array, or None."""
    match description:
        case (str(name), (float(value), bytes())):
            return np.array([value], name)
        case (str(name), tuple(), list(), bool(), contents) if np.dtype(name).kind in "fc":
            part = np.finfo(name).dtype
            if isinstance(contents, bytes):
                return np.frombuffer(contents, part)
            return np.array(contents[1:-1].split(", ") if contents[2:] else [], float).astype(part)
    return None
