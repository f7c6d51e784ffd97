"""Loops on several threads, where iterations need no order and nothing is ever undone.

A *sweep* is cut into parts by its size alone. Each thread has the same share of them every time,
so a loop that is repeated finds its data in that core's cache. A thread that is done takes parts
from the others, so one that is late holds nothing up. The parts' results are combined in order.
"""

from jupyter_jit.backends.cpu import jobs, reductions
from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.lowering import Lowering
from jupyter_jit.backends.cpu.outlining import TILE, Body, Outlined
from jupyter_jit.backends.cpu.writer import Reg, i64
from jupyter_jit.ir import Op


class _Tile(Body):
    tiled: Op | None

    def bounds(self, loop: Op) -> list[Reg]:
        w, whole, (tile, tiles) = self.w, super().bounds(loop), TILE
        if loop is not self.tiled:
            return whole
        ends = [w.holding(end) for end in whole]
        with w.when(w.op("icmp ne", tiles, 1), rarely=True):
            for end, piece in zip(ends, (tile, w.op("add", tile, 1)), strict=True):
                end.set(w.call("i64", "jj_boundary", *whole, piece, tiles))
        return [end.get() for end in ends]


def lower_for(out: Lowering, op: Op) -> None:
    w, loop, tiled = out.w, Outlined(out.shared, op), op.attrs["plan"]["tiled"]
    with loop.writing(_Tile) as body:
        body.tiled = next(each for each in op.body.ops if each.is_loop) if tiled else None
    captured, carried = loop.pack(out), w.words(out.regs(op.initial))
    done = w.name("done")
    out.save_counters()
    attempt(out, loop, captured, carried, done)
    loop.leave_unless_completed(out, loop.call(out, captured, carried, *out.regs(op.operands[:2])))
    w.jump(done)
    w.block(done)
    loop.finish(out, carried)


def attempt(
    out: Lowering, loop: Outlined, captured: Reg, carried: Reg, done: str, sure: Reg | None = None
) -> None:
    """Runs the whole loop as a sweep and jumps to `done`, if that pays and it needs no order."""
    w, op, onward = out.w, loop.op, out.w.name("no.sweep")
    (lo, hi, work), initial = out.regs(op.operands[:3]), out.regs(op.initial)
    cycles = jobs.cycles(w, w.intrinsic("smax", w.op("sub", hi, lo), 0), work)
    w.jump_if(w.not_(jobs.is_worth_a_sweep(w, cycles)), onward)
    if sure:
        # Its polls are not heeded, so it must be over soon.
        is_short = w.op("fcmp olt", cycles, CONSTANTS["VAST_SWEEP"])
        w.jump_if(w.not_(w.op("and", sure, is_short)), onward)
    size = WORD * len(initial)
    results = w.scratch(jobs.MOST_PARTS * len(initial))
    starts = w.words(reductions.starts(op, initial))
    fields = {"carried": starts, "carried_bytes": i64(size), "results": results}
    function, tiled = Reg("ptr", f"@{loop.function}"), op.attrs["plan"]["tiled"]
    point, parts = jobs.sweep(out, function, captured, (lo, hi), cycles, fields, tiled=tiled)
    loop.leave_unless_completed(out, point)
    out.progress.set(i64(1))
    if initial:
        with w.counting(parts) as part:
            piece = loop.load_carried(w, w.offset(results, part, f"[{size} x i8]"))
            total = loop.load_carried(w, carried)
            combined, _ = reductions.combine(w, op, total, piece, checked=False)
            reductions.warn(out, op, combined, total, piece)
            loop.store_carried(w, combined, carried)
    w.jump(done)
    w.block(onward)
