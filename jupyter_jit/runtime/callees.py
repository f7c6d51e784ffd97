"""Spots code that has no loop of its own, and yet may be worth compiling."""

import inspect
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from jupyter_jit import cpython, guards
from jupyter_jit.backends import cuda
from jupyter_jit.capture import is_library_file

_DEEPEST = 4
# Python takes about as long over so many items as compiling does. A number that it could never
# count up to is something else, such as a modulus.
_MANY, _ENDLESS = 500_000, 10**9
# The iterations that a loop within one item is taken to make.
_LAPS = 50
_CONSUMERS = frozenset(
    {"sum", "min", "max", "any", "all", "next", "prod", "fsum", "reduce"}
    | {"list", "tuple", "set", "dict", "sorted", "join", "Counter"}
)
# The further loops that one of these is taken to stand for.
_COMBINING = {"product": 1, "combinations": 1, "permutations": 5}


def loops_within_a_step(program: cpython.Program, namespace: dict[str, Any]) -> bool:
    """Whether a statement has a generator expression, or an operator and an array."""
    if any(getattr(each, "co_name", "") == "<genexpr>" for each in program.code.co_consts):
        return True
    has_operator = any(step.kind == "binary" for step in program.steps)
    values = map(namespace.get, program.code.co_names)
    return has_operator and any(type(x) is np.ndarray or cuda.is_array(x) for x in values)


def goes_over_many(code: types.CodeType, namespace: dict[str, Any], values: Iterable[Any]) -> bool:
    """Whether the code seems about to hand a long generator to a call such as `sum`.

    Nothing can take that call over once it has begun, and it may be made only once.
    """
    names = code.co_names
    given: list[Any] = [*values, *map(namespace.get, names), *code.co_consts]
    inner = [each.__code__ if type(each) is types.FunctionType else each for each in given]
    codes = [each for each in inner if type(each) is types.CodeType]
    generators = (each for each in codes if each.co_flags & inspect.CO_GENERATOR)
    applies = "map" in names or any(each == ("key",) for each in code.co_consts)
    depth = max((len(cpython.decode(each).loops) for each in generators), default=int(applies))
    if not depth or _CONSUMERS.isdisjoint(names):
        return False
    depth += max(_COMBINING.get(name, 0) for name in names)
    sizes = [len(each) for each in given if type(each) in (list, tuple, str, dict, set)]
    sizes += [each.size for each in given if type(each) is np.ndarray]
    sizes += [each for each in given if type(each) in (int, float) and each < _ENDLESS]
    is_heavy = any(_repeats_within(each, namespace) for each in codes)
    return bool(max(sizes, default=0) >= (_MANY / (_LAPS if is_heavy else 1)) ** (1 / depth))


def _repeats_within(code: types.CodeType, namespace: dict[str, Any]) -> bool:
    """Whether a generator's item, or a call of a function, has a loop or a recursion in it."""
    is_generator = code.co_flags & inspect.CO_GENERATOR
    callees = (each.__code__ for each in _functions(code, namespace, ()))
    codes = (each for each in (*callees, code) if not is_library_file(each.co_filename))
    return any(
        any(type(constant) is types.CodeType for constant in each.co_consts)
        or each.co_name in each.co_names
        or (cpython.decode(each).loops and not (each is code and is_generator))
        for each in codes
    )


def hides_a_loop(code: types.CodeType, namespace: dict[str, Any], values: Iterable[Any]) -> bool:
    """Whether the code can reach one of the user's functions that has a loop, but no probes.

    Such a call may be made only once, so it cannot wait to be hot.
    """
    pending, seen = list(_functions(code, namespace, values)), set()
    for _ in range(_DEEPEST):
        reached, pending = pending, []
        for function in reached:
            callee = function.__code__
            program = None if is_library_file(callee.co_filename) else cpython.decode(callee)
            if program is None or program.code is not callee or id(callee) in seen:
                continue
            if program.loops and not program.suspends:
                return True
            seen.add(id(callee))
            pending += _functions(callee, function.__globals__, ())
    return False


def _functions(
    code: types.CodeType, namespace: dict[str, Any], values: Iterable[Any]
) -> Iterator[types.FunctionType]:
    names = code.co_names
    for holder in (*values, *(namespace[name] for name in names if name in namespace)):
        if type(holder) is types.ModuleType:
            members = [vars(holder).get(name) for name in names]
        elif type(holder).__module__ in ("builtins", "numpy"):
            members = []
        else:
            members = [guards.attribute(holder, name) for name in names]
        for member in (holder, *members):
            function = member.__func__ if type(member) is types.MethodType else member
            if type(function) is types.FunctionType:
                yield function
