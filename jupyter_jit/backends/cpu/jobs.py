"""Hands a sweep to the support library. See `sweeps`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.writer import NO, NULL, Reg, Writer, i64

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering

MOST_PARTS = 256
# In the cycles that `work` estimates: the least that pays for threads, and the least in a part.
_WORTH_A_SWEEP = 25_000
_PART = 16_000
# What `work` would say of copying 64 bytes, so that a copy is divided as the loops around it are.
_BLOCK = 16


def record(w: Writer) -> Reg:
    return w.stack(f"[{CONSTANTS['job.size'] // WORD} x i64]")


def cycles(w: Writer, trips: Reg, work: Reg) -> Reg:
    return w.op("fmul", w.convert("uitofp", trips, "double"), w.convert("sitofp", work, "double"))


def is_worth_a_sweep(w: Writer, cycles: Reg) -> Reg:
    return w.op("fcmp oge", cycles, _WORTH_A_SWEEP)


def sweep(
    out: Lowering,
    function: Reg,
    captured: Reg,
    bounds: tuple[Reg, Reg],
    cycles: Reg,
    fields: Mapping[str, Reg],
    *,
    tiled: bool = False,
) -> tuple[Reg, Reg]:
    """Returns what the loop's function returned, and the number of parts."""
    w, job, (lo, hi) = out.w, record(out.w), bounds
    enough = w.intrinsic("minnum", w.op("fdiv", cycles, _PART), MOST_PARTS)
    enough = w.intrinsic("umax", w.convert("fptoui", enough, "i64"), 2)
    # A power of two, which divides evenly among the usual numbers of threads.
    wanted = w.op("lshr", i64(-(2**63)), w.intrinsic("ctlz", enough, NO))
    bands = w.intrinsic("umin", wanted, w.op("sub", hi, lo))
    tiles = w.op("udiv", wanted, bands) if tiled else i64(1)
    described = {
        "function": function,
        "captured": captured,
        "first": lo,
        "end": hi,
        "parts": (parts := w.op("mul", bands, tiles)),
        "tiles": tiles,
        "cycles": cycles,
        "contest": w.module.zeros("contest", CONSTANTS["contest.size"]),
        "words": out.words,
        "exit_bytes": i64(WORD * out.shared.exit_words),
        "frame_bytes": i64(out.shared.frame_bytes),
    }
    for name, value in {**described, **fields}.items():
        w.store(value, job, f"job.{name}")
    return w.call("i64", "jj_sweep", out.frame, job), parts


def write_blocks(out: Lowering, verb: str, target: Reg, source: Reg, size: Reg) -> Reg:
    """May "copy" or "fill" the start of so many bytes on threads. Returns how many are done."""
    w = out.w
    if not out.may_sweep:
        return i64(0)
    blocks, written = w.op("lshr", size, 6), w.holding(i64(0))
    estimate = cycles(w, blocks, i64(_BLOCK))
    with w.when(is_worth_a_sweep(w, estimate)):
        fields = {"carried": NULL, "carried_bytes": i64(0), "results": NULL}
        function, captured = w.function(f"jj_{verb}_blocks"), w.words([target, source])
        sweep(out, function, captured, (i64(0), blocks), estimate, fields)
        written.set(w.op("shl", blocks, 6))
    return written.get()
