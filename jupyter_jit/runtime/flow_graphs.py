"""Redraws a program's control-flow graph for people: in lines of source, and in few blocks."""

from dataclasses import dataclass, field
from typing import Literal

from jupyter_jit.cpython import Loop, Program
from jupyter_jit.report import FlowBlock, FlowEdge, FlowGraph

_MOST_BLOCKS = 20


@dataclass(eq=False)
class _Node:
    """`targets` says of each successor whether only an exception leads there."""

    lines: set[int]
    loop: Loop | None = None
    kind: Literal["plain", "header", "end"] = "plain"
    targets: dict["_Node", bool] = field(default_factory=dict)

    def link(self, target: "_Node", is_exceptional: bool) -> None:
        self.targets[target] = is_exceptional and self.targets.get(target, True)

    @property
    def loops(self) -> list[Loop]:
        loops, loop = [], self.loop
        while loop:
            loops.append(loop)
            loop = loop.parent
        return loops


def draw(program: Program) -> FlowGraph:
    graph = _Graph(program)
    graph.drop_machinery()
    graph.merge(across_branches=False)
    graph.leave_lines_to_headers()
    is_large = len(graph.nodes) > _MOST_BLOCKS
    if is_large:
        graph.merge(across_branches=True)
    first, *others = graph.nodes
    nodes = [first, *sorted(others, key=lambda node: min(node.lines, default=float("inf")))]
    blocks = (FlowBlock(tuple(sorted(n.lines)), n.kind, len(n.loops)) for n in nodes)
    edges = (
        FlowEdge(place, nodes.index(target), _kind(node, target))
        for place, node in enumerate(nodes)
        for target in node.targets
    )
    return FlowGraph(tuple(blocks), tuple(edges), is_large)


def _kind(source: _Node, target: _Node) -> Literal["forward", "back", "exit", "exception"]:
    if source.targets[target]:
        return "exception"
    if target.kind == "header" and target.loop in source.loops:
        return "back"
    return "exit" if source.loop and source.loop not in target.loops else "forward"


class _Graph:
    """The first of `nodes` is where the program starts."""

    def __init__(self, program: Program) -> None:
        by_start, end = {}, _Node(set(), kind="end")
        for start, block in program.blocks.items():
            lines = {step.line for step in program.steps[start : block.stop] if step.line > 0}
            by_start[start] = node = _Node(lines, block.loop)
            if start in program.loops:
                node.kind = "header"
                node.lines.add(program.loops[start].line)
        for start, node in by_start.items():
            block = program.blocks[start]
            for successor in block.successors:
                node.link(by_start[successor], False)
            if block.handler is not None:
                node.link(by_start[block.handler], True)
            if program.steps[block.stop - 1].kind == "return" or not node.targets:
                node.link(end, False)
        self.nodes = [*by_start.values(), end]

    @staticmethod
    def _reachable(first: _Node, nodes: list[_Node], *, calmly: bool = False) -> list[_Node]:
        """Keeps the nodes' order. If `calmly`, no exception is raised on the way."""
        seen, pending = {first}, [first]
        while pending:
            for target, is_exceptional in pending.pop().targets.items():
                if target not in seen and not (calmly and is_exceptional):
                    seen.add(target)
                    pending.append(target)
        return [node for node in nodes if node in seen]

    def _sources(self, target: _Node) -> list[_Node]:
        return [node for node in self.nodes if target in node.targets]

    def drop_machinery(self) -> None:
        """Drops jumps and clean-ups that the compiler adds, which have no line of their own."""
        first = self.nodes[0]
        calm = self._reachable(first, self.nodes, calmly=True)
        calm_lines = {line for node in calm for line in node.lines}
        headers = {node.loop.line for node in self.nodes if node.kind == "header" and node.loop}
        for node in [node for node in self.nodes[1:] if node.kind == "plain"]:
            sources = self._sources(node)
            onward = [target for target, raises in node.targets.items() if not raises]
            known = headers.union(*(source.lines for source in sources))
            if node not in calm and node.lines <= calm_lines:
                onward = [target for target in onward if target.kind != "end"]
            elif len(onward) > 1 or not node.lines <= known:
                continue
            self.nodes.remove(node)
            for source in sources:
                is_exceptional = source.targets.pop(node, False)
                for target in onward:
                    source.link(target, is_exceptional)
        self.nodes = self._reachable(first, self.nodes)

    def leave_lines_to_headers(self) -> None:
        """A loop's line also has the code that starts it, and that assigns its variable."""
        headers = {node.loop.line for node in self.nodes if node.kind == "header" and node.loop}
        for node in self.nodes:
            if node.kind == "plain" and len(node.lines) > 1:
                node.lines = node.lines - headers or node.lines
        first, (second, *others) = self.nodes[0], self.nodes[0].targets
        if first.kind == "plain" and first.lines <= second.lines and not others:
            self.nodes.remove(second)
            self.nodes[0] = second

    def merge(self, *, across_branches: bool) -> None:
        """Joins each node to the only one before it, if it follows on or is on the same lines."""
        while any(self._absorb(node, across_branches) for node in self.nodes[1:]):
            pass

    def _absorb(self, node: _Node, across_branches: bool) -> bool:
        match self._sources(node):
            case [source] if node.kind == "plain" and source.loop is node.loop:
                follows = [*source.targets.values()].count(False) == 1 and not source.targets[node]
                is_body = source.kind == "header"
                if node.lines <= source.lines or (not is_body and (follows or across_branches)):
                    source.lines |= node.lines
                    del source.targets[node]
                    for target, is_exceptional in node.targets.items():
                        source.link(target, is_exceptional)
                    self.nodes.remove(node)
                    return True
        return False
