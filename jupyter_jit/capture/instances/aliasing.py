"""An attribute that is kept in a register must not also be used in an object's memory."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from jupyter_jit.capture.breeds import Breed
from jupyter_jit.capture.symbols import Either, Instance, Ref, walk
from jupyter_jit.capture.tracer import Afresh, Tracer
from jupyter_jit.guards import Source

# How many instances from before the region one variable may hold in turn.
_MOST_KNOWN = 2


def keep_apart(tracer: Tracer) -> None:
    """Assumes that none is, or starts again with all instances of its class held as objects."""
    inputs, assumptions = tracer.inputs, tracer.assumptions
    pedigrees = inputs.pedigrees
    hold_crowded(tracer)
    shared: set[Breed] = set()
    for (breed, name), is_written in pedigrees.in_place.items():
        cls = pedigrees.source(breed)
        for place in inputs.attributes_named(name):
            holder = place.holder
            assert isinstance(holder, Source)
            if is_written or place in inputs.written:
                is_apart = f"type({holder}) is not {cls}"
                if assumptions.evaluate(is_apart):
                    assumptions.assume(holder, is_apart, "")
                else:
                    shared.add(breed)
    inherited = set(_inherited(tracer))
    if shared or inherited:
        pedigrees.register.held |= shared
        pedigrees.register.inherited |= inherited
        raise Afresh


def _is_heir(holder: Any, cls: type) -> bool:
    lineage = (holder if issubclass(type(holder), type) else type(holder)).__mro__
    return any(base is cls for base in lineage)


def _inherited(tracer: Tracer) -> Iterator[str]:
    """Yields the attributes that are assigned to on a class, and used through one of its heirs."""
    inputs, assumptions = tracer.inputs, tracer.assumptions
    for written in inputs.written:
        cls = written.holder
        if written.kind == "attribute" and issubclass(type(assumptions.evaluate(str(cls))), type):
            for place in inputs.attributes_named(written.key):
                if isinstance(place.holder, Source) and place != written:
                    is_apart = f"not {assumptions.constant(_is_heir)}({place.holder}, {cls})"
                    if assumptions.evaluate(is_apart):
                        assumptions.assume(place.holder, is_apart, "")
                    else:
                        yield written.key


def hold_crowded(tracer: Tracer) -> None:
    """Starts again, if need be, with the instances that a variable goes over held as objects."""
    held = tracer.inputs.pedigrees.register.held
    if crowded := set(_crowded(tracer)) - held:
        held |= crowded
        raise Afresh


def _crowded(tracer: Tracer) -> Iterator[Breed]:
    """Yields the breeds of which one variable holds ever more, as it does to follow a chain."""
    carried = (form for loop in tracer.lessons.carried.values() for form in loop.values())
    for choice in (node for node in walk(tuple(carried)) if isinstance(node, Either)):
        weights: Counter[Breed] = Counter()
        for option in choice.options:
            if isinstance(option, Ref | Instance) and option.breed:
                weights[option.breed] += 1 if isinstance(option, Ref) else _MOST_KNOWN
        yield from (breed for breed, weight in weights.items() if weight > _MOST_KNOWN)
