"""Deques, through their own methods."""

from collections import deque
from functools import partial

from jupyter_jit.capture import objects, packing
from jupyter_jit.capture.containers import lists
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Obj, Sym, integer
from jupyter_jit.capture.tracer import Tracer

_ONE = integer(1)


def _method(name: str) -> str:
    return f"collections:deque.{name}"


def _add(name: str, tracer: Tracer, queue: Obj, value: Sym, /) -> Sym:
    packing.apply(
        tracer, _method(name), queue, packing.put_in(tracer, Inside(queue.origins), value)
    )
    return NONE


def _take(name: str, tracer: Tracer, queue: Obj, /) -> Sym:
    found = packing.apply(tracer, _method(name), queue)
    return objects.read_after_effect(tracer, found, Inside(queue.origins))


def _rotate(tracer: Tracer, queue: Obj, steps: Sym = _ONE, /) -> Sym | None:
    if count := lists.as_index(tracer, steps):
        packing.apply(tracer, _method("rotate"), queue, integer(count))
    return NONE if count else None


def _get(tracer: Tracer, queue: Obj, key: Sym) -> Sym | None:
    index = lists.as_index(tracer, key)
    found = index and packing.compute(tracer, "operator:getitem", queue, integer(index))
    return objects.read(tracer, found, Inside(queue.origins)) if found else None


def _set(tracer: Tracer, queue: Obj, key: Sym, value: Sym) -> Sym | None:
    if index := lists.as_index(tracer, key):
        value = packing.put_in(tracer, Inside(queue.origins), value)
        packing.apply(tracer, "operator:setitem", queue, integer(index), value)
    return NONE if index else None


METHODS: dict[tuple[type | None, str], Rule] = {
    **{(deque, name): partial(_add, name) for name in ("append", "appendleft")},
    **{(deque, name): partial(lists.extend, _method(name)) for name in ("extend", "extendleft")},
    **{(deque, name): partial(_take, name) for name in ("pop", "popleft")},
    **{(deque, name): lists.plainly(_method(name)) for name in ("clear", "reverse")},
    (deque, "rotate"): _rotate,
}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    (deque, "[]"): _get,
    (deque, "[]="): _set,
    (deque, "in"): lists.goes_through,
}
