"""Reading and assigning the attributes of instances."""

import types
from dataclasses import replace
from typing import Any

from jupyter_jit import guards
from jupyter_jit.capture import calls, forms, objects, opaque, packing, reasons, variables
from jupyter_jit.capture.contents import part_of
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.instances import classes, making
from jupyter_jit.capture.instances.classes import Class, Member
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    Either,
    Instance,
    Known,
    Method,
    Obj,
    Ref,
    Super,
    Sym,
    Tup,
    Virtual,
    class_of,
    integer,
    known,
    transform,
    walk,
)
from jupyter_jit.capture.tracer import Afresh, Tracer
from jupyter_jit.ir import FALSE, OBJECT, TRUE, Value, kinds

# The methods of built-in classes that `functions.py` has a rule for.
_BUILT_IN = {(id(object), "__init__"), (id(object), "__setattr__"), (id(tuple), "__new__")}
_AS_A_TUPLE = ("__iter__", "__getitem__", "__len__")


def get_attr(tracer: Tracer, holder: Sym, name: str) -> Sym | None:
    if isinstance(holder, Super):
        return _of_super(tracer, holder, name)
    if name == "__class__" and (built_in := class_of(holder)):
        return known(built_in) if built_in.__module__ in ("builtins", "numpy") else None
    if isinstance(holder, Known):
        return known(getattr(holder.value, name)) if (id(holder.value), name) in _BUILT_IN else None
    is_ours = isinstance(holder, Instance | Virtual) or name == "__class__"
    cls = classes.of(tracer, holder) if is_ours else None
    if cls is None:
        return None
    if name == "__class__":
        return cls.symbol
    member = cls.member(name)
    if member.nature == "property":
        # `__getattr__` would get a turn if the getter raised.
        is_alone = cls.member("__getattr__").nature == "missing"
        return calls.native(tracer, member.function(".fget"), [holder], {}) if is_alone else None
    if member.nature == "field":
        index = classes.fact(tracer, _index_of, member.source.path, member.source)
        return _item(tracer, holder, cls, index) if cls.is_tuple else None
    if member.nature in ("active", "built-in"):
        return None
    if isinstance(holder, Virtual):
        own = dict(zip(holder.names, holder.items, strict=False))
        return own.get(name) or _inherited(tracer, holder, cls, member, name)
    assert isinstance(holder, Instance)
    return packing.unless_lost(tracer, lambda: _read(tracer, holder, cls, member, name))


def _after(cls: type, base: type, name: str) -> Any:
    later = cls.__mro__[cls.__mro__.index(base) + 1 :]
    return next((vars(each)[name] for each in later if name in vars(each)), guards.MISSING)


def _of_super(tracer: Tracer, proxy: Super, name: str) -> Sym | None:
    receiver, cls = proxy.receiver, classes.of(tracer, proxy.receiver)
    if cls is None or name == "__class__":
        return None
    source = classes.ask(tracer, _after, f"super().{name}", cls.source, proxy.after.source, name)
    member = Member.at(tracer, source, name)
    if member.nature == "property":
        return calls.native(tracer, member.function(".fget"), [receiver], {})
    if member.nature == "built-in" and (id(object), name) in _BUILT_IN:
        return Method(proxy, name)
    return member.bound(receiver, cls)


def _index_of(field: Any) -> int:
    return int(field.__reduce__()[1][0])


def _place_on(tracer: Tracer, cls: Class, name: str) -> Place:
    return Place("attribute", tracer.inputs.holder(str(cls.source), cls.breed.name), name)


def _inherited(tracer: Tracer, holder: Sym, cls: Class, member: Member, name: str) -> Sym | None:
    if member.nature != "data":
        return member.bound(holder, cls)
    place = _place_on(tracer, cls, name)
    is_plain = tracer.inputs.peek(place) is tracer.assumptions.example(member.source)
    return variables.read(tracer, place) if is_plain else None


def _operands(
    tracer: Tracer, holder: Instance, name: str, offset: Value, *, writes: bool
) -> list[Value]:
    assert holder.breed
    in_place = tracer.inputs.pedigrees.in_place
    in_place[holder.breed, name] = writes or in_place.get((holder.breed, name), False)
    key = tracer.inputs.param(tracer.assumptions.constant(name), OBJECT)
    return [holder.value, key, offset, tracer.inputs.homes(only_written=not writes)]


def _find(tracer: Tracer, holder: Instance, name: str, where: str, offset: Value) -> Value:
    operands = _operands(tracer, holder, name, offset, writes=False)
    return tracer.op("find_attribute", *operands, where=where)


def _read(tracer: Tracer, holder: Instance, cls: Class, member: Member, name: str) -> Sym | None:
    inherited, location = _inherited(tracer, holder, cls, member, name), cls.location(name)
    if location is None or (inherited is None and member.nature not in ("missing", "slot")):
        return inherited
    found = _find(tracer, holder, name, *location)
    part, is_there = part_of(cls.breed, name), tracer.op("lt", 0, found)

    def own() -> Sym:
        packing.require(tracer, is_there)
        return objects.read(tracer, tracer.op("attribute", holder.value, found), part)

    if inherited is None:
        return own()
    is_absent = tracer.op("eq", found, 0)
    if member.nature == "data" and objects.expected(tracer, part):
        return tracer.cases([lambda: is_absent], lambda n: own() if n else inherited)
    packing.require(tracer, is_absent)
    return inherited


def _item(tracer: Tracer, record: Sym, cls: Class, index: int) -> Sym | None:
    if isinstance(record, Virtual):
        return record.items[index] if index < len(record.items) else None
    assert isinstance(record, Instance)
    whole = Obj(record.value, tuple)
    tracer.check(tracer.op("lt", index, objects.length(tracer, whole)), reasons.OUT_OF_BOUNDS)
    value = objects.item(tracer, whole, integer(index).value)
    return objects.read(tracer, value, part_of(cls.breed, index))


def _count_of_fields(cls: type) -> int | None:
    fields = getattr(cls, "_fields", None) if type(cls) is type else None
    return len(fields) if type(fields) is tuple and len(fields) <= forms.LONGEST_TUPLE else None


def items_of(tracer: Tracer, record: Sym) -> Tup | None:
    """Returns a named tuple as a plain one."""
    cls = classes.of(tracer, record) if isinstance(record, Instance | Virtual) else None
    if not (cls and cls.is_tuple and all(cls.member(n).nature == "built-in" for n in _AS_A_TUPLE)):
        return None
    if isinstance(record, Virtual):
        return Tup(record.items)
    count = cls.fact(_count_of_fields) if cls.member("_fields").nature == "data" else None
    if count is None or not isinstance(record, Instance):
        return None
    size = objects.length(tracer, Obj(record.value, tuple))
    tracer.check(tracer.op("eq", size, count), reasons.LENGTHS_DIFFER)
    return Tup(tuple(filter(None, (_item(tracer, record, cls, n) for n in range(count)))))


def set_attr(tracer: Tracer, holder: Sym, name: str, value: Sym) -> Sym | None:
    if owner := classes.at(tracer, holder):
        return _set_on_class(tracer, owner, name, value)
    cls = classes.of(tracer, holder)
    hook = cls.member("__setattr__") if cls else None
    if hook and hook.nature == "function":
        return calls.native(tracer, hook.function(), [holder, known(name), value], {})
    return assign(tracer, holder, name, value) if hook and hook.nature == "built-in" else None


def _has_number(cls: type, name: str) -> bool:
    meta = type(cls)
    is_plain = guards.on_class(meta, "__setattr__") is vars(type)["__setattr__"]
    is_its_own = guards.on_class(meta, name) is guards.MISSING and not name.startswith("__")
    return is_plain and is_its_own and type(vars(cls).get(name)) in kinds.NUMBERS


def _set_on_class(tracer: Tracer, cls: Class, name: str, value: Sym) -> Sym | None:
    """A number that a class keeps, such as a count of its instances, is a place."""
    is_number = all(isinstance(option, Num) for option in forms.options_of(value))
    is_shared = name in tracer.inputs.pedigrees.register.inherited
    if not is_number or is_shared or not cls.fact(_has_number, name):
        return None
    variables.write(tracer, _place_on(tracer, cls, name), value)
    return NONE


def assign(tracer: Tracer, holder: Sym, name: str, value: Sym) -> Sym | None:
    """`object.__setattr__(holder, name, value)`."""
    cls = classes.of(tracer, holder)
    if cls is None:
        return None
    member = cls.member(name)
    if member.nature == "property":
        setter = member.function(".fset")
        is_python = isinstance(setter, Ref) and setter.cls is types.FunctionType
        return calls.native(tracer, setter, [holder, value], {}) and NONE if is_python else None
    location = cls.location(name) if member.nature in ("missing", "data", "slot") else None
    if location is None:
        return None
    if isinstance(holder, Ref):
        _hold(tracer, cls)
        return None
    if isinstance(holder, Virtual):
        if cls.is_tuple:
            return None
        _change(tracer, holder, name, value)
        return NONE
    return packing.unless_lost(tracer, lambda: _write(tracer, holder, name, value, *location))


def _hold(tracer: Tracer, cls: Class) -> None:
    """Starts again, if it would help, with the instances from before the region held as objects."""
    held = tracer.inputs.pedigrees.register.held
    if cls.breed not in held:
        held.add(cls.breed)
        raise Afresh


def has_attr(tracer: Tracer, holder: Sym, name: str) -> Value | None:
    """`hasattr(holder, name)`, where that runs no code."""
    cls = classes.of(tracer, holder)
    if cls is None or cls.member("__getattr__").nature != "missing":
        return None
    nature = cls.member(name).nature
    if nature not in ("missing", "slot"):
        return TRUE if nature in ("data", "function", "static") else None
    if isinstance(holder, Virtual):
        return TRUE if name in holder.names else FALSE
    if not isinstance(holder, Instance):
        _hold(tracer, cls)
    location = cls.location(name)
    if not (location and isinstance(holder, Instance)):
        return None
    found = _find(tracer, holder, name, *location)
    packing.require(tracer, tracer.op("le", 0, found))
    return tracer.op("ne", found, 0)


def _write(tracer: Tracer, holder: Any, name: str, value: Sym, where: str, offset: Value) -> Sym:
    value = packing.put_in(tracer, part_of(holder.breed, name), making.hand_over(tracer, value))
    operands = _operands(tracer, holder, name, offset, writes=True)
    packing.emit(tracer, "set_attribute", operands, [value], where=where)
    tracer.changed(holder.value)
    return NONE


def _change(tracer: Tracer, old: Virtual, name: str, value: Sym) -> None:
    """Replaces a virtual instance, wherever the path has it, by one with this attribute."""
    path, ledger = tracer.path, tracer.ledger
    value = opaque.lasting(tracer, value)
    opaque.require_identity(value)
    if any(isinstance(node, Virtual) and node.breed == old.breed for node in walk(value)):
        # A chain of them could grow for ever, or close.
        value = ledger.real(value, Virtual)
    if not _can_be_replaced(tracer, old, name):
        ledger.required |= old.births
    own = dict(zip(old.names, old.items, strict=True)) | {name: value}
    new = replace(old, names=tuple(own), items=tuple(own.values()))

    def swap(node: Any) -> Sym | None:
        return new if isinstance(node, Virtual) and node.identity is old.identity else None

    path.rewrite(lambda symbol: transform(symbol, swap))


def _can_be_replaced(tracer: Tracer, old: Virtual, name: str) -> bool:
    """Merges see only the innermost stack, and an attempt has operands that are on none."""
    path = tracer.path

    def is_in(symbols: Any) -> bool:
        return any(isinstance(x, Virtual) and x.identity is old.identity for x in walk(symbols))

    if is_in(tuple(symbol for frame in path.frames[:-1] for symbol in frame.stack)):
        return False
    if path.attempt and not any(p.kind == "new" and s == old for p, s in path.variables.items()):
        return False
    choices = (node for node in walk(path.symbols()) if isinstance(node, Either))
    return name in old.names or not is_in(tuple(choices))
