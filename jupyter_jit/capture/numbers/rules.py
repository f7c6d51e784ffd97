"""What an entry in a library's table is: a function's native form, and the arguments it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jupyter_jit.capture.numbers import casts
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.ir import BOOL, F64, I64, Value

Result = Num | tuple[Num, ...] | None

_PYTHON_CLASSES = {BOOL: bool, I64: int, F64: float}


@dataclass(frozen=True, slots=True)
class Rule:
    """`build(emit, *args)` runs only for a number of arguments in `counts`, all of which pass."""

    build: Callable[..., Result]
    counts: Sequence[int] = (1,)
    accepts: Callable[[Num], bool] = lambda a: True

    def __call__(self, emit: Emitter, args: Sequence[Num]) -> Result:
        if len(args) not in self.counts or not all(map(self.accepts, args)):
            return None
        return self.build(emit, *args)


def is_real(a: Num) -> bool:
    return a.type.kind != "c"


def python_number(*parts: Value) -> Num:
    """Returns the bool, int, float or complex that has these parts."""
    return Num(complex if len(parts) == 2 else _PYTHON_CLASSES[parts[0].scalar], parts)


def on_floats(build: Callable[..., Value], counts: Sequence[int] = (1,)) -> Rule:
    """The rule for a function that reads each argument as a Python float."""
    return _on(float, build, counts, is_real)


def on_ints(build: Callable[..., Value], counts: Sequence[int] = (1,)) -> Rule:
    """The rule for a function that takes only integers."""
    return _on(int, build, counts, casts.is_index)


def _on(
    cls: type, build: Callable[..., Value], counts: Sequence[int], accepts: Callable[[Num], bool]
) -> Rule:
    def converted(emit: Emitter, *args: Num) -> Num:
        return python_number(build(emit, *(casts.cast(emit, arg, cls).value for arg in args)))

    return Rule(converted, counts, accepts)
