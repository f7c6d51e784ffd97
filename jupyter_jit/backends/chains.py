"""Groups NumPy's floating-point warnings, so that a statement needs only one test.

A NaN or an infinity stays one through + - * and a numerator. So if the last result of such a chain
is finite, nothing in it warns.
"""

from jupyter_jit.ir import Block, Effect, Op, Value

_ARITHMETIC = ("add", "sub", "mul", "div")
_BARRIER = Effect.WRITES_ARRAYS | Effect.WRITES_OBJECTS


def replayable(warning: Op) -> Op | None:
    """Returns the arithmetic that gives a `warn_float` its result from its inputs."""
    result, *inputs = warning.operands
    op = Op(warning.attrs["of"], inputs) if "of" in warning.attrs else result.op
    exact = op and op.name in _ARITHMETIC and result.scalar.bits > 16 and op.operands == inputs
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
            arithmetic = replayable(op)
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
