"""What is assumed of a class: only what its members are, so that an equal class does as well."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jupyter_jit import guards
from jupyter_jit.capture import breeds, objects, reasons
from jupyter_jit.capture.breeds import Breed, Nature
from jupyter_jit.capture.symbols import Bound, Instance, Ref, Sym, Virtual
from jupyter_jit.capture.tracer import Afresh, Stop, Tracer
from jupyter_jit.cpython import instances
from jupyter_jit.guards import Source
from jupyter_jit.ir import I64, OBJECT, Const, Value

# What it costs on entry to ask about a class, in nanoseconds.
_PER_QUESTION = 250
# The natures that members of any class can have.
_OPEN = ("data", "active")
_WORDS: dict[Nature, str] = {"function": "is a function", "property": "is a property"}


def is_instance(symbol: object) -> bool:
    return isinstance(symbol, Instance | Virtual | Ref) and symbol.breed is not None


def ask(tracer: Tracer, question: Callable[..., Any], path: str, *arguments: object) -> Source:
    """Returns the source for a function of sources and constants."""
    assumptions = tracer.assumptions
    listed = (str(x) if isinstance(x, Source) else assumptions.constant(x) for x in arguments)
    known = len(assumptions.program)
    source = assumptions.read(f"{assumptions.constant(question)}({', '.join(listed)})", path)
    assumptions.cost += _PER_QUESTION * (len(assumptions.program) - known)
    return source


def fact(tracer: Tracer, question: Callable[..., Any], path: str, *arguments: object) -> Any:
    """Returns the answer, which is a literal, and assumes that it is the same on every entry."""
    source = ask(tracer, question, path, *arguments)
    answer = tracer.assumptions.example(source)
    tracer.assumptions.assume(source, f"{source} == {answer!r}", "")
    return answer


@dataclass(frozen=True)
class Member:
    """What a class has under a name."""

    tracer: Tracer
    source: Source
    nature: Nature

    @staticmethod
    def at(tracer: Tracer, source: Source, name: str) -> Member:
        assumptions = tracer.assumptions
        nature = breeds.nature(assumptions.example(source), name)
        example, constant = assumptions.example(source), assumptions.constant
        test = f"type({source}) is {constant(type(example))}" if nature not in _OPEN else ""
        if nature in ("missing", "built-in"):
            test = f"{source} is {constant(example)}"
        test = test or f"{constant(breeds.nature)}({source}, {constant(name)}) == {nature!r}"
        assumptions.assume(source, test, _WORDS.get(nature, ""))
        assumptions.watch(source)
        return Member(tracer, source, nature)

    def function(self, attribute: str = "") -> Sym:
        """Returns the member itself, or the function that it wraps."""
        source = self.tracer.assumptions.read(f"{self.source}{attribute}", self.source.path)
        return self.tracer.inputs.function(source)

    def bound(self, receiver: Sym, cls: Class) -> Sym | None:
        """Returns what reading it gives, if it is a method of any kind."""
        if self.nature == "function":
            return Bound(self.function(), receiver)
        if self.nature not in ("static", "class"):
            return None
        function = self.function(".__func__")
        if self.nature == "static":
            return function
        return Bound(function, cls.symbol) if isinstance(function, Ref) and function.cls else None


@dataclass(frozen=True)
class Class:
    """The class that a breed is in this variant."""

    tracer: Tracer
    breed: Breed
    source: Source

    @property
    def symbol(self) -> Sym:
        return self.tracer.inputs.lift(self.source)

    @property
    def value(self) -> Value:
        return self.tracer.inputs.param(str(self.source), OBJECT, self.breed.name)

    @property
    def is_tuple(self) -> bool:
        return bool(self.fact(issubclass, tuple))

    @property
    def is_called_plainly(self) -> bool:
        return bool(self.fact(_is_called_plainly))

    def fact(self, question: Callable[..., Any], *arguments: object) -> Any:
        return fact(self.tracer, question, self.breed.name, self.source, *arguments)

    def member(self, name: str) -> Member:
        source = ask(self.tracer, guards.on_class, f"{self.breed.name}.{name}", self.source, name)
        return Member.at(self.tracer, source, name)

    def location(self, name: str) -> tuple[str, Value] | None:
        """Returns an attribute's whereabouts and offset, if an instance can have it by itself."""
        tracer, nature = self.tracer, self.member(name).nature
        assumptions, path = tracer.assumptions, f"{self.breed.name}.{name}"
        finder: Callable[..., int | None] = breeds.slot_offset
        if nature != "slot":
            if not self.fact(instances.has_values):
                return ("dictionary", Const(I64, 0)) if self.fact(_has_dictionary) else None
            is_data = nature in ("missing", "data")
            finder = instances.reserved_offset if is_data else instances.value_offset
        offset = ask(tracer, finder, path, self.source, name)
        if assumptions.example(offset) is not None:
            assumptions.assume(offset, f"{offset} is not None", "")
            return "slot" if nature == "slot" else "values", tracer.inputs.param(str(offset), I64)
        assumptions.assume(offset, f"{offset} is None", "is hidden by no instance's attribute")
        if nature == "slot":
            return None
        count = ask(tracer, instances.count_of_names, path, self.source)
        assumptions.watch(assumptions.read(f"{count}.value", path))
        return "unplaced", Const(I64, 0)


def _is_called_plainly(cls: Any) -> bool:
    is_abstract = bool(vars(cls).get("__abstractmethods__"))
    return guards.on_class(type(cls), "__call__") is vars(type)["__call__"] and not is_abstract


def _has_dictionary(cls: type) -> bool:
    return cls.__dictoffset__ != 0


def _bred(tracer: Tracer, breed: Breed) -> Class:
    source = tracer.inputs.pedigrees.source(breed)
    if source is None:
        raise Stop(reasons.UNEXPECTED_TYPE)
    cls = Class(tracer, breed, source)
    cls.member("__getattribute__")
    return cls


def named(tracer: Tracer, expression: str, path: str) -> Class | None:
    """Returns the class that an expression gives, if it has a breed."""
    pedigrees, example = tracer.inputs.pedigrees, tracer.assumptions.evaluate(expression)
    if breed := pedigrees.claim(expression, path):
        return _bred(tracer, breed)
    if breeds.breed_of(example) and id(example) not in pedigrees.register.preferred:
        # Its breed was taken for a class from before its cell ran again.
        pedigrees.register.preferred.add(id(example))
        raise Afresh
    return None


def at(tracer: Tracer, symbol: Sym) -> Class | None:
    """Returns the class that a symbol is."""
    if not isinstance(symbol, Ref) or symbol.cls or symbol.library or symbol.breed:
        return None
    return named(tracer, str(symbol.source), symbol.source.path)


def of_form(tracer: Tracer, form: object) -> Class | None:
    """Returns the class that an instance is expected to have, and checks nothing."""
    breed = form.breed if isinstance(form, Instance | Virtual) else None
    return _bred(tracer, breed) if breed and tracer.inputs.pedigrees.source(breed) else None


def of(tracer: Tracer, symbol: Sym) -> Class | None:
    """Returns the class of an instance, which any call into Python may have changed."""
    match symbol:
        case Virtual(breed=breed):
            return _bred(tracer, breed)
        case Instance(value, breed=breed) if breed:
            holds = objects.is_instance(tracer, value, breed)
            tracer.check(holds, reasons.UNEXPECTED_TYPE)
            return _bred(tracer, breed)
        case Ref(source, breed=breed) if breed:
            cls = tracer.assumptions.read(f"type({source})", source.path)
            tracer.assumptions.watch(cls)
            return named(tracer, str(cls), source.path)
    return None
