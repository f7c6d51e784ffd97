"""Merging into a dictionary, and what a `Counter` has beyond one."""

from collections import Counter
from collections.abc import Callable

from jupyter_jit.capture import calls, forms, objects, packing
from jupyter_jit.capture.containers import building, dicts, lists, recipes
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import NONE, Obj, Slice, Sym, View, integer
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import TRUE, kinds

# Beyond so many keys, picking the few commonest takes the library less time than sorting all.
_MOST_SORTED = 200


def _follow(
    tracer: Tracer, recipe: Callable[..., None], table: Obj, source: Sym, *parts: Inside
) -> Sym | None:
    """A recipe cannot call Python to learn what these parts of its source hold."""
    if not all(objects.expected(tracer, part) for part in parts):
        return None
    function = tracer.assumptions.read(tracer.assumptions.constant(recipe), "")
    return calls.native(tracer, tracer.inputs.lift(function), [table, source], {})


def _update(tracer: Tracer, table: Obj, source: Sym, /) -> Sym | None:
    source, is_counter = dicts.as_table(tracer, source), table.cls is Counter
    if is_counter:
        packing.put_in(tracer, dicts.values_of(table), integer(0))
    if isinstance(source, Obj) and source.cls in kinds.DICTS:
        # The method would use the hashes that the source has, where the recipe asks each key.
        building.plain_items(tracer, source)
        recipe, pairs = recipes.add if is_counter else recipes.update, View(source, "items")
        return _follow(
            tracer, recipe, table, pairs, Inside(source.origins), dicts.values_of(source)
        )
    others = building.additions(tracer, table, source) if is_counter else None
    items = building.plain_items(tracer, others) if others else None
    return items and _follow(tracer, recipes.count, table, items, Inside(items.origins))


def tally(tracer: Tracer, counter: Obj, key: Sym) -> Sym:
    """Adds one to a count, in a `Counter` that has held nothing but such counts."""
    lookup = dicts.Lookup(tracer, counter, key, is_written=True)

    def so_far() -> Sym:
        found = tracer.op("entry", counter.value, lookup.slot)
        return objects.expect(tracer, found, forms.form_of(integer(0)))

    count = lookup.either(so_far, lambda: integer(0))
    assert isinstance(count, Num)
    return lookup.store(integer(tracer.op("add", count.value, 1)))


def _most_common(tracer: Tracer, counter: Obj, n: Sym = NONE) -> Sym | None:
    count = lists.as_index(tracer, n)
    if counter.cls is not Counter or not (count or n == NONE):
        return None
    if count:
        is_short = tracer.op("le", objects.length(tracer, counter), _MOST_SORTED)
        packing.require(tracer, tracer.all(is_short, tracer.op("le", 0, count)))
    pairs, counts = (building.as_list(tracer, View(counter, x)) for x in ("items", "values"))
    assert pairs
    assert counts
    ranked = Obj(packing.emit(tracer, "sorted", [pairs.value, counts.value, TRUE]))
    first = Slice(NONE, integer(count), NONE) if count else None
    made = packing.compute(tracer, "operator:getitem", ranked, first) if first else ranked.value
    return packing.made(tracer, made, list, pairs)


METHODS: dict[tuple[type | None, str], Rule] = {
    (dict, "update"): _update,
    (Counter, "most_common"): _most_common,
}
