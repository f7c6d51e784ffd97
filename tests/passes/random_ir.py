"""Random functions in the shapes that capture emits, and what can be seen of running them."""

import math
import random

import numpy as np

from jupyter_jit.ir import (
    BOOL,
    F32,
    F64,
    I64,
    OBJECT,
    Array,
    Builder,
    Const,
    Function,
    State,
    Value,
    const,
)
from jupyter_jit.ir.evaluator import evaluate
from jupyter_jit.ir.types import I8, I32, U8, U64

VECTOR, STRIDED, MATRIX = Array(F64, 1, "C"), Array(F64, 1, "A"), Array(I64, 2, "C")
INPUTS = [I64, I64, I64, F64, BOOL, U8, VECTOR, VECTOR, STRIDED, MATRIX, OBJECT]
INTEGERS = [I64] * 8 + [U8, I8, I32, U64]
SMALL = [0, 0, 1, 1, 1, 2, 2, 3, 4, -1, -2]
EXTREME = [2**63 - 1, 2**63 - 2, -(2**63), -(2**63) + 1, 2**32, 255, 127, 64, 63]
FLOATS = [0.0, -0.0, 1.0, 2.5, -3.5, 0.1, 1e308, 1e19, 300.0, math.inf, math.nan]


def random_function(seed):
    return _Generator(random.Random(seed)).function()


def observe(function, seed):
    """Runs on the seed's inputs, and returns everything that Python could see afterwards."""
    rng = random.Random(seed)
    integers = [rng.choice(SMALL if rng.random() < 0.85 else EXTREME) for _ in range(3)]
    memory, size = np.arange(16.0), rng.choice([0, 3, 5, 5, 6, 6])
    first, second = memory[:size], memory[rng.choice([0, 1, 8]) :][:5]
    strided = np.lib.stride_tricks.as_strided(memory, (5,), (rng.choice([0, 8, 16]),))
    matrix, items = np.arange(-2, 18).reshape(4, 5) % 4, [1.5, 2.5]
    scalars = [*integers, rng.choice(FLOATS), rng.random() < 0.5, rng.choice([0, 1, 200, 255])]
    inputs = [*scalars, first, second, strided, matrix, items]
    outcome = evaluate(function, inputs, _Host(memory, items))
    # An exit's state may show arrays, and repr tells -0.0 from 0.0 and equates NaNs.
    values = [
        value.tolist() if isinstance(value, np.ndarray) else value for value in outcome.values
    ]
    seen = outcome.point, outcome.cause, values, sorted(outcome.warnings.items())
    return repr((seen, memory.tolist(), matrix.tolist(), items))


class _Host:
    def __init__(self, memory, items):
        self.memory, self.items = memory, items

    def call(self, site, *arguments):
        self.memory += 1
        self.items.insert(0, float(site))

    def changed(self):
        return False

    def interrupts(self, op):
        return False


class _Generator:
    def __init__(self, rng):
        self.rng = rng
        self.result = Function()
        self.result.body.params = [Value(type) for type in INPUTS]
        self.b = Builder(self.result.body)
        self.visible = list(self.result.body.params)
        self.targets = []  # scopes and counted loops that a branch may leave for
        self.tags = set()
        self.checked_places = []  # an array and an index, checked ahead of an enclosing loop
        self.budget = rng.choice([8, 20, 40])
        self.numbers = iter(range(1000))
        self.new_state()

    def function(self):
        while self.budget > 0:
            self.statement()
        self.state = State(next(self.numbers), tuple(self.visible[len(INPUTS) :][-8:]))
        self.exiting("exit")
        return self.result

    def pick(self, type):
        candidates = [value for value in self.visible if value.type == type]
        if candidates and (type in (VECTOR, STRIDED, MATRIX) or self.rng.random() < 0.8):
            return self.rng.choice(candidates[-3:] if self.rng.random() < 0.6 else candidates)
        return self.constant(type)

    def constant(self, type):
        if type.is_float:
            return const(self.rng.choice(FLOATS), type)
        return const(self.rng.choice(SMALL if self.rng.random() < 0.92 else EXTREME), type)

    def either(self, type):
        is_scalar = not isinstance(type, Array)
        return self.constant(type) if is_scalar and self.rng.random() < 0.4 else self.pick(type)

    def keep(self, *values):
        self.visible += [value for value in values if not isinstance(value, Const)]

    def new_state(self):
        values = self.rng.sample(self.visible[-10:], 3)
        self.state = State(next(self.numbers), tuple(values))

    def exiting(self, name, operands=(), types=(), **attrs):
        cause = next(self.numbers)
        return self.b.emit(name, operands, types, state=self.state, cause=cause, **attrs)

    def statement(self):
        self.budget -= 1
        simple = [self.integer] * 4 + [self.checked, self.access] * 3 + [self.condition] * 2
        rare = [self.real, self.cast, self.to_integer, self.choice, self.choice, self.guard]
        rare += [self.array, self.array, self.object]
        nested = [self.merge, self.merge, self.tagged, self.counted, self.counted, self.repeat]
        self.rng.choice(simple + rare + nested * (len(self.targets) < 5))()

    def integer(self):
        type = self.rng.choice(INTEGERS)
        name = self.rng.choice(
            "add sub sub mul floordiv mod mod min max shl shr pow and or xor neg abs not".split()
        )
        operands = [self.pick(type), self.either(type)][: 1 if name in ("neg", "abs", "not") else 2]
        self.keep(self.b.op(name, *operands))

    def checked(self, name=None, x=None, y=None):
        name = name or self.rng.choice(["add", "add", "sub", "mul", "pow"])
        type = self.rng.choice(INTEGERS)
        x, y = x or self.pick(type), y or self.either(type)
        result = self.b.op(name, x, y)
        self.exiting("check", [self.b.op("not", self.b.op(f"{name}_overflows", x, y))])
        self.keep(result)
        return result

    def real(self):
        x, y = self.pick(F64), self.either(F64)
        result = self.b.op(self.rng.choice(["add", "sub", "mul", "div"]), x, y)
        self.b.emit("warn_float", [result, x, y], site=self.rng.randrange(3))
        self.keep(result, self.b.op(self.rng.choice(["floor", "trunc", "sqrt"]), self.pick(F64)))

    def cast(self):
        types = [*INTEGERS[6:], F64, F64, F32, BOOL]
        value = self.pick(self.rng.choice(types))
        for _ in range(self.rng.randint(1, 3)):
            value = self.b.cast(value, self.rng.choice(types))
        self.keep(value)

    def to_integer(self):
        x = self.b.op(self.rng.choice(["floor", "rint", "neg"]), self.pick(F64))
        limit = self.rng.choice([2.0**63, 2.0**64, 4.0])
        self.exiting("check", [self.b.op("lt", self.b.op("abs", x), limit)])
        self.keep(whole := self.b.cast(x, I64), self.b.cast(whole, F64))

    def condition(self):
        name = self.rng.choice("lt lt le eq ne below not and or old old".split())
        if name == "old":
            return self.pick(BOOL)
        if name in ("not", "and", "or"):
            operands = [self.condition() for _ in range(1 if name == "not" else 2)]
        elif name == "below":
            operands = [self.pick(I64), self.b.dims(self.pick(VECTOR))[0]]
        else:
            type = self.rng.choice([*INTEGERS, F64, BOOL])
            operands = [self.pick(type), self.either(type)]
        self.keep(result := self.b.op(name, *operands))
        return result

    def choice(self):
        type = self.rng.choice([I64, I64, BOOL, F64, VECTOR])
        x, y = self.either(type), self.either(type)
        is_extreme = type != VECTOR and self.rng.random() < 0.4
        condition = self.b.op("lt", *self.rng.sample([x, y], 2)) if is_extreme else self.condition()
        self.keep(self.b.op("select", condition, x, y))

    def guard(self):
        if self.rng.random() < 0.4:
            self.exiting("check", [self.condition()])
        else:
            self.b.emit("warn", [self.condition()], site=3 + self.rng.randrange(2))

    def index(self, extent):
        index = self.either(I64)
        if self.rng.random() < 0.3:
            index = self.b.op("mod", index, extent)
        index = self.b.op("wrap", index, extent)
        self.exiting("check", [self.b.op("below", index, extent)])
        return index

    def access(self):
        array = self.pick(self.rng.choice([VECTOR, VECTOR, STRIDED, MATRIX]))
        indices = [self.index(extent) for extent in self.b.dims(array)]
        for _ in range(self.rng.randint(1, 2)):
            if self.rng.random() < 0.6:
                self.keep(*self.b.emit("load", [array, *indices], [array.type.element]))
            else:
                self.b.emit("store", [array, self.either(array.type.element), *indices])
                self.new_state()

    def array(self):
        kind, source = (
            self.rng.choice(["alloc", "alloc", "view", "relax", "fill"]),
            self.pick(VECTOR),
        )
        if kind == "alloc":
            extent = self.b.op("min", self.either(I64), 6) if self.rng.random() < 0.4 else const(4)
            self.keep(*self.exiting("alloc", [extent], [VECTOR], zeroed=True))
        elif kind == "fill":
            self.b.emit("fill", [source, self.either(F64)])
        elif kind == "relax":
            self.keep(*self.b.emit("relax", [source], [STRIDED]))
        else:
            start = self.index(self.b.dims(source)[0])
            geometry = [start, self.b.op("add", start, 1), const(-1)]
            self.keep(*self.b.emit("view", [source, *geometry], [STRIDED], axes=(0,)))

    def object(self):
        items, kind = self.result.body.params[-1], self.rng.randrange(5)
        if kind == 0:
            self.exiting("call", [], [OBJECT], site=self.rng.randrange(9))
        elif kind == 1:
            self.exiting("append", [items, self.pick(F64)], shapes=("float",))
        else:
            (item,) = self.b.emit("item", [items, const(0)], [OBJECT])
            self.keep(*self.b.emit("unbox", [item], [F64]), self.b.op("length", items))

    def types(self):
        return self.rng.choices([I64, I64, I64, BOOL, BOOL, F64, VECTOR], k=self.rng.randrange(4))

    def fill(self, block, end, statements):
        """Generates a block, which `end` terminates unless a branch takes it elsewhere."""
        visible, state = list(self.visible), self.state
        self.keep(*block.params)
        with self.b.inside(block):
            if block.params and block.params[0].op.is_loop:
                self.new_state()
                self.exiting("poll")
                if block.params[-1] in self.tags:
                    self.keep(self.b.op("select", block.params[-1], self.pick(I64), 1))
                if self.checked_places and self.rng.random() < 0.7:
                    self.keep(*self.b.emit("load", self.rng.choice(self.checked_places), [F64]))
            for _ in range(self.rng.randint(0, statements) if self.budget > 0 else 0):
                self.statement()
            if self.budget > 0 and self.rng.random() < 0.25:
                self.fork(end, self.rng.choice([end, self.leave, self.leave]))
            else:
                end()
        self.visible, self.state = visible, state

    def fork(self, *ends):
        self.budget -= 1
        for block, end in zip(self.b.branch(self.condition()), self.rng.sample(ends, 2)):
            self.fill(block, end, 2)

    def leave(self):
        if self.rng.random() < 0.15:
            self.exiting("exit")
        else:
            self.jump(self.rng.choice(self.targets))

    def jump(self, target):
        if target.is_loop:
            self.b.yield_to(target, [self.next(value) for value in target.carried])
        else:
            self.b.yield_to(target, [self.either(value.type) for value in target.results])

    def next(self, carried):
        if carried in self.tags:
            return const(True, BOOL)
        kind = self.rng.randrange(5)
        if carried.type == I64 and kind < 2:
            name, step = self.rng.choice(["add", "add", "sub"]), self.either(I64)
            return self.checked(name, carried, step) if kind else self.b.op(name, carried, step)
        return carried if kind == 2 else self.either(carried.type)

    def enclose(self, build):
        scope = self.b.scope()
        scope.add_results(*self.types())
        self.targets.append(scope)
        self.fill(scope.body, lambda: build(lambda: self.jump(scope)), 1)
        self.targets.pop()
        self.keep(*scope.results)

    def merge(self):
        self.enclose(lambda end: self.fork(end, end))

    def tagged(self):
        """A merge of differently typed values, and the dispatch on its tag."""
        inner = None

        def tag_with(number):
            tag = const(number) if self.rng.random() < 0.8 else self.pick(I64)
            self.b.yield_to(inner, [tag, self.pick(F64)])

        def build(end):
            nonlocal inner
            inner = self.b.scope()
            tag, _ = inner.add_results(I64, F64)
            arms = (lambda: tag_with(0)), (lambda: tag_with(1))
            self.fill(inner.body, lambda: self.fork(*arms), 1)
            self.keep(*inner.results)
            for block in self.b.branch(self.b.op("eq", tag, 1)):
                self.fill(block, end, 2)

        self.enclose(build)

    def loop(self, initial, bounds=None):
        """Returns a loop, whose last carried value may be a tag that settles after one trip."""
        initial = [*initial, *(self.either(type) for type in self.types())]
        is_tagged = self.rng.random() < 0.4
        loop = self.b.loop([*initial, *[const(False, BOOL)] * is_tagged], bounds)
        self.tags.update(loop.carried[len(initial) :])
        return loop

    def bounds(self):
        kind = self.rng.randrange(4)
        if kind == 0:
            return const(self.rng.randrange(2)), const(self.rng.choice([0, 1, 2, 3, 9]))
        if kind == 1:
            return (lo := self.pick(I64)), self.checked("add", lo, const(3))
        extent = self.b.dims(self.pick(VECTOR))[0]
        return const(self.rng.randrange(2)), self.b.op("sub", extent, self.rng.randrange(2))

    def counted(self):
        def build(end):
            places = self.checked_places
            if self.rng.random() < 0.4:
                array = self.pick(VECTOR)
                self.checked_places = [*places, (array, self.index(self.b.dims(array)[0]))]
            loop = self.loop([], self.bounds())
            self.targets.append(loop)
            self.fill(loop.body, lambda: self.jump(loop), 6)
            self.targets.pop()
            self.checked_places = places
            self.keep(*loop.results)
            end()

        self.enclose(build)

    def repeat(self):
        def build(end):
            loop = self.loop([const(0)])
            count = loop.carried[0]

            def again():
                values = [self.next(value) for value in loop.carried[1:]]
                self.b.yield_to(loop, [self.b.op("add", count, 1), *values])

            def test():
                for block, ending in zip(self.b.branch(self.b.op("lt", count, 2)), (again, end)):
                    with self.b.inside(block):
                        visible = list(self.visible)
                        ending()
                        self.visible = visible

            self.fill(loop.body, test, 4)

        self.enclose(build)
