"""Tuples, lists and heaps whose items compare by the user's own methods."""

from collections.abc import Callable, Sequence
from typing import Any

from jupyter_jit.capture import calls, forms, objects, operators
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.instances import classes, recipes
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import Obj, Sym, Tup, class_of, integer, walk
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.ir import Value


def _is_simple(item: Sym) -> bool:
    """Whether it is known here if Python would find it identical to another, or else equal."""
    return all(
        all(map(_is_simple, option.items))
        if isinstance(option, Tup)
        else isinstance(option, Num) or class_of(option) is str or classes.is_instance(option)
        for option in forms.options_of(item)
    )


def of_tuples(tracer: Tracer, symbol: str, a: Tup, b: Tup) -> Sym | None:
    """`a < b` and its kin, where an instance has a say, or a method hands on the answer."""
    is_returned = tracer.frame.scope.program.steps[tracer.frame.step + 1].kind == "return"
    is_known = all(map(_is_simple, a.items + b.items))
    has_instances = any(map(classes.is_instance, walk((a, b))))
    if not (is_known and (has_instances or is_returned)) or tracer.site in tracer.lessons.opaque:
        return None
    objects.keep_nans(tracer, [a, b])
    for number in (node for node in walk((a, b)) if isinstance(node, Num)):
        objects.refuse_nan(tracer, number)

    def compared(xs: Sequence[Sym], ys: Sequence[Sym]) -> Sym:
        if not (xs and ys):
            return operators.binary(tracer, symbol, integer(len(xs)), integer(len(ys)))

        def decided() -> Sym:
            if symbol in ("==", "!="):
                return Num.of(symbol == "!=")
            return operators.binary(tracer, symbol, xs[0], ys[0])

        same = truth_of(tracer, tracer.dispatch([xs[0], ys[0]], matching))
        return tracer.cases([lambda: same], lambda n: decided() if n else compared(xs[1:], ys[1:]))

    def matching(x: Sym, y: Sym) -> Sym:
        if not (classes.is_instance(x) and classes.is_instance(y)):
            return operators.binary(tracer, "==", x, y)
        same = truth_of(tracer, operators.identical(tracer, x, y))
        return tracer.cases(
            [lambda: same], lambda n: operators.binary(tracer, "==", x, y) if n else Num.of(True)
        )

    with tracer.attempting(tracer.site):
        return compared(a.items, b.items)


def truth_of(tracer: Tracer, symbol: Sym) -> Value:
    truth = tracer.dispatch([symbol], lambda option: operators.truth(tracer, option))
    assert isinstance(truth, Num)
    return truth.value


def _follow(
    tracer: Tracer, method: str, recipe: Callable[..., Any], items: Obj, *given: Sym
) -> Value | None:
    """Returns the index that a recipe finds, if the user's method would be asked."""
    nodes = walk((objects.expected(tracer, Inside(items.origins)), *given))
    found = (classes.of_form(tracer, node) for node in nodes)
    is_asked = any(cls and cls.member(method).nature == "function" for cls in found)
    if not is_asked or tracer.site in tracer.lessons.opaque:
        return None
    function = tracer.inputs.function(
        tracer.assumptions.read(tracer.assumptions.constant(recipe), "")
    )
    with tracer.attempting(tracer.site):
        index = calls.native(tracer, function, [items, *given], {})
    if not isinstance(index, Num):
        raise Restart(tracer.site)
    return index.value


def place_for(tracer: Tracer, heap: Obj, item: Sym) -> Value | None:
    return _follow(tracer, "__lt__", recipes.place_for, heap, item)


def place_for_last(tracer: Tracer, heap: Obj) -> Value | None:
    return _follow(tracer, "__lt__", recipes.place_for_last, heap)


def position(tracer: Tracer, items: Obj, wanted: Sym) -> Value | None:
    if not classes.is_instance(wanted):
        return None
    return _follow(tracer, "__eq__", recipes.position, items, wanted)
