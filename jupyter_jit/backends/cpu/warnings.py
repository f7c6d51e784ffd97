"""NumPy's floating-point warnings, at the price of one test for each statement.

A NaN or an infinity stays one through + - * and a numerator. So only the last result of such a
chain is tested. If it is not finite, the chain is replayed, slowly, to see what happened where.
"""

from collections.abc import Callable

from jupyter_jit.backends.cpu import scalars
from jupyter_jit.backends.cpu.writer import Reg, Writer, i64
from jupyter_jit.ir import F64, Block, Effect, Op, Value

_REPLAYED = {"add": 1, "sub": 2, "mul": 3, "div": 4}
_IN_SINGLE_PRECISION = 4
_BARRIER = Effect.WRITES_ARRAYS | Effect.WRITES_OBJECTS


def _replayable(warning: Op) -> Op | None:
    result, *inputs = warning.operands
    op = Op(warning.attrs["of"], inputs) if "of" in warning.attrs else result.op
    exact = op and op.name in _REPLAYED and result.scalar.bits > 16 and op.operands == inputs
    return op if exact else None


def _signed(value: Value) -> Value:
    op = value.made_by("abs") or value.made_by("neg")
    return op.operands[0] if op else value


def chains(block: Block) -> dict[Op, list[Op]]:
    """Maps each `warn_float` that needs a test to all that the test stands for, in order."""
    found: dict[Op, list[Op]] = {}
    pending: dict[Value, Op] = {}
    for op in block.ops:
        if op.name == "warn_float":
            arithmetic = _replayable(op)
            feeding = (
                arithmetic.operands[: 1 if arithmetic.name == "div" else 2] if arithmetic else []
            )
            earlier = [pending.pop(value) for value in map(_signed, feeding) if value in pending]
            found[op] = [link for last in earlier for link in found.pop(last)] + [op]
            pending[op.operands[0]] = op
        elif op.blocks or op.operation.effects & _BARRIER:
            # After this, an exit no longer has Python redo what came before.
            pending.clear()
    return found


def test(w: Writer, frame: Reg, chain: list[Op], get: Callable[[Value], Reg]) -> None:
    with w.when(scalars.not_finite(w, get(chain[-1].operands[0])), rarely=True):
        words: list[Reg] = []
        positions: dict[Value, int] = {}

        def position(value: Value, *, replayed: bool = False) -> int:
            if value not in positions:
                positions[value] = len(words)
                words.append(i64(0) if replayed else scalars.cast(w, get(value), value.scalar, F64))
            return positions[value]

        steps = []
        for warning in chain:
            result, *inputs = warning.operands
            op = _replayable(warning)
            code = _REPLAYED[op.name] + _IN_SINGLE_PRECISION * (result.type != F64) if op else 0
            left, right = position(inputs[0]), position(inputs[-1])
            fields = (code, position(result, replayed=bool(op)), left, right, warning.attrs["site"])
            steps += [f"i32 {field}" for field in fields]
        program = w.module.data(f"[{len(steps)} x i32] [{', '.join(steps)}]")
        w.call("void", "jj_replay", frame, program, i64(len(chain)), w.words(words))
