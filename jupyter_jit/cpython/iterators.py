"""What a running built-in iterator has left to give, read through its pickling support."""

from collections.abc import Callable
from sys import getrefcount
from typing import Any

from jupyter_jit.layouts import Cells

State = tuple[Any, ...]

WIDEST_ZIP = 16
Describe = Callable[[Any], State | None]


def iterator_state(
    holder: tuple[Any, ...], index: int, other: Describe = lambda iterator: None
) -> State | None:
    """Describes `holder[index]`, which a frame's stack also holds, without advancing it.

    The result is one of

        ("range", start, stop, step)
        ("sequence", sequence, position)
        ("reversed", sequence, position of the next item)
        ("enumerate", inner state, next count)
        ("zip", strict, *inner states)
        ("cells", a copy of a field's iterator)

    or what `other` says of any other iterator. It is None for one that something else could advance
    or observe. The iterator comes in a tuple because a parameter would add references, whose number
    depends on the version and on the caller.
    """
    return describe(holder, index, other, owners=2)


def describe(holder: tuple[Any, ...], index: int, other: Describe, owners: int) -> State | None:
    if getrefcount(holder[index]) != owners + 1:
        return None
    cls = type(holder[index])
    if nesting := _NESTINGS.get(cls):
        return nesting(other, *holder[index].__reduce__()[1:])
    describer = _DESCRIBERS.get(cls)
    return describer(*holder[index].__reduce__()[1:]) if describer else other(holder[index])


def _range(args: tuple[range], position: int | None = None) -> State:
    remaining = args[0][position:] if position else args[0]
    return ("range", remaining.start, remaining.stop, remaining.step)


def _positioned(kind: str) -> Callable[..., State | None]:
    # An exhausted iterator has let go of its sequence, and reports no position.
    return lambda args, position=None: None if position is None else (kind, args[0], position)


def _enumerate(other: Describe, args: tuple[object, int]) -> State | None:
    inner = describe(args, 0, other, owners=2)  # The enumerate object and `args`.
    return inner and ("enumerate", inner, args[1])


def _zip(other: Describe, iterators: tuple[object, ...], strict: bool = False) -> State | None:
    # This tuple is the zip object's own, so it is the only owner.
    inner = [describe(iterators, index, other, owners=1) for index in range(len(iterators))]
    return ("zip", strict, *inner) if 0 < len(inner) <= WIDEST_ZIP and all(inner) else None


class _Indexable:
    def __getitem__(self, index: int) -> None: ...


_DESCRIBERS: dict[type, Callable[..., State | None]] = {
    type(iter(range(0))): _range,
    type(iter(range(1 << 64))): _range,
    type(iter([])): _positioned("sequence"),
    type(iter(())): _positioned("sequence"),
    **{type(iter(text)): _positioned("sequence") for text in ("a", "\xff", b"a")},
    type(iter(_Indexable())): _positioned("sequence"),
    type(reversed([])): _positioned("reversed"),
    reversed: _positioned("reversed"),
    Cells: lambda args: ("cells", Cells(*args)),
}
_NESTINGS: dict[type, Callable[..., State | None]] = {enumerate: _enumerate, zip: _zip}
