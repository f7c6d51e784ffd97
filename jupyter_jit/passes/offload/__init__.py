"""Splits a region into kernels for a GPU, and the host's code that launches them.

The result means what the region does, so the reference evaluator can run it. Each launch is:

    %go = admit conditions, arrays...
    if %go { checkpoint; the kernel } else { the same work, as it was }

A kernel has attrs["kernel"], and attrs["fails"] if it may. It cannot exit, so its frame states are
empty. It is either a `scope`, which one thread runs, or a `for[spread="grid", team=n]`, whose
iterations are shared among teams of n threads. Within an iteration, the team's threads share those
of each `for[spread="team"]`, and all run the rest alike. Both kinds of loop have the `carried` and
`watched` of `analysis/plan.py`. A `scan` runs in two rounds, the first without what is `late`.

A loop with attrs["place"] == "cpu" holds no kernel, and is for the CPU's back end. An `alloc` with
attrs["scratch"] is small, and has no frame state either. An access with attrs["volatile"] is
seen by other threads in program order, and if it also `acquires`, no later load goes before it.
"""

from collections.abc import Callable
from functools import partial

from jupyter_jit.analysis.spreads import Objection
from jupyter_jit.ir import Function
from jupyter_jit.passes import PIPELINE, blocks, cse, dce, levels, licm, patches, simplify, swap
from jupyter_jit.passes.offload import activation, bulk, choose, join, lean, margins, place, scans
from jupyter_jit.passes.offload.choose import Verdicts

__all__ = ["Verdicts", "offload"]

# These suit a CPU's caches, its short pipelines or its few threads.
_FOR_THE_CPU = ("recurrences", "interchange", "schedule", "split", "unmark")
_INSTEAD = {
    "blocks": partial(blocks.run, in_teams=True),
    "levels": partial(levels.run, names=("listed", "locate")),
    "patches": partial(patches.run, in_teams=True),
    "swap": partial(swap.run, margins=margins.at_once),
}


def offload(
    function: Function, objection: Objection, observe: Callable[[str, Function], None] | None = None
) -> Verdicts:
    """Optimises a captured function in place. Returns why each loop is on the GPU, or is not."""
    verdicts: Verdicts = {}
    stages: list[tuple[str, Callable[[Function], None]]] = [
        *((name, _INSTEAD.get(name, run)) for name, run in PIPELINE if name not in _FOR_THE_CPU),
        ("bulk", bulk.run),
        ("choose", lambda function: verdicts.update(choose.run(function, objection))),
        ("unmark", patches.finish),
        ("activation", activation.run),
        ("licm", licm.run),
        ("lean", lean.run),
        ("join", join.run),
        ("scans", scans.run),
        ("simplify", simplify.run),
        ("licm", licm.run),
        ("cse", cse.run),
        ("dce", dce.run),
        ("place", lambda function: place.run(function, objection)),
    ]
    for name, run in stages:
        run(function)
        if observe:
            observe(name, function)
    return verdicts
