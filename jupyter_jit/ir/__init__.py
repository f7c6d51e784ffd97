"""A typed, structured IR: `nodes` has its grammar and `operations` its meaning."""

from jupyter_jit.ir.builder import Builder, Operand, const
from jupyter_jit.ir.folding import FALSE, TRUE, fold
from jupyter_jit.ir.nodes import Block, Const, Function, Op, State, Value
from jupyter_jit.ir.operations import OPERATIONS, Effect
from jupyter_jit.ir.types import BOOL, F32, F64, I64, OBJECT, Array, Object, Scalar, Type

__all__ = [
    "BOOL",
    "F32",
    "F64",
    "FALSE",
    "I64",
    "OBJECT",
    "OPERATIONS",
    "TRUE",
    "Array",
    "Block",
    "Builder",
    "Const",
    "Effect",
    "Function",
    "Object",
    "Op",
    "Operand",
    "Scalar",
    "State",
    "Type",
    "Value",
    "const",
    "fold",
]
