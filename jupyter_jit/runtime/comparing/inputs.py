"""Finds the data that a call can reach, and stands copies in for it while the call runs.

Besides the arguments, that is what the user's own code names: globals, closure cells, defaults, and
the attributes of their functions, classes and modules. Libraries keep their own state.
"""

import gc
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import EnumType
from functools import partial
from types import CellType, CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.capture import is_library_file
from jupyter_jit.runtime.comparing.copies import (
    MEMOISED,
    ON_SCREEN,
    Mould,
    UncopyableError,
    has_finaliser,
)


class MISSING:
    """What a variable holds that has no value. It is a class, so that a copy of it is itself."""


_SCALARS = frozenset({int, float, complex, bool, str, bytes, type(None)})
_CONTAINERS = (object, dict, list, tuple, SimpleNamespace)
# Each one that is opened has first been pickled in vain.
_MOST_OPENED = 200
# With these, code can name a variable in a string.
_REFLECTIVE = frozenset({"globals", "vars", "getattr", "setattr", "eval", "exec", "__dict__"})


@dataclass(frozen=True)
class Variable:
    """A place that holds data, under the user's name for it."""

    name: str
    get: Callable[[], Any]
    set: Callable[[Any], None]


def _item(name: str, namespace: dict[str, Any]) -> Variable:
    def set(value: Any) -> None:
        if value is MISSING:
            namespace.pop(name, None)
        else:
            namespace[name] = value

    return Variable(name, partial(namespace.get, name, MISSING), set)


def _attribute(name: str, holder: Any, attribute: str) -> Variable:
    def get() -> Any:
        if isinstance(holder, type):
            return vars(holder).get(attribute, MISSING)
        with suppress(ValueError):  # an empty cell
            return getattr(holder, attribute)
        return MISSING

    def set(value: Any) -> None:
        if value is not get():
            delattr(holder, attribute) if value is MISSING else setattr(holder, attribute, value)

    return Variable(name, get, set)


class Inputs:
    """`arguments` are by name, and include the function, which may be bound to an object.

    `shared` has the variables that hold something that cannot be copied, and what that is.
    `caches` names the memoised functions.
    """

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.arguments = arguments
        self.caches: list[str] = []
        self._variables: dict[object, Variable] = {}
        self._holders: list[Any] = []
        self._names: set[str] = set()
        self._seen: dict[int, Any] = {}
        self._explore(list(arguments.values()))
        for name, value in arguments.items():
            if problem := _obstacle(value):
                raise UncopyableError(f"`{name}` cannot be copied ({problem})")
        self.originals = {variable: variable.get() for variable in self._variables.values()}
        self.shared = {
            variable: _uncopyable_parts(value)
            for variable, value in self.originals.items()
            if _obstacle(value)
        }
        parts = (part for each in self.shared.values() for part in each)
        self.mould = Mould((arguments, list(self.originals.values())), parts)

    @contextmanager
    def copied(self) -> Iterator[dict[str, Any]]:
        """Gives copies of the arguments. Meanwhile each variable holds a copy of its value."""
        arguments, values = self.mould.cast()
        with ExitStack() as undo:
            for holder in self._holders:
                undo.callback(self._drop_new_attributes, holder, set(vars(holder)))
            for (variable, original), value in zip(self.originals.items(), values, strict=True):
                undo.callback(variable.set, original)
                variable.set(value)
            yield arguments

    def _drop_new_attributes(self, holder: Any, before: set[str]) -> None:
        for name in (vars(holder).keys() - before) & self._names:
            if not isinstance(vars(holder)[name], ModuleType):  # it would not be imported again
                delattr(holder, name)

    def _explore(self, pending: list[Any]) -> None:
        while pending:
            value = pending.pop()
            if type(value) not in _SCALARS and id(value) not in self._seen:
                self._seen[id(value)] = value
                pending += self._parts(value)
            # A holder's attributes matter only if some code names them, which may be seen later.
            pending = pending or [value for each in self._holders for value in self._members(each)]

    def _parts(self, value: Any) -> list[Any]:
        cls = type(value)
        if issubclass(cls, ModuleType | type):
            bases = value.__mro__ if issubclass(cls, type) else [value]
            self._holders += filter(_is_the_users, bases)
            return []
        if cls is FunctionType:
            return self._of_function(value)
        if issubclass(cls, np.ndarray):
            return list(value.flat) if value.dtype == object else []
        if cls is MEMOISED:
            self.caches.append(getattr(value, "__name__", "a function"))
            return [value.__wrapped__]
        is_opaque = cls in (CodeType, FrameType) or str(cls.__module__).startswith(ON_SCREEN)
        return [] if is_opaque else [cls, *gc.get_referents(value)]

    def _of_function(self, function: FunctionType) -> list[Any]:
        code, title = cpython.original(function.__code__), function.__qualname__
        if is_library_file(code.co_filename):
            return [vars(function).get("__wrapped__")]
        names = set(_names_in(code))
        self._names |= names
        self._holders.append(function)
        namespace = function.__globals__
        found: dict[object, Variable] = {
            (id(namespace), name): _item(name, namespace) for name in sorted(names)
        }
        cells: tuple[CellType, ...] = function.__closure__ or ()
        for name, cell in zip(code.co_freevars, cells, strict=False):
            found[id(cell)] = _attribute(name, cell, "cell_contents")
        for attribute in ("__defaults__", "__kwdefaults__"):
            found[id(function), attribute] = _attribute(f"{title}.{attribute}", function, attribute)
        imported = (module for name in sorted(names) if (module := sys.modules.get(name)))
        return [*self._add(found), *imported]

    def _members(self, holder: Any) -> list[Any]:
        """A class's methods all count, since Python calls many that no code names."""
        found, methods, namespace = dict[object, Variable](), [], vars(holder)
        for name, value in namespace.items():
            if isinstance(holder, type) and hasattr(type(value), "__get__"):
                methods += [value] if id(value) not in self._seen else []
            elif name in self._names and not name.startswith("__"):
                title = f"{holder.__name__}.{name}"
                if isinstance(holder, ModuleType):
                    found[id(namespace), name] = _item(name, namespace)
                elif not isinstance(holder, EnumType):
                    found[id(holder), name] = _attribute(title, holder, name)
        return methods + self._add(found)

    def _add(self, found: dict[object, Variable]) -> list[Any]:
        new = {key: variable for key, variable in found.items() if key not in self._variables}
        self._variables |= new
        return [variable.get() for variable in new.values()]


def _obstacle(value: Any, shared: Iterable[Any] = ()) -> str | None:
    """Returns why a value cannot be copied."""
    try:
        Mould(value, shared)
    except UncopyableError as error:
        return str(error)
    return None


def _uncopyable_parts(value: Any) -> list[Any]:
    """Returns the least that must be shared, such as a model's log file but not its arrays.

    A library's object is never taken apart, since only the library knows what belongs together.
    """
    found, seen, pending, opened = [], set(), [value], 0
    while pending and opened < _MOST_OPENED:
        part = pending.pop()
        if type(part) in _SCALARS or id(part) in seen:
            continue
        seen.add(id(part))
        if _obstacle(part):
            bases = (base for base in type(part).__mro__ if base not in _CONTAINERS)
            if all(map(_is_the_users, bases)) and not has_finaliser(type(part)):
                pending += gc.get_referents(part)
                opened += 1
            else:
                found.append(part)
    return [value] if _obstacle(value, found) else found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str) and not _REFLECTIVE.isdisjoint(code.co_names):
            yield from re.findall(r"[^\W\d]\w*", constant)


def _is_the_users(holder: Any) -> bool:
    module = holder if isinstance(holder, ModuleType) else sys.modules.get(holder.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    file = vars(module).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and not is_library_file(file)
