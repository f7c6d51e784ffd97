"""Runs a generator to its end before a call that wants all of its items, such as `sorted`.

The generator may then have side effects. After an exit, Python makes the call on the items that
were gathered, followed by the rest.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from jupyter_jit.capture import forms, objects, packing, reasons
from jupyter_jit.capture.consuming import Aggregate, comes_from_generator
from jupyter_jit.capture.containers import building, counters, lists
from jupyter_jit.capture.frames import CALLED
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    TRANSIENT,
    Keywords,
    Known,
    Method,
    Obj,
    Piped,
    Sym,
    Tup,
    class_of,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.capture.yielding import Pipe, Stage

# A call that keeps no list of its own should not run out of memory for ours.
_MOST_ITEMS = 2**24
# So many numbers below this have a finite sum.
_SUMMABLE = 2.0**990


def _is_key(tracer: Tracer, item: Sym) -> bool:
    return all(
        all(_is_key(tracer, part) for part in option.items)
        if isinstance(option, Tup)
        else isinstance(option, Num) or class_of(option) in (int, str, bytes, type(None))
        for option in forms.options_of(item)
    )


def _is_summable(tracer: Tracer, item: Sym) -> bool:
    is_real = isinstance(item, Num) and item.cls in (int, float)
    if isinstance(item, Num) and item.cls is float:
        packing.require(tracer, tracer.op("lt", tracer.op("abs", item.value), _SUMMABLE))
    return is_real


# The first of these make a list themselves before they look at any item. The others work as the
# items come, so for them there is a test that an item cannot make them stop early.
_Test = Callable[[Tracer, Sym], bool]
_LISTING = (list, tuple, sorted)
_STREAMING: dict[Any, _Test] = {
    **dict.fromkeys((set, frozenset, Counter), _is_key),
    math.fsum: _is_summable,
}


class _Gathering(Aggregate):
    """It is `given` the function and its keywords. The state is the list."""

    test: _Test | None = None

    @staticmethod
    def finisher(rest: Any, given: tuple[Any, Any], items: list[Any]) -> Callable[[], Any]:
        function, keywords = given
        return partial(function, itertools.chain(items, rest), **keywords)

    def receive(self, stop: Callable[[], None], item: Sym) -> None:
        self.take(item)

    def step(self, state: Sym, item: Sym) -> Sym:
        tracer = self.tracer
        assert isinstance(state, Obj)
        if self.test:
            if not self.test(tracer, item):
                raise Restart(self.site)
            is_short = tracer.op("lt", objects.length(tracer, state), _MOST_ITEMS)
            tracer.check(is_short, reasons.MANY_ITEMS)
        tracer.dispatch([item], partial(lists.append, tracer, state))
        return state


class _Counting(_Gathering):
    """The state is a `Counter`, so a key that comes again needs no object."""

    @staticmethod
    def finisher(rest: Any, given: tuple[Any, Any], items: Any) -> Callable[[], Any]:
        return partial(Counter, itertools.chain(items.elements(), rest))

    def step(self, state: Sym, item: Sym) -> Sym:
        assert isinstance(state, Obj)
        if not _is_key(self.tracer, item):
            raise Restart(self.site)
        self.tracer.dispatch([item], partial(counters.tally, self.tracer, state))
        return state


def _calling(finish: Callable[[], Any], given: tuple[Any, Any], _: None) -> Callable[[], Any]:
    function, keywords = given
    return map(partial(function, **keywords), itertools.starmap(finish, [()])).__next__


_CALLING = Pipe("call", _calling, Stage.pass_on)


def gathered(
    tracer: Tracer, callee: Sym, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Obj | None:
    """Returns a list that can take the place of a call's one argument.

    For `list` and `Counter`, it is one of those, and so the result too.
    """
    function = callee.value if isinstance(callee, Known) else None
    test = next((test for each, test in _STREAMING.items() if each is function), None)
    joins = isinstance(callee, Method) and (class_of(callee.receiver), callee.name) == (str, "join")
    takes_all = test or joins or any(function is each for each in _LISTING)
    # If this proves impossible, the call's own rule may still do without side effects.
    site = (tracer.site[0], "gathering"), tracer.site[1]
    if not (takes_all and len(args) == 1 and comes_from_generator(args[0])):
        return None
    is_ruled_out = not tracer.lessons.opaque.isdisjoint([site, tracer.site])
    if is_ruled_out or tracer.path.attempt or (keywords and function is not sorted):
        return None
    if any(type(each) in TRANSIENT for each in keywords.values()):
        return None
    given = Tup((callee, Keywords(tuple(keywords), tuple(keywords.values()))))
    counts = function is Counter
    items = building.new_counter(tracer) if counts else packing.new_list(tracer, ())
    gathering = (_Counting if counts else _Gathering)(tracer, tracer.frame, site, "list", items)
    gathering.given, gathering.test = given, test
    gathering.over(args[0])
    tracer.push(Piped(_CALLING, site, CALLED, given, NONE))
    tracer.path.snapshot = tracer.snapshot(finishing=True, result=items)
    tracer.pop(1)
    return items
