"""Splits a timing into parts that add up to it, for tables and charts alike."""

from jupyter_jit.report import Timing

STAGES = {
    "python": "Python",
    "capture": "Capture",
    "passes": "Passes",
    "compile": "Compile",
    "native": "Native",
    "kernel": "GPU kernels",
    "transfer": "Transfer",
}
"""The name of each stage, by its field in `Timing`, in the order in which they happen."""


def split(timing: Timing) -> dict[str, float]:
    """Returns each stage's seconds. Here "native" is the CPU's part alone."""
    seconds = {stage: getattr(timing, stage) for stage in STAGES}
    seconds["native"] = max(timing.native - timing.kernel - timing.transfer, 0.0)
    return seconds


def used(timings: list[Timing]) -> tuple[str, ...]:
    """Returns the stages in which any of the timings has spent time."""
    splits = [split(timing) for timing in timings]
    return tuple(stage for stage in STAGES if any(seconds[stage] > 0 for seconds in splits))
