"""A string's letters and windows, and its operators."""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import groupby

from jupyter_jit.capture import forms, numbers, objects, packing
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Growing,
    Known,
    Letter,
    Obj,
    Slice,
    Sym,
    Window,
    boolean,
    class_of,
    integer,
    known,
)
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import FALSE, I64, Const, Value, const

OURS = "jupyter_jit.ir.texts:"
_ZERO, _ONE, _EMPTY = const(0), const(1), known("")
_MOST_RUNS = 12
_STORES = ("store_local", "store_global", "store_cell", "set_attr")


def is_string(symbol: Sym) -> bool:
    return class_of(symbol) is str


def is_any_string(symbol: Sym) -> bool:
    """Whether each option is one. Only an operation can take such a symbol as it is."""
    return all(map(is_string, forms.options_of(symbol)))


def literal(symbol: Sym | None) -> str | None:
    return symbol.value if isinstance(symbol, Known) and symbol.cls is str else None


def as_index(tracer: Tracer, symbol: Sym) -> Value | None:
    return numbers.index(tracer, symbol) if isinstance(symbol, Num) else None


def point_of(symbol: Sym) -> Value | None:
    """Returns the code point, if this is sure to be one letter."""
    if forms.is_letter(symbol):
        return symbol.point if isinstance(symbol, Letter) else const(ord(literal(symbol) or ""))
    return None


def length(tracer: Tracer, text: Sym) -> Value:
    """Of a string, of bytes or of a byte array."""
    match text:
        case Known(_, value):
            return const(len(value))
        case Window():
            return text.length
        case Obj():
            return objects.length(tracer, text)
    return _ONE


def letter_at(tracer: Tracer, text: Sym, index: Value) -> Letter:
    """`text[index]`, for an index that is in range."""
    if point := point_of(text):
        return Letter(point)
    if (value := literal(text)) and isinstance(index, Const):
        return Letter(const(ord(value[int(index.value)])))
    whole = as_window(tracer, text)
    operands = [whole.base, tracer.op("add", whole.start, index)]
    return Letter(tracer.emit("letter", operands, [I64], kind="str")[0])


def as_window(tracer: Tracer, text: Sym) -> Window:
    if isinstance(text, Window):
        return text
    return Window(packing.box(tracer, text), _ZERO, length(tracer, text))


def part(tracer: Tracer, text: Sym, start: Value, count: Value) -> Window:
    """`text[start : start + count]`, where that is in range."""
    whole = as_window(tracer, text)
    return _new(tracer, Window(whole.base, tracer.op("add", whole.start, start), count))


def _new(tracer: Tracer, window: Window) -> Window:
    tracer.windows[window] = tracer.innermost_loop
    return window


def _loose(arguments: Iterable[Sym]) -> list[Sym]:
    return [Letter(point) if (point := point_of(each)) else each for each in arguments]


def make(tracer: Tracer, function: str, *arguments: Sym) -> Obj:
    """Calls a built-in function that gives a string."""
    return Obj(packing.compute(tracer, function, *_loose(arguments)), str)


def ask(tracer: Tracer, function: str, *arguments: Sym) -> Value:
    """Calls a built-in function that gives a count, an index or a truth."""
    return packing.emit(tracer, "ask", [], _loose(arguments), function=packing.in_full(function))


def holds(tracer: Tracer, function: str, *arguments: Sym) -> Value:
    return tracer.op("ne", ask(tracer, function, *arguments), 0)


def any_of(tracer: Tracer, tests: Iterable[Value]) -> Value:
    return reduce(partial(tracer.op, "or"), [FALSE, *tests])


def _runs(letters: str) -> list[list[int]]:
    """Returns the runs of consecutive code points."""
    points = enumerate(sorted(set(map(ord, letters))))
    return [[p for _, p in run] for _, run in groupby(points, lambda pair: pair[1] - pair[0])]


def is_among(tracer: Tracer, point: Value, letters: str) -> Value:
    tests = (
        tracer.op("below", tracer.op("sub", point, run[0]), len(run))
        if run[1:]
        else tracer.op("eq", point, run[0])
        for run in _runs(letters)
    )
    return any_of(tracer, tests)


def equal(tracer: Tracer, a: Sym, b: Sym) -> Value | None:
    """`a == b`, if one is a string and the other is a string, None or one of Python's numbers."""
    a, b = (a, b) if is_string(a) else (b, a)
    if not (is_string(a) and is_string(b)):
        is_other = b == NONE or (isinstance(b, Num) and not b.is_numpy)
        return FALSE if is_string(a) and is_other else None
    if (x := point_of(a)) and (y := point_of(b)):
        return tracer.op("eq", x, y)
    same = tracer.op("eq", length(tracer, a), length(tracer, b))
    return same if same == FALSE or _EMPTY in (a, b) else holds(tracer, "str.__eq__", a, b)


def _compare(operator: str, tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    if not is_string(b):
        return None
    a, b = (b, a) if operator in (">", "<=") else (a, b)
    x, y = point_of(a), point_of(b)
    is_before = tracer.op("lt", x, y) if x and y else holds(tracer, "str.__lt__", a, b)
    return boolean(tracer.op("not", is_before) if "=" in operator else is_before)


def _contains(tracer: Tracer, text: Sym, wanted: Sym) -> Sym | None:
    def test(option: Sym) -> Sym:
        point, letters = point_of(option), literal(text)
        if point and letters is not None and len(_runs(letters)) <= _MOST_RUNS:
            return boolean(is_among(tracer, point, letters))
        return boolean(tracer.op("le", 0, ask(tracer, "str.find", text, option)))

    return tracer.dispatch([wanted], test) if is_any_string(wanted) else None


def as_bounds(tracer: Tracer, key: Sym) -> list[Value | None] | None:
    """Returns a slice's start, stop and step, if each is an int or None."""
    given = (key.start, key.stop, key.step) if isinstance(key, Slice) else ()
    bounds = [as_index(tracer, each) for each in given]
    return bounds if given and bounds.count(None) == given.count(NONE) else None


def as_slice(bounds: Sequence[Value | None]) -> Slice:
    return Slice(*(integer(bound) if bound else NONE for bound in bounds))


def _get(tracer: Tracer, text: Sym, key: Sym) -> Sym | None:
    op, size = tracer.op, length(tracer, text)
    if index := as_index(tracer, key):
        return letter_at(tracer, text, objects.position(tracer, index, size))
    if not (bounds := as_bounds(tracer, key)):
        return None
    if bounds[2] not in (None, _ONE):
        return make(tracer, "operator:getitem", text, as_slice(bounds))
    start, stop = (
        op("min", op("max", op("wrap", bound, size), 0), size) if bound else default
        for bound, default in zip(bounds, (_ZERO, size), strict=False)
    )
    return part(tracer, text, start, op("max", op("sub", stop, start), 0))


def joined(tracer: Tracer, pieces: Sequence[Sym]) -> Sym:
    pieces = [piece for piece in pieces if piece != _EMPTY]
    return make(tracer, OURS + "joined", *pieces) if pieces[1:] else [*pieces, _EMPTY][0]


def _replaces(tracer: Tracer, text: Sym, is_augmented: bool) -> bool:
    """Whether the current step's result goes into the variable that this text came from."""
    frame = tracer.frame
    kind, name, _ = frame.scope.program.steps[frame.step + 1]
    if is_augmented or kind not in _STORES[:2]:
        return is_augmented and kind in _STORES
    is_local = kind == "store_local"
    place = frame.scope.local(name) if is_local else Place("item", frame.scope.globals, name)
    return text in forms.options_of(tracer.value_of(place, tracer.path))


def _add(is_augmented: bool, tracer: Tracer, a: Sym, b: Sym) -> Sym | None:
    """A string that keeps being added to lies at the start of a buffer with room to spare."""
    if not is_string(b):
        return None
    if b == _EMPTY or not _replaces(tracer, a, is_augmented):
        return joined(tracer, [a, b])
    if isinstance(a, Growing):
        buffer = make(tracer, OURS + "grown", Obj(a.base), integer(a.length), b)
    else:
        buffer = make(tracer, OURS + "buffered", a, b)
    total = tracer.op("add", length(tracer, a), length(tracer, b))
    return _new(tracer, Growing(buffer.value, _ZERO, total))


def _repeat(tracer: Tracer, text: Sym, times: Sym) -> Sym | None:
    count = as_index(tracer, times)
    return make(tracer, "operator:mul", text, integer(count)) if count else None


OPERATORS: dict[str, Rule] = {
    "[]": _get,
    "in": _contains,
    "+": partial(_add, False),
    "+=": partial(_add, True),
    "*": _repeat,
    "*=": _repeat,
    **{operator: partial(_compare, operator) for operator in ("<", "<=", ">", ">=")},
}
