"""Exceptions that the region catches itself.

At first, whatever raises is a side exit, which costs the code around it nothing. That is a bet on
the handler. Once it is lost, the handler is written out at each place that can raise, where the
exception's class is known. The exception is never made, so an exit within the handler has Python
start again from before it was raised. A handler that looks at its exception, or that could exit
after a side effect, stays Python's.
"""

from typing import Any

from jupyter_jit.capture import reasons
from jupyter_jit.capture.frames import Raised
from jupyter_jit.capture.knowledge import Wager
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.numbers import reasons as of_numbers
from jupyter_jit.capture.symbols import Known, Ref, Sym, Tup, known
from jupyter_jit.capture.tracer import Restart, Stop, Tracer
from jupyter_jit.cpython import Catcher
from jupyter_jit.ir import Const, Value
from jupyter_jit.report import Reason

CERTAIN: dict[tuple[Reason, str], type[Exception]] = {
    (of_numbers.ZERO_DIVISION, "binary"): ZeroDivisionError,
    (of_numbers.DOMAIN, "call"): ValueError,
    (reasons.OUT_OF_BOUNDS, "get_item"): IndexError,
    (reasons.OUT_OF_BOUNDS, "set_item"): IndexError,
    (reasons.NO_KEY, "get_item"): KeyError,
    (reasons.NO_KEY, "call"): KeyError,
    (reasons.NO_KEY, "python"): KeyError,
    (reasons.NO_ITEM, "call"): ValueError,
    (reasons.NOTHING_LEFT, "call"): IndexError,
    (reasons.NO_NEXT, "call"): StopIteration,
    (of_numbers.TOO_LARGE, "call"): OverflowError,
    (reasons.NO_SUBSTRING, "call"): ValueError,
    (reasons.NOT_A_NUMBER, "call"): ValueError,
}
"""What Python is sure to raise, if a check fails for this reason in a step of this kind."""

RAISE = reasons.unsupported("`raise`")

# Making one of these can fail, or give an object of another class.
_FUSSY = (OSError, SyntaxError, UnicodeError, BaseExceptionGroup)


def _catcher(tracer: Tracer) -> tuple[int, Catcher] | None:
    """Returns the frame and the handler that an exception goes to, if native code can follow it."""
    path = tracer.path
    for depth in reversed(range(path.attempt.depth if path.attempt else 0, len(path.frames))):
        frame = path.frames[depth]
        if frame.is_fed:
            break
        if catcher := frame.scope.program.handler(frame.step):
            is_inside = catcher.step in tracer.walks[frame.scope].members
            return (depth, catcher) if is_inside else None
    return None


def _is_lost(tracer: Tracer, wager: Wager) -> bool:
    """There is no bet within a generator. After one exit, Python would run all the rest of it."""
    in_generator = any(frame.is_fed for frame in tracer.path.frames)
    return in_generator or wager in tracer.experience.lost


def _wager(tracer: Tracer) -> Wager | None:
    """Returns the bet that nothing goes to the handler of the current step."""
    if tracer.whole or not (found := _catcher(tracer)):
        return None
    depth, catcher = found
    handler = tracer.path.frames[depth].scope.program.key, catcher.step
    return None if handler in tracer.lessons.opaque else (handler, "raises")


def catch(tracer: Tracer, holds: Value, reason: Reason) -> bool:
    """Takes on a check, if it stands for an exception that has a handler."""
    frame = tracer.frame
    cls = CERTAIN.get((reason, frame.scope.program.steps[frame.step].kind))
    if not cls or not (wager := _wager(tracer)):
        return False
    if _is_lost(tracer, wager):
        tracer.block, failed = tracer.branch(holds)
        with tracer.arm(failed, 0.1):
            _throw(tracer, Raised(tracer.assumptions.constant(cls), reason, wager[0]))
        if isinstance(holds, Const):
            raise Stop(reasons.UNREACHABLE)
    elif isinstance(holds, Const):
        raise Stop(reason, wager)
    else:
        tracer.exiting("check", reason, [holds])
        tracer.out.bets[len(tracer.out.causes) - 1] = wager
    return True


def _throw(tracer: Tracer, raised: Raised) -> None:
    if not (found := _catcher(tracer)):
        raise Stop(raised.reason)
    (depth, catcher), path = found, tracer.path
    path.unwind(depth + 1)
    walk, stack = tracer.walks[tracer.frame.scope], tracer.frame.stack
    stack[catcher.kept - walk.base :] = [known(raised)] * catcher.pushed
    walk.tree(catcher.step)


def begin_statement(tracer: Tracer) -> None:
    """Before a `raise` statement: native code does not even put together its message for a bet."""
    wager = _wager(tracer)
    if not (wager and _is_lost(tracer, wager)):
        raise Stop(RAISE, wager)


def _is_plain(cls: Any) -> bool:
    """Whether this is a class of exceptions that can be made of anything, and unnoticed."""
    if type(cls) is not type or not issubclass(cls, Exception) or issubclass(cls, _FUSSY):
        return False
    own = (vars(base) for base in cls.__mro__ if base.__module__ != "builtins")
    return not any(members.keys() & {"__new__", "__init__", "__del__"} for members in own)


def _class(tracer: Tracer, symbol: Sym) -> str | None:
    """Returns an expression for what may be a class."""
    if isinstance(symbol, Known):
        return tracer.assumptions.constant(symbol.value) if symbol.cls is type else None
    return str(symbol.source) if isinstance(symbol, Ref) else None


def _holds(tracer: Tracer, test: Any, *classes: str) -> Any:
    """Returns the answer to a question about classes, and assumes that it stays the same."""
    assumptions = tracer.assumptions
    source = assumptions.read(f"{assumptions.constant(test)}({', '.join(classes)})", "")
    assumptions.assume(source, f"{source} is {assumptions.example(source)}", "")
    return assumptions.example(source)


def made(tracer: Tracer, cls: Sym) -> Sym:
    """Returns the exception that a `raise` statement makes of a class."""
    expression, wager = _class(tracer, cls), _wager(tracer)
    if not (expression and wager and _holds(tracer, _is_plain, expression)):
        raise Stop(RAISE)
    return known(Raised(expression, RAISE, wager[0]))


def is_made_here(tracer: Tracer, function: Sym) -> bool:
    """Whether the current step calls a class, for an exception that is raised at once."""
    following = tracer.frame.scope.program.steps[tracer.frame.step + 1]
    expression = _class(tracer, function) if following[:2] == ("raise", 1) else None
    return bool(expression and _holds(tracer, _is_plain, expression))


def raise_(tracer: Tracer, count: int) -> None:
    raised = None
    if count == 0:
        raised = Raised.among(reversed(tracer.frame.stack))
    elif count == 1:
        (symbol,) = tracer.pop(1)
        raised = Raised.behind(symbol) or Raised.behind(made(tracer, symbol))
    if raised is None:
        raise Stop(RAISE)
    _throw(tracer, raised)


def reraise(tracer: Tracer) -> None:
    raised = Raised.behind(*tracer.pop(1))
    assert raised
    _throw(tracer, raised)


def _is_caught(cls: type, wanted: Any) -> bool | None:
    is_valid = type(wanted) is type and issubclass(wanted, BaseException)
    return issubclass(cls, wanted) if is_valid else None


def matches(tracer: Tracer, _: None, classes: Sym) -> Sym:
    raised = Raised.behind(tracer.frame.stack[-1])
    assert raised
    wanted = [_class(tracer, x) for x in (classes.items if isinstance(classes, Tup) else [classes])]
    answers = [each and _holds(tracer, _is_caught, raised.cls, each) for each in wanted]
    if None in answers:
        raise Restart(raised.handler)
    return Num.of(any(answers))


def keep_hidden(symbol: Sym) -> Sym:
    """Returns what a variable holds, unless that is an exception which was never made."""
    if raised := Raised.behind(symbol):
        raise Restart(raised.handler)
    return symbol
