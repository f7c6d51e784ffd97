"""NumPy's floating-point warnings, at the price of one test for each statement.

If the last result of a chain is not finite, scalar code replays the chain, slowly, to see what
happened where. Vector code has one test for all its chains, and so has a short loop that only sums.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from jupyter_jit.backends.chains import chains, replayable
from jupyter_jit.backends.cpu import engine, scalars
from jupyter_jit.backends.cpu.writer import Reg, Writer, i64
from jupyter_jit.ir import F64, Block, Op, Scalar, Value

_REPLAYED = {"add": 1, "sub": 2, "mul": 3, "div": 4}
_IN_SINGLE_PRECISION = 4
# The most chains under one test, which keeps all their inputs alive.
_TOGETHER = 3

# The operations whose result is not finite if one of so many of their first operands is not.
_PASSING_ON = {
    **dict.fromkeys(("add", "sub", "mul", "fma"), 3),
    **dict.fromkeys(("div", "neg", "abs", "sqrt", "copysign", "cast"), 1),
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "cbrt", "sinh", "cosh"), 1),
    **dict.fromkeys(("log", "log2", "log10", "log1p", "sin", "cos", "tan"), 1),
}


def _worse(w: Writer, a: Reg, b: Reg) -> Reg:
    """Lets one input stand for two, as in a fused product: a NaN, or else an infinity."""
    is_finite = w.not_(scalars.not_finite(w, b))
    return w.select(w.op("or", w.op("fcmp uno", a, 0), is_finite), a, b)


def grouped(block: Block) -> dict[Op, list[list[Op]]]:
    """Maps each `warn_float` that gets a test to its chains. A short vector's share one."""
    ends, tests, last = chains(block), dict[Op, list[list[Op]]](), None
    for op in block.ops:
        if op in ends:
            key = op.operands[0].type, op.span
            joins = (
                last and (last.operands[0].type, last.span) == key and len(tests[last]) < _TOGETHER
            )
            tests[op], last = [*(tests.pop(last) if last and joins else ()), ends[op]], op
        elif not (op.operation.speculative or op.name in ("load", "warn_float")):
            last = None
    return tests


def is_spoilt(w: Writer, results: Sequence[Reg]) -> Reg:
    """A sum of results that overflows by itself costs a replay, which finds nothing."""
    return scalars.not_finite(w, reduce(lambda a, b: w.op("fadd", a, b), results))


def test(w: Writer, frame: Reg, group: list[list[Op]], get: Callable[[Value], Reg]) -> None:
    with w.when(is_spoilt(w, [get(each[-1].operands[0]) for each in group]), rarely=True):
        chain = [warning for each in group for warning in each]
        words: list[Reg] = []
        positions: dict[Value, int] = {}

        def position(value: Value, *, replayed: bool = False) -> int:
            if value not in positions:
                positions[value] = len(words)
                words.append(i64(0) if replayed else scalars.cast(w, get(value), value.scalar, F64))
            return positions[value]

        steps = []
        for warning in chain:
            result, *inputs = warning.operands
            op = replayable(warning)
            code = _REPLAYED[op.name] + _IN_SINGLE_PRECISION * (result.type != F64) if op else 0
            left, right = position(inputs[0]), position(inputs[-1])
            if inputs[2:]:
                middle = position(inputs[1])
                words.append(_worse(w, words[left], words[middle]))
                left = len(words) - 1
            fields = (code, position(result, replayed=bool(op)), left, right, warning.attrs["site"])
            steps += [f"i32 {field}" for field in fields]
        program = w.module.data(f"[{len(steps)} x i32] [{', '.join(steps)}]")
        w.call("void", "jj_replay", frame, program, i64(len(chain)), w.words(words))


def witnesses(loop: Op) -> list[Value]:
    """Returns carried floats such that, if they end up finite, no iteration has warned.

    There are none unless the loop can warn, and does nothing that forbids running it again.
    """
    *ops, jump = loop.body.ops
    others = {op.name for op in ops if not op.operation.speculative}
    if jump.target is not loop or others - {"load"} != {"warn_float"}:
        return []
    if not all(isinstance(value.type, Scalar) for value in loop.carried):
        return []
    pairs = zip(loop.carried, jump.operands, strict=True)
    lasting = {old: new for old, new in pairs if old is not new and old in _cover(ops, [new])}
    is_alike = len({old.type for old in lasting}) == 1
    return list(lasting) if is_alike and not sinks(ops, list(lasting.values())) else []


def _cover(ops: Sequence[Op], tested: Sequence[Value]) -> set[Value]:
    """Returns the floats that are finite if the `tested` ones are."""
    covered = set(tested)
    for op in reversed(ops):
        _pass_back(op, covered)
    return covered


def _pass_back(op: Op, covered: set[Value]) -> None:
    if covered.intersection(op.results) and op.results[0].scalar.is_float:
        name = op.attrs["name"] if op.name == "elementary" else op.name
        covered.update(op.operands[: _PASSING_ON.get(name, 0)])


# In vectors


def runs(block: Block) -> Iterator[tuple[list[Op], Op]]:
    """Yields the operations that the same lanes run, each time with the one that ends that."""
    ops: list[Op] = []
    for op in block.ops:
        if op.blocks or op.operation.terminates:
            yield ops, op
            ops = []
        else:
            ops.append(op)


def sinks(ops: Sequence[Op], tested: Sequence[Value]) -> list[Value]:
    """Returns floats such that, if they and the `tested` ones are finite, none of these warns."""
    found, covered = [], set(tested)
    for op in reversed(ops):
        if op.name == "warn_float" and op.operands[0] not in covered:
            found.append(op.operands[0])
            covered.add(op.operands[0])
        _pass_back(op, covered)
    return found


def any_not_finite(w: Writer, vectors: Sequence[Reg], mask: Reg | None) -> Reg:
    """Adds up zero times each register, which is NaN unless it is finite."""
    found = []
    for element in dict.fromkeys(vector.element for vector in vectors):
        registers = [vector for vector in vectors if vector.element == element]
        most = engine.vector_bits() // (64 if element == "double" else 32)
        while not mask and registers[0].lanes > most:
            registers = [half for register in registers for half in w.halves(register)]
        total = registers[0].like(-0.0)
        for register in registers:
            total = w.intrinsic("fmuladd", register, 0, total)
        spoilt = w.op("fcmp uno", total, 0)
        found.append(w.any_lane(w.op("and", mask, spoilt) if mask else spoilt))
    return reduce(lambda a, b: w.op("or", a, b), found)


def needs_infinity(warning: Op) -> bool:
    """Whether nothing can happen unless the result or an input is infinite."""
    op = replayable(warning)
    return op is not None and op.name != "div"


def any_infinite(w: Writer, vectors: Sequence[Reg]) -> Reg:
    """Finds the greatest magnitude, which a NaN never is."""
    greatest = {vector.element: vector.like(0) for vector in vectors}
    for vector in vectors:
        size, before = w.intrinsic("fabs", vector), greatest[vector.element]
        greatest[vector.element] = w.select(w.op("fcmp ogt", size, before), size, before)
    found = (w.any_lane(w.op("fcmp oeq", size, math.inf)) for size in greatest.values())
    return reduce(lambda a, b: w.op("or", a, b), found)


def in_lanes(w: Writer, flag: Reg, warning: Op, get: Callable[[Value], Reg], mask: Reg) -> None:
    """Does a `warn_float` for the active lanes."""
    result, *inputs = map(get, warning.operands)
    a, b = _worse(w, *inputs[:2]) if inputs[2:] else inputs[0], inputs[-1]
    finite = w.op("fcmp ord", w.op("fsub", a, a), w.op("fsub", b, b))
    blew_up = w.op("and", finite, scalars.not_finite(w, result))
    invalid = w.op("and", w.op("fcmp ord", a, b), w.op("fcmp uno", result, 0))
    events = w.op("and", mask, w.op("or", blew_up, invalid))
    with w.when(w.any_lane(events), rarely=True):
        # In the other lanes, nothing happens to a zero.
        shown = w.select(events, result, 0)
        if needs_infinity(warning):
            w.call("void", _setter(w, result), flag, shown, a, b)
        else:
            # Dividing by zero or leaving a domain may be the rule, and a call spills every vector.
            _classify(w, flag, shown, a, b)


def _setter(w: Writer, like: Reg) -> str:
    """Returns `_classify` as a function."""
    name = f"warn.{like.suffix}"
    if name not in w.module.parts:
        w.module.parts[name] = ""
        result, a, b = (like._replace(name=f"%{word}") for word in ("result", "a", "b"))
        flag = Reg("ptr", "%flag")
        w = Writer(w.module, f"internal void @{name}({flag}, {result}, {a}, {b}) cold noinline")
        _classify(w, flag, result, a, b)
        w.do("ret void")
        w.close()
    return name


def _classify(w: Writer, flag: Reg, result: Reg, a: Reg, b: Reg) -> None:
    """Sets the flags for the lanes whose result is not zero."""
    invalid, infinite = w.op("fcmp uno", result, 0), w.op("fcmp one", result, 0)
    zero = w.op("or", w.op("fcmp oeq", a, 0), w.op("fcmp oeq", b, 0))
    divided, overflowed = (w.op("and", infinite, x) for x in (zero, w.not_(zero)))
    set_flags(w, flag, *map(w.any_lane, (invalid, divided, overflowed)))


def set_flags(w: Writer, flag: Reg, invalid: Reg, divided: Reg, overflowed: Reg) -> None:
    flags = w.load("i8", flag)
    for bit, happened in enumerate((invalid, divided, overflowed)):
        flags = w.op("or", flags, w.select(happened, flags.like(1 << bit), 0))
    w.store(flags, flag)
