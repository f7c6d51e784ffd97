"""Going over the leaves of symbols."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from jupyter_jit.capture import meshed
from jupyter_jit.capture.numbers.model import Num
from jupyter_jit.capture.symbols.arrays import Arr, Fld, Lazy, Small
from jupyter_jit.capture.symbols.streams import (
    Counted,
    Counting,
    Generator,
    Indexing,
    Numbered,
    Piped,
    Suspended,
    Tabular,
    Visiting,
    Zipped,
)
from jupyter_jit.capture.symbols.values import (
    Bound,
    Closure,
    Cursor,
    Either,
    Formula,
    Growing,
    Instance,
    Keywords,
    Letter,
    Long,
    Lst,
    Method,
    Obj,
    Part,
    Range,
    Row,
    Slice,
    Super,
    Tup,
    View,
    Virtual,
    Window,
)
from jupyter_jit.ir import Value

# The fields of each class that can hold leaves.
_BRANCHES: dict[type, tuple[str, ...]] = {
    Num: ("parts",),
    Long: ("low", "negative"),
    Formula: ("operands",),
    Obj: ("value",),
    Cursor: ("value",),
    Instance: ("value",),
    Virtual: ("items",),
    Super: ("receiver",),
    View: ("table",),
    Letter: ("point",),
    Window: ("base", "start", "length"),
    Growing: ("base", "start", "length"),
    Arr: ("value",),
    Small: ("items",),
    Fld: ("token", "index", "planes", "number", "plane"),
    Visiting: ("field", "corners", "visited", "count"),
    Tup: ("items",),
    Lst: ("items",),
    Row: ("items",),
    Generator: ("function", "arguments"),
    Suspended: ("variables", "stack"),
    Piped: ("inner", "given", "state"),
    Keywords: ("items",),
    Slice: ("start", "stop", "step"),
    Range: ("start", "stop", "step"),
    Method: ("receiver",),
    Bound: ("function", "receiver"),
    Closure: ("defaults", "cells", "annotations"),
    Either: ("tag", "options"),
    Counting: ("offset", "step", "stop"),
    Indexing: ("sequence", "offset", "length"),
    Numbered: ("inner", "offset"),
    Zipped: ("inners",),
    Part: ("operands",),
    Tabular: ("walk",),
    Counted: ("stream", "index", "end"),
    **meshed.BRANCHES,
}

# Python finds a field again without its arrays.
_REBUILT_FROM = _BRANCHES | {Fld: ("token", "number")} | meshed.REBUILT_FROM


def walk(node: Any, branches: dict[type, tuple[str, ...]] = _BRANCHES) -> Iterator[Any]:
    """Yields a symbol, or a tuple of them, and every symbol and leaf inside."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if type(node) is tuple:
            pending += node[::-1]
        elif type(node) in branches:
            for name in branches[type(node)][::-1]:
                pending.append(getattr(node, name))


def leaves(node: Any) -> list[Value]:
    return [leaf for leaf in walk(node) if isinstance(leaf, Value)]


def lazy_in(node: Any) -> list[Lazy]:
    return [each for each in walk(node) if isinstance(each, Lazy)]


def computed_in(node: Any) -> tuple[Value, ...]:
    """Returns the distinct leaves that native code computes: Python has constants and inputs."""
    found = (leaf for leaf in walk(node, _REBUILT_FROM) if isinstance(leaf, Value))
    return tuple({leaf: None for leaf in found if leaf.op is not None})


T = TypeVar("T")


def transform(node: T, replace: Callable[[Any], Any]) -> T:
    """Returns a copy with what `replace` gives for each node. Where it gives None, looks inside."""
    tree: Any = node
    if (replacement := replace(tree)) is not None:
        tree = replacement
    elif type(tree) is tuple:
        tree = tuple(transform(child, replace) for child in tree)
    elif branches := _BRANCHES.get(type(tree)):
        fields = {name: getattr(tree, name) for name in tree.__match_args__}
        fields.update({name: transform(fields[name], replace) for name in branches})
        tree = type(tree)(**fields)
    copy: T = tree
    return copy


def substitute(node: T, replace: Callable[[Value], Value], identify: Callable[[], object]) -> T:
    """Returns a copy with new leaves, in the order of `leaves`, and new identities."""

    def visit(each: Any) -> Any:
        if isinstance(each, Small | Row | Virtual):
            items: Any = transform(each.items, visit)
            return dataclasses.replace(each, items=items, identity=identify())
        return replace(each) if isinstance(each, Value) else None

    return transform(node, visit)
