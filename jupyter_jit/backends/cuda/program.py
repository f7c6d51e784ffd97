"""An offloaded region, as kernels and the host's code around them."""

import itertools
import re
from collections.abc import Iterable, Iterator

from jupyter_jit.analysis.flow import Flow, closure
from jupyter_jit.backends.cuda.kernels import NAME, SUPPORT, Kernel
from jupyter_jit.backends.cuda.pieces import Piece
from jupyter_jit.ir import Block, Function, Op, Scalar, Value


class Program:
    """`passes/offload` describes the function. Nothing here needs a device."""

    def __init__(self, function: Function) -> None:
        self.function = function
        host = list(_host_ops(function.body))
        ops = [op for op in host if "kernel" in op.attrs]
        pending = _pending(host, ops)
        fallible = any(op.attrs["fails"] for op in ops)
        self.kernels = {
            op: Kernel(op, pending, fast=function.fast, fallible=fallible) for op in ops
        }
        self.pieces = {op: Piece(op, function) for op in host if op.attrs.get("place") == "cpu"}
        self.uses_the_device = any(op.is_loop for op in ops) or any(
            x.name == "matmul" for x in host
        )
        sites = (op.attrs["site"] for op in function.walk() if op.name.startswith("warn"))
        self.warnings = 1 + max(sites, default=-1)
        # A value may be held by the run and by a checkpoint while a kernel makes it anew.
        self.results = 3 * len(pending)
        # For the evaluator, which would work this out anew in every run.
        self.dying: dict[Block, dict[Op, dict[Value, None]]] = {}
        self.partials = max((kernel.partials for kernel in self.kernels.values()), default=0)

    @property
    def source(self) -> str:
        """All the kernels, as one file that needs no other."""
        return one_file([SUPPORT + "\n".join(kernel.source for kernel in self.kernels.values())])


def one_file(sources: Iterable[str]) -> str:
    """Joins the sources of several programs, and numbers their kernels in order."""
    numbers = itertools.count(1)
    kernels = "\n".join(source.removeprefix(SUPPORT) for source in sources)
    return SUPPORT + re.sub(
        rf" {NAME}\d*\($", lambda _: f" {NAME}{next(numbers)}(", kernels, flags=re.M
    )


def _host_ops(block: Block) -> Iterator[Op]:
    for op in block.ops:
        yield op
        if "kernel" not in op.attrs and op.attrs.get("place") != "cpu":
            for inner in op.blocks:
                yield from _host_ops(inner)


def _pending(host: list[Op], kernels: list[Op]) -> set[Value]:
    """Returns the numbers that may still be on the device when the host hands them on."""
    merges: dict[Value, list[Value]] = {}
    for merge, sources in Flow(op for op in host if op.name != "select").sources.items():
        for source in sources if isinstance(merge.type, Scalar) else ():
            merges.setdefault(source, []).append(merge)
    return set(closure((x for op in kernels for x in op.results), lambda x: merges.get(x, [])))
