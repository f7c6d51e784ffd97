"""Adds to a variant's report where its loops run, and what they have asked of the GPU."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from jupyter_jit.ir.text import to_text
from jupyter_jit.passes.offload.choose import key_of
from jupyter_jit.report import Launch, LoopReport, Reason, Span, Transfers, VariantReport, Verdict
from jupyter_jit.runtime.offloading import Offload
from jupyter_jit.runtime.options import Options
from jupyter_jit.runtime.variants import Variant

_NO_DEVICE = Verdict(False, Reason("no-gpu", "there is no GPU that can be used"))


def complete(
    report: VariantReport,
    variant: Variant,
    options: Options,
    locate: Callable[[Span], Span],
    *,
    ir: bool,
    cuda: bool,
) -> VariantReport:
    if variant.unoptimised is None or variant.declined:
        return report
    offload = variant.offload
    if cuda or (ir and options.target == "gpu"):
        program = (offload or Offload(variant.captured, variant.unoptimised)).program
        report = replace(report, cuda=program.source if cuda or program.kernels else None)
    if offload is None:
        verdict = _NO_DEVICE if options.target == "gpu" else None
        return replace(report, loops=[replace(loop, gpu=verdict) for loop in report.loops])

    usage = offload.usage
    moved = Transfers(usage.uploads, usage.downloads, usage.bytes_up, usage.bytes_down)
    return replace(
        report,
        loops=list(_loops(report.loops, offload, locate)),
        transfers=moved if offload.program.uses_the_device else None,
        ir=to_text(offload.function) if ir else None,
    )


def _loops(
    loops: list[LoopReport], offload: Offload, locate: Callable[[Span], Span]
) -> Iterator[LoopReport]:
    """The two back ends fuse array statements differently, so those are matched by any line."""

    def likeness(loop: LoopReport, span: Span, is_array_loop: bool) -> int:
        is_kin = is_array_loop == bool(loop.fused)
        return is_kin * ((locate(span) == loop.span) + (locate(span) in loop.fused))

    launches: dict[int, Launch] = {}
    for op, launch in offload.usage.launches.copy().items():
        scores = [likeness(loop, *key_of(op)) for loop in loops]
        if op.is_loop and any(scores):
            position = scores.index(max(scores))
            other = launches.get(position, Launch(0, 0, 0))
            blocks = max(launch.blocks, other.blocks)
            launches[position] = Launch(launch.count + other.count, blocks, launch.threads)
    for position, loop in enumerate(loops):
        key = max(offload.verdicts, key=lambda key: likeness(loop, *key), default=None)
        verdict = offload.verdicts[key] if key and likeness(loop, *key) else None
        yield replace(loop, gpu=verdict, launch=launches.get(position))
