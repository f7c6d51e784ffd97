"""Runs a program, and describes all that its user could tell about the run."""

import struct
import traceback
import types
import warnings
from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

PRELUDE = """
import math
import numpy as np

log = []

class Box:
    def __init__(self, **fields):
        vars(self).update(fields)

    def scaled(self, by=2):
        return self.x * 0.5 * by

    def bump(self, by):
        self.n += by
        return self.n

    @property
    def logged(self):
        log.append(seen(self.n))
        return self.x

    def __enter__(self):
        log.append(seen(self.x))

    def __exit__(self, cls, *_):
        log.append(seen(self.n))
        return cls is IndexError

def factorial(n):
    return n * factorial(n - 1) if n > 1 else 1

def adder(by):
    def add(value):
        nonlocal by
        by += 1
        return value + by
    return add

def push(items, value):
    items.append(value)
    return items

def twice(function, value):
    return function(function(value))

# A function that needs the dictionary of its `**_` is never inlined, so these are opaque calls.
def note(*values, **_):
    del _
    log.append(seen(values))
    return values[0]

def fail(condition, **_):
    del _
    log.append("fail")
    if condition:
        raise KeyError(len(log))
    return len(log)

def rebind(name, value, **_):
    del _
    log.append(seen(globals().get(name)))
    globals()[name] = value
    return 1

def poke(holder, name, value, **_):
    del _
    log.append(seen(getattr(holder, name)))
    setattr(holder, name, value)
    return 2

def apply(function, value, **_):
    del _
    return function(value)

def counting(n):
    for i in range(n):
        log.append(("yield", i))
        yield i
"""


@dataclass(frozen=True)
class Program:
    """Only `cell` gets probes. They compile at first use, or after `delay` of them were passed.

    Without `identities`, it does not matter which objects are the same one.
    """

    setup: str
    cell: str
    delay: int | None = None
    identities: bool = True

    def __repr__(self):
        options = f"{self.delay}, {self.identities}"
        return f'Program(\n"""\n{self.setup}\n""",\n"""\n{self.cell}\n""",\n{options})'


class _Forgetful(dict):
    def __setitem__(self, *_):
        pass


def describe(value, met=None):
    """Classes and bits, and which mutable objects are the same one. All NaNs are alike."""
    met, cls = {} if met is None else met, type(value)
    if isinstance(value, complex | np.complexfloating):
        return cls.__name__, describe(value.real), describe(value.imag)
    if isinstance(value, float | np.floating):
        return cls.__name__, "nan" if value != value else (float(value), struct.pack("d", value))
    if isinstance(value, int | np.generic | str | range | slice | None):
        return cls.__name__, hex(value) if cls is int else repr(value)
    if isinstance(value, tuple):
        return tuple(describe(item, met) for item in value)
    if cls is np.ndarray and value.base is not None:
        return _describe_array(
            value
        )  # Native code makes a view anew each time that Python sees it.
    if id(value) in met:
        return "the same as", met[id(value)]
    met[id(value)] = len(met)
    if cls is np.ndarray:
        return _describe_array(value)
    if cls is list:
        return [describe(item, met) for item in value]
    if cls in (set, frozenset, deque):
        return cls.__name__, [describe(item, met) for item in value]
    if isinstance(value, dict) or cls.__module__ == "__main__":
        slots = {name: getattr(value, name, None) for name in getattr(cls, "__slots__", ())}
        items = value if isinstance(value, dict) else slots or vars(value)
        return cls.__name__, [(describe(k, met), describe(x, met)) for k, x in items.items()]
    return cls.__name__


def _describe_array(array):
    flat = array.flatten()
    if array.dtype.kind in "fc":
        flat = flat.view(flat.real.dtype)
        flat[np.isnan(flat)] = np.nan
    strides = [s for s, n in zip(array.strides, array.shape) if n > 1 and array.size]
    contents = repr(flat.tolist()) if flat.size < 200 else flat.tobytes()
    return str(array.dtype), array.shape, strides, array.flags.writeable, contents


@lru_cache(maxsize=8)
def _compiled(source, file):
    with warnings.catch_warnings(action="ignore"):
        return compile(source, file, "exec")


def outcome(program, patch=lambda code: code):
    namespace = {"__name__": "__main__", "seen": describe}
    found = {"error": None}
    exec(_compiled(PRELUDE, "<prelude>"), namespace)
    with warnings.catch_warnings(action="ignore"):
        exec(_compiled(program.setup, "<setup>"), namespace)
    code = patch(_compiled(program.cell, "<cell>"))
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            exec(code, namespace)
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__.tb_next)
            lines = [(frame.f_code.co_filename, frame.f_code.co_name, n) for frame, n in frames]
            found["error"] = type(error).__name__, str(error), lines, repr(error.__context__)
    found["warnings"] = sorted({(w.category.__name__, str(w.message)) for w in caught})
    found["log"] = namespace.pop("log")
    met = {} if program.identities else _Forgetful()
    for name, value in sorted(namespace.items()):
        if not name.startswith("__") and not isinstance(value, type | types.ModuleType):
            found[f"`{name}`"] = describe(value, met)
    return found


def difference(expected, actual):
    """Returns the first difference between two outcomes in words, or None."""
    for key in expected | actual:
        a, b = expected.get(key, "unbound"), actual.get(key, "unbound")
        if a != b:
            while isinstance(a, tuple | list | bytes) and type(a) is type(b) and len(a) == len(b):
                n, a, b = next((n, x, y) for n, (x, y) in enumerate(zip(a, b)) if x != y)
                key += f"[{n}]"
            return f"{key} should be {a!r:.600}, but is {b!r:.600}"
    return None
