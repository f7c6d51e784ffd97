"""The random draws that the operation `draw` makes. Each means what the library's method does."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator, RandomState

from jupyter_jit.ir import arithmetic, kinds
from jupyter_jit.ir.types import F64, I64, OBJECT, Type

Domain = Literal[
    "real", "nonzero", "scale", "positive", "ample", "rate", "chance", "odds",
    "whole", "natural", "count", "bits", "list",
]  # fmt: skip
"""The values for which a draw is defined. `capture/draws/domains.py` has the conditions."""


class Param(NamedTuple):
    """One of a method's parameters, under the library's name for it."""

    name: str
    domain: Domain
    default: float | None = None

    @property
    def type(self) -> Type:
        if self.domain == "list":
            return OBJECT
        return I64 if self.domain in ("whole", "natural", "count", "bits") else F64


@dataclass(frozen=True)
class Draw:
    """A method of exactly `owner`, which gives a `result`. If `rising`, it starts with two bounds.

    A `choice` takes the number of items, and gives the position of one.
    """

    owner: type
    method: str
    params: tuple[Param, ...]
    result: type | None
    rising: bool = False

    @property
    def name(self) -> str:
        return f"{self.owner.__name__}.{self.method}"

    @property
    def types(self) -> list[Type]:
        return [kinds.NUMBERS[self.result]] if self.result else []

    def by_library(self, generator: Any, operands: Sequence[Any]) -> Any:
        if self.name == "Random.choice":
            operands = [range(*operands)]
        return getattr(self.owner, self.method)(generator, *operands)

    def perform(self, generator: Any, operands: Sequence[Any]) -> list[Any]:
        drawn = self.by_library(generator, operands)
        if self.result is None:
            return []
        return [arithmetic.fit(kinds.unbox(drawn)[0], kinds.NUMBERS[self.result])]

    def is_possible(self, generator: Any) -> bool:
        """`setstate` lets anything stand for the Gaussian that is kept for the next call."""
        return self.name != "Random.gauss" or type(generator.gauss_next) in (float, type(None))


def _draws(
    owners: Sequence[type],
    methods: str,
    *params: Param,
    gives: type | None = float,
    rising: bool = False,
) -> list[Draw]:
    return [Draw(each, name, params, gives, rising) for each in owners for name in methods.split()]


_PYTHON, _OLD, _NEW = [random.Random], [RandomState], [Generator]
_NUMPY: list[type] = [*_OLD, *_NEW]
_LOC, _SCALE = Param("loc", "real", 0.0), Param("scale", "scale", 1.0)
_UNIT = Param("low", "real", 0.0), Param("high", "real", 1.0)
_BOUNDS = Param("low", "whole"), Param("high", "whole")
_RANGE = Param("start", "whole"), Param("stop", "whole"), Param("step", "natural", 1)

DRAWS: dict[str, Draw] = {
    draw.name: draw
    for draw in (
        *_draws([*_PYTHON, *_NUMPY], "random"),
        *_draws([*_PYTHON, *_NUMPY], "shuffle", Param("x", "list"), gives=None),
        *_draws(_PYTHON, "uniform", Param("a", "real"), Param("b", "real")),
        *_draws(
            _PYTHON, "gauss normalvariate", Param("mu", "real", 0.0), Param("sigma", "real", 1.0)
        ),
        *_draws(_PYTHON, "expovariate", Param("lambd", "nonzero")),
        *_draws(_PYTHON, "getrandbits", Param("k", "bits"), gives=int),
        *_draws(
            _PYTHON, "randint", Param("a", "whole"), Param("b", "whole"), gives=int, rising=True
        ),
        *_draws(_PYTHON, "randrange", *_RANGE, gives=int, rising=True),
        *_draws(_PYTHON, "choice", Param("seq", "natural"), gives=int),
        *_draws(_NUMPY, "choice", Param("a", "natural"), gives=int),
        *_draws(_NUMPY, "standard_normal standard_exponential"),
        *_draws(_NUMPY, "normal laplace logistic gumbel", _LOC, _SCALE),
        *_draws(_NUMPY, "lognormal", Param("mean", "real", 0.0), Param("sigma", "scale", 1.0)),
        *_draws(_NUMPY, "exponential", _SCALE),
        *_draws(_NUMPY, "poisson", Param("lam", "rate", 1.0), gives=int),
        *_draws(_NUMPY, "binomial", Param("n", "count"), Param("p", "chance"), gives=int),
        *_draws(_OLD, "random_sample rand randn"),
        *_draws(_OLD, "uniform", *_UNIT),
        *_draws(_OLD, "randint", *_BOUNDS, gives=int, rising=True),
        *_draws(_NEW, "uniform", *_UNIT, rising=True),
        *_draws(_NEW, "integers", *_BOUNDS, gives=np.int64, rising=True),
        *_draws(_NEW, "standard_cauchy"),
        *_draws(_NEW, "rayleigh", _SCALE),
        *_draws(_NUMPY, "gamma", Param("shape", "scale"), _SCALE),
        *_draws(_NUMPY, "standard_gamma", Param("shape", "scale")),
        *_draws(_NEW, "beta", Param("a", "positive"), Param("b", "positive")),
        *_draws(_OLD, "beta", Param("a", "ample"), Param("b", "ample")),
        *_draws(_NUMPY, "chisquare", Param("df", "positive")),
        *_draws(_NEW, "standard_t", Param("df", "positive")),
        *_draws(_NEW, "pareto weibull power", Param("a", "positive")),
        *_draws(_NEW, "geometric", Param("p", "odds"), gives=int),
    )
}
