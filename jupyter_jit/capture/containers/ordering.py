"""Comparing sequences and text, sorting, `heapq` and `bisect`."""

import bisect
import heapq
from contextlib import nullcontext
from functools import partial
from typing import Any

from jupyter_jit.capture import calls, instances, numbers, objects, packing, unboxed
from jupyter_jit.capture.containers import building, lists
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Lst,
    Obj,
    Row,
    Slice,
    Sym,
    Tup,
    boolean,
    class_of,
    integer,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value

_FALSE, _ZERO = Num.of(False), integer(0)
_ORDERED = (list, tuple, str, bytes)
# How each operator tests what `compare` gives: an operation, and whether zero is on its left.
_TESTS = {"<": ("lt", False), "<=": ("le", False), ">": ("lt", True), ">=": ("le", True)}


def _copy_of(symbol: Sym) -> Sym:
    return Lst(symbol.items) if isinstance(symbol, Row) else symbol


def _equality(operator: str, tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    if class_of(a) is not class_of(b):
        return None
    objects.keep_nans(tracer, [a, b])
    same = _item_by_item(tracer, "==", a, b)
    if same is None:
        a, b = (b, a) if isinstance(b, Obj) else (a, b)
        found = packing.emit(tracer, "matches", [packing.box(tracer, _copy_of(a))], [_copy_of(b)])
        same = tracer.op("eq", found, 1)
    return boolean(same if operator == "==" else tracer.op("not", same))


def is_in_order(tracer: Tracer, operator: str, a: Sym, b: Sym) -> Value | None:
    """`bool(a < b)` and its kin, for two sequences or texts."""
    if class_of(a) is not class_of(b) or class_of(a) not in _ORDERED:
        return None
    objects.keep_nans(tracer, [a, b])
    if found := _item_by_item(tracer, operator, a, b):
        return found
    order, (test, is_mirrored) = _order(tracer, a, b), _TESTS[operator]
    return tracer.op(test, *((0, order) if is_mirrored else (order, 0)))


def _order(tracer: Tracer, a: Sym, b: Sym) -> Value:
    return packing.emit(tracer, "compare", [packing.box(tracer, _copy_of(x)) for x in (a, b)])


def _inequality(operator: str, tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    """Sequences give what their items do, which may be a NumPy bool, so only the truth is known."""
    following = tracer.frame.scope.program.steps[tracer.frame.step + 1]
    if class_of(a) in (list, tuple) and following.kind not in ("truth", "branch"):
        return None
    holds = is_in_order(tracer, operator, a, b)
    return boolean(holds) if holds else None


def _item_by_item(tracer: Tracer, operator: str, a: Sym, b: Sym) -> Value | None:
    """Compares two short sequences of real numbers."""
    if not (isinstance(a, Tup | Lst) and isinstance(b, Tup | Lst)):
        return None
    reals = [x for x in a.items + b.items if isinstance(x, Num) and x.type.kind != "c"]
    if len(reals) < len(a.items + b.items):
        return None
    for number in reals:
        objects.refuse_nan(tracer, number)
    lengths = [(integer(len(a.items)), integer(len(b.items)))]
    pairs = [*zip(reals[: len(a.items)], reals[len(a.items) :], strict=False), *lengths]
    answer = None
    for x, y in reversed(pairs):
        holds, same = (numbers.binary(tracer, each, x, y) for each in (operator, "=="))
        if not (holds and same):
            return None
        answer = tracer.op("select", same.value, answer, holds.value) if answer else holds.value
    return answer


def in_sorted_order(tracer: Tracer, source: Sym, key: Sym, reverse: Sym) -> Obj | None:
    is_flag = isinstance(reverse, Num) and reverse.cls is bool
    is_list = isinstance(source, Obj) and source.cls is list
    items = source if is_list else building.as_list(tracer, source) if is_flag else None
    if not (isinstance(items, Obj) and isinstance(reverse, Num) and is_flag):
        return None
    keys = items
    if key != NONE:
        keys = packing.made(tracer, packing.new_list(tracer, ()).value, object)

        def take(item: Sym) -> Sym:
            return lists.append(tracer, keys, calls.call(tracer, key, [item], {}))

        if not building.fill(tracer, items, take):
            return None
    attrs = unboxed.attrs(tracer, items)
    made = packing.emit(tracer, "sorted", [items.value, keys.value, reverse.value], **attrs)
    return packing.made(tracer, made, list, items)


def _sort(tracer: Tracer, items: Obj, /, *, key: Sym = NONE, reverse: Sym = _FALSE) -> Sym | None:
    source = items if key == NONE else building.as_list(tracer, items)
    assert source
    with nullcontext() if key == NONE else objects.hiding(tracer, items):
        ordered = in_sorted_order(tracer, source, key, reverse)
    if ordered:
        packing.apply(tracer, "operator:setitem", items, Slice(NONE, NONE, NONE), ordered)
    return NONE if ordered else None


def _as_list(tracer: Tracer, symbol: Sym) -> Obj | None:
    return lists.as_object(tracer, symbol) if class_of(symbol) is list else None


def _heappush(tracer: Tracer, heap: Sym, item: Sym, /) -> Sym | None:
    if items := _as_list(tracer, heap):
        new = packing.put_in(tracer, Inside(items.origins), item)
        if place := instances.place_for(tracer, items, new):
            packing.change(tracer, "heap_push_to", items, place, values=[new])
        else:
            packing.change(tracer, "heap_push", items, values=[new])
    return NONE if items else None


def _heappop(tracer: Tracer, heap: Sym, /) -> Sym | None:
    items = _as_list(tracer, heap)
    if items and (place := instances.place_for_last(tracer, items)):
        return lists.take(tracer, "heap_pop_to", items, place)
    return items and lists.take(tracer, "heap_pop", items)


def _heapreplace(tracer: Tracer, heap: Sym, item: Sym, /) -> Sym | None:
    items = _as_list(tracer, heap)
    if items is None:
        return None
    new = packing.put_in(tracer, Inside(items.origins), item)
    return lists.take(tracer, "heap_replace", items, values=[new])


def _heappushpop(tracer: Tracer, heap: Sym, item: Sym, /) -> Sym | None:
    items = _as_list(tracer, heap)
    if items is None:
        return None
    new = packing.put_in(tracer, Inside(items.origins), item)

    def is_beaten(is_empty: int) -> Sym:
        if is_empty:
            return _FALSE
        first = objects.get_item(tracer, items, _ZERO)
        assert first
        return tracer.dispatch([first, new], partial(_is_less, tracer))

    beaten = tracer.cases([lambda: tracer.op("ne", objects.length(tracer, items), 0)], is_beaten)
    assert isinstance(beaten, Num)
    return tracer.cases(
        [lambda: beaten.value],
        lambda n: new if n else lists.take(tracer, "heap_replace", items, values=[new]),
    )


def _is_less(tracer: Tracer, a: Sym, b: Sym) -> Sym:
    """`bool(a < b)`."""
    objects.keep_nans(tracer, [a, b])
    holds = _item_by_item(tracer, "<", Tup((a,)), Tup((b,))) or is_in_order(tracer, "<", a, b)
    return boolean(holds or tracer.op("lt", _order(tracer, a, b), 0))


def _heapify(tracer: Tracer, heap: Sym, /) -> Sym | None:
    """It works on a copy, since a comparison may raise when some items have moved."""
    items = _as_list(tracer, heap)
    if items is None:
        return None
    packing.require(tracer, packing.emit(tracer, "is_plain", [items.value]))
    copy = packing.made(tracer, packing.compute(tracer, "list.copy", items), list)
    packing.apply(tracer, "heapq:heapify", copy)
    return packing.do(tracer, "operator:setitem", items, Slice(NONE, NONE, NONE), copy)


def _bisect(
    right: bool, tracer: Tracer, a: Sym, x: Sym, lo: Sym = _ZERO, hi: Sym = NONE
) -> Sym | None:
    if class_of(a) not in (list, tuple):
        return None
    items = lists.as_object(tracer, a)
    size = objects.length(tracer, items)
    start, stop = lists.as_index(tracer, lo), size if hi == NONE else lists.as_index(tracer, hi)
    if not (start and stop):
        return None
    in_range = (tracer.op("le", 0, start), tracer.op("le", 0, stop), tracer.op("le", stop, size))
    packing.require(tracer, tracer.all(*in_range))
    operands = [items.value, packing.box(tracer, x), start, stop]
    return integer(packing.emit(tracer, "bisect", operands, right=right, tuple=items.cls is tuple))


def _insort(right: bool, tracer: Tracer, a: Sym, x: Sym) -> Sym | None:
    items = _as_list(tracer, a)
    if items is None:
        return None
    new = Obj(packing.box(tracer, packing.put_in(tracer, Inside(items.origins), x)))
    position = _bisect(right, tracer, items, new)
    return position and lists.insert(tracer, items, position, new)


FUNCTIONS: dict[Any, Rule] = {
    heapq.heappush: _heappush,
    heapq.heappop: _heappop,
    heapq.heapreplace: _heapreplace,
    heapq.heappushpop: _heappushpop,
    heapq.heapify: _heapify,
    bisect.bisect_left: partial(_bisect, False),
    bisect.bisect_right: partial(_bisect, True),
    bisect.insort_left: partial(_insort, False),
    bisect.insort_right: partial(_insort, True),
}
METHODS: dict[tuple[type | None, str], Rule] = {(list, "sort"): _sort}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): partial(_equality, name) for cls in _ORDERED for name in ("==", "!=")},
    **{(cls, name): partial(_inequality, name) for cls in _ORDERED for name in _TESTS},
}
