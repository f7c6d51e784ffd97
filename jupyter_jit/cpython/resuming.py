"""Handing a region's state back to Python."""

from collections.abc import Callable, Generator, Mapping
from functools import partial
from itertools import count, repeat
from operator import call, itemgetter
from types import CellType, CodeType, FunctionType
from typing import Any, NoReturn, TypeVar, cast

from . import ladder, stubs
from .cache import BoundedCache
from .entries import Entry, Point, entries, whole_code
from .generators import is_foldable
from .layout import CALLABLE, HIDDEN, logical_size
from .patching import MakeProbe, ask_for_probes, rebuild
from .program import decode
from .steps import UNBOUND

T = TypeVar("T")

Values = tuple[object, ...]
Finish = Callable[[], object] | None
Payload = tuple[Values, Values]
Resumption = Callable[[Values, Values, Finish], Payload]


def resumption(entry: Entry, point: Point) -> Resumption:
    """A function from (stack, locals, finish) to the payload that resumes at `point`.

    `stack` is the logical stack above what the region never took. `locals` follows
    `entry.assigned`. `finish` is ignored unless the point is finishing.
    """
    if point not in entry.points:
        raise ValueError(f"{entry} cannot resume at {point}")
    layout = ladder.layout_at(entry.program, point)[entry.base :]
    size = logical_size(layout)
    path = ladder.path_to(entry.program, point)

    # Indices into (*stack, finish, UNBOUND, path), in which `finish` is just one more value.
    values = count()
    slots = layout + CALLABLE if point.finishing else layout
    picks = [size + 1 if slot == HIDDEN else next(values) for slot in slots]
    arrange = itemgetter(*picks, size + 2) if HIDDEN in slots else None

    def payload(stack: Values, locals: Values, finish: Finish = None) -> Payload:
        if len(stack) != size:  # Going on would corrupt the interpreter.
            raise ValueError(f"{point} needs {size} stack values, not {len(stack)}")
        if arrange is None:
            return locals, (*stack, path)
        return locals, arrange((*stack, finish, UNBOUND, path))

    return payload


class _Resumable:
    """The resume code of one code object."""

    def __init__(self, code: CodeType, make_probe: MakeProbe) -> None:
        program = decode(code)
        if not program.is_function or (program.suspends and not is_foldable(program)):
            raise ValueError(f"{code.co_qualname} is not a plain function or generator")
        self.source = code  # Its id is in the cache's key.
        self.entry = whole_code(program)
        original = program.code
        probes = ask_for_probes([entry for entry in entries(program) if entry.loop], make_probe)
        self.code = rebuild(program, code.co_consts[: len(original.co_consts)], probes, self.entry)
        self.resumptions: dict[Point, Resumption] = {}

        own_cells = original.co_cellvars
        self.own_cell_count = len(own_cells)
        self.slots = [
            (name, own_cells.index(name) if name in own_cells else None)
            for name in stubs.restored_slots(original)
        ]
        # The signature stays, for `super()` and for debuggers, so every parameter needs a default.
        positional, keyword = original.co_argcount, original.co_kwonlyargcount
        self.defaults = (None,) * positional
        self.kwdefaults = dict.fromkeys(original.co_varnames[positional : positional + keyword])


_resumables: BoundedCache[tuple[int, MakeProbe], _Resumable] = BoundedCache(256)


def resume_function(
    code: CodeType,
    globals: dict[str, Any],
    point: Point,
    stack: Values,
    locals: Mapping[str, object],
    cells: tuple[CellType, ...],
    finish: Finish,
    make_probe: MakeProbe,
) -> Callable[[], object]:
    """A function, to be called once, that finishes an inlined call of `code` from `point`.

    Every bound local that is live at the point must be given. The generated code and its probes
    are reused for as long as `make_probe` compares equal. For a generator's code, the call gives a
    generator that starts from the point.
    """
    key = (id(code), make_probe)
    if not (resumable := _resumables.get(key)):
        resumable = _resumables.remember(key, _Resumable(code, make_probe))
        # A generator that was resumed may be taken over and resumed again.
        _resumables.remember((id(resumable.code), make_probe), resumable)
    payload = resumable.resumptions.get(point)
    if payload is None:
        payload = resumable.resumptions[point] = resumption(resumable.entry, point)

    variables = [
        locals.get(name, UNBOUND) if cell is None else cells[cell] for name, cell in resumable.slots
    ]
    state = CellType(payload(stack, tuple(variables), finish))
    closure = (*cells[resumable.own_cell_count :], state)
    function = FunctionType(resumable.code, globals, None, resumable.defaults, closure)
    if resumable.kwdefaults:
        function.__kwdefaults__ = resumable.kwdefaults
    return function


def giving(finish: Callable[[], object], value: object) -> Callable[[], object]:
    """Calls `finish`, with no frame in between, and returns the value instead of its result."""
    return partial(next, map(itemgetter(1), zip(map(call, [finish]), [value], strict=False)))


def returning(value: T) -> Callable[[], T]:
    """A `finish` that gives `value` without a Python frame."""
    return repeat(value).__next__


def _finished_generator() -> Generator[None, None, None]:
    generator = (None for _ in range(0))
    next(generator, None)
    return generator


# A finished generator has no frame to run, so what is thrown in comes straight back out: no
# traceback entry is added, `__context__` is not set, and StopIteration is not converted.
_throw = _finished_generator().throw


def raising(error: BaseException) -> Callable[[], NoReturn]:
    """A `finish` that raises `error` as it is, without a Python frame."""
    return cast(Callable[[], NoReturn], partial(_throw, error))
