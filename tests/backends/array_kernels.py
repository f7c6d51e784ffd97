"""Loops such as capture writes for whole-array code, built by hand, and a way to run them."""

import itertools

import numpy as np

from jupyter_jit import passes
from jupyter_jit.backends import cpu
from jupyter_jit.ir import Array, Builder, Function, State, Value, const, evaluator, verify
from jupyter_jit.ir.cloning import clone
from jupyter_jit.ir.types import parse_type
from tests.passes.loop_audit import NoHost


class Kernel(Builder):
    def __init__(self, *types):
        self.function, self.sites = Function(), itertools.count()
        self.inputs = self.function.body.params = [Value(parse_type(type)) for type in types]
        super().__init__(self.function.body)

    def fold(self, extent, state, step, *, start=0, independent=True):
        """Returns the state after `step(i, *state)` for each i."""
        bounds = (const(x) if isinstance(x, int) else x for x in (start, extent))
        loop = self.loop(state, tuple(bounds))
        loop.attrs |= {"independent": independent, "regroup": True}
        with self.inside(loop.body):
            self.yield_to(loop, step(loop.index, *loop.carried) or ())
        return loop.results

    def each(self, shape, body, *index):
        if not shape:
            return body(*index)
        return self.fold(shape[0], (), lambda i: self.each(shape[1:], body, *index, i))

    def sum(self, extent, element, type):
        def block(number, total, error):
            start = self.op("mul", number, 512)
            stop = self.op("min", self.op("add", start, 512), extent)
            (x,) = self.fold(
                stop, [zero], lambda i, s: [self.warned("add", s, element(i))], start=start
            )
            return self.warned("add", total, x), self.op("add", error, self.op("residue", total, x))

        zero, blocks = const(0, type), self.op("floordiv", self.op("add", extent, 511), 512)
        total, error = self.fold(blocks, [zero, zero], block)
        return self.op("select", self.op("finite", total), self.op("add", total, error), total)

    def warned(self, name, *operands, **attrs):
        result = self.op(name, *operands, **attrs)
        self.emit("warn_float", [result, *result.op.operands], site=next(self.sites))
        return result

    def elementary(self, function, x):
        (result,) = self.emit("elementary", [x], [x.type], name=function)
        self.emit("warn_float", [result, x], site=next(self.sites))
        return result

    def load(self, array, *index):
        index = [const(i) if isinstance(i, int) else i for i in index]
        return self.emit("load", [array, *index], [array.array.element])[0]

    def store(self, array, value, *index):
        self.emit("store", [array, value, *(const(i) if isinstance(i, int) else i for i in index)])

    def alloc(self, element, *shape, zeroed=False):
        type, state = Array(element, len(shape), "C"), State(0, ())
        return self.emit("alloc", shape, [type], state=state, cause=0, zeroed=zeroed, shared=True)[
            0
        ]

    def flat(self, array):
        size = const(1)
        for extent in self.dims(array):
            size = self.op("mul", size, extent)
        return self.emit("reshape", [array, size], [Array(array.array.element, 1, "C")])[0]

    def rolled(self, index, shift, extent):
        return self.op("mod", self.op("add", index, -shift), extent)

    def finish(self, *results):
        self.emit("exit", state=State(1, results), cause=1, finished=True)
        verify(self.function)
        self.optimised = clone(self.function)
        passes.optimise(self.optimised)
        verify(self.optimised)
        self.executable = cpu.Executable(self.optimised)
        return self

    @property
    def plans(self):
        """Says of each loop whether it is "v"ectorised and "p"arallel."""
        plans = [op.attrs["plan"] for op in self.optimised.walk() if op.is_loop]
        return ["v" * p["vector"][0] + "p" * p["parallel"][0] for p in plans if not p.get("copy")]

    def run(self, *inputs, threads=1):
        """Returns the exit's values, and its warnings' flags by site."""

        def finish(sources, point, cause, progress, elapsed, used, flags, error, *values):
            self.point, self.threads = point, used
            return list(values), {site: flag for site, flag in enumerate(flags) if flag}

        cpu.reserve(threads)
        return self.executable.run(((finish, lambda sources: False, threads), [], *inputs))

    def agrees(self, *inputs, threads=1, rtol=0):
        """Asserts that machine code does what the evaluator does with the loops as written."""
        ours, theirs = ([np.copy(x) if np.ndim(x) else x for x in inputs] for _ in range(2))
        values, warnings = self.run(*ours, threads=threads)
        with np.errstate(all="ignore"):
            expected = evaluator.evaluate(self.function, theirs, NoHost())
        assert (self.point, warnings) == (expected.point, expected.warnings)
        for found, wanted in zip([*values, *ours], [*expected.values, *theirs], strict=True):
            np.testing.assert_allclose(found, wanted, rtol=rtol)
