"""Code objects with probes in them."""

from collections.abc import Callable
from types import CodeType
from typing import Any

from . import stubs, versions
from .cache import BoundedCache
from .emitter import CONSTANTS
from .entries import Entry, entries
from .program import Program, decode

# Returns a probe, or None to leave the entry alone. A probe has two exact bools, `on_entry` and
# `on_repeat`. While the one for the edge being taken is true, the code calls
#
#     probe.hit(first, (globals(), *entry.locals, *program.cells, *taken stack values))
#
# which returns None, or an iterable of one item: None again, or a payload from `resumption`.
MakeProbe = Callable[[Entry], object | None]

_templates: BoundedCache[tuple[str, tuple[int, ...], bool], dict[str, Any]] = BoundedCache(256)


def patch(code: CodeType, make_probe: MakeProbe) -> CodeType:
    """Code that behaves like `code`, with probes in it and in the code nested in it.

    Patching patched code starts again from the original.
    """
    if not versions.SUPPORTED:
        return code
    program = decode(code)
    probes = ask_for_probes(entries(program), make_probe)
    originals = program.code.co_consts
    constants = tuple(patch(c, make_probe) if isinstance(c, CodeType) else c for c in originals)
    if probes:
        return rebuild(program, constants, probes)
    if all(new is old for new, old in zip(constants, originals, strict=True)):
        return program.code
    return program.code.replace(co_consts=(*constants, program))


def ask_for_probes(candidates: list[Entry], make_probe: MakeProbe) -> dict[Entry, object]:
    return {entry: probe for entry in candidates if (probe := make_probe(entry)) is not None}


def rebuild(
    program: Program,
    constants: tuple[object, ...],
    probes: dict[Entry, object],
    resumed: Entry | None = None,
) -> CodeType:
    key = (program.key, tuple(entry.start for entry in probes), resumed is not None)
    template = _templates.get(key)
    if template is None:
        template = _templates.remember(key, stubs.generate(program, list(probes), resumed))
    constants = (*constants, *CONSTANTS, *probes.values(), program)
    return program.code.replace(co_consts=constants, **template)
