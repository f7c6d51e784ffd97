"""Forms: what is left of a symbol when its leaves are blanked out.

Where paths meet, their symbols are joined into one form and flattened into its *slots*, which is
all that the IR has to carry. Symbols that have nothing in common join into an `Either`.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.capture.symbols import (
    Arr,
    Either,
    Instance,
    Known,
    Letter,
    Long,
    Obj,
    Row,
    Small,
    Sym,
    Tup,
    Virtual,
    leaves,
    substitute,
)
from jupyter_jit.ir import F64, I64, Array, Builder, Const, Type, Value
from jupyter_jit.ir.types import U64, common_layout

LONGEST_TUPLE = 16
"""A longer tuple stays an object, and is read as a list is."""

# Numbers in an `Either` share slots: the first part of any f64 goes in one, and so on.
_Pool = dict[tuple[Type, int], Value]
_REAL = (F64, 0)


def form_of(symbol: Sym) -> Sym:
    return substitute(symbol, lambda leaf: Const(leaf.type), lambda: None)


def options_of(symbol: Sym) -> tuple[Sym, ...]:
    return symbol.options if isinstance(symbol, Either) else (symbol,)


def is_letter(symbol: Sym) -> bool:
    is_literal = isinstance(symbol, Known) and symbol.cls is str and len(symbol.value) == 1
    return is_literal or isinstance(symbol, Letter)


def _family(symbol: Sym) -> Hashable:
    """Symbols of one family share a form without a tag."""
    if isinstance(symbol, Arr):
        return symbol.value.array.element, symbol.value.array.rank
    if isinstance(symbol, Instance):
        return symbol.breed
    if isinstance(symbol, Virtual):
        return symbol.breed, symbol.names, len(symbol.items)
    if isinstance(symbol, Obj):
        return Obj, symbol.cls
    if isinstance(symbol, Long):
        return Num.of(0)
    if is_letter(symbol):
        return Letter
    if isinstance(symbol, Small):
        return symbol.element, symbol.shape
    if isinstance(symbol, Row):
        return Row, *map(form_of, symbol.items)
    return (Tup, len(symbol.items)) if isinstance(symbol, Tup) else form_of(symbol)


def is_ambiguous(symbol: Either) -> bool:
    """Whether two options are told apart only by their identity, which no form has."""
    return len(set(map(_family, symbol.options))) < len(symbol.options)


def join(a: Sym, b: Sym) -> Sym:
    """Returns the narrowest form that holds both forms."""
    if a == b:
        return a
    options = {_family(option): option for option in options_of(a)}
    for option in options_of(b):
        family = _family(option)
        options[family] = _join_relatives(options.get(family, option), option)
    first, *others = options.values()
    return Either(Const(I64), (first, *others)) if others else first


def _join_relatives(a: Sym, b: Sym) -> Sym:
    if isinstance(a, Arr) and isinstance(b, Arr):
        x, y = a.value.array, b.value.array
        array = Array(x.element, x.rank, common_layout(x.layout, y.layout))
        return Arr(Const(array), a.writable and b.writable)
    if isinstance(a, Obj) and isinstance(b, Obj) and a != b:
        return Obj(a.value, a.cls, a.origins | b.origins)
    if isinstance(a, Small | Row) and isinstance(b, Small | Row):
        return replace(a, births=a.births | b.births)
    if isinstance(a, Virtual) and isinstance(b, Virtual):
        return replace(a, items=tuple(map(join, a.items, b.items)), births=a.births | b.births)
    if isinstance(a, Tup) and isinstance(b, Tup):
        return Tup(tuple(map(join, a.items, b.items)))
    if is_letter(a) and a != b:
        return Letter(Const(I64))
    return b if isinstance(b, Long) else a


def slots(form: Sym) -> list[Value]:
    """Returns a blank for each slot of a form."""
    if isinstance(form, Tup | Virtual):
        return [slot for item in form.items for slot in slots(item)]
    if isinstance(form, Either):
        others = [option for option in form.options if not isinstance(option, Num)]
        return [form.tag, *_pool(form).values(), *slots(Tup(tuple(others)))]
    return leaves(form)


def _pool(symbol: Sym) -> _Pool:
    return {
        (part.type, position): part
        for option in options_of(symbol)
        if isinstance(option, Num)
        for position, part in enumerate(option.parts)
    }


def as_real(symbol: Either) -> Value | None:
    """Returns the value as a double, at no cost, if every option is an int or a double."""
    real = all(isinstance(o, Num) and (o.cls is int or o.type == F64) for o in symbol.options)
    return _pool(symbol).get(_REAL) if real else None


def flatten(builder: Builder, symbol: Sym, form: Sym) -> list[Value]:
    """Returns the values of a form's slots for a symbol that it holds."""
    if isinstance(form, Either):
        return _flatten_either(builder, symbol, form)
    if isinstance(form, Tup | Virtual) and isinstance(symbol, Tup | Virtual):
        pairs = zip(symbol.items, form.items, strict=True)
        return [value for item, part in pairs for value in flatten(builder, item, part)]
    if isinstance(form, Arr) and isinstance(symbol, Arr):
        if isinstance(symbol.value, Const):
            return [form.value]
        relaxed = builder.emit("relax", [symbol.value], [form.value.type])[0]
        relaxed.name = symbol.value.name
        return [relaxed]
    if isinstance(form, Letter) and isinstance(symbol, Known):
        return [Const(I64, ord(symbol.value))]
    if isinstance(form, Long) and isinstance(symbol, Num):
        return [builder.cast(symbol.value, U64), builder.op("lt", symbol.value, 0)]
    return leaves(symbol)


def _flatten_either(builder: Builder, symbol: Sym, form: Either) -> list[Value]:
    given = {_family(option): option for option in options_of(symbol)}
    families = [_family(option) for option in form.options]
    tags = [families.index(family) for family in given]
    tag: Value = Const(I64, tags[0])
    if isinstance(symbol, Either) and tags == list(range(len(tags))):
        tag = symbol.tag
    elif isinstance(symbol, Either):
        for old, new in list(enumerate(tags))[1:]:
            tag = builder.op("select", builder.op("eq", symbol.tag, old), new, tag)

    pool, held = _pool(form), _pool(symbol)
    if _REAL in pool and _REAL not in held and (I64, 0) in held:
        # `total = 0` then `total += 0.5` need not ask which it is. See `as_real`.
        held[_REAL] = builder.cast(held[I64, 0], F64)
    values = [tag, *(held.get(slot, blank) for slot, blank in pool.items())]
    for family, option in zip(families, form.options, strict=True):
        if not isinstance(option, Num):
            values += flatten(builder, given[family], option) if family in given else slots(option)
    return values


def build(form: Sym, values: Iterator[Value]) -> Sym:
    """The inverse of `flatten`."""
    if isinstance(form, Tup):
        return Tup(tuple(build(item, values) for item in form.items))
    if isinstance(form, Virtual):
        return replace(form, items=tuple(build(x, values) for x in form.items), identity=object())
    if not isinstance(form, Either):
        return substitute(form, lambda _: next(values), object)
    tag, pool = next(values), {slot: next(values) for slot in _pool(form)}
    options = tuple(
        Num(option.cls, tuple(pool[part.type, i] for i, part in enumerate(option.parts)))
        if isinstance(option, Num)
        else build(option, values)
        for option in form.options
    )
    return options[tag.value] if isinstance(tag, Const) else Either(tag, options)


def choose(builder: Builder, condition: Value, a: Sym, b: Sym) -> Sym:
    """Returns `a if condition else b`, without a branch."""
    if isinstance(condition, Const):
        return a if condition.value else b
    form = join(form_of(a), form_of(b))
    pairs = zip(flatten(builder, a, form), flatten(builder, b, form), strict=True)
    return build(form, iter([builder.op("select", condition, x, y) for x, y in pairs]))
