"""Attributes that can be read and written without running any of the user's code."""

import collections
import gc
import types
from typing import Any, Final

ACTIVE: Final = object()
"""Stands for an attribute that is missing, or that only running code can produce."""

MISSING: Final = object()
"""Stands for a member that a class does not have."""

_PLAIN_HOSTS: Final = (object, type, tuple, types.SimpleNamespace)
_PLAIN_GETTERS: Final = tuple(host.__getattribute__ for host in _PLAIN_HOSTS)
_PLAIN_SETTERS: Final = (object.__setattr__, types.SimpleNamespace.__setattr__)
_PASSIVE_DESCRIPTORS: Final = frozenset(
    {
        types.FunctionType,
        types.MemberDescriptorType,
        types.MethodDescriptorType,
        staticmethod,
        classmethod,
        type(collections.namedtuple("Pair", "first").first),  # type: ignore[attr-defined]
    }
)


def on_class(cls: type, name: str) -> Any:
    """Returns a class's own or inherited member, without binding it."""
    for base in cls.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return MISSING


def _is_passive(member: Any) -> bool:
    cls = type(member)
    return (
        member is MISSING
        or cls in _PASSIVE_DESCRIPTORS
        or cls.__name__ == "cython_function_or_method"
        or not hasattr(cls, "__get__")
    )


def attribute(holder: Any, name: str) -> Any:
    """Returns `holder.name` if reading it is only a look-up, and `ACTIVE` if not."""
    cls = type(holder)
    getter: Any = cls.__getattribute__
    if getter not in _PLAIN_GETTERS or not _is_passive(on_class(cls, name)):
        return ACTIVE
    if issubclass(cls, type) and not _is_passive(on_class(holder, name)):
        return ACTIVE
    try:
        return getter(holder, name)
    except AttributeError:
        return ACTIVE


def property_getter(holder: Any, name: str) -> Any:
    """Returns the function that alone decides what `holder.name` gives or raises, or None."""
    cls: Any = type(holder)
    member = on_class(cls, name)
    plain = cls.__getattribute__ in _PLAIN_GETTERS and on_class(cls, "__getattr__") is MISSING
    return member.fget if plain and type(member) is property else None


def is_dict_of(entries: Any, holder: Any) -> bool:
    """Whether a dictionary is the one in which an object keeps its attributes."""
    try:
        return object.__getattribute__(holder, "__dict__") is entries
    except AttributeError:
        return False


def home_of(holder: Any, name: str) -> dict[str, Any] | None:
    """Returns the dictionary that has an attribute, if the object has made one."""
    held = (each for each in gc.get_referents(holder) if type(each) is dict)
    return next((d for d in held if d.get(name, MISSING) is attribute(holder, name)), None)


def is_assignable(holder: Any, name: str) -> bool:
    """Whether assigning to `holder.name` would only replace a value that the instance has."""
    cls: Any = type(holder)
    if cls.__setattr__ not in _PLAIN_SETTERS or attribute(holder, name) is ACTIVE:
        return False
    member = on_class(cls, name)
    if type(member) is types.MemberDescriptorType:
        return name in getattr(member.__objclass__, "__slots__", ())
    if hasattr(type(member), "__set__"):
        return False
    # Asking for an object's `__dict__` makes all later use of its attributes slower.
    is_its_own = not hasattr(type(member), "__get__") and attribute(holder, name) is not member
    return is_its_own or name in getattr(holder, "__dict__", ())
