"""A code object, decoded and analysed."""

import inspect
import marshal
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from types import CodeType
from typing import NamedTuple

from .cache import BoundedCache
from .graph import Block, Loop, find_blocks, find_loops
from .layout import logical_size
from .liveness import Names, liveness
from .steps import Step
from .translate import Translation, translate

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Catcher(NamedTuple):
    """A handler starts at `step`, with so many values `kept` on the stack and `pushed` on it."""

    step: int
    kept: int
    pushed: int


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Program:
    """Programs with the same `key` share everything but `code`, so treat them as read-only."""

    code: CodeType
    key: str
    steps: list[Step]
    blocks: dict[int, Block]
    loops: dict[int, Loop]
    reducible: bool
    cells: tuple[str, ...]
    is_function: bool
    is_module: bool
    suspends: bool
    translation: Translation
    _liveness: tuple[list[Names], list[Names]] = field(kw_only=True)

    @property
    def is_generator_expression(self) -> bool:
        return self.code.co_name == "<genexpr>" and bool(self.code.co_flags & inspect.CO_GENERATOR)

    def height(self, step: int) -> int:
        """How many values the logical stack holds before a step that starts a block."""
        return logical_size(self.translation.site(step).layout)

    def handler(self, step: int) -> Catcher | None:
        """Where an exception that this step raises goes."""
        target, source = self.translation.handlers[step], self.translation.sources[step].handler
        if target is None or source is None:
            return None
        pushed = 1 + source.pushes_offset
        return Catcher(target, self.height(target) - pushed, pushed)

    def after_comprehension(self, header: int) -> tuple[int, int]:
        """For a loop that fills a list: the step that gets the list, and how many values it drops.

        Those are the variables that an inlined comprehension has kept under its list.
        """
        step, dropped = self.steps[header].arg, 0
        while self.steps[step].kind in ("swap", "store_local"):
            dropped += self.steps[step].kind == "store_local"
            step += 1
        return step, dropped

    def reads_once(self, name: str) -> bool:
        """Whether whatever is put in a fast local is taken out by one step, at most once."""
        uses = [k for k, step in enumerate(self.steps) if "local" in step.kind and step.arg == name]
        kinds = [self.steps[k].kind for k in uses]
        is_simple = kinds in (["load_local"], ["store_local", "load_local"])
        return is_simple and name not in self.live_after(uses[-1])

    def live_at(self, step: int) -> Names:
        """The fast locals that may be read from `step` on, by exception handlers too."""
        return self._liveness[0][step]

    def live_after(self, step: int) -> Names:
        """The fast locals that may be read once `step` has completed or raised."""
        return self._liveness[1][step]

    def __repr__(self) -> str:
        return f"<Program {self.code.co_qualname} {self.key[:8]}>"

    def __reduce__(self) -> tuple[Callable[[CodeType], "Program"], tuple[CodeType]]:
        return decode, (self.code,)


_by_identity: BoundedCache[int, Program] = BoundedCache(1024)
_by_key: BoundedCache[str, Program] = BoundedCache(256)


def decode(code: CodeType) -> Program:
    """The program of `code`, or of its original if it was generated here."""
    constants = code.co_consts
    if constants and type(last := constants[-1]) is Program:  # Generated code ends with it.
        return last
    # The program keeps its code alive, so the id cannot be reused while it is in the cache.
    if program := _by_identity.get(id(code)):
        return program
    key = _digest(code)
    if twin := _by_key.get(key):
        program = replace(twin, code=code)
    else:
        program = _by_key.remember(key, _analyse(code, key))
    return _by_identity.remember(id(code), program)


def original(code: CodeType) -> CodeType:
    """The code that `code` was generated from, or else itself."""
    last = code.co_consts[-1] if code.co_consts else None
    return last.code if type(last) is Program else code


def nested(code: CodeType, index: int) -> CodeType:
    """What the step `code index` pushes when `code` runs it, patched if `code` is."""
    inner: CodeType = code.co_consts[index]
    return inner


def _analyse(code: CodeType, key: str) -> Program:
    is_function = bool(code.co_flags & inspect.CO_OPTIMIZED)
    is_module = not is_function and not code.co_name.isidentifier()
    translation = translate(code, is_module)
    blocks = find_blocks(translation)
    loops, reducible = find_loops(translation, blocks)
    return Program(
        code=code,
        key=key,
        steps=translation.steps,
        blocks=blocks,
        loops=loops,
        reducible=reducible,
        cells=code.co_cellvars + code.co_freevars,
        is_function=is_function,
        is_module=is_module,
        suspends=bool(code.co_flags & _SUSPENDS),
        translation=translation,
        _liveness=liveness(code, translation.steps, blocks),
    )


def _digest(code: CodeType) -> str:
    return blake2b(_serialise(code), digest_size=16).hexdigest()


def _serialise(value: object) -> bytes:
    """Bytes that tell apart what `==` does not, such as 1, 1.0 and True, or 0.0 and -0.0."""
    if isinstance(value, CodeType):
        signature = (value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount)
        variables = (value.co_names, value.co_varnames, value.co_cellvars, value.co_freevars)
        source = (value.co_name, value.co_qualname, value.co_firstlineno, value.co_linetable)
        body = (value.co_flags, value.co_code, value.co_exceptiontable)
        return _marshal((signature, variables, source, body, _serialise(value.co_consts)))
    if isinstance(value, slice):
        return b"slice" + _serialise((value.start, value.stop, value.step))
    if type(value) is tuple:
        return _marshal([_serialise(item) for item in value])
    if type(value) is frozenset:
        return b"frozenset" + _marshal(sorted(map(_serialise, value)))
    if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
        return _marshal(value)
    # Some other tool put an object among the constants.
    return b"object" + _marshal(id(value))


def _marshal(value: object) -> bytes:
    # Later formats depend on reference counts and on which strings are interned.
    return marshal.dumps(value, 2)  # type: ignore[arg-type]
