"""What is plain from a function's text about its result, wherever Python takes over within it."""

from collections.abc import Iterator

from jupyter_jit import cpython
from jupyter_jit.capture import variables
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.instances import classes
from jupyter_jit.capture.instances.classes import Member
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.cpython import Program

# Python has dealt with `NotImplemented` before one of these steps has a result.
_ANSWERING = ("binary", "is", "not", "truth", "tuple", "list")


def _program(method: Member) -> Program:
    return cpython.decode(method.tracer.assumptions.example(method.source).__code__)


def _makers(program: Program, kind: str, name: str | None = None) -> Iterator[int | None]:
    """For each step of this kind, yields the step whose result it takes, if only one can be."""
    for number, step in enumerate(program.steps):
        if step[:2] == (kind, name):
            yield None if number in program.blocks else number - 1


def _returned(program: Program) -> Iterator[int | str | None]:
    """Yields the steps that make the result, and the parameters that are returned as they came."""
    code = program.code
    parameters = code.co_varnames[: cpython.parameter_count(code)]
    for maker in _makers(program, "return"):
        if maker is None or program.steps[maker].kind != "load_local":
            yield maker
        else:
            name = program.steps[maker].arg
            yield from _makers(program, "store_local", name)
            yield from {name}.intersection(parameters)


def is_none(method: Member) -> bool:
    program = _program(method)
    return not program.suspends and all(
        isinstance(maker, int) and program.steps[maker][:2] == ("const", None)
        for maker in _returned(program)
    )


def is_an_answer(tracer: Tracer, method: Member) -> bool:
    """Whether it cannot be `NotImplemented`."""
    program = _program(method)
    receiver = program.code.co_varnames[: min(program.code.co_argcount, 1)]

    def answers(maker: int | str | None) -> bool:
        if not isinstance(maker, int):
            return maker in receiver
        kind = program.steps[maker].kind
        name = _callee(program, maker) if kind == "call" else None
        return _makes_instances(tracer, method, name) if name else kind in ("const", *_ANSWERING)

    return not program.suspends and all(map(answers, _returned(program)))


def _callee(program: Program, call: int) -> str | None:
    """Returns the global that a step calls, if no branch lies between the two."""
    number, wanted = call, cpython.stack_effect(program.steps[call])[0]
    while wanted > 0:
        number -= 1
        if number + 1 in program.blocks or program.steps[number].kind in ("swap", "unsupported"):
            return None
        pops, pushes = cpython.stack_effect(program.steps[number])
        if pushes >= wanted:
            break
        wanted += pops - pushes
    kind, name, _ = program.steps[number]
    return name if kind == "load_global" else None


def _makes_instances(tracer: Tracer, method: Member, name: str) -> bool:
    place = Place("item", tracer.inputs.holder(f"{method.source}.__globals__", ""), name)
    cls = classes.at(tracer, variables.contents(tracer, place))
    return bool(cls and cls.is_called_plainly and cls.member("__new__").nature == "built-in")
