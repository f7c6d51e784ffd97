"""Finds or compiles the variant for a call, runs it, and makes an error of any early end."""

import copy
import threading
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.autodiff import capturing, errors, fields, trees
from jupyter_jit.autodiff.programs import FINISHED, NO_MEMORY, Refused
from jupyter_jit.autodiff.transforms import Transform, varying
from jupyter_jit.autodiff.variants import Variant
from jupyter_jit.capture import Experience, reasons
from jupyter_jit.layouts import Field
from jupyter_jit.layouts.meshes import Attribute
from jupyter_jit.runtime import Unit, limits
from jupyter_jit.runtime.workshops import workshop


class _Runs(threading.local):
    count = 0


_runs = _Runs()


@dataclass
class _Family:
    """The variants of one derivative, of the functions that have one text."""

    transforms: tuple[Transform, ...]
    variants: list[Variant] = field(default_factory=list)
    experience: Experience = field(default_factory=Experience)
    careful: bool = False

    def variant_for(self, values: tuple[Any, ...], unit: Unit) -> tuple[Variant, tuple[Any, ...]]:
        for variant in self.variants:
            if found := variant.accepts(values):
                return variant, found
        with workshop.lock:
            for variant in self.variants[:1]:
                if failure := variant.captured.assumptions.failure(values, capturing.CODE):
                    self.experience.varying.add(failure.guard.source.path)
            variant = Variant(values, self.transforms, self.experience, unit, self.careful)
            self.variants = [variant, *self.variants[: limits.max_variants - 1]]
        return self.variant_for(values, unit)

    def drop(self, variant: Variant) -> None:
        self.variants = [each for each in self.variants if each is not variant]


@lru_cache(maxsize=256)
def _family(transforms: tuple[Transform, ...], *others: Hashable) -> _Family:
    return _Family(transforms)


def differentiate(
    function: Any,
    transforms: tuple[Transform, ...],
    unit: Unit,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
    tangents: Sequence[Any] = (),
) -> Any:
    """`tangents` has one for each of the leaves of `args`, if the last transform takes them."""
    __tracebackhide__ = True
    _runs.count += 1
    code = function.__code__ if isinstance(function, FunctionType) else None
    text = cpython.decode(code).key if code else type(function).__qualname__
    values = capturing.values_for(function, args, keywords, varying(transforms, len(args)))
    family = _family(transforms, unit.options.fast, unit.options.target, text, values[-1])
    try:
        return _run(family, unit, values, tangents)
    except Refused as refused:
        stop = refused.stop
    if stop.reason is NO_MEMORY:
        raise MemoryError(stop.reason.text)
    # If Python has an error of its own for this call, that is the one to see.
    runs = _runs.count
    _call_on_copies(function, args, keywords)
    raise errors.error(function, stop, takes_derivative=_runs.count > runs)


def _run(family: _Family, unit: Unit, values: tuple[Any, ...], tangents: Sequence[Any]) -> Any:
    args = values[2]
    while True:
        variant, found = family.variant_for(values, unit)
        # Room that is made for a field moves its blocks.
        seeds = [*map(_as_input, trees.leaves(args), tangents)] if tangents else []
        outcome = variant.run(found, seeds, unit)
        stop, bet = variant.program.causes[outcome.cause], variant.captured.bets.get(outcome.cause)
        if outcome.point == FINISHED:
            if variant.careful or not any(map(_has_nan, outcome.values)):
                break
            family.careful = True
            family.drop(variant)
        elif stop.reason is reasons.NO_ROOM:
            for tree in variant.captured.trees:
                fields.make_room(found[0][tree.index])
        elif bet and bet[1] != "elements" and bet not in family.experience.lost:
            family.experience.lost.add(bet)
            family.drop(variant)
        else:
            raise Refused(stop.span, stop.reason)
    for position in variant.program.unused:
        text = (
            f"the result does not vary smoothly with argument {position}, so its gradient is zero"
        )
        warnings.warn(text, RuntimeWarning, stacklevel=5)
    assert variant.result is not None
    return trees.made(variant.result, args, outcome.values)


def _as_input(primal: Any, tangent: Any) -> Any:
    if isinstance(primal, Field):
        return fields.plane_for(primal, tangent)
    if isinstance(primal, Attribute):
        return np.asarray(tangent._flat, primal.dtype)
    if isinstance(primal, np.ndarray):
        return np.require(tangent, primal.dtype, ["F" if primal.flags.fnc else "C", "A", "E"])
    return float(tangent)


def _has_nan(value: Any) -> bool:
    return bool(np.isnan(value).any() if isinstance(value, np.ndarray) else value != value)


def _call_on_copies(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    __tracebackhide__ = True
    copies: dict[int, Any] = {}

    def copied(value: Any) -> Any:
        if isinstance(value, Attribute):  # which has to stay on its mesh
            return value._with(copied(value._flat))
        is_mutable = (
            value.flags.writeable if isinstance(value, np.ndarray) else type(value) is Field
        )
        return copy.deepcopy(value, copies) if is_mutable else value

    function(
        *trees.mapped(args, copied), **{k: trees.mapped(x, copied) for k, x in keywords.items()}
    )
