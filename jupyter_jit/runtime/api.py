"""The decorator, and the report on a function."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, overload
from weakref import WeakKeyDictionary

from jupyter_jit.report import Report
from jupyter_jit.runtime import reporting
from jupyter_jit.runtime.options import Options
from jupyter_jit.runtime.units import Unit

F = TypeVar("F", bound=Callable[..., Any])

_decorated: WeakKeyDictionary[FunctionType, Unit] = WeakKeyDictionary()


@overload
def jit(function: F, /) -> F: ...
@overload
def jit(
    function: None = None,
    /,
    *,
    target: str = ...,
    threads: int | None = ...,
    fast: bool = ...,
    eager: bool = ...,
    strict: bool = ...,
    quiet: bool = ...,
) -> Callable[[F], F]: ...
@overload
def jit(
    function: F,
    /,
    *,
    target: str = ...,
    threads: int | None = ...,
    fast: bool = ...,
    eager: bool = ...,
    strict: bool = ...,
    quiet: bool = ...,
) -> F: ...
def jit(
    function: Any = None,
    /,
    *,
    target: str = "auto",
    threads: int | None = None,
    fast: bool = False,
    eager: bool = False,
    strict: bool = False,
    quiet: bool = False,
) -> Any:
    """Returns a copy of a function that runs natively once it is hot, with Python's own answers.

    Use it as `@jit` or `@jit(fast=True)`. The options are those of `%%jit`.
    """
    options = Options(target, threads, fast, eager, strict, quiet)
    return (
        functools.partial(decorate, options=options)
        if function is None
        else decorate(function, options)
    )


@functools.singledispatch
def decorate(function: Any, options: Options) -> Any:
    """Does the work of `jit`, to which derivatives add their own case."""
    if not isinstance(function, FunctionType):
        kind = type(function).__name__
        raise TypeError(
            f"jit needs a function written in Python, not {kind!r}: put it next to the def"
        )
    unit = Unit(function.__qualname__, options)
    code = unit.patch(function.__code__)
    copy = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    for name in (*functools.WRAPPER_ASSIGNMENTS, "__kwdefaults__"):
        setattr(copy, name, getattr(function, name))
    vars(copy).update(vars(function))
    _decorated[copy] = unit
    return copy


def explain(
    function: Callable[..., Any], *, ir: bool = False, asm: bool = False, cuda: bool = False
) -> Report:
    """Returns the report on a function from a `%%jit` cell or from `jit`.

    With `ir` and `asm` it includes each variant's IR, after each pass too, and its assembly.
    With `cuda` it includes the source of its kernels, whether or not there is a GPU.
    """
    found = _innermost(function)
    if not isinstance(found, FunctionType):
        raise TypeError(f"explain needs a function written in Python, not {type(found).__name__!r}")
    unit = unit_of(found)
    if unit is None:
        raise ValueError(f"{found.__qualname__} was defined neither in a %%jit cell nor with jit")
    return unit.report(ir, asm, within=found.__code__, cuda=cuda)


def is_explainable(function: Any) -> bool:
    return unit_of(_innermost(function)) is not None


def _innermost(function: Any) -> Any:
    bound = getattr(function, "__func__", function)
    found = inspect.unwrap(bound, stop=lambda each: unit_of(each) is not None)
    # A wrapper that is itself compiled says less than what it wraps.
    inner = inspect.unwrap(found)
    return inner if unit_of(inner) else found


def unit_of(function: Any) -> Unit | None:
    if not isinstance(function, FunctionType):
        return None
    probe = next(reporting.probes_in(function.__code__), None)
    return probe.unit if probe else _decorated.get(function)
