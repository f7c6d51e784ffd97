"""Stands in for the compiler's last step, so that one capture can be run in every way.

A *point* is an operation that may exit, numbered within its function. An engine counts the visits
to each point down from what the test has put there, and exits where a count reaches zero.
"""

import numpy as np

from jupyter_jit import passes
from jupyter_jit.backends import cpu
from jupyter_jit.ir import I64, Array, Block, Builder, Const, Value, clone, to_text, verify
from jupyter_jit.ir.operations import CALLS
from jupyter_jit.runtime import linking, trials

STAGES = ["capture", *(f"{name} ({n})" for n, (name, _) in enumerate(passes.PIPELINE, 1))]
# Counting is a store, which would keep every loop serial, and the plans of later stages forbid it.
_LAST_SERIAL = [name for name, _ in passes.PIPELINE].index("share")


def points(function):
    """A call's frame state is the one after it, so nothing can exit there beforehand."""
    return [op for op in function.walk() if op.state and op.name not in (*CALLS, "exit")]


class Evaluated(trials.Evaluated):
    def __init__(self, function):
        super().__init__(function)
        # Evaluating is slow, and the points that share a frame state resume alike.
        latest = {op.state: op for op in points(function)}
        self._numbers = {op: n for n, op in enumerate(latest.values())}
        self.counts = [0] * len(self._numbers)

    def run(self, arguments):
        # An opaque call may enter the same region again, and a run keeps its state in `self`.
        twin = object.__new__(Evaluated)
        vars(twin).update(vars(self))
        return trials.Evaluated.run(twin, arguments)

    def interrupts(self, op):
        if op not in self._numbers:
            return False
        self.counts[self._numbers[op]] -= 1
        return self.counts[self._numbers[op]] == 0


class Native:
    counts = ()

    def __init__(self, function, threads):
        self.executable = linking.link(function)
        cpu.reserve(threads)
        self.run = self.executable.run


class CountingNative:
    """The counts are one more input, so one compilation serves every exit."""

    def __init__(self, function, threads):
        function, counts = clone(function), Value(Array(I64, 1, "C"))
        function.body.params.append(counts)
        passes.patches.finish(function)
        numbers = {op: Const(I64, n) for n, op in enumerate(points(function))}
        for block in [function.body, *(block for op in function.walk() for block in op.blocks)]:
            block.ops = [new for op in block.ops for new in _counted(op, counts, numbers.get(op))]
        verify(function)
        self.counts = np.zeros(len(numbers), np.int64)
        self._executable = linking.link(function)
        cpu.reserve(threads)

    def run(self, arguments):
        return self._executable.run((*arguments, self.counts))


def _counted(op, counts, number):
    if number is None:
        return [op]
    added = Builder(Block(), op.span)
    left = added.op("sub", added.emit("load", [counts, number], [I64])[0], 1)
    added.emit("store", [counts, left, number])
    added.emit("check", [added.op("ne", left, 0)], state=op.state, cause=op.attrs["cause"])
    # A poll has to stay first in its loop.
    return [op, *added.block.ops] if op.name == "poll" else [*added.block.ops, op]


class Switch:
    """A variant's code, which runs as `bench.mode` says: a stage, "native" or "counting"."""

    def __init__(self, function, bench):
        self._bench = bench
        self.stages = {}
        self.changed_by = set()
        self._text = None
        self._keep("capture", function)
        passes.optimise(function, self._keep)
        self.function = function
        self.engines = {}

    def _keep(self, _, function):
        verify(function)
        stage, text = STAGES[len(self.stages)], to_text(function, spans=False)
        self.stages[stage] = clone(function)
        if text != self._text:
            self.changed_by.add(stage)
        self._text = text

    def engine(self, mode):
        if mode not in self.engines:
            threads = self._bench.most_threads
            if mode == "native":
                self.engines[mode] = Native(self.function, threads)
            elif mode == "counting":
                self.engines[mode] = CountingNative(self.stages[STAGES[_LAST_SERIAL]], threads)
            else:
                self.engines[mode] = Evaluated(self.stages[mode])
        return self.engines[mode]

    def run(self, arguments):
        engine = self.engine(self._bench.mode)
        self._bench.used[engine] = None
        return engine.run(arguments)
