"""The control-flow graph: blocks, dominators and natural loops.

A block is named by the index of its first step.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

from .translate import Translation

Edge = tuple[int, int]


@dataclass(slots=True, eq=False)
class Block:
    """Steps `start` to `stop`, exclusive, which share one exception handler."""

    start: int
    stop: int
    # The next step first, if control can fall through, and then the target of a jump.
    successors: tuple[int, ...]
    handler: int | None
    # A handler's predecessors are the blocks that it covers.
    predecessors: tuple[int, ...] = ()
    dominator: int | None = None
    order: int = 0
    loop: Loop | None = field(default=None, repr=False)

    @property
    def all_successors(self) -> tuple[int, ...]:
        return self.successors if self.handler is None else (*self.successors, self.handler)


@dataclass(slots=True, eq=False)
class Loop:
    """The blocks that `header` dominates and that can get back to it. Inner loops count too."""

    header: int
    members: frozenset[int]
    back_edges: tuple[Edge, ...]
    # Without the edges that only an exception takes.
    exits: tuple[Edge, ...]
    line: int
    last_line: int
    parent: Loop | None = field(default=None, repr=False)
    children: tuple[Loop, ...] = field(default=(), repr=False)


def find_blocks(translation: Translation) -> dict[int, Block]:
    """The reachable blocks, in the order of their steps."""
    ordered = _reverse_postorder(_split(translation))
    blocks = {block.start: block for block in sorted(ordered, key=lambda block: block.start)}
    for order, block in enumerate(ordered):
        block.order = order
        for successor in block.all_successors:
            blocks[successor].predecessors += (block.start,)
    _find_dominators(ordered, blocks)
    return blocks


def find_loops(translation: Translation, blocks: dict[int, Block]) -> tuple[dict[int, Loop], bool]:
    """The natural loops, outer before inner, and whether they account for every cycle."""
    loops: dict[int, Loop] = {}
    reducible = True
    for header in sorted(blocks.values(), key=lambda block: block.order):
        retreating = [p for p in header.predecessors if blocks[p].order >= header.order]
        latches = [p for p in retreating if _common_dominator(blocks, p, header.start) is header]
        reducible &= latches == retreating
        if not latches:
            continue
        loop = loops[header.start] = _natural_loop(translation, blocks, header.start, latches)
        loop.parent = header.loop
        if loop.parent:
            loop.parent.children += (loop,)
        for member in loop.members:
            blocks[member].loop = loop
    return loops, reducible


def _split(translation: Translation) -> dict[int, Block]:
    targets, handlers = translation.targets, translation.handlers
    leaders = {0, len(targets)} | {k for k in (*targets, *handlers) if k is not None}
    for k, step in enumerate(translation.steps):
        if targets[k] is not None or not translation.falls_through[k] or step.kind == "yield":
            leaders.add(k + 1)
        if step.kind == "for_next" or handlers[k] != handlers[k - 1]:
            leaders.add(k)
    starts = sorted(leaders)
    blocks = {}
    for start, stop in pairwise(starts):
        ways = (stop if translation.falls_through[stop - 1] else None, targets[stop - 1])
        successors = tuple(way for way in dict.fromkeys(ways) if way is not None)
        blocks[start] = Block(start, stop, successors, handlers[start])
    return blocks


def _reverse_postorder(blocks: dict[int, Block]) -> list[Block]:
    # Visiting later successors first leaves the result close to source order.
    finished, seen = [], {0}
    path = [(blocks[0], reversed(blocks[0].all_successors))]
    while path:
        block, remaining = path[-1]
        successor = next((each for each in remaining if each not in seen), None)
        if successor is None:
            finished.append(block)
            path.pop()
        else:
            seen.add(successor)
            path.append((blocks[successor], reversed(blocks[successor].all_successors)))
    return finished[::-1]


def _find_dominators(ordered: list[Block], blocks: dict[int, Block]) -> None:
    """The iterative algorithm of Cooper, Harvey and Kennedy."""
    changed = True
    while changed:
        changed = False
        for block in ordered[1:]:
            dominator, *others = (
                p for p in block.predecessors if p == 0 or blocks[p].dominator is not None
            )
            for other in others:
                dominator = _common_dominator(blocks, dominator, other).start
            changed |= dominator != block.dominator
            block.dominator = dominator


def _common_dominator(blocks: dict[int, Block], first: int, second: int) -> Block:
    early, late = blocks[first], blocks[second]
    while early is not late:
        if early.order > late.order:
            early, late = late, early
        assert late.dominator is not None
        late = blocks[late.dominator]
    return early


def _natural_loop(
    translation: Translation, blocks: dict[int, Block], header: int, latches: list[int]
) -> Loop:
    members, pending = {header}, list(latches)
    while pending:
        if (member := pending.pop()) not in members:
            members.add(member)
            pending += blocks[member].predecessors
    exits = [(m, s) for m in sorted(members) for s in blocks[m].successors if s not in members]
    lines = [step.line for m in members for step in translation.steps[m : blocks[m].stop]]
    if translation.steps[header].kind == "for_next":
        line = translation.steps[header].line
    else:
        line = min(lines + _lines_of_constant_test(translation, blocks, latches))
    back_edges = tuple((latch, header) for latch in latches)
    return Loop(header, frozenset(members), back_edges, tuple(exits), line, max(lines))


def _lines_of_constant_test(
    translation: Translation, blocks: dict[int, Block], latches: list[int]
) -> list[int]:
    """`while True` leaves at most a NOP, on one side or the other of a jump back."""
    indices = []
    for latch in latches:
        jump = blocks[latch].stop - 1
        if site := translation.sites[jump]:
            indices.append(site.instruction)
        if translation.targets[jump] is not None:
            indices.append(translation.sources[jump].target)
    found = (translation.instructions[index] for index in indices)
    return [each.position[0] for each in found if each.name == "NOP" and each.position[0]]
