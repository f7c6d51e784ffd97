"""What the compiler has to say: source spans, reasons with remedies, and the versioned report."""

from jupyter_jit.report.activity import Activity
from jupyter_jit.report.comparison import Comparison, Difference
from jupyter_jit.report.graph import FlowBlock, FlowEdge, FlowGraph
from jupyter_jit.report.layouts import (
    BlockMap,
    FieldUse,
    LayoutReport,
    LevelReport,
    MeshReport,
    PatchMap,
)
from jupyter_jit.report.model import (
    FORMAT_VERSION,
    GuardFailure,
    GuardReport,
    Launch,
    LoopReport,
    PassReport,
    Period,
    Reduction,
    RegionReport,
    Report,
    Stop,
    Timing,
    Transfers,
    Trips,
    VariantReport,
    Verdict,
)
from jupyter_jit.report.reasons import Reason, Span
from jupyter_jit.report.sources import SourceFile

__all__ = [
    "FORMAT_VERSION",
    "Activity",
    "BlockMap",
    "Comparison",
    "Difference",
    "FieldUse",
    "FlowBlock",
    "FlowEdge",
    "FlowGraph",
    "GuardFailure",
    "GuardReport",
    "Launch",
    "LayoutReport",
    "LevelReport",
    "LoopReport",
    "MeshReport",
    "PassReport",
    "PatchMap",
    "Period",
    "Reason",
    "Reduction",
    "RegionReport",
    "Report",
    "SourceFile",
    "Span",
    "Stop",
    "Timing",
    "Transfers",
    "Trips",
    "VariantReport",
    "Verdict",
]
