"""A routine as a function of its own, which calls itself.

    {budget, results...} function(outside, budget, arguments...)

`outside` holds the run's frame and all else from around the routine. Arguments are borrowed, and
results are new references. All activations share the frame's slots, so a caller sets its own aside.
"""

from __future__ import annotations

from collections.abc import Sequence

from jupyter_jit.backends.cpu import values
from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.lowering import LoopRule, Lowering
from jupyter_jit.backends.cpu.ownership import is_reference
from jupyter_jit.backends.cpu.writer import NULL, Reg, Writer, i64
from jupyter_jit.ir import Array, Const, Op, Value

_UNWOUND = i64(CONSTANTS["UNWOUND"])
# Python code can enter native code again, which then takes a share of the stack of its own.
_SHARES_IF_REENTERED = 8


def _blanks(of: Sequence[Value]) -> list[Reg]:
    return [part for value in of for part in values.blank(value.type)]


class _Routine:
    def __init__(self, name: str, op: Op) -> None:
        self.name = name
        self.op = op
        self.gives = [i64(0), *_blanks(op.results)]
        self.type = f"{{{', '.join(part.element for part in self.gives)}}}"


# The routines that code can call, each with its `outside`, by their numbers.
_Reachable = dict[int, tuple[_Routine, Reg]]


class _Body(Lowering):
    routine: _Routine
    reachable: _Reachable
    given: list[Reg]

    def give(self, parts: Sequence[Reg]) -> None:
        whole = Reg(self.routine.type, "poison")
        for position, part in enumerate(parts):
            whole = self.w.let(whole.element, f"insertvalue {whole}, {part}, {position}")
        self.w.do(f"ret {whole}")


def _bind(out: Lowering, receivers: Sequence[Value], parts: Sequence[Reg]) -> None:
    remaining = iter(parts)
    for value in receivers:
        out.bound[value] = [next(remaining) for _ in values.blank(value.type)]


def _routine(out: Lowering, op: Op) -> None:
    inside, parts = op.defined(), out.shared.module.parts
    used = dict.fromkeys(value for each in op.body.walk() for value in each.uses)
    free = [value for value in used if value not in inside and not isinstance(value, Const)]
    around = out.reachable if isinstance(out, _Body) else {}
    held = [out.frame, out.words, *(outside for _, outside in around.values())]
    held += [part for value in free for part in out.parts(value)]
    routine = _Routine(f"routine.{len(parts)}", op)
    parts[routine.name] = ""

    given = [part._replace(name=f"%given.{n}") for n, part in enumerate(_blanks(op.operands))]
    outside, budget = Reg("ptr", "%outside"), Reg("i64", "%budget")
    params = ", ".join(map(str, [outside, budget, *given]))
    w = Writer(out.shared.module, f"internal {routine.type} @{routine.name}({params})")
    frame, words, *others = (_read(w, outside, n, part) for n, part in enumerate(held))
    body = _Body(out.shared, w, frame, words)
    body.routine, body.given = routine, given
    body.reachable = {
        n: (each, x) for (n, (each, _)), x in zip(around.items(), others, strict=False)
    }
    body.reachable[op.attrs["routine"]] = routine, outside
    _bind(body, free, others[len(around) :])
    body.budget.set(budget)
    body.progress.set(i64(0))
    body.block(op.body)
    _unwind(body, op)
    w.close()
    _run(out, op, routine, out.w.words(held))


def _read(w: Writer, outside: Reg, position: int, like: Reg) -> Reg:
    """What cannot change is read where it is needed, and kept in no register across a call."""
    pointer = w.offset(outside, WORD * position)
    return w.let(like.element, f"load {like.element}, {pointer}, !invariant.load !{{}}")


def _unwind(body: _Body, op: Op) -> None:
    w, point = body.w, body.close()
    described = body.shared.described(w, point)
    w.call("void", "jj_unwind", body.frame, point, *described, body.words)
    for owner in sorted(filter(body.ownership.owns, op.defined()), key=body.ownership.slot):
        body.release(owner)
    body.give([_UNWOUND, *body.routine.gives[1:]])


def _run(out: Lowering, op: Op, routine: _Routine, outside: Reg) -> None:
    w, ownership = out.w, out.ownership
    owners = [owner for alive in out.alive for owner in alive] if isinstance(out, _Body) else []
    aside = {slot: w.load("ptr", out.frame, slot) for slot in map(ownership.slot, owners)}
    for slot in aside:
        w.store(NULL, out.frame, slot)
    arguments = [part for value in op.operands for part in out.parts(value)]
    whole = w.call(routine.type, routine.name, outside, out.budget.get(), *arguments)
    for slot, reference in aside.items():
        w.store(reference, out.frame, slot)
    budget, *results = (
        w.let(part.element, f"extractvalue {whole}, {n}") for n, part in enumerate(routine.gives)
    )
    exited, returned = w.name("unwound"), w.name("returned")
    w.branch(w.op("icmp eq", budget, _UNWOUND), exited, returned, rarely=True)
    w.block(exited)
    out.progress.set(w.op("or", out.progress.get(), w.load("i64", out.frame, "frame.progress")))
    w.jump(out.exit_label(op, w.load("i64", out.frame, "frame.cause")))
    w.block(returned)
    out.budget.set(budget)
    out.progress.set(w.op("or", out.progress.get(), 1))
    _bind(out, op.results, results)
    for owner in filter(is_reference, op.results):
        out.hold(owner, out.reg(owner))


def _recurse(out: Lowering, op: Op) -> None:
    assert isinstance(out, _Body)
    _run(out, op, *out.reachable[op.attrs["routine"]])


def _arguments(out: Lowering, op: Op) -> None:
    assert isinstance(out, _Body)
    _bind(out, op.results, out.given)


def _return(out: Lowering, op: Op) -> None:
    assert isinstance(out, _Body)
    for value in filter(is_reference, op.operands):
        kind = "array" if isinstance(value.type, Array) else "object"
        out.w.call("void", f"jj_retain_{kind}", out.frame, out.reg(value))
    for owner in (owner for alive in out.alive for owner in alive):
        out.release(owner)
    out.give([out.budget.get(), *(part for value in op.operands for part in out.parts(value))])


def _has_stack(out: Lowering, op: Op) -> None:
    """The run's frame is on the stack, which grows downwards."""
    assert isinstance(out, _Body)
    w, room = out.w, out.reg(op.operands[0])
    if out.shared.calls_python:
        room = w.op("udiv", room, _SHARES_IF_REENTERED)
    top, here = (w.convert("ptrtoint", each, "i64") for each in (out.frame, w.stack("i8")))
    out.bound[op.result] = [w.op("icmp slt", w.op("sub", top, here), room)]


RULES: dict[str, LoopRule] = {
    "routine": _routine,
    "recurse": _recurse,
    "arguments": _arguments,
    "return": _return,
    "has_stack": _has_stack,
}
