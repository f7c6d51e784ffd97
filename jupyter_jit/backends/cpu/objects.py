"""Operations on Python objects. A rule is as in `arrays`. All run under the GIL, or a job's."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from jupyter_jit.backends.cpu import arrays, scalars, values
from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.backends.cpu.values import Parts
from jupyter_jit.backends.cpu.writer import NO, NULL, Reg, Writer, i64
from jupyter_jit.ir import Array, Op, Value, kinds

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering

_LAYOUT_FLAGS = {"C": CONSTANTS["C_CONTIGUOUS"], "F": CONSTANTS["F_CONTIGUOUS"]}

# There is no telling how much memory a call needs, so spares beyond this are freed first. If all
# were, `malloc` would give them back to the system, and each step would fault their pages in again.
_SPARED_BYTES = 1 << 23
_ONLY_READS = "willreturn memory(read, argmem: readwrite)"


def _as_int(w: Writer, number: Reg) -> tuple[Reg, Reg]:
    """Returns an int's value, and whether it fits. This needs no GIL and cannot raise."""
    overflow = w.stack("i32")
    value = w.call("i64", "PyLong_AsLongLongAndOverflow", number, overflow, traits=_ONLY_READS)
    return value, w.op("icmp eq", w.load("i32", overflow), 0)


def _is_long(w: Writer, candidate: Reg) -> Reg:
    fits, cls = w.holding(NO), w.load("ptr", candidate, "object.class")
    with w.when(w.op("icmp eq", cls, w.module.external("class int"))):
        overflow = w.stack("i32")
        w.call("i64", "PyLong_AsLongLongAndOverflow", candidate, overflow, traits=_ONLY_READS)
        is_short = w.op("icmp ule", w.call("i64", "_PyLong_NumBits", candidate), 64)
        fits.set(w.op("and", is_short, w.op("icmp sge", w.load("i32", overflow), 0)))
    return fits.get()


def _is_a(out: Lowering, op: Op) -> Parts:
    w, kind, candidate = out.w, op.attrs["kind"], out.reg(op.operands[0])
    if kind == kinds.LONG:
        return [_is_long(w, candidate)]
    if kind not in kinds.CLASSES:
        type, writable = kinds.array_of_kind(kind)
        elements = w.module.external(f"class {kinds.kind_of_class(type.element.dtype.type)}")
        flags = CONSTANTS["ALIGNED"] | CONSTANTS["WRITEABLE"] * writable
        wanted = (
            Reg("i32", str(n)) for n in (type.rank, flags | _LAYOUT_FLAGS.get(type.layout, 0))
        )
        row = i64(type.element.size * (type.layout == "R"))
        return [w.call("i1", "jj_is_array", candidate, elements, *wanted, row)]
    exact = w.op(
        "icmp eq", w.load("ptr", candidate, "object.class"), w.module.external(f"class {kind}")
    )
    if kind != "int":
        return [exact]
    fits = w.holding(NO)
    with w.when(exact):
        fits.set(_as_int(w, candidate)[1])
    return [fits.get()]


def _unbox(out: Lowering, op: Op) -> Parts:
    w, boxed, type = out.w, out.reg(op.operands[0]), op.results[0].type
    if isinstance(type, Array):
        view = arrays.open_array(w, type, w.call("ptr", "jj_unbox_array", out.frame, boxed), boxed)
        out.opened(op.result, view)
        return view.parts
    if op.attrs["kind"] == "int":
        return [_as_int(w, boxed)[0]]
    if op.attrs["kind"] == kinds.LONG:
        value, fits = _as_int(w, boxed)
        low = w.call("i64", "PyLong_AsUnsignedLongLongMask", boxed)
        return [low, w.op("and", fits, w.op("icmp slt", value, 0))]
    if op.attrs["kind"] == "bool":
        return [w.op("icmp eq", boxed, w.module.external("True"))]
    first = CONSTANTS["object.value"]
    return [
        scalars.load(w, r.scalar, boxed, first + n * r.scalar.size)
        for n, r in enumerate(op.results)
    ]


def _is(out: Lowering, op: Op) -> Parts:
    return [out.w.op("icmp eq", *out.regs(op.operands))]


def _length(out: Lowering, op: Op) -> Parts:
    return [out.w.load("i64", out.reg(op.operands[0]), "object.length")]


def _item(out: Lowering, op: Op) -> Parts:
    w = out.w
    sequence, index = out.regs(op.operands)
    is_tuple = op.attrs.get("tuple")
    items = w.offset(sequence, "tuple.items") if is_tuple else w.load("ptr", sequence, "list.items")
    item = w.load("ptr", w.offset(items, index, "ptr"))
    if out.ownership.owns(op.result):
        w.call("void", "jj_retain_object", out.frame, item)
    return [item]


def _fail_if(out: Lowering, failed: Reg, op: Op) -> None:
    with out.w.when(failed, rarely=True):
        out.w.call("void", "jj_keep_error", out.w.load("ptr", out.frame, "frame.run"))
    out.exit_if(failed, op)


def _boxed(out: Lowering, op: Op, value: Value) -> Reg:
    w, letter = out.w, Reg("i8", str(ord(values.letter(value.type))))
    boxed = w.call(
        "ptr", "jj_box", letter, w.words(values.boxable(w, value.type, out.parts(value)))
    )
    _fail_if(out, w.op("icmp eq", boxed, NULL), op)
    return boxed


def _set_item(out: Lowering, op: Op) -> None:
    items, value, index = op.operands
    out.w.call("i32", "PyList_SetItem", out.reg(items), out.reg(index), _boxed(out, op, value))


def _append(out: Lowering, op: Op) -> None:
    boxed = _boxed(out, op, op.operands[1])
    status = out.w.call("i32", "PyList_Append", out.reg(op.operands[0]), boxed)
    out.w.call("void", "Py_DecRef", boxed)
    _fail_if(out, out.w.op("icmp ne", status, 0), op)


def _call(out: Lowering, op: Op) -> Parts:
    w, number = out.w, i64(CONSTANTS["table.calls"] + op.attrs["site"])
    letters = w.module.letters(values.letters(op.operands))
    words = w.words(out.boxable(op.operands))
    if out.ownership.handles:
        w.call("void", "jj_keep_spares", out.frame, i64(_SPARED_BYTES))
    result = w.call("ptr", "jj_call", out.frame, number, letters, i64(len(op.operands)), words)
    out.exit_if(w.op("icmp eq", result, NULL), op)
    return [result]


def _recheck(out: Lowering, op: Op) -> None:
    out.exit_if(out.w.call("i1", "jj_changed", out.frame), op)
    if out.ownership.handles:
        out.exit_if(out.w.not_(out.w.call("i1", "jj_intact", out.frame)), op)


RULES: dict[str, Callable[[Lowering, Op], Parts | None]] = {
    "is_a": _is_a,
    "unbox": _unbox,
    "is": _is,
    "length": _length,
    "item": _item,
    "set_item": _set_item,
    "append": _append,
    "call": _call,
    "recheck": _recheck,
}
