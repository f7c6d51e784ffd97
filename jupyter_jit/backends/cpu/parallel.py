"""Loops on several threads, in order. Those that need no order are `sweeps`.

On one thread a loop's function (see `outlining`) takes its exits as any code does. In a job,
threads claim chunks in order, and run them before they know that all earlier ones succeed. Chunks
are committed in order, so what is done is always a prefix, and reductions do not depend on who ran
what. A chunk that would exit is undone, with all after it, and redone alone.
"""

from jupyter_jit.backends.cpu import arrays, jobs, loops, reductions, sweeps, values
from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.backends.cpu.lowering import Lowering, Shared
from jupyter_jit.backends.cpu.outlining import COMPLETED, UNTILED, Body, Outlined
from jupyter_jit.backends.cpu.undoing import Rows, Runs, Slab, Sum
from jupyter_jit.backends.cpu.values import Parts, View
from jupyter_jit.backends.cpu.writer import NO, NULL, YES, Reg, Writer, i64
from jupyter_jit.ir import Const, Effect, Op, Value

# In the cycles that `work` estimates: the least that pays for waking threads, and a chunk's size.
_WORTH_THREADS = 400_000
_CHUNK = 100_000
_FEWEST_CHUNKS = 16
# Returned by the loop's function instead of a resume point.
_GAVE_UP = COMPLETED - 1


def is_parallel(op: Op) -> bool:
    return "plan" in op.attrs and bool(op.attrs["plan"]["parallel"][0])


def lower_for(out: Lowering, op: Op) -> None:
    if isinstance(out, Body):
        loops.lower_for(out, op, out.bounds(op))
    elif not is_parallel(op):
        loops.lower_for(out, op, out.regs(op.operands[:2]))
    elif op.attrs["plan"]["unordered"]:
        sweeps.lower_for(out, op)
    else:
        _Loop(out.shared, op).run(out)


class _Chunk(Body):
    deferred: list[Value]
    written: list[Value]

    def _in_job(self) -> Reg:
        return self.w.op(
            "icmp ne", self.w.load("i64", self.frame, "frame.role"), CONSTANTS["SERIAL"]
        )

    def _give_up_if(self, condition: Reg) -> None:
        self.point.set(i64(_GAVE_UP))
        self.w.jump_if(condition, "leave", rarely=True)

    def store(self, op: Op, value: Reg, pointer: Reg) -> None:
        if op.operands[0] not in self.deferred:
            super().store(op, value, pointer)
            return
        w, in_job, size = self.w, self._in_job(), op.operands[1].scalar.size
        with w.when(in_job):
            bits = w.convert("zext", w.convert("bitcast", value, f"i{8 * size}"), "i64")
            self._give_up_if(w.not_(w.call("i1", "jj_defer", self.frame, pointer, bits, i64(size))))
        with w.when(w.not_(in_job)):
            super().store(op, value, pointer)

    def opened(self, array: Value, view: View) -> None:
        self.hold(array, view.handle)
        for written in self.written:
            clash = arrays.overlap(self.w, view, self.view(written))
            self._give_up_if(self.w.op("and", clash, self._in_job()))


class _Loop(Outlined):
    def __init__(self, shared: Shared, op: Op) -> None:
        self.plan = op.attrs["plan"]
        self.extras = op.operands[3 : len(op.operands) - len(op.carried)]
        # A chunk sees its own zeros under a summed array's name, and the array under this one.
        summed = (self.extras[position] for position in self.plan.get("summed", ()))
        self.originals = {array: Value(array.type) for array in summed}
        super().__init__(shared, op, [*self.extras, *op.initial, *self.originals.values()])

    def _sums(self, w: Writer, bound: dict[Value, Parts]) -> dict[Value, Sum]:
        return {array: Sum(w, View.of(array.array, bound[array])) for array in self.originals}

    def _slabs(self, w: Writer, bound: dict[Value, Parts]) -> list[Slab]:
        def view(position: int) -> View:
            return View.of(self.extras[position].array, bound[self.extras[position]])

        listed = self.plan.get("listed", ())
        slabs: list[Slab] = [
            (Rows if view(rows).type.rank == 1 else Runs)(w, view(array), axis, view(rows))
            for array, axis, rows in listed
        ]
        for position, axis, offset, scale, _ in self.plan.get("owned", ()):
            start = self.extras[offset]
            (first,) = values.parts_of(start) if isinstance(start, Const) else bound[start]
            slabs.append(Slab(w, view(position), axis, first, scale))
        return slabs

    def _write_function(self) -> None:
        with self.writing(_Chunk) as out:
            out.deferred = [self.extras[position] for position in self.plan.get("deferred", ())]
            divided = (*self.plan.get("owned", ()), *self.plan.get("listed", ()))
            owned = [self.extras[position] for position, *_ in divided]
            out.written = [*out.deferred, *owned, *self.originals.values()]

    def _write_worker(self) -> Reg:
        """Writes what each thread of a job runs."""
        op, job = self.op, Reg("ptr", "%job")
        w = Writer(
            self.shared.module, f"internal void @{self.function}.worker(ptr %job, i64 %role)"
        )
        run = w.load("ptr", w.load("ptr", job, "job.parent"), "frame.run")
        frame = self.shared.open_frame(w, run, Reg("i64", "%role"))
        w.store(job, frame, "frame.job")
        chunk, end, totals = (w.load(t, job, f"job.{f}") for t, f in _JOB_FIELDS)
        bound = self.unpack(w, w.load("ptr", job, "job.captured"))
        initial = [
            values.parts_of(v)[0] if isinstance(v, Const) else bound[v][0] for v in op.initial
        ]
        slabs, sums = self._slabs(w, bound), self._sums(w, bound)
        buffers = [
            *(slab.allocate(chunk) for slab in slabs),
            *(s.allocate() for s in sums.values()),
        ]
        for buffer in buffers:
            w.jump_if(w.op("icmp eq", buffer, NULL), "failed", rarely=True)
        private = bound | {array: total.private.parts for array, total in sums.items()}
        captured = w.words([part for value in self.captured for part in private[value]])

        head = w.enter("claim")
        start = w.call("i64", "jj_claim", frame, job)
        w.jump_if(w.op("icmp eq", start, end), "done")
        stop = w.op("add", start, w.intrinsic("umin", w.op("sub", end, start), chunk))
        for slab in slabs:
            slab.save(start, stop)
        for total in sums.values():
            total.clear()
        pieces, words = (
            w.words(reductions.starts(op, initial)),
            w.stack(f"[{self.shared.exit_words} x i64]"),
        )
        outcome = w.call(
            "i64", self.function, frame, words, captured, pieces, start, stop, *UNTILED
        )
        w.jump_if(w.not_(w.call("i1", "jj_await_turn", frame, job, start)), "undo")
        w.jump_if(w.op("icmp ne", outcome, COMPLETED), "undo")
        both = self.load_carried(w, totals), self.load_carried(w, pieces)
        combined, overflowed = reductions.combine(w, op, *both)
        w.jump_if(overflowed, "undo")
        self.store_carried(w, combined, totals)
        for total in sums.values():
            total.merge()
        w.call("void", "jj_commit", frame, job, stop)
        w.jump(head)

        w.block("undo")
        for slab in slabs:
            slab.restore(start, stop)
        w.jump("failed")
        w.block("failed")
        w.do(f"store atomic i64 1, {w.offset(job, 'job.failed')} monotonic, align 8")
        w.jump("done")
        w.block("done")
        w.call("void", "jj_close_frame", frame)
        for buffer in (*buffers, w.load("ptr", frame, "frame.log")):
            w.call("void", "free", buffer)
        w.do("ret void")
        w.close()
        return Reg("ptr", f"@{self.function}.worker")

    def _chunk(self, out: Lowering, trips: Reg, work: Reg) -> Reg:
        """Returns the iterations in a chunk, or zero for no job, whatever the threads at hand."""
        w = out.w
        cycles = jobs.cycles(w, trips, work)
        pays, each = w.op("fcmp oge", cycles, _WORTH_THREADS), w.intrinsic("smax", work, 1)
        chunk = w.intrinsic(
            "umin", w.op("udiv", i64(_CHUNK), each), w.op("udiv", trips, _FEWEST_CHUNKS)
        )
        for slab in self._slabs(w, out.bound):
            pays = w.op(
                "and", pays, w.op("icmp ule", slab.elements_per_iteration(), w.op("shl", each, 2))
            )
        for total in self._sums(w, out.bound).values():
            chunk = w.intrinsic("umax", chunk, w.op("udiv", w.op("shl", total.elements, 5), each))
        # Whole vectors, where a chunk is long enough for that to matter.
        chunk = w.select(
            w.op("icmp ugt", chunk, 64), w.op("and", chunk, -64), w.intrinsic("umax", chunk, 1)
        )
        return w.select(
            w.op("and", pays, w.op("icmp ule", chunk, w.op("lshr", trips, 1))), chunk, 0
        )

    def run(self, out: Lowering) -> None:
        self._write_function()
        w, op, done = out.w, self.op, out.w.name("done")
        lo, hi, work = out.regs(op.operands[:3])
        out.bound.update({twin: out.parts(array) for array, twin in self.originals.items()})
        captured, carried, job = self.pack(out), w.words(out.regs(op.initial)), jobs.record(w)
        w.jump_if(w.op("icmp sge", lo, hi), done)
        out.save_counters()
        if self.plan["sure"] is not None:
            sure = out.reg(self.extras[self.plan["sure"]])
            sweeps.attempt(out, self, captured, carried, done, sure)
        trips = w.op("sub", hi, lo)
        chunk = self._chunk(out, trips, work)
        w.store(jobs.cycles(w, trips, work), job, "job.cycles")
        fields = {"worker": self._write_worker(), "captured": captured, "carried": carried}
        for name, value in {**fields, "end": hi, "chunk": chunk, "committed": lo}.items():
            w.store(value, job, f"job.{name}")

        head, has_job = w.enter("job"), w.op("icmp ne", chunk, 0)
        if out.gauge:
            out.gauge.reach(op, w.load("i64", job, "job.committed"))
        with w.when(has_job):
            self._fork(out, job)
            finished = w.op("icmp eq", w.load("i64", job, "job.committed"), hi)
            out.load_counters()
            w.jump_if(finished, done)
            failed = w.op("icmp ne", w.load("i64", job, "job.failed"), 0)
            w.jump_if(w.not_(w.op("or", failed, w.call("i1", "jj_poll", out.frame))), head)
            w.store(i64(0), out.frame, "frame.budget")
        start = w.load("i64", job, "job.committed")
        left = w.op("sub", hi, start)
        stop = w.op("add", start, w.select(has_job, w.intrinsic("umin", left, chunk), left))
        self.leave_unless_completed(out, self.call(out, captured, carried, start, stop))
        w.store(stop, job, "job.committed")
        w.branch(w.op("icmp eq", stop, hi), done, head)

        w.block(done)
        self.finish(out, carried)

    def _fork(self, out: Lowering, job: Reg) -> None:
        w = out.w
        reads_objects = YES if Effect.READS_OBJECTS in self.op.effects else NO
        w.call("void", "jj_fork", out.frame, job, reads_objects)
        # It was work enough to look at the clock for.
        w.store(i64(0), out.frame, "frame.budget")


_JOB_FIELDS = (("i64", "chunk"), ("i64", "end"), ("ptr", "carried"))
