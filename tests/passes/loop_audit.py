"""An evaluator that holds every loop to the promises in its plan, by watching each access."""

import operator
from collections import Counter
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np

from jupyter_jit.ir import Op, evaluator
from jupyter_jit.ir.cloning import clone
from jupyter_jit.ir.verifier import verify
from jupyter_jit.passes import schedule, share, split

NEVER = -(2**63)
POISON = 987654321
REDUCTIONS = {
    "add": (0, operator.add),
    "mul": (1, operator.mul),
    "xor": (0, operator.xor),
    "min": (2**63 - 1, min),
    "max": (NEVER, max),
}


class NoHost:
    def interrupts(self, op):
        return False


def transformed(function):
    function = clone(function)
    for each in (share, schedule, split):
        each.run(function)
        verify(function)
    return function


def compare(function, make_inputs, after=None):
    """Asserts that the loop passes change nothing. Returns how many iterations ran in each way."""
    before_inputs, after_inputs = make_inputs(), make_inputs()
    expected = evaluator.evaluate(function, before_inputs, NoHost())
    audit = Audit()
    with audit.installed():
        actual = evaluator.evaluate(after or transformed(function), after_inputs, NoHost())
    assert (actual.point, actual.warnings) == (expected.point, expected.warnings)
    assert plain([*actual.values, *after_inputs]) == plain([*expected.values, *before_inputs])
    return audit.counts


def plain(values):
    return [value.tolist() if isinstance(value, np.ndarray) else value for value in values]


@dataclass
class Access:
    op: Op
    array: np.ndarray
    index: tuple
    old: Any

    @property
    def address(self):
        return self.array.ctypes.data + sum(map(operator.mul, self.index, self.array.strides))


class Audit:
    def __init__(self):
        self.log = []
        self.counts = Counter()

    @contextmanager
    def installed(self):
        watched = {name: self.watching(evaluator.RULES[name]) for name in ("load", "store")}
        with (
            mock.patch.dict(evaluator.RULES, watched),
            mock.patch.dict(evaluator.CONTROL, {"for": self.loop}),
        ):
            yield

    def watching(self, rule):
        def watched(machine, op, array, *operands):
            index = operands[-array.ndim :]
            self.log.append(Access(op, array, index, array[index]))
            return rule(machine, op, array, *operands)

        return watched

    def loop(self, machine, op, lo, hi, work, *operands):
        plan, branch = op.attrs["plan"], op.body.terminator
        extras = operands[: len(operands) - len(op.carried)]
        values = list(operands[len(extras) :])
        fast = range(0)
        if branch.attrs.get("split"):
            fast = range(*map(machine.get, branch.operands[0].op.operands[1:]))
            assert not fast or lo <= fast.start < fast.stop <= hi
        is_vector = bool(branch.attrs.get("vector"))
        assert plan["vector"][0] or not is_vector
        lanes, chunks = Lanes(), Chunks(op, extras)
        is_sure = work and plan["sure"] is not None and extras[plan["sure"]]
        for index in range(lo, hi):
            is_lane, mark = is_vector and index in fast, len(self.log)
            self.counts.update(fast=index in fast, vector=is_lane, parallel=work > 0)
            apart = self.alone(machine, op, index, values) if is_lane or work else None
            if apart is None:
                with self.never_exiting() if is_sure else nullcontext():
                    target, values = machine.run(op.body, [index, *values])
                if target is not op:
                    return target, values
                continue
            values = apart
            if is_lane:
                lanes.admit(index, self.log[mark:])
            if work:
                chunks.admit(index, self.log[mark:])
        return op, values

    @contextmanager
    def never_exiting(self):
        try:
            yield
        except evaluator.Outcome:
            raise AssertionError("a loop that was sure to finish has exited") from None

    def alone(self, machine, op, index, values):
        """Runs an iteration without the carried values. If it does not finish, undoes it."""
        kinds, mark = op.attrs["plan"]["carried"], len(self.log)
        blank = {name: identity for name, (identity, _) in REDUCTIONS.items()} | {"stamp": NEVER}
        try:
            target, own = machine.run(op.body, [index, *(blank.get(k[0], POISON) for k in kinds)])
        except evaluator.Outcome:
            target, own = None, []
        # Whether a sum overflows depends on its order, which a back end must see to itself.
        sums = [x for each in (values, own) for k, x in zip(kinds, each) if k == ("add",)]
        if target is not op or any(abs(x) > 2**60 for x in sums):
            while len(self.log) > mark:
                access = self.log.pop()
                access.array[access.index] = access.old
            return None
        combined = []
        for kind, old, new in zip(kinds, values, own):
            if kind[0] == "last":
                combined.append(new if kind[1] is None or own[kind[1]] == index else old)
            else:
                combined.append(REDUCTIONS.get(kind[0], (NEVER, max))[1](old, new))
        return combined


class Lanes:
    def __init__(self):
        self.writers = {}

    def admit(self, index, accesses):
        places, done = {}, set()
        for access in accesses:
            address, held = access.address, access.op.attrs.get("held")
            assert places.setdefault(held or address, address) == address, "a held element moves"
            writer = index, held
            if access.op.name == "load":
                expected = writer if held else None
                assert self.writers.get(address, expected) == expected, "it needs a delayed store"
            else:
                assert self.writers.setdefault(address, writer) == writer, "stores collide"
                assert held or access.op not in done, "a store is repeated"
                done.add(access.op)


class Chunks:
    def __init__(self, loop, extras):
        self.plan, self.extras, self.inside = loop.attrs["plan"], extras, loop.defined()
        self.places = {value: place for place, value in enumerate(loop.operands[3:][: len(extras)])}
        self.users, self.written = {}, set()

    def admit(self, index, accesses):
        for access in accesses:
            array = access.op.operands[0]
            place, is_store = self.places.get(array), access.op.name == "store"
            user = index
            if place in self.plan["summed"] or place in self.plan["deferred"]:
                assert is_store or place in self.plan["summed"]
                user = array
            elif is_store and array not in self.inside and not self.plan["unordered"]:
                ((_, axis, offset, scale, width),) = (
                    o for o in self.plan["owned"] if o[0] == place
                )
                assert (
                    0 <= access.index[axis] - scale * index - self.extras[offset] < width <= scale
                )
            users = self.users.setdefault(access.address, set())
            users.add(user)
            if is_store:
                self.written.add(access.address)
            assert len(users) == 1 or access.address not in self.written, "iterations depend"
