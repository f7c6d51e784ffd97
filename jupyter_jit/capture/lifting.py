"""Lifts the values that a region finds on entry into symbols, under guards."""

from __future__ import annotations

import itertools
import math
import types
from typing import TYPE_CHECKING, Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.capture import breeds, cupys, forms, libraries, meshed
from jupyter_jit.capture.knowledge import Experience
from jupyter_jit.capture.numbers import Num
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
from jupyter_jit.guards import Source
from jupyter_jit.guards.wording import LAYOUTS, a_class, literal
from jupyter_jit.ir import BOOL, I64, OBJECT, Array, Value, kinds
from jupyter_jit.ir.fields import INDEX_TYPES
from jupyter_jit.ir.types import U64, array_type, has_layout, scalar_of
from jupyter_jit.layouts import Field

if TYPE_CHECKING:
    from jupyter_jit.capture.inputs import Inputs

_HELD_CLASSES = (*kinds.CONTAINERS, *kinds.TEXTS)
_REFERRED_CLASSES = (dict, types.FunctionType, types.ModuleType)
# What the guards of an array cost, in nanoseconds.
_OF_AN_ARRAY = 200
# A longer string is data, and is not assumed to stay the same.
_LONGEST_WORD = 64


class Lifter:
    """Lifting emits no IR, so its results hold everywhere."""

    def __init__(self, inputs: Inputs, experience: Experience) -> None:
        self._inputs, self._experience = inputs, experience
        self.assumptions = inputs.assumptions
        self._symbols: dict[Source, Sym] = {}

    def lift(self, source: Source) -> Sym:
        if source not in self._symbols:
            self._symbols[source] = self._lift(source, self.assumptions.example(source))
        return self._symbols[source]

    def _lift(self, source: Source, example: Any) -> Sym:
        cls = type(example)
        steady = source.path not in self._inputs.assigned | self._experience.varying
        if example is cpython.UNBOUND:
            self._inputs.assume_is(source, example, "is not defined")
            return UNBOUND
        if example is None or example is NotImplemented or (cls is bool and steady):
            self._inputs.assume_is(source, example, f"is {example}")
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
            return meshed.lift(self._inputs, source, example)
        if cls is range and _is_narrow(example):
            return self._range(source)
        if self._inputs.has_rule(example) or _is_library_type(example):
            self._inputs.assume_is(source, example, "is the library's own")
            self._inputs.cupy.numpys.add(id(example))
            return known(example)
        if self._inputs.cupy.is_welcome and (lifted := cupys.lift(self._inputs, source, example)):
            return lifted
        if libraries.is_self_contained(example):
            test = self.assumptions.constant(libraries.is_self_contained)
            self.assumptions.assume(source, f"{test}({source})", "is a library function")
            return Ref(source, library=True)
        return self._object(source, example, steady)

    def function(self, source: Source) -> Sym:
        """As `lift`, but a library's Python function is one that may be inlined."""
        example = self.assumptions.example(source)
        if type(example) is not types.FunctionType or self._inputs.has_rule(example):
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
        if cls in _REFERRED_CLASSES and not (cls is dict and path in self._inputs.assigned):
            holder = self._inputs.holder(source.expression, path)
            if holder.path not in self._experience.tables or cls is not dict:
                return Ref(holder, cls)
        self._experience.contents.sample_whole(example, path)
        return Obj(self._inputs.param(str(source), OBJECT, path), cls, frozenset([path]))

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
        is_held = breed in self._inputs.pedigrees.register.held
        if is_held and self._inputs.pedigrees.claim(f"type({source})", f"type({source.path})"):
            self._experience.contents.sample(example, source.path)
            return Instance(self._inputs.param(str(source), OBJECT, source.path), breed=breed)
        return Ref(
            source if is_value else self._inputs.holder(source.expression, source.path), breed=breed
        )

    def _number(self, source: Source, cls: type) -> Sym:
        first = self._experience.first_classes.get(source.path, cls)
        if first is cls or not {first, cls} <= {int, float, np.int64, np.float64}:
            self._assume_class(source, cls)
            if cls is int:
                self.assumptions.assume(source, _fits(source), "fits in 64 bits")
            scalar = kinds.NUMBERS[cls]
            parts = (".real", ".imag") if scalar.kind == "c" else ("",)
            return Num(
                cls,
                tuple(self._inputs.param(f"{source}{p}", scalar.part, source.path) for p in parts),
            )

        a, b = (self.assumptions.constant(each) for each in (first, cls))
        condition = (
            f"type({source}) in ({a}, {b}) and (type({source}) is not int or {_fits(source)})"
        )
        self.assumptions.assume(source, condition, f"is {a_class(first)} or {a_class(cls)}")
        # An int fills the slot for doubles as well. See `forms.as_real`.
        as_int = f"(0 if isinstance({source}, float) else {source})"
        options = (
            Num(
                each,
                (
                    self._inputs.param(
                        as_int if scalar == I64 else str(source), scalar, source.path
                    ),
                ),
            )
            for each, scalar in ((first, kinds.NUMBERS[first]), (cls, kinds.NUMBERS[cls]))
        )
        return Either(self._inputs.param(f"int(type({source}) is {b})", I64), tuple(options))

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
        low = self._inputs.param(f"{source} % {2**64}", U64, source.path)
        return Long(low, self._inputs.param(f"{source} < 0", BOOL, source.path))

    def _range(self, source: Source) -> Range:
        self._assume_class(source, range)
        narrow = f"{self.assumptions.constant(_is_narrow)}({source})"
        self.assumptions.assume(source, narrow, "fits in 64 bits")
        ends = ("start", "stop", "step")
        return Range(
            *(self._inputs.param(f"{source}.{end}", I64, f"{source.path}.{end}") for end in ends)
        )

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
        return Arr(self._inputs.param(str(source), array, source.path), writable)

    def _field(self, source: Source, example: Field) -> Sym:
        """The layout is assumed, and nothing about which cells are active."""
        assumptions, path, tree = self.assumptions, source.path, example._tree
        self._assume_class(source, Field)
        kind = assumptions.constant((tree.kind, example._format, example._access))
        condition = f"({source}._tree.kind, {source}._format, {source}._access) == {kind}"
        assumptions.assume(source, condition, f"holds {example._holds()}")
        if (first := self._inputs.holder(source.expression, path)) is not source:
            return self.lift(first)
        owner = self._inputs.holder(f"{source}._tree", path)
        self._inputs.trees.append(owner)
        storage = assumptions.read(f"{owner}.storage", path)
        assumptions.watch(storage)

        def plane(number: object, format: Any, name: str) -> Value:
            element = scalar_of(format.stored)
            assert element
            type = Array(element, 3, "A" if tree.layout._interleaved else "C")
            return self._inputs.param(f"{storage}[1][{number}]", type, name)

        return Fld(
            tree.geometry,
            tree.formats,
            example._format,
            example._access,
            self._inputs.param(f"{owner}.token", I64),
            tuple(
                self._inputs.param(f"{storage}[0][{n}]", x, path) for n, x in enumerate(INDEX_TYPES)
            ),
            tuple(map(plane, itertools.count(), tree.formats, tree.names)),
            self._inputs.param(f"{source}._number", I64),
            plane(f"{source}._number", example._format, path),
        )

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


def _elements(array: Any, element: Any) -> bool:
    return scalar_of(array.dtype) == element and bool(array.flags.aligned)
