"""Array operations. A rule takes the lowering and the operation, and returns the result's parts."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import reduce
from typing import TYPE_CHECKING

from jupyter_jit.backends.cpu import jobs, scalars
from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.values import Parts, View
from jupyter_jit.backends.cpu.writer import NO, NULL, YES, Reg, Writer, i64
from jupyter_jit.ir import Array, Op, Value

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering


def address(w: Writer, view: View, indices: Parts, part: int = 0) -> Reg:
    """Returns an element's address, or a vector of them if an index is a vector."""
    pointer = view.data
    for axis in sorted(range(len(indices)), key=lambda axis: axis == view.type.unit_axis):
        index = indices[axis]
        if axis == view.type.unit_axis:
            pointer = w.offset(pointer, index, f"[{view.type.element.size} x i8]")
        else:
            pointer = w.offset(
                pointer, w.op("mul", index, w.splat(view.strides[axis], index.lanes))
            )
    return w.offset(pointer, view.type.element.part.size) if part else pointer


def open_array(w: Writer, type: Array, handle: Reg, array: Reg) -> View:
    """Returns the view of a whole NumPy array."""
    shape, strides = w.load("ptr", array, "array.shape"), w.load("ptr", array, "array.strides")
    extents = [
        w.load("i64", at, WORD * axis) for at in (shape, strides) for axis in range(type.rank)
    ]
    return View.of(type, [handle, w.load("ptr", array, "array.data"), i64(1), *extents])


def count(w: Writer, view: View) -> Reg:
    return reduce(lambda a, b: w.op("mul", a, b), view.shape)


def size_in_bytes(w: Writer, view: View) -> Reg:
    return w.op("mul", count(w, view), view.type.element.size)


def _load(out: Lowering, op: Op) -> Parts:
    array, *indices = op.operands
    pointer = address(out.w, out.view(array), out.regs(indices), op.attrs.get("part", 0))
    return [scalars.load(out.w, op.result.scalar, pointer)]


def _store(out: Lowering, op: Op) -> None:
    array, value, *indices = op.operands
    pointer = address(out.w, out.view(array), out.regs(indices), op.attrs.get("part", 0))
    out.store(op, scalars.in_memory(out.w, out.reg(value)), pointer)


def _view(out: Lowering, op: Op) -> Parts:
    w, source = out.w, out.view(op.operands[0])
    numbers = out.regs(op.operands[1:])
    starts, extents = numbers[: source.type.rank], numbers[source.type.rank :]
    strides = [
        i64(0) if axis is None else w.op("mul", source.strides[axis], step)
        for axis, step in zip(op.attrs["axes"], extents[1::2], strict=True)
    ]
    data = address(w, source, starts)
    return View(op.result.array, source.handle, data, i64(0), extents[::2], strides).parts


def _dense_strides(w: Writer, type: Array, shape: Parts) -> Parts:
    fortran, strides = type.layout == "F", [i64(type.element.size)]
    for extent in shape[:-1] if fortran else shape[:0:-1]:
        strides.append(w.op("mul", strides[-1], extent))
    return strides if fortran else strides[::-1]


def _reshape(out: Lowering, op: Op) -> Parts:
    source, type, shape = out.view(op.operands[0]), op.result.array, out.regs(op.operands[1:])
    strides = _dense_strides(out.w, type, shape)
    return View(type, source.handle, source.data, i64(0), shape, strides).parts


def _alloc(out: Lowering, op: Op) -> Parts:
    w, type, shape = out.w, op.result.array, out.regs(op.operands)
    element, fortran = type.element, type.layout == "F"
    flags = (YES if op.attrs[name] else NO for name in ("zeroed", "shared"))
    described = (i64(element.dtype.num), i64(element.size), i64(type.rank), w.words(shape))
    handle = w.call("ptr", "jj_allocate", out.frame, *described, i64(fortran), *flags)
    out.exit_if(w.op("icmp eq", handle, NULL), op)
    data = w.load("ptr", handle, "handle.data")
    view = View(type, handle, data, i64(1), shape, _dense_strides(w, type, shape))
    if op.attrs["zeroed"]:
        with w.when(w.op("icmp ne", w.load("i64", handle, "handle.dirty"), 0)):
            _clear(out, data, size_in_bytes(w, view))
    # Filling it, one way or another, is work that no loop of ours may see.
    out.spend(w.op("lshr", count(w, view), 2))
    return view.parts


def _clear(out: Lowering, data: Reg, size: Reg) -> None:
    w, zeros = out.w, out.w.module.data("[64 x i8] zeroinitializer")
    done = jobs.write_blocks(out, "fill", data, zeros, size)
    rest = w.offset(data, done), Reg("i8", "0"), w.op("sub", size, done)
    w.call("void", "llvm.memset.p0.i64", *rest, NO)


def copy_bytes(w: Writer, target: Reg, source: Reg, size: Reg) -> None:
    w.call("void", "llvm.memcpy.p0.p0.i64", target, source, size, NO)


def _copy(out: Lowering, op: Op) -> None:
    w = out.w
    target, source = map(out.view, op.operands)
    if target.type == source.type:
        size = size_in_bytes(w, source)
        done = jobs.write_blocks(out, "copy", target.data, source.data, size)
        copy_bytes(
            w, w.offset(target.data, done), w.offset(source.data, done), w.op("sub", size, done)
        )
        return
    with ExitStack() as loops:
        indices = [loops.enter_context(w.counting(extent)) for extent in source.shape]
        size = i64(source.type.element.size)
        copy_bytes(w, address(w, target, indices), address(w, source, indices), size)


def _divert(out: Lowering, op: Op) -> None:
    array, new, _ = map(out.view, op.operands)
    debt = array.data, new.data, size_in_bytes(out.w, array)
    for variable, value in zip(out.diverted[op.operands[0]], debt, strict=True):
        variable.set(value)


def settle(out: Lowering, array: Value) -> None:
    target, source, size = out.diverted[array]
    with out.w.when(out.w.op("icmp ne", size.get(), 0)):
        copy_bytes(out.w, target.get(), source.get(), size.get())
        size.set(i64(0))


def _fill(out: Lowering, op: Op) -> None:
    w, view = out.w, out.view(op.operands[0])
    parts = [scalars.in_memory(w, part) for part in out.regs(op.operands[1:])]
    size = view.type.element.part.size
    lanes, total = 64 // size, w.op("mul", count(w, view), len(parts))
    pattern = w.splat(parts[0], lanes) if len(parts) == 1 else w.from_lanes(parts * (lanes // 2))
    blocks = w.op("udiv", total, lanes)
    done = jobs.write_blocks(
        out, "fill", view.data, w.holding(pattern).slot, w.op("shl", blocks, 6)
    )
    start = w.offset(view.data, done)
    with w.counting(w.op("sub", blocks, w.op("lshr", done, 6))) as block:
        w.do(f"store {pattern}, {w.offset(start, block, '[64 x i8]')}, align {size}")
    rest = w.offset(view.data, blocks, "[64 x i8]")
    with w.counting(w.op("urem", total, lanes)) as index:
        value = w.let(pattern.element, f"extractelement {pattern}, {index}")
        w.store(value, w.offset(rest, index, value.element))


def _matmul(out: Lowering, op: Op) -> None:
    w = out.w
    target, a, b = map(out.view, op.operands)
    letter = target.type.element.dtype.char
    work = w.op("mul", count(w, a), b.shape[1])
    steps = [*[i64(0)] * 3, *(view.step(axis) for view in (a, b, target) for axis in (0, 1))]
    pointers, extents = w.words([a.data, b.data, target.data]), [i64(1), *a.shape, b.shape[1]]
    types = f"{letter}{letter}->{letter}"
    scalars.inner_loop(w, "numpy.matmul", types, pointers, w.words(extents), w.words(steps))
    out.spend(w.op("lshr", work, 3))


def _span(w: Writer, view: View) -> tuple[Reg, Reg]:
    """Returns the lowest address in a view, and the one after the highest."""
    low = w.convert("ptrtoint", view.data, "i64")
    high = w.op("add", low, view.type.element.size)
    for axis, extent in enumerate(view.shape):
        reach = w.op("mul", w.op("sub", extent, 1), view.step(axis))
        low = w.op("add", low, w.intrinsic("smin", reach, 0))
        high = w.op("add", high, w.intrinsic("smax", reach, 0))
    return low, high


def overlap(w: Writer, a: View, b: View) -> Reg:
    (a_low, a_high), (b_low, b_high) = _span(w, a), _span(w, b)
    return w.op("and", w.op("icmp ult", a_low, b_high), w.op("icmp ult", b_low, a_high))


def _overlaps_itself(w: Writer, view: View) -> Reg:
    """False if each axis steps over all that the later ones reach, or all that the earlier do."""

    def nests(axes: range) -> Reg:
        reach, fine = i64(view.type.element.size), YES
        for axis in axes:
            stride, last = w.intrinsic("abs", view.step(axis), NO), w.op("sub", view.shape[axis], 1)
            clear = w.op("or", w.op("icmp sge", stride, reach), w.op("icmp sle", last, 0))
            fine = w.op("and", fine, clear)
            reach = w.op("add", reach, w.op("mul", stride, last))
        return fine

    axes = range(view.type.rank)
    return w.not_(w.op("or", nests(axes), nests(axes[::-1])))


def _overlap(out: Lowering, op: Op) -> Parts:
    a, *other = map(out.view, op.operands)
    return [overlap(out.w, a, *other) if other else _overlaps_itself(out.w, a)]


RULES: dict[str, Callable[[Lowering, Op], Parts | None]] = {
    "dim": lambda out, op: [out.view(op.operands[0]).shape[op.attrs["axis"]]],
    "load": _load,
    "store": _store,
    "view": _view,
    "reshape": _reshape,
    "matmul": _matmul,
    "relax": lambda out, op: out.parts(op.operands[0]),
    "overlap": _overlap,
    "alloc": _alloc,
    "copy": _copy,
    "divert": _divert,
    "settle": lambda out, op: settle(out, op.operands[0]),
    "fill": _fill,
}
