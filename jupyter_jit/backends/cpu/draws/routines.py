"""Links a draw's two functions, and lowers the operations that call them."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from jupyter_jit.backends.cpu import engine, values
from jupyter_jit.backends.cpu.draws.numpys import Legacy, Modern
from jupyter_jit.backends.cpu.draws.source import Source
from jupyter_jit.backends.cpu.draws.twister import Twister
from jupyter_jit.backends.cpu.writer import Module, Reg, Writer
from jupyter_jit.ir import Op
from jupyter_jit.ir.draws import DRAWS, Draw

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering

_SOURCES: dict[type, Callable[[Writer, Reg], Source]] = {
    random.Random: Twister,
    np.random.RandomState: Legacy,
    np.random.Generator: Modern,
}


def symbol(operation: str, draw: Draw) -> str:
    return f"jj_{operation}_{draw.name}"


def _result(draw: Draw) -> str:
    return values.blank(draw.types[0])[0].element if draw.types else "void"


@cache
def linked(draw: Draw) -> engine.MachineCode:
    """Returns the code of `draw` and `can_draw`, which all later code can call."""
    module, generator = Module(), Reg("ptr", "%generator")
    operands = [Reg(values.blank(p.type)[0].element, f"%given.{p.name}") for p in draw.params]
    names = symbol("draw", draw), symbol("can_draw", draw)

    w = Writer(
        module, f"{_result(draw)} @{names[0]}({', '.join(map(str, [generator, *operands]))})"
    )
    w.do(f"ret {_SOURCES[draw.owner](w, generator).draw(draw.method, *operands) or 'void'}")
    w.close()
    w = Writer(module, f"zeroext i1 @{names[1]}({generator})")
    w.do(f"ret {_SOURCES[draw.owner](w, generator).is_ready(draw.method)}")
    w.close()

    code = engine.MachineCode(module.text())
    code.publish(names)
    return code


def _call(out: Lowering, op: Op) -> values.Parts | None:
    draw = DRAWS[op.attrs["name"]]
    linked(draw)
    element = _result(draw) if op.name == "draw" else "i1"
    result = out.w.call(element, symbol(op.name, draw), *out.regs(op.operands))
    return [result] if op.results else None


RULES: dict[str, Callable[[Lowering, Op], values.Parts | None]] = {"draw": _call, "can_draw": _call}
