"""Lifts the values that a region finds on entry into symbols, under guards."""

import builtins
import itertools
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from jupyter_jit import cpython, guards
from jupyter_jit.capture import breeds, cupys, forms, libraries, meshed
from jupyter_jit.capture.frames import Place, Scope
from jupyter_jit.capture.knowledge import Experience
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.pedigrees import Pedigrees
from jupyter_jit.capture.symbols import (
    UNBOUND,
    Arr,
    Bound,
    Either,
    Fld,
    Instance,
    Long,
    Obj,
    Range,
    Ref,
    Sym,
    Tup,
    known,
)
from jupyter_jit.guards import Assumptions, Source
from jupyter_jit.guards.wording import ITERATOR, LAYOUTS, a_class, literal
from jupyter_jit.ir import BOOL, I64, OBJECT, Array, Type, Value, kinds
from jupyter_jit.ir.fields import INDEX_TYPES
from jupyter_jit.ir.types import U64, array_type, has_layout, scalar_of
from jupyter_jit.layouts import Field

_HELD_CLASSES = (*kinds.CONTAINERS, *kinds.TEXTS)
_REFERRED_CLASSES = (dict, types.FunctionType, types.ModuleType)
# What the guards of an array cost, in nanoseconds.
_OF_AN_ARRAY = 200
# A longer string is data, and is not assumed to stay the same.
_LONGEST_WORD = 64


def contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return cpython.UNBOUND


def _elements(array: Any, element: Any) -> bool:
    return scalar_of(array.dtype) == element and bool(array.flags.aligned)


class Inputs:
    """The region's parameters so far. Lifting emits no IR, so its results hold everywhere.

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
        self._experience = experience
        self.has_rule = has_rule
        self.assigned = assigned
        self._symbols: dict[Source, Sym] = {}
        self._params: dict[tuple[str, Type], Value] = {}
        self._identities: dict[int, Source] = {}
        self._sources: dict[Place, Source] = {}
        self._homes: dict[bool, Value] = {}
        self.cupy = cupys.Uses()
        self.pedigrees = Pedigrees(assumptions, experience.contents.register)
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

    def lift(self, source: Source) -> Sym:
        if source not in self._symbols:
            self._symbols[source] = self._lift(source, self.assumptions.example(source))
        return self._symbols[source]

    def _lift(self, source: Source, example: Any) -> Sym:
        cls = type(example)
        steady = source.path not in self.assigned | self._experience.varying
        if example is cpython.UNBOUND:
            self.assume_is(source, example, "is not defined")
            return UNBOUND
        if example is None or example is NotImplemented or (cls is bool and steady):
            self.assume_is(source, example, f"is {example}")
            return Num.of(example) if cls is bool else known(example)
        if cls is float and self._experience.compares_identity:
            is_nan = f"type({source}) is float and {source} != {source}"
            if math.isnan(example):
                self.assumptions.assume(source, is_nan, "is NaN")
                return Ref(source)
            self.assumptions.assume(source, f"not ({is_nan})", "is not NaN")
        if cls is int and (wide := self._wide(source, example, steady)):
            return wide
        if cls in kinds.NUMBERS and kinds.is_a(example, kinds.kind_of_class(cls)):
            return self._number(source, cls)
        if cls is np.ndarray and (array := array_type(example)):
            return self._array(source, array, example.flags.writeable)
        if cls is Field:
            return self._field(source, example)
        if cls in meshed.CLASSES:
            return meshed.lift(self, source, example)
        if cls is range and _is_narrow(example):
            return self._range(source)
        if self.has_rule(example) or _is_library_type(example):
            self.assume_is(source, example, "is the library's own")
            self.cupy.numpys.add(id(example))
            return known(example)
        if self.cupy.is_welcome and (lifted := cupys.lift(self, source, example)):
            return lifted
        if libraries.is_self_contained(example):
            test = self.assumptions.constant(libraries.is_self_contained)
            self.assumptions.assume(source, f"{test}({source})", "is a library function")
            return Ref(source, library=True)
        return self._object(source, example, steady)

    def function(self, source: Source) -> Sym:
        """As `lift`, but a library's Python function is one that may be inlined."""
        example = self.assumptions.example(source)
        if type(example) is not types.FunctionType or self.has_rule(example):
            return self.lift(source)
        return self._object(source, example, steady=True)

    def _object(self, source: Source, example: Any, steady: bool) -> Sym:
        cls, path = type(example), source.path
        read, assume = self.assumptions.read, self.assumptions.assume
        if cls not in (*_HELD_CLASSES, *_REFERRED_CLASSES, types.MethodType):
            return self._stranger(source, example)
        self._assume_class(source, cls)
        if cls is str and steady and len(example) <= _LONGEST_WORD:
            assume(
                source,
                f"{source} == {self.assumptions.constant(example)}",
                f"is {literal(example)}",
            )
            return known(example)
        if cls is tuple and len(example) <= forms.LONGEST_TUPLE:
            assume(source, f"len({source}) == {len(example)}", f"has {len(example)} items")
            items = (read(f"{source}[{i}]", f"{path}[{i}]") for i in range(len(example)))
            return Tup(tuple(map(self.lift, items)))
        if cls is types.MethodType:
            function = self.lift(read(f"{source}.__func__", path))
            return Bound(function, self.lift(read(f"{source}.__self__", path.rpartition(".")[0])))
        if cls in _REFERRED_CLASSES and not (cls is dict and path in self.assigned):
            holder = self.holder(source.expression, path)
            if holder.path not in self._experience.tables or cls is not dict:
                return Ref(holder, cls)
        self._experience.contents.sample_whole(example, path)
        return Obj(self.param(str(source), OBJECT, path), cls, frozenset([path]))

    def _stranger(self, source: Source, example: Any) -> Sym:
        """Any object would do. The guard only lets a better one have a variant of its own."""
        cls, constant = type(example), self.assumptions.constant
        condition = f"type({source}).__name__ == {constant(cls.__name__)}"
        words, breed = f"is {a_class(cls)}", breeds.breed_of(cls)
        if cls is int:
            condition += f" and not {constant(kinds.is_a)}({source}, {kinds.LONG!r})"
            words = "is an int of more than 64 bits"
        elif cls is np.ndarray:
            condition += f" and {constant(array_type)}({source}) is None"
            words = "is an array that native code cannot read"
        self.assumptions.assume(source, condition, words)
        is_value = cls in (int, np.ndarray, range)
        is_held = breed in self.pedigrees.register.held
        if is_held and self.pedigrees.claim(f"type({source})", f"type({source.path})"):
            self._experience.contents.sample(example, source.path)
            return Instance(self.param(str(source), OBJECT, source.path), breed=breed)
        return Ref(source if is_value else self.holder(source.expression, source.path), breed=breed)

    def _number(self, source: Source, cls: type) -> Sym:
        first = self._experience.first_classes.get(source.path, cls)
        if first is cls or not {first, cls} <= {int, float, np.int64, np.float64}:
            self._assume_class(source, cls)
            if cls is int:
                self.assumptions.assume(source, _fits(source), "fits in 64 bits")
            scalar = kinds.NUMBERS[cls]
            parts = (".real", ".imag") if scalar.kind == "c" else ("",)
            return Num(
                cls, tuple(self.param(f"{source}{p}", scalar.part, source.path) for p in parts)
            )

        a, b = (self.assumptions.constant(each) for each in (first, cls))
        condition = (
            f"type({source}) in ({a}, {b}) and (type({source}) is not int or {_fits(source)})"
        )
        self.assumptions.assume(source, condition, f"is {a_class(first)} or {a_class(cls)}")
        # An int fills the slot for doubles as well. See `forms.as_real`.
        as_int = f"(0 if isinstance({source}, float) else {source})"
        options = (
            Num(each, (self.param(as_int if scalar == I64 else str(source), scalar, source.path),))
            for each, scalar in ((first, kinds.NUMBERS[first]), (cls, kinds.NUMBERS[cls]))
        )
        return Either(self.param(f"int(type({source}) is {b})", I64), tuple(options))

    def _wide(self, source: Source, example: int, steady: bool) -> Sym | None:
        """A hash has its top bit set half of the time, and one variant should serve for both."""
        assume, seen = self.assumptions.assume, self._experience.long
        if example == 2**64 and steady:
            assume(source, f"type({source}) is int and {source} == {example}", "is 2**64")
            return known(example)
        if not kinds.is_a(example, kinds.LONG) or (example < 2**63 and source.path not in seen):
            return None
        seen.add(source.path)
        self._assume_class(source, int)
        assume(source, f"{-(2**63)} <= {source} < {2**64}", "fits in 64 bits")
        low = self.param(f"{source} % {2**64}", U64, source.path)
        return Long(low, self.param(f"{source} < 0", BOOL, source.path))

    def _range(self, source: Source) -> Range:
        self._assume_class(source, range)
        narrow = f"{self.assumptions.constant(_is_narrow)}({source})"
        self.assumptions.assume(source, narrow, "fits in 64 bits")
        ends = ("start", "stop", "step")
        return Range(*(self.param(f"{source}.{end}", I64, f"{source.path}.{end}") for end in ends))

    def _array(self, source: Source, array: Array, writable: bool) -> Arr:
        assume, constant = self.assumptions.assume, self.assumptions.constant
        self._assume_class(source, np.ndarray)
        self.assumptions.cost += _OF_AN_ARRAY
        dtype, flags = array.element.dtype, self.assumptions.read(f"{source}.flags", source.path)
        quick = f"{source}.dtype is {constant(dtype)} and {flags}.aligned"
        thorough = f"{constant(_elements)}({source}, {constant(array.element)})"
        assume(source, f"{quick} or {thorough}", f"holds {dtype}")
        assume(source, f"{source}.ndim == {array.rank}", f"is {array.rank}-dimensional")
        layout = {
            "C": f"{flags}.c_contiguous",
            "F": f"{flags}.f_contiguous",
            "R": f"{constant(has_layout)}({source}, 'R')",
            # Any array would do, but a contiguous one deserves a variant of its own.
            "A": f"not {flags}.c_contiguous",
        }
        assume(source, layout[array.layout], f"is {LAYOUTS[array.layout]}")
        access = (f"{flags}.writeable", "is writable")
        assume(source, *(access if writable else (f"not {access[0]}", "is read-only")))
        return Arr(self.param(str(source), array, source.path), writable)

    def _field(self, source: Source, example: Field) -> Sym:
        """The layout is assumed, and nothing about which cells are active."""
        assumptions, path, tree = self.assumptions, source.path, example._tree
        self._assume_class(source, Field)
        kind = assumptions.constant((tree.kind, example._format, example._access))
        condition = f"({source}._tree.kind, {source}._format, {source}._access) == {kind}"
        assumptions.assume(source, condition, f"holds {example._holds()}")
        if (first := self.holder(source.expression, path)) is not source:
            return self.lift(first)
        owner = self.holder(f"{source}._tree", path)
        self.trees.append(owner)
        storage = assumptions.read(f"{owner}.storage", path)
        assumptions.watch(storage)

        def plane(number: object, format: Any, name: str) -> Value:
            element = scalar_of(format.stored)
            assert element
            type = Array(element, 3, "A" if tree.layout._interleaved else "C")
            return self.param(f"{storage}[1][{number}]", type, name)

        return Fld(
            tree.geometry,
            tree.formats,
            example._format,
            example._access,
            self.param(f"{owner}.token", I64),
            tuple(self.param(f"{storage}[0][{n}]", x, path) for n, x in enumerate(INDEX_TYPES)),
            tuple(map(plane, itertools.count(), tree.formats, tree.names)),
            self.param(f"{source}._number", I64),
            plane(f"{source}._number", example._format, path),
        )

    def assume_is(self, source: Source, value: Any, words: str) -> None:
        self.assumptions.assume(source, f"{source} is {self.assumptions.constant(value)}", words)

    def _assume_class(self, source: Source, cls: type) -> None:
        condition = f"type({source}) is {self.assumptions.constant(cls)}"
        self.assumptions.assume(source, condition, f"is {a_class(cls)}")


def _is_narrow(numbers: range) -> bool:
    return all(kinds.is_a(end, "int") for end in (numbers.start, numbers.stop, numbers.step))


def _fits(source: Source) -> str:
    return f"{-(2**63)} <= {source} < {2**63}"


def _is_library_type(value: Any) -> bool:
    """A built-in or NumPy class, or a native dtype: what `dtype=` and `isinstance` are given."""
    if issubclass(type(value), np.dtype):
        scalar = scalar_of(value)
        return scalar is not None and scalar.dtype is value
    return type(value) is type and value.__module__ in ("builtins", "numpy")
