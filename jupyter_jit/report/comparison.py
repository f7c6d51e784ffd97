"""What came of running one call both as plain Python and compiled."""

from dataclasses import dataclass
from typing import Literal

from jupyter_jit.report.reasons import Reason

Agreement = Literal["exact", "rounding", "different", "unknown"]


@dataclass(frozen=True)
class Difference:
    """How one `subject` compares, such as "the result", "`grid`" or "the printed output".

    "rounding" means floats that differ by no more than regrouping explains, and "unknown" that
    there is no way to compare. `text` says so in a phrase. `error` is the largest difference
    between floats, relative to the largest of them.
    """

    subject: str
    agreement: Agreement
    text: str
    error: float | None = None


@dataclass(frozen=True)
class Comparison:
    """`call` is as the user wrote it, and `agreement` the worst among the `differences`.

    `python` and `compiled` are the seconds of each side's fastest run, of `python_runs` and
    `compiled_runs`. The seconds of `compiling` are in neither. `speedup` is None unless native
    code ran and no result was different. `notes` are what else the reader should know.
    """

    call: str
    agreement: Agreement
    differences: tuple[Difference, ...]
    python: float
    compiled: float
    compiling: float
    ran_natively: bool
    speedup: float | None
    python_runs: int = 1
    compiled_runs: int = 1
    notes: tuple[Reason, ...] = ()
