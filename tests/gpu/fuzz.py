"""Checks many more programs on the emulated GPU than the tests do.

python -m tests.gpu.fuzz KIND[,KIND...] FIRST_SEED SECONDS [--nvrtc]
"""

import faulthandler
import functools
import itertools
import random
import sys
import time
from collections import Counter

from tests.capture.arrays import cases
from tests.capture.arrays.rows import ROWS
from tests.generated import arrays, loops, programs, simulations
from tests.gpu import fields, generated, nests
from tests.gpu.emulation import compilers
from tests.gpu.emulation.cupy import Machine


def _case(rng):
    return cases.Draw(rng, cases.Row.of(rng.choice(ROWS)), long=rng.random() < 0.7).case()


KINDS = {
    "loops": functools.partial(loops.program, sizes=(200, 333, 1025, 5000)),
    "nests": nests.program,
    "arrays": arrays.program,
    "long-arrays": arrays.long_program,
    "simulations": simulations.program,
    "programs": programs.program,
    "rules": _case,
    "fields": fields.program,
}
_CHECKS = {"rules": generated.check_case, "fields": generated.check_script}


def check(kind, seed, tally):
    program = KINDS[kind](random.Random(seed))
    try:
        _CHECKS.get(kind, generated.check_program)(program, seed, tally)
    except Exception as error:
        error.add_note(f"{kind}, seed {seed}:\n{program}")
        raise


def main(kinds, first, seconds, *flags):
    faulthandler.enable()
    machine, tallies = Machine(), {kind: Counter() for kind in kinds.split(",")}
    sys.modules["cupy"] = machine.cupy
    deadline = time.monotonic() + float(seconds)
    for seed, kind in ((seed, kind) for seed in itertools.count(int(first)) for kind in tallies):
        # If the process dies, this says of what.
        print(f"{kind} {seed}  ", end="\r", file=sys.stderr, flush=True)
        try:
            check(kind, seed, tallies[kind])
            compilers.check_with_nvrtc(machine.sources if "--nvrtc" in flags else [])
        except Exception as error:
            tallies[kind]["wrong"] += 1
            notes = getattr(error, "__notes__", [])
            print(f"## {kind} {seed} {type(error).__name__}: {error}", *notes, sep="\n", flush=True)
        machine.sources.clear()
        if time.monotonic() > deadline:
            break
    for kind, tally in tallies.items():
        print(kind, dict(tally))
    return any(tally["wrong"] for tally in tallies.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
