"""The user's classes whose instances native code can work on, and what their members are.

A *breed* names such a class, so that what is learnt of it holds when its cell has run again.
Nothing here runs the user's code.
"""

import collections
import sys
import types
import weakref
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from jupyter_jit import guards
from jupyter_jit.capture import libraries
from jupyter_jit.cpython import instances
from jupyter_jit.ir.meanings import own_attributes

Nature = Literal[
    "missing", "built-in", "data", "slot", "field",
    "function", "static", "class", "property", "active",
]  # fmt: skip

_NATURES: dict[int, Nature] = {
    id(types.MemberDescriptorType): "slot",
    id(type(collections.namedtuple("Pair", "first").first)): "field",  # type: ignore[attr-defined]
    id(types.FunctionType): "function",
    id(staticmethod): "static",
    id(classmethod): "class",
    id(property): "property",
}
_IMMUTABLE, _ON_THE_HEAP = 1 << 8, 1 << 9
_GETTER = types.GetSetDescriptorType
_ROOTS = (object, tuple)


class Breed(NamedTuple):
    """A class's module and qualified name."""

    module: str
    name: str


def _is_in_python(base: type) -> bool:
    is_open = base.__flags__ & (_IMMUTABLE | _ON_THE_HEAP) == _ON_THE_HEAP
    return is_open and type(vars(base).get("__new__")) is not types.BuiltinFunctionType


def _is_the_users(cls: type) -> bool:
    module = sys.modules.get(cls.__module__) if type(cls.__module__) is str else sys
    file = vars(module).get("__file__") if type(module) is types.ModuleType else None
    return cls.__module__ not in sys.stdlib_module_names and not libraries.is_library_file(
        str(file)
    )


def is_open(cls: Any) -> bool:
    """Whether this is a class whose instances are looked into, and die, in the ordinary way."""
    meta: Any = type(cls)
    hooks = ("__getattribute__", "__hash__", "__eq__")
    if not issubclass(meta, type) or any(getattr(meta, x) is not getattr(type, x) for x in hooks):
        return False
    return (
        all(_is_in_python(base) or base in _ROOTS for base in cls.__mro__)
        and cls.__flags__ & _ON_THE_HEAP != 0
        and nature_on(cls, "__getattribute__") == nature_on(cls, "__class__") == "built-in"
        and nature_on(cls, "__del__") == "missing"
    )


def breed_of(cls: Any) -> Breed | None:
    return Breed(cls.__module__, cls.__qualname__) if is_open(cls) and _is_the_users(cls) else None


def nature(member: Any, name: str) -> Nature:
    """Says what a member of a class does when it is read through an instance."""
    if member is guards.MISSING:
        return "missing"
    if any(member is vars(root).get(name, root) for root in _ROOTS):
        return "built-in"
    cls = type(member)
    if id(cls) in _NATURES:
        return _NATURES[id(cls)]
    hooks = (guards.on_class(cls, hook) for hook in ("__get__", "__set__", "__delete__"))
    return "data" if all(hook is guards.MISSING for hook in hooks) else "active"


def nature_on(cls: type, name: str) -> Nature:
    return nature(guards.on_class(cls, name), name)


def slot_offset(cls: type, name: str) -> int | None:
    """Returns where a slot lies, unless its descriptor was taken from elsewhere."""
    member = guards.on_class(cls, name)
    is_its_own = member.__name__ == name and member.__objclass__ in cls.__mro__
    return instances.slot_offset(member) if is_its_own else None


def slots_of(cls: type) -> list[str]:
    members = (pair for base in cls.__mro__ for pair in vars(base).items())
    return [name for name, member in members if type(member) is types.MemberDescriptorType]


def parts_of(instance: Any) -> Iterator[tuple[str | int, Any]]:
    """Yields its attributes, and its items if it is a tuple."""
    cls = type(instance)
    names = [*slots_of(cls), *instances.positioned_names(cls)]
    if not instances.has_values(cls) and type(guards.on_class(cls, "__dict__")) is _GETTER:
        names += [name for name in vars(instance) if type(name) is str]
    for name in names:
        if nature_on(cls, name) in ("missing", "data", "slot"):
            yield from ((name, value) for value in own_attributes(instance, name))
    if issubclass(cls, tuple):
        yield from enumerate(tuple.__iter__(instance))


class Register:
    """The class of each breed that one region has seen last."""

    def __init__(self) -> None:
        self.latest: dict[Breed, weakref.ref[type]] = {}
        # The breeds that are held as objects even if they are there on entry.
        self.held: set[Breed] = set()
        # The attributes of classes that the region assigns to, and also reads through an heir.
        self.inherited: set[str] = set()
        # The classes for whose sake a capture has started again, by their identity.
        self.preferred: set[int] = set()

    def saw(self, cls: Any) -> Breed | None:
        if breed := breed_of(cls):
            self.latest[breed] = weakref.ref(cls)
        return breed
