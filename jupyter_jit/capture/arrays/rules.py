"""Finds the rule for an operation on arrays. None leaves it to NumPy."""

from collections.abc import Mapping, Sequence

import numpy as np

from jupyter_jit.capture import signatures
from jupyter_jit.capture.arrays import (
    arithmetic,
    calculus,
    contraction,
    creation,
    extending,
    formulas,
    grids,
    indexing,
    joining,
    masks,
    products,
    rearranging,
    reductions,
    scans,
    searching,
    selection,
    shaping,
    sorting,
    statistics,
    views,
)
from jupyter_jit.capture.arrays.model import Operand, element_of
from jupyter_jit.capture.numbers import Num, operators, ufuncs
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import AnyArray, Known, Sym, known
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Block

TABLES = (
    arithmetic.TABLE,
    shaping.TABLE,
    views.TABLE,
    creation.TABLE,
    grids.TABLE,
    joining.TABLE,
    extending.TABLE,
    rearranging.TABLE,
    masks.TABLE,
    selection.TABLE,
    reductions.TABLE,
    statistics.TABLE,
    scans.TABLE,
    calculus.TABLE,
    formulas.TABLE,
    sorting.TABLE,
    searching.TABLE,
    products.TABLE,
    contraction.TABLE,
)

# By identity, so that looking up a user's object runs none of its code.
_FUNCTIONS = {id(each): rule for table in TABLES for each, rule in table.functions.items()}
_METHODS = {name: rule for table in TABLES for name, rule in table.methods.items()}
_ATTRIBUTES = {name: rule for table in TABLES for name, rule in table.attributes.items()}
_UFUNC_METHODS = {name: rule for table in TABLES for name, rule in table.ufunc_methods.items()}


def _as_operand(tracer: Tracer, symbol: Sym) -> Operand | None:
    return symbol if isinstance(symbol, Num) else creation.as_array(tracer, symbol)


_ADAPTERS = {AnyArray: creation.as_array, Operand: _as_operand}


def _attempt(tracer: Tracer, rule: Rule | None, /, *args: Sym, **keywords: Sym) -> Sym | None:
    if not (rule and tracer.settings.whole_arrays) or tracer.on_elements in tracer.experience.lost:
        return None
    owed, block, emitted = tracer.path.owed, tracer.block, len(tracer.block.ops)
    result = signatures.apply(rule, tracer, args, keywords, _ADAPTERS)
    if result is None:
        # What the rule has defined on the way is not needed.
        tracer.path.owed = owed
        _silence(block, emitted)
    else:
        tracer.out.array_sites.add(tracer.site)
    return result


def _silence(block: Block, first: int = 0) -> None:
    """Takes back the warnings of work that NumPy will do again, or will refuse to do."""
    block.ops[first:] = [op for op in block.ops[first:] if op.name not in ("warn", "warn_float")]
    for op in block.ops[first:]:
        for inner in op.blocks:
            _silence(inner)


def has_rule(function: object) -> bool:
    return id(function) in _FUNCTIONS


def call(
    tracer: Tracer, function: object, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    if type(function) is np.ufunc and ufuncs.library_of(function):
        if len(args) == function.nin + 1 and not keywords:
            args, keywords = args[:-1], {"out": args[-1]}
        return _attempt(tracer, arithmetic.call, Known(np.ufunc, function), *args, **keywords)
    return _attempt(tracer, _FUNCTIONS.get(id(function)), *args, **keywords)


def call_method(
    tracer: Tracer, receiver: Sym, name: str, args: Sequence[Sym], keywords: Mapping[str, Sym]
) -> Sym | None:
    is_ufunc = isinstance(receiver, Known) and ufuncs.library_of(receiver.value)
    rules = _METHODS if isinstance(receiver, AnyArray) else _UFUNC_METHODS if is_ufunc else {}
    return _attempt(tracer, rules.get(name), receiver, *args, **keywords)


def attribute(tracer: Tracer, array: AnyArray, name: str) -> Sym | None:
    return _ATTRIBUTES[name](tracer, array) if name in _ATTRIBUTES else None


def binary(tracer: Tracer, symbol: str, a: Sym, b: Sym, *, augmented: bool) -> Sym | None:
    """`a symbol b`, of which one is an array."""
    if augmented and not isinstance(a, Operand):
        return None  # A list would be extended.
    if symbol == "@":
        return None if augmented else call(tracer, np.matmul, [a, b], {})
    out = {"out": a} if augmented and isinstance(a, AnyArray) else {}
    if symbol == "**":
        return _attempt(tracer, arithmetic.power, a, b, **out)
    return call(tracer, operators.UFUNCS[symbol], [a, b], out)


def unary(tracer: Tracer, symbol: str, a: AnyArray) -> Sym | None:
    return call(tracer, operators.UNARY_UFUNCS[symbol], [a], {})


def get_item(tracer: Tracer, array: AnyArray, key: Sym) -> Sym | None:
    """`array[key]`."""
    if _is_basic(key):
        return indexing.get_item(tracer, array, key)
    return _attempt(tracer, selection.get_item, array, key)


def set_item(tracer: Tracer, array: AnyArray, key: Sym, symbol: Sym) -> Sym | None:
    """`array[key] = symbol`."""
    if index := indexing.element_index(tracer, array, key):
        return indexing.set_element(tracer, array, index, symbol)
    return _attempt(tracer, _set_several, array, key, symbol)


def _set_several(tracer: Tracer, array: AnyArray, key: Sym, symbol: Sym) -> Sym | None:
    # The items of a list go straight to the array's type, so they may raise where a cast wraps.
    dtype = known(element_of(array).dtype)
    source = symbol if isinstance(symbol, Operand) else creation.written_out(tracer, symbol, dtype)
    rule = indexing.set_window if _is_basic(key) else selection.set_item
    return source and rule(tracer, array, key, source)


def _is_basic(key: Sym) -> bool:
    return all(map(indexing.is_basic, indexing.entries_of(key)))
