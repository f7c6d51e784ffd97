"""A region as a Python-callable: unboxes its inputs, runs it, and hands its exit to Python."""

import ctypes
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from jupyter_jit.backends.cpu import arrays, engine, gauge, loops, parallel, routines, scalars
from jupyter_jit.backends.cpu.layout import CONSTANTS, WORD
from jupyter_jit.backends.cpu.lowering import Lowering, Shared
from jupyter_jit.backends.cpu.values import Parts
from jupyter_jit.backends.cpu.writer import Reg, Writer, i64
from jupyter_jit.ir import F64, I64, OBJECT, Array, Effect, Function, Scalar, Value

LOOPS = {"while": loops.lower_while, "for": parallel.lower_for}

# An input's handle lives on the stack, so its count must never reach zero.
_IMMORTAL = 1 << 60
_METH_O = 0x8
_LONG_LOOP = 1500  # operations


class UnsupportedError(Exception):
    """This machine cannot run the function."""


def to_llvm(function: Function) -> str:
    shared = Shared(function, LOOPS | routines.RULES)
    w = Writer(shared.module, "ptr @region(ptr %self, ptr %arguments)")
    arguments, run = Reg("ptr", "%arguments"), w.stack(f"[{CONSTANTS['run.size'] // WORD} x i64]")
    values = [
        *function.body.params,
        *(v for op in function.walk() for v in (*op.results, *op.uses)),
    ]
    has_objects = any(value.type == OBJECT for value in values)
    needs_gil = has_objects or any(
        Effect.READS_OBJECTS in op.operation.effects for op in function.walk()
    )
    w.call("void", "jj_open_run", run, arguments, i64(not needs_gil))
    frame = shared.open_frame(w, run, i64(CONSTANTS["SERIAL"]))
    out = Lowering(shared, w, frame, w.stack(f"[{shared.exit_words} x i64]"))
    out.gauge = gauge.GaugeWriter(w, function, run)
    for position, param in enumerate(function.body.params, 2):
        boxed = w.load("ptr", arguments, CONSTANTS["tuple.items"] + WORD * position)
        out.bound[param] = _unbox(out, param, boxed)
    out.block(function.body)

    point = out.close()
    out.gauge.close()
    described = shared.described(w, point)
    w.do(f"ret {w.call('ptr', 'jj_leave', frame, point, *described, out.words)}")
    w.close()
    return f"{engine.LONG_LOOP}\n" * _has_long_loop(function) + shared.module.text()


def _has_long_loop(function: Function) -> bool:
    bodies = (list(op.body.walk()) for op in function.walk() if op.is_loop)
    return any(len(ops) > _LONG_LOOP and not any(op.is_loop for op in ops) for ops in bodies)


def _unbox(out: Lowering, param: Value, boxed: Reg) -> Parts:
    """The guards have vouched for each input, so none of this can fail."""
    w, type = out.w, param.type
    if isinstance(type, Array):
        handle = w.stack(f"[{CONSTANTS['handle.size'] // WORD} x i64]")
        w.call("void", "jj_open_handle", handle, boxed, i64(_IMMORTAL), i64(0))
        out.hold(param, handle)
        return arrays.open_array(w, type, handle, boxed).parts
    if not isinstance(type, Scalar):
        return [boxed]
    if type.is_float:
        return [scalars.cast(w, w.call("double", "PyFloat_AsDouble", boxed), F64, type)]
    if type.kind == "b":
        return [w.op("icmp ne", w.call("i32", "PyObject_IsTrue", boxed), 0)]
    return [scalars.cast(w, w.call("i64", "PyLong_AsUnsignedLongLongMask", boxed), I64, type)]


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_builtin = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class Executable:
    """`run((table, sources, *inputs))` runs the region, and returns what the table's `finish` does.

    `finish` is given the sources, the fields of `layout`'s exit record, and the state's values.
    `source` is that of earlier code for the same function, which saves lowering it again.
    """

    def __init__(
        self,
        function: Function,
        source: str | None = None,
        meanwhile: engine.Meanwhile = nullcontext,
    ) -> None:
        text = source or to_llvm(function)
        if " half " in text and "sse2" in engine.features() and "f16c" not in engine.features():
            raise UnsupportedError("this processor has no float16 instructions")
        engine.support()
        self.code = engine.MachineCode(text, meanwhile)
        self.gauge = gauge.Gauge(self.code.address(gauge.SYMBOL), function)
        self.is_parallel = any(map(parallel.is_parallel, function.walk()))
        definition = _MethodDef(b"region", self.code.address("region"), _METH_O, None)
        # The built-in function keeps its definition and its code alive for as long as it runs.
        self.run: Callable[[tuple[Any, ...]], Any] = _new_builtin(
            ctypes.addressof(definition), (definition, self.code), None
        )
