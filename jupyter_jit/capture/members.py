"""Attributes and items."""

import types

import numpy as np

from jupyter_jit import guards
from jupyter_jit.capture import (
    arrays,
    bars,
    calls,
    containers,
    fields,
    getters,
    instances,
    libraries,
    longs,
    meshes,
    numbers,
    objects,
    opaque,
    protocols,
    reasons,
    tables,
    variables,
)
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.meshed import Attr, Meshed
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    UNBOUND,
    AnyArray,
    Arr,
    Either,
    Fld,
    Keywords,
    Known,
    Lst,
    Method,
    Obj,
    Ref,
    Row,
    Slice,
    Sym,
    Tup,
    class_of,
)
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import kinds


def get_attr(tracer: Tracer, holder: Sym, name: str) -> Sym:
    if of_instance := instances.get_attr(tracer, holder, name):
        return of_instance
    if name in libraries.FRAME_READERS:
        raise Stop(reasons.reads_frames(name))
    if holder == NONE:
        raise Stop(reasons.USES_NONE)
    if of_table := tables.attribute(tracer, holder, name):
        return of_table
    if place := _attribute(tracer, holder, name):
        return variables.read(tracer, place)
    getter = protocols.getter(tracer, holder, name)
    if getter and (result := calls.native(tracer, getter, (), {})):
        return result
    if isinstance(holder, AnyArray) and name in libraries.MEDDLING:
        # A call would be given a view made on the spot, and `resize` would count our references.
        raise Stop(reasons.unsupported(f"an array's `{name}`"))
    if isinstance(holder, AnyArray) and (of_array := arrays.attribute(tracer, holder, name)):
        return of_array
    if isinstance(holder, Fld) and (of_field := fields.attribute(holder, name)):
        return of_field
    if isinstance(holder, Meshed) and (of_mesh := meshes.attribute(tracer, holder, name)):
        return of_mesh
    if isinstance(holder, Num) and (found := numbers.attribute(tracer, holder, name)):
        return found
    if of_class := containers.of_class(holder, name) or getters.unbound(holder, name):
        return of_class
    if (dict, name) in containers.METHODS:
        holder = containers.as_table(tracer, holder)
    member = getattr(class_of(holder) or object, name, None)
    is_built_in = type(member) is types.MethodDescriptorType and class_of(holder) not in (
        None,
        type,
    )
    if is_built_in or (isinstance(holder, Obj) and containers.method_of(holder, name)):
        return Method(tracer.ledger.real(opaque.lasting(tracer, holder), Row), name)
    return opaque.perform(tracer, f"{{0}}.{name}", [holder], opaque.why(f"`.{name}`", [holder]))


def set_attr(tracer: Tracer, value: Sym, holder: Sym, name: str) -> Sym:
    if holder == NONE:
        raise Stop(reasons.USES_NONE)
    if isinstance(holder, AnyArray):
        raise Stop(reasons.unsupported(f"changing an array's `{name}`"))
    if isinstance(holder, Ref) and (place := _attribute(tracer, holder, name)):
        source, constant = holder.source, tracer.assumptions.constant
        assignable = f"{constant(guards.is_assignable)}({source}, {constant(name)})"
        if place.kind == "item" or tracer.assumptions.evaluate(assignable):
            if place.kind == "attribute":
                tracer.assumptions.assume(source, assignable, f"has a plain attribute `{name}`")
            variables.write(tracer, place, value)
            return NONE
    if done := instances.set_attr(tracer, holder, name, value):
        return done
    reason = reasons.python_call(f"assigning to `.{name}`")
    return opaque.perform(tracer, f"{{1}}.{name} = {{0}}", [value, holder], reason, harmless=False)


def _attribute(tracer: Tracer, holder: Sym, name: str) -> Place | None:
    """Returns the place that an attribute is, if reading it is only a look-up."""
    # A draw changes `gauss_next` behind the variables' back.
    if not isinstance(holder, Ref) or holder.cls is dict or name == "gauss_next":
        return None
    source = holder.source
    if holder.cls is types.ModuleType:
        place = Place("item", tracer.inputs.holder(f"{source}.__dict__", source.path), name)
    else:
        place = Place("attribute", source, name)
    example = tracer.inputs.peek(place)
    if bars.is_bar(tracer.assumptions.example(source)) and not callable(example):
        return None
    return None if example is guards.ACTIVE or example is UNBOUND.value else place


def _entry(tracer: Tracer, holder: Sym, key: Sym) -> Place | None:
    """Returns the place that an item is, if it is a dictionary's entry under a literal key."""
    if not isinstance(holder, Ref) or holder.cls is not dict:
        return None
    literal = (
        key.value if isinstance(key, Known) else key.constant if isinstance(key, Num) else None
    )
    if type(literal) not in (str, int):
        return None
    place = Place("item", holder.source, literal)
    return None if tracer.inputs.peek(place) is UNBOUND.value else place


def with_plain_key(tracer: Tracer, key: Sym, rule: Rule) -> Sym:
    """Returns `rule(key)`, with a branch for each class that the key's parts may have."""

    def apply(narrowed: Sym) -> Sym:
        result = rule(narrowed)
        assert result
        return result

    if isinstance(key, Tup):
        return tracer.dispatch(key.items, lambda *items: apply(Tup(items)))
    if isinstance(key, Slice):
        return tracer.dispatch([key.start, key.stop], lambda a, b: apply(Slice(a, b, key.step)))
    return tracer.dispatch([key], apply) if isinstance(key, Either) else apply(key)


def get_item(tracer: Tracer, holder: Sym, key: Sym) -> Sym:
    if NONE in (holder,) or (key == NONE and objects.is_sequence(holder)):
        raise Stop(reasons.USES_NONE)
    if place := _entry(tracer, holder, key):
        return variables.read(tracer, place)
    if found := tables.get_item(tracer, holder, key):
        return found
    if found := instances.method(tracer, "__getitem__", holder, key):
        return found
    if isinstance(key, Num):
        holder = protocols.items_of(tracer, holder)
    if isinstance(holder, AnyArray):
        found = arrays.get_item(tracer, holder, key)
    elif isinstance(holder, Fld):
        found = fields.get_item(tracer, holder, key)
    elif isinstance(holder, Meshed):
        found = meshes.get_item(tracer, holder, key)
    elif isinstance(holder, Tup | Lst):
        found = _sliced(holder, key) or objects.get_item(tracer, Tup(holder.items), key)
    elif isinstance(holder, Keywords) and isinstance(key, Known) and key.cls is str:
        found = dict(zip(holder.names, holder.items, strict=True)).get(key.value)
    if found := found or containers.operate(tracer, "[]", holder, key):
        return found
    objects.keep_nans(tracer, [key])
    harmless = _is_list_access(holder, key) or None
    reason = opaque.why("indexing", [holder])
    return opaque.perform(tracer, "{0}[{1}]", [holder, key], reason, harmless=harmless)


def _sliced(sequence: Tup | Lst, key: Sym) -> Sym | None:
    if not isinstance(key, Slice):
        return None
    parts = (key.start, key.stop, key.step)
    bounds = [
        part.constant if isinstance(part, Num) and part.cls is int else None for part in parts
    ]
    fixed = all(
        part == NONE or bound is not None for part, bound in zip(parts, bounds, strict=True)
    )
    kind = Tup if isinstance(sequence, Tup) else Lst
    return kind(sequence.items[slice(*bounds)]) if fixed and bounds[2] != 0 else None


def set_item(tracer: Tracer, value: Sym, holder: Sym, key: Sym) -> Sym:
    if place := _entry(tracer, holder, key):
        # An entry that is there already keeps its position, however late it is stored.
        source = tracer.inputs.source(place)
        present = f"{source} is not {tracer.assumptions.constant(UNBOUND.value)}"
        tracer.assumptions.assume(source, present, "is defined")
        variables.write(tracer, place, value)
        return NONE

    if instances.method(tracer, "__setitem__", holder, key, value):
        return NONE

    def store(narrowed: Sym) -> Sym:
        done = None
        if isinstance(holder, AnyArray) and narrowed == NONE:
            raise Stop(reasons.USES_NONE)
        if isinstance(holder, Arr) and isinstance(key, Num) and longs.is_wide(narrowed):
            narrowed = longs.as_element(tracer, narrowed, holder.value.array.element) or narrowed
        if isinstance(holder, AnyArray):
            done = arrays.set_item(tracer, holder, key, narrowed)
        elif isinstance(holder, Fld):
            done = fields.set_item(tracer, holder, key, narrowed)
        elif isinstance(holder, Attr):
            done = meshes.set_item(tracer, holder, key, narrowed)
        else:
            done = containers.operate(tracer, "[]=", holder, key, narrowed)
            done = done or tables.set_item(tracer, holder, key, narrowed)
        objects.keep_nans(tracer, [key])
        harmless = (_is_list_access(holder, key) and isinstance(key, Num)) or None
        operands, reason = [narrowed, holder, key], opaque.why("assigning to an item", [holder])
        return done or opaque.perform(tracer, "{1}[{2}] = {0}", operands, reason, harmless=harmless)

    is_native = class_of(holder) in (np.ndarray, list, bytearray, *kinds.DICTS) or isinstance(
        holder, Fld | Attr
    )
    is_native = is_native or tables.is_table(tracer, holder)
    return tracer.dispatch([value], store) if is_native else store(value)


def _is_list_access(holder: Sym, key: Sym) -> bool:
    return objects.is_sequence(holder) and opaque.is_plain(key)
