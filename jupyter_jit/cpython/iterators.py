"""What a running built-in iterator has left to give, read through its pickling support."""

from collections.abc import Callable
from sys import getrefcount
from typing import Any

from jupyter_jit.layouts import Cells

State = tuple[Any, ...]


def iterator_state(holder: tuple[Any, ...], index: int) -> State | None:
    """Describes `holder[index]`, which a frame's stack also holds, without advancing it.

    The result is one of

        ("range", start, stop, step)
        ("sequence", sequence, position)
        ("reversed", sequence, position of the next item)
        ("enumerate", inner state, next count)
        ("zip", strict, *inner states)
        ("cells", a copy of a field's iterator)

    or None for any other iterator, and for one that something else could advance or observe.
    The iterator comes in a tuple because a parameter would add references, whose number depends
    on the version and on the caller.
    """
    return _describe(holder, index, owners=2)


def _describe(holder: tuple[Any, ...], index: int, owners: int) -> State | None:
    describe = _DESCRIBERS.get(type(holder[index]))
    if describe is None or getrefcount(holder[index]) != owners + 1:
        return None
    return describe(*holder[index].__reduce__()[1:])


def _range(args: tuple[range], position: int | None = None) -> State:
    remaining = args[0][position:] if position else args[0]
    return ("range", remaining.start, remaining.stop, remaining.step)


def _positioned(kind: str) -> Callable[..., State | None]:
    # An exhausted iterator has let go of its sequence, and reports no position.
    return lambda args, position=None: None if position is None else (kind, args[0], position)


def _enumerate(args: tuple[object, int]) -> State | None:
    inner = _describe(args, 0, owners=2)  # The enumerate object and `args`.
    return inner and ("enumerate", inner, args[1])


def _zip(iterators: tuple[object, ...], strict: bool = False) -> State | None:
    # This tuple is the zip object's own, so it is the only owner.
    inner = [_describe(iterators, index, owners=1) for index in range(len(iterators))]
    return ("zip", strict, *inner) if inner and all(inner) else None


class _Indexable:
    def __getitem__(self, index: int) -> None: ...


_DESCRIBERS: dict[type, Callable[..., State | None]] = {
    type(iter(range(0))): _range,
    type(iter(range(1 << 64))): _range,
    type(iter([])): _positioned("sequence"),
    type(iter(())): _positioned("sequence"),
    type(iter(_Indexable())): _positioned("sequence"),
    type(reversed([])): _positioned("reversed"),
    reversed: _positioned("reversed"),
    enumerate: _enumerate,
    zip: _zip,
    Cells: lambda args: ("cells", Cells(*args)),
}
