"""Times `%%jit` and its peers on the same work, checks the results, and prints ratios."""

import argparse
import importlib.util
from pathlib import Path

from benchmarks import (
    cells,
    comparison,
    fields,
    gradients,
    kernels,
    meshes,
    notebooks,
    overheads,
    sessions,
    vector_math,
)

SUITES = {
    "overheads": lambda names, options: overheads.main(),
    "restart": lambda names, options: sessions.restart(),
    "editing": lambda names, options: sessions.editing(),
    "loops": lambda names, options: notebooks.main("loops", names, options),
    "arrays": lambda names, options: notebooks.main("arrays", names, options),
    "objects": lambda names, options: notebooks.main("objects", names, options),
    "messy": lambda names, options: notebooks.main("messy", names, options),
    "math": lambda names, options: vector_math.main(),
    "kernels": comparison.main,
    "fields": fields.main,
    "meshes": meshes.main,
    "gradients": gradients.main,
    "cells": cells.main,
    "held-aside": cells.main,
}
# The suite to which each kernel and workload belongs.
MEMBERS = dict.fromkeys(kernels.NAMES, "kernels") | {
    name: name.partition("_")[0]
    for name in (*notebooks.NAMES, *fields.NAMES, *meshes.NAMES, *gradients.NAMES)
}
MEMBERS |= dict.fromkeys(cells.TUNING, "cells") | dict.fromkeys(cells.HELD_ASIDE, "held-aside")
PEERS = ["Numba", "JAX"]


def _parser():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"a suite ({', '.join(SUITES)}), or some of its members ({', '.join(MEMBERS)})",
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        type=str.lower,
        choices=[peer.lower() for peer in (*PEERS, "Taichi")],
        help="leave out this peer; may be repeated",
    )
    parser.add_argument(
        "--large",
        action="store_true",
        help=f"run the kernels at {comparison.LARGE} times the size, against NumPy only",
    )
    parser.add_argument(
        "--explain",
        action="store_true",
        help="run against NumPy only, and print what %%jit_explain says",
    )
    parser.add_argument("--ir", action="store_true", help="like --explain, with the compiler's IR")
    parser.add_argument("--asm", action="store_true", help="like --explain, with the assembly")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the kernels' speeds")
    return parser


def parse(arguments=None):
    """Adds `suites`, the members chosen of each, and `peers`. `explain` becomes a magic's line."""
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.names if name not in SUITES | MEMBERS]:
        parser.error(f"no such suite, kernel or workload: {', '.join(unknown)}")
    usual = ["kernels"] if options.large else [suite for suite in SUITES if suite != "held-aside"]
    names = options.names or usual
    options.suites = {
        suite: [each for each in MEMBERS if MEMBERS[each] == suite and {each, suite} & set(names)]
        for suite in (MEMBERS.get(name, name) for name in names)
    }
    flags = [f"--{flag}" for flag in ("ir", "asm") if getattr(options, flag)]
    options.explain = " ".join(flags) if options.explain or flags else None
    alone = options.large or options.explain is not None
    options.peers = [peer for peer in PEERS if not alone and peer.lower() not in options.without]

    needs_jax = "JAX" in options.peers and {"arrays", "kernels", "gradients"} & set(options.suites)
    if needs_jax and not importlib.util.find_spec("jax"):
        parser.error("JAX is missing: install the `bench` extra, or pass `--without jax`")
    options.taichi = "fields" in options.suites and not alone and "taichi" not in options.without
    if options.taichi and not importlib.util.find_spec("taichi"):
        parser.error("Taichi is missing: install the `bench` extra, or pass `--without taichi`")
    if options.large and set(options.suites) != {"kernels"}:
        parser.error("only the kernels have a large size")
    if options.chart and "kernels" not in options.suites:
        parser.error("--chart draws the kernels, so it needs some")
    if options.chart and not (options.chart.suffix == ".svg" and options.chart.parent.is_dir()):
        parser.error(f"--chart needs an .svg file in a folder that exists, not {options.chart}")
    return options


if __name__ == "__main__":
    options = parse()
    for suite, names in options.suites.items():
        SUITES[suite](names, options)
        print()
