"""Operations on Python objects. A rule is as in `arrays`. All run under the GIL, or a job's."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jupyter_jit.backends.cpu import arrays, scalars, values
from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.backends.cpu.library import (
    BRIEF,
    BRIEF_ON_RECORDS,
    FUNCTIONS,
    ON_RECORDS,
    boxes,
    dialect,
)
from jupyter_jit.backends.cpu.values import Parts
from jupyter_jit.backends.cpu.writer import NULL, Reg, Writer, i64
from jupyter_jit.ir import BOOL, OBJECT, Array, Op, kinds, objects

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering

_LAYOUT_FLAGS = {"C": CONSTANTS["C_CONTIGUOUS"], "F": CONSTANTS["F_CONTIGUOUS"]}

# There is no telling how much memory a call needs, so spares beyond this are freed first. If all
# were, `malloc` would give them back to the system, and each step would fault their pages in again.
_SPARED_BYTES = 1 << 23
_REDONE = "object jupyter_jit.ir.objects:REDONE"


def _inlined(w: Writer, function: Callable[..., Any], *args: Reg, **options: str) -> Reg:
    def body(own: Writer, params: list[Reg]) -> Reg:
        return dialect.word(own, dialect.emit(own, function, *params, **options))

    return dialect.outlined(w, f"{function.__name__} {options}", args, body, inlines=True)


def _is_a(out: Lowering, op: Op) -> Parts:
    w, kind, candidate = out.w, op.attrs["kind"], out.reg(op.operands[0])
    if kind in ("int", kinds.LONG):
        return [dialect.truth(w, _inlined(w, boxes.is_int, candidate, kind=kind))]
    if kind not in kinds.CLASSES:
        type, writable = kinds.array_of_kind(kind)
        elements = w.module.external(f"class {kinds.kind_of_class(type.element.dtype.type)}")
        flags = CONSTANTS["ALIGNED"] | CONSTANTS["WRITEABLE"] * writable
        wanted = (
            Reg("i32", str(n)) for n in (type.rank, flags | _LAYOUT_FLAGS.get(type.layout, 0))
        )
        row = i64(type.element.size * (type.layout == "R"))
        return [w.call("i1", "jj_is_array", candidate, elements, *wanted, row)]
    return [dialect.truth(w, dialect.emit(w, boxes.is_exactly, candidate, kind))]


def _unbox(out: Lowering, op: Op) -> Parts:
    w, boxed, type = out.w, out.reg(op.operands[0]), op.results[0].type
    if isinstance(type, Array):
        view = arrays.open_array(w, type, w.call("ptr", "jj_unbox_array", out.frame, boxed), boxed)
        out.opened(op.result, view)
        return view.parts
    if op.attrs["kind"] in ("int", kinds.LONG):
        low = _inlined(w, boxes.low_word, boxed, kind=op.attrs["kind"])
        sign = _inlined(w, boxes.is_negative, boxed)
        return [low, dialect.truth(w, sign)][: len(op.results)]
    if op.attrs["kind"] == "bool":
        return [w.op("icmp eq", boxed, w.module.external("True"))]
    first = CONSTANTS["object.value"]
    return [
        scalars.load(w, r.scalar, boxed, first + n * r.scalar.size)
        for n, r in enumerate(op.results)
    ]


def _is(out: Lowering, op: Op) -> Parts:
    return [out.w.op("icmp eq", *out.regs(op.operands))]


def _fetch(out: Lowering, op: Op) -> Parts:
    w, (items, index) = out.w, out.regs(op.operands)
    first = w.op("mul", index, len(objects.fields_of(op.attrs["record"])))
    place = w.offset(
        w.load("ptr", items, "bytearray.data"), w.op("add", first, op.attrs["field"]), "i64"
    )
    word = w.load("double" if op.result.scalar.is_float else "i64", place)
    return [dialect.truth(w, word) if op.result.type == BOOL else word]


def _from_library(out: Lowering, op: Op) -> Parts | None:
    w = out.w
    options = objects.options(op.attrs)
    functions = ON_RECORDS if "record" in options else FUNCTIONS

    def body(own: Writer, params: list[Reg]) -> Reg:
        given = objects.arguments(op.name, op.attrs, params, boxes.Loose)
        return dialect.word(own, dialect.emit(own, functions[op.name], *given, **options))

    is_brief = op.name in (BRIEF_ON_RECORDS if "record" in options else BRIEF)
    name = f"{op.name} {options} {op.attrs.get('shapes', '')}"
    result = dialect.outlined(w, name, out.regs(op.operands), body, inlines=is_brief)
    if op.state:
        declined = w.not_(dialect.truth(w, result))
        with w.when(declined, rarely=True):
            redone = NULL if op.name == "next" else w.module.external(_REDONE)
            w.call("void", "jj_settle_error", out.frame, redone)
        out.exit_if(declined, op)
    if not op.results:
        return None
    if op.result.type != OBJECT:
        return [dialect.truth(w, result) if op.result.type == BOOL else result]
    found = w.convert("inttoptr", result, "ptr")
    if op.name in objects.LENDING and out.ownership.owns(op.result):
        retain(out, found)
    return [found]


def retain(out: Lowering, reference: Reg) -> None:
    _inlined(out.w, boxes.retain_in, out.w.load("i64", out.frame, "frame.role"), reference)


def release(out: Lowering, slot: Reg) -> None:
    reference = out.w.load("ptr", slot)
    out.w.store(NULL, slot)
    _inlined(out.w, boxes.release_in, out.w.load("i64", out.frame, "frame.role"), reference)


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
    "fetch": _fetch,
    **dict.fromkeys(FUNCTIONS, _from_library),
    "call": _call,
    "recheck": _recheck,
}
