"""Sorts the rows of a table with the C library's `qsort`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.writer import Module, Reg, Writer, i64
from jupyter_jit.ir import Op

if TYPE_CHECKING:
    from jupyter_jit.backends.cpu.lowering import Lowering


def sort_rows(out: Lowering, op: Op) -> None:
    table, count, columns = out.view(op.operands[0]), out.reg(op.operands[1]), op.attrs["columns"]
    compare = _comparison(out.w.module, columns)
    out.w.call("void", "qsort", table.data, count, i64(WORD * columns), compare)


def _comparison(module: Module, columns: int) -> Reg:
    w = Writer(module, f"internal i32 @compare.{columns}(ptr %a, ptr %b)")
    order = Reg("i32", "0")
    for column in reversed(range(columns)):
        a, b = (w.load("i64", Reg("ptr", row), WORD * column) for row in ("%a", "%b"))
        sign = w.select(w.op("icmp slt", a, b), order.like(-1), 1)
        order = w.select(w.op("icmp eq", a, b), order, sign)
    w.do(f"ret {order}")
    w.close()
    return Reg("ptr", f"@compare.{columns}")
