"""`**` in calls and signatures, where the keywords are known and need no dictionary."""

import keyword
import sys
from collections.abc import Sequence
from typing import Any

from jupyter_jit.capture import opaque, variables
from jupyter_jit.capture.containers import building
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.symbols import Keywords, Known, Ref, Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.cpython import Program, Step


def _merges(step: Step) -> bool:
    return step.kind == "add_to" and step.arg[0] == "merge"


def _is_name(key: object) -> bool:
    return type(key) is str and key.isascii() and key.isidentifier() and not keyword.iskeyword(key)


def _names(dictionary: dict[Any, Any]) -> str | None:
    """Equal answers are the same object, so they can be watched."""
    return sys.intern(" ".join(dictionary)) if all(map(_is_name, dictionary)) else None


def only_passes_on(program: Program, name: str) -> bool:
    """Whether a function does nothing with its `**name` but hand it to other calls."""
    return name not in program.cells and all(
        step.kind == "load_local" and _merges(program.steps[index + 1])
        for index, step in enumerate(program.steps)
        if step.kind.endswith("_local") and step.arg == name
    )


def written_out(tracer: Tracer, template: str, operands: Sequence[Sym]) -> Keywords | None:
    """Returns the dictionary that a step builds, if it may be the keywords of a call.

    A derivative makes no other dictionaries, and takes any strings for keys.
    """
    rest = tracer.frame.scope.program.steps[tracer.frame.step :]
    if not (tracer.settings.complete or any(map(_merges, rest))):
        return None
    keys, items = building.pairs_in(template, operands)
    texts = (key.value for key in keys if isinstance(key, Known) and key.cls is str)
    names = tuple(text for text in texts if tracer.settings.complete or _is_name(text))
    if not len(set(names)) == len(keys) == len(items):
        return None
    return Keywords(names, tuple(opaque.lasting(tracer, item) for item in items))


def keywords_in(tracer: Tracer, symbol: Sym) -> dict[str, Sym] | None:
    """Returns what `**symbol` stands for."""
    if isinstance(symbol, Keywords):
        return dict(zip(symbol.names, symbol.items, strict=True))
    if not isinstance(symbol, Ref) or symbol.cls is not dict:
        return None
    assumptions, holder = tracer.assumptions, symbol.source
    source = assumptions.read(f"{assumptions.constant(_names)}({holder})", holder.path)
    names = assumptions.example(source)
    if names is None:
        return None
    assumptions.assume(source, f"{source} == {names!r}", f"has the keys {names.split()}")
    assumptions.watch(source)
    return {name: variables.read(tracer, Place("item", holder, name)) for name in names.split()}


def merged(tracer: Tracer, first: Sym, second: Sym) -> Keywords | None:
    """Returns `**first, **second`, unless that is an error."""
    ours = keywords_in(tracer, first) if isinstance(first, Keywords) else None
    theirs = None if ours is None else keywords_in(tracer, second)
    if ours is None or theirs is None or ours.keys() & theirs.keys():
        return None
    return Keywords((*ours, *theirs), (*ours.values(), *theirs.values()))
