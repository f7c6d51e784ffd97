"""A kernel's text as it is written: its lines, its names, and the parameters that it needs."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from jupyter_jit.backends.cuda.scalars import literal, type_name
from jupyter_jit.ir import Array, Const, Scalar, Value

Field = Literal["data", "extent", "stride", "known", "pending", "result"]


class Parameter(NamedTuple):
    """A field of one of the host's values. Strides count in halves of a complex element."""

    value: Value
    field: Field
    axis: int = 0


@dataclass(frozen=True)
class View:
    """An array, as expressions. The stride of the unit axis is not asked for."""

    type: Array
    data: str
    extent: Callable[[int], str]
    stride: Callable[[int], str]
    is_read_only: bool = False

    def step(self, axis: int) -> str:
        parts = self.type.element.size // self.type.element.part.size
        return str(parts) if axis == self.type.unit_axis else self.stride(axis)

    def element(self, indices: list[str], part: int = 0) -> str:
        """Indices are in bounds, so they fit in `idx` if the offset does."""
        steps = map(self.step, range(len(indices)))
        terms = [f"idx({i}){f' * {s}' * (s != '1')}" for i, s in zip(indices, steps, strict=True)]
        return f"{self.data}[{' + '.join(terms + ['1'] * part)}]"


def dense(type: Array, data: str, extents: list[str], is_read_only: bool = False) -> View:
    def stride(axis: int) -> str:
        inner = extents[:axis] if type.layout == "F" else extents[axis + 1 :]
        parts = ["2"] * (type.element.kind == "c")
        return f"({' * '.join([*(f'idx({extent})' for extent in inner), *parts]) or 1})"

    return View(type, data, extents.__getitem__, stride, is_read_only)


def stored_name(element: Scalar) -> str:
    return "u8" if element.kind == "b" else str(element.part)


class Frame:
    """`written` are the outside arrays that the kernel writes, and `pending` is as in `Program`.

    Threads `in_teams` read what others have written. A compiler takes no barrier to affect what a
    `__restrict__` pointer reaches, and so would keep the old elements in registers.
    """

    def __init__(
        self, written: Collection[Value], pending: Collection[Value], *, in_teams: bool
    ) -> None:
        self.parameters: dict[Parameter, str] = {}
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.views: dict[Value, View] = {}
        self._written, self._pending, self._in_teams = written, pending, in_teams
        self._names: dict[Value, str] = {}
        self._count = self._depth = 0

    def line(self, text: str) -> None:
        self.lines.append("  " * (self._depth + 1) + text)

    @contextmanager
    def braces(self, head: str = "", tail: str = "") -> Iterator[None]:
        self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line(f"}}{tail}")

    @contextmanager
    def enclosing(self, label: Callable[[], str | None]) -> Iterator[None]:
        """Puts braces around the lines if a jump goes to the label after them."""
        first = len(self.lines)
        yield
        if name := label():
            inner, self.lines[first:] = self.lines[first:], []
            with self.braces(tail=f" {name}:;"):
                self.lines += [f"  {line}" for line in inner]

    def fresh(self, hint: str = "") -> str:
        self._count += 1
        is_plain = hint.isascii() and hint.isidentifier() and "_" not in (hint[0], hint[-1])
        return f"{hint}_{self._count}" if is_plain else f"v{self._count}"

    def define(self, value: Value, expression: str) -> None:
        name = self.fresh(value.name)
        self.line(f"const {type_name(value.scalar)} {name} = {expression};")
        self._names[value] = name

    def variable(self, value: Value, initial: str = "0") -> str:
        name = self.fresh(value.name)
        self.line(f"{type_name(value.scalar)} {name} = {initial};")
        return name

    def alias(self, value: Value, name: str) -> None:
        self._names[value] = name

    def __call__(self, value: Value) -> str:
        """Returns a scalar's name or literal."""
        if isinstance(value, Const):
            return literal(value)
        if value not in self._names:
            type = type_name(value.scalar)
            self._names[value] = known = self.take(Parameter(value, "known"), type)
            if value in self._pending:
                pending = self.take(Parameter(value, "pending"), f"const {type}*")
                self.prologue.append(f"  {known} = jj::given({pending}, {known});")
        return self._names[value]

    def view(self, array: Value) -> View:
        if array not in self.views:
            is_read_only = array not in self._written
            pointer = f"{'const ' * is_read_only}{stored_name(array.array.element)}*"
            pointer += " JJ_RESTRICT" * (is_read_only or not self._in_teams)
            self.views[array] = View(
                array.array,
                self.take(Parameter(array, "data"), pointer),
                lambda axis: self.take(Parameter(array, "extent", axis), "i64"),
                lambda axis: f"idx({self.take(Parameter(array, 'stride', axis), 'i64')})",
                is_read_only,
            )
        return self.views[array]

    def take(self, parameter: Parameter, type: str) -> str:
        """Returns a parameter's name."""
        if parameter not in self.parameters:
            is_whole = parameter.field in ("data", "known")
            hint = parameter.value.name if is_whole else parameter.field
            self.parameters[parameter] = f"{type} {self.fresh(hint)}"
        return self.parameters[parameter].rpartition(" ")[2]
