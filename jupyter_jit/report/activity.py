"""What the compiler or its code is busy with at this moment."""

from dataclasses import dataclass
from typing import Literal

from jupyter_jit.report.reasons import Span

Stage = Literal["capture", "passes", "compile", "native"]


@dataclass(frozen=True)
class Activity:
    """The region `name`, at `span`, has been compiling or running natively for `seconds`.

    `stage` is named as in `Timing`. Where it is known, a native run has `done` so many of the
    `total` iterations of the outermost loop that it is in.
    """

    stage: Stage
    name: str
    span: Span
    seconds: float
    done: int | None = None
    total: int | None = None
