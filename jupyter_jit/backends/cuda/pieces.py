"""A loop that stays on the CPU, as a function of its own for the CPU's back end."""

from functools import cached_property

from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.analysis.flow import breaks
from jupyter_jit.ir import Array, Block, Effect, Function, Op, State, Value, clone_ops
from jupyter_jit.ir.nodes import free_values


class Piece:
    """It takes the loop's `inputs`. Where the loop would go on to one of `targets`, it exits."""

    def __init__(self, loop: Op, whole: Function) -> None:
        self._loop, self._whole = loop, whole

    @cached_property
    def inputs(self) -> list[Value]:
        return free_values(self._loop)

    @cached_property
    def uses_objects(self) -> bool:
        return bool(self._loop.effects & (Effect.READS_OBJECTS | Effect.WRITES_OBJECTS))

    @cached_property
    def arrays(self) -> dict[Value, bool]:
        """The inputs whose elements it uses, and whether it writes them."""
        origins, inside = Aliases(self._whole).origins, self._loop.defined()
        found: dict[Value, bool] = {}
        for effect in (Effect.READS_ARRAYS, Effect.WRITES_ARRAYS):
            for op in (op for op in self._loop.walk() if op.operation.effects & effect):
                is_write = effect == Effect.WRITES_ARRAYS
                arrays = (
                    x for x in op.operands[: 1 if is_write else None] if isinstance(x.type, Array)
                )
                found |= {x: is_write for x in origins(arrays, inside) if x not in inside}
        return found

    @cached_property
    def targets(self) -> dict[int, Op]:
        """By the point of the exit that stands for it. The loop itself stands for its end."""
        outer = (jump.target for jump in breaks(self._loop) if jump.target)
        first = 1 + max(op.state.point for op in self._whole.walk() if op.state)
        return dict(enumerate(dict.fromkeys([self._loop, *outer]), first))

    def outline(self) -> Function:
        params = {value: Value(value.type, name=value.name) for value in self.inputs}
        (loop,) = clone_ops([self._loop], dict(params))
        body = Block(list(params.values()), [loop])
        if not loop.operation.terminates:
            body.ops.append(Op("yield", list(loop.results), target=self._loop, span=loop.span))
        points = {target: point for point, target in self.targets.items()}
        for op in body.walk():
            if op.target in points:
                op.name, op.state = "exit", State(points[op.target], tuple(op.operands))
                op.operands, op.target, op.attrs = [], None, {"cause": 0, "finished": True}
        return Function(body, self._whole.fast)
