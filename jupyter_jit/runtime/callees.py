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
_CONSUMERS = frozenset({"sum", "min", "max", "any", "all", "next", "list", "set", "sorted"})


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
    given: list[Any] = [*values, *map(namespace.get, code.co_names), *code.co_consts]
    inner = (each.__code__ if type(each) is types.FunctionType else each for each in given)
    codes = (x for x in inner if type(x) is types.CodeType and x.co_flags & inspect.CO_GENERATOR)
    depth = max((len(cpython.decode(each).loops) for each in codes), default=0)
    if not depth or _CONSUMERS.isdisjoint(code.co_names):
        return False
    sizes = [len(each) for each in given if type(each) in (list, tuple, str, dict, set)]
    sizes += [each.size for each in given if type(each) is np.ndarray]
    sizes += [each for each in given if type(each) in (int, float) and each < _ENDLESS]
    return bool(max(sizes, default=0) >= _MANY ** (1 / depth))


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
