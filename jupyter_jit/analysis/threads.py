"""Decides whether a loop's iterations can be shared among threads, and how to undo their writes."""

from dataclasses import dataclass, field

from jupyter_jit.analysis import costs, dependences, reductions, wording
from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.aliases import is_shared
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.analysis.dependences import Extent
from jupyter_jit.analysis.flow import breaks
from jupyter_jit.analysis.interior import Interior
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.analysis.plan import Declined, admit_structure, granted
from jupyter_jit.ir import I64, TRUE, Array, Effect, Op, Value
from jupyter_jit.ir.types import F32, F64
from jupyter_jit.report import Reason

# Logging a store and replaying it on one thread is lost in this many cycles of other work.
_CYCLES_PER_DEFERRED_STORE = 100


@dataclass(frozen=True)
class Slab:
    """Iteration i has to itself the `width` indices from `scale * i + offset` of an axis."""

    axis: int
    offset: Affine
    scale: int
    width: int


@dataclass
class Threads:
    """If `conditions` hold in every iteration, threads may share them as `plan.py` describes."""

    conditions: Conditions
    work: list[costs.Frequency]
    owned: dict[Value, Slab] = field(default_factory=dict)
    listed: dict[Value, tuple[int, Value]] = field(default_factory=dict)
    summed: list[Value] = field(default_factory=list)
    deferred: list[Value] = field(default_factory=list)
    unordered: bool = False
    tiled: bool = False
    sure: Conditions | None = None

    @property
    def reason(self) -> Reason:
        text = "threads share the iterations when there is enough work"
        return granted("parallel", text, self.conditions)


def plan(nest: Nest, vectorised: set[Op]) -> Threads:
    """Raises Declined unless the loop can run on threads."""
    admit_structure(nest.ops)
    for op in nest.ops:
        _admit(op)
    if jumps := breaks(nest.loop):
        text = f"{wording.place(jumps[0])} may end the iterations early"
        raise Declined(
            "early-end", text, "if it seldom does, note the result and let the loop finish"
        )
    conditions = Conditions(nest)
    carried = reductions.admit_carried(conditions)
    frequencies = costs.frequencies(nest, vectorised)
    threads = Threads(conditions, costs.work(frequencies))
    if nest.is_independent and _needs_no_order(nest, carried):
        threads.unordered = True
        threads.tiled = nest.loop not in vectorised and _can_tile(nest, carried)
    else:
        _divide_arrays(threads, frequencies, vectorised)
        if not threads.summed and not threads.deferred and (sure := _sure(nest, carried)):
            busy = {op: times for op, times in frequencies.items() if not sure.is_idle(op)}
            threads.sure, threads.work = sure.conditions, costs.work(busy)
    # Last, so that the remedy is offered only where it would work.
    if not nest.may_regroup:
        reductions.keep_order(carried, ("add", "mul"))
        for array in threads.summed:
            if array.array.element.is_float:
                raise reductions.regrouping(wording.array(array), "add")
    return threads


def _needs_no_order(nest: Nest, carried: list[reductions.Carried]) -> bool:
    """Whether it makes no difference which iteration exits, and none has to be run again."""
    states = (op.state for op in nest.ops if op.state)
    return (
        all(each.wraps for each in carried)
        and not any(op.name == "poll" for op in nest.ops)
        and not nest.loop.effects & Effect.READS_OBJECTS
        and not any(value in nest.inside for state in states for value in state.values)
    )


def _sure(nest: Nest, carried: list[reductions.Carried]) -> Interior | None:
    """Returns where only a poll can exit, provided that the estimate of the work is a bound."""
    if nest.loop.effects & Effect.READS_OBJECTS or not all(each.wraps for each in carried):
        return None
    if any(nest.trips(loop) is None or breaks(loop) for loop in nest.inner):
        return None
    interior = Interior.unchecked(nest)
    exits = (op for op in nest.ops if op.state and op.name != "poll")
    passed = (op.name == "check" and interior.resolve(op.operands[0]) == TRUE for op in exits)
    return interior if all(passed) else None


def _can_tile(nest: Nest, carried: list[reductions.Carried]) -> bool:
    """Whether an iteration does nothing but one independent loop, which may then be divided."""
    *ops, jump = nest.loop.body.ops
    loads = [op.operands[0] for op in ops if op.name == "load"]
    written = [op.operands[0] for op in nest.ops if op.operation.effects & Effect.WRITES_ARRAYS]
    harmless = ("load", "warn", "warn_float", "check")
    match [op for op in ops if not op.operation.speculative and op.name not in harmless]:
        case [inner] if inner.attrs.get("independent") and jump.target is nest.loop:
            return (
                (inner.initial, inner.results) == (nest.loop.carried, jump.operands)
                and all(each.kind != "last" for each in carried)
                and not any(nest.context.aliases.may_alias(a, b) for a in loads for b in written)
            )
    return False


def _divide_arrays(
    threads: Threads, frequencies: dict[Op, costs.Frequency], vectorised: set[Op]
) -> None:
    """Finds for each array that the loop writes a way for threads to share it."""
    conditions, nest = threads.conditions, threads.conditions.nest
    accesses = outside_accesses(nest)
    written = [array for array, ops in accesses.items() if any(op.name == "store" for op in ops)]
    for array in written:
        ops = accesses[array]
        try:
            if rows := listed_rows(array, ops, nest):
                threads.listed[array] = rows
            else:
                threads.owned[array] = own(array, ops, conditions)
        except Declined:
            if _can_sum(array, ops, nest):
                threads.summed.append(array)
            elif _can_defer(ops, frequencies, threads.work, vectorised):
                threads.deferred.append(array)
            else:
                raise
    conditions.require_apart(written, accesses)


def listed_rows(array: Value, accesses: list[Op], nest: Nest) -> tuple[int, Value] | None:
    """Finds an axis whose index comes from a list without repeats, and returns it and the list."""
    if any(op.name not in ("load", "store") or op.operands[0] is not array for op in accesses):
        return None
    store = next(op for op in accesses if op.name == "store")
    if runs := _runs_of(store, nest):
        for op in accesses:
            if _runs_of(op, nest) is not runs:
                raise dependences.conflict(store, op, [], nest)
        return 0, runs
    for axis, index in enumerate(dependences.indices(store)):
        load = index.made_by("load")
        if load and "distinct" in load.attrs and load.operands[1] is nest.index:
            for op in accesses:
                if dependences.indices(op)[axis] is not index:
                    raise dependences.conflict(store, op, [], nest)
            return axis, load.operands[0]
    return None


def _runs_of(access: Op, nest: Nest) -> Value | None:
    """Returns the table of runs, if an access is to a row of the patch that an iteration has."""
    marked = dependences.indices(access)[0].made_by("in_patch")
    return marked.operands[0] if marked and marked.operands[1] is nest.index else None


def _admit(op: Op) -> None:
    where = wording.place(op)
    if op.name in ("routine", "recurse"):
        raise Declined("recursion", f"{where} calls a function that calls itself")
    if op.name in ("call", "recheck"):
        raise Declined(
            "python-call", f"{where} calls into Python", "do that before or after the loop"
        )
    if op.operation.effects & Effect.WRITES_OBJECTS:
        remedy = "write the results into a NumPy array"
        raise Declined("objects", f"{where} changes a Python object", remedy)
    if op.operation.solitary:
        raise Declined("objects", f"{where} works on Python objects", "use NumPy arrays")
    if op.name == "matmul" and "terms" not in op.attrs:
        raise Declined("blas", f"{where} multiplies matrices, for which BLAS has its own threads")
    if op.name == "alloc" and is_shared(op):
        remedy = "make one array before the loop, and fill a row of it in each iteration"
        raise Declined("array-made", f"{where} makes an array that Python may keep", remedy)


def outside_accesses(nest: Nest) -> dict[Value, list[Op]]:
    """Returns the operations that may touch each array from outside the loop, in program order."""
    accesses: dict[Value, list[Op]] = {}
    for op in nest.ops:
        effects = op.operation.effects
        # Only a GPU's planner meets an `activate`, and its threads can do those in any order.
        if not effects & (Effect.READS_ARRAYS | Effect.WRITES_ARRAYS) or op.name == "activate":
            continue
        if effects & Effect.WRITES_ARRAYS:
            _admit_write(op, nest)
        arrays = [value for value in op.operands if isinstance(value.type, Array)]
        for origin in nest.context.aliases.origins(arrays, nest.inside):
            if origin not in nest.inside:
                accesses.setdefault(origin, []).append(op)
    return accesses


def _admit_write(op: Op, nest: Nest) -> None:
    """Declines unless this sets one element of an outside array, or the iteration's own memory."""
    target = op.operands[0]
    if op.name == "store" and target not in nest.inside:
        return
    origins = nest.context.aliases.origins([target], nest.inside)
    if not all(origin in nest.inside and origin.made_by("alloc") for origin in origins):
        what = f"{wording.place(op)} writes to {wording.array(target)}"
        raise Declined("dependence", f"{what}, which another iteration may also use")


def own(
    array: Value, accesses: list[Op], conditions: Conditions, *, either_way: bool = False
) -> Slab:
    """Finds an axis along which the iterations divide an array, and adds what that assumes.

    If they may go `either_way` along it, the slab may be that of the negated indices.
    """
    nest = conditions.nest
    for op in accesses:
        if op.name not in ("load", "store") or op.operands[0] is not array:
            what = f"{wording.place(op)} reads parts of {wording.array(array)}"
            raise Declined("dependence", f"{what} that another iteration may write")
    objections = []
    for axis in range(array.array.rank):
        interior = Interior(nest)
        try:
            slab = _slab(axis, accesses, interior, either_way)
        except Declined as objection:
            objections.append(objection)
        else:
            conditions.update(interior.conditions)
            return slab
    # A read that clashes on a promising axis says more than an axis that never could serve.
    raise max(objections, key=lambda objection: " reads " in objection.reason.text)


def _slab(axis: int, accesses: list[Op], interior: Interior, either_way: bool) -> Slab:
    nest = interior.nest
    extents = {op: _extent(dependences.indices(op)[axis], interior) for op in accesses}
    stores = [op for op in accesses if op.name == "store"]
    first = extents[stores[0]]
    if first is None or (scale := first.low.factor(nest.index)) == 0:
        raise dependences.conflict(stores[0], stores[0], [], nest)
    if scale < 0 and either_way:
        extents = {op: x and Extent(-x.high, -x.low) for op, x in extents.items()}
        first, scale = Extent(-first.high, -first.low), -scale
    elif scale < 0:
        what = wording.array(stores[0].operands[0])
        raise Declined("backwards", f"it writes {what} from the end backwards", "count upwards")
    start = stop = first.low.constant
    for store in stores:
        extent = extents[store]
        if extent is None or not extent.low.terms == extent.high.terms == first.low.terms:
            raise dependences.conflict(stores[0], store, [], nest)
        start, stop = min(start, extent.low.constant), max(stop, extent.high.constant + 1)
        if stop - start > scale:
            raise dependences.conflict(stores[0], store, [(first, extent)], nest)
    slab = Extent(Affine(start, first.low.terms), Affine(stop - 1, first.low.terms))
    for op, extent in extents.items():
        axes = [(slab, extent)] if extent else []
        if not dependences.separate(axes, dependences.ANY_OTHER, interior.conditions):
            raise dependences.conflict(stores[0], op, axes, nest)
    return Slab(axis, slab.low.without(nest.index), scale, stop - start)


def _extent(index: Value, interior: Interior) -> Extent | None:
    subscript = interior.subscript(index)
    return Extent.of(subscript, interior.nest) if subscript else None


def _can_sum(array: Value, accesses: list[Op], nest: Nest) -> bool:
    return (
        array.array.layout == "C"
        and array.array.element in (I64, F32, F64)
        and all(op.operands[0] is array for op in accesses)
        and reductions.is_summed(array, accesses, nest.loop.body, nest.flow)
    )


def _can_defer(
    accesses: list[Op],
    frequencies: dict[Op, costs.Frequency],
    work: list[costs.Frequency],
    vectorised: set[Op],
) -> bool:
    in_vectors = {op for loop in vectorised for op in loop.walk()}
    if any(op.name != "store" or op in in_vectors for op in accesses):
        return False
    stores = sum(frequencies[op].guess for op in accesses)
    return stores * _CYCLES_PER_DEFERRED_STORE <= sum(term.guess for term in work)
