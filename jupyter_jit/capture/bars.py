"""tqdm's progress bars. Python advances them, but they need none of the loop's variables for it.

So nothing is written back or checked again around such a call, and in return a bar's own attributes
are never held in registers.
"""

import types
from typing import Any

import numpy as np

_METHODS = frozenset(
    {
        "update",
        "refresh",
        "set_description",
        "set_description_str",
        "set_postfix",
        "set_postfix_str",
    }
)
_MAKERS = frozenset({"tqdm", "tqdm_asyncio", "tqdm_notebook", "trange", "tnrange"})
_SEQUENCES = (range, list, tuple, np.ndarray)
_ITERATORS: tuple[type, ...] = (type(iter(range(0))), type(iter([])), type(iter(())))
_STREAMS = ("_io", "ipykernel")


def _package(owner: Any) -> str:
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def is_bar(value: Any) -> bool:
    return _package(type(value)) == "tqdm"


def is_maker(function: Any) -> bool:
    """Whether this is `tqdm` or `trange`, of any flavour."""
    is_plain = type(function) is types.FunctionType or issubclass(type(function), type)
    return is_plain and _package(function) == "tqdm" and function.__name__ in _MAKERS


def _keeps_to_itself(bar: Any) -> bool:
    """A stream of the user's might do anything."""
    if not is_bar(bar):
        return False
    stream = vars(bar).get("fp")
    stream = vars(stream)["_wrapped"] if is_bar(stream) else stream
    return stream is None or _package(type(stream)) in _STREAMS


def is_quiet_method(method: Any) -> bool:
    is_bound = type(method) is types.MethodType and _keeps_to_itself(method.__self__)
    return is_bound and method.__name__ in _METHODS


def is_quiet_iterator(iterator: Any) -> bool:
    """Whether getting its next item runs none of the user's code."""
    cls = type(iterator)
    if cls in (enumerate, zip):
        inners = iterator.__reduce__()[1]
        return all(map(is_quiet_iterator, inners[:1] if cls is enumerate else inners))
    frame = iterator.gi_frame if cls is types.GeneratorType else None
    if frame and str(frame.f_globals.get("__name__")).startswith("tqdm."):
        bar = frame.f_locals.get("self")
        inner = frame.f_locals.get("iterable", bar.iterable) if _keeps_to_itself(bar) else None
        return type(inner) in _SEQUENCES or is_quiet_iterator(inner)
    return cls in _ITERATORS
