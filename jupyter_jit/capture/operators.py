"""Operators and tests, on any symbols."""

import operator

from jupyter_jit.capture import (
    arrays,
    containers,
    forms,
    instances,
    longs,
    meshes,
    numbers,
    objects,
    opaque,
    reasons,
)
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    AnyArray,
    Arr,
    Either,
    Known,
    Long,
    Obj,
    Ref,
    Row,
    Sym,
    Tup,
    boolean,
    class_of,
    literal,
)
from jupyter_jit.capture.texts import strings
from jupyter_jit.capture.tracer import Stop, Tracer
from jupyter_jit.ir import BOOL, FALSE, OBJECT, Const, Value

_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
_A_BOOL = boolean(Const(BOOL))
_MOST_MEMBERS = 16


def binary(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym:
    plain = symbol if symbol in _COMPARISONS else symbol.removesuffix("=")
    a, b = _promoted(plain, a, b), _promoted(plain, b, a)

    def rule(x: Sym, y: Sym) -> Sym:
        if instances.is_instance(x) or instances.is_instance(y):
            found = instances.binary(tracer, symbol, x, y)
        elif isinstance(x, AnyArray) or isinstance(y, AnyArray):
            found = arrays.binary(tracer, plain, x, y, augmented=plain != symbol)
        else:
            found = _binary(tracer, plain, x, y)
            if not found and symbol in _COMPARISONS and isinstance(x, Tup) and isinstance(y, Tup):
                found = instances.of_tuples(tracer, symbol, x, y)
            found = found or containers.operate(tracer, symbol, x, y)
        if found:
            return found
        template = f"{{0}} {symbol} {{1}}" if plain == symbol else f"v = {{0}}\nv {symbol} {{1}}\nv"
        return opaque.perform(tracer, template, [x, y], opaque.why(f"`{symbol}`", [x, y]))

    return tracer.dispatch([a, b], rule)


def _promoted(symbol: str, operand: Sym, other: Sym) -> Sym:
    """Skips the question of an operand's class where the operation would make them all one."""
    if not isinstance(operand, Either) or not isinstance(other, Num):
        return operand
    options = [option for option in operand.options if isinstance(option, Num)]
    classes = {numbers.common_class(symbol, option.cls, other.cls) for option in options}
    if len(options) < len(operand.options) or len(classes) > 1 or (cls := classes.pop()) is None:
        return operand
    target = Num.of(cls(0)).type
    if all(option.type == target for option in options):
        return Num(cls, options[0].parts)
    real = forms.as_real(operand)
    return Num(cls, (real,)) if real and real.type == target else operand


def _binary(tracer: Tracer, symbol: str, a: Sym, b: Sym) -> Sym | None:
    if all(isinstance(x, Num) or longs.is_wide(x) for x in (a, b)):
        return longs.binary(tracer, symbol, a, b)
    if symbol in ("==", "!=") and (equal := _equal(tracer, a, b)):
        return boolean(equal if symbol == "==" else tracer.op("not", equal))
    formats = symbol == "%" and isinstance(a, Known) and a != NONE
    if NONE in (a, b) and not formats and all(isinstance(x, Num | Known) for x in (a, b)):
        raise Stop(reasons.USES_NONE)
    if symbol == "+" and isinstance(a, Tup) and isinstance(b, Tup):
        joined = a.items + b.items
        return Tup(joined) if len(joined) <= forms.LONGEST_TUPLE else None
    return None


def _is_word(symbol: Sym) -> bool:
    return isinstance(symbol, Known) and (symbol.cls is str or symbol.value is None)


def _is_the_word(tracer: Tracer, given: Sym, word: Sym) -> Value | None:
    """A string from outside cannot change, so it is compared on entry and the answer passed in."""
    if not (isinstance(given, Obj) and given.cls is str and isinstance(word, Known)):
        return None
    source = tracer.inputs.origins.get(given.value)
    if source is None or word.cls is not str:
        return None
    return tracer.inputs.param(f"{source} == {tracer.assumptions.constant(word.value)}", BOOL)


def _equal(tracer: Tracer, a: Sym, b: Sym) -> Value | None:
    """`a == b` as a Python bool, for literals, Python numbers and tuples of them."""
    if _is_word(a) and _is_word(b):
        return Const(BOOL, a == b)
    if on_entry := _is_the_word(tracer, a, b) or _is_the_word(tracer, b, a):
        return on_entry
    if of_strings := strings.equal(tracer, a, b):
        return of_strings
    if any(_is_word(x) and isinstance(y, Num) and not y.is_numpy for x, y in ((a, b), (b, a))):
        return FALSE
    if not isinstance(a, Tup) or not isinstance(b, Tup):
        return meshes.equal(tracer, a, b)
    # Tuples take identical items as equal, which for a NaN only Python can know.
    if not all(isinstance(x, Num) and x.type.kind in "biu" for x in a.items + b.items):
        return None
    if len(a.items) != len(b.items):
        return FALSE
    equal = [_binary(tracer, "==", x, y) for x, y in zip(a.items, b.items, strict=True)]
    values = [each.value for each in equal if isinstance(each, Num)]
    return tracer.all(*values) if len(values) == len(equal) else None


def contains(tracer: Tracer, item: Sym, container: Sym) -> Value | None:
    """`item in container`."""
    objects.keep_nans(tracer, [item])
    if among_few := _is_among_few(tracer, item, container):
        return among_few
    found = containers.operate(tracer, "in", container, item)
    found = found or instances.contains(tracer, container, item)
    return found.value if isinstance(found, Num) else None


def _is_among_few(tracer: Tracer, item: Sym, container: Sym) -> Value | None:
    """Looks through a few literal words or integers."""
    if isinstance(container, Known) and container.cls is frozenset:
        if not all(type(member) in (int, str) for member in container.value):
            return None
        container = literal(tuple(sorted(container.value, key=repr)))
    if not isinstance(container, Tup) or len(container.items) > _MOST_MEMBERS:
        return None
    found: Value = FALSE
    for member in container.items:
        pair = (Tup((item,)), Tup((member,))) if isinstance(member, Num) else (item, member)
        equal = _equal(tracer, *pair)
        if equal is None:
            return None
        found = tracer.op("or", found, equal)
    return found


def unary(tracer: Tracer, symbol: str, a: Sym) -> Sym:
    if a == NONE:
        raise Stop(reasons.USES_NONE)
    found: Sym | None = None
    if isinstance(a, Num):
        found = numbers.unary(tracer, symbol, a)
    elif longs.is_wide(a):
        found = longs.unary(tracer, symbol, a)
    elif isinstance(a, AnyArray):
        found = arrays.unary(tracer, symbol, a)
    else:
        found = instances.method(tracer, _UNARY[symbol], a)
    return found or opaque.perform(tracer, f"{symbol}{{0}}", [a], opaque.why(f"`{symbol}`", [a]))


def truth(tracer: Tracer, a: Sym) -> Sym:
    if isinstance(a, Num):
        return boolean(numbers.truth(tracer, a))
    if isinstance(a, Long):
        return boolean(longs.truth(tracer, a))
    if isinstance(a, Known):
        return Num.of(bool(a.value))
    if found := instances.truth(tracer, a):
        return found
    if not isinstance(a, AnyArray) and (size := containers.size(tracer, a)):
        return boolean(tracer.op("ne", size, 0))
    reason = reasons.python_call("testing this object")
    return opaque.perform(tracer, "not not {0}", [a], reason, expected=_A_BOOL)


def identical(tracer: Tracer, a: Sym, b: Sym) -> Sym:
    """`a is b`."""
    classes = [class_of(x) for x in (a, b)]
    if all(classes) and classes[0] is not classes[1]:
        return boolean(FALSE)
    if (same := instances.identical(tracer, a, b)) is not None:
        return Num.of(same)
    if isinstance(a, Known) and isinstance(b, Known) and a.cls is not str:
        return Num.of(operator.is_(a.value, b.value))
    if isinstance(a, Num) and isinstance(b, Num) and a.type == BOOL:
        return boolean(tracer.op("eq", a.value, b.value))
    if NONE in (a, b) and not any(isinstance(x, Obj) for x in (a, b)):
        return boolean(FALSE)
    objects.keep_nans(tracer, [a, b])
    x, y = (_existing(tracer, operand) for operand in tracer.ledger.real((a, b), Row))
    return boolean(tracer.op("is", x, y))


def _existing(tracer: Tracer, symbol: Sym) -> Value:
    """Returns the very object, which a number or a tuple in native code no longer has."""
    if isinstance(symbol, Obj | Ref) or (isinstance(symbol, Known) and symbol.cls is not str):
        value = objects.held(tracer, symbol)
        assert value
        return value
    if isinstance(symbol, Arr) and (source := tracer.inputs.origins.get(symbol.value)):
        return tracer.inputs.param(str(source), OBJECT, source.path)
    if isinstance(symbol, Num) and symbol.cls is bool:
        return opaque.create(tracer, symbol).value
    raise Stop(reasons.unsupported("`is` on these values"))
