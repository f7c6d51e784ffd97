"""Finds the rule for a function that is called on numbers."""

from collections.abc import Sequence

import numpy as np

from jupyter_jit.capture.numbers import builtin_rules, cmath_rules, math_rules, numpy_rules, ufuncs
from jupyter_jit.capture.numbers.model import Emitter, Num
from jupyter_jit.capture.numbers.rules import Result, Rule

# By identity, so that looking up a user's object runs none of its code.
_RULES: dict[int, Rule] = {
    id(function): rule
    for library in (builtin_rules, cmath_rules, math_rules, numpy_rules)
    for function, rule in library.RULES.items()
}


def has_rule(function: object) -> bool:
    """Whether `call` has a native form of this function, for some arguments at least."""
    return id(function) in _RULES or ufuncs.library_of(function) is not None


def call(emit: Emitter, function: object, args: Sequence[Num]) -> Result:
    """`function(*args)`."""
    if rule := _RULES.get(id(function)):
        return rule(emit, args)
    if ufuncs.library_of(function) is None:
        return None
    assert isinstance(function, np.ufunc)
    results = ufuncs.apply(emit, function, args)
    return results[0] if results and len(results) == 1 else results
