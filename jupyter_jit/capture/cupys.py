"""Lets a region use CuPy's arrays, by taking them and CuPy's functions for NumPy's.

That is right only where all its arrays are CuPy's and Python sees none before the region exits.
Any other region is declined, and CuPy runs it as it would without us.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from jupyter_jit.capture.symbols import Arr, Sym, known
from jupyter_jit.guards import Source
from jupyter_jit.guards.wording import LAYOUTS
from jupyter_jit.ir import Array, Function, Value
from jupyter_jit.ir.types import array_type
from jupyter_jit.report import Reason

if TYPE_CHECKING:
    from jupyter_jit.capture.inputs import Inputs
    from jupyter_jit.capture.tracer import Tracer

_MIXED = Reason(
    "cupy",
    "it uses CuPy's arrays together with NumPy's, or with code that only Python can run",
    "use NumPy's arrays throughout, and let --target gpu move them",
)


@dataclass
class Uses:
    """The parameters that are CuPy's, its functions as in `Captured`, and those of others by id."""

    is_welcome: bool = False
    arrays: set[Value] = field(default_factory=set)
    spellings: dict[int, object] = field(default_factory=dict)
    numpys: set[int] = field(default_factory=set)


def lift(inputs: Inputs, source: Source, example: Any) -> Sym | None:
    constant = inputs.assumptions.constant
    if array := type_of(example):
        holds = f"{constant(type_of)}({source}) == {constant(array)}"
        words = f"is a {array.rank}-dimensional CuPy array of {array.element.dtype}"
        inputs.assumptions.assume(source, holds, f"{words}, and is {LAYOUTS[array.layout]}")
        inputs.cupy.arrays.add(param := inputs.param(str(source), array, source.path))
        return Arr(param)
    if (function := counterpart(example)) and inputs.has_rule(function):
        inputs.assume_is(source, example, "is the library's own")
        inputs.cupy.spellings[id(function)] = example
        return known(function)
    return None


def type_of(value: Any) -> Array | None:
    """Returns the type of one of CuPy's arrays, if native code on the current device can use it."""
    cupy = sys.modules.get("cupy")
    if cupy is None or type(value) is not getattr(cupy, "ndarray", None):
        return None
    if value.device.id != cupy.cuda.runtime.getDevice() or value.data.ptr % value.dtype.alignment:
        return None
    element = np.empty(1, value.dtype)
    return array_type(np.lib.stride_tricks.as_strided(element, value.shape, value.strides))


def counterpart(function: Any) -> Any:
    """Returns NumPy's function with the name of one of CuPy's, or None."""
    cupy = sys.modules.get("cupy")
    if cupy is None or not callable(function) or isinstance(function, type):
        return None
    for ours, theirs in ((np, cupy), (np.linalg, cupy.linalg)):
        for name, member in vars(theirs).items():
            if member is function and vars(ours).get(name, function) is not function:
                return vars(ours)[name]
    return None


def conclude(tracer: Tracer) -> Reason | None:
    """Returns why a region that uses CuPy must be declined."""
    inputs, out = tracer.inputs, tracer.out
    arrays = [value for value in inputs.params if isinstance(value.type, Array)]
    crossings = (
        op.name == "call" or any(isinstance(x.type, Array) for x in (*op.operands, *op.results))
        for op in out.function.walk()
        if op.name in ("call", "unbox", "append", "set_item")
    )
    if (
        any(crossings)
        or not inputs.cupy.arrays.issuperset(arrays)
        or any(id(f) in inputs.cupy.numpys for f in (*tracer.makers, isinstance, type))
    ):
        return _MIXED
    out.is_cupys, out.spellings = True, inputs.cupy.spellings
    out.elements = _from_elements(out.function)
    return None


def _from_elements(function: Function) -> set[Value]:
    """Returns the numbers that come from arrays, which CuPy would hold in arrays of no axes."""
    found: set[Value] = set()
    size = -1
    while size < len(found):
        size = len(found)
        for op in function.walk():
            if loop := op if op.is_loop else op.target:
                sent = op.initial if op.is_loop else op.operands
                for merges in (loop.carried if loop.is_loop else (), loop.results):
                    found.update(x for x, y in zip(merges, sent, strict=False) if y in found)
            elif op.name == "load" or not found.isdisjoint(op.operands):
                found.update(x for x in op.results if not isinstance(x.type, Array))
    return found


def as_array(value: Any) -> Any:
    """Returns CuPy's array for one of NumPy's numbers or arrays."""
    return sys.modules["cupy"].asarray(value)
