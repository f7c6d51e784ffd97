"""A parallel loop as a function of a range of its iterations, which any thread can call.

    function(frame, words, captured, carried, lo, hi, tile, tiles)

`captured` holds the values from outside the loop, and `carried` is updated in place. The result is
COMPLETED, or the point of an exit whose values are in `words`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from jupyter_jit.backends.cpu import loops, values
from jupyter_jit.backends.cpu.accesses import fixed_stride
from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.lowering import Lowering, Shared
from jupyter_jit.backends.cpu.values import Parts, View
from jupyter_jit.backends.cpu.writer import Reg, Writer, i64
from jupyter_jit.ir import Array, Const, Op, Value

COMPLETED = CONSTANTS["COMPLETED"]
TILE = Reg("i64", "%tile"), Reg("i64", "%tiles")
UNTILED = i64(0), i64(1)


class Body(Lowering):
    """The inside of a loop's function, where no loop is parallel."""

    def bounds(self, loop: Op) -> list[Reg]:
        return self.regs(loop.operands[:2])


AnyBody = TypeVar("AnyBody", bound=Body)


class Outlined:
    """Its function is given the values that the loop uses, and `also` some others."""

    def __init__(self, shared: Shared, op: Op, also: Sequence[Value] = ()) -> None:
        self.shared = shared
        self.op = op
        inside = op.defined()
        used = dict.fromkeys([*also, *(value for each in op.body.walk() for value in each.uses)])
        self.captured = [v for v in used if v not in inside and not isinstance(v, Const)]
        self.function = f"loop.{len(shared.module.parts)}"
        shared.module.parts[self.function] = ""

    def pack(self, out: Lowering) -> Reg:
        return out.w.words([part for value in self.captured for part in out.parts(value)])

    def unpack(self, w: Writer, words: Reg) -> dict[Value, Parts]:
        offsets = iter(range(0, 1 << 30, WORD))
        return {
            value: [w.load(part.element, words, next(offsets)) for part in values.blank(value.type)]
            for value in self.captured
        }

    def load_carried(self, w: Writer, words: Reg) -> list[Reg]:
        blanks = (values.blank(value.type)[0] for value in self.op.carried)
        return [w.load(blank.element, words, WORD * n) for n, blank in enumerate(blanks)]

    @staticmethod
    def store_carried(w: Writer, carried: Sequence[Reg], words: Reg) -> None:
        for position, value in enumerate(carried):
            w.store(value, words, WORD * position)

    @contextmanager
    def writing(self, kind: type[AnyBody]) -> Iterator[AnyBody]:
        """Writes the function, once the caller has set up its lowering."""
        pointers = "ptr noalias %frame, ptr %words, ptr %captured, ptr %carried"
        head = f"@{self.function}({pointers}, i64 %lo, i64 %hi, {TILE[0]}, {TILE[1]})"
        w = Writer(self.shared.module, f"internal i64 {head} noinline")
        out = kind(self.shared, w, Reg("ptr", "%frame"), Reg("ptr", "%words"))
        out.may_sweep = False
        given = self.unpack(w, Reg("ptr", "%captured"))
        out.bound.update({each: _with_constants(each, parts) for each, parts in given.items()})
        yield out
        op, carried = self.op, Reg("ptr", "%carried")
        target = out.target(op, op.carried, "next")
        for (variable,), value in zip(target.variables, self.load_carried(w, carried), strict=True):
            variable.set(value)
        loops.run(out, op, target, Reg("i64", "%lo"), Reg("i64", "%hi"))
        self.store_carried(w, [variable.get() for (variable,) in target.variables], carried)
        out.point.set(i64(COMPLETED))
        w.jump("leave")
        w.do(f"ret {out.close()}")
        w.close()

    def call(self, out: Lowering, captured: Reg, carried: Reg, lo: Reg, hi: Reg) -> Reg:
        """Runs iterations on this thread alone."""
        arguments = (out.frame, out.words, captured, carried, lo, hi, *UNTILED)
        return out.w.call("i64", self.function, *arguments)

    @staticmethod
    def leave_unless_completed(out: Lowering, point: Reg) -> None:
        out.load_counters()
        out.point.set(point)
        out.w.jump_if(out.w.op("icmp ne", point, COMPLETED), "leave", rarely=True)

    def finish(self, out: Lowering, carried: Reg) -> None:
        results = ([reg] for reg in self.load_carried(out.w, carried))
        out.bound.update(zip(self.op.results, results, strict=True))


def _with_constants(value: Value, parts: Parts) -> Parts:
    """Gives an array back the constant strides that it lost by going through memory."""
    if not isinstance(value.type, Array):
        return parts
    view, size = View.of(value.type, parts), value.type.element.size
    fixed = (fixed_stride(value, axis) for axis in range(value.type.rank))
    strides = [i64(n * size) if n else given for n, given in zip(fixed, view.strides, strict=True)]
    return view._replace(strides=strides).parts
