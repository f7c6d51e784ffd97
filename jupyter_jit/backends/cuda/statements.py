"""Writes blocks of IR as CUDA C++. `spreads` has the loops that threads share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from jupyter_jit.backends.chains import chains
from jupyter_jit.backends.cuda import scalars
from jupyter_jit.backends.cuda.frames import Frame, View, dense, stored_name
from jupyter_jit.ir import Block, Const, Op


@dataclass
class _Target:
    label: str
    variables: Sequence[str]
    is_used: bool = False


class Writer:
    """All of a `team` of threads run the code in hand alike. One that fails goes to `escape`."""

    def __init__(self, frame: Frame, fast: bool, share: Callable[["Writer", Op], None]) -> None:
        self.frame = frame
        self.fast = fast
        self.team = 1
        self.skips_late = False
        self.counters: set[str] = set()
        self._share = share
        self._escape = _Target("", ())
        self._targets: dict[Op, _Target] = {}
        self._line = 0

    def block(self, block: Block, follows: Op | None = None) -> None:
        """Running off the end of the block is a `yield` to `follows`."""
        tests = chains(block)
        for op in block.ops:
            if self.skips_late and op.attrs.get("late"):
                continue
            if op.span.line not in (0, self._line) and not op.target:
                self._line = op.span.line
                self.frame.line(f"// line {op.span.line}")
            if op.name in scalars.RULES:
                operands = list(map(self.frame, op.operands))
                self.frame.define(op.result, scalars.expression(op, operands, fast=self.fast))
            elif op.name == "warn_float":
                self._test(tests.get(op, []))
            elif op.operation.terminates:
                ENDINGS[op.name](self, op, follows)
            elif op.attrs.get("spread") == "team":
                self._share(self, op)
            else:
                RULES[op.name](self, op)

    def body(self, op: Op, variables: Sequence[str]) -> None:
        """Writes a scope, or an iteration of a loop, whose `yield`s set these variables."""
        target = self._targets[op] = _Target(self.frame.fresh("end"), variables)
        with self._label(target):
            for value, variable in zip(op.carried if op.is_loop else (), variables, strict=False):
                self.frame.define(value, variable)
            self.block(op.body, op)

    @contextmanager
    def escaping(self) -> Iterator[None]:
        """A thread that fails within goes on after it, with `failed` set."""
        outer, self._escape = self._escape, _Target(self.frame.fresh("stop"), ())
        with self._label(self._escape):
            yield
        self._escape = outer

    @contextmanager
    def in_team(self, team: int) -> Iterator[None]:
        outer, self.team = self.team, team
        yield
        self.team = outer

    def _label(self, target: _Target) -> AbstractContextManager[None]:
        return self.frame.enclosing(lambda: target.label if target.is_used else None)

    def escape(self) -> str:
        self._escape.is_used = True
        return f"goto {self._escape.label};"

    def fail(self) -> str:
        return f"{{ failed = jj::fail(status); {self.escape()} }}"

    def poll(self) -> None:
        """Gives up now and then if another thread has failed. A team keeps a count of its own."""
        self.counters.add(count := f"polls{self.team}")
        has_failed = f"jj::any<{self.team}>(jj::has_failed(status))"
        self.frame.line(f"if (++{count} % 1024 == 0 && {has_failed}) {self.fail()}")

    def once(self, statement: str) -> None:
        """Has one thread change memory on behalf of its team."""
        if self.team == 1:
            self.frame.line(statement)
        else:
            meet = f"jj::meet<{self.team}>();"
            self.frame.line(f"{meet} if (jj::member<{self.team}>() == 0) {statement} {meet}")

    def warn_float(self, op: Op, *operands: str) -> None:
        """It takes a result and three inputs, so those that are lacking are ones."""
        padded = ", ".join([*operands, "1", "1", "1"][:4])
        self.frame.line(f"jj::warn_float(status, {op.attrs['site']}, {padded});")

    def _test(self, chain: list[Op]) -> None:
        if chain:
            with self.frame.braces(f"if (!jj::finite({self.frame(chain[-1].operands[0])}))"):
                for op in chain:
                    self.warn_float(op, *map(self.frame, op.operands))

    def yield_(self, op: Op, follows: Op | None) -> None:
        assert op.target
        target = self._targets[op.target]
        for variable, value in zip(target.variables, op.operands, strict=True):
            self.frame.line(f"{variable} = {self.frame(value)};")
        if op.target is not follows:
            target.is_used = True
            self.frame.line(f"goto {target.label};")

    def if_(self, op: Op, follows: Op | None) -> None:
        for head, block in zip(
            (f"if ({self.frame(op.operands[0])})", "else"), op.blocks, strict=True
        ):
            with self.frame.braces(head):
                self.block(block, follows)

    def while_(self, op: Op, follows: Op | None) -> None:
        variables = self._start(op)
        with self.frame.braces("while (true)"):
            self.body(op, variables)

    def for_(self, op: Op) -> None:
        frame, variables = self.frame, self._start(op)
        index, (lo, hi) = frame.fresh(op.index.name), map(frame, op.operands[:2])
        frame.alias(op.index, index)
        with frame.braces(f"for (i64 {index} = {lo}; {index} < {hi}; {index}++)"):
            self.body(op, variables)
        self.conclude(op, variables)

    def scope(self, op: Op) -> None:
        variables = list(map(self.frame.variable, op.results))
        self.body(op, variables)
        self.conclude(op, variables)

    def conclude(self, op: Op, variables: Sequence[str]) -> None:
        for value, variable in zip(op.results, variables, strict=True):
            self.frame.alias(value, variable)

    def _start(self, loop: Op) -> list[str]:
        return list(map(self.frame.variable, loop.carried, map(self.frame, loop.initial)))


def _element(out: Writer, op: Op) -> str:
    view = out.frame.view(op.operands[0])
    indices = list(map(out.frame, op.operands[-view.type.rank :]))
    element = view.element(indices, op.attrs.get("part", 0))
    return (
        f"jj::published({element})"
        if "volatile" in op.attrs and op.name != "accumulate"
        else element
    )


def _load(out: Writer, op: Op) -> None:
    is_read_only = out.frame.view(op.operands[0]).is_read_only and "volatile" not in op.attrs
    out.frame.define(
        op.result, f"JJ_READ({_element(out, op)})" if is_read_only else _element(out, op)
    )
    if "volatile" in op.attrs and "acquires" in op.attrs:
        out.frame.line("__threadfence();")


def _accumulate(out: Writer, op: Op) -> None:
    old = out.frame.variable(op.result)
    out.once(f"{old} = jj::accumulate(&{_element(out, op)}, {out.frame(op.operands[1])});")
    if "volatile" in op.attrs:
        out.frame.line("__threadfence();")
    out.frame.define(op.result, old if out.team == 1 else f"jj::shuffle({old}, 0)")


def _view(out: Writer, op: Op) -> None:
    source, numbers = out.frame.view(op.operands[0]), list(map(out.frame, op.operands[1:]))
    starts, geometry = numbers[: source.type.rank], numbers[source.type.rank :]

    def stride(axis: int) -> str:
        along = op.attrs["axes"][axis]
        return "0" if along is None else f"({source.step(along)} * idx({geometry[2 * axis + 1]}))"

    data, extent = f"(&{source.element(starts)})", geometry[::2].__getitem__
    out.frame.views[op.result] = View(op.result.array, data, extent, stride, source.is_read_only)


def _reshape(out: Writer, op: Op) -> None:
    source, extents = out.frame.view(op.operands[0]), list(map(out.frame, op.operands[1:]))
    out.frame.views[op.result] = dense(op.result.array, source.data, extents, source.is_read_only)


def _relax(out: Writer, op: Op) -> None:
    source = out.frame.view(op.operands[0])
    out.frame.views[op.result] = replace(source, type=op.result.array, stride=source.step)


def _overlap(out: Writer, op: Op) -> None:
    views = list(map(out.frame.view, op.operands))
    spans = []
    for view in views:
        axes = (f".along({view.extent(n)}, {view.step(n)})" for n in range(view.type.rank))
        spans.append(
            f"jj::span({view.data}, {view.type.element.size}){''.join(reversed(list(axes)))}"
        )
    out.frame.define(
        op.result, f"{spans[0]}.meets({spans[1]})" if spans[1:] else f"{spans[0]}.folds"
    )


def _alloc(out: Writer, op: Op) -> None:
    """The array is the thread's own, or in shared memory if the team is a whole block."""
    type, name = op.result.array, out.frame.fresh(op.result.name or "tile")
    extents = [extent.value for extent in op.operands if isinstance(extent, Const)]
    size = math.prod(extents) * (1 + (type.element.kind == "c"))
    space, start = "__shared__ " * (out.team > 1), " = {}" * op.attrs["zeroed"]
    out.frame.line(f"{space}{stored_name(type.element)} {name}[{size}]{start};")
    out.frame.views[op.result] = dense(type, name, list(map(str, extents)))


def _dim(out: Writer, op: Op) -> None:
    out.frame.define(op.result, out.frame.view(op.operands[0]).extent(op.attrs["axis"]))


def _store(out: Writer, op: Op) -> None:
    if "volatile" in op.attrs:
        out.frame.line("__threadfence();")
    out.once(f"{_element(out, op)} = {out.frame(op.operands[1])};")


def _warn(out: Writer, op: Op) -> None:
    out.frame.line(f"if ({out.frame(op.operands[0])}) jj::warn(status, {op.attrs['site']}, 1);")


def _check(out: Writer, op: Op) -> None:
    out.frame.line(f"if (!{out.frame(op.operands[0])}) {out.fail()}")


RULES: dict[str, Callable[[Writer, Op], None]] = {
    "dim": _dim,
    "load": _load,
    "store": _store,
    "accumulate": _accumulate,
    "view": _view,
    "reshape": _reshape,
    "relax": _relax,
    "overlap": _overlap,
    "alloc": _alloc,
    "warn": _warn,
    "check": _check,
    "poll": lambda out, op: out.poll(),
    "scope": Writer.scope,
    "for": Writer.for_,
}

ENDINGS: dict[str, Callable[[Writer, Op, Op | None], None]] = {
    "yield": Writer.yield_,
    "if": Writer.if_,
    "while": Writer.while_,
    "exit": lambda out, op, follows: out.frame.line(out.fail()),
}
