"""A typed, structured IR: `nodes` has its grammar and `operations` its meaning."""

from jupyter_jit.ir.builder import Builder, Operand, const
from jupyter_jit.ir.cloning import clone, clone_ops, equal
from jupyter_jit.ir.effects import Effect
from jupyter_jit.ir.folding import FALSE, TRUE, fold
from jupyter_jit.ir.nodes import Block, Const, Function, Op, State, Value, base_of
from jupyter_jit.ir.operations import DISTURBING, OPERATIONS, VIEWS
from jupyter_jit.ir.rewriter import Rewriter, Rule, apply_rules
from jupyter_jit.ir.text import from_text, to_text
from jupyter_jit.ir.types import BOOL, F32, F64, I64, OBJECT, Array, Object, Scalar, Type
from jupyter_jit.ir.verifier import InvalidIR, verify
from jupyter_jit.ir.visitor import Visitor

__all__ = [
    "BOOL",
    "DISTURBING",
    "F32",
    "F64",
    "FALSE",
    "I64",
    "OBJECT",
    "OPERATIONS",
    "TRUE",
    "VIEWS",
    "Array",
    "Block",
    "Builder",
    "Const",
    "Effect",
    "Function",
    "InvalidIR",
    "Object",
    "Op",
    "Operand",
    "Rewriter",
    "Rule",
    "Scalar",
    "State",
    "Type",
    "Value",
    "Visitor",
    "apply_rules",
    "base_of",
    "clone",
    "clone_ops",
    "const",
    "equal",
    "fold",
    "from_text",
    "to_text",
    "verify",
]
