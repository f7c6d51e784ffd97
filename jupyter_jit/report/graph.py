"""A region's control-flow graph, in terms of source lines."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class FlowBlock:
    """Lines of the region's file that run one after another.

    A "header" starts each iteration of a loop. The one "end" has no lines, and stands for whatever
    follows the region. `depth` is the number of loops that the block is in, a header's own too.
    """

    lines: tuple[int, ...]
    kind: Literal["plain", "header", "end"] = "plain"
    depth: int = 0


@dataclass(frozen=True)
class FlowEdge:
    """A way from one block to another, each given by its place among the graph's blocks.

    A "back" edge goes to the header for another iteration, an "exit" leaves a loop, and an
    "exception" leads to a handler.
    """

    source: int
    target: int
    kind: Literal["forward", "back", "exit", "exception"] = "forward"


@dataclass(frozen=True)
class FlowGraph:
    """Control enters at the first block. The others follow in the order of the source.

    If it is `condensed`, the branches between loops have been merged to keep it readable.
    """

    blocks: tuple[FlowBlock, ...]
    edges: tuple[FlowEdge, ...]
    condensed: bool = False
