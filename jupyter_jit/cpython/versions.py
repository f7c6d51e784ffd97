"""What differs between CPython 3.11 and 3.14, beyond which opcodes exist.

Nothing here may fail on other versions: the package must import in order to say it is unsupported.
"""

import opcode
import sys
import sysconfig
from typing import Any

_VERSION = sys.version_info[:2]

SUPPORTED: bool = (
    sys.implementation.name == "cpython"
    and (3, 11) <= _VERSION <= (3, 14)
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
)

# A call takes two slots below its arguments, of which a plain callable fills one.
NULL_ABOVE_CALLABLE = _VERSION >= (3, 13)
# LOAD_ATTR keeps "this is a method load" in the low bit of its argument.
ATTRIBUTE_SHIFT = 1 if _VERSION >= (3, 12) else 0
# COMPARE_OP keeps hints below the operator, one of which asks for the result as a bool.
COMPARISON_SHIFT = 5 if _VERSION >= (3, 13) else 4 if _VERSION >= (3, 12) else 0
COMPARISON_TO_BOOL = 16 if _VERSION >= (3, 13) else 0
# CALL_FUNCTION_EX has a slot for keywords even when there are none.
KEYWORDS_SLOT_ALWAYS = _VERSION >= (3, 14)

# What FOR_ITER expects to find at its target.
FOR_CLEANUP: tuple[str, ...] = (
    ("END_FOR", "POP_ITER")
    if _VERSION >= (3, 14)
    else ("END_FOR", "POP_TOP")
    if _VERSION >= (3, 13)
    else ("END_FOR",)
    if _VERSION >= (3, 12)
    else ()
)
CALL_SEQUENCE = ("CALL",) if _VERSION >= (3, 12) else ("PRECALL", "CALL")
LOAD_METHOD = "LOAD_ATTR" if _VERSION >= (3, 12) else "LOAD_METHOD"
LOAD_CHECKED = "LOAD_FAST_CHECK" if _VERSION >= (3, 12) else "LOAD_FAST"
LOAD_CELL_OBJECT = "LOAD_FAST" if _VERSION >= (3, 13) else "LOAD_CLOSURE"
# Followed by TRUE, FALSE or NONE.
SKIP_IF = "POP_JUMP_IF_" if _VERSION >= (3, 12) else "POP_JUMP_FORWARD_IF_"

_caches: Any = getattr(opcode, "_inline_cache_entries", {})
CACHE_UNITS: dict[str, int] = (
    _caches if isinstance(_caches, dict) else dict(zip(opcode.opname, _caches, strict=False))
)
BINARY_SYMBOLS: list[str] = [symbol for _, symbol in getattr(opcode, "_nb_ops", ())]
INTRINSICS: list[str] = getattr(opcode, "_intrinsic_1_descs", [])
COMMON_CONSTANTS: list[object] = getattr(opcode, "_common_constants", [])
