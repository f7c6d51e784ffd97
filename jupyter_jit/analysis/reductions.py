"""Which carried values, and which arrays, a loop only accumulates into or overwrites."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from jupyter_jit.analysis import wording
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.analysis.flow import Flow, closure, receivers
from jupyter_jit.analysis.plan import Declined
from jupyter_jit.analysis.writes import are_distinct, element_of
from jupyter_jit.ir import I64, Block, Const, Op, Scalar, Value, const

_KINDS = {"sub": "add", **{name: name for name in ("add", "mul", "and", "or", "xor", "min", "max")}}
_OVERFLOWS = ("add_overflows", "sub_overflows")


@dataclass(frozen=True)
class Carried:
    """`chain` is the carried value and all that is computed from it within an iteration.

    `kind` is a reduction's name or "last". A "last" value is `partial` if an iteration may keep it.
    A sum may have `residues`, which are what its roundings lose. An integer `wraps` unless the loop
    looks for its overflow.
    """

    kind: str
    chain: list[Value]
    partial: bool = False
    residues: tuple[Value, ...] = ()
    wraps: bool = True

    @property
    def value(self) -> Value:
        return self.chain[0]


def classify(loop: Op, flow: Flow) -> list[Carried]:
    """Describes each carried value, or declines. `flow` is that of the loop's body."""
    yields = loop.yields()
    carried = [
        _Chain(loop, position, flow).classify([jump.operands[position] for jump in yields])
        for position in range(len(loop.carried))
    ]
    for each in carried:
        if each.residues and compensation(each, carried, flow) is None:
            raise _dependent(each.value)
    return carried


def accumulators(loop: Op) -> Iterator[Carried]:
    """Yields the carried values that are reductions, whatever the others are."""
    flow, yields = Flow(loop.body.walk()), loop.yields()
    for position in range(len(loop.carried)):
        with suppress(Declined):
            found = _Chain(loop, position, flow).classify([y.operands[position] for y in yields])
            if found.kind != "last":
                yield found


def compensation(total: Carried, carried: list[Carried], flow: Flow) -> int | None:
    """Returns the place of the sum that takes all of a sum's residues, and is alone in that."""
    users = [op for residue in total.residues for op, _ in flow.users[residue]]
    for position, each in enumerate(carried):
        takes = all(op.name == "add" and op.result in each.chain for op in users)
        if users and takes and each.kind == total.kind == "add" and each is not total:
            return position
    return None


def admit_carried(conditions: Conditions) -> list[Carried]:
    """Like `classify`, and also rules out an index so low that a stamp would read as "never"."""
    nest = conditions.nest
    carried = classify(nest.loop, nest.flow)
    first, _ = nest.bounds[nest.index]
    if any(each.partial for each in carried) and not conditions.require_exact(first):
        raise Declined("huge-range", "its range starts too far from zero")
    return carried


def identity(kind: str, type: Scalar) -> Const:
    """Returns the value that changes nothing when it is combined with another in this way."""
    low, high = (-math.inf, math.inf) if type.is_float else type.limits
    zero = -0.0 if type.is_float else 0
    return const({"mul": 1, "and": -1, "min": high, "max": low}.get(kind, zero), type)


def regrouping(what: str, kind: str) -> Declined:
    """Returns the objection to combining floats in another order without `--fast`."""
    if kind in ("min", "max"):
        text = f"comparing floats in another order could change the sign of a zero in {what}"
    else:
        doing = "adding" if kind == "add" else "multiplying"
        text = f"{doing} floats in another order would change the last digits of {what}"
    return Declined("float-order", text, "--fast allows it")


def keep_order(carried: list[Carried], kinds: tuple[str, ...]) -> None:
    """Declines if there is a float reduction of one of these kinds."""
    for each in carried:
        if each.kind in kinds and each.value.scalar.is_float:
            raise regrouping(wording.variable(each.value, "the result"), each.kind)


class _Chain:
    def __init__(self, loop: Op, position: int, flow: Flow) -> None:
        self.loop, self.position, self.flow = loop, position, flow
        self.value = loop.carried[position]
        self.comparisons: list[Op] = []
        self.residues: list[Value] = []
        self.wraps = True

    def classify(self, following: list[Value]) -> Carried:
        if not isinstance(self.value.type, Scalar):
            what = wording.variable(self.value, "an array or object")
            raise Declined("carried-object", f"each iteration hands {what} on to the next")
        chain = closure([self.value], self._derived)
        members = set(chain)
        steps = {op.result: self._kind(op, members) for op in self._steps(chain)}
        if not steps and not self.residues:
            return Carried("last", chain, any(value in members for value in following))
        # Every path must pass the running result on, or some iteration would start it afresh.
        merged = [x for value in chain[1:] if value not in steps for x in self.flow.sources[value]]
        kind, *others = set(steps.values()) or {"last"}
        if others or not members.issuperset([*merged, *following]):
            raise self._dependent()
        # Only a sum of i64s is watched for overflow when it is worked out in pieces.
        if not self.wraps and (kind, self.value.type) != ("add", I64) and kind in ("add", "mul"):
            raise self._dependent()
        return Carried(
            kind, chain, residues=tuple(self.residues), wraps=self.wraps or kind != "add"
        )

    def _derived(self, value: Value) -> list[Value]:
        """Returns the values made directly from one in the chain, and declines on other uses."""
        derived = []
        owner = value.made_by("for")
        if owner and owner is not self.loop and value in owner.carried:
            derived.append(owner.results[owner.carried.index(value)])
        for op, position in self.flow.users[value]:
            if op.target is self.loop:
                if position != self.position:
                    raise self._dependent()
            elif op.target:
                merge = receivers(op.target)[position]
                derived += [merge] if merge in self.flow.sources else []
            elif op.is_loop and (place := position - len(op.operands)) >= -len(op.carried):
                derived.append(op.carried[place])
            elif op.name in _KINDS or (op.name == "select" and position > 0):
                derived.append(op.result)
            elif op.name == "lt":
                self.comparisons.append(op)
            elif op.name == "residue" and self.loop.attrs.get("regroup"):
                self.residues.append(op.result)
            elif _only_reports(op, self.flow, ("check", "warn")):
                self.wraps = False
            elif op.name != "warn_float":
                raise self._dependent()
        return derived

    def _steps(self, chain: list[Value]) -> list[Op]:
        """Returns the operations that combine the running result with something."""
        steps = [value.op for value in chain if value.op and value.op.name in _KINDS]
        for comparison in self.comparisons:
            for op, position in self.flow.users[comparison.result]:
                if op.name != "select" or position != 0:
                    raise self._dependent()
                steps.append(op)
        return steps

    def _kind(self, op: Op, members: set[Value]) -> str:
        a, b = op.operands[-2:]
        if op.name != "select":
            if (a in members) != (b in members) and (op.name != "sub" or a in members):
                return _KINDS[op.name]
        elif a not in members and b in members and (comparison := op.operands[0].op):
            for kind, compared in (("min", [a, b]), ("max", [b, a])):
                if comparison.operands == compared:
                    return kind
        raise self._dependent()

    def _dependent(self) -> Declined:
        return _dependent(self.value)


def _dependent(value: Value) -> Declined:
    what = f"the value of `{value.name}`" if value.name else "a value"
    return Declined("carried-value", f"each iteration needs {what} from the one before")


def _only_reports(op: Op, flow: Flow, sinks: tuple[str, ...]) -> bool:
    """Whether this is an overflow test that goes nowhere but to such operations."""

    def ends_there(value: Value) -> bool:
        users = [user for user, _ in flow.users[value]]
        return all(u.name in sinks or (u.name == "not" and ends_there(u.result)) for u in users)

    return op.name in _OVERFLOWS and ends_there(op.result)


def is_summed(array: Value, accesses: list[Op], body: Block, flow: Flow) -> bool:
    """Whether these accesses, in program order, all pair up as `array[k] += x` or `-= x`."""
    blocks = [body, *(block for op in body.walk() for block in op.blocks)]
    homes = {op: block for block in blocks for op in block.ops if op.operands[:1] == [array]}
    pairs = updates(accesses)
    return 2 * len(pairs) == len(accesses) and all(
        homes[load] is homes[store] and _is_update(load, store, flow) for load, store in pairs
    )


def updates(accesses: list[Op]) -> list[tuple[Op, Op]]:
    """Pairs loads with stores in order, as long as the elements that are open together differ.

    Adding to a short vector loads all of it before it stores any.
    """
    pairs, pending = [], list[Op]()
    for op in accesses:
        if op.name == "store" and pending:
            pairs.append((pending.pop(0), op))
        elif op.name == "load" and all(are_distinct(*map(element_of, (op, x))) for x in pending):
            pending.append(op)
        else:
            break
    return pairs


def _is_update(load: Op, store: Op, flow: Flow) -> bool:
    if (load.name, store.name) != ("load", "store") or load.operands[1:] != store.operands[2:]:
        return False
    old, new = load.result, store.operands[1]
    step = new.made_by("add") or new.made_by("sub")
    if (
        not step
        or step.operands.count(old) != 1
        or (step.name == "sub" and step.operands[1] is old)
    ):
        return False
    return all(
        use in ((step, step.operands.index(old)), (store, 1))
        or use[0].name == "warn_float"
        or _only_reports(use[0], flow, ("warn",))
        for use in (*flow.users[old], *flow.users[new])
    )
