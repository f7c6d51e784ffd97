"""A kernel: its source, and the host's values that it takes."""

from collections.abc import Collection
from importlib import resources

from jupyter_jit.backends.cuda import scalars, spreads
from jupyter_jit.backends.cuda.frames import Frame, Parameter
from jupyter_jit.backends.cuda.statements import Writer
from jupyter_jit.ir import VIEWS, Op, Value

BLOCK = 256
NAME = "kernel"
SUPPORT = resources.files(__package__).joinpath("support.cuh").read_text("utf-8") + "\n"


class Kernel:
    """Its first two parameters are the run's status and a word for each block's `partials`.

    `written` has the host's arrays that it writes. If the run is `fallible`, the kernel does
    nothing once another has failed, since it could not trust the indices in memory.
    """

    def __init__(self, op: Op, pending: Collection[Value], *, fast: bool, fallible: bool) -> None:
        self.op = op
        self.team = op.attrs.get("team", 0)
        inside = op.defined()
        targets = (each.operands[0] for each in op.walk() if each.name in ("store", "accumulate"))
        self.written = list(dict.fromkeys(filter(None, (_outside(x, inside) for x in targets))))
        self.partials = 1 + len(op.results) if op.is_loop else 0

        frame = Frame(self.written, pending, in_teams=self.team > 1)
        out = Writer(frame, fast, spreads.share)
        if op.is_loop:
            spreads.grid(out, op)
        else:
            variables = list(map(frame.variable, op.results))
            with out.escaping():
                out.body(op, variables)
            out.conclude(op, variables)
        for value in op.results:
            slot = frame.take(Parameter(value, "result"), f"{scalars.type_name(value.scalar)}*")
            frame.line(f"*{slot} = {frame(value)};")
        self.parameters = list(frame.parameters)
        self.arrays = [each.value for each in self.parameters if each.field == "data"]

        declared = ["jj::Status* status", "u64* partials", *frame.parameters.values()]
        text = "\n".join(frame.lines)
        has_failed = f"jj::any<{BLOCK if self.team else 1}>(jj::has_failed(status))"
        self.source = "\n".join(
            [
                f'extern "C" __global__ void __launch_bounds__(jj::BLOCK) {NAME}(',
                ",\n".join(f"    {each}" for each in declared) + ") {",
                *[f"  if ({has_failed}) return;"] * fallible,
                *["  [[maybe_unused]] bool failed = false;"] * ("failed" in text),
                *(f"  u32 {name} = 0;" for name in sorted(out.counters)),
                *frame.prologue,
                text,
                "}\n",
            ]
        )


def _outside(array: Value, inside: Collection[Value]) -> Value | None:
    """Returns the host's array that this is a view of, or None if it is the kernel's own."""
    while array in inside and array.op and array.op.name in VIEWS:
        array = array.op.operands[0]
    return None if array in inside else array
