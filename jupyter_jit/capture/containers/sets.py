"""Sets and frozen sets."""

from functools import partial

from jupyter_jit.capture import objects, packing, reasons
from jupyter_jit.capture.containers import building, lists
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Known, Obj, Sym, boolean, class_of
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, Value, kinds
from jupyter_jit.ir.objects import ABSENT

# Each operator's function in `operator`, and its method.
_ALGEBRA = {
    "|": ("or_", "union"),
    "&": ("and_", "intersection"),
    "-": ("sub", "difference"),
    "^": ("xor", "symmetric_difference"),
}
_RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _find(tracer: Tracer, members: Obj, key: Sym) -> Value:
    objects.keep_nans(tracer, [key])
    return packing.emit(tracer, "find", [members.value], [key], set=True)


def _contains(tracer: Tracer, members: Obj, key: Sym) -> Sym:
    return boolean(tracer.op("ne", _find(tracer, members, key), ABSENT))


def add(tracer: Tracer, members: Obj, key: Sym, /) -> Sym:
    key = packing.put_in(tracer, Inside(members.origins), key)
    packing.change(tracer, "include", members, _find(tracer, members, key), values=[key])
    return NONE


def _discard(tracer: Tracer, members: Obj, key: Sym, /) -> Sym:
    _find(tracer, members, key)
    return packing.do(tracer, "set.discard", members, key)


def _remove(tracer: Tracer, members: Obj, key: Sym, /) -> Sym:
    tracer.check(tracer.op("ne", _find(tracer, members, key), ABSENT), reasons.NO_KEY)
    return packing.do(tracer, "set.discard", members, key)


def _pop(tracer: Tracer, members: Obj, /) -> Sym:
    found = packing.apply(tracer, "set.pop", members)
    return objects.read_after_effect(tracer, found, Inside(members.origins))


def _copy(tracer: Tracer, members: Obj, /) -> Sym:
    return packing.made(tracer, packing.compute(tracer, "set.copy", members), set, members)


def _partner(tracer: Tracer, members: Obj, other: Sym) -> Obj | None:
    """Returns another set, if the members of the two can be compared without the user's code."""
    if class_of(other) not in kinds.SETS or not (value := objects.held(tracer, other)):
        return None
    packing.require(tracer, packing.emit(tracer, "meets", [members.value, value]))
    if isinstance(other, Known):
        tracer.experience.contents.sample_whole(other.value, tracer.site)
        return Obj(value, frozenset, frozenset([tracer.site]))
    return other if isinstance(other, Obj) else None


def _combine(function: str, tracer: Tracer, a: Obj, other: Sym, /) -> Sym | None:
    b = _partner(tracer, a, other)
    if not (b and a.cls):
        return None
    return packing.made(tracer, packing.compute(tracer, function, a, b), a.cls, a, b)


def _update(function: str, tracer: Tracer, a: Obj, other: Sym, /) -> Sym | None:
    if b := _partner(tracer, a, other):
        packing.pass_on(tracer, Inside(b.origins), Inside(a.origins))
        packing.apply(tracer, function, a, b)
    return b and a


def _take_in(tracer: Tracer, members: Obj, other: Sym, /) -> Sym | None:
    if class_of(other) not in kinds.SETS:
        source = building.additions(tracer, members, other)
        items = building.keys_in(tracer, source) if source else None
        if items is None:
            return None
        _partner(tracer, members, packing.made(tracer, packing.compute(tracer, "set", items), set))
        packing.pass_on(tracer, Inside(items.origins), Inside(members.origins))
        return packing.do(tracer, "set.update", members, items)
    return NONE if _update("set.update", tracer, members, other) else None


def _relate(function: str, tracer: Tracer, a: Obj, other: Sym, /) -> Sym | None:
    b = _partner(tracer, a, other)
    answer = b and packing.compute(tracer, function, a, b)
    return boolean(tracer.emit("unbox", [answer], [BOOL], kind="bool")[0]) if answer else None


def _of_both(cls: type) -> tuple[dict[str, Rule], dict[str, Rule]]:
    """Returns the methods and the operators that change nothing."""
    name = cls.__name__
    methods: dict[str, Rule] = {m: partial(_combine, f"{name}.{m}") for _, m in _ALGEBRA.values()}
    for method in ("issubset", "issuperset", "isdisjoint"):
        methods[method] = partial(_relate, f"{name}.{method}")
    operators: dict[str, Rule] = {"in": _contains}
    operators |= {o: partial(_combine, f"operator:{f}") for o, (f, _) in _ALGEBRA.items()}
    operators |= {o: partial(_relate, f"operator:{f}") for o, f in _RELATIONS.items()}
    return methods, operators


_OF_SETS: dict[str, Rule] = {
    "add": add,
    "discard": _discard,
    "remove": _remove,
    "pop": _pop,
    "clear": lists.plainly("set.clear"),
    "copy": _copy,
    "update": _take_in,
}
METHODS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): rule for cls in kinds.SETS for name, rule in _of_both(cls)[0].items()},
    **{(set, name): rule for name, rule in _OF_SETS.items()},
}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    **{(cls, name): rule for cls in kinds.SETS for name, rule in _of_both(cls)[1].items()},
    **{
        (set, f"{o}="): partial(_update, f"operator:i{f.rstrip('_')}")
        for o, (f, _) in _ALGEBRA.items()
    },
}
