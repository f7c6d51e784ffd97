"""Steps that Python performs while the code around them stays native.

Each becomes a small Python function that runs on the user's own line and in their namespace, so
warnings and errors read as they should.
"""

from collections.abc import Sequence

import numpy as np

from jupyter_jit import cpython, guards
from jupyter_jit.capture import libraries, objects, packing, parts, reasons, windows
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.knowledge import Call
from jupyter_jit.capture.meshed import Meshed
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.rebuilding import Rebuilder
from jupyter_jit.capture.symbols import (
    ANYTHING,
    NONE,
    TRANSIENT,
    AnyArray,
    Arr,
    Bound,
    Cell,
    Closure,
    Either,
    Fld,
    Keywords,
    Known,
    Lst,
    Method,
    Obj,
    Ref,
    Row,
    Site,
    Sym,
    Virtual,
    computed_in,
    walk,
)
from jupyter_jit.capture.tracer import Restart, Tracer
from jupyter_jit.capture.tracer import Stop as Stopping
from jupyter_jit.ir import OBJECT, Array, Value
from jupyter_jit.report import Reason, Stop

# Guesses, in nanoseconds, of what crossing into Python adds.
_PER_CALL, _PER_LEAF, _PER_VIEW, _PER_NUMPY_SCALAR, _PER_RECHECK, _PER_PLACE = (
    60,
    15,
    100,
    80,
    80,
    60,
)


LONGEST_ROW = 32


def perform(
    tracer: Tracer,
    template: str,
    operands: Sequence[Sym],
    reason: Reason,
    *,
    harmless: bool | None = None,
    expected: Sym | None = None,
) -> Sym:
    """Has Python finish the current step, whose operands are off the stack, and gives its result.

    The template's last line is an expression or a `return`, if the step has a result. A `harmless`
    step runs none of the user's code, as is the case by default if its operands are plain data.
    """
    tracer.will_have_effect()
    harmless = all(map(is_plain, operands)) if harmless is None else harmless
    program = tracer.frame.scope.program
    step = program.steps[tracer.frame.step]
    has_result = step.kind == "unpack" or cpython.stack_effect(step)[1] > 0
    is_used = has_result and program.steps[tracer.frame.step + 1].kind != "pop"
    if is_used:
        expected = expected or tracer.experience.results.get(tracer.site) or _as_before(tracer)

    result = begin(
        tracer, template, operands, reason, harmless, has_result, is_used and not expected
    )
    return conclude(tracer, result if has_result else NONE, harmless, expected if is_used else None)


def _as_before(tracer: Tracer) -> Sym | None:
    """A trial may end before it gets to `u = solve(...)`. Then `u` is likely to be as it is now."""
    scope, experience = tracer.frame.scope, tracer.experience
    store = scope.program.steps[tracer.frame.step + 1]
    if not experience.has_been_tried or scope is not tracer.root:
        return None
    if store.kind not in ("store_local", "store_global"):
        return None
    is_local = store.kind == "store_local"
    now = tracer.inputs.peek(
        scope.local(store.arg) if is_local else Place("item", scope.globals, store.arg)
    )
    if type(now) is np.ndarray:
        experience.saw(tracer.site, now)
    return experience.results.get(tracer.site)


def begin(
    tracer: Tracer,
    template: str,
    operands: Sequence[Sym],
    reason: Reason,
    harmless: bool,
    has_result: bool = True,
    learns: bool = False,
) -> Obj:
    """The call itself. If it raises, the current step does."""
    parts.expose(tracer, operands, harmless=harmless)
    for operand in operands:
        _let_escape(tracer, operand)
    tracer.path.snapshot = tracer.snapshot(finishing=True)
    lesson = tracer.site if learns else None
    return Obj(_call(tracer, template, operands, reason, harmless, has_result, lesson))


def conclude(tracer: Tracer, result: Sym, harmless: bool, expected: Sym | None) -> Sym:
    """Checks that native code may go on, and what it may take the result for."""
    tracer.path.snapshot = tracer.snapshot(finishing=True, result=result)
    if not harmless:
        tracer.exiting("recheck", reasons.CHANGED)
    if isinstance(result, Obj):
        result = objects.expect(tracer, result.value, expected or ANYTHING)
    tracer.had_effect()
    return result


def lasting(tracer: Tracer, symbol: Sym) -> Sym:
    """Returns a symbol that may be in several places at once."""
    symbol = parts.lasting(symbol)
    if isinstance(symbol, Either) and any(type(o) in TRANSIENT for o in symbol.options):
        return tracer.dispatch([symbol], lambda option: lasting(tracer, option))
    if isinstance(symbol, Keywords) and tracer.settings.complete:
        return symbol  # Only Python could change it, or tell it from a copy.
    if type(symbol) is Lst and _may_be_row(symbol):
        birth = tracer.ledger.birth(tracer.frame)
        if birth not in tracer.ledger.stored:
            return Row(symbol.items, frozenset([birth]), object())
    return create(tracer, symbol) if type(symbol) in TRANSIENT else symbol


def _may_be_row(listed: Lst) -> bool:
    return 0 < len(listed.items) <= LONGEST_ROW and all(isinstance(x, Num) for x in listed.items)


def create(tracer: Tracer, symbol: Sym) -> Obj:
    """Makes the object that a symbol stands for. Python could do so again, so it is no effect."""
    if isinstance(symbol, Lst):
        return packing.new_list(tracer, symbol.items)
    parts.expose(tracer, [symbol], harmless=True)
    if isinstance(symbol, Closure):
        _require_real_cells(symbol)
    else:
        _let_escape(tracer, symbol)
    what = "a dictionary" if isinstance(symbol, Keywords) else "an object"
    reason = reasons.python_call(f"making {what}")
    return Obj(_call(tracer, "{0}", [symbol], reason, harmless=True))


def learn(tracer: Tracer, found: Value, part: Inside) -> None:
    """Shows the region's experience an object that has come out of a container."""
    _call(tracer, "{0}", [Obj(found)], reasons.UNSEEN_ITEMS, harmless=True, lesson=part)


def inquire(tracer: Tracer, template: str, operands: Sequence[Sym], reason: Reason) -> Value:
    """Returns the value of an expression that changes nothing, so that Python may ask again."""
    return _call(tracer, template, operands, reason, harmless=True)


def require_identity(symbol: Sym) -> None:
    """Starts again, if need be, so that the functions in a symbol exist from their definition."""
    for node in walk(symbol):
        if isinstance(node, Closure):
            raise Restart(node.site)


def is_plain(symbol: Sym) -> bool:
    """Whether Python can work with this without running any of the user's code."""
    for node in walk(symbol):
        match node:
            case Obj(_, cls) if cls not in (str, bytes):
                return False
            case Ref(_, _, library) if not library:
                return False
            case Method(_, name) if name in libraries.MEDDLING:
                return False
            case Virtual() | Bound() | Closure() | Cell() | Fld() | Meshed():
                return False
    return True


def _let_escape(tracer: Tracer, symbol: Sym) -> None:
    """A function that only this operand refers to can be made on the spot."""
    for closure in (node for node in walk(symbol) if isinstance(node, Closure)):
        _require_real_cells(closure)
        held = walk(tracer.path.symbols())
        if any(isinstance(node, Closure) and node.site == closure.site for node in held):
            raise Restart(closure.site)


def _require_real_cells(closure: Closure) -> None:
    for cell in closure.cells.items:
        if isinstance(cell, Cell) and not cell.place.is_outer:
            raise Restart(cell.place.holder.site)  # type: ignore[union-attr]


def _call(
    tracer: Tracer,
    template: str,
    operands: Sequence[Sym],
    reason: Reason,
    harmless: bool,
    has_result: bool = True,
    lesson: Site | Inside | None = None,
) -> Value:
    scope = tracer.frame.scope
    for frame in tracer.path.frames:
        if frame.scope.is_library:
            raise Restart(frame.scope.site)
    if tracer.settings.complete:
        raise Stopping(reason)
    real, variables = tracer.ledger.real, tracer.path.variables
    kept_back = {p: real(s) for p, s in variables.items() if p.is_outer and not harmless}
    operands = real(tuple(operands))
    passed = (*operands, *kept_back.values())
    windows.note_use(tracer, passed)
    leaves = computed_in(passed)

    build = Rebuilder(tracer.out, leaves, kept_back)
    build.store_outer_places()
    *statements, last = template.format(*map(build, operands)).split("\n")
    if has_result:
        last = f"return learn({last})" if lesson else f"return {last}"
    build.lines += [*statements, last]
    text = build.function(f"site(s, {build.params}K, learn):")

    cost = _cost(passed, leaves)
    if not harmless:
        cost += _PER_RECHECK + _PER_PLACE * (len(kept_back) + tracer.assumptions.watched / 3)
    calls = tracer.out.calls
    calls.append(Call(text, scope, tracer.site, Stop(tracer.span, reason), lesson, cost))
    attrs = {"site": len(calls) - 1, "harmless": harmless}
    if tracer.settings.for_gpu and harmless and not any(map(_may_hide_arrays, walk(passed))):
        attrs["blind"] = True
    return tracer.exiting("call", reasons.RAISED, leaves, [OBJECT], **attrs)[0]


def _may_hide_arrays(symbol: Sym) -> bool:
    """Whether a harmless step may reach, through this, elements of an array that is no operand."""
    if isinstance(symbol, Obj):
        return symbol.cls not in (list, tuple, str)
    return isinstance(symbol, Ref) or (isinstance(symbol, Arr) and symbol.value.op is None)


def _cost(passed: tuple[Sym, ...], leaves: Sequence[Value]) -> float:
    views = sum(isinstance(leaf.type, Array) and bool(leaf.made_by("view")) for leaf in leaves)
    scalars = sum(isinstance(node, Num) and node.is_numpy for node in walk(passed))
    return _PER_CALL + _PER_LEAF * len(leaves) + _PER_VIEW * views + _PER_NUMPY_SCALAR * scalars


def why(what: str, operands: Sequence[Sym]) -> Reason:
    """Returns the reason for leaving `what` to Python."""
    is_array = any(isinstance(operand, AnyArray) for operand in operands)
    return reasons.whole_array(what) if is_array else reasons.python_call(what)


def why_call(tracer: Tracer, callee: Sym, args: Sequence[Sym]) -> Reason:
    """Passing an array makes NumPy's work only of its own functions: not of `print` or `append`."""
    if isinstance(callee, Method):
        return why(title(callee), [callee.receiver])
    function = tracer.assumptions.example(callee.source) if isinstance(callee, Ref) else None
    function = callee.value if isinstance(callee, Known) else function
    is_numpys = any(
        str(module).startswith("numpy")
        for module in (type(function).__module__, guards.attribute(function, "__module__"))
    )
    return why(title(callee), args if is_numpys else ())


def title(symbol: Sym) -> str:
    """Returns the user's name for something that is called."""
    match symbol:
        case Known(_, value):
            return f"`{getattr(value, '__name__', value)}`"
        case Ref(source):
            return f"`{source.path}`"
        case Method(_, name):
            return f"`.{name}`"
        case Bound(function):
            return title(function)
    return "a call"
