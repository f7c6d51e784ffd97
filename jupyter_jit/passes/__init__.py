"""The optimiser: one module per pass, and the order in which they run."""

from collections.abc import Callable

from jupyter_jit.ir import Function
from jupyter_jit.passes import (
    blocks,
    checks,
    cse,
    dce,
    extremes,
    forward,
    fuse,
    interchange,
    levels,
    licm,
    lookups,
    patches,
    peel,
    powers,
    reciprocals,
    recurrences,
    reuse,
    schedule,
    share,
    simplify,
    split,
    swap,
    unroll,
    updates,
)

PIPELINE: list[tuple[str, Callable[[Function], None]]] = [
    # Find the constants and shed weight, so that loops are judged by what they really hold.
    ("simplify", simplify.run),
    ("cse", cse.run),
    ("checks", checks.run),
    ("simplify", simplify.run),
    ("dce", dce.run),
    # Copy iterations where that makes more constants.
    ("unroll", unroll.run),
    ("peel", peel.run),
    ("simplify", simplify.run),
    ("cse", cse.run),
    # Go through fields a block at a time, and spell out how their cells are found.
    ("lookups", lookups.run),
    ("updates", updates.run),
    ("blocks", blocks.run),
    ("levels", levels.run),
    # Go through meshes a wave of patches at a time.
    ("patches", patches.run),
    # Do nothing twice.
    ("forward", forward.run),
    ("checks", checks.run),
    ("simplify", simplify.run),
    ("extremes", extremes.run),
    ("recurrences", recurrences.run),
    ("licm", licm.run),
    ("cse", cse.run),
    # Go through memory in order, and less often.
    ("interchange", interchange.run),
    ("swap", swap.run),
    ("reuse", reuse.run),
    ("fuse", fuse.run),
    # Trade dear arithmetic for cheap.
    ("powers", powers.run),
    ("reciprocals", reciprocals.run),
    ("dce", dce.run),
    # Decide how loops run. No clean-up may follow: plans have positions, and stamps look unused.
    ("share", share.run),
    ("schedule", schedule.run),
    ("split", split.run),
    ("unmark", patches.finish),
]


def optimise(function: Function, observe: Callable[[str, Function], None] | None = None) -> None:
    """Runs the pipeline in place, and calls `observe(name, function)` after each pass."""
    for name, run in PIPELINE:
        run(function)
        if observe:
            observe(name, function)
