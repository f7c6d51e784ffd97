"""Records which iteration last assigned a variable, so that lanes and chunks can agree on it."""

from collections.abc import Hashable

from jupyter_jit.analysis.flow import Flow, receivers
from jupyter_jit.analysis.reductions import Carried, classify, compensation
from jupyter_jit.ir import I64, Op, Value, const

_NEVER = const(-(2**63))

Combination = tuple[str] | tuple[str, int | None]


def describe_carried(loop: Op) -> None:
    """Adds the stamps that a loop's carried values need, and describes them in its plan."""
    flow = Flow(loop.body.walk())
    carried = classify(loop, flow)
    stamps: dict[Hashable, int] = {}
    combinations: list[Combination] = []
    for position, each in enumerate(carried):
        if each.partial:
            shape = _shape(loop, position, each, flow)
            if shape not in stamps:
                stamps[shape] = len(loop.carried)
                _add_stamp(loop, each)
            combinations.append(("last", stamps[shape]))
        elif each.residues:
            combinations.append(("add", compensation(each, carried, flow)))
        else:
            combinations.append(("last", None) if each.kind == "last" else (each.kind,))
    plan = loop.attrs["plan"]
    plan["carried"] = (*combinations, *[("stamp",)] * len(stamps))
    plan["watched"] = tuple(position for position, each in enumerate(carried) if not each.wraps)


def _shape(loop: Op, position: int, carried: Carried, flow: Flow) -> Hashable:
    """Returns something equal for variables that are assigned on exactly the same paths."""
    numbers = {value: number for number, value in enumerate(carried.chain)}

    def decider(merge: Value) -> Hashable:
        select = merge.made_by("select")
        return select.operands[0] if select else merge.op

    merges = [(decider(x), *map(numbers.get, flow.sources[x])) for x in carried.chain[1:]]
    return *merges, *(numbers.get(jump.operands[position]) for jump in loop.yields())


def _add_stamp(loop: Op, carried: Carried) -> None:
    """Gives each merge of the variable a twin, which holds the index wherever it was assigned."""
    twins = {value: Value(I64, value.op) for value in carried.chain}

    def twin(value: Value) -> Value:
        return twins.get(value, loop.index)

    def places(target: Op) -> list[int]:
        return [place for place, merge in enumerate(receivers(target)) if merge in twins]

    for op in list(loop.walk()):
        if op.is_loop:
            chosen = places(op)
            op.operands += [_NEVER] if op is loop else [twin(op.initial[k]) for k in chosen]
            op.body.params += [twins[op.carried[place]] for place in chosen]
        if op is loop:
            op.add_results(I64)
        elif op.name in ("for", "scope"):
            op.results += [twins[result] for result in op.results if result in twins]
        elif op.target:
            op.operands += [twin(op.operands[place]) for place in places(op.target)]
        for block in op.blocks:
            for select in [x for x in block.ops if x.name == "select" and x.result in twins]:
                condition, *sides = select.operands
                stamp = twins[select.result]
                stamp.op = Op("select", [condition, *map(twin, sides)], [stamp], span=select.span)
                block.ops.insert(block.ops.index(select), stamp.op)
