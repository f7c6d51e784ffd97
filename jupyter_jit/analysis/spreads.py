"""Decides whether a loop's iterations can be spread over a GPU's threads.

They then run in no order, and none is undone by itself: if one would exit, the whole launch fails.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from jupyter_jit.analysis import reductions, scans, threads, wording
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.analysis.dependences import indices
from jupyter_jit.analysis.flow import breaks
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.analysis.plan import MIN_TRIPS, Declined, activating, admit_structure
from jupyter_jit.ir import I64, Effect, Op, Value
from jupyter_jit.ir.fields import geometry_of
from jupyter_jit.report import Reason

Objection = Callable[[Op], Reason | None]
"""A back end's reason why a kernel cannot hold an operation."""


@dataclass
class Spread:
    """If `conditions` hold, iterations meet only in `carried`, and by adding to `summed` arrays.

    In a `scan`, each iteration also uses the totals of those before it.
    """

    conditions: Conditions
    carried: list[reductions.Carried]
    summed: dict[Value, list[Op]] = field(default_factory=dict)
    scan: bool = False

    @property
    def nest(self) -> Nest:
        return self.conditions.nest


def admit(nest: Nest, objection: Objection) -> None:
    """Raises Declined unless a kernel can do all that the loop does."""
    admit_structure(nest.ops)
    for op in (op for op in nest.ops if op.name == "activate"):
        if geometry_of(op).lists or any("activity" in other.attrs for other in nest.ops):
            raise activating(op)
    for op in nest.loop.walk():
        if reason := objection(op):
            raise Declined(reason.kind, f"{wording.place(op)} {reason.text}", reason.remedy)
        if op.attrs.get("finished"):
            raise Declined("early-end", f"{wording.place(op)} may end the iterations early")


def plan(nest: Nest, may_sum: Collection[Value] | None = None) -> Spread:
    """Raises Declined unless the loop can be spread. `may_sum` limits the arrays for atomics."""
    loop, conditions = nest.loop, Conditions(nest)
    if jumps := breaks(loop):
        raise Declined("early-end", f"{wording.place(jumps[0])} may end the iterations early")
    if nest.runs_under(MIN_TRIPS):
        raise Declined("short", f"it has fewer than {MIN_TRIPS} iterations")
    if not conditions.require_exact(*nest.bounds[nest.index]):
        raise Declined("huge-range", "its range reaches too far from zero")
    try:
        spread = Spread(conditions, reductions.classify(loop, nest.flow))
    except Declined:
        if (totals := scans.totals(nest)) is None:
            raise
        spread = Spread(conditions, totals, scan=True)
    if not nest.is_independent:
        _divide_arrays(spread, () if spread.scan else may_sum)
    if not nest.may_regroup:
        reductions.keep_order(spread.carried, ("add", "mul", "min", "max"))
        for array in spread.summed:
            if array.array.element.is_float:
                raise reductions.regrouping(wording.array(array), "add")
    return spread


def _divide_arrays(spread: Spread, may_sum: Collection[Value] | None) -> None:
    nest, accesses = spread.nest, threads.outside_accesses(spread.nest)
    written = [array for array, ops in accesses.items() if any(op.name == "store" for op in ops)]
    for array in written:
        if all("idempotent" in op.attrs for op in accesses[array]):
            continue
        try:
            if not threads.listed_rows(array, accesses[array], nest):
                threads.own(array, accesses[array], spread.conditions, either_way=True)
        except Declined:
            is_allowed = may_sum is None or array in may_sum
            if not (is_allowed and _has_atomics(array, accesses[array], nest)):
                raise
            spread.summed[array] = accesses[array]
    spread.conditions.require_apart(written, accesses)


def _has_atomics(array: Value, accesses: list[Op], nest: Nest) -> bool:
    element = array.array.element
    return (
        element.kind in "iuf"
        and element.bits >= 32
        and all(op.operands[0] is array for op in accesses)
        and reductions.is_summed(array, accesses, nest.loop.body, nest.flow)
    )


def only_inner(nest: Nest) -> Op | None:
    """Returns the loop whose iterations can be joined with this one's into a single range.

    What stands around it would then be repeated, so that must write and accumulate nothing.
    """
    *ops, jump = nest.loop.body.ops
    loops = [op for op in ops if any(each.is_loop for each in op.walk())]
    if len(loops) != 1 or loops[0].name != "for" or nest.loop.yields() != [jump]:
        return None
    inner, origins = loops[0], nest.origins
    around = [each for op in ops if op is not inner for each in op.walk()]
    written = origins(op.operands[0] for op in nest.ops if op.name == "store")
    read = origins(op.operands[0] for op in around if op.name == "load")
    if any(op.operation.effects & (Effect.WRITES_ARRAYS | Effect.ALLOCATES) for op in around):
        return None
    handed = list(zip(nest.loop.carried, jump.operands, strict=True))
    passed = list(zip(inner.initial, inner.results, strict=True))
    users = nest.flow.users
    passes_through = all(
        pair in handed and len(users[pair[0]]) == len(users[pair[1]]) == 1 for pair in passed
    )
    overwrites = all(pair in passed or not users[pair[0]] for pair in handed)
    is_joinable = passes_through and overwrites and nest.trips(inner) is not None
    return inner if is_joinable and set(read).isdisjoint(written) else None


def adjacency(index: Value, within: Op, nest: Nest) -> int:
    """Returns how many accesses in a loop move on to the next element when an index does."""

    def moves(subscript: Value) -> bool:
        form = nest.context.forms[subscript]
        turned = (atom.made_by("wrap") or atom.made_by("mod") for atom in form.atoms)
        return abs(form.factor(index)) == 1 or any(
            op and op.result.type == I64 and moves(op.operands[0]) for op in turned
        )

    accesses = (op for op in within.walk() if op.name in ("load", "store", "accumulate"))
    return sum(
        moves(indices(op)[0 if op.operands[0].array.layout == "F" else -1]) for op in accesses
    )
