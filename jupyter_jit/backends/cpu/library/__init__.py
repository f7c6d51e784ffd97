"""The operations on objects, written in a dialect of Python that is translated to LLVM.

A function takes its operation's operands and attributes. If the operation can exit, zero makes it.
"""

from collections.abc import Callable
from typing import Any

from jupyter_jit.backends.cpu.library import (
    boxes,
    equality,
    instances,
    letters,
    lists,
    ordering,
    shortcuts,
    sorting,
    tables,
    unboxed,
)
from jupyter_jit.backends.cpu.library.dialect import inline


@inline
def _is_plain(x: int) -> Any:
    if equality.is_any_of(x, ("list", "set")):
        return equality.holds_plain(x, 0)
    return equality.is_plain(x, 0)


BRIEF = ("is_instance", "find_attribute", "attribute", "length", "item", "entry", "letter")
"""The operations that are less code than a call."""
BRIEF_ON_RECORDS = ("set_item", "append", "pop")

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "box": boxes.box,
    "among": tables.among,
    "is_plain": _is_plain,
    "matches": equality.matches,
    "compare": ordering.compare,
    "length": lists.length,
    "item": lists.item,
    "search": lists.search,
    "seek": lists.seek,
    "count": lists.count,
    "bisect": ordering.bisect,
    "set_item": lists.set_item,
    "append": lists.append,
    "pop": lists.pop,
    "sorted": sorting.sorted,
    "heap_push": ordering.heap_push,
    "heap_pop": ordering.heap_pop,
    "heap_replace": ordering.heap_replace,
    "heap_push_to": ordering.heap_push_to,
    "heap_pop_to": ordering.heap_pop_to,
    "find": tables.find,
    "entry": tables.entry,
    "set_entry": tables.set_entry,
    "include": tables.include,
    "default": tables.default,
    "meets": tables.meets,
    "is_instance": instances.is_instance,
    "find_attribute": instances.find_attribute,
    "attribute": instances.attribute,
    "set_attribute": instances.set_attribute,
    "next": lists.next,
    "letter": letters.letter,
    "ask": shortcuts.ask,
    "compute": shortcuts.call,
    "change": shortcuts.call,
}

ON_RECORDS: dict[str, Callable[..., Any]] = {
    "box": unboxed.box,
    "compute": unboxed.repeat,
    "set_item": unboxed.set_item,
    "append": unboxed.append,
    "pop": unboxed.pop,
    "sorted": unboxed.sorted,
    "heap_push": unboxed.heap_push,
    "heap_pop": unboxed.heap_pop,
    "heap_replace": unboxed.heap_replace,
}
