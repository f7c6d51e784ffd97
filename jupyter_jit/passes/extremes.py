"""Frees a running maximum or minimum from the tag that says which class it has.

After `worst = 0.0`, `worst = max(worst, a[i])` is a float until an element wins, and then NumPy's.
Some element has won exactly if one has beaten the first value, so the tag can ask that instead.
The maximum is then a plain reduction.
"""

from itertools import permutations

from jupyter_jit.analysis.flow import Flow
from jupyter_jit.ir import I64, Const, Function, Op, Rewriter, Value


def run(function: Function) -> None:
    with Rewriter(function) as rewriter:
        for loop in [op for op in function.walk() if op.is_loop]:
            pairs = [
                (best, tag)
                for best, tag in permutations(loop.carried, 2)
                if tag.type == I64 and best.name == tag.name
            ]
            flow = Flow(loop.body.walk() if pairs else ())
            for best, tag in pairs:
                first = loop.initial[loop.carried.index(best)]
                for select, compared in _updates(loop, best, tag, flow):
                    with rewriter.before(select) as b:
                        wins = b.op("lt", *(value or first for value in compared))
                    rewriter.set_operands(select, [wins, *select.operands[1:]])


def _updates(loop: Op, best: Value, tag: Value, flow: Flow) -> list[tuple[Op, list[Value | None]]]:
    """Returns the selects that set the tag, each with its comparison, less the running value.

    There are none unless the two only ever change together, in one direction and to one tag.
    """
    at, tag_at = loop.carried.index(best), loop.carried.index(tag)
    pending = [(jump.operands[at], jump.operands[tag_at]) for jump in loop.yields()]
    seen, updates, manners = {(best, tag)}, [], set()
    for value, its_tag in pending:
        if (value, its_tag) in seen:
            continue
        seen.add((value, its_tag))
        if value not in flow.sources or its_tag not in flow.sources:
            return []
        select = its_tag.made_by("select")
        if select and (compared := _comparison(value, select)):
            updates.append((select, compared))
            manners.add((compared[0] is None, select.operands[1]))
            pending.append((flow.sources[value][1], select.operands[2]))
        elif _merge_alike(value, its_tag):
            pending += zip(flow.sources[value], flow.sources[its_tag], strict=True)
        else:
            return []
    return updates if len(manners) == 1 else []


def _comparison(value: Value, tagging: Op) -> list[Value | None] | None:
    choice = value.made_by("select")
    if not choice or choice.operands[0] is not tagging.operands[0]:
        return None
    condition, new, old = choice.operands
    test = condition.made_by("lt")
    if not test or not isinstance(tagging.operands[1], Const):
        return None
    if test.operands == [old, new]:
        return [None, new]
    return [new, None] if test.operands == [new, old] else None


def _merge_alike(a: Value, b: Value) -> bool:
    if not (a.op and b.op):
        return False
    if a.op.name == b.op.name == "select":
        return a.op.operands[0] is b.op.operands[0]
    return a.op is b.op and (a in a.op.results) == (b in a.op.results)
