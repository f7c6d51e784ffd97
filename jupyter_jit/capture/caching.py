"""Calls of a function that `functools.cache` has wrapped, on the wrapper's own results and counts.

A miss is counted when its result is stored. Until then the caller has a mark on its stack, from
which an exit makes Python do both.
"""

import itertools
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from jupyter_jit.capture import objects, opaque, packing, reasons
from jupyter_jit.capture.containers import dicts
from jupyter_jit.capture.frames import CALLED
from jupyter_jit.capture.symbols import NONE, Arr, Obj, Piped, Ref, Sym, Tup, class_of
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
from jupyter_jit.capture.yielding import Pipe, Stage
from jupyter_jit.cpython import memos
from jupyter_jit.ir import I64, OBJECT, Array, Value, const

Inline = Callable[[Sym, Sequence[Sym]], Sym | None]


def _counts(wrapper: Any) -> Any:
    return np.frombuffer(memos.words(wrapper), np.int64)


def _storing(finish: Callable[[], Any], given: tuple[Any, ...], _: None) -> Callable[[], Any]:
    """Like the wrapper, this has no frame, and takes one level of recursion."""
    cache, key, counts = given
    counts[memos.examined()[0].misses] += 1
    results, copies = itertools.tee(itertools.starmap(finish, [()]))
    stores = map(partial(operator.setitem, cache, key), copies)
    return map(operator.itemgetter(0), zip(results, stores, strict=False)).__next__


_STORING = Pipe("cache", _storing, Stage.pass_on)


def call(tracer: Tracer, inline: Inline, callee: Ref, args: Sequence[Sym]) -> Sym | None:
    assumptions, source = tracer.assumptions, callee.source
    if tracer.site in tracer.lessons.opaque or not memos.opened(assumptions.example(source)):
        return None
    if tracer.settings.complete or tracer.settings.for_gpu:
        return None
    opened = assumptions.read(f"{assumptions.constant(memos.opened)}({source})", source.path)
    assumptions.assume(opened, f"{opened} is not None", "has a cache without a limit")
    function = tracer.inputs.lift(assumptions.read(f"{opened}[0]", source.path))
    origin = f"the cache of {source.path}"
    tracer.experience.contents.sample_whole(assumptions.example(opened)[1], origin)
    cache = Obj(tracer.inputs.param(f"{opened}[1]", OBJECT), dict, frozenset([origin]))
    counts = tracer.inputs.param(f"{assumptions.constant(_counts)}({source})", Array(I64, 1, "C"))

    def run(*given: Sym) -> Sym:
        return _look_up(tracer, partial(inline, function), cache, counts, given)

    args = [tracer.ledger.real(opaque.lasting(tracer, each)) for each in args]
    return packing.unless_lost(tracer, lambda: tracer.dispatch(args, run))


def _look_up(
    tracer: Tracer,
    inline: Callable[[Sequence[Sym]], Sym | None],
    cache: Obj,
    counts: Value,
    args: Sequence[Sym],
) -> Sym:
    site, (fields, bare) = tracer.site, memos.examined()
    if len(args) == 1 and class_of(args[0]) is None:
        raise Restart(site)
    key = args[0] if len(args) == 1 and class_of(args[0]) in bare else Tup(tuple(args))
    lookup = dicts.Lookup(tracer, cache, key, is_written=True)

    def count(field: int) -> None:
        (before,) = tracer.emit("load", [counts, const(field)], [I64])
        tracer.emit("store", [counts, tracer.op("add", before, 1), const(field)])
        tracer.had_effect()

    def miss() -> Sym:
        block = tracer.block
        tracer.will_have_effect()
        tracer.push(Piped(_STORING, site, CALLED, Tup((cache, key, Arr(counts))), NONE))
        if (result := inline(args)) is None:
            raise Restart(site)
        opaque.require_identity(result)
        result = tracer.ledger.real(opaque.lasting(tracer, result))
        tracer.path.snapshot = tracer.snapshot(finishing=True, result=result)
        dicts.set_item(tracer, cache, key, result)
        tracer.pop(1)
        count(fields.misses)
        if any(op.name == "recheck" for op in block.walk()):
            # The user's code could ask for the counts in between.
            raise Restart(site)
        return result

    def hit() -> Sym:
        wager = site, reasons.UNSEEN_ITEMS.kind
        if not objects.expected(tracer, lookup.values) and wager not in tracer.experience.lost:
            # What a miss stores will show the next pass what to expect.
            raise Stop(reasons.UNSEEN_ITEMS, wager)
        result = lookup.read()
        count(fields.hits)
        return result

    return tracer.cases([lambda: tracer.op("not", lookup.is_there)], lambda n: (miss, hit)[n]())
