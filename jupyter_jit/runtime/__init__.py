"""Decides when to compile, chooses among variants, and takes native code's exits.

A `Unit` (a cell or a decorated function) puts `Probe`s in code. Probes in code with the same text
share a `Region`, which owns `Variant`s. A `Binding` ties a variant to one probe's live objects.
"""

from jupyter_jit.backends.cuda import one_file as cuda_file
from jupyter_jit.limits import limits
from jupyter_jit.runtime.api import explain, is_explainable, jit
from jupyter_jit.runtime.comparing import UncopyableError, compare
from jupyter_jit.runtime.counters import stats
from jupyter_jit.runtime.linking import prepare
from jupyter_jit.runtime.listings import joined, labellers
from jupyter_jit.runtime.notices import Announcer
from jupyter_jit.runtime.options import Options, StrictError
from jupyter_jit.runtime.progress import activity
from jupyter_jit.runtime.regions import begin_period, end_period
from jupyter_jit.runtime.resting import reopen
from jupyter_jit.runtime.units import Unit

__all__ = [
    "Announcer",
    "Options",
    "StrictError",
    "UncopyableError",
    "Unit",
    "activity",
    "begin_period",
    "compare",
    "cuda_file",
    "end_period",
    "explain",
    "is_explainable",
    "jit",
    "joined",
    "labellers",
    "limits",
    "prepare",
    "reopen",
    "stats",
]
