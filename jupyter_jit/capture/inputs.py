"""What a region finds on entry: its parameters, and the places that it reads and writes."""

import builtins
import itertools
import types
from collections.abc import Callable
from typing import Any

from jupyter_jit import cpython, guards
from jupyter_jit.capture import cupys
from jupyter_jit.capture.frames import Place, Scope
from jupyter_jit.capture.knowledge import Experience
from jupyter_jit.capture.lifting import Lifter
from jupyter_jit.capture.pedigrees import Pedigrees
from jupyter_jit.capture.symbols import (
    Sym,
)
from jupyter_jit.guards import Assumptions, Source
from jupyter_jit.guards.wording import ITERATOR
from jupyter_jit.ir import OBJECT, Type, Value


def contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return cpython.UNBOUND


class Inputs:
    """The region's parameters so far.

    `has_rule` says which functions capture knows by identity. `assigned` has the names that the
    region assigns to, whose present value is not worth assuming.
    """

    def __init__(
        self,
        assumptions: Assumptions,
        experience: Experience,
        has_rule: Callable[[object], bool],
        assigned: frozenset[str],
    ) -> None:
        self.assumptions = assumptions
        self.params: list[Value] = []
        self.origins: dict[Value, Source] = {}
        self.places: dict[Place, Sym] = {}
        self.written: dict[Place, Source] = {}
        self.trees: list[Source] = []
        self.local_sources: dict[str, str] = {}
        self.has_rule = has_rule
        self.assigned = assigned
        self._params: dict[tuple[str, Type], Value] = {}
        self._identities: dict[int, Source] = {}
        self._sources: dict[Place, Source] = {}
        self._homes: dict[bool, Value] = {}
        self.cupy = cupys.Uses()
        self.pedigrees = Pedigrees(assumptions, experience.contents.register)
        lifter = Lifter(self, experience)
        self.lift, self.function = lifter.lift, lifter.function
        experience.contents.sampled.clear()

    def param(self, expression: str, type: Type, name: str = "") -> Value:
        """Returns the parameter that receives an expression's value."""
        if (expression, type) not in self._params:
            self._params[expression, type] = self._receive(Value(type, name=name), expression)
        return self._params[expression, type]

    def _receive(self, value: Value, expression: str) -> Value:
        source = self.origins[value] = self.assumptions.read(expression, value.name)
        self.params.append(value)
        self.assumptions.inputs.append(str(source))
        return value

    def holder(self, expression: str, path: str) -> Source:
        """Returns the one source for an object, however many ways lead to it."""
        source = self.assumptions.read(expression, path)
        first = self._identities.setdefault(id(self.assumptions.example(source)), source)
        if first is not source:
            self.assumptions.assume(source, f"{source} is {first}", "")
        return first

    def source(self, place: Place) -> Source:
        """Returns the source for an outer place or a local of the region's own frame."""
        if place not in self._sources:
            source = self._sources[place] = self.assumptions.read(*self._reading(place))
            if place.is_outer:
                self.assumptions.watch(source)
        return self._sources[place]

    def read(self, place: Place) -> Sym:
        """Returns what a place held on entry."""
        if place not in self.places:
            self.places[place] = self.lift(self.source(place))
        return self.places[place]

    def peek(self, place: Place) -> Any:
        """Returns the example in a place, and assumes nothing."""
        return self.assumptions.evaluate(self._reading(place)[0])

    def name_of(self, example: Any, root: Scope) -> str | None:
        """Returns a variable of the region's own code that holds this object."""
        places = [root.local(name) for name in self.local_sources]
        places += [Place("item", root.globals, name) for name in root.program.code.co_names]
        return next((place.key for place in places if self.peek(place) is example), None)

    def _reading(self, place: Place) -> tuple[str, str]:
        holder, key, constant = place.holder, place.key, self.assumptions.constant
        unbound = constant(cpython.UNBOUND)
        if not isinstance(holder, Source):
            # `.0` is Python's name for what a comprehension goes over.
            return self.local_sources.get(key, unbound), ITERATOR if key == ".0" else key
        if place.kind == "cell":
            return f"{constant(contents)}({holder})", holder.path
        if place.kind == "attribute":
            return (
                f"{constant(guards.attribute)}({holder}, {constant(key)})",
                f"{holder.path}.{key}",
            )
        is_namespace = holder.expression.endswith(("__dict__", "__globals__")) or not holder.path
        path = f"{holder.path}.{key}".lstrip(".") if is_namespace else f"{holder.path}[{key!r}]"
        return f"{holder}.get({constant(key)}, {unbound})", path

    def builtin(self, name: str) -> Sym:
        namespace = self.holder(self.assumptions.constant(vars(builtins)), "")
        return self.read(Place("item", namespace, name))

    def homes(self, *, only_written: bool) -> Value:
        """Returns a tuple of the dictionaries that have an entry which is held as a place."""
        return self._homes.setdefault(only_written, Value(OBJECT))

    def list_homes(self) -> None:
        """Makes parameters of those tuples, now that all places are known."""
        constant = self.assumptions.constant
        for only_written, value in self._homes.items():
            homes = {
                f"{constant(guards.home_of)}({place.holder}, {constant(place.key)})"
                if place.kind == "attribute"
                else str(place.holder): None
                for place in (self.written if only_written else self._sources)
                if place.kind in ("item", "attribute")
            }
            self._receive(value, f"({''.join(f'{home}, ' for home in homes)})")

    def attributes_named(self, name: str) -> list[Place]:
        return [place for place in self._sources if place.kind == "attribute" and place.key == name]

    def keep_places_apart(self) -> bool:
        """Assumes that a place which is written is not also reached through another holder.

        Returns False if one is, as an attribute and as an entry of its object's `__dict__`.
        """
        for written, other in itertools.product(self.written, self._sources):
            a, b = written.holder, other.holder
            if written.key != other.key or not (isinstance(a, Source) and isinstance(b, Source)):
                continue
            if written.kind == other.kind and a is not b:
                self.assumptions.assume(a, f"{a} is not {b}", f"is not `{b.path}`")
            elif {written.kind, other.kind} == {"item", "attribute"}:
                entries, owner = (a, b) if written.kind == "item" else (b, a)
                shared = f"{self.assumptions.constant(guards.is_dict_of)}({entries}, {owner})"
                if self.assumptions.evaluate(shared):
                    self.assumptions.assume(entries, shared, f"is `vars({owner.path})`")
                    return False
                self.assumptions.assume(entries, f"not {shared}", "")
        return True

    def assume_is(self, source: Source, value: Any, words: str) -> None:
        self.assumptions.assume(source, f"{source} is {self.assumptions.constant(value)}", words)
