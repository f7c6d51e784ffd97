"""What the report says of fields and meshes: which loop uses which, and what they hold now."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from jupyter_jit.layouts import census
from jupyter_jit.layouts.meshes.census import describe
from jupyter_jit.layouts.meshes.topology import TOPOLOGIES
from jupyter_jit.layouts.tree import TREES
from jupyter_jit.report import FieldUse, LayoutReport, LoopReport, MeshReport, Span
from jupyter_jit.runtime.variants import Variant


def uses(
    variant: Variant, loops: list[LoopReport], locate: Callable[[Span], Span]
) -> list[FieldUse]:
    """A line belongs to its innermost loop, leaving out those of fixed length."""
    long = [loop for loop in loops if not (loop.trips and loop.trips.basis == "constant")]
    found = []
    for use in variant.captured.field_uses:
        span = locate(use.span)
        around = [x for x in long if span in x.lines] or [x for x in loops if span in x.lines][:1]
        depth = max((loop.depth for loop in around), default=0)
        innermost: list[Span | None] = [loop.span for loop in around if loop.depth == depth]
        found += [replace(use, span=span, loop=loop) for loop in innermost or [None]]
    return list(dict.fromkeys(found))


def layouts(variants: Iterable[Variant]) -> tuple[list[LayoutReport], list[MeshReport]]:
    """Describes the trees and meshes that the variants last ran on, as far as those still exist."""
    tokens = sorted({token for variant in variants for token in variant.trees})
    trees = [census.describe(tree) for token in tokens if (tree := TREES.get(token))]
    return trees, [describe(mesh) for token in tokens if (mesh := TOPOLOGIES.get(token))]
