"""Calls that make one value of many: `sum`, `min`, `max`, `any`, `all` and their kin."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from jupyter_jit.capture import (
    arrays,
    forms,
    instances,
    iterators,
    numbers,
    objects,
    opaque,
    operators,
    reasons,
    totals,
    variables,
)
from jupyter_jit.capture.consuming import Aggregate
from jupyter_jit.capture.containers import building, combining, ordering
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.frames import Frame
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    ANYTHING,
    NONE,
    UNBOUND,
    Counted,
    Cursor,
    Known,
    Lst,
    Obj,
    Pushing,
    Site,
    Small,
    Sym,
    Tup,
    boolean,
    class_of,
    known,
    walk,
)
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
from jupyter_jit.ir import TRUE, Const, Value


class _Extreme(Aggregate):
    """The state is None until there is an item. With a `key`, it is an item and its key."""

    beats: str
    default: Sym | None = None
    key: Sym = NONE

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        tracer = self.tracer
        item = key = opaque.lasting(tracer, item)
        if self.key != NONE:
            key = opaque.lasting(tracer, tracer.settings.call(tracer, self.key, [item], {}))
        key = variables.not_none(tracer, key)
        item = key if self.key == NONE else Tup((item, key))
        self.take(item)

    def step(self, state: Sym, item: Sym) -> Sym:
        def better(best: Sym) -> Sym:
            if best == NONE:
                return item
            wins = _beats(self.tracer, self.beats, self._part(item, 1), self._part(best, 1))
            return forms.choose(self.tracer, wins, *self.tracer.ledger.real((item, best)))

        if not all(map(_is_ordered, forms.options_of(self._part(item, 1)))):
            raise Restart(self.site)
        return self.tracer.dispatch([state], better)

    def _part(self, state: Sym, number: int) -> Sym:
        return state.items[number] if self.key != NONE and isinstance(state, Tup) else state

    def result(self, state: Sym) -> Sym:
        if (default := self.default) is None:
            state = variables.without(self.tracer, state, NONE, reasons.EMPTY)
            return self._part(state, 0)
        return self.tracer.dispatch(
            [state], lambda best: default if best == NONE else self._part(best, 0)
        )


def _are_real(symbols: Sequence[Sym]) -> bool:
    options = (option for symbol in symbols for option in forms.options_of(symbol))
    return all(isinstance(option, Num) and option.type.kind != "c" for option in options)


def _is_ordered(symbol: Sym) -> bool:
    is_sequence = class_of(symbol) in (tuple, list, str)
    return _are_real([symbol]) or is_sequence or instances.is_instance(symbol)


def _beats(tracer: Tracer, operator: str, candidate: Sym, best: Sym) -> Value:
    def compare(x: Sym, y: Sym) -> Sym:
        if isinstance(x, Num) and isinstance(y, Num):
            result = numbers.binary(tracer, operator, x, y)
            holds = result.value if result else None
        elif any(map(instances.is_instance, walk((x, y)))):
            holds = instances.truth_of(tracer, operators.binary(tracer, operator, x, y))
        else:
            holds = ordering.is_in_order(tracer, operator, x, y)
        if holds is None:
            raise Stop(reasons.unsupported(f"`{operator}` on these kinds of value"))
        return boolean(holds)

    return _value(tracer.dispatch([candidate, best], compare))


def _better(tracer: Tracer, operator: str, best: Sym, candidate: Sym) -> Sym:
    return forms.choose(tracer, _beats(tracer, operator, candidate, best), candidate, best)


class _First(Aggregate):
    """`next`, of an iterator that is then dropped. The state is a tuple of what it has found."""

    def step(self, state: Sym, item: Sym) -> Sym:
        return Tup((opaque.lasting(self.tracer, item),))

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        found, self.tracer.block = self.tracer.branch(TRUE)
        with self.tracer.arm(found):
            self.take(item)
            stop()

    def result(self, state: Sym) -> Sym:
        assert isinstance(state, Tup)
        if not state.items:
            raise Stop(reasons.NO_NEXT)
        return state.items[0]


def _value(symbol: Sym) -> Value:
    assert isinstance(symbol, Num)
    return symbol.value


class _Search(Aggregate):
    """`any` if it `seeks` a true item, and `all` if a false one."""

    seeks: bool

    def step(self, state: Sym, item: Sym) -> Sym:
        truth = self.tracer.dispatch([item], partial(operators.truth, self.tracer))
        return boolean(self.tracer.op("or" if self.seeks else "and", _value(state), _value(truth)))

    def offer(self, item: Sym, stop: Callable[[], None]) -> None:
        tracer, self._is_reached = self.tracer, True
        truth = _value(self.step(Num.of(not self.seeks), item))
        found = truth if self.seeks else tracer.op("not", truth)
        if not isinstance(found, Const) or found.value:
            taken, tracer.block = tracer.branch(found)
            with tracer.arm(taken, 0.0):
                self.take(Num.of(self.seeks))
                stop()


def _finish_search(rest: Any, function: Any, _: bool) -> Callable[[], Any]:
    return partial(function, rest)


def _finish_extreme(rest: Any, given: tuple[Any, Any], best: Any) -> Callable[[], Any]:
    function, default = given
    keywords = {} if default is UNBOUND.value else {"default": default}
    return partial(function, rest if best is None else itertools.chain([best], rest), **keywords)


def _begin(
    tracer: Tracer, function: Any, caller: Frame, site: Site, given: Sym | None, key: Sym = NONE
) -> Aggregate:
    """`given` is the start of a sum, or the default of an extreme."""
    call = tracer, caller, site, function.__name__
    if function in (sum, math.prod):
        return totals.begin(function, *call[:3], given)
    if function in (any, all):
        search = _Search(*call, Num.of(function is all))
        search.seeks, search.given = function is any, known(function)
        search.finisher = _finish_search
        return search
    extreme = _Extreme(*call, NONE)
    extreme.beats, extreme.default = _BEATS[function], given
    extreme.key, extreme.given = key, Tup((known(function), given or UNBOUND))
    extreme.finisher = _finish_extreme if key == NONE else None
    return extreme


def _source(tracer: Tracer, iterable: Sym, *, needs_reals: bool) -> Sym | Sequence[Sym] | None:
    """Returns the items themselves if they are few, and else what gives them."""
    iterable = instances.items_of(tracer, iterable) or iterable
    if isinstance(iterable, Tup | Lst):
        return iterable.items
    iterable = instances.iterator(tracer, iterable) or iterable
    iterable = building.in_order(tracer, iterable) or iterable
    if isinstance(iterable, Cursor):
        return iterable
    if isinstance(iterable, Obj):
        form = objects.expected(tracer, Inside(iterable.origins))
        options = forms.options_of(form or ANYTHING)
        if needs_reals and not _are_real([x for x in options if not instances.is_instance(x)]):
            return None
    if isinstance(iterable, Small) and (items := arrays.few_items(tracer, iterable)):
        return items
    return iterable if isinstance(iterable, Pushing) else iterators.for_loop(tracer, iterable)


def _aggregate(
    tracer: Tracer, function: Any, iterable: Sym, given: Sym | None = None, key: Sym = NONE
) -> Sym | None:
    if running := behind(iterable):
        return running.finish()
    is_simple = given is None or isinstance(given, Num) or given == NONE
    if tracer.site in tracer.lessons.opaque or not (is_simple or instances.is_instance(given)):
        return None
    source = _source(tracer, iterable, needs_reals=function not in _BEATS)
    if source is None:
        return None
    return _begin(tracer, function, tracer.frame, tracer.site, given, key).over(source)


def take_over_comprehension(tracer: Tracer) -> None:
    """At a loop's header: if it fills a list for one of these calls, stands in for the list."""
    frames, frame = tracer.path.frames, tracer.frame
    program = frame.scope.program
    is_counted = program.steps[frame.step].kind == "for_next" and isinstance(
        frame.stack[-1], Counted
    )
    if not is_counted or frame.stack[-2:-1] != [Lst(())]:
        return
    step, dropped = program.after_comprehension(frame.step)
    caller, below = frame, frame.stack[: -2 - dropped]
    if program.code.co_name == "<listcomp>" and frames[1:]:
        caller, below, step = frames[-2], frames[-2].stack, frames[-2].step + 1
    # A site apart from the call's, which can still go over the list if this proves impossible.
    site = (caller.scope.program.key, "without a list"), step
    kind, arg, _ = caller.scope.program.steps[step]
    if (kind, arg) != ("call", (1, ())) or site in tracer.lessons.opaque:
        return
    for function in RULES:
        if below[-1:] == [known(function)]:
            frame.stack[-2] = Known(Aggregate, _begin(tracer, function, caller, site, None))


def behind(symbol: Sym) -> Aggregate | None:
    """Returns the call that stands in for a comprehension's list."""
    return symbol.value if isinstance(symbol, Known) and symbol.cls is Aggregate else None


def _extreme(function: Any) -> Rule:
    def rule(
        tracer: Tracer, first: Sym, /, *others: Sym, default: Sym | None = None, key: Sym = NONE
    ) -> Sym | None:
        if not others:
            return _aggregate(tracer, function, first, default, key)
        if default:
            return None
        if key != NONE:
            return _aggregate(tracer, function, Tup((first, *others)), key=key)
        candidates = [variables.not_none(tracer, each) for each in (first, *others)]
        if _are_real(candidates):
            return reduce(partial(_better, tracer, _BEATS[function]), candidates)
        return _aggregate(tracer, function, Tup(tuple(candidates)))

    return rule


def _sum(tracer: Tracer, iterable: Sym, /, start: Sym | None = None) -> Sym | None:
    return _aggregate(tracer, sum, iterable, start)


def _prod(tracer: Tracer, iterable: Sym, /, *, start: Sym | None = None) -> Sym | None:
    return _aggregate(tracer, math.prod, iterable, start)


def reduce_(tracer: Tracer, function: Sym, iterable: Sym, /, *initial: Sym) -> Sym | None:
    is_possible = tracer.site not in tracer.lessons.opaque and len(initial) < 2
    source = _source(tracer, iterable, needs_reals=False) if is_possible else None
    if source is None:
        return None
    function, *start = (opaque.lasting(tracer, each) for each in (function, *initial))
    reduction = totals.Reduction(tracer, tracer.frame, tracer.site, "reduce", Tup(tuple(start)))
    reduction.given = function
    return reduction.over(source)


def next_(tracer: Tracer, iterator: Sym, default: Sym | None = None, /) -> Sym | None:
    default = default and opaque.lasting(tracer, default)
    if not isinstance(iterator, Pushing):
        return combining.next_of(tracer, iterator, default)
    if tracer.site in tracer.lessons.opaque:
        return None
    state = Tup((default,) if default else ())
    return _First(tracer, tracer.frame, tracer.site, "next", state).over(iterator)


_BEATS = {min: "<", max: ">"}
RULES: dict[Any, Rule] = {
    sum: _sum,
    math.prod: _prod,
    any: lambda tracer, iterable, /: _aggregate(tracer, any, iterable),
    all: lambda tracer, iterable, /: _aggregate(tracer, all, iterable),
    min: _extreme(min),
    max: _extreme(max),
}
