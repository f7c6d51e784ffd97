"""Calls of built-in functions. For some, machine code has a way of its own."""

from collections.abc import Callable
from typing import Any

from jupyter_jit.backends.cpu.library import letters, lists, scanning, writing
from jupyter_jit.backends.cpu.library.boxes import Loose, length_of, release, retain
from jupyter_jit.backends.cpu.library.dialect import inline, shared
from jupyter_jit.backends.cpu.library.machine import get, put, python, the
from jupyter_jit.backends.cpu.library.writing import PASS
from jupyter_jit.ir.objects import UNDECIDED


@inline
def _set_byte(data: Loose, index: Loose, value: Loose) -> Any:
    if not (index.kind == "int" and value.kind == "int"):
        return PASS
    if not (0 <= index.value < length_of(data.value) and 0 <= value.value <= 0xFF):
        return PASS
    put(get(data.value, "bytearray.data"), index.value, value.value, "i8")
    return retain(the("None"))


# These stand in for a function, whatever it is given.
_VERSIONS: dict[str, Callable[..., Any]] = {
    "jupyter_jit.ir.texts:joined": writing.joined,
    "jupyter_jit.ir.texts:buffered": writing.buffered,
    "jupyter_jit.ir.texts:grown": writing.grown,
    "jupyter_jit.ir.texts:as_int": writing.as_int,
    "jupyter_jit.ir.texts:as_float": writing.as_float,
    "jupyter_jit.ir.texts:leading": scanning.leading,
    "jupyter_jit.ir.texts:trailing": scanning.trailing,
    "jupyter_jit.ir.texts:is_lent": scanning.is_lent,
    "jupyter_jit.ir.texts:are_ints": scanning.are_ints,
    "builtins:str.__eq__": letters.are_equal,
    "builtins:str.__lt__": scanning.is_before,
}
# These are for so many arguments, and may pass.
_SHORTCUTS: dict[tuple[str, int], Callable[..., Any]] = {
    ("builtins:str", 1): writing.decimal,
    ("builtins:format", 1): writing.decimal,
    ("builtins:str.find", 2): scanning.find,
    ("builtins:str.count", 2): scanning.count,
    ("builtins:str.startswith", 2): scanning.starts_with,
    ("builtins:str.endswith", 2): scanning.ends_with,
    ("builtins:str.split", 1): scanning.split,
    ("builtins:str.split", 2): scanning.split_at,
    ("builtins:bytearray.__setitem__", 3): _set_byte,
}


@inline
def call(*arguments: Loose, function: str, is_question: bool = False) -> Any:
    if function in _VERSIONS:
        return _VERSIONS[function](*arguments)
    if (function, len(arguments)) in _SHORTCUTS:
        found = _SHORTCUTS[function, len(arguments)](*arguments)
        if found != PASS:
            return found
    result = lists.call(*arguments, function=function)
    return _answer(result) if is_question else result


@inline
def ask(*arguments: Loose, function: str) -> Any:
    return call(*arguments, function=function, is_question=True)


@shared
def _answer(result: int) -> Any:
    if not result:
        python("PyErr_Clear", gives="void")
        return UNDECIDED
    answer = python("PyLong_AsLongLong", result)
    release(result)
    return answer
