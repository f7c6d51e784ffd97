"""What containers and instances are expected to hold.

A container is known by its *origins*: the variables in which it was found, or the steps that made
it. What it holds is sampled on entry, taken from the region's own stores, and learnt from what
comes out. All of it is only expectation, since whatever comes out of a container is checked.
An attribute is a container of its own, which all instances of a breed share.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import Any, Literal

import numpy as np

from jupyter_jit.capture import breeds, forms
from jupyter_jit.capture.breeds import Breed, Register
from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.capture.symbols import (
    ANYTHING,
    NONE,
    Arr,
    Instance,
    Known,
    Letter,
    Long,
    Obj,
    Packed,
    Sym,
    Tup,
    Window,
)
from jupyter_jit.ir import FALSE, OBJECT, Const, kinds
from jupyter_jit.ir.objects import FACTORIES
from jupyter_jit.ir.types import U64, array_type

_SAMPLES = 32
_DEEPEST = 4
_MOST_OPTIONS = 4
_LONG = Long(Const(U64), FALSE)

_Key = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Inside:
    """The items of a container, which of a dictionary are its keys, or a dictionary's values.

    The `name` is a literal key or index, since a record holds a different type under each.
    """

    origins: frozenset[Hashable]
    role: Literal["item", "value"] = "item"
    name: str | int | None = None

    def under(self, role: Hashable) -> list[_Key]:
        return [(origin, role) for origin in self.origins]


def part_of(breed: Breed, name: str | int) -> Inside:
    return Inside(frozenset([(breed, name)]))


def holding(cls: type, origin: Hashable) -> Obj:
    """Returns the form of an object of this class and origin."""
    return Obj(Const(OBJECT), cls, frozenset([origin] if cls in kinds.CONTAINERS else []))


class Contents:
    """One region's expectations, which only ever widen."""

    def __init__(self) -> None:
        self._forms: dict[_Key, Sym] = {}
        self._order: dict[_Key, int] = {}
        self.register = Register()
        # How many instances have been looked into, since there was last something new to see.
        self.sampled: Counter[Breed] = Counter()

    def of(self, part: Inside) -> Sym | None:
        keys = part.under((part.role, part.name))
        if part.name is None or self._forms.keys().isdisjoint(keys):
            keys = part.under(part.role)
        else:
            keys += part.under((part.role, None))
        # In a fixed order, so that the options of a form do not change places from run to run.
        known = sorted(self._forms.keys() & keys, key=self._order.__getitem__)
        joined = [self._forms[key] for key in known]
        return reduce(lambda a, b: self.join(a, b, known[0]), joined) if known else None

    def outgrown(self, readings: Iterable[tuple[Inside, Sym | None]]) -> list[Sym | None]:
        """Returns those of the forms that were read which have widened since."""
        return [form for part, form in readings if self.of(part) != form]

    def note(self, part: Inside, form: Sym) -> None:
        for key in part.under(part.role) + part.under((part.role, part.name)):
            self._order.setdefault(key, len(self._order))
            self._forms[key] = self.join(self._forms.get(key, form), form, key)

    def saw(self, part: Inside, example: object) -> None:
        self.sampled.clear()
        self.note(part, self.sample(example, part))

    def join(self, a: Sym, b: Sym, origin: Hashable) -> Sym:
        """Returns a form that covers both, and whose options a test of the class tells apart."""
        options = forms.options_of(forms.join(a, b))
        tuples = [o for o in options if isinstance(o, Tup) or (type(o) is Obj and o.cls is tuple)]
        if len(tuples) > 1:
            options = (*(o for o in options if o not in tuples), self._any_length(tuples, origin))
        options = tuple(
            Tup(tuple(self.join(x, x, (origin, n)) for n, x in enumerate(option.items)))
            if isinstance(option, Tup)
            else option
            for option in options
        )
        if ANYTHING in options or len(options) > _MOST_OPTIONS:
            return ANYTHING
        return reduce(forms.join, options)

    def _any_length(self, tuples: list[Any], origin: Hashable) -> Sym:
        held = [each for each in tuples if isinstance(each, Obj)]
        whole = held[0] if held and held[0].origins else holding(tuple, (origin, tuple))
        for item in (item for each in tuples if isinstance(each, Tup) for item in each.items):
            self.note(Inside(whole.origins), item)
        return whole

    def sample(self, example: Any, origin: Hashable, depth: int = 0) -> Sym:
        """Returns the form to expect of objects like this one, and notes what it holds."""
        cls = type(example)
        if example is None:
            return NONE
        if cls in kinds.NUMBERS and kinds.is_a(example, kinds.kind_of_class(cls)):
            return forms.form_of(Num.of(example))
        if kinds.is_a(example, kinds.LONG):
            return _LONG
        if cls is np.ndarray and (array := array_type(example)):
            return Arr(Const(array), example.flags.writeable)
        if cls not in (*kinds.CONTAINERS, *kinds.TEXTS, *kinds.LAID_OUT):
            return self._sample_instance(example)
        if cls is tuple and len(example) <= forms.LONGEST_TUPLE and depth < _DEEPEST:
            items = (self.sample(x, (origin, n), depth + 1) for n, x in enumerate(example))
            return Tup(tuple(items))
        if depth < _DEEPEST:
            self.sample_whole(example, origin, depth)
        return holding(cls, origin)

    def _sample_instance(self, example: Any) -> Sym:
        breed = self.register.saw(type(example))
        if breed is None:
            return ANYTHING
        own = Instance(Const(OBJECT), breed=breed)
        self.sampled[breed] += 1
        for name, value in breeds.parts_of(example) if self.sampled[breed] <= _SAMPLES else ():
            part = part_of(breed, name)
            form = self.sample(value, part, _DEEPEST // 2)
            # A chain ends somewhere, if not within the sample.
            self.note(part, forms.join(form, NONE) if form == own else form)
        return own

    def sample_whole(self, example: Any, origin: Hashable, depth: int = 0) -> None:
        """Notes what a container holds."""
        cls, items = type(example), Inside(frozenset([origin]))
        if cls not in kinds.CONTAINERS:
            return
        found = {(p, self.sample(x, p, depth + 1)): None for p, x in _some(example, items, depth)}
        if any(getattr(example, "default_factory", None) is known for known in FACTORIES):
            values = replace(items, role="value")
            found[values, self.sample(example.default_factory(), values, depth + 1)] = None
        for part, form in found:
            self.note(part, form)

    def stored(self, symbol: Sym, origin: Hashable, depth: int = 0) -> Sym | None:
        """Returns the form in which a symbol would come back out of a container, if it is known."""
        known = [form for o in forms.options_of(symbol) if (form := self._stored(o, origin, depth))]
        return reduce(lambda a, b: self.join(a, b, origin), known) if known else None

    def _stored(self, symbol: Sym, origin: Hashable, depth: int) -> Sym | None:
        match symbol:
            case Tup(items) if depth < _DEEPEST and len(items) <= forms.LONGEST_TUPLE:
                found = [self.stored(x, (origin, n), depth + 1) for n, x in enumerate(items)]
                whole = tuple(filter(None, found))
                return Tup(whole) if len(whole) == len(found) else None
            case Tup():
                return Obj(Const(OBJECT), tuple)
            case Letter() | Window():
                return holding(str, origin)
            case Known(_, value):
                return self.sample(value, origin)
            case Instance():
                return forms.form_of(symbol)
            case Packed(form=form):
                return form
            case Obj(_, cls, origins):
                return Obj(Const(OBJECT), cls, origins) if cls else None
        return forms.form_of(symbol) if isinstance(symbol, Num | Long | Arr) else None


def _some(container: Any, items: Inside, depth: int) -> Iterator[tuple[Inside, Any]]:
    """Yields all of a record, and of anything else a sample, the smaller the deeper it lies."""
    cls, size, count = type(container), len(container), _SAMPLES >> depth
    if cls is list and size <= forms.LONGEST_TUPLE and len(set(map(type, container))) > 1:
        yield from ((replace(items, name=n), item) for n, item in enumerate(container))
    elif cls in (list, tuple):
        spread = container[:: size // count + 1]
        yield from ((items, item) for item in (*container[:2], *spread, *container[-2:]))
    elif cls in kinds.DICTS:
        pairs = container.items()
        last = islice(reversed(pairs), count) if size > _SAMPLES else ()
        for key, value in [*islice(pairs, count if size > _SAMPLES else size), *last]:
            name = key if size <= _SAMPLES and type(key) is str else None
            yield from ((items, key), (replace(items, role="value", name=name), value))
    else:
        yield from [(items, item) for item in islice(container, count)]
