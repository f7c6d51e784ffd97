"""Private lists of numbers, or of tuples of numbers, whose items are no objects.

A region is first captured with real lists. If `escapes.py` finds private ones, it is captured once
more, and their operations then have attrs["record"], the shape of every item.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from jupyter_jit.capture import escapes, forms, reasons
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Obj, Sym, Tup, leaves, walk
from jupyter_jit.capture.tracer import Afresh, Tracer
from jupyter_jit.ir import Value, kinds
from jupyter_jit.ir.objects import Shape

_WORDS = (bool, int, float, np.int64, np.float64)
# The bet that no such list gets a NaN, whose identity matters, or is long when it is sorted.
WAGER = ("", 0), "unboxed"


def _shape(form: Sym | None) -> Shape | None:
    if isinstance(form, Num) and form.cls in _WORDS:
        return kinds.kind_of_class(form.cls)
    items = [_shape(x) for x in form.items if isinstance(x, Num)] if isinstance(form, Tup) else []
    is_flat = isinstance(form, Tup) and 0 < len(items) == len(form.items) and all(items)
    return ("tuple", *items) if is_flat else None


def form_in(tracer: Tracer, items: Obj) -> Sym | None:
    """Returns the form of all items of a list, if it is unboxed."""
    if items.cls is not list:
        return None
    tracer.lists.append(items)
    return next(filter(None, map(tracer.lessons.unboxed.get, items.origins)), None)


def attrs(tracer: Tracer, items: Obj, *stored: Sym) -> dict[str, Any]:
    """Returns the attributes of an operation on a list, which stores these symbols in it."""
    form = form_in(tracer, items)
    if form is None:
        return {}
    if any(forms.form_of(symbol) != form for symbol in stored):
        _give_up(tracer)
    for number in (node for node in walk(stored) if isinstance(node, Num) and node.type.is_float):
        if number.constant != number.constant:
            _give_up(tracer)
        if number.constant is None:
            tracer.check(tracer.op("eq", number.value, number.value), reasons.NAN_IDENTITY)
            tracer.out.bets[len(tracer.out.causes) - 1] = WAGER
    return {"record": _shape(form)}


def _give_up(tracer: Tracer) -> None:
    tracer.experience.lost.add(WAGER)
    raise Afresh


def fetch(tracer: Tracer, items: Obj, index: Value) -> Sym | None:
    """Returns an item, if the list is unboxed."""
    form = form_in(tracer, items)
    if form is None:
        return None
    operands, record = [items.value, index], _shape(form)
    found = (
        tracer.emit("fetch", operands, [blank.type], record=record, field=field)[0]
        for field, blank in enumerate(leaves(form))
    )
    return forms.build(form, found)


def is_settled(tracer: Tracer) -> bool:
    """After a pass that needs no other: whether it has unboxed just the lists that can be."""
    settings, lessons = tracer.settings, tracer.lessons
    if settings.for_gpu or settings.complete or WAGER in tracer.experience.lost or not tracer.lists:
        return True
    wanted: dict[Hashable, Sym] = {}
    for family in escapes.private_families(tracer.out.function, tracer.lists):
        origins = frozenset(each for each in family if not isinstance(each, Value))
        form = tracer.experience.contents.of(Inside(origins))
        if form and (shape := _shape(form)):
            wanted |= dict.fromkeys(origins, form)
            tracer.out.unboxed |= {each: shape for each in family if isinstance(each, Value)}
    if lessons.unboxed and wanted != lessons.unboxed:
        _give_up(tracer)
    was, lessons.unboxed = lessons.unboxed, wanted
    return was == wanted
