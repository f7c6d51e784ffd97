"""The addresses behind the names that machine code refers to. They are bound when it is linked."""

import ctypes
import sys
from typing import Any

import numpy as np

from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.ir import arithmetic, kinds
from jupyter_jit.ir.objects import resolved
from jupyter_jit.ir.types import SCALARS

_LINE = CONSTANTS["seat.size"]
_POOL_BYTES = CONSTANTS["pool.size"] + CONSTANTS["MOST_THREADS"] * _LINE
_MEMORY = ctypes.create_string_buffer(_POOL_BYTES + _LINE)
POOL = (ctypes.c_int64 * (_POOL_BYTES // WORD)).from_buffer(
    _MEMORY, -ctypes.addressof(_MEMORY) % _LINE
)

# Positions in the table of NumPy's C API, which never change.
_NUMPY_API = {
    "PyArray_DescrFromType": 45,
    "PyArray_NewFromDescr": 94,
    "PyArray_Zeros": 183,
    "PyArray_Empty": 184,
    "PyArray_SetBaseObject": 282,
}
_OBJECTS = {"None": None, "True": True, "ndarray": np.ndarray, "gauss_next": "gauss_next"}
_CLOCK = "PyTime_PerfCounterRaw" if sys.version_info >= (3, 13) else "_PyTime_GetPerfCounter"

# From 3.13 on, the clock has an out-parameter.
CLOCK_ADAPTER = (
    "declare i32 @jj.raw_clock(ptr)\n"
    "define i64 @jj.clock() {\n %t = alloca i64\n call i32 @jj.raw_clock(ptr %t)\n"
    " %now = load i64, ptr %t\n ret i64 %now\n}"
    if sys.version_info >= (3, 13)
    else "declare i64 @jj.raw_clock()\n"
    "define i64 @jj.clock() {\n %now = call i64 @jj.raw_clock()\n ret i64 %now\n}"
)


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _word(address: int, index: int = 0) -> int:
    return ctypes.c_size_t.from_address(address + WORD * index).value


open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _numpy_api(name: str) -> int:
    capsule = sys.modules["numpy._core._multiarray_umath"]._ARRAY_API
    return _word(open_capsule(capsule, None), _NUMPY_API[name])


def _ufunc(field: str, name: str, loop: str) -> int:
    ufunc = arithmetic.find_ufunc(name)
    table = _word(id(ufunc) + CONSTANTS[f"ufunc.{field}"])
    return table + WORD * ufunc.types.index(loop) if table else ctypes.addressof(_NOTHING)


_NOTHING = ctypes.c_size_t()
_bound: dict[str, int] = {}


def bind(name: str, address: int) -> str:
    """Names an address, for code that every process writes anew before linking it."""
    _bound[name] = address
    return name


def address(symbol: str) -> int | None:
    """Returns the address of one of our names, or of Python's. The linker finds the C library's."""
    match symbol.removeprefix("jj.").split(" "):
        case ["class", kind]:
            return id(kinds.CLASSES[kind])
        case ["libm", name, type, arity]:
            return address_of(arithmetic.c_function(name, SCALARS[type], int(arity)))
        case ["ufunc", field, name, loop]:
            return _ufunc(field, name, loop)
        case ["object", name]:
            return id(resolved(name))
        case [name] if name in _bound:
            return _bound[name]
        case [name] if name in _OBJECTS:
            return id(_OBJECTS[name])
        case [name] if name in _NUMPY_API:
            return _numpy_api(name)
        case ["pool"]:
            return ctypes.addressof(POOL)
        case ["raw_clock"]:
            return address_of(getattr(ctypes.pythonapi, _CLOCK))
        case ["yield"] if sys.platform == "win32":
            return address_of(ctypes.CDLL("kernel32").SwitchToThread)
        case ["yield"]:
            return address_of(ctypes.CDLL(None).sched_yield)
        case [name] if name.startswith(("Py", "_Py")):
            return address_of(getattr(ctypes.pythonapi, name))
    return None
