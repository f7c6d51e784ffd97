"""Turns the host's values into a kernel's arguments, and picks the form of it that suits them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jupyter_jit.backends.cuda.kernels import Kernel
from jupyter_jit.backends.cuda.memory import Place
from jupyter_jit.backends.cuda.queue import Pending
from jupyter_jit.ir import Value

Places = Mapping[Value, Place | None]

_NULL = np.uint64(0)
# A grid's stride is added to its index before the test, and must still fit in 32 bits.
_NARROW = 2**31 - 2**24


def arguments(
    kernel: Kernel, held: Callable[[Value], Any], places: Places, results: Mapping[Value, Pending]
) -> list[Any]:
    """`held` gives a value of the host's, which may be pending."""
    found: list[Any] = []
    for value, field, axis in kernel.parameters:
        if field == "data":
            found.append(place.address if (place := places[value]) else _NULL)
        elif field == "result":
            found.append(np.uint64(results[value].address))
        elif field == "pending":
            found.append(np.uint64(x.address) if type(x := held(value)) is Pending else _NULL)
        elif field == "known":
            found.append(value.scalar.dtype.type(0 if type(x := held(value)) is Pending else x))
        elif (array := held(value)) is None:
            found.append(np.int64(0))
        elif field == "extent":
            found.append(np.int64(array.shape[axis]))
        else:
            found.append(np.int64(array.strides[axis] // value.array.element.part.size))
    return found


def macros(kernel: Kernel, count: int, places: Places) -> str:
    """Tests what `support.cuh` says that a kernel takes for granted."""
    spans = {value: place.extent[:2] for value, place in places.items() if place}
    is_wide = count >= _NARROW or any(
        hi - lo >= _NARROW and hi - lo >= _NARROW * value.array.element.part.size
        for value, (lo, hi) in spans.items()
    )
    is_aliased = any(
        other is not value and lo < spans[value][1] and spans[value][0] < hi
        for value in kernel.written
        if value in spans
        for other, (lo, hi) in spans.items()
    )
    return "#define JJ_WIDE\n" * is_wide + "#define JJ_ALIASED\n" * is_aliased
