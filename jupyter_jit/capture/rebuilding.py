"""Turns symbols back into Python objects, by writing Python code that builds them.

The code takes the symbols' computed leaves as its parameters `a0`, `a1`, ..., and sees sources as
`s` and constants as `K`. It names no builtin, since it may run in the user's namespace.
"""

import operator
import types
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jupyter_jit.capture import cupys, forms, meshed
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.knowledge import Captured
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    UNTOUCHED,
    Arr,
    Bound,
    Cell,
    Closure,
    Counted,
    Counting,
    Either,
    Fld,
    Formula,
    Generator,
    Indexing,
    Keywords,
    Known,
    Letter,
    Long,
    Lst,
    Method,
    Numbered,
    Obj,
    Part,
    Piped,
    Range,
    Ref,
    Row,
    Slice,
    Small,
    Stream,
    Super,
    Sym,
    Tabular,
    Tup,
    View,
    Virtual,
    Visiting,
    Window,
    Zipped,
)
from jupyter_jit.ir import Const, Scalar, Value
from jupyter_jit.ir.meanings import instance_of
from jupyter_jit.ir.objects import as_list
from jupyter_jit.layouts import Cells, Field
from jupyter_jit.layouts.field import Access, field_of
from jupyter_jit.layouts.tree import TREES


def _iterator_at(sequence: Any, position: int, step: int) -> Any:
    iterator: Any = iter(sequence) if step == 1 else reversed(sequence)
    if type(sequence) is not list or position < len(sequence) + (step == 1):
        iterator.__setstate__(position)
        return iterator
    # The list may have shrunk under its iterator, and `__setstate__` clamps a position to the
    # length. So it is padded for a moment, with no bytecode between for another thread to run at.
    length = len(sequence)
    steps: tuple[Any, ...] = (sequence.extend, iterator.__setstate__, sequence.__delitem__)
    list(
        map(operator.call, steps, ([None] * (position + 1 - length), position, slice(length, None)))
    )
    return iterator


def _part_of(text: str, start: int, length: int) -> str:
    return text[start : start + length]


def _array_of(items: tuple[Any, ...], shape: tuple[int, ...]) -> Any:
    if len(shape) == 1:
        return np.array(items)
    array = np.empty(shape, type(items[0]))
    array.flat[:] = items
    return array


def _annotated(function: Any, annotations: Any) -> Any:
    """They are names and values in turn, or from Python 3.14 a function that gives them."""
    if type(annotations) is tuple:
        function.__annotations__ = dict(zip(annotations[::2], annotations[1::2], strict=True))
    elif annotations:
        function.__annotate__ = annotations
    return function


def _field_at(token: int, number: int, access: Access) -> Field:
    return field_of(TREES[token], number, access)


class Rebuilder:
    """Writes the body of one function. `variables` has the contents of cells that must be made."""

    def __init__(
        self, captured: Captured, leaves: Sequence[Value], variables: Mapping[Place, Sym]
    ) -> None:
        self.constant = captured.assumptions.constant
        self.lines: list[str] = []
        self._captured = captured
        self._leaves = {leaf: f"a{number}" for number, leaf in enumerate(leaves)}
        self._variables = variables
        self._shared: dict[Sym, str] = {}

    @property
    def params(self) -> str:
        """The names of the leaves, each followed by a comma."""
        return "".join(f"{name}, " for name in self._leaves.values())

    def function(self, head: str) -> str:
        return "\n ".join([f"def {head}", *self.lines])

    def store_outer_places(self) -> None:
        """Stores what was kept back, except where Python code has put something since."""
        for place, symbol in self._variables.items():
            if not place.is_outer or symbol == UNTOUCHED:
                continue
            source = self._captured.written[place]
            seen = self._captured.assumptions.watch(source)
            target = {
                "item": f"{place.holder}[{self.constant(place.key)}]",
                "attribute": f"{place.holder}.{place.key}",
                "cell": f"{place.holder}.cell_contents",
            }[place.kind]
            tests = [f"{source.expression} is {seen}", *self._is_present(symbol)]
            self.lines += [
                f"v = {self(symbol)}",
                f"if {' and '.join(tests)}: {target} = {seen} = v",
            ]
            if place.kind == "item" and UNBOUND in forms.options_of(symbol):
                is_deleted = f"v is {self(UNBOUND)} and {source.expression} is {seen} is not v"
                self.lines.append(f"if {is_deleted}: del {target}; {seen} = v")

    def _is_present(self, symbol: Sym) -> list[str]:
        absent = [o for o in forms.options_of(symbol) if o in (UNBOUND, UNTOUCHED)]
        return [f"v is not {self(option)}" for option in absent]

    def tuple(self, symbols: Iterable[Sym]) -> str:
        return f"({''.join(f'{self(symbol)}, ' for symbol in symbols)})"

    def __call__(self, symbol: Sym) -> str:
        """Returns an expression that needs no parentheses around it."""
        call, leaf = self._call, self._leaf
        match symbol:
            case Num() if symbol.constant is not None:
                return self.constant(symbol.constant)
            case Num(cls, parts):
                number = call(complex, *map(leaf, parts)) if parts[1:] else leaf(parts[0])
                number = call(cls, number) if symbol.is_numpy else number
                is_cupys = symbol.is_numpy and not self._captured.elements.isdisjoint(parts)
                return call(cupys.as_array, number) if is_cupys else number
            case Long(low, negative):
                return f"({leaf(low)} - ({leaf(negative)} << 64))"
            case Formula(operation, _, (a, b)):
                return f"({self(a)} {operation} {self(b)})"
            case Known(_, value):
                return self.constant(self._captured.spellings.get(id(value), value))
            case Ref(source):
                return str(source)
            case Obj(value) if record := self._captured.unboxed.get(value):
                made = self._shared.get(NONE) or self._share(NONE, "{}")
                return call(as_list, leaf(value), self.constant(record), made)
            case Obj(value) | Arr(value):
                return leaf(value)
            case Letter(point):
                return call(chr, leaf(point))
            case Window(base, start, length):
                return call(_part_of, leaf(base), leaf(start), leaf(length))
            case Small(shape, items):
                make = call(_array_of, self.tuple(items), str(shape))
                make = call(cupys.as_array, make) if self._captured.is_cupys else make
                return self._shared.get(symbol) or self._share(symbol, make)
            case Fld(token=token, number=which, access=access):
                return call(_field_at, leaf(token), leaf(which), self.constant(access))
            case meshed.Meshed():
                return call(*meshed.recipe(symbol, leaf))
            case Tup(items):
                return self.tuple(items)
            case Row(items):
                return self._shared.get(symbol) or self._share(symbol, self(Lst(items)))
            case Virtual():
                return self._shared.get(symbol) or self._instance(symbol)
            case Super(after, receiver):
                return call(super, self(after), self(receiver))
            case Generator():
                return self._generator(symbol)
            case Piped(pipe, _, inner, given, state, place):
                state = self._variables[place] if place else state
                return call(pipe.build, self(inner), self(given), self(state))
            case Lst(items):
                return f"[*{self.tuple(items)}]"
            case Keywords(names, items):
                pairs = (f"{name!r}: {self(item)}" for name, item in zip(names, items, strict=True))
                return f"{{{', '.join(pairs)}}}"
            case Slice(start, stop, step):
                return call(slice, self(start), self(stop), self(step))
            case Range(start, stop, step):
                return call(range, leaf(start), leaf(stop), leaf(step))
            case Method(receiver, name):
                return f"{self(receiver)}.{name}"
            case View(table, name):
                return f"{self(table)}.{name}()"
            case Bound(function, receiver):
                return call(types.MethodType, self(function), self(receiver))
            case Cell():
                return self._shared.get(symbol) or self._cell(symbol)
            case Closure():
                return self._shared.get(symbol) or self._closure(symbol)
            case Either(tag, (*firsts, last)):
                tests = (f"{self(o)} if {leaf(tag)} == {n} else " for n, o in enumerate(firsts))
                return f"({''.join(tests)}{self(last)})"
            case Part():
                return self._part(symbol)
            case Counted(stream, index):
                return self._iterator(stream, leaf(index))
        raise AssertionError(symbol)

    def _iterator(self, stream: Stream, index: str) -> str:
        call, leaf = self._call, self._leaf
        match stream:
            case Counting(offset, step, stop):
                start = f"{leaf(offset)} + {leaf(step)} * {index}"
                return call(iter, call(range, start, leaf(stop), leaf(step)))
            case Indexing(sequence, offset, stride):
                position = f"{leaf(offset)} + {stride} * {index}"
                return call(_iterator_at, self(sequence), position, str(stride))
            case Visiting(field, corners, visited, count):
                listed = f"{leaf(corners)}[: {leaf(count)}]"
                return call(Cells, self(field), listed, leaf(visited), index)
            case Tabular(walk):
                return f"{self(walk)}({index})"
            case Numbered(inner, offset):
                return call(enumerate, self._iterator(inner, index), f"{leaf(offset)} + {index}")
            case Zipped(inners, strict):
                return call(zip, *(self._iterator(each, index) for each in inners), f"{strict=}")

    def _part(self, part: Part) -> str:
        make = part.template.format(*map(self, part.operands))
        if part.life != "held":
            return make
        # Made on first use, since the operands are blank in an option that is not taken.
        name = self._shared.get(part) or self._share(part, "None")
        return f"(({name} := {make}) if {name} is None else {name})"

    def _instance(self, new: Virtual) -> str:
        if new.items and not new.names:
            return self._share(new, self._call(tuple.__new__, str(new.cls), self.tuple(new.items)))
        pairs = zip(map(self.constant, new.names), map(self, new.items), strict=True)
        attributes = (f"({name}, {value})" for name, value in pairs)
        return self._share(new, self._call(instance_of, str(new.cls), *attributes))

    def _generator(self, generator: Generator) -> str:
        code, listed = generator.scope.program.code, []
        for name, symbol in zip(generator.arguments.names, generator.arguments.items, strict=True):
            position = code.co_varnames.index(name) - code.co_argcount
            prefix = (
                "" if position < 0 else f"{name}=" if position < code.co_kwonlyargcount else "*"
            )
            listed.append(prefix + self(symbol))
        return f"{self(generator.function)}({', '.join(listed)})"

    def _cell(self, cell: Cell) -> str:
        if cell.place.is_outer:
            return str(cell.place.holder)
        # Made empty first, since a function may be in its own closure.
        name = self._share(cell, self._call(types.CellType))
        contents = self._variables.get(cell.place, UNBOUND)
        test = " and ".join(["True", *self._is_present(contents)])
        self.lines += [f"v = {self(contents)}", f"if {test}: {name}.cell_contents = v"]
        return name

    def _closure(self, closure: Closure) -> str:
        made = (
            self._call(types.CellType, self(cell.items[0])) if isinstance(cell, Tup) else self(cell)
            for cell in closure.cells.items
        )
        cells = f"({''.join(f'{cell}, ' for cell in made)})"
        if closure in self._shared:
            return self._shared[closure]
        defaults = f"{self(closure.defaults)} or None"
        parts = (
            str(closure.code),
            str(closure.scope.globals),
            "None",
            defaults,
            f"{cells} or None",
        )
        function = self._call(types.FunctionType, *parts)
        return self._share(closure, self._call(_annotated, function, self(closure.annotations)))

    def _share(self, symbol: Sym, expression: str) -> str:
        name = self._shared[symbol] = f"t{len(self._shared)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def _call(self, function: Any, *arguments: str) -> str:
        return f"{self.constant(function)}({', '.join(arguments)})"

    def _leaf(self, value: Value) -> str:
        if isinstance(value, Const):
            return self.constant(value.value if isinstance(value.type, Scalar) else None)
        if value.op is not None:
            return self._leaves[value]
        source = str(self._captured.params[value])
        if not isinstance(value.type, Scalar):
            return source
        return self._call({"b": bool, "f": float}.get(value.type.kind, int), source)
