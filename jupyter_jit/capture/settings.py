"""What a pass over a region is given: its settings, and the lessons of the passes before it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jupyter_jit.capture.frames import Place, Scope
from jupyter_jit.capture.inputs import Inputs
from jupyter_jit.capture.symbols import Birth, Site, Sym
from jupyter_jit.ir import Value
from jupyter_jit.ir.draws import Draw
from jupyter_jit.limits import Deadline
from jupyter_jit.report import Reason

if TYPE_CHECKING:
    from jupyter_jit.capture.tracer import Tracer


@dataclass
class Lessons:
    """What one pass over the region hands to the next, until nothing more is learnt."""

    inputs: Inputs
    opaque: set[Site]
    scopes: dict[object, Scope] = field(default_factory=dict)
    carried: dict[Hashable, dict[Place, Sym]] = field(default_factory=dict)
    read_on_entry: set[Place] = field(default_factory=set)
    stored: set[Birth] = field(default_factory=set)
    unboxed: dict[Hashable, Sym] = field(default_factory=dict)
    # For `recursion.py`: the routine that is the whole region, and what is passed as an object.
    routine: Scope | None = None
    boxed: set[Place] = field(default_factory=set)


@dataclass(frozen=True)
class Settings:
    """What stays the same in every pass."""

    fast: bool
    max_inline_depth: int
    # Whether to compile NumPy's operations on whole arrays, or else to call NumPy for them.
    whole_arrays: bool
    # Whether array code should be shaped for thousands of threads, rather than for a few caches.
    for_gpu: bool
    # Whether native code makes this draw just as the installed library does.
    can_draw: Callable[[Draw], bool]
    # Interprets the innermost frame from its start, and calls back wherever it returns.
    interpret: Callable[[Tracer, Callable[[], None]], None]
    # Returns the result of calling a symbol, for the rules that are handed a function.
    call: Callable[[Tracer, Sym, Sequence[Sym], Mapping[str, Sym]], Sym]
    # Takes on a check whose failure is an exception that the region handles. Returns if it has.
    catch: Callable[[Tracer, Value, Reason], bool]
    # Whether the code is to be differentiated, so that Python can do no part of it.
    complete: bool = False
    deadline: Deadline = field(default_factory=Deadline)
