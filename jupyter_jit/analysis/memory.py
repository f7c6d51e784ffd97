"""Which memory the loops of whole-array code touch, and which of it is known to be apart."""

from jupyter_jit.analysis.affine import Affine, Forms
from jupyter_jit.analysis.dependences import indices
from jupyter_jit.analysis.writes import DIRECT_WRITERS
from jupyter_jit.ir import VIEWS, Effect, Function, Op, Value, base_of

LOCAL_USES = ("load", "dim", "overlap", "check", "alloc", "poll", *VIEWS, *DIRECT_WRITERS)
"""These hand an array on to nothing but, at an exit, to Python."""

_PLAIN = ("load", "store", "warn", "warn_float")


def is_array_loop(op: Op) -> bool:
    """Whether this is an independent loop that does nothing but compute, load, store and warn."""
    return bool(op.attrs.get("independent")) and all(
        each.name in _PLAIN or each.operation.effects == Effect.NONE for each in op.walk()
    )


def accesses(op: Op) -> list[Op]:
    return [each for each in op.walk() if each.name in ("load", "store")]


def nest_of(loop: Op) -> list[Op]:
    """Returns a loop, and as long as each holds just one other, those within it."""
    inner = [op for op in loop.body.ops if op.blocks or op.name == "store"]
    is_perfect = len(inner) == 1 and inner[0].attrs.get("independent") and not inner[0].carried
    return [loop, *nest_of(inner[0])] if is_perfect else [loop]


class Memory:
    """Its answers stay true when operations are moved."""

    def __init__(self, function: Function) -> None:
        self._positions = {op: position for position, op in enumerate(function.walk())}

    def are_apart(self, a: Value, b: Value) -> bool:
        """New memory is apart from every array that was visible before it."""
        older, newer = sorted((base_of(a), base_of(b)), key=self._position)
        return older is not newer and newer.made_by("alloc") is not None

    def _position(self, array: Value) -> int:
        return -1 if array.op is None else self._positions.get(array.op, len(self._positions))


def subscripts(access: Op, forms: Forms) -> list[Affine]:
    return [forms[index] for index in indices(access)]
