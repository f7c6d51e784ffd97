"""Decides whether consecutive iterations of a loop can run as the lanes of vectors, and should."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from jupyter_jit.analysis import costs, dependences, held, reductions, wording
from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.dependences import Extent, Hazard
from jupyter_jit.analysis.flow import breaks, closure, receivers
from jupyter_jit.analysis.held import Held
from jupyter_jit.analysis.interior import Interior
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.analysis.plan import Declined, admit_structure, granted
from jupyter_jit.ir import Effect, Op, Scalar, Value
from jupyter_jit.ir.types import F16
from jupyter_jit.report import Reason

_ARRAY_OPS = ("load", "store", "dim", "in_patch")
_LANE_BY_LANE = {
    **dict.fromkeys(("libm", "ufunc"), "mathematical functions"),
    **dict.fromkeys(("floordiv", "mod", "pow", "pow_overflows"), "integer division and powers"),
    **dict.fromkeys(("mul_mod", "pow_mod"), "integer division and powers"),
}
_SCATTERED = "elements that are not adjacent in memory"
# Vectors do these as floats, which is a gain unless the result is an index.
_DIVISIONS = ("floordiv", "mod")
# In cycles per lane, as are the others.
_GATHER, _EVEN = 2.5, 0.5
# Each scattered access is an instruction per lane, and LLVM's time grows faster than their number.
_MOST_SCATTERED = 48
# An inner loop that carries a value waits for each step before the next, unless lanes overlap them.
_LATENCY = 3
# Vectors must save a quarter of the time, to be worth compiling.
_WORTHWHILE = 0.75
# Where lanes leave a loop at different times, dear work that is done lane by lane is done for
# the idle ones too.
_IDLE_LANES, _DEAR = 4, 10


@dataclass(frozen=True)
class Vectors:
    """The iterations of `interior` may run together. If `is_adjacent`, no inner loop gathers."""

    interior: Interior
    held: list[Held]
    is_adjacent: bool
    reason: Reason


def plan(nest: Nest) -> Vectors:
    """Raises Declined unless the loop is to be vectorised. No loop within it is."""
    admit_structure(nest.ops)
    interior = Interior.of(nest)
    for op in interior.ops:
        _admit(op, nest)
    needs_proof = not nest.is_independent or _reads_back(interior)
    elements = held.written(interior) if needs_proof else []
    holders = {op: each for each in elements for op in each.accesses}
    _admit_inner_loops(interior, holders)
    carried = reductions.admit_carried(interior.conditions)
    if needs_proof:
        _separate_accesses(interior, holders)
    varying = _varying(nest)
    elements += held.reread(
        interior, lambda op: op not in holders and _is_scattered(op, interior, varying)
    )
    is_adjacent = _weigh(interior, elements, varying)
    # Last, so that the remedy is offered only where it would work.
    if not nest.may_regroup:
        reductions.keep_order(carried, ("add", "mul", "min", "max"))
        if summed := next((each for each in elements if each.is_summed), None):
            raise reductions.regrouping(wording.element(summed.accesses[0]), "add")
    text = "several iterations run at once" + " through the loop within" * bool(nest.inner)
    return Vectors(
        interior, elements, is_adjacent, granted("vectorised", text, interior.conditions)
    )


def _admit(op: Op, nest: Nest) -> None:
    where = wording.place(op)
    if op.name in ("routine", "recurse"):
        raise Declined("recursion", f"{where} calls a function that calls itself")
    if op.name in ("call", "recheck"):
        raise Declined(
            "python-call", f"{where} calls into Python", "do that before or after the loop"
        )
    if op.operation.solitary:
        raise Declined("objects", f"{where} works with a Python object")
    if op.name not in _ARRAY_OPS and op.operation.effects & (
        Effect.ALLOCATES | Effect.WRITES_ARRAYS
    ):
        raise Declined("whole-array", f"{where} makes or sets a whole array in every iteration")
    values = [*op.operands, *op.results]
    if op.name in _ARRAY_OPS and values[0] not in nest.inside:
        del values[0]
    # What a `break` takes with it is the general block's concern; other yields feed a merge.
    if not op.target and not all(isinstance(x.type, Scalar) for x in values):
        is_object = op.operation.effects & (Effect.READS_OBJECTS | Effect.WRITES_OBJECTS)
        what = "a Python object" if is_object else "a different array or object in each iteration"
        raise Declined("objects", f"{where} works with {what}")
    if any(value.type == F16 for value in values):
        raise Declined("float16", f"{where} computes in float16", "use float32")


def _admit_inner_loops(interior: Interior, holders: dict[Op, Held]) -> None:
    nest = interior.nest
    for inner in nest.inner:
        stores = (op for op in inner.walk() if op.name == "store" and op not in holders)
        if store := next(stores, None):
            raise Declined("inner-store", f"a loop within it writes {wording.element(store)}")
    # An iteration after the `break` might never finish, and Python would not have begun it.
    if nest.inner and breaks(nest.loop):
        raise Declined("early-end", "it may end early, and has loops within it")


def _reads_back(interior: Interior) -> bool:
    """Whether an iteration may load what it has stored, for which a vector's stores come late."""
    may_alias, written = interior.nest.context.aliases.may_alias, []
    repeated = {op for loop in interior.nest.inner for op in loop.walk()}
    for op in interior.ops:
        if op.name == "store":
            if op in repeated:
                return True
            written.append(op.operands[0])
        elif op.name == "load" and any(may_alias(array, op.operands[0]) for array in written):
            return True
    return False


def _separate_accesses(interior: Interior, holders: dict[Op, Held]) -> None:
    nest = interior.nest
    accesses = [op for op in interior.ops if op.name in ("load", "store")]
    written = dict.fromkeys(op.operands[0] for op in accesses if op.name == "store")
    planes: dict[tuple[Value, int | None], list[Op]] = {}
    for op in accesses:
        if op.operands[0] in written:
            planes.setdefault((op.operands[0], op.attrs.get("part")), []).append(op)
    for ops in planes.values():
        extents = {op: _extents(op, interior) for op in ops}
        for store, other, hazard in _hazards(ops, nest, holders):
            axes = [(a, b) for a, b in zip(extents[store], extents[other], strict=True) if a and b]
            if not dependences.separate(axes, hazard, interior.conditions):
                raise dependences.conflict(store, other, axes, nest)
    interior.conditions.require_apart(written, dict.fromkeys(op.operands[0] for op in accesses))


def _hazards(
    accesses: list[Op], nest: Nest, holders: dict[Op, Held]
) -> Iterator[tuple[Op, Op, Hazard]]:
    """Yields the pairs among one array's accesses, given in order, that must not meet."""
    branches = [op.blocks for op in nest.ops if op.name == "if"]
    arms = [(set(first.walk()), second) for first, second in branches]
    for position, store in enumerate(accesses):
        if store.name != "store":
            continue
        excluded = {op for first, second in arms if store in first for op in second.walk()}
        for place, other in enumerate(accesses):
            if store in holders or other in holders:
                if hazard := held.hazard(holders.get(store), holders.get(other), other):
                    yield store, other, hazard
            elif other.name == "load":
                follows = place > position and other not in excluded
                yield store, other, dependences.SAME_OR_LATER if follows else dependences.LATER
            elif place >= position:
                yield store, other, dependences.ANY_OTHER


def _extents(access: Op, interior: Interior) -> list[Extent | None]:
    subscripts = map(interior.subscript, dependences.indices(access))
    return [Extent.of(form, interior.nest) if form else None for form in subscripts]


def _weigh(interior: Interior, elements: list[Held], varying: set[Value]) -> bool:
    """Declines unless vectors gain. Returns whether inner loops touch only adjacent elements."""
    nest = interior.nest
    frequencies, is_adjacent = costs.frequencies(nest), True
    in_registers = {op for each in elements for op in each.accesses}
    scalar = vector = 0.0
    burdens: Counter[str] = Counter()
    scattered = 0
    repeated = {op for loop in nest.inner for op in loop.walk()}
    uneven = {
        op for loop in nest.inner if loop.name == "while" or breaks(loop) for op in loop.walk()
    }
    for op in interior.ops:
        times = frequencies[op].guess
        if op.is_loop and (op.carried or any(x.name == "store" for x in op.walk())):
            latency = _LATENCY * frequencies[op.body.terminator].guess
            scalar, vector = scalar + latency, vector + latency / costs.LANES
        if interior.is_idle(op) or _is_addressing(op, interior):
            continue
        cost: float = costs.cycles(op)
        scalar += times * cost
        is_access = op.name in ("load", "store") and not (op in in_registers and op in repeated)
        if is_access and _is_scattered(op, interior, varying):
            is_even = nest.is_independent and not _is_irregular(op, interior, varying)
            burden, cost = _SCATTERED, _EVEN if is_even else _GATHER
            is_adjacent &= op not in repeated
            scattered += 1
        elif op.name in _LANE_BY_LANE:
            burden, cost = _LANE_BY_LANE[op.name], cost + 1
        else:
            vector += times * cost / costs.LANES
            continue
        is_dear = op in uneven and cost >= _DEAR
        vector += times * cost * (_IDLE_LANES if is_dear else 1)
        if op in uneven or op.name not in _DIVISIONS:
            burdens[burden] += round(100 * times * cost)
    # A sum down a column is better left to the loop around it, which goes along the row.
    is_summing = any(each.is_summed for each in elements)
    is_hindered = scattered > _MOST_SCATTERED or (is_summing and _SCATTERED in burdens)
    if burdens and (vector > _WORTHWHILE * scalar or is_hindered):
        ((burden, _),) = burdens.most_common(1)
        raise Declined("no-gain", f"its time goes on {burden}, which vectors take one at a time")
    return is_adjacent


def _is_addressing(op: Op, interior: Interior) -> bool:
    """Whether this is index arithmetic, which costs next to nothing either way."""
    is_linear = op.name in ("add", "sub", "mul") and op.result not in interior.form(op.result).atoms
    return is_linear or bool(interior.rolled.intersection(op.results))


def _varying(nest: Nest) -> set[Value]:
    """Returns the values that are computed from the index, and so differ between lanes."""

    def derived(value: Value) -> Iterator[Value]:
        for op, _ in nest.flow.users[value]:
            yield from receivers(op.target) if op.target else op.results
            if op.is_loop:
                is_bound = op.name == "for" and value in op.operands[:2]
                yield from op.body.params if is_bound else op.carried

    return set(closure([nest.index], derived))


def _subscripts(access: Op, interior: Interior) -> list[Affine]:
    """Returns an access's indices, taking one that rolls over for the loop's own."""
    own = dict.fromkeys(interior.rolled, interior.form(interior.nest.index))
    return [interior.form(value).substitute(own) for value in dependences.indices(access)]


def _is_irregular(access: Op, interior: Interior, varying: set[Value]) -> bool:
    rests = (form.without(interior.nest.index) for form in _subscripts(access, interior))
    return any(varying.intersection(rest.atoms) for rest in rests)


def _is_scattered(access: Op, interior: Interior, varying: set[Value]) -> bool:
    strides = [form.factor(interior.nest.index) for form in _subscripts(access, interior)]
    unit = access.operands[0].array.unit_axis
    apart = any(stride and (stride, axis) != (1, unit) for axis, stride in enumerate(strides))
    return apart or _is_irregular(access, interior, varying)
