"""Emits the operations that make objects of symbols, to store them or to call with them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jupyter_jit.capture import objects, opaque, reasons, unboxed, windows
from jupyter_jit.capture.contents import Inside, holding
from jupyter_jit.capture.knowledge import Wager
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    TRANSIENT,
    Either,
    Letter,
    Long,
    Obj,
    Packed,
    Ref,
    Slice,
    Sym,
    Tup,
    Window,
    class_of,
    transform,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import OBJECT, OPERATIONS, Const, Effect, Value, kinds
from jupyter_jit.ir.objects import UNDECIDED, Shape
from jupyter_jit.ir.types import parse_type

_BOXED_NATIVELY = (bool, int, float, np.int64, np.float64)


def unless_lost(tracer: Tracer, rule: Callable[[], Sym | None]) -> Sym | None:
    """Applies a rule, unless its operations on objects have kept declining at this step."""
    is_lost = (tracer.site, reasons.NEEDS_PYTHON.kind) in tracer.experience.lost
    return None if is_lost else rule()


def require(tracer: Tracer, holds: Value) -> None:
    """Bets that something holds without which an operation would run the user's code."""
    tracer.check(holds, reasons.NEEDS_PYTHON)
    _bet(tracer)


def _bet(tracer: Tracer, wager: Wager | None = None) -> None:
    tracer.out.bets[len(tracer.out.causes) - 1] = wager or (tracer.site, reasons.NEEDS_PYTHON.kind)


def emit(
    tracer: Tracer, name: str, operands: Sequence[Value], values: Sequence[Sym] = (), **attrs: Any
) -> Value:
    """Emits an operation of `ir/objects.py`, and exits if it declines.

    Returns its result, or else its first operand.
    """
    operation = OPERATIONS[name]
    exits = Effect.EXITS in operation.effects
    packed = [_pack(tracer, symbol, keeps=exits and "record" not in attrs) for symbol in values]
    operands = [*operands, *(leaf for _, leaves in packed for leaf in leaves)]
    objects.keep_off(tracer, operands)
    attrs |= {"shapes": tuple(shape for shape, _ in packed)} if "any" in operation.signature else {}
    types = list(map(parse_type, operation.signature.partition("->")[2].split()))
    if exits:
        results = tracer.exiting(name, reasons.NEEDS_PYTHON, operands, types, **attrs)
        _bet(tracer, unboxed.WAGER if "record" in attrs else None)
        return (results or operands)[0]
    (result,) = tracer.emit(name, operands, types, **attrs)
    if result.scalar.kind == "i":
        require(tracer, tracer.op("ne", result, UNDECIDED))
    return result


def change(
    tracer: Tracer, name: str, container: Obj, *operands: Value, values: Sequence[Sym] = ()
) -> Value:
    """Emits an operation that changes a container."""
    attrs = unboxed.attrs(tracer, container, *values)
    result = emit(tracer, name, [container.value, *operands], values, **attrs)
    tracer.changed(container.value)
    return result


def compute(tracer: Tracer, function: str, *arguments: Sym, **attrs: Any) -> Value:
    """Calls a built-in function that changes nothing."""
    return emit(tracer, "compute", [], arguments, function=in_full(function), **attrs)


def apply(tracer: Tracer, function: str, container: Obj, *arguments: Sym) -> Value:
    """Calls a built-in function that changes only its first argument."""
    result = emit(tracer, "change", [], [container, *arguments], function=in_full(function))
    tracer.changed(container.value)
    return result


def do(tracer: Tracer, function: str, container: Obj, *arguments: Sym) -> Sym:
    """The same, where the result is None or is not wanted."""
    apply(tracer, function, container, *arguments)
    return NONE


def in_full(function: str) -> str:
    return function if ":" in function else f"builtins:{function}"


def box(tracer: Tracer, symbol: Sym) -> Value:
    """Returns the object for a symbol, which is made if need be."""
    shape, leaves = _pack(tracer, symbol, keeps=True)
    return leaves[0] if shape == "object" else _box(tracer, shape, leaves)


def _box(tracer: Tracer, shape: Shape, leaves: Sequence[Value], **attrs: Any) -> Value:
    attrs["shapes"] = (shape,)
    return tracer.exiting("box", reasons.NEEDS_PYTHON, leaves, [OBJECT], **attrs)[0]


def is_boxed_natively(tracer: Tracer, number: Num) -> bool:
    return number.cls in _BOXED_NATIVELY and not (number.is_numpy and tracer.inputs.cupy.arrays)


def pack(tracer: Tracer, symbol: Sym) -> tuple[Shape, list[Value]]:
    return _pack(tracer, symbol, keeps=True)


def _pack(tracer: Tracer, symbol: Sym, *, keeps: bool) -> tuple[Shape, list[Value]]:
    """Returns a shape and its leaves. What `keeps` a value gets the object that it came from."""
    if (keeps or isinstance(symbol, Either)) and (original := tracer.originals.get(symbol)):
        return "object", [original]
    match symbol:
        case Letter(point):
            return "letter", [point]
        case Window(base, start, length):
            windows.note_use(tracer, (symbol,))
            return "window", [base, start, length]
        case Num(cls) if is_boxed_natively(tracer, symbol):
            objects.refuse_nan(tracer, symbol)
            return kinds.kind_of_class(cls), [symbol.value]
        case Packed(shape, leaves):
            return shape, list(leaves)
        case Long(low, negative):
            return kinds.LONG, [low, negative]
        case Tup(items):
            return _pack_all(tracer, "tuple", items, keeps)
        case Slice(start, stop, step):
            return _pack_all(tracer, "slice", (start, stop, step), keeps)
        case Either():
            symbol = tracer.dispatch([symbol], lambda option: Obj(box(tracer, option)))
    opaque.require_identity(symbol)
    symbol = tracer.ledger.real(symbol)
    return "object", [objects.held(tracer, symbol) or opaque.create(tracer, symbol).value]


def _pack_all(
    tracer: Tracer, kind: str, items: Sequence[Sym], keeps: bool
) -> tuple[Shape, list[Value]]:
    packed = [_pack(tracer, item, keeps=keeps) for item in items]
    return (kind, *(shape for shape, _ in packed)), [leaf for _, found in packed for leaf in found]


def put_in(tracer: Tracer, part: Inside, symbol: Sym) -> Sym:
    """Notes that a symbol goes into a part of a container. Returns it in a form that can."""
    if type(symbol) in TRANSIENT:
        symbol = opaque.create(tracer, symbol)
    symbol = tracer.ledger.real(opaque.lasting(tracer, symbol))
    contents = tracer.experience.contents

    def sampled(node: Any) -> Sym | None:
        if not isinstance(node, Ref):
            return None
        return contents.sample(tracer.assumptions.example(node.source), node.source.path)

    if form := contents.stored(transform(symbol, sampled), part):
        contents.note(part, form)
    return symbol


def pass_on(tracer: Tracer, source: Inside, target: Inside) -> None:
    """Notes that what is in one part goes into another."""
    if form := objects.expected(tracer, source):
        tracer.experience.contents.note(target, form)


def origins(tracer: Tracer, cls: type) -> frozenset[Any]:
    """Returns those of a container that the current step makes."""
    callers = (frame.scope.site for frame in tracer.path.frames)
    return holding(cls, (tracer.site, cls.__name__, *callers)).origins


def made(tracer: Tracer, value: Value, cls: type, *sources: Obj) -> Obj:
    """Returns the symbol for a new container, which holds what these others do."""
    new = Obj(value, cls, origins(tracer, cls))
    tracer.made.add(value)
    tracer.lists += [new] if cls is list else []
    for source in sources:
        pass_on(tracer, Inside(source.origins), Inside(new.origins))
        if cls in kinds.DICTS:
            pass_on(tracer, Inside(source.origins, "value"), Inside(new.origins, "value"))
    return new


def new_list(tracer: Tracer, items: Sequence[Sym]) -> Obj:
    where = origins(tracer, list)
    is_record = len(set(map(class_of, items))) > 1
    stored = [
        put_in(tracer, Inside(where, name=n if is_record else None), x) for n, x in enumerate(items)
    ]
    attrs = unboxed.attrs(tracer, Obj(Const(OBJECT), list, where), *stored)
    shape, leaves = _pack_all(tracer, "list", stored, not attrs)
    return made(tracer, _box(tracer, shape, leaves, **attrs), list)
