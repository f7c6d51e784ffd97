"""Arguments and results: nested tuples and dictionaries of what the IR has as some values."""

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


Tree = Leaf | tuple["Tree", ...] | dict[str, "Tree"]
Outline = tuple[Any, ...] | None


def branches(tree: Any) -> dict[Any, Any] | None:
    """Returns the items by their keys, if it is a tuple, plain or named, or a dictionary."""
    if type(tree) is tuple or (isinstance(tree, tuple) and hasattr(tree, "_fields")):
        return dict(enumerate(tree))
    return tree if type(tree) is dict else None


def like(node: Any, items: Iterable[Any]) -> Any:
    """Returns a tuple of the same class, or a dictionary with the same keys."""
    if type(node) is dict:
        return dict(zip(node, items, strict=True))
    return tuple.__new__(type(node), items)


def leaves(tree: Any) -> list[Any]:
    items = branches(tree)
    return [tree] if items is None else [x for item in items.values() for x in leaves(item)]


def mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    items = branches(tree)
    return (
        change(tree) if items is None else like(tree, (mapped(x, change) for x in items.values()))
    )


def plain(tree: Any) -> Any:
    """Returns the same leaves in plain tuples."""
    items = branches(tree)
    return tree if items is None else tuple(map(plain, items.values()))


def outline(tree: Any) -> Outline:
    """Returns what `plain` loses, if anything: the class, and each key with its item's outline."""
    if (items := branches(tree)) is None:
        return None
    inner = {key: outline(item) for key, item in items.items()}
    return (type(tree), *inner.items()) if type(tree) is not tuple or any(inner.values()) else None


@lru_cache(maxsize=64)
def restorer(whole: Outline) -> Callable[[Any], Any]:
    """Returns a function that undoes `plain`, and that capture can inline."""
    names: dict[type, str] = {}

    def code(node: Outline, path: str) -> str:
        if node is None:
            return path
        cls, *inner = node
        items = {key: code(item, f"{path}[{n}]") for n, (key, item) in enumerate(inner)}
        if cls is dict:
            return "{" + ", ".join(f"{key!r}: {item}" for key, item in items.items()) + "}"
        listed = f"({''.join(f'{item}, ' for item in items.values())})"
        name = names.setdefault(cls, f"class_{len(names)}")
        return listed if cls is tuple else f"tuple.__new__({name}, {listed})"

    text = f"lambda args: {code(whole, 'args')}"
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
