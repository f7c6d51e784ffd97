"""Dictionaries, `defaultdict` and `Counter`, under any key.

A plain dictionary that is only ever given literal keys is not here: its entries are places.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from jupyter_jit.capture import instances, objects, opaque, packing, reasons
from jupyter_jit.capture.containers import lists
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Known, Lst, Obj, Ref, Sym, View, boolean, integer
from jupyter_jit.capture.tracer import Afresh, Tracer
from jupyter_jit.ir import OBJECT
from jupyter_jit.ir.objects import ABSENT, FACTORIES


def as_table(tracer: Tracer, symbol: Sym) -> Sym:
    """Starts again, if need be, so that a dictionary is held as an object."""
    tables = tracer.experience.tables
    if isinstance(symbol, Ref) and symbol.cls is dict and symbol.source.path not in {"", *tables}:
        tables.add(symbol.source.path)
        raise Afresh
    return symbol


def keep_apart(tracer: Tracer, table: Obj, *, is_written: bool) -> None:
    """Exits if this is a dictionary some of whose entries native code holds in registers."""
    if table.cls is dict and table.value not in tracer.made:
        homes = tracer.inputs.homes(only_written=not is_written)
        packing.require(tracer, tracer.op("not", tracer.op("among", table.value, homes)))


def values_of(table: Obj, key: Sym = NONE) -> Inside:
    is_name = isinstance(key, Known) and key.cls is str
    return Inside(table.origins, "value", key.value if isinstance(key, Known) and is_name else None)


class Lookup:
    """One key, looked for in one dictionary."""

    def __init__(self, tracer: Tracer, table: Obj, key: Sym, *, is_written: bool) -> None:
        objects.keep_nans(tracer, [key])
        keep_apart(tracer, table, is_written=is_written)
        self.tracer, self.table, self.key = tracer, table, key
        self.values = values_of(table, key)
        self.slot = packing.emit(tracer, "find", [table.value], [key])
        self.is_there = tracer.op("ne", self.slot, ABSENT)

    def read(self) -> Sym:
        found = self.tracer.op("entry", self.table.value, self.slot)
        return objects.read(self.tracer, found, self.values)

    def store(self, value: Sym) -> Sym:
        """Returns the value as it was stored."""
        tracer = self.tracer
        key = packing.put_in(tracer, Inside(self.table.origins), self.key)
        value = packing.put_in(tracer, self.values, value)
        packing.change(tracer, "set_entry", self.table, self.slot, values=[key, value])
        return value

    def remove(self) -> Sym:
        found = self.read()
        packing.apply(self.tracer, "dict.pop", self.table, self.key)
        return found

    def either(self, present: Callable[[], Sym], absent: Callable[[], Sym] | None) -> Sym:
        if absent is None:
            self.tracer.check(self.is_there, reasons.NO_KEY)
            return present()
        return self.tracer.cases([lambda: self.is_there], lambda n: (present, absent)[n]())


def _get_item(tracer: Tracer, table: Obj, key: Sym) -> Sym:
    lookup = Lookup(tracer, table, key, is_written=False)

    def default() -> Sym:
        if value := _from_own_factory(tracer, table):
            return lookup.store(value)
        if (tracer.site, reasons.OWN_DEFAULT.kind) in tracer.experience.lost:
            reason = reasons.python_call("making a default")
            return opaque.perform(tracer, "{0}[{1}]", [table, key], reason)
        (made,) = tracer.exiting("default", reasons.OWN_DEFAULT, [table.value], [OBJECT])
        tracer.out.bets[len(tracer.out.causes) - 1] = tracer.site, reasons.OWN_DEFAULT.kind
        return lookup.store(objects.read(tracer, made, lookup.values))

    missing: dict[type | None, Callable[[], Sym]] = {
        defaultdict: default,
        Counter: lambda: integer(0),
    }
    return lookup.either(lookup.read, missing.get(table.cls))


def _from_own_factory(tracer: Tracer, table: Obj) -> Sym | None:
    """Inlines the factory of a `defaultdict` that was there on entry, unless `default` calls it."""
    assumptions, source = tracer.assumptions, tracer.inputs.origins.get(table.value)
    if source is None or tracer.site in tracer.lessons.opaque:
        return None
    factory = assumptions.read(f"{source}.default_factory", f"{source.path}.default_factory")
    if any(assumptions.example(factory) is each for each in (*FACTORIES, None)):
        return None
    assumptions.watch(factory)
    with tracer.attempting(tracer.site):
        return tracer.settings.call(tracer, tracer.inputs.lift(factory), [], {})


def set_item(tracer: Tracer, table: Obj, key: Sym, value: Sym) -> Sym:
    value = packing.put_in(tracer, values_of(table, key), instances.hand_over(tracer, value))
    Lookup(tracer, table, key, is_written=True).store(value)
    return NONE


def _contains(tracer: Tracer, table: Obj, key: Sym) -> Sym:
    return boolean(Lookup(tracer, table, key, is_written=False).is_there)


def _view_contains(tracer: Tracer, view: View, key: Sym) -> Sym | None:
    if view.name != "values":
        return _contains(tracer, view.table, key) if view.name == "keys" else None
    return lists.goes_through(tracer, view, key)


def _get(tracer: Tracer, table: Obj, key: Sym, default: Sym = NONE, /) -> Sym:
    lookup = Lookup(tracer, table, key, is_written=False)
    return lookup.either(lookup.read, lambda: _as_option(tracer, default))


def _as_option(tracer: Tracer, default: Sym) -> Sym:
    """A list that is written out has to be one with the lists that the dictionary holds."""
    return opaque.create(tracer, default) if type(default) is Lst else default


def _setdefault(tracer: Tracer, table: Obj, key: Sym, default: Sym = NONE, /) -> Sym:
    lookup = Lookup(tracer, table, key, is_written=True)
    return lookup.either(lookup.read, lambda: lookup.store(default))


def _pop(tracer: Tracer, table: Obj, key: Sym, default: Sym | None = None, /) -> Sym:
    lookup = Lookup(tracer, table, key, is_written=True)
    return lookup.either(lookup.remove, partial(_as_option, tracer, default) if default else None)


def _delete(tracer: Tracer, table: Obj, key: Sym) -> Sym:
    tracer.check(Lookup(tracer, table, key, is_written=True).is_there, reasons.NO_KEY)
    return packing.do(tracer, "dict.pop", table, key)


def _clear(tracer: Tracer, table: Obj, /) -> Sym:
    keep_apart(tracer, table, is_written=True)
    return packing.do(tracer, "dict.clear", table)


def copy(tracer: Tracer, table: Obj, /) -> Sym | None:
    if table.cls is not dict:
        return None
    keep_apart(tracer, table, is_written=False)
    return packing.made(tracer, packing.compute(tracer, "dict.copy", table), dict, table)


def _view(name: str, tracer: Tracer, table: Obj, /) -> Sym:
    return View(table, name)


METHODS: dict[tuple[type | None, str], Rule] = {
    **{(dict, name): partial(_view, name) for name in ("keys", "values", "items")},
    (dict, "get"): _get,
    (dict, "setdefault"): _setdefault,
    (dict, "pop"): _pop,
    (dict, "clear"): _clear,
    (dict, "copy"): copy,
}
OPERATORS: dict[tuple[type | None, str], Rule] = {
    (dict, "[]"): _get_item,
    (dict, "[]="): set_item,
    (dict, "del"): _delete,
    (dict, "in"): _contains,
    (View, "in"): _view_contains,
}
