"""Complex products, rounded as the code they stand for rounds them.

Each part is a sum of two real products, and a C compiler may fuse either with the sum. NumPy's
ufunc does where the CPU can, and CPython usually does on Arm. Trying some numbers tells which.
"""

import itertools
import math
from collections.abc import Callable
from functools import cache
from typing import Any

from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.ir import Block, Builder, Value

Parts = tuple[Value, ...]

# For the real and the imaginary part, which of its two products is fused, if any.
Fusion = tuple[int | None, ...]
UNFUSED: Fusion = (None, None)

SAMPLES = [complex(math.sqrt(n), math.sqrt(n + 0.7)) for n in range(2, 26)]


def multiply(emit: Builder, a: Parts, b: Parts, fusion: Fusion = UNFUSED) -> Parts:
    real = _sum(emit, "sub", (a[0], b[0]), (a[1], b[1]), fusion[0])
    return real, _sum(emit, "add", (a[0], b[1]), (a[1], b[0]), fusion[1])


def _sum(emit: Builder, name: str, first: Parts, second: Parts, fused: int | None) -> Value:
    if fused is None:
        return emit.op(name, emit.op("mul", *first), emit.op("mul", *second))
    if name == "sub":
        second = emit.op("neg", second[0]), second[1]
    exact, rounded = (second, first) if fused else (first, second)
    return emit.op("fma", *exact, emit.op("mul", *rounded))


@cache
def fusion_of(function: Callable[[Any, Any], Any], cls: type) -> Fusion | None:
    """Returns how a function multiplies numbers of this class, or None if in no way we know."""
    folder = Builder(Block())
    pairs = [(cls(a), cls(b)) for a, b in itertools.pairwise(SAMPLES)]
    for fusion in itertools.product((None, 0, 1), repeat=2):
        if all(
            multiply(folder, Num.of(a).parts, Num.of(b).parts, fusion)
            == Num.of(function(a, b)).parts
            for a, b in pairs
        ):
            return fusion
    return None
