"""Arguments and results: tuples, nested to any depth, of what the IR has as one or more values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jupyter_jit.ir import Value


@dataclass(frozen=True)
class Leaf:
    """`make(arguments, *numbers)` gives the Python object, from what the `values` come to."""

    values: tuple[Value, ...]
    make: Callable[..., Any]
    is_real_number: bool = False


Tree = Leaf | tuple["Tree", ...]


def leaves(tree: Any) -> list[Any]:
    return [x for item in tree for x in leaves(item)] if type(tree) is tuple else [tree]


def mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    return tuple(mapped(item, change) for item in tree) if type(tree) is tuple else change(tree)


def values_in(tree: Tree) -> list[Value]:
    return [value for leaf in leaves(tree) for value in leaf.values]


def with_values(tree: Tree, values: Sequence[Value]) -> Tree:
    rest = iter(values)
    changed: Tree = mapped(tree, lambda leaf: replace(leaf, values=(*_take(rest, leaf),)))
    return changed


def made(tree: Tree, arguments: tuple[Any, ...], numbers: Sequence[Any]) -> Any:
    rest = iter(numbers)
    return mapped(tree, lambda leaf: leaf.make(arguments, *_take(rest, leaf)))


def _take(rest: Iterator[Any], leaf: Leaf) -> list[Any]:
    return [next(rest) for _ in leaf.values]
