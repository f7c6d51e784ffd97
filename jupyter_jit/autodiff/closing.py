"""Makes a program of a captured function: takes away its ways back to Python, and its effects."""

from collections.abc import Mapping, Sequence

from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.autodiff import lists, merging
from jupyter_jit.autodiff.programs import (
    NO_STATE,
    Program,
    is_array,
    read_by,
    written_by,
)
from jupyter_jit.capture import reasons
from jupyter_jit.ir import (
    OBJECT,
    VIEWS,
    Block,
    Builder,
    Effect,
    Function,
    Op,
    Rewriter,
    Value,
    base_of,
)
from jupyter_jit.passes import checks, cse, dce, forward, levels, licm, lookups, simplify, unroll
from jupyter_jit.report import Reason

_CHANGES_OBJECT = Reason(
    "changes-object",
    "this makes or changes a list, a dictionary or an object, which a derivative cannot follow",
    "keep the numbers in an array",
)
_DRAWS = Reason(
    "draws",
    "this draws random numbers, but a derivative may run a line more than once",
    "draw them beforehand, and pass them in as an array",
)
_TWO_WAYS = Reason(
    "hidden-array",
    "this takes an array out of a container, and the function writes to that array",
    "pass the array as an argument of its own",
)
# What does no more than read, allocate and exit can be done again, and these can be undone.
_HARMLESS = Effect.READS_ARRAYS | Effect.READS_OBJECTS | Effect.EXITS
_ON_ARRAYS = ("alloc", "store", "copy", "fill", "matmul", "sort_rows")
_PASSES = (simplify, cse, checks, simplify, dce, unroll, simplify, cse, lookups, levels, forward)


def simplified(program: Program) -> None:
    """Drops frame states and warnings, and takes the function through the classic passes."""
    function = program.function
    _detach_held(function.body, [])
    with Rewriter(function) as rewriter:
        for op in list(function.walk()):
            is_for_warning = op.name == "check" and _reason(program, op) is reasons.NOT_FINITE
            if is_for_warning or Effect.WARNS in op.operation.effects:
                rewriter.erase(op)
            elif op.state and "finished" not in op.attrs:
                op.state = NO_STATE
    _straighten(function.body)
    dce.run(function)
    lists.lower(program)
    for each in (*_PASSES, checks):
        each.run(function)
    tidy(function)
    with Rewriter(function) as rewriter:
        for op in list(function.walk()):
            if op.operation.effects & ~_HARMLESS and op.name not in _ON_ARRAYS:
                with program.before(rewriter, op) as w:
                    w.refuse(_DRAWS if op.name == "draw" else _CHANGES_OBJECT)
    tidy(function)


def tidy(function: Function) -> None:
    for each in (simplify, licm, cse, dce):
        each.run(function)


def _reason(program: Program, op: Op) -> Reason:
    cause: int = op.attrs["cause"]
    return program.causes[cause].reason


def _detach_held(block: Block, held: list[Value]) -> None:
    """Has each read that `stop_gradient_during` encloses go through a `detach` of its own."""
    ops, block.ops, held = block.ops, [], held.copy()
    for op in ops:
        if "holds" in op.attrs:
            (held.append if op.attrs["holds"] else held.remove)(base_of(op.operands[0]))
            continue
        for place, value in enumerate(op.operands if op.name not in VIEWS else ()):
            if is_array(value) and base_of(value) in held:
                op.operands[place] = Builder(block, op.span).op("detach", value)
        block.ops.append(op)
        for inner in op.blocks:
            _detach_held(inner, held)


def _straighten(block: Block) -> None:
    """A branch with an arm that can only stop becomes a check, so what follows is not nested."""
    while (branch := block.terminator).name == "if" and any(map(_only_stops, branch.blocks)):
        goes_on_if = _only_stops(branch.blocks[1])
        stopping, rest = branch.blocks[:: -1 if goes_on_if else 1]
        b, (holds,) = Builder(block, block.ops.pop().span), branch.operands
        holds = holds if goes_on_if else b.op("not", holds)
        b.emit("check", [holds], state=NO_STATE, **stopping.terminator.attrs)
        block.ops += rest.ops
    for op in block.ops:
        for inner in op.blocks:
            _straighten(inner)


def _only_stops(block: Block) -> bool:
    last = block.terminator
    is_straight = not any(op.blocks for op in block.ops)
    return is_straight and last.name == "exit" and "finished" not in last.attrs


def array_inputs(function: Function) -> tuple[list[int], list[int]]:
    """Returns the positions of the inputs whose elements are written, and of all that are used."""
    aliases, ops = Aliases(function), list(function.walk())
    written = aliases.origins(array for op in ops for array in written_by(op))
    used = aliases.origins(array for op in ops for array in read_by(op)) + written
    params = list(enumerate(function.body.params))
    return [n for n, x in params if x in written], [n for n, x in params if x in used]


def close(program: Program, written: Sequence[int], twins: Mapping[int, int]) -> None:
    """`twins` has the inputs that are the same array as another, which is to stand for them."""
    function, params = program.function, program.function.body.params
    with Rewriter(function) as rewriter:
        for twin, first in twins.items():
            rewriter.replace(params[twin], params[first])
    changed = Aliases(function).origins(x for op in function.walk() for x in written_by(op))
    merging.remove(program)
    _copy_inputs(program)
    _keep_from_containers(program, [params[position] for position in written], changed)
    _spell_out(program)
    tidy(function)
    end_at_top(program)


def _keep_from_containers(program: Program, written: list[Value], changed: list[Value]) -> None:
    """An array from a list has no copy to be `changed`, and misses what the copies are written."""
    function = program.function
    with Rewriter(function) as rewriter:
        for op in list(function.walk()):
            for array in filter(is_array, op.results if _takes_objects(op) else ()):
                with program.before(rewriter, rewriter.following(op)[0]) as w:
                    others = [array] if array in changed else written
                    apart = w.all(*(w.op("not", w.op("overlap", array, x)) for x in others))
                    w.span = op.span
                    w.require(apart, _TWO_WAYS)


def _takes_objects(op: Op) -> bool:
    return not op.blocks and any(value.type == OBJECT for value in op.operands)


def _copy_inputs(program: Program) -> None:
    function = program.function
    written = {array for op in function.walk() for array in written_by(op)}
    start = Block()
    with Rewriter(function) as rewriter:
        first = function.body.ops[0]
        with program.before(rewriter, first) as w, w.inside(start):
            for param in (param for param in function.body.params if param in written):
                rewriter.replace(param, w.duplicate(param.array, param))
        rewriter.commit()
        rewriter.insert_before(first, start.ops)


def _spell_out(program: Program) -> None:
    """Copies and fills of floats become loops."""
    with Rewriter(program.function) as rewriter:
        for op in list(program.function.walk()):
            if op.name in ("copy", "fill") and op.operands[0].array.element.kind in "fc":
                target, *rest = op.operands
                with program.before(rewriter, op) as w:
                    (w.copy if op.name == "copy" else w.fill)(target, *rest)
                rewriter.erase(op)


def end_at_top(program: Program) -> None:
    """Has the exit with the results come last, if there is one, in the outermost block."""
    body = program.function.body
    ends = [op for op in body.walk() if "finished" in op.attrs]
    if ends in ([], [body.terminator]):
        return
    scope = Op("scope", blocks=[Block(ops=body.ops)], span=ends[0].span)
    body.ops = [scope, Op("exit", attrs=ends[0].attrs, span=scope.span)]
    program.results = scope.add_results(*(value.type for value in ends[0].uses))
    for end in ends:
        end.name, end.operands, end.target = "yield", end.uses, scope
        end.state, end.attrs = None, {}
    merging.remove(program)
