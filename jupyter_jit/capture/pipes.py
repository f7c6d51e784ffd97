"""Iterators that are fed by another: `map`, `filter`, and their kin from `itertools`.

The functions that they apply must have no side effect, since an exit goes back to before the item.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from jupyter_jit.capture import iterators, numbers, opaque, operators, reasons
from jupyter_jit.capture.containers import cursors
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Piped,
    Pushing,
    Range,
    Sym,
    Tup,
    Visiting,
    boolean,
    integer,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.capture.yielding import Pipe, Stage
from jupyter_jit.ir import TRUE, Value, const

_ZERO, _ONE = integer(0), integer(1)
_ENDLESS = Range(const(0), const(2**63 - 1), const(1))


def _value(symbol: Sym) -> Value:
    assert isinstance(symbol, Num)
    return symbol.value


def _applied(stage: Stage, item: Sym) -> Sym:
    return stage.tracer.settings.call(stage.tracer, stage.piped.given, [item], {})


def _map(stage: Stage, item: Sym) -> None:
    with stage.tracer.attempting(stage.piped.site):
        result = _applied(stage, item)
    stage.take(result)


def _map_rows(stage: Stage, row: Sym) -> None:
    tracer = stage.tracer
    if not isinstance(row, Tup):
        raise Restart(stage.piped.site)
    with tracer.attempting(stage.piped.site):
        result = tracer.settings.call(tracer, stage.piped.given, row.items, {})
    stage.take(result)


def _test(stage: Stage, item: Sym) -> tuple[Sym, Value]:
    """Returns the item, and whether it passes."""
    tracer = stage.tracer
    with tracer.attempting(stage.piped.site):
        item = opaque.lasting(tracer, item)
        answer = item if stage.piped.given == NONE else _applied(stage, item)
        return item, _value(tracer.dispatch([answer], partial(operators.truth, tracer)))


def _take_if(stage: Stage, condition: Value, item: Sym) -> None:
    if condition == TRUE:
        return stage.take(item)
    tracer = stage.tracer
    join = Join(tracer)
    with tracer.arm(join.scope.body):
        taken, skipped = tracer.branch(condition)
        with tracer.arm(taken, 0.5):
            stage.take(item)
            join.arrive()
        with tracer.arm(skipped, 0.5):
            join.arrive()
    return join.close()


def _filter(stage: Stage, item: Sym) -> None:
    item, passes = _test(stage, item)
    _take_if(stage, passes, item)


def _filter_false(stage: Stage, item: Sym) -> None:
    item, passes = _test(stage, item)
    _take_if(stage, stage.tracer.op("not", passes), item)


def _drop_while(stage: Stage, item: Sym) -> None:
    """The state is whether an item has failed the test, after which no other is tested."""
    tracer = stage.tracer

    def is_wanted(case: int) -> Sym:
        return boolean(tracer.op("not", _test(stage, item)[1]) if case else TRUE)

    item = opaque.lasting(tracer, item)
    stage.state = tracer.cases([lambda: _value(stage.state)], is_wanted)
    _take_if(stage, _value(stage.state), item)


def _dropping(inner: Any, function: Any, has_failed: bool) -> Any:
    return inner if has_failed else itertools.dropwhile(function, inner)


def _take_while(stage: Stage, item: Sym) -> None:
    item, passes = _test(stage, item)
    stage.end_if(stage.tracer.op("not", passes))
    stage.take(item)


def _advance(stage: Stage) -> Sym:
    """Returns a count, and moves it on."""
    count = stage.state
    with stage.tracer.attempting(stage.piped.site):
        stage.state = operators.binary(stage.tracer, "+", count, stage.piped.given)
    return count


def _accumulate(stage: Stage, item: Sym) -> None:
    """The state is a tuple, which is empty until there is a total."""
    tracer, function = stage.tracer, stage.piped.given

    def added(state: Sym) -> Sym:
        assert isinstance(state, Tup)
        if not state.items:
            return item
        if function == NONE:
            return operators.binary(tracer, "+", state.items[0], item)
        return tracer.settings.call(tracer, function, [*state.items, item], {})

    with tracer.attempting(stage.piped.site):
        item = opaque.lasting(tracer, item)
        total = opaque.lasting(tracer, tracer.dispatch([stage.state], added))
    stage.state = Tup((total,))
    stage.take(total)


def _accumulated(inner: Any, function: Any, state: tuple[Any, ...]) -> Any:
    if not state:
        return itertools.accumulate(inner, function)
    totals = itertools.accumulate(itertools.chain(state, inner), function)
    next(totals)
    return totals


def _end_of_slice(stage: Stage) -> None:
    """The state is how many items have been passed. It asks for none beyond its last."""
    assert isinstance(stage.piped.given, Tup)
    if (stop := stage.piped.given.items[1]) != NONE:
        stage.end_if(stage.tracer.op("le", _value(stop), _value(stage.state)))


def _slice(stage: Stage, item: Sym) -> None:
    assert isinstance(stage.piped.given, Tup)
    op, start, passed = stage.tracer.op, stage.piped.given.items[0], _value(stage.state)
    stage.state = integer(op("add", passed, 1))
    _take_if(stage, TRUE if start == _ZERO else op("le", _value(start), passed), item)
    _end_of_slice(stage)


def _sliced(inner: Any, bounds: tuple[int, int | None], passed: int) -> Any:
    start, stop = bounds
    return itertools.islice(inner, max(start - passed, 0), stop and stop - passed)


def _with_function(cls: Callable[[Any, Any], Any], step: Callable[[Stage, Sym], None]) -> Pipe:
    return Pipe(cls.__name__, lambda inner, function, _: cls(function, inner), step)


APPLYING = {
    "map": _with_function(map, _map),
    "filter": _with_function(filter, _filter),
    "filterfalse": _with_function(itertools.filterfalse, _filter_false),
    "starmap": _with_function(itertools.starmap, _map_rows),
    "dropwhile": Pipe("dropwhile", _dropping, _drop_while),
    "takewhile": _with_function(itertools.takewhile, _take_while),
}
_NUMBERED = Pipe(
    "enumerate",
    lambda inner, _, count: enumerate(inner, count),
    lambda stage, item: stage.take(Tup((_advance(stage), opaque.lasting(stage.tracer, item)))),
)
_COUNT = Pipe(
    "count",
    lambda _, step, count: itertools.count(count, step),
    lambda stage, _: stage.take(_advance(stage)),
)
_ACCUMULATE = Pipe("accumulate", _accumulated, _accumulate)
_SLICE = Pipe("islice", _sliced, _slice, _end_of_slice)


def _piped(tracer: Tracer, pipe: Pipe, iterable: Sym, given: Sym, state: Sym) -> Sym | None:
    if tracer.site in tracer.lessons.opaque:
        return None
    inner: Sym | None = iterable
    if not isinstance(iterable, Pushing):
        inner = iterators.for_loop(tracer, iterable) or cursors.over(tracer, iterable)
    if inner is None or isinstance(getattr(inner, "stream", None), Visiting):
        return None
    return Piped(pipe, tracer.site, inner, given, state)


def applying(name: str, tracer: Tracer, function: Sym, iterable: Sym, /) -> Sym | None:
    if function == NONE and not name.startswith("filter"):
        return None
    state = Num.of(False) if name == "dropwhile" else NONE
    return _piped(tracer, APPLYING[name], iterable, opaque.lasting(tracer, function), state)


def numbered(tracer: Tracer, iterable: Sym, start: Sym) -> Sym | None:
    """`enumerate`, where no counted loop can stand in for it."""
    is_fed = isinstance(iterable, Pushing) and isinstance(start, Num) and start.cls is int
    return _piped(tracer, _NUMBERED, iterable, _ONE, start) if is_fed else None


def _count(tracer: Tracer, start: Sym = _ZERO, step: Sym = _ONE) -> Sym | None:
    if not all(isinstance(each, Num) and each.cls in (int, float) for each in (start, step)):
        return None
    return _piped(tracer, _COUNT, _ENDLESS, step, start)


def _totals(tracer: Tracer, iterable: Sym, func: Sym = NONE) -> Sym | None:
    return _piped(tracer, _ACCUMULATE, iterable, opaque.lasting(tracer, func), Tup(()))


def sliced(tracer: Tracer, iterable: Sym, first: Sym, stop: Sym | None = None, /) -> Sym | None:
    start, stop = (_ZERO, first) if stop is None else (first, stop)
    given = (start,) if stop == NONE else (start, stop)
    bounds = [numbers.index(tracer, each) if isinstance(each, Num) else None for each in given]
    low, high = bounds[0], bounds[-1]
    if low is None or high is None:
        return None
    is_plain = tracer.all(tracer.op("le", 0, low), tracer.op("le", low, high))
    tracer.check(is_plain, reasons.ODD_SLICE)
    limits = Tup((integer(low), stop if stop == NONE else integer(high)))
    return _piped(tracer, _SLICE, iterable, limits, _ZERO)


RULES: dict[Any, Rule] = {
    filter: partial(applying, "filter"),
    **{
        getattr(itertools, name): partial(applying, name)
        for name in APPLYING
        if name in vars(itertools)
    },
    itertools.accumulate: _totals,
    itertools.count: _count,
    itertools.islice: sliced,
}
