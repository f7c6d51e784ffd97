"""The operations on Python objects. `meanings.py` has their reference.

None of them runs the user's code. One that would have to, or that would raise, does nothing and
*declines*: it exits if it can, and else gives `UNDECIDED`. Python then does the step itself.
So they compare and hash only what is *plain*: numbers, text, None, objects that equal only
themselves, and tuples and frozen sets of those.

Values that are not objects yet are the last operands. attrs["shapes"] has a *shape* for each, which
says how its operands make an object: "object", a number's kind from `kinds.py`, "letter" for
a code point, "window" for a string, a start and a length, or a tuple of "tuple", "list" or "slice"
and the shapes of the items. They are written <like this> below.

An instance's shape begins with its kind and its class. A "record" is a tuple, and its items follow.
An "instance" has (whereabouts, name, offset, value) for each attribute, as has a "whole", whose
attributes are all that there are slots for, or else all values.
"""

import ctypes
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from jupyter_jit.ir import kinds
from jupyter_jit.ir.effects import Effect, Operation

Shape = str | tuple[Any, ...]
T = TypeVar("T")

ABSENT, UNDECIDED = -1, -2

_LEAVES = {kinds.LONG: 2, "window": 3}

MAKES = Effect.READS_OBJECTS | Effect.ALLOCATES | Effect.EXITS
_CHANGES = Effect.READS_OBJECTS | Effect.WRITES_OBJECTS | Effect.EXITS


def _reads(signature: str, *, solitary: bool = False) -> Operation:
    return Operation(signature, Effect.READS_OBJECTS, solitary=solitary)


def _makes(signature: str) -> Operation:
    return Operation(signature, MAKES, solitary=True)


def _changes(signature: str) -> Operation:
    return Operation(signature, _CHANGES, solitary=True)


OPERATIONS: dict[str, Operation] = {
    # is_a tests for exactly attrs["kind"] (see kinds.py); only then may it be unboxed.
    "is_a": _reads("object -> bool"),
    "unbox": _reads("object -> any ..."),
    # box(<value>)
    "box": _makes("any ... -> object"),
    "is": Operation("object object -> bool", speculative=True),
    # among(x, a tuple) is whether x is one of its very items.
    "among": Operation("object object -> bool", speculative=True),
    # Whether it is plain, or a list or set of which all items are.
    "is_plain": _reads("object -> bool", solitary=True),
    # matches(x, <value>) is 1 if a container would take them for the same, and else 0.
    "matches": _reads("object any ... -> i64", solitary=True),
    # -1, 0 or 1, if the first is less than, equal to or greater than the second.
    "compare": _reads("object object -> i64", solitary=True),
    # Of any built-in container or text. attrs["set"] if it is a set or a frozen one.
    "length": _reads("object -> i64"),
    # On a list, or a tuple if attrs["tuple"]. Indices are in range. attrs["ahead"] is a hint that
    # the items after the first will be wanted too, and are not in the cache.
    "item": _reads("object i64 -> object"),
    # The code point or the byte at an index that is in range. attrs["kind"] names the class.
    "letter": _reads("object i64 -> i64"),
    # search(items, <value>) is the first index that matches, or ABSENT.
    # `seek` is the same for a deque or a view of values. count(items, <value>) is how many do.
    "search": _reads("object any ... -> i64", solitary=True),
    "seek": _reads("object any ... -> i64", solitary=True),
    "count": _reads("object any ... -> i64", solitary=True),
    # bisect(items, x, lo, hi), to the right of equal items if attrs["right"].
    "bisect": _reads("object object i64 i64 -> i64", solitary=True),
    # On lists. set_item(items, index, <value>), append(items, <value>), and `pop`, if it has any.
    "set_item": _changes("object i64 any ... ->"),
    "append": _changes("object any ... ->"),
    "pop": _changes("object -> object"),
    # sorted(items, a key for each, whether in reverse) is a new list.
    "sorted": _makes("object object bool -> object"),
    # As in `heapq`: heap_push(heap, <value>), and of a heap that has items, `heap_pop` and
    # heap_replace(heap, <value>).
    "heap_push": _changes("object any ... ->"),
    "heap_pop": _changes("object -> object"),
    "heap_replace": _changes("object any ... -> object"),
    # The same without comparing, given the index at which the new item, or the last, is to rest.
    "heap_push_to": _changes("object i64 any ... ->"),
    "heap_pop_to": _changes("object i64 -> object"),
    # A list that is *unboxed* is no real one, and all its items have the shape attrs["record"].
    # That marks the operations that make or change it, and those that take an item give anything.
    # fetch(items, index) is the number at attrs["field"] of an item.
    "fetch": _reads("object i64 -> any"),
    # find(table, <key>) is the key's *slot*, which is not negative, or ABSENT. A slot holds until
    # an object may have changed. The table is a dictionary, or with attrs["set"] a set.
    "find": _reads("object any ... -> i64", solitary=True),
    # entry(dictionary, slot) is the value there. set_entry(dictionary, slot, <key>, <value>) takes
    # what `find` gave for the key, ABSENT too, as does include(set, slot, <key>).
    "entry": _reads("object i64 -> object"),
    "set_entry": _changes("object i64 any ... ->"),
    "include": _changes("object i64 any ... ->"),
    # What the factory of a `defaultdict` makes, if that is one of `FACTORIES`.
    "default": _makes("object -> object"),
    # Whether each member of the smaller of two sets can be looked for in the other.
    "meets": _reads("object object -> bool", solitary=True),
    # is_instance(x, a class) tests for exactly that class.
    "is_instance": _reads("object object -> bool"),
    # find_attribute(x, name, offset, dictionaries) is positive if the instance itself has it, and
    # else zero. It declines if the instance keeps its attributes in one of those dictionaries, as
    # does set_attribute(x, name, offset, dictionaries, <value>). attrs["where"] is "slot" or
    # "values", for which the offset counts, or "unplaced" or "dictionary": see `cpython.instances`.
    "find_attribute": _reads("object object i64 object -> i64", solitary=True),
    "set_attribute": _changes("object object i64 object any ... ->"),
    # attribute(x, what was found) is its value.
    "attribute": _reads("object i64 -> object"),
    # next(iterator, end) gives `end` if there is no item. If it raises, it exits with the error.
    "next": _changes("object object -> object"),
    # These call the built-in function attrs["function"] with <values>. Whoever emits them has made
    # sure that it runs no other code, and that if it raises, it has changed nothing.
    # `ask` is for one that gives a truth, or an int from -1 up, and makes no container.
    "ask": _reads("any ... -> i64", solitary=True),
    "compute": _makes("any ... -> object"),
    "change": _changes("any ... -> object"),
}

LENDING = ("item", "entry", "attribute")
"""The operations whose result a container holds."""

NO_ARGUMENTS = ()

FACTORIES = (int, float, bool, str, *(cls for cls in kinds.CONTAINERS if cls is not kinds.DICTS[2]))

REDONE = (
    ArithmeticError,
    BufferError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)
"""The errors that Python raises again when it redoes a step. Others come from signals."""


@cache
def resolved(name: str) -> Any:
    """Returns the object that a name such as "builtins:list.insert" stands for, and keeps it."""
    return pkgutil.resolve_name(name)


def fields_of(record: Shape) -> tuple[str, ...]:
    return record[1:] if isinstance(record, tuple) else (record,)


def as_list(items: Any, record: Shape, made: dict[int, list[Any]]) -> Any:
    """Returns the real list for an unboxed one. `made` has those of the same exit, by identity.

    Machine code's is a bytearray that counts records for its length. The evaluator's is real.
    """
    if type(items) is not bytearray or id(items) in made:
        return made.get(id(items), items)
    classes = [kinds.CLASSES[kind] for kind in fields_of(record)]
    start = ctypes.addressof((ctypes.c_char * 0).from_buffer(items))
    words = memoryview(ctypes.string_at(start, 8 * len(classes) * len(items)))
    columns = (
        map(cls, words.cast("d" if issubclass(cls, float) else "q")[field :: len(classes)])
        for field, cls in enumerate(classes)
    )
    rows = zip(*columns, strict=True) if isinstance(record, tuple) else next(columns)
    return made.setdefault(id(items), list(rows))


def unflatten(shape: Shape, leaves: Iterator[Any], make: Callable[[str, Sequence[Any]], T]) -> T:
    """Returns `make(kind, parts)`, whose parts are leaves, or what it made of the items."""
    if isinstance(shape, tuple):
        return make(shape[0], [unflatten(item, leaves, make) for item in shape[1:]])
    return make(shape, [next(leaves) for _ in range(_LEAVES.get(shape, 1))])


def options(attrs: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attrs.items() if key not in ("shapes", "cause")}


def arguments(
    name: str,
    attrs: dict[str, Any],
    operands: Sequence[Any],
    make: Callable[[str, Sequence[Any]], Any],
) -> list[Any]:
    """Returns an operation's fixed operands, and then what `make` gives for each shape."""
    words = OPERATIONS[name].signature.partition("->")[0].split()
    fixed = words.index("any") if "any" in words else len(words)
    leaves = iter(operands[fixed:])
    return [*operands[:fixed], *(unflatten(s, leaves, make) for s in attrs.get("shapes", ()))]
