"""Makes an array of each list of numbers that a function builds, so that derivatives pass through.

Row 0 has the length, and each further row an item and a tag for its class. The program stops where
it would do anything else with such a list than index it, add to its end, or take from there.
"""

from collections import defaultdict
from collections.abc import Sequence

from jupyter_jit.analysis.flow import Flow, closure, receivers
from jupyter_jit.autodiff.programs import Program, Writer
from jupyter_jit.ir import F64, FALSE, I64, OBJECT, Array, Const, Op, Rewriter, Value, const
from jupyter_jit.ir.objects import Shape
from jupyter_jit.report import Reason

_ROWS = Array(F64, 2, "C")
_KINDS = ("float", "np.float64", "np.float32", "int", "np.int64", "bool")
_NUMBER, _TAG = const(0), const(1)
_LENGTH = const(0), _NUMBER
_ON_LISTS = ("length", "item", "set_item", "append", "pop")
_OTHER_USE = Reason(
    "list",
    "a derivative can follow a list only if it holds real numbers, and is made in the function, "
    "indexed, appended to, popped or made an array",
    "keep the numbers in an array",
)

_Item = tuple[Value, Value]
"""A number as a float, and its tag."""


def lower(program: Program) -> None:
    with Rewriter(program.function) as rewriter:
        ops = list(program.function.walk())
        lists = _Lists(program, ops)
        for op in ops:
            if any(
                x in lists.rooms or x in lists.items
                for x in (*op.results, *op.operands, *_takers(op))
            ):
                with program.before(rewriter, op) as w:
                    results = lists.rewrite(w, op)
                if results is not None:
                    rewriter.replace_op(op, (), results)


def _is_display(op: Op) -> bool:
    shape = op.attrs["shapes"][0] if op.name == "box" else ""
    return shape[:1] == ("list",) and all(item in _KINDS for item in shape[1:])


def _repeats(op: Op) -> bool:
    return op.name == "compute" and op.attrs["function"] == "operator:mul"


class _Lists:
    """`rooms` has one for each list, which it shares with those that it meets in a variable."""

    def __init__(self, program: Program, ops: Sequence[Op]) -> None:
        self.rooms: dict[Value, Value] = {}
        self.items: dict[Value, _Item] = {}
        sources = Flow(ops).sources | {op.result: op.operands[:1] for op in ops if _repeats(op)}
        onward: dict[Value, list[Value]] = defaultdict(list)
        for receiver, values in sources.items():
            for value in values:
                onward[value].append(receiver)
        lists = closure((op.result for op in ops if _is_display(op)), onward.__getitem__)

        def neighbours(value: Value) -> list[Value]:
            return [x for x in (*onward[value], *sources.get(value, ())) if x in lists]

        for value in lists:
            value.type = _ROWS
            if value not in self.rooms:
                self.rooms |= dict.fromkeys(closure([value], neighbours), program.add_room())

    def rewrite(self, w: Writer, op: Op) -> list[Value] | None:
        """Returns what takes the place of the results, or None if the operation stays."""
        first, *rest = op.operands or [FALSE]
        if _is_display(op):
            return [self.display(w, op)]
        if first in self.items and op.name == "is_a":
            kind = op.attrs["kind"]
            return [w.op("eq", self.items[first][1], _tag(kind)) if kind in _KINDS else FALSE]
        if first in self.items and op.name == "unbox" and op.attrs["kind"] in _KINDS:
            return [w.cast(self.items[first][0], op.result.scalar)]
        if first in self.rooms and _repeats(op):
            return [self.repeat(w, first, *rest)]
        if first in self.rooms and op.name in _ON_LISTS:
            shapes = op.attrs.get("shapes", ())
            if all(x in _KINDS or (x == "object" and rest[-1] in self.items) for x in shapes):
                return self.access(w, op, *(self.item(w, shape, rest[-1]) for shape in shapes))
        self.pass_on(w, op)
        return None

    def pass_on(self, w: Writer, op: Op) -> None:
        """A list may go to a variable that holds no other object, and nowhere else."""
        for place, (value, receiver) in enumerate(zip(op.operands, _takers(op), strict=True)):
            is_ours = value in self.rooms or value in self.items
            if receiver in self.rooms and value not in self.rooms:
                op.operands[place] = Const(_ROWS)
            elif is_ours and receiver not in self.rooms:
                op.operands[place] = Const(OBJECT)
            else:
                continue
            if not isinstance(value, Const):
                w.refuse(_OTHER_USE)

    def item(self, w: Writer, shape: Shape, value: Value) -> _Item:
        if shape == "object":
            return self.items[value]
        number = w.cast(value, F64)
        if value.type == I64:
            w.require(w.op("lt", w.op("abs", number), 2.0**53), _OTHER_USE)
        return number, _tag(shape)

    def new(self, w: Writer, room: Value, length: Value) -> Value:
        w.require_room(room, length)
        rows = w.allocate(_ROWS, [w.op("add", room, 1), const(2)])
        w.store(rows, w.cast(length, F64), _LENGTH)
        return rows

    def display(self, w: Writer, op: Op) -> Value:
        rows = self.new(w, self.rooms[op.result], const(len(op.operands)))
        for n, pair in enumerate(zip(op.attrs["shapes"][0][1:], op.operands, strict=True)):
            _put(w, rows, const(n), self.item(w, *pair))
        return rows

    def repeat(self, w: Writer, old: Value, times: Value) -> Value:
        length = _length(w, old)
        # No memory would hold more, and so the product does not wrap.
        total = w.op("mul", length, w.op("min", w.op("max", times, 0), 1 << 40))
        rows = self.new(w, self.rooms[old], total)
        loop = w.loop([], (const(0), total))
        with w.inside(loop.body):
            _put(w, rows, loop.index, _get(w, old, w.op("mod", loop.index, length)))
            w.yield_to(loop)
        return rows

    def access(self, w: Writer, op: Op, *stored: _Item) -> list[Value]:
        rows, length = op.operands[0], _length(w, op.operands[0])
        if op.name == "length":
            return [length]
        if op.name in ("append", "pop"):
            new = w.op("add", length, 1 if stored else -1)
            w.require_room(self.rooms[rows], new)
            w.store(rows, w.cast(new, F64), _LENGTH)
            index = length if stored else new
        else:
            index = op.operands[1]
        if stored:
            _put(w, rows, index, *stored)
        else:
            self.items[op.result] = _get(w, rows, index)
        return [Const(OBJECT)] * len(op.results)


def _takers(op: Op) -> list[Value | None]:
    """Returns for each operand the merge that it goes to, if there is one."""
    merges: list[Value] = []
    if op.target or op.is_loop:
        merges = receivers(op.target or op)
    elif op.name == "select":
        merges = op.results * 2
    return [*[None] * (len(op.operands) - len(merges)), *merges]


def _tag(kind: Shape) -> Value:
    return const(_KINDS.index(kind), F64)


def _length(w: Writer, rows: Value) -> Value:
    return w.cast(w.load(rows, _LENGTH), I64)


def _get(w: Writer, rows: Value, index: Value) -> _Item:
    row = w.op("add", index, 1)
    return w.load(rows, [row, _NUMBER]), w.load(rows, [row, _TAG])


def _put(w: Writer, rows: Value, index: Value, item: _Item) -> None:
    for column, value in zip((_NUMBER, _TAG), item, strict=True):
        w.store(rows, value, [w.op("add", index, 1), column])
