"""The `elementary` operation: mathematical functions as straight-line code on any number of lanes.

Each reduces its argument to a short interval and evaluates a polynomial there. None uses a table,
since gathers are slow. What a lane gets depends on that lane alone, so a scalar has the same bits.
"""

from collections.abc import Callable, Sequence

from jupyter_jit.backends.cpu.elementary import exponentials, logarithms, powers, trigonometry
from jupyter_jit.backends.cpu.elementary.lanes import Lanes
from jupyter_jit.backends.cpu.writer import Reg, Writer

ALGORITHMS: dict[str, Callable[..., Lanes]] = {
    **exponentials.ALGORITHMS,
    **logarithms.ALGORITHMS,
    **powers.ALGORITHMS,
    **trigonometry.ALGORITHMS,
}


def lower(w: Writer, name: str, operands: Sequence[Reg]) -> Reg:
    """Vector code is written in place. All scalar uses in a module share one function."""
    first = operands[0]
    if first.lanes:
        return _write(w, name, operands)
    function = f"{name}.{first.suffix}"
    if function not in w.module.parts:
        w.module.parts[function] = ""
        parameters = [first._replace(name=f"%x{number}") for number in range(len(operands))]
        head = f"internal {first.type} @{function}({', '.join(map(str, parameters))})"
        inner = Writer(w.module, f"{head} willreturn memory(none)")
        inner.do(f"ret {_write(inner, name, parameters)}")
        inner.close()
    return w.call(first.element, function, *operands)


def _write(w: Writer, name: str, operands: Sequence[Reg]) -> Reg:
    return ALGORITHMS[name](*(Lanes(w, operand) for operand in operands)).reg
