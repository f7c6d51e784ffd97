"""The steps that fill a display, a comprehension or the arguments of a call with `*`."""

from collections.abc import Sequence

from jupyter_jit.capture import aggregates, containers, opaque, reasons, unpacking
from jupyter_jit.capture.symbols import NONE, Keywords, Lst, Obj, Sym, Tup, class_of
from jupyter_jit.capture.tracer import Stop, Tracer

_ADDING = {
    "append": "{0}.append({1})",
    "add": "{0}.add({1})",
    "__setitem__": "{0}[{1}] = {2}",
    "extend": "{0}.extend([*{1}])",
    "update": "{0}.update({1})",
}


def all_lasting(tracer: Tracer, symbols: Sequence[Sym]) -> tuple[Sym, ...]:
    return tuple(opaque.lasting(tracer, symbol) for symbol in symbols)


def to_tuple(tracer: Tracer, _: None, items: Sym) -> Sym:
    if isinstance(items, Lst):
        return Tup(items.items)
    return opaque.perform(tracer, "(*{0},)", [items], reasons.python_call("`*`"), harmless=True)


def add_to(tracer: Tracer, arg: tuple[str, int, int], *values: Sym) -> Sym:
    method, depth, _ = arg
    collection, first = tracer.frame.stack[-depth], values[0]
    if aggregate := aggregates.behind(collection):
        aggregate.take(first)
        return NONE
    if type(collection) is Lst and (method == "append" or isinstance(first, Tup | Lst)):
        added = first.items if method != "append" and isinstance(first, Tup | Lst) else values
        tracer.frame.stack[-depth] = Lst(collection.items + all_lasting(tracer, added))
        return NONE
    if method == "merge" and (keywords := unpacking.merged(tracer, collection, first)):
        tracer.frame.stack[-depth] = keywords
        return NONE
    is_called_next = tracer.frame.scope.program.steps[tracer.frame.step + 1].kind == "call_unpacked"
    if method == "merge" and is_called_next and collection == Keywords((), ()):
        # The opaque call unpacks it, with the same errors.
        tracer.frame.stack[-depth] = first
        return NONE
    if method not in _ADDING or (method == "update" and class_of(collection) is not set):
        raise Stop(reasons.unsupported("`**` or `*` in a call or a display"))
    collection = tracer.frame.stack[-depth] = opaque.lasting(tracer, collection)

    def add(*narrowed: Sym) -> Sym:
        if method == "__setitem__":
            done = containers.operate(tracer, "[]=", collection, *narrowed)
        else:
            done = containers.call_method(tracer, collection, method, narrowed, {})
        harmless = (method == "append" and isinstance(collection, Obj)) or None
        operands, reason = [collection, *narrowed], reasons.python_call("adding an item")
        return done or opaque.perform(tracer, _ADDING[method], operands, reason, harmless=harmless)

    return tracer.dispatch(values, add)
