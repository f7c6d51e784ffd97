"""The only package that knows opcodes and Python versions.

Reading: `instructions` parses a code object, `layout` follows its real operand stack, `translate`
turns it into version-independent `steps`, and `program` adds the `graph` and `liveness`.

Writing: `entries` says where a region may start and stop, `stubs` generates the calls to probes,
`ladder` the way back, `assembler` encodes both, and `patching` and `resuming` put them to use.
"""

from . import instances, memos
from .depth import levels_left, stack_bytes
from .entries import Entry, Point, entries
from .generators import is_foldable, may_push, pushed_state
from .graph import Block, Loop
from .instructions import parameter_count
from .iterators import WIDEST_ZIP, iterator_state
from .patching import patch
from .program import Catcher, Program, decode, nested, original
from .resuming import giving, raising, resume_function, resumption, returning
from .steps import (
    FINISHABLE,
    HANDED_OVER,
    LENGTH,
    TYPE_FLAGS,
    UNBOUND,
    UNTOUCHED,
    Step,
    stack_effect,
)
from .versions import SUPPORTED

__all__ = [
    "FINISHABLE",
    "HANDED_OVER",
    "LENGTH",
    "SUPPORTED",
    "TYPE_FLAGS",
    "UNBOUND",
    "UNTOUCHED",
    "WIDEST_ZIP",
    "Block",
    "Catcher",
    "Entry",
    "Loop",
    "Point",
    "Program",
    "Step",
    "decode",
    "entries",
    "giving",
    "instances",
    "is_foldable",
    "iterator_state",
    "levels_left",
    "may_push",
    "memos",
    "nested",
    "original",
    "parameter_count",
    "patch",
    "pushed_state",
    "raising",
    "resume_function",
    "resumption",
    "returning",
    "stack_bytes",
    "stack_effect",
]
