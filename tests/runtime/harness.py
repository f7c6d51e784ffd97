"""Runs cells as IPython would, with and without the compiler, and compares all that they did."""

import ast
import collections
import contextlib
import io
import math
import random
import re
import textwrap
import traceback
import types
import warnings
import zlib
from dataclasses import dataclass

import numpy as np

import jupyter_jit
from jupyter_jit.layouts import Field, meshes
from jupyter_jit.runtime import Options, Unit, reopen

_PLAIN = (type(None), bool, int, str, bytes, range, slice)


def _contents(array):
    if array.size < 100 or type(array) is not np.ndarray or array.dtype.kind not in "biuf":
        return repr(array.tolist())
    missing = array != array
    return zlib.crc32(array[~missing].tobytes()), zlib.crc32(missing.tobytes())


class Near:
    """Floats that equal others within some roundings of the largest of them."""

    __hash__ = None

    def __init__(self, value, ulp):
        self.value, self.ulp = np.array(value), ulp

    def __repr__(self):
        return repr(self.value)

    def __eq__(self, other):
        a, b = self.value, other.value
        scale = np.abs(a[np.isfinite(a)]).max(initial=0)
        with np.errstate(all="ignore"):
            slack = self.ulp * np.finfo(a.dtype).eps * float(scale)
            return np.allclose(a, b, rtol=0, atol=slack, equal_nan=True)


def describe(value, seen, ulp=0):
    """Returns data that is equal only for the same classes and bits, shared in the same way.

    With `ulp`, floats need only be `Near`.
    """
    cls = type(value)
    is_numeric = isinstance(value, float | complex | np.generic) or cls is np.ndarray
    near = Near(value, ulp) if ulp and is_numeric and np.result_type(value).kind in "fc" else None
    if cls in _PLAIN:
        return cls, value
    if cls in (float, complex) or isinstance(value, np.generic):
        return cls, near or repr(value)  # exact, but for the sign of a NaN, which nothing promises
    if cls in (meshes.Element, meshes.Related) or cls.__name__ == "Timestamp":  # no identity
        return repr(value)
    if callable(value) or cls is types.ModuleType:
        return cls.__name__
    if cls is not tuple:
        if id(value) in seen:
            return "the same as", seen[id(value)][0]
        seen[id(value)] = len(seen), value
    if isinstance(value, np.ndarray):
        strides = [step for step, size in zip(value.strides, value.shape) if size > 1]
        geometry = str(value.dtype), value.shape, value.size and strides, value.flags.writeable
        base = describe(value.base, seen, ulp) if cls is np.ndarray else None
        return cls, geometry, near or _contents(value), base
    if isinstance(value, list | tuple | dict | set | frozenset | collections.deque):
        items = value.items() if isinstance(value, dict) else value
        return cls.__name__, [describe(item, seen, ulp) for item in items]
    if cls is bytearray:
        return cls, bytes(value)
    if cls is Field:
        indices, values = value.to_coordinates()
        return repr(value), _contents(indices), describe(values.copy(), {}, ulp)
    if cls is meshes.Attribute:
        return repr(value), describe(value.to_numpy(), {}, ulp)
    if cls.__name__ in ("DataFrame", "Series"):
        return repr((value.to_dict(), value.dtypes, value.index, getattr(value, "name", None)))
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if cls.__module__ == "cells" or cls is types.SimpleNamespace:
        names = getattr(cls, "__slots__", None) or vars(value)
        return cls.__name__, {n: describe(getattr(value, n, None), seen, ulp) for n in names}
    return cls.__name__


@dataclass
class Outcome:
    """What one cell did."""

    error: tuple | None
    output: str
    warned: set
    variables: dict


class Session:
    """A namespace to run cells in. Without options, nothing is compiled."""

    def __init__(self, options=None):
        self.options = options
        self.names = {"__name__": "cells", "np": np, "math": math}
        self.units = []
        self.error = None
        self._before = jupyter_jit.stats()

    def __getitem__(self, name):
        return self.names[name]

    def execute(self, source, *, jit=True):
        unit = Unit("cell", self.options) if self.options and jit else None
        self.units += [unit] if unit else []
        reopen()
        for statement in ast.parse(textwrap.dedent(source)).body:
            code = compile(ast.Module([statement], []), "<cell>", "exec")
            exec(unit.patch(code) if unit else code, self.names)

    def observe(self, source, *, jit=True, ulp=0):
        raised = None
        with (
            contextlib.redirect_stdout(io.StringIO()) as output,
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            try:
                self.execute(source, jit=jit)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)[2:]
                where = [(frame.filename, frame.name, frame.lineno) for frame in frames]
                raised = type(error).__name__, str(error), where, repr(error.__context__)
        self.error = self.error or raised
        seen = {}
        variables = {
            name: describe(value, seen, ulp)
            for name, value in sorted(self.names.items())
            if not name.startswith("_")
        }
        variables["<random>"] = hash(random.getstate()), np.random.get_state()[1:3].__repr__()
        warned = {(w.category, str(w.message), w.filename, w.lineno) for w in caught}
        return Outcome(raised, output.getvalue(), warned, variables)

    def count(self, name):
        """Returns how far one of `stats()` has risen in this session."""
        return jupyter_jit.stats()[name] - self._before[name]

    def regions(self, **details):
        return [region for unit in self.units for region in unit.report(**details).regions]

    def variants(self, **details):
        return [variant for region in self.regions(**details) for variant in region.variants]

    def loops(self):
        return [loop for variant in self.variants() for loop in variant.loops]

    def left_to_python(self):
        """Returns each Python call, side exit and refusal, as its line and reason."""
        stops = [region.problem for region in self.regions()]
        for variant in self.variants():
            taken = [s for s in variant.stops if s.count and s.reason.kind != "interrupted"]
            stops += [variant.declined, *variant.calls, *taken]
        return [(stop.span.line, stop.reason) for stop in stops if stop]

    def kinds(self):
        return {reason.kind for _, reason in self.left_to_python()}


def cells_of(script):
    """Splits at `# %%` lines. The cells marked `jit` are compiled, or all if there are no marks."""
    first, *rest = re.split(r"^# %%(.*)\n", textwrap.dedent(script), flags=re.MULTILINE)
    marked = [(source, "jit" in marks) for marks, source in zip(rest[::2], rest[1::2])]
    return [(first, not rest), *marked]


def same(script, *, raises=None, ulp=0, **options):
    """Asserts that compiling a script changes nothing, and returns the compiled session."""
    sessions, outcomes = (Session(), Session(Options(**{"eager": True} | options))), []
    for session in sessions:
        random.seed(0)
        np.random.seed(0)
        outcomes.append(
            [session.observe(source, jit=jit, ulp=ulp) for source, jit in cells_of(script)]
        )
    error = sessions[0].error
    assert raises is ... or (error and error[0]) == (raises and raises.__name__), error
    for expected, found in zip(*outcomes):
        assert found.error == expected.error
        assert found.output == expected.output
        assert found.warned == expected.warned
        assert found.variables.keys() == expected.variables.keys()
        for name, value in expected.variables.items():
            assert found.variables[name] == value, name
    return sessions[1]


def partly_native(script, **options):
    """As `same`, where native code must also have run."""
    session = same(script, **options)
    assert session.count("native_runs"), session.left_to_python()
    return session


def native(script, *, but=(), **options):
    """As `partly_native`, where Python may help only for the kinds of reason in `but`."""
    session = partly_native(script, **options)
    helped = [
        (line, reason.kind, reason.text)
        for line, reason in session.left_to_python()
        if reason.kind not in but
    ]
    assert not helped, helped
    return session


def programs(text):
    """Returns pytest's arguments for a table of scripts, each under a line `## its name`."""
    _, *parts = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
    return {"argnames": "script", "argvalues": parts[1::2], "ids": parts[::2]}
