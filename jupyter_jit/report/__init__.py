"""What the compiler has to say: source spans, reasons with remedies, and the versioned report."""

from jupyter_jit.report.model import (
    FORMAT_VERSION,
    GuardReport,
    Launch,
    LoopReport,
    RegionReport,
    Report,
    Stop,
    Timing,
    Transfers,
    VariantReport,
    Verdict,
)
from jupyter_jit.report.reasons import Reason, Span

__all__ = [
    "FORMAT_VERSION",
    "GuardReport",
    "Launch",
    "LoopReport",
    "Reason",
    "RegionReport",
    "Report",
    "Span",
    "Stop",
    "Timing",
    "Transfers",
    "VariantReport",
    "Verdict",
]
