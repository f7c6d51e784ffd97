"""Generators that native code can stand in for, and what a running one has left to do."""

import builtins
import ctypes
import gc
import inspect
import itertools
import opcode
from collections.abc import Callable
from sys import getrefcount
from types import FunctionType, GeneratorType
from typing import Any

from .cache import BoundedCache
from .instructions import parameter_count
from .iterators import State, describe
from .liveness import fast_locals
from .program import Program, decode
from .steps import UNBOUND

_YIELD = opcode.opmap["YIELD_VALUE"]
_DEEPEST = 6
# What an `except` clause does before it passes an exception on.
_PASSING = frozenset({"enter_handler", "leave_handler", "tuple", "matches", "truth", "copy"})

_yields: BoundedCache[str, list[int | None] | None] = BoundedCache(256)


def is_foldable(program: Program) -> bool:
    """Whether this is a plain generator that can be dropped at any `yield`, with no code run."""
    return _yields_of(program) is not None


def _yields_of(program: Program) -> list[int | None] | None:
    """The step of each YIELD_VALUE, which is None for one that cannot be reached."""
    if program.key not in _yields:
        translation = program.translation
        names = [each.name for each in translation.instructions]
        steps = [
            translation.step_at.get(n) for n, name in enumerate(names) if name == "YIELD_VALUE"
        ]
        is_plain = bool(program.code.co_flags & inspect.CO_GENERATOR) and "SEND" not in names
        is_quiet = all(_lets_close(program, step) for step in steps if step is not None)
        _yields.remember(program.key, steps if is_plain and is_quiet else None)
    return _yields[program.key]


def _lets_close(program: Program, step: int) -> bool:
    """Whether a `GeneratorExit` at this step passes only clauses for built-in errors."""
    translation = program.translation
    at = translation.handlers[step]
    while at is not None and translation.sources[at].name != "CALL_INTRINSIC_1":
        kind, arg, _ = program.steps[at]
        named = getattr(builtins, arg, None) if kind == "load_global" else None
        if kind == "reraise":
            at = translation.handlers[at]
        elif kind == "branch" and program.steps[at - 2].kind == "matches" and not arg[1]:
            at = arg[0]
        elif kind in _PASSING or (isinstance(named, type) and issubclass(named, Exception)):
            at += 1
        else:
            return False
    return True


def may_push(cls: type) -> bool:
    return cls in _OPENERS


def pushed_state(holder: tuple[Any, ...], index: int) -> State | None:
    """As `iterator_state`, for a generator, or an iterator that is fed by another.

    The result is one of

        ("generator", function, the step of its `yield` or None, names, *variables, *stack)
        ("numbered", inner state, next count)
        ("map" or "filter" or "takewhile", inner state, function)
        ("islice", inner state, how many to skip, how many to go over in all or None)

    What a generator holds is the state of an iterator, or else ("object", the value).
    """
    return _describe(holder, index, 2, 0)


def _describe(holder: tuple[Any, ...], index: int, owners: int, depth: int) -> State | None:
    opener = _OPENERS.get(type(holder[index]))
    if opener is None or depth > _DEEPEST or getrefcount(holder[index]) != owners + 1:
        return None
    return opener(holder[index], depth + 1)


def _any(holder: tuple[Any, ...], index: int, owners: int, depth: int) -> State | None:
    return describe(holder, index, lambda _: None, owners) or _describe(
        holder, index, owners, depth
    )


def _generator(generator: Any, depth: int) -> State | None:
    code, frame = generator.gi_code, generator.gi_frame
    program = decode(code)
    if frame is None or not (yields := _yields_of(program)):
        return None
    step, height, live = None, 0, program.code.co_varnames[: parameter_count(code)]
    if generator.gi_suspended:
        # Generated code has the same instructions that yield, in the same order.
        step = yields[code.co_code[: frame.f_lasti + 1 : 2].count(_YIELD) - 1]
        assert step is not None
        height = program.height(step + 1) - 1
        if code.co_cellvars or height != _iterators_at(program, step):
            return None
        live = tuple(name for name in fast_locals(code) if name in program.live_after(step))
    elif code.co_freevars != program.code.co_freevars:
        return None
    function, held, counts = _contents(generator, live, height)
    parts = []
    for index, count in enumerate(counts):
        is_local = index < len(live)
        is_alone = sum(each is held[index] for each in held) == 1
        may_open = is_alone and (not is_local or (count == 1 and program.reads_once(live[index])))
        parts.append(may_open and _any(held, index, 2 + count - is_local, depth))
    contents = (part or ("object", value) for part, value in zip(parts, held, strict=True))
    return "generator", function, step, live, *contents


def _iterators_at(program: Program, step: int) -> int:
    start = max(start for start in program.blocks if start <= step)
    around = (header for header, loop in program.loops.items() if start in loop.members)
    return sum(program.steps[header].kind == "for_next" for header in around)


def _contents(
    generator: Any, names: tuple[str, ...], height: int
) -> tuple[FunctionType, tuple[Any, ...], list[int]]:
    """Returns its function, these variables and its stack, and how many variables hold each."""
    view = generator.gi_frame.f_locals
    variables = dict(view)
    if type(view) is dict:  # Before 3.13 it is a copy, which the frame keeps.
        view.clear()
    # The collector's view ends with the stack, and then maybe the last exception handled.
    seen = [each for each in gc.get_referents(generator) if each is not None]
    function = next(each for each in seen if type(each) is FunctionType)
    held = (*(variables.get(name, UNBOUND) for name in names), *seen[len(seen) - height :])
    return function, held, [sum(x is each for x in variables.values()) for each in held]


def _numbered(iterator: Any, depth: int) -> State | None:
    arguments = iterator.__reduce__()[1]
    inner = _describe(arguments, 0, 2, depth)
    return inner and ("numbered", inner, arguments[1])


def _applying(iterator: Any, depth: int) -> State | None:
    """`map` or `filter`."""
    arguments, *is_strict = iterator.__reduce__()[1:]
    inner = None if is_strict or len(arguments) > 2 else _any(arguments, 1, 2, depth)
    return inner and (type(iterator).__name__, inner, arguments[0])


def _taking_while(iterator: Any, depth: int) -> State | None:
    arguments = tuple(gc.get_referents(iterator)[-2:])
    inner = _any(arguments, 0, 2, depth)
    return inner and ("takewhile", inner, arguments[1])


def _sliced(iterator: Any, depth: int) -> State | None:
    """Python 3.14 has no other way to ask an `islice` than to look at its fields."""
    fields = (ctypes.c_ssize_t * 5).from_address(id(iterator) + object.__basicsize__)
    source, following, stop, step, count = fields
    if not source or step != 1 or following > stop >= 0:
        return None
    inner = _any(tuple(gc.get_referents(iterator)[-1:]), 0, 2, depth)
    return inner and ("islice", inner, following - count, None if stop < 0 else stop - count)


_OPENERS: dict[type, Callable[[Any, int], State | None]] = {
    GeneratorType: _generator,
    enumerate: _numbered,
    map: _applying,
    filter: _applying,
    itertools.takewhile: _taking_while,
    itertools.islice: _sliced,
}
