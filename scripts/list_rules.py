"""Rewrites the lists in docs/what-compiles.md from the compiler's tables of rules.

The lists hold only names that are ours, so they are the same for any Python and any NumPy.
"""

import bisect
import builtins
import cmath
import collections
import functools
import heapq
import itertools
import math
import operator
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from jupyter_jit.capture import containers, functions, generators, numbers, texts
from jupyter_jit.capture.arrays.rules import TABLES
from jupyter_jit.capture.numbers import (
    builtin_rules,
    cmath_rules,
    math_rules,
    members,
    numpy_rules,
    ufuncs,
)
from jupyter_jit.ir import Block, Value

PAGE = Path(__file__).parents[1] / "docs/what-compiles.md"
_LISTS = re.compile(r"(<!-- scripts/list_rules.py: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_MODULES = {
    "Built-ins": builtins,
    **{f"`{m.__name__}`": m for m in (collections, heapq, bisect, itertools, functools, operator)},
}
_HOMES = {"": builtins, "np.": np, "np.linalg.": np.linalg, "math.": math, "cmath.": cmath}


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(set(names)))


def _names(rules: Iterable[Any]) -> list[str]:
    return [function.__name__ for function in rules]


def _spelled(function: Any) -> str:
    name = function.__name__
    homes = [prefix for prefix, home in _HOMES.items() if getattr(home, name, None) is function]
    assert homes, f"add the module of {name} to _HOMES"
    return homes[0] + name


class _Elements(numbers.Emitter):
    """Shows what a ufunc becomes for the elements of whole arrays."""

    fast, whole = False, True

    def check(self, *_: Any, **__: Any) -> None:
        pass

    warn = warn_float = check


def _is_fused(ufunc: np.ufunc) -> bool:
    for cls in (np.float64, np.int64):
        emit, element = _Elements(Block()), numbers.Num.of(cls(0)).type
        operands = [numbers.Num(cls, (Value(element),)) for _ in range(ufunc.nin)]
        is_one = isinstance(numbers.call(emit, ufunc, operands), numbers.Num)
        if is_one and all(op.name != "ufunc" for op in emit.block.walk()):
            return True
    return False


def _is_from(module: Any, function: Any) -> bool:
    name = function.__name__
    is_exported = name in getattr(module, "__all__", vars(module))
    return is_exported and getattr(module, name) is function


def _of_numbers() -> Iterator[tuple[str, ...]]:
    of_numpy = (function for function in numpy_rules.RULES if not isinstance(function, type))
    yield "From", "Functions"
    for title, module in _MODULES.items():
        rules = [*builtin_rules.RULES, *functions.FUNCTIONS]
        yield title, _code(_names(x for x in rules if _is_from(module, x)))
    of_math = (x for x in functions.FUNCTIONS if x in vars(math).values())
    yield "`math`", _code([*math_rules.BY_NAME, *_names(of_math)])
    yield "`cmath`", _code(_names(cmath_rules.RULES))
    yield "NumPy", f"Every element-wise ufunc, the scalar types, {_code(_names(of_numpy))}"
    yield "`scipy.special`", _code(ufuncs.SPECIAL)
    yield "Methods of numbers", _code(members.METHODS)
    for cls in (
        list,
        tuple,
        dict,
        collections.Counter,
        set,
        collections.deque,
        str,
        bytes,
        bytearray,
    ):
        names = (name for owner, name in containers.METHODS | texts.METHODS if owner is cls)
        yield f"Methods of a `{cls.__name__}`", _code(names)


def _of_ufuncs() -> Iterator[tuple[str, ...]]:
    own = [each for each in vars(np).values() if ufuncs.library_of(each)]
    left = _names(each for each in own if not _is_fused(each))
    yield "From", "Ufuncs"
    yield "NumPy", f"All but {_code(left)}"
    yield "`scipy.special`", _code(n for n in ufuncs.SPECIAL if _is_fused(getattr(special, n)))


def _of_arrays() -> Iterator[tuple[str, ...]]:
    yield "Family", "Functions", "Methods and attributes"
    for table in TABLES:
        spelled = [*map(_spelled, table.functions), *(f"ufunc.{n}" for n in table.ufunc_methods)]
        yield table.title, _code(spelled), _code([*table.methods, *table.attributes])


def _of_draws() -> Iterator[tuple[str, ...]]:
    homes = {
        "Random": "`random` and `random.Random`",
        "RandomState": "`np.random` and `RandomState`",
        "Generator": "`np.random.Generator`",
    }
    yield "From", "Draws"
    for owner, home in homes.items():
        yield home, _code(name for cls, name in generators.METHODS if cls.__name__ == owner)


def refreshed(page: str) -> str:
    """Returns the page with each marked table as the rules now have it."""

    def table(marked: re.Match[str]) -> str:
        lists = {
            "numbers": _of_numbers,
            "ufuncs": _of_ufuncs,
            "arrays": _of_arrays,
            "draws": _of_draws,
        }
        heading, *rows = (f"| {' | '.join(row)} |\n" for row in lists[marked[2]]())
        rule = "|---" * (heading.count("|") - 1) + "|\n"
        return "".join([marked[1], "\n", heading, rule, *rows, "\n", marked[3]])

    return _LISTS.sub(table, page)


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text()))
