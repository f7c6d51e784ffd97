"""Chooses the loops that run as vectors or on threads, and gives every loop its plan.

Vectors go to the innermost loop that can have them, and threads to the outermost. A loop around a
reduction gets vectors too if it reads adjacent elements, since either loop may be the short one.
All choices are made before anything changes. `analysis/plan.py` describes the result.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from jupyter_jit.analysis import held, threads, vectors, wording
from jupyter_jit.analysis.nests import Context, Nest
from jupyter_jit.analysis.plan import MIN_TRIPS, Declined, Verdict, verdict
from jupyter_jit.analysis.threads import Threads
from jupyter_jit.analysis.vectors import Vectors
from jupyter_jit.ir import Block, Builder, Function, Op
from jupyter_jit.passes.preheader import Preheader
from jupyter_jit.passes.split import split
from jupyter_jit.passes.stamps import describe_carried
from jupyter_jit.report import Reason

Choice = TypeVar("Choice", Vectors, Threads)


def run(function: Function) -> None:
    blocks = dict(_loops(function.body))
    context = Context(function)
    minor = {op for loop in blocks if "minor" in loop.attrs for op in loop.walk()}
    nests = {x: Nest(x, context) for x in blocks if x.name == "for" and x not in minor}
    vector = _choose_vectors(list(blocks), nests)
    parallel = _choose_threads(list(blocks), nests, vector)
    for loop in blocks:
        loop.attrs["plan"] = {
            "vector": _verdict(vector[loop]),
            "parallel": _verdict(parallel[loop]),
        }
    # Outermost first, because a loop's stamps become carried values of the loops within it.
    for loop in list(blocks):
        block, lanes, chunks = blocks[loop], vector[loop], parallel[loop]
        if isinstance(lanes, Vectors) or isinstance(chunks, Threads):
            describe_carried(loop)
        if isinstance(chunks, Threads):
            _parallelise(block, loop, chunks)
        if isinstance(lanes, Vectors):
            _vectorise(block, lanes)
            blocks.update(_loops(loop.body))


def _loops(block: Block) -> Iterator[tuple[Op, Block]]:
    """Yields each loop and the block that it is in, outermost first."""
    for op in block.ops:
        if op.is_loop:
            yield op, block
        for inner in op.blocks:
            yield from _loops(inner)


def _choose_vectors(loops: list[Op], nests: dict[Op, Nest]) -> dict[Op, Vectors | Reason]:
    choices: dict[Op, Vectors | Reason] = {}
    for loop in reversed(loops):
        inner = [op for op in loop.body.walk() if op.is_loop]
        chosen = [op for op in inner if isinstance(choices[op], Vectors)]
        if all(_only_reduces(op, choices[op]) for op in chosen):
            choice = choices[loop] = _attempt(vectors.plan, nests.get(loop))
            if not chosen or (isinstance(choice, Vectors) and choice.is_adjacent):
                continue
        choices[loop] = Reason("inner-loop", f"{_name(chosen[0], 'within')} is vectorised instead")
    return choices


def _only_reduces(loop: Op, choice: Vectors | Reason) -> bool:
    """Whether this is an innermost loop, meant to run in order, that writes nothing but sums."""
    assert isinstance(choice, Vectors)
    summed = {op for each in choice.held if each.is_summed for op in each.accesses}
    others = (op for op in loop.body.walk() if op not in summed)
    return not loop.attrs.get("regroup") and not any(
        op.is_loop or op.name == "store" for op in others
    )


def _choose_threads(
    loops: list[Op], nests: dict[Op, Nest], vector: dict[Op, Vectors | Reason]
) -> dict[Op, Threads | Reason]:
    vectorised = {loop for loop in loops if isinstance(vector[loop], Vectors)}
    vectorised -= {inner for loop in vectorised for inner in loop.body.walk()}
    choices: dict[Op, Threads | Reason] = {}
    for loop in loops:
        if loop not in choices:
            choices[loop] = _attempt(lambda nest: threads.plan(nest, vectorised), nests.get(loop))
        if isinstance(choices[loop], Threads) or loop in vectorised:
            how = "runs on threads" if isinstance(choices[loop], Threads) else "is vectorised"
            reason = Reason("outer-loop", f"{_name(loop, 'around')} {how} instead")
            for inner, _ in _loops(loop.body):
                choices.setdefault(inner, reason)
    return choices


def _attempt(plan: Callable[[Nest], Choice], nest: Nest | None) -> Choice | Reason:
    if nest is None:
        text = "its number of iterations is not known when it starts"
        return Reason("not-counted", text, "if it can be, loop with `for` over a range or an array")
    if nest.runs_under(MIN_TRIPS):
        return Reason("short", f"it has fewer than {MIN_TRIPS} iterations")
    if not any(op.target is nest.loop for op in nest.loop.walk()):
        return Reason("never-repeats", "native code leaves it in every iteration")
    try:
        return plan(nest)
    except Declined as declined:
        return declined.reason


def _name(loop: Op, relation: str) -> str:
    return f"the loop on {wording.place(loop)}" if loop.span.line else f"a loop {relation} it"


def _verdict(choice: Vectors | Threads | Reason) -> Verdict:
    return verdict(False, choice) if isinstance(choice, Reason) else verdict(True, choice.reason)


def _parallelise(block: Block, loop: Op, choice: Threads) -> None:
    builder = Builder(Block(), loop.span)
    preheader = Preheader(builder)
    work = builder.op(
        "select", preheader.throughout(choice.conditions), preheader.work(choice.work), 0
    )
    arrays = [*choice.owned, *choice.listed, *choice.summed, *choice.deferred]
    arrays += dict.fromkeys(rows for _, rows in choice.listed.values())
    offsets = [preheader.value(slab.offset) for slab in choice.owned.values()]
    sure = [preheader.throughout(choice.sure)] if choice.sure else []
    loop.operands[2:3] = [work, *arrays, *offsets, *sure]
    position = block.ops.index(loop)
    block.ops[position:position] = builder.block.ops

    plan: dict[str, Any] = loop.attrs["plan"]
    plan["owned"] = tuple(
        (place, slab.axis, len(arrays) + place, slab.scale, slab.width)
        for place, slab in enumerate(choice.owned.values())
    )
    plan["listed"] = tuple(
        (arrays.index(array), axis, arrays.index(rows))
        for array, (axis, rows) in choice.listed.items()
    )
    plan["unordered"], plan["tiled"] = choice.unordered, choice.tiled
    plan["sure"] = len(arrays) + len(offsets) if sure else None
    plan["summed"] = tuple(map(arrays.index, choice.summed))
    plan["deferred"] = tuple(map(arrays.index, choice.deferred))


def _vectorise(block: Block, choice: Vectors) -> None:
    with held.marked(choice.held):
        branch = split(block, choice.interior)
    branch.attrs["vector"] = True
    for inner, _ in _loops(branch.blocks[1]):
        inner.attrs["plan"] = {**inner.attrs["plan"], "copy": True}
