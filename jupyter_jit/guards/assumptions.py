"""What a variant assumes, kept as a straight-line Python program.

The program reads *sources*, each an expression over earlier ones, and tests *guards* between them.
In its text, `s[3]` is the value of source 3 and `K[5]` is constant 5. `values` is what the probe
handed over, and `root` is whatever the caller binds. It is run in two ways: as one generated
function on every entry, and line by line when that fails, to learn why.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from jupyter_jit.guards.wording import ITERATOR, MACHINERY, ROUTINE, describe

_FEW_LINES, _PER_LINE = 25, 35


@dataclass(frozen=True, eq=False)
class Source:
    """A value that is read on entry. `path` is how the user would write it, as in `params.dt`."""

    index: int
    expression: str
    path: str

    def __str__(self) -> str:
        return f"s[{self.index}]"


@dataclass(frozen=True)
class Guard:
    """A condition on a source. Those with no `assumption` to show are implied by others.

    A `pinned` guard compares content, which is slow. Once it has held, the generated check only
    asks for the same object, so redefining a function needs a new check but no new variant.
    """

    source: Source
    condition: str
    assumption: str
    pinned: bool = False

    @property
    def is_telling(self) -> bool:
        """Whether it is worth listing. A routine one is mentioned only when it fails."""
        is_routine = self.assumption in ROUTINE or self.source.path in MACHINERY
        return bool(self.source.path and self.assumption) and not is_routine


@dataclass(frozen=True)
class Failure:
    """The first guard that did not hold, its position in the program, and what was found."""

    guard: Guard
    position: int
    found: str

    @property
    def expected(self) -> str:
        return self.guard.assumption or "is as before"

    def __str__(self) -> str:
        return f"assumed that `{self.guard.source.path}` {self.expected}, but it is {self.found}"


@lru_cache(maxsize=4096)
def _compiled(text: str, mode: str = "eval") -> CodeType:
    return compile(text, "<jit guards>", mode)


class Assumptions:
    """Collects sources and guards while a region is captured from example values."""

    def __init__(self, values: tuple[Any, ...], root: Any) -> None:
        self.program: list[Source | Guard] = []
        self.inputs: list[str] = []
        self.constants: list[Any] = []
        # A guess at the nanoseconds that the dearer sources add to each entry.
        self.cost = 0
        self._sources: dict[str, Source] = {}
        self._guards: set[str] = set()
        self._changes: list[str] = []
        self._pinned: dict[int, None] = {}
        self._checks: dict[bool, Callable[..., Any]] = {}
        self._examples: dict[str, Any] = self._environment(values, root)

    @property
    def guards(self) -> list[Guard]:
        return [line for line in self.program if isinstance(line, Guard)]

    @property
    def excess_cost(self) -> int:
        """The nanoseconds by which an entry is dearer than one with a few cheap guards."""
        return self.cost + _PER_LINE * max(len(self.program) - _FEW_LINES, 0)

    def constant(self, value: Any) -> str:
        """Returns an expression for an object that outlives any cell."""
        plain = type(value) in (bool, int) and abs(value) < 2**64
        if value is None or plain or (type(value) is str and value.isidentifier()):
            return f"({value!r})"
        known = (i for i, constant in enumerate(self.constants) if constant is value)
        index = next(known, len(self.constants))
        self.constants[index : index + 1] = [value]
        return f"K[{index}]"

    def read(self, expression: str, path: str) -> Source:
        """Returns the source for an expression, which must have no side effects."""
        if expression not in self._sources:
            source = Source(len(self._examples["s"]), expression, path)
            self._examples["s"].append(self.evaluate(expression))
            self._sources[expression] = self._sources[str(source)] = source
            self.program.append(source)
        return self._sources[expression]

    def watch(self, source: Source) -> Source:
        """Has `changed` notice when a source gives another object. Returns its last known value."""
        expression = f"({source})"
        if expression not in self._sources:
            seen = self.read(expression, source.path)
            change = f"{source.expression} is not {seen}"
            if hasattr(type(self.example(source)), "__self__"):
                # A method is bound anew each time that it is read.
                change = f"{self.constant(_differ)}({source.expression}, {seen})"
            self._changes.append(change)
        return self._sources[expression]

    @property
    def watched(self) -> int:
        return len(self._changes)

    def assume(self, source: Source, condition: str, words: str, *, pinned: bool = False) -> None:
        if condition not in self._guards:
            assert self.evaluate(condition), f"{source.path} {words}"
            self._guards.add(condition)
            self.program.append(Guard(source, condition, words, pinned))
            if pinned:
                self._pinned[source.index] = None

    def example(self, source: Source) -> Any:
        return self._examples["s"][source.index]

    def evaluate(self, expression: str) -> Any:
        return eval(_compiled(expression), self._examples)

    def forget_examples(self) -> None:
        """Lets go of the user's objects."""
        self._examples.clear()

    def matches(self, values: tuple[Any, ...], root: Any) -> tuple[Any, ...] | None:
        """Returns `(None, s, *inputs)` if all guards hold."""
        return self._check(pinned=False)(values, root, None)  # type: ignore[no-any-return]

    def checker(self, found: list[Any], root: Any, table: Any) -> Callable[[Any], Any]:
        """Returns `check(values)`, which gives `(table, s, *inputs)`, or None if a guard fails."""
        check, pins = self._check(pinned=True), (found[index] for index in self._pinned)
        return FunctionType(check.__code__, check.__globals__, None, (root, table, *pins))

    def _check(self, *, pinned: bool) -> Callable[..., Any]:
        if pinned not in self._checks:
            constants = {f"K{index}": constant for index, constant in enumerate(self.constants)}
            self._checks[pinned] = self.define(self._text(pinned=pinned), **constants)
        return self._checks[pinned]

    def failure(self, values: tuple[Any, ...], root: Any) -> Failure | None:
        environment = self._environment(values, root)
        found: list[Any] = environment["s"]
        for position, line in enumerate(self.program):
            if isinstance(line, Source):
                found.append(eval(_compiled(line.expression), environment))
            elif not eval(_compiled(line.condition), environment):
                # An iterator is read as a tuple that describes it.
                is_iterator = line.source.path == ITERATOR
                words = "one of another kind" if is_iterator else describe(found[line.source.index])
                return Failure(line, position, words)
        return None

    def _text(self, *, pinned: bool) -> str:
        lines = []
        for line in self.program:
            if isinstance(line, Source):
                lines.append(f"{line} = {line.expression}")
            elif line.pinned and pinned:
                lines.append(f"if {line.source} is not pin{line.source.index}: return None")
            else:
                lines.append(f"if not ({line.condition}): return None")
        sources = ", ".join(str(line) for line in self.program if isinstance(line, Source))
        lines.append(f"return (table, [{sources}], {', '.join(self.inputs)})")
        # Plain variables are quicker to read than the items of a list.
        body = re.sub(r"\b([sK])\[(\d+)\]", r"\1\2", "\n ".join(lines))
        pins = "".join(f", pin{index}" for index in self._pinned if pinned)
        return f"def check(values, root, table{pins}):\n {body}"

    def changed(self, condition: str, **names: Any) -> Callable[[list[Any]], bool]:
        """Returns `changed(s)`: whether a watched source has changed, or the condition holds."""
        return self.define(
            f"def changed(s): return {' or '.join([condition, *self._changes])}", **names
        )

    def define(self, text: str, **names: Any) -> Callable[..., Any]:
        """Returns the function that the text defines, with the constants and names in scope."""
        defined: dict[str, Any] = {}
        exec(_compiled(text, "exec"), {"K": self.constants, **names}, defined)
        (function,) = defined.values()
        return function  # type: ignore[no-any-return]

    def _environment(self, values: tuple[Any, ...], root: Any) -> dict[str, Any]:
        return {"values": values, "root": root, "s": [], "K": self.constants}


def _differ(now: Any, before: Any) -> bool:
    return type(now) is not type(before) or bool(now != before)
