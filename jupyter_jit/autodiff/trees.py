"""Arguments and results: tuples, nested to any depth, of what the IR has as one or more values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from jupyter_jit.ir import Value


@dataclass(frozen=True)
class Leaf:
    """`make(arguments, *numbers)` gives the Python object, from what the `values` come to."""

    values: tuple[Value, ...]
    make: Callable[..., Any]
    is_real_number: bool = False


Tree = Leaf | tuple["Tree", ...]


def is_node(tree: Any) -> bool:
    """Whether it is a tuple, plain or named."""
    return type(tree) is tuple or (isinstance(tree, tuple) and hasattr(tree, "_fields"))


def like(node: Any, items: Iterable[Any]) -> Any:
    """Returns a tuple of the same class."""
    return tuple.__new__(type(node), items)


def leaves(tree: Any) -> list[Any]:
    return [x for item in tree for x in leaves(item)] if is_node(tree) else [tree]


def mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    return like(tree, (mapped(item, change) for item in tree)) if is_node(tree) else change(tree)


def plain(tree: Any) -> Any:
    return tuple(map(plain, tree)) if is_node(tree) else tree


def classes_in(tree: Any) -> tuple[Any, ...] | None:
    """Returns a tuple's class and then the same for each item, or None if no tuple is named."""
    inner = tuple(map(classes_in, tree)) if is_node(tree) else ()
    return (type(tree), *inner) if any(inner) or (inner and type(tree) is not tuple) else None


@lru_cache(maxsize=64)
def namer(classes: tuple[Any, ...] | None) -> Callable[[Any], Any]:
    """Returns a function that undoes `plain`, and that capture can inline."""
    names: dict[type, str] = {}

    def code(node: tuple[Any, ...] | None, path: str) -> str:
        if node is None:
            return path
        cls, *inner = node
        items = "".join(f"{code(item, f'{path}[{n}]')}, " for n, item in enumerate(inner))
        name = names.setdefault(cls, f"class_{len(names)}")
        return f"({items})" if cls is tuple else f"tuple.__new__({name}, ({items}))"

    text = f"lambda args: {code(classes, 'args')}"
    function: Callable[[Any], Any] = eval(text, {name: cls for cls, name in names.items()})
    return function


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
