"""Checks many more programs than the tests do, and shrinks those that fail.

python -m tests.generated.fuzz KIND FIRST_SEED SECONDS
"""

import faulthandler
import itertools
import random
import re
import sys
import time
from collections import Counter
from dataclasses import replace

from tests.generated import (
    arrays,
    bench,
    containers,
    flows,
    instances,
    loops,
    meshes,
    programs,
    simulations,
)
from tests.generated.outcomes import outcome

KINDS = {
    "evaluated-programs": (programs.program, [bench.check_evaluated]),
    "programs": (programs.program, [bench.check_evaluated, bench.check_native]),
    "idioms": (programs.idiom_program, [bench.check_evaluated, bench.check_native]),
    "evaluated-idioms": (programs.idiom_program, [bench.check_evaluated]),
    "arrays": (arrays.program, [bench.check_evaluated, bench.check_native]),
    "evaluated-arrays": (arrays.program, [bench.check_evaluated]),
    "recursion": (flows.recursion, [flows.check_evaluated, bench.check_native]),
    "caches": (flows.caches, [flows.check_evaluated, bench.check_native]),
    "generators": (flows.generators, [flows.check_evaluated, bench.check_native]),
    "handlers": (flows.handlers, [flows.check_evaluated, bench.check_native]),
    "containers": (containers.program, [flows.check_evaluated, bench.check_native]),
    "instances": (instances.program, [flows.check_evaluated, bench.check_native]),
    "private-lists": (containers.private, [bench.check_evaluated, bench.check_native]),
    "simulations": (simulations.program, [bench.check_native]),
    "long-arrays": (arrays.long_program, [bench.check_threads]),
    "meshes": (meshes.program, [bench.check_native]),
    "evaluated-meshes": (meshes.program, [bench.check_evaluated]),
    "long-meshes": (meshes.long_program, [bench.check_threads]),
    "loops": (loops.program, [bench.check_threads]),
}
_SHRINKING_SECONDS = 6


def failure(program, checks, tally):
    try:
        tally.update(bench.check(program, checks).tally)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def _without_a_statement(source, start):
    """A line that steps or ends a `while` loop stays, or the program might never end."""
    lines = source.split("\n")
    if start >= len(lines) or re.match(r"\s*(c\d+ \+?= |if not c\d|break)", lines[start]):
        return source
    depth = len(lines[start]) - len(lines[start].lstrip())
    nested = itertools.takewhile(lambda line: line[: depth + 1].isspace(), lines[start + 1 :])
    return "\n".join(lines[:start] + lines[start + 1 + len(list(nested)) :])


def shrink(program, checks, message):
    deadline = time.monotonic() + _SHRINKING_SECONDS
    for field in ("cell", "setup"):
        for start in reversed(range(getattr(program, field).count("\n") + 1)):
            smaller = replace(
                program, **{field: _without_a_statement(getattr(program, field), start)}
            )
            if smaller == program or time.monotonic() > deadline:
                continue
            try:
                outcome(smaller)
            except Exception:
                continue
            if found := failure(smaller, checks, Counter()):
                program, message = smaller, found
    return program, message


def main(kind, first, seconds):
    faulthandler.enable()
    (generate, checks), tally = KINDS[kind], Counter()
    deadline = time.monotonic() + float(seconds)
    for seed in itertools.count(int(first)):
        if time.monotonic() > deadline:
            break
        # If the process dies, this says of what.
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        program = generate(random.Random(seed))
        tally["programs"] += 1
        if message := failure(program, checks, tally):
            tally["failures"] += 1
            print(f"seed {seed}", *shrink(program, checks, message), sep="\n", flush=True)
    print(dict(tally))
    return bool(tally["failures"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
