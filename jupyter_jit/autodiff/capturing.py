"""Captures a call of a function whole, and finds its arguments and its result in the IR."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from typing import Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.autodiff import fields, trees
from jupyter_jit.autodiff.programs import FINISHED, Program, Refused, Writer
from jupyter_jit.autodiff.trees import Leaf, Tree
from jupyter_jit.backends import cpu
from jupyter_jit.capture import Captured, Experience, capture
from jupyter_jit.capture.meshed import Attr
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    Arr,
    Either,
    Fld,
    Keywords,
    Known,
    Lst,
    Small,
    Sym,
    Tup,
)
from jupyter_jit.ir import F64, Const, Rewriter, State, Value
from jupyter_jit.layouts.meshes import Attribute
from jupyter_jit.report import Reason
from jupyter_jit.runtime import Options

# What is not inlined has no derivative, so this is far beyond the limit for other code.
_INLINE_DEPTH = 32
_UNSETTLED = ("too-complex", "irreducible", "two-names", "size-limit", "time-limit")
_ODD_RESULT = Reason(
    "result",
    "the function returns something other than numbers, arrays and strings",
    "return those, alone or in tuples and dictionaries that are written out",
)
_NO_RESULT = Reason("result", "the function has returned None, where it may also return a value")
_CUPY = Reason("cupy", "the function uses CuPy", "pass NumPy's arrays, with `--target gpu`")


def _call(function: Any, args: tuple[Any, ...], keywords: dict[str, Any], restore: Any) -> Any:
    """What is captured. Returning the arguments shows which inputs they have become.

    Named tuples and dictionaries that vary are made here, so that no item comes from an object.
    """
    return function(*restore(args), **keywords), args


CODE = _call.__code__


def values_for(
    function: Any, args: tuple[Any, ...], keywords: dict[str, Any], varying: Container[int]
) -> tuple[Any, ...]:
    """Returns what the guards of a captured call are tried on."""
    outline = trees.outline(tuple(x if n in varying else None for n, x in enumerate(args)))
    args = tuple(trees.plain(x) if n in varying else x for n, x in enumerate(args))
    return globals(), function, args, keywords, trees.restorer(outline)


@dataclass(frozen=True)
class Call:
    """A `result` of None says that no run finishes. An argument may have no values."""

    captured: Captured
    program: Program
    arguments: tuple[Tree, ...] = ()
    result: Tree | None = None


def capture_call(values: tuple[Any, ...], experience: Experience, options: Options) -> Call:
    captured = capture(
        cpython.entries(cpython.decode(CODE))[0],
        CODE,
        values,
        experience,
        fast=options.fast,
        max_inline_depth=_INLINE_DEPTH,
        for_gpu=options.target == "gpu",
        can_draw=cpu.is_faithful,
        complete=True,
    )
    captured.assumptions.forget_examples()
    function, program = captured.function, Program(captured.function, captured.causes)
    if (stop := captured.declined) and stop.reason.kind in _UNSETTLED:
        raise Refused(stop.span, stop.reason)
    if (end := next((op for op in function.walk() if "finished" in op.attrs), None)) is None:
        return Call(captured, program)
    if captured.is_cupys:
        raise Refused(end.span, _CUPY)
    assert end.state
    (pair,) = captured.snapshots[end.state.point].frames[0].stack
    assert isinstance(pair, Tup)
    with program.before(Rewriter(function), end) as w:
        result = _result(w, pair.items[0])
    end.state = State(FINISHED, tuple(trees.values_in(result)))
    arguments = _argument(pair.items[1], ())
    return Call(captured, program, values[-1](arguments) if values[2] else (), result)


def _number(cls: type, arguments: object, *parts: Any) -> Any:
    return cls(complex(*parts) if parts[1:] else parts[0])


def _array(arguments: object, array: Any) -> Any:
    return array


def _small(symbol: Small) -> Leaf:
    shape, dtype = symbol.shape, symbol.element.dtype

    def make(arguments: object, *parts: Any) -> Any:
        return np.array(parts, symbol_part).view(dtype).reshape(shape)

    symbol_part = symbol.element.part.dtype
    return Leaf(tuple(part for item in symbol.items for part in item.parts), make)


def _result(w: Writer, symbol: Sym) -> Tree:
    match symbol:
        case Tup(items):
            return tuple(_result(w, item) for item in items)
        case Lst(items):
            whole = _result(w, Tup(items))
            return Leaf(
                (*trees.values_in(whole),), lambda args, *xs: [*trees.made(whole, args, xs)]
            )
        case Keywords(names, items):
            return {name: _result(w, item) for name, item in zip(names, items, strict=True)}
        case Num(cls, parts):
            return Leaf(parts, partial(_number, cls), symbol.type.is_float)
        case Arr(value):
            return Leaf((value,), _array)
        case Small():
            return _small(symbol)
        case Known(_, value):
            return Leaf((), lambda arguments: value)
        case Either(tag, options):
            if NONE in options:  # as after a loop that is meant to return from within
                w.require(w.op("ne", tag, options.index(NONE)), _NO_RESULT)
            others = {place: x for place, x in enumerate(options) if x != NONE}
            numbers = {n: x for n, x in others.items() if isinstance(x, Num) and not x.parts[1:]}
            if len(others) == 1:
                return _result(w, *others.values())
            if len(numbers) == len(others):
                return _widest(w, tag, numbers)
    raise Refused(w.span, _ODD_RESULT)


def _widest(w: Writer, tag: Value, numbers: dict[int, Num]) -> Leaf:
    """As after `total = 0`, which is a float as soon as anything is added to it."""
    floats = (x for x in numbers.values() if x.type.is_float)
    widest = max(floats, key=lambda x: (x.is_numpy, x.type.bits), default=None)
    value: Value = Const(widest.type if widest else F64)
    for place, number in numbers.items():
        value = w.op("select", w.op("eq", tag, place), w.cast(number.value, value.scalar), value)
    return Leaf((value,), partial(_number, widest.cls if widest else float), True)


def _argument(symbol: Sym, path: tuple[int, ...]) -> Tree:
    """A leaf makes a derivative by the argument, which is of the same kind."""
    match symbol:
        case Tup(items):
            return tuple(_argument(item, (*path, n)) for n, item in enumerate(items))
        case Num(cls, parts) if symbol.type.is_float:
            return Leaf(parts, partial(_number, cls), is_real_number=True)
        case Arr(value):
            return Leaf((value,), _array)
        case Fld(plane=plane):
            return Leaf((plane,), partial(_like_argument, fields.with_plane, path))
        case Attr(values=values):
            return Leaf((values,), partial(_like_argument, Attribute._with, path))
    return Leaf((), lambda arguments: None)


def _like_argument(make: Callable[..., Any], path: tuple[int, ...], args: Any, array: Any) -> Any:
    return make(reduce(getitem, path, args), array)
