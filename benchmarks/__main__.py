"""`python -m benchmarks [overheads] [loops]` prints the figures that docs/performance.md gives."""

import argparse

from benchmarks import loops, overheads

SUITES = {"overheads": overheads.main, "loops": loops.main}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="|".join(SUITES))
    chosen = parser.parse_args().suites or list(SUITES)
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    for name in chosen:
        SUITES[name]()
        print()
