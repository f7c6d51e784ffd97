"""Holds a function to the grammar in `nodes` and the signatures in `operations`."""

from collections.abc import Callable, Sequence
from functools import cache

from jupyter_jit.ir import objects
from jupyter_jit.ir.effects import Effect
from jupyter_jit.ir.elementary import FUNCTIONS
from jupyter_jit.ir.nodes import Block, Const, Function, Op, Value
from jupyter_jit.ir.operations import OPERATIONS
from jupyter_jit.ir.types import Array, Scalar, Type, common_layout


class InvalidIR(Exception):
    """A function breaks a rule of the IR. That is a bug in whatever made it."""


def verify(function: Function) -> None:
    """Raises InvalidIR, naming the operation, at the first broken rule."""
    _Verifier().block(function.body, None)


def _require(op: Op | None, holds: object, problem: str) -> None:
    if not holds:
        raise InvalidIR(f"{op or 'function'}: {problem}")


def _types(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


class _Verifier:
    def __init__(self) -> None:
        self.seen: set[Value | Op] = set()
        self.visible: set[Value] = set()
        self.enclosing: list[Op] = []

    def block(self, block: Block, owner: Op | None) -> None:
        _require(owner, block.ops, "a block is empty")
        self.define(block.params, owner)
        for op in block.ops:
            self.op(op, block, owner)
        self.visible.difference_update(block.params, *(op.results for op in block.ops))

    def define(self, values: Sequence[Value], op: Op | None) -> None:
        for value in values:
            _require(op, not isinstance(value, Const), "a constant is defined")
            _require(op, value not in self.seen, "a value is defined twice")
            _require(op, value.op is op, "a value names another operation as its definition")
            is_complex = isinstance(value.type, Scalar) and value.type.kind == "c"
            _require(op, not is_complex, "only array elements may be complex")
            self.seen.add(value)
            self.visible.add(value)

    def op(self, op: Op, block: Block, owner: Op | None) -> None:
        _require(op, op.name in OPERATIONS, "there is no such operation")
        _require(op, op not in self.seen, "it appears twice")
        self.seen.add(op)
        for value in op.uses:
            if not isinstance(value, Const) and value not in self.visible:
                _require(op, False, f"{value} is not visible here")
        _shape(op)
        _signature(op)
        if op.name in _RULES:
            _RULES[op.name](op)
        self.position(op, block, owner)
        self.enclosing.append(op)
        for inner in op.blocks:
            self.block(inner, op)
        self.enclosing.pop()
        self.define(op.results, op)

    def position(self, op: Op, block: Block, owner: Op | None) -> None:
        ends = op.operation.terminates == (op is block.terminator)
        _require(op, ends, "a block has exactly one terminator, at its end")
        if op.name == "poll":
            is_first = owner and owner.is_loop and op is block.ops[0]
            is_first = is_first or (owner and owner.name == "routine")
            _require(op, is_first, "a poll is the first operation of a loop's body")
        if op.name in ("arguments", "return", "recurse"):
            self.in_routine(op)
        if op.name == "if" and op.attrs.get("split"):
            _split(op, block, owner)
        if op.target:
            _require(op, op.target in self.enclosing, "its target does not enclose it")
            _require(op, op.target.name != "if", "its target is not a scope or a loop")
            wanted = _types(op.target.carried if op.target.is_loop else op.target.results)
            _require(op, _types(op.operands) == wanted, "its target takes other types")

    def in_routine(self, op: Op) -> None:
        around = [each for each in self.enclosing if each.name == "routine"]
        if op.name == "recurse":
            around = [each for each in around if each.attrs["routine"] == op.attrs["routine"]]
        _require(op, around, "its routine does not enclose it")
        takes, gives = _types(around[-1].operands), _types(around[-1].results)
        wanted = {"arguments": ([], takes), "return": (gives, []), "recurse": (takes, gives)}
        fits = (_types(op.operands), _types(op.results)) == wanted[op.name]
        _require(op, fits, "its routine has other types")


_BLOCKS = {"routine": 1, "scope": 1, "for": 1, "while": 1, "if": 2}
_EXITING = {name for name, operation in OPERATIONS.items() if operation.effects & Effect.EXITS}
_ATTRS = {
    **dict.fromkeys(("libm", "elementary"), ("name",)),
    "ufunc": ("name", "loop"),
    "dim": ("axis",),
    "view": ("axes",),
    "alloc": ("zeroed",),
    "is_a": ("kind",),
    **dict.fromkeys(("routine", "recurse"), ("routine",)),
    **{
        name: ("shapes",) for name, op in objects.OPERATIONS.items() if "any ... ->" in op.signature
    },
    **dict.fromkeys(("call", "warn", "warn_float"), ("site",)),
}


def _shape(op: Op) -> None:
    exits = op.name in _EXITING
    _require(op, len(op.blocks) == _BLOCKS.get(op.name, 0), "it has the wrong number of blocks")
    _require(op, op.is_loop or not any(b.params for b in op.blocks), "only loops have parameters")
    _require(op, (op.target is not None) == (op.name == "yield"), "exactly yields have a target")
    _require(op, (op.state is not None) == exits, "exactly what may exit has a frame state")
    for attr in (*_ATTRS.get(op.name, ()), *["cause"] * exits):
        _require(op, attr in op.attrs, f"it lacks the attribute {attr!r}")


def _signature(op: Op) -> None:
    signature = op.operation.signature
    fits = _fits(signature, tuple(_types(op.operands)), tuple(_types(op.results)))
    _require(op, fits, f"it does not fit the signature {signature!r}")


_VARIABLE_KINDS = {"N": "iuf", "I": "iu", "F": "f", "B": "iub"}


@cache
def _fits(signature: str, operands: tuple[Type, ...], results: tuple[Type, ...]) -> bool:
    bound: dict[str, Type] = {}

    def matches(word: str, type: Type) -> bool:
        if word.isupper():
            fits = word == "T" or (isinstance(type, Scalar) and type.kind in _VARIABLE_KINDS[word])
            return fits and bound.setdefault(word, type) == type
        return word in ("any", "array" if isinstance(type, Array) else str(type))

    for side, types in zip(signature.split("->"), (operands, results), strict=True):
        words = side.split()
        if words[-1:] == ["..."]:
            words[-2:] = [words[-2]] * (len(types) - len(words) + 2)
        if len(words) != len(types) or not all(map(matches, words, types)):
            return False
    return True


def _scalars(op: Op) -> None:
    types = _types([*op.operands, *op.results])
    _require(op, op.operands, "it has no operand")
    _require(op, all(isinstance(type, Scalar) for type in types), "it takes only scalars")


def _not_half(op: Op) -> None:
    _require(op, op.result.scalar.bits >= 32, "it takes f32 or f64")


def _elementary(op: Op) -> None:
    function = FUNCTIONS.get(op.attrs["name"])
    _require(op, function and function.arity == len(op.operands), "there is no such function")
    _not_half(op)


def _dim(op: Op) -> None:
    _require(op, op.attrs["axis"] in range(op.operands[0].array.rank), "there is no such axis")


def _access(op: Op, element: Value, indices: Sequence[Value]) -> None:
    array = op.operands[0].array
    _require(op, len(indices) == array.rank, "it needs one index per axis")
    _require(op, element.type == array.element.part, "the array holds another type")
    parts = (0, 1) if array.element.kind == "c" else (None,)
    _require(op, op.attrs.get("part") in parts, "exactly complex elements have a part")


def _fill(op: Op) -> None:
    element = op.operands[0].array.element
    parts = [element.part] * (2 if element.kind == "c" else 1)
    _require(op, _types(op.operands[1:]) == parts, "the array holds another type")


def _view(op: Op) -> None:
    base, view, axes = op.operands[0].array, op.result.array, op.attrs["axes"]
    kept = [axis for axis in axes if axis is not None]
    count = 1 + base.rank + 2 * view.rank
    _require(op, base.element == view.element, "it changes the element type")
    _require(op, len(op.operands) == count, "it needs starts, then a length and a step per axis")
    distinct = len(set(kept) & set(range(base.rank))) == len(kept)
    _require(op, distinct and len(axes) == view.rank, "its axes do not fit the arrays")


def _reshape(op: Op) -> None:
    source, target = op.operands[0].array, op.result.array
    _require(op, source.element == target.element, "it changes the element type")
    _require(op, source.layout == target.layout == "C", "its arrays are in C order")
    _require(op, len(op.operands) == 1 + target.rank, "it needs one extent per axis")


def _matmul(op: Op) -> None:
    _require(op, op.operands[0].array.rank == 2, "it takes matrices")
    for factor in op.operands[1:]:
        _alike(op, op.operands[0].array, factor.array)


def _alike(op: Op, a: Array, b: Array) -> None:
    _require(op, (a.element, a.rank) == (b.element, b.rank), "the arrays differ in element or rank")


def _relax(op: Op) -> None:
    source, target = op.operands[0].array, op.result.array
    _alike(op, source, target)
    looser = common_layout(source.layout, target.layout) == target.layout
    _require(op, looser or (source.rank == 1 and source.layout != "A"), "it promises a layout")


def _alloc(op: Op) -> None:
    _require(op, len(op.operands) == op.result.array.rank, "it needs one extent per axis")


def _while(op: Op) -> None:
    _require(op, _types(op.operands) == _types(op.carried), "its initial values do not fit")


def _for(op: Op) -> None:
    _require(op, op.body.params and op.index.type == op.operands[0].type, "it needs an i64 index")
    carried = _types(op.carried)
    fits = len(op.operands) >= 3 + len(carried) and _types(op.initial) == carried
    _require(op, fits, "its initial values do not fit")
    _require(op, _types(op.results) == carried, "its results are not its carried values")


def _split(op: Op, block: Block, loop: Op | None) -> None:
    _require(op, loop and loop.name == "for", "a split is directly inside a counted loop")
    assert loop
    within = op.operands[0].made_by("within")
    _require(op, within and within.operands[0] is loop.index, "a split tests the loop's index")
    assert within
    is_alone = all(other in (op, within) or other.name == "poll" for other in block.ops)
    _require(op, is_alone, "a split is all that follows the poll")
    _require(op, not set(within.operands[1:]) & set(block.params), "a split's bounds are invariant")


_RULES: dict[str, Callable[[Op], None]] = {
    **dict.fromkeys(("eq", "ne", "lt", "le", "cast", "libm", "ufunc", "warn_float"), _scalars),
    "elementary": _elementary,
    "fma": _not_half,
    "dim": _dim,
    "load": lambda op: _access(op, op.result, op.operands[1:]),
    "store": lambda op: _access(op, op.operands[1], op.operands[2:]),
    "accumulate": lambda op: _access(op, op.operands[1], op.operands[2:]),
    "view": _view,
    "reshape": _reshape,
    "relax": _relax,
    "matmul": _matmul,
    "alloc": _alloc,
    "copy": lambda op: _alike(op, op.operands[0].array, op.operands[1].array),
    "fill": _fill,
    "while": _while,
    "for": _for,
}
