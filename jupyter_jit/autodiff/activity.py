"""Which floats and arrays carry a derivative: those between the chosen inputs and results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from jupyter_jit.analysis.flow import closure, receivers
from jupyter_jit.autodiff.programs import Program, is_array
from jupyter_jit.autodiff.slopes import name_of, slopes_of
from jupyter_jit.ir import VIEWS, Array, Const, Op, Rewriter, Scalar, Value, base_of
from jupyter_jit.report import Reason

_SHAPES_ONLY = ("dim", "overlap", *VIEWS)


def source_of(value: Value) -> Value:
    """Returns the value itself, or the allocation or input whose derivative a view passes on."""
    return base_of(value, ("view", "reshape", "relax")) if is_array(value) else value


def _is_real(value: Value) -> bool:
    element = value.type.element if isinstance(value.type, Array) else value.type
    return isinstance(element, Scalar) and element.kind in "fc" and not isinstance(value, Const)


def _flows(op: Op) -> Iterable[tuple[Value, Value]] | None:
    """Returns what an operation makes depend on what, or None if that is not known."""
    if op.name in _SHAPES_ONLY or op.name in ("scope", "exit"):
        return ()
    if op.target:
        return zip(op.operands, receivers(op.target), strict=True)
    if op.is_loop:
        onward = zip(op.carried, op.results, strict=False)
        return [*zip(op.initial, op.carried, strict=True), *onward]
    if op.name == "load":
        return [(op.operands[0], op.result)]
    if op.name == "store":
        return [(op.operands[1], base_of(op.operands[0]))]
    if op.name == "matmul" and op.operands[0].array.element.is_float:
        return [(factor, base_of(op.operands[0])) for factor in op.operands[1:]]
    if (slopes := slopes_of(op)) is None:
        return None
    return [(x, op.result) for x, slope in zip(op.operands, slopes, strict=True) if slope]


class Activity:
    """An array is active as a whole, and from start to end.

    The program is made to stop at any operation without a derivative that the inputs reach.
    """

    def __init__(self, program: Program, inputs: Sequence[Value], results: Sequence[Value]) -> None:
        onward: dict[Value, list[Value]] = defaultdict(list)
        back: dict[Value, list[Value]] = defaultdict(list)
        flows = {op: _flows(op) for op in program.function.walk()}
        for pairs in flows.values():
            for source, target in pairs or ():
                if _is_real(source) and _is_real(target):
                    onward[source_of(source)].append(target)
                    back[target].append(source_of(source))
        varied = set(closure(inputs, onward.__getitem__))
        self._active = varied.intersection(closure(map(source_of, results), back.__getitem__))
        with Rewriter(program.function) as rewriter:
            for op, pairs in flows.items():
                if pairs is None and not varied.isdisjoint(map(source_of, op.operands)):
                    with program.before(rewriter, op) as w:
                        w.refuse(_no_derivative(op))

    def __contains__(self, value: Value) -> bool:
        return source_of(value) in self._active

    def positions(self, op: Op) -> Iterator[int]:
        """Yields those of the operands from which a scalar operation's result has a derivative."""
        slopes = zip(op.operands, slopes_of(op) or (), strict=True)
        return (n for n, (value, slope) in enumerate(slopes) if slope and value in self)

    def touches(self, ops: Iterable[Op]) -> bool:
        """Whether there is anything to differentiate in these operations."""
        values = (x for op in ops for each in op.walk() for x in (*each.operands, *each.results))
        return any(base_of(value) in self._active or value in self._active for value in values)


def _no_derivative(op: Op) -> Reason:
    what = f"`{name_of(op)}`" if "name" in op.attrs else "this operation"
    if op.name == "matmul" or {"F", "D"} & {*op.attrs.get("loop", "")}:
        what += " on complex numbers"
    remedy = "write it with other operations, or put `stop_gradient` around what it is given"
    return Reason("no-derivative", f"the derivative of {what} is not known", remedy)
