"""Checks many more cases than the tests do, of the rows that match a regular expression.

python -m tests.capture.arrays.fuzz evaluated|native PATTERN FIRST_SEED SECONDS
"""

import faulthandler
import itertools
import random
import re
import sys
import time
from collections import Counter

from tests.capture.arrays import cases, checking
from tests.capture.arrays.rows import ROWS

_MOST_SHOWN = 2


def main(kind, pattern, first, seconds):
    faulthandler.enable()
    rows = [cases.Row.of(line) for line in ROWS if re.search(pattern, line)]
    deadline, tally, failures = time.monotonic() + float(seconds), Counter(), Counter()
    for seed in itertools.count(int(first)):
        if time.monotonic() > deadline:
            break
        rng, row = random.Random(seed), rows[seed % len(rows)]
        case = cases.Draw(rng, row, long=kind == "native" and rng.random() < 0.8).case()
        # If the process dies, this says of what.
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        try:
            left = checking.check(case, native=kind == "native")
            tally["helped by Python" if left else "compiled"] += 1
        except AssertionError as error:
            failures[row.template] += 1
            if failures[row.template] <= _MOST_SHOWN:
                print(f"## seed {seed}: {error}\n{case}\n", flush=True)
    print(dict(tally), dict(failures))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
