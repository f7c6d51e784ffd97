"""Tells the libraries' own random generators and methods from any that a user has changed."""

import operator
import random
import types
from typing import Any

import numpy as np

from jupyter_jit.ir.draws import DRAWS

# The methods that `draws/recipes.py` stands in for, and those whose own code is inlined.
COMPOSITE: dict[type, tuple[str, ...]] = {
    random.Random: ("choices", "sample"),
    np.random.RandomState: ("choice", "permutation", "shuffle"),
    np.random.Generator: ("choice", "permutation", "shuffle"),
}
INLINED = ("lognormvariate", "paretovariate", "triangular", "vonmisesvariate", "weibullvariate")

METHODS = [
    *((draw.owner, draw.method) for draw in DRAWS.values()),
    *((owner, name) for owner, names in COMPOSITE.items() for name in names),
    *((random.Random, name) for name in INLINED),
]
_BY_METHOD = {(owner, name): f"{owner.__name__}.{name}" for owner, name in METHODS}
_MEMBERS = {key: getattr(*key) for key in _BY_METHOD}
# The methods that those of `random.Random` call in their turn.
_helpers = operator.attrgetter("random", "getrandbits", "_randbelow", "randrange")
_HELPERS = _helpers(random.Random)
_ATTRIBUTES = {"gauss_next"}


def _is_pythons(member: Any) -> bool:
    is_built_in = type(member) is types.MethodDescriptorType
    return is_built_in or getattr(member, "__globals__", None) is vars(random)


_WAS_UNCHANGED = all(map(_is_pythons, _HELPERS))


def is_unchanged(generator: random.Random) -> bool:
    """Whether none of its methods has been replaced, on it or on its class."""
    return (
        _WAS_UNCHANGED
        and type(generator) is random.Random
        and generator.__dict__.keys() == _ATTRIBUTES
        and _helpers(random.Random) == _HELPERS
    )


def draw_of(method: Any) -> str | None:
    """Returns the name of the draw that a library's bound method makes."""
    generator = getattr(method, "__self__", None)
    owner = type(generator)
    key = owner, getattr(method, "__name__", "")
    if key not in _MEMBERS or (owner is random.Random and not _is_pythons(_MEMBERS[key])):
        return None
    return _BY_METHOD[key] if method == _MEMBERS[key].__get__(generator, owner) else None
