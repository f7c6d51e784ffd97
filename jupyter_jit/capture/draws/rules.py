"""From a call of a generator's method to its draws. A rule's None leaves the call to Python."""

import math
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jupyter_jit.capture import generators, guesses, iterators, objects, reasons, unboxed
from jupyter_jit.capture.arrays import arguments, memory, model, nests
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.draws import composites, domains
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    NONE,
    AnyArray,
    Arr,
    Long,
    Lst,
    Obj,
    Range,
    Ref,
    Row,
    Small,
    Sym,
    Tup,
    integer,
)
from jupyter_jit.capture.texts import strings
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import BOOL, FALSE, OBJECT, Value, kinds
from jupyter_jit.ir.draws import DRAWS, Draw
from jupyter_jit.ir.types import U64

# Guesses, in nanoseconds, of what the libraries spend on a call.
_OF_A_UNIFORM, _OF_ANOTHER, _OF_NUMPYS_INTEGERS = 30, 300, 1500
# NumPy fills a larger array at least as fast, and lets other threads run meanwhile.
_MOST_ELEMENTS = 256
_MOST_OPTIONS = 32
# Before then, `random.choice` asked an array for its truth.
_CHOOSES_FROM_ARRAYS = sys.version_info >= (3, 11, 2)

Given = dict[str, Sym]


@dataclass
class _Call:
    """One call of `method`, which makes this draw."""

    tracer: Tracer
    draw: Draw
    method: Ref

    def operands(self, given: Sequence[Sym]) -> list[Value] | None:
        """Checks the arguments, unless they are of the wrong class or keep failing."""
        tracer, draw = self.tracer, self.draw
        pairs = zip(draw.params, given, strict=True)
        if not all(domains.takes(draw, param, argument) for param, argument in pairs):
            return None
        operands, are_valid = domains.read(tracer, draw, [x for x in given if isinstance(x, Num)])
        return operands if guesses.hope(tracer, are_valid, reasons.ODD_ARGUMENT) else None

    def begin(self) -> Value:
        """Makes the last check, and returns the generator. The step cannot exit after this."""
        tracer, assumptions, method = self.tracer, self.tracer.assumptions, self.method.source
        tracer.will_have_effect()
        generator = assumptions.read(f"{method}.__self__", method.path)
        if self.draw.owner is random.Random:
            generator = tracer.inputs.holder(generator.expression, method.path)
            test = f"{assumptions.constant(generators.is_unchanged)}({generator})"
            unchanged = assumptions.read(test, method.path)
            assumptions.assume(unchanged, str(unchanged), "")
            assumptions.watch(unchanged)
        value = tracer.inputs.param(str(generator), OBJECT, method.path)
        if self.draw.owner is not random.Random or self.draw.method == "gauss":
            (is_ready,) = tracer.emit("can_draw", [value], [BOOL], name=self.draw.name)
            tracer.check(is_ready, reasons.GENERATOR_BUSY)
        tracer.had_effect()
        tracer.out.savings[tracer.innermost_loop] += round(_cost(self.draw) * tracer.path.weight)
        return value

    def emit(self, generator: Value, operands: Sequence[Value]) -> list[Value]:
        draw = self.draw
        return self.tracer.emit("draw", [generator, *operands], draw.types, name=draw.name)

    def one(self, operands: Sequence[Value]) -> Value:
        return self.emit(self.begin(), operands)[0]


def _cost(draw: Draw) -> int:
    if draw.name in ("Random.random", "Random.getrandbits"):
        return _OF_A_UNIFORM
    is_slow = draw.owner is not random.Random and draw.method in ("randint", "integers", "choice")
    return _OF_NUMPYS_INTEGERS if is_slow else _OF_ANOTHER


def call(
    tracer: Tracer,
    inline: composites.Inline,
    method: Ref,
    args: Sequence[Sym],
    keywords: Mapping[str, Sym],
) -> Sym | None:
    """`method(*args, **keywords)`, for a library's function, if it is a generator's."""
    assumptions, source = tracer.assumptions, method.source
    name = generators.draw_of(assumptions.example(source))
    if name is None:
        return None
    is_it = f"{assumptions.constant(generators.draw_of)}({source}) == {name!r}"
    assumptions.assume(source, is_it, f"is `{name}`")
    if name.partition(".")[2] in generators.INLINED:
        function = tracer.inputs.function(assumptions.read(f"{source}.__func__", source.path))
        generator = tracer.inputs.lift(assumptions.read(f"{source}.__self__", ""))
        return None if keywords else inline(function, [generator, *args])
    draw = DRAWS.get(name)
    given = _bind(draw, args, keywords) if draw and tracer.settings.can_draw(draw) else None
    if draw and given is not None:
        drawn = _RULES.get(draw.method, _numbers)(_Call(tracer, draw, method), given)
        if drawn:
            return drawn
    return composites.call(tracer, inline, method, args, keywords)


def is_draw(tracer: Tracer, callee: Sym) -> bool:
    if not isinstance(callee, Ref) or not callee.library:
        return False
    return generators.draw_of(tracer.assumptions.example(callee.source)) is not None


def _bind(draw: Draw, args: Sequence[Sym], keywords: Mapping[str, Sym]) -> Given | None:
    """Returns an argument for each of the draw's parameters, and any `size`."""
    names = [param.name for param in draw.params]
    if draw.method in ("rand", "randn"):
        return None if keywords else {"size": Tup(tuple(args)) if args else NONE}
    if draw.owner is not random.Random and draw.method not in _RULES:
        names.append("size")
    given = dict(zip(names, args, strict=False))
    # `getrandbits` takes no keyword.
    allowed = set() if draw.method == "getrandbits" else {*names} - given.keys()
    if len(args) > len(names) or keywords.keys() - allowed:
        return None
    given.update(keywords)
    if draw.method in ("randrange", "integers") or draw.name == "RandomState.randint":
        first, second = names[:2]
        if first in given and given.get(second, NONE) == NONE and "step" not in given:
            given[first], given[second] = integer(0), given[first]
    for param in draw.params:
        if param.name not in given and param.default is not None:
            given[param.name] = Num.of(param.default)
    return given if all(param.name in given for param in draw.params) else None


def _numbers(call: _Call, given: Given) -> Sym | None:
    draw, size = call.draw, given.get("size", NONE)
    values = [given[param.name] for param in draw.params]
    operands = call.operands(values)
    if operands is None:
        return None
    assert draw.result
    if size != NONE:
        return _array(call, operands, size)
    is_numpys = any(isinstance(each, Num) and each.is_numpy for each in values)
    computes_with_them = draw.owner is random.Random and draw.result is float
    cls = np.float64 if is_numpys and computes_with_them else draw.result
    drawn = call.one(operands)
    if draw.method == "getrandbits" and operands[0] == domains.WHOLE_WORD:
        return Long(call.tracer.cast(drawn, U64), FALSE)
    return Num(cls, (drawn,))


def _array(call: _Call, operands: Sequence[Value], size: Sym) -> Sym | None:
    """A short array has the numbers that so many single draws would give."""
    tracer, draw = call.tracer, call.draw
    assert draw.result
    if not tracer.settings.whole_arrays or tracer.settings.for_gpu:
        return None
    shape = arguments.extents_of(tracer, size)
    likely = [guesses.guess(tracer, extent) for extent in shape or ()]
    if not shape or None in likely or math.prod(likely) > _MOST_ELEMENTS:
        return None
    sizes = model.small_shape(shape)
    if sizes and not tracer.ledger.claim_if_stored(tracer.frame):
        generator, cls = call.begin(), kinds.NUMBERS[draw.result].dtype.type
        items = (Num(cls, tuple(call.emit(generator, operands))) for _ in range(math.prod(sizes)))
        return Small(sizes, tuple(items), frozenset([tracer.ledger.birth(tracer.frame)]), object())
    array = memory.allocate(tracer, shape, kinds.NUMBERS[draw.result])
    generator = call.begin()
    count = model.size_of(tracer, shape)

    def fill(position: Value) -> None:
        memory.store(tracer, array.value, (position,), call.emit(generator, operands))

    nests.repeat(tracer, integer(0).value, count, fill)
    return array


def _shuffle(call: _Call, given: Given) -> Sym | None:
    items = call.tracer.ledger.real(given["x"], Row)
    if not isinstance(items, Obj) or items.cls is not list:
        return None
    call.emit(call.begin(), [items.value])
    return NONE


def _choice(call: _Call, given: Given) -> Sym | None:
    tracer, (population,) = call.tracer, given.values()
    is_pythons = call.draw.owner is random.Random
    if isinstance(population, Num) and not is_pythons:
        return _numbers(call, given)
    options = (_as_sequence if is_pythons else _as_array)(tracer, population)
    size = iterators.size(tracer, options) if options else None
    if size is None or (operands := call.operands([integer(size)])) is None:
        return None
    position = call.one(operands)
    match options:
        case Range(start, _, step):
            return integer(tracer.op("add", start, tracer.op("mul", step, position)))
        case Arr(array):
            return memory.load(tracer, array, (position,))
        case Tup(items):
            return objects.pick(tracer, items, position)
    assert options
    if strings.is_string(options):
        return strings.letter_at(tracer, options, position)
    assert isinstance(options, Obj)
    if fetched := unboxed.fetch(tracer, options, position):
        return fetched
    item = objects.item(tracer, options, position)
    return objects.read_after_effect(tracer, item, Inside(options.origins))


def _as_sequence(tracer: Tracer, population: Sym) -> Sym | None:
    """Returns what `random.choice` indexes, in a form from which any item can be had."""
    if strings.is_string(population):
        return population
    match population:
        case Tup(items) | Lst(items):
            return Tup(tracer.ledger.real(items)) if len(items) <= _MOST_OPTIONS else None
        case Range():
            return population
        case Obj() if objects.is_sequence(population):
            return population
    return _vector(tracer, population) if _CHOOSES_FROM_ARRAYS else None


def _as_array(tracer: Tracer, population: Sym) -> Sym | None:
    """The same for NumPy's `choice`, which makes an array of what it is given."""
    if not isinstance(population, Tup | Lst):
        return _vector(tracer, population)
    items = [item for item in population.items if isinstance(item, Num)]
    if not 0 < len(items) == len(population.items) <= _MOST_OPTIONS:
        return None
    if len({item.type for item in items}) > 1:
        return None
    return Tup(tuple(Num(item.type.dtype.type, item.parts) for item in items))


def _vector(tracer: Tracer, population: Sym) -> Sym | None:
    if not isinstance(population, AnyArray):
        return None
    array = tracer.ledger.real(population)
    return array if isinstance(array, Arr) and array.value.array.rank == 1 else None


_RULES: dict[str, Callable[[_Call, Given], Sym | None]] = {
    "choice": _choice,
    "shuffle": _shuffle,
}
