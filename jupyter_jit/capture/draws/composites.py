"""Chooses the recipe for a draw that is made of simpler ones, and checks its arguments."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from jupyter_jit.capture import generators, guesses, iterators, objects, reasons, signatures
from jupyter_jit.capture.draws import recipes
from jupyter_jit.capture.frames import Attempt
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    AnyArray,
    Arr,
    Known,
    Lst,
    Obj,
    Range,
    Ref,
    Small,
    Sym,
    Tup,
    class_of,
    integer,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.guards import Source
from jupyter_jit.ir import I64, Value

Inline = Callable[[Sym, Sequence[Sym]], Sym | None]

# Beyond so many draws, or steps of a search for each, the library's own way is the faster.
_MOST_DRAWS, _MOST_STEPS, _MOST_DISTINCT, _MOST_WRITTEN = 256, 4096, 32, 32
# Guesses, in nanoseconds, of what the libraries spend on such a call.
_COSTS = {random.Random: 1500, np.random.RandomState: 6000, np.random.Generator: 6000}
_INTEGERS = {
    random.Random: "randrange",
    np.random.RandomState: "randint",
    np.random.Generator: "integers",
}
_TRUE, _FALSE, _ONE = Num.of(True), Num.of(False), integer(1)


@dataclass
class _Cook:
    """One call of a method of this generator."""

    tracer: Tracer
    inline: Inline
    generator: Source
    owner: type

    def _lifted(self, expression: str) -> Sym:
        return self.tracer.inputs.lift(self.tracer.assumptions.read(expression, ""))

    def _run(self, function: Callable[..., Any], arguments: Sequence[Sym]) -> Sym | None:
        return self.inline(self._lifted(self.tracer.assumptions.constant(function)), arguments)

    def hopes(self, holds: Value) -> bool:
        return guesses.hope(self.tracer, holds, reasons.ODD_ARGUMENT)

    def finds(self, test: Callable[..., bool], *arguments: Sym) -> bool:
        """Bets on a test. If that exits anywhere, Python makes the library's call."""
        tracer, start = self.tracer, self.tracer.path.snapshot
        assert start
        tracer.path.attempt = Attempt(start, tracer.site, len(tracer.path.frames))
        verdict = self._run(test, arguments)
        tracer.path.attempt, tracer.path.snapshot = None, start
        return isinstance(verdict, Num) and self.hopes(verdict.value)

    def follow(self, recipe: Callable[..., Any], *arguments: Sym) -> Sym | None:
        tracer = self.tracer
        methods = (self._lifted(f"{self.generator}.{x}") for x in ("random", _INTEGERS[self.owner]))
        tracer.out.savings[tracer.innermost_loop] += round(_COSTS[self.owner] * tracer.path.weight)
        return self._run(recipe, [*methods, *arguments])

    def sequence(self, given: Sym) -> Sym | None:
        """Returns a list, tuple or vector in a form that a recipe can go over."""
        if isinstance(given, Tup | Lst) or (isinstance(given, Small) and len(given.shape) == 1):
            is_short = 0 < len(given.items) <= _MOST_WRITTEN
            return Tup(self.tracer.ledger.real(given.items)) if is_short else None
        if isinstance(given, AnyArray):
            array = self.tracer.ledger.real(given)
            return array if isinstance(array, Arr) and array.value.array.rank == 1 else None
        return given if objects.is_sequence(given) else None

    def population(self, given: Sym) -> tuple[Tup, Value] | None:
        """Returns a population that is not empty, and its size."""
        tracer, is_numpys = self.tracer, self.owner is not random.Random
        ends: tuple[Sym, Sym] = NONE, _ONE
        items = given if class_of(given) is str and not is_numpys else self.sequence(given)
        count = iterators.size(tracer, items) if items else None
        if isinstance(given, Range):
            count, ends = iterators.size(tracer, given), (integer(given.start), integer(given.step))
        elif is_numpys and isinstance(given, Num) and given.type == I64:
            count, ends = given.value, (NONE, NONE)
        if count is None or not self.hopes(tracer.op("within", count, 1, 2**31)):
            return None
        is_mixed = is_numpys and items and not isinstance(given, AnyArray)
        if is_mixed and not self.finds(recipes.are_alike, items or NONE):
            return None
        return Tup((items or NONE, integer(count), *ends)), count

    def words(self, given: Sym) -> Obj | None:
        """Returns NumPy's strings for a list or tuple of Python's, which is known on entry."""
        assumptions = self.tracer.assumptions
        source = self.tracer.inputs.origins.get(given.value) if isinstance(given, Obj) else None
        if isinstance(given, Tup | Lst) and all(isinstance(x, Known) for x in given.items):
            listed = ", ".join(assumptions.constant(getattr(x, "value", 0)) for x in given.items)
            source = assumptions.read(f"[{listed}]", "")
        if source is None or _as_words(assumptions.example(source)) is None:
            return None
        words = assumptions.read(f"{assumptions.constant(_as_words)}({source})", "NumPy's strings")
        assumptions.assume(words, f"{words} is not None", "holds strings")
        assumptions.cost += _COSTS[self.owner]
        earlier = self.tracer.inputs.lift(
            assumptions.read(f"list({source})", "the strings on entry")
        )
        if isinstance(given, Obj) and not self.finds(recipes.are_same, given, earlier):
            return None
        lifted = self.tracer.inputs.lift(words)
        return lifted if isinstance(lifted, Obj) else None

    def amount(self, given: Sym, most: Value | int) -> bool:
        if not isinstance(given, Num) or given.type != I64:
            return False
        op = self.tracer.op
        return self.hopes(self.tracer.all(op("le", 1, given.value), op("le", given.value, most)))

    def weights(
        self, given: Sym, test: Callable[..., bool], count: Value, draws: Sym
    ) -> Sym | None:
        if given == NONE:
            return NONE
        listed, op = self.sequence(given), self.tracer.op
        steps = op("mul", count, draws.value) if isinstance(draws, Num) else count
        is_worth_it = listed and self.hopes(op("le", steps, _MOST_STEPS))
        return (
            listed if listed and is_worth_it and self.finds(test, listed, integer(count)) else None
        )


def _as_words(items: Any) -> list[Any] | None:
    is_short = type(items) in (list, tuple) and 0 < len(items) <= _MOST_WRITTEN
    return list(np.array(items)) if is_short and all(type(x) is str for x in items) else None


def _choice(
    cook: _Cook, a: Sym, size: Sym = NONE, replace: Sym = _TRUE, p: Sym = NONE
) -> Sym | None:
    if size == NONE and replace == _TRUE and (words := cook.words(a)):
        count = objects.length(cook.tracer, words)
        chances = cook.weights(p, recipes.are_chances, count, size)
        return chances and cook.follow(recipes.word, words, chances)
    found = cook.population(a) if replace == _TRUE or (replace == _FALSE and p == NONE) else None
    if found is None:
        return None
    population, count = found
    if replace == _TRUE:
        if size != NONE and not cook.amount(size, _MOST_DRAWS):
            return None
        chances = cook.weights(p, recipes.are_chances, count, size)
        return chances and cook.follow(recipes.choice, population, chances, size)
    if cook.owner is np.random.RandomState:
        fits = cook.amount(size, count) and cook.amount(integer(count), _MOST_DRAWS)
        return cook.follow(recipes.leading, population, size) if fits else None
    fits = cook.amount(size, cook.tracer.op("min", count, _MOST_DISTINCT))
    return cook.follow(recipes.distinct, population, size) if fits else None


def _shuffle(cook: _Cook, x: Sym) -> Sym | None:
    array = cook.tracer.ledger.real(x) if isinstance(x, AnyArray) else None
    if not isinstance(array, Arr) or not array.writable or not (found := cook.population(array)):
        return None
    is_short = cook.amount(integer(found[1]), _MOST_DRAWS)
    return cook.follow(recipes.shuffle, array) if is_short else None


def _permutation(cook: _Cook, x: Sym) -> Sym | None:
    found = cook.population(x)
    is_short = found and cook.amount(integer(found[1]), _MOST_DRAWS)
    return cook.follow(recipes.permutation, found[0]) if found and is_short else None


def _choices(cook: _Cook, population: Sym, weights: Sym = NONE, *, k: Sym = _ONE) -> Sym | None:
    found = cook.population(population)
    if found is None or not cook.amount(k, 2**31):
        return None
    listed = cook.weights(weights, recipes.are_weights, found[1], k)
    return listed and cook.follow(recipes.choices, found[0], listed, k)


def _sample(cook: _Cook, population: Sym, k: Sym) -> Sym | None:
    found = None if isinstance(population, AnyArray) else cook.population(population)
    if found is None or not cook.amount(k, cook.tracer.op("min", found[1], _MOST_DISTINCT)):
        return None
    return cook.follow(recipes.sample, found[0], k)


_RULES: dict[str, signatures.Rule] = {
    "choice": _choice,
    "shuffle": _shuffle,
    "permutation": _permutation,
    "choices": _choices,
    "sample": _sample,
}


def call(
    tracer: Tracer, inline: Inline, method: Ref, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    """`method(*args, **keywords)`, for a generator's own method."""
    example = tracer.assumptions.example(method.source)
    owner: Any = type(example.__self__)
    name = example.__name__
    if name not in generators.COMPOSITE[owner] or tracer.site in tracer.lessons.opaque:
        return None
    if not _is_faithful(owner, name):
        return None
    tracer.will_have_effect()
    generator = tracer.assumptions.read(f"{method.source}.__self__", method.source.path)
    cook: Any = _Cook(tracer, inline, generator, owner)
    return signatures.apply(_RULES[name], cook, args, keywords)


@cache
def _is_faithful(owner: type, name: str) -> bool:
    """Tries the recipes against the library, once, since a new version may draw in another way."""
    ours, theirs = (owner(1 if owner is random.Random else np.random.PCG64(1)) for _ in range(2))
    means, method = (ours.random, getattr(ours, _INTEGERS[owner])), getattr(theirs, name)
    for count, k in (1, 1), (7, 2), (21, 5), (22, 5), (85, 6), (86, 6), (200, 30):
        chances = np.arange(1, count + 1) / (count * (count + 1) / 2)
        counted, ranged = (None, count, None, None), (None, count, 0, 1)
        if name == "choices":
            found = [recipes.choices(*means, ranged, each, k) for each in (None, chances)]
            expected = [method(range(count), each, k=k) for each in (None, chances)]
        elif name == "sample":
            found, expected = [recipes.sample(*means, ranged, k)], [method(range(count), k)]
        elif name == "choice":
            cases = [(size, each) for size in (None, k) for each in (None, chances)]
            without = recipes.leading if owner is np.random.RandomState else recipes.distinct
            found = [recipes.choice(*means, counted, each, size) for size, each in cases]
            expected = [method(count, size, p=each) for size, each in cases]
            found.append(without(*means, counted, k))
            expected.append(method(count, k, replace=False))
        else:
            # A permutation is a shuffle of a new array.
            found, expected = [recipes.permutation(*means, counted)], [theirs.permutation(count)]
        if repr(found) != repr(expected) or ours.random() != theirs.random():
            return False
    return True
