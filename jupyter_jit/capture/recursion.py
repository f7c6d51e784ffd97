"""A function that calls itself, directly or through others, which are inlined into it.

It becomes a `routine`. Like a loop, that passes on only the variables that change: parameters and
outer places on the way in, and the result and outer places on the way out. Within it the path has
only the routine's own frames, so an exit describes one activation, and each caller adds its own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from jupyter_jit import cpython
from jupyter_jit.capture import forms, instances, opaque, packing, reasons, variables
from jupyter_jit.capture.contents import Inside
from jupyter_jit.capture.frames import Attempt, Frame, Path, Place, Scope, Snapshot
from jupyter_jit.capture.joins import Join
from jupyter_jit.capture.loops import Passed
from jupyter_jit.capture.symbols import Closure, Either, Obj, Ref, Site, Sym, Tup, walk
from jupyter_jit.capture.tracer import Declined, Restart, Stop, Tracer
from jupyter_jit.ir import I64, Block, Op, Type, Value

# The keys of a routine's lessons, where a loop has its header.
_IN, _OUT = -1, -2
# Forms beyond these would grow for ever, as those of a tree of tuples do.
_MOST_OPTIONS, _MOST_SLOTS, _MOST_TUPLES = 5, 64, 5
# The levels that are left to Python, which needs some to take over, and then finds the limit.
_SPARE_LEVELS = 50
# What Python spends on a call, in nanoseconds, besides its steps.
_PER_CALL = 30


def running(tracer: Tracer, callee: Closure | Ref, program: cpython.Program) -> Routine | None:
    """Returns the routine that a call enters again. Starts again if there has to be one."""
    if isinstance(callee, Closure):
        # Only a function that exists can be a routine. It then has a region of its own.
        if any(frame.scope.code is callee.code for frame in tracer.path.frames):
            raise Restart(callee.site)
        return None
    function = callee.source
    routines: list[Routine] = tracer.routines
    for routine in routines:
        if routine.scope.function is function:
            return routine
    settings = tracer.settings
    is_possible = not (settings.for_gpu or program.suspends)
    is_possible = is_possible and (_site(program), "deep") not in tracer.experience.lost
    for scope in (frame.scope for frame in tracer.path.frames):
        if settings.complete and scope.function is function:
            raise Stop(reasons.RECURSIVE)
        if not scope.site and scope.program.key == program.key:
            if settings.complete or not is_possible or tracer.site in tracer.lessons.opaque:
                raise Stop(reasons.RECURSIVE)
        elif scope.function is function:
            scope.is_recursive = is_possible
            tracer.lessons.carried.clear()
            raise Restart(None if is_possible else scope.site)
    return None


def notice(tracer: Tracer, scope: Scope) -> None:
    """Before a call is inlined: starts again if it is the region's own function that is called.

    The region is then one routine, whose outermost activation is the region's frame. If it cannot
    be, the routine begins with the callee.
    """
    root, lessons = tracer.root, tracer.lessons
    if scope.program.key != root.program.key or not scope.function or lessons.routine:
        return
    code = tracer.assumptions.example(scope.code)
    if tracer.entry.loop and cpython.original(code) is not code and not root.program.suspends:
        raise Declined(reasons.FROM_ITS_START)
    is_same = (scope.globals, scope.cells) == (root.globals, root.cells)
    if is_same and not tracer.entry.loop and scope.site not in lessons.opaque:
        lessons.routine = scope
        lessons.carried.clear()
        raise Restart


def run_region(tracer: Tracer, scope: Scope) -> None:
    """Writes a region that is one routine."""
    root, entry = tracer.root, tracer.entry
    parameters = root.program.code.co_varnames[: cpython.parameter_count(root.program.code)]
    live = (name for name in parameters if name in entry.locals)
    tracer.push(begin(tracer, scope, {n: variables.contents(tracer, root.local(n)) for n in live}))
    ends = (point.step for point in entry.points if root.program.steps[point.step].kind == "return")
    tracer.move_to(min(ends))
    tracer.finish()


def _site(program: cpython.Program) -> Site:
    return program.key, _IN


def begin(tracer: Tracer, scope: Scope, arguments: Mapping[str, Sym]) -> Sym:
    """Returns the result of the outermost call."""
    routine = Routine(tracer, scope)
    stops, effects = len(tracer.out.stops), tracer.effects
    result = routine.call(arguments)
    if scope.is_library and len(tracer.out.stops) > stops:
        raise Restart(scope.site)
    for site in routine.attempts if tracer.effects > effects else ():
        raise Restart(site)
    return result


class Routine:
    """`attempts` are the sites of those that call it from within, and need it to have no effect."""

    def __init__(self, tracer: Tracer, scope: Scope) -> None:
        self.tracer, self.scope = tracer, scope
        self.attempts: list[Site] = []
        self._number = len(tracer.routines)
        self._result = scope.local("return")
        self._in = Passed(tracer, (scope, _IN))
        self._out = Passed(tracer, (scope, _OUT))
        # The path as an activation begins, and how many levels of calls that has left.
        self._start: Path | None = None
        self.levels: Value

    def call(self, arguments: Mapping[str, Sym]) -> Sym:
        tracer, scope = self.tracer, self.scope
        waiting = self._wait()
        outer = {p: symbol for p, symbol in tracer.path.variables.items() if p.is_outer}
        entering = Path([Frame(scope, 0, [])], outer)
        for name, symbol in arguments.items():
            place = scope.cells.get(name) or scope.local(name)
            entering.variables[place] = self._passable(place, symbol)
        if self._start:
            self._in.widen_where_changed(entering, self._start)
            if attempt := tracer.path.attempt:
                self.attempts.append(attempt.site)
        else:
            self._in.begin(entering)
            self._out.begin()
        self._limit(self._in)
        if not self._in.is_settled or (self._start and not self._out.forms):
            self._try_again()

        operands = [self._levels_below(), *self._in.flatten(entering)]
        types = [slot.type for slot in self._out.slots]
        name = "recurse" if self._start else "routine"
        cause = tracer.out.cause(tracer.span, reasons.UNREACHABLE)
        attrs = {"routine": self._number, "cause": cause}
        op = Op(name, operands, attrs=attrs, state=tracer.state(waiting), span=tracer.span)
        op.add_results(*types)
        tracer.block.ops.append(op)
        if not self._start:
            self._write(op, entering)
        left = self._out.build(op.results)
        result = left.pop(self._result)
        tracer.path.variables |= left
        tracer.path.snapshot = None
        tracer.productive = True
        return result

    def _try_again(self) -> None:
        """Ends a path that only the next pass can follow."""
        self.tracer.settled = False
        raise Stop(reasons.UNREACHABLE)

    def _wait(self) -> Snapshot:
        """Returns the caller's frames. The innermost activation has the outer places."""
        self._pass_outer_places()
        snapshot = self.tracer.snapshot(finishing=True)
        snapshot.variables = {p: s for p, s in snapshot.variables.items() if not p.is_outer}
        snapshot.waits = True
        snapshot.is_routine = self.scope is self.tracer.lessons.routine and not self._start
        return snapshot

    def _pass_outer_places(self) -> None:
        tracer = self.tracer
        for place in [place for place in tracer.path.variables if place.is_outer]:
            symbol = self._passable(place, tracer.path.variables[place])
            tracer.path.variables[place] = symbol

    def _passable(self, place: Place, symbol: Sym) -> Sym:
        """Activations are rebuilt one by one, so all that they share must exist."""
        tracer = self.tracer
        opaque.require_identity(symbol)
        symbol = tracer.ledger.real(opaque.lasting(tracer, symbol))
        if place not in tracer.lessons.boxed:
            return symbol
        origins = frozenset([(_site(self.scope.program), place.key)])

        def boxed(option: Sym) -> Sym:
            if not isinstance(option, Tup):
                return option
            for item in option.items:
                packing.put_in(tracer, Inside(origins), item)
            return Obj(packing.box(tracer, option), tuple, origins)

        return tracer.dispatch([symbol], boxed)

    def _limit(self, passed: Passed) -> None:
        """Tuples that grow from call to call are passed as objects. Nothing else may grow."""
        lessons = self.tracer.lessons
        for place, form in passed.lesson.items():
            options = forms.options_of(form)
            tuples = [node for node in walk(form) if isinstance(node, Tup)]
            is_ragged = any(isinstance(o, Either) for each in tuples for o in each.items)
            grows = len(tuples) > _MOST_TUPLES or (len(tuples) > 1 and (is_ragged or options[1:]))
            if grows and place not in lessons.boxed and not place.is_outer:
                lessons.boxed.add(place)
                lessons.carried.clear()
                raise Restart
            if len(options) > _MOST_OPTIONS or len(forms.slots(form)) > _MOST_SLOTS:
                instances.hold_crowded(self.tracer)
                raise Restart(self.scope.site)

    def _levels_below(self) -> Value:
        tracer = self.tracer
        taken = sum(1 + frame.is_fed for frame in tracer.path.frames)
        if tracer.routines:
            return tracer.op("sub", tracer.routines[-1].levels, taken)
        left = tracer.inputs.param(f"{tracer.assumptions.constant(cpython.levels_left)}()", I64)
        return tracer.op("sub", left, taken + _SPARE_LEVELS)

    def _write(self, op: Op, entering: Path) -> None:
        tracer = self.tracer
        if attempt := tracer.path.attempt:
            entering.attempt = Attempt(Snapshot([], {}), attempt.site, 0)
        op.blocks.append(Block())
        lessons = {key: lesson.copy() for key, lesson in tracer.lessons.carried.items()}
        outer = tracer.path, tracer.innermost_loop
        tracer.path, tracer.innermost_loop = entering, _site(self.scope.program)
        tracer.routines.append(self)
        with tracer.arm(op.body):
            self._enter([operand.type for operand in op.operands])
            returned = Join(tracer)
            with tracer.arm(returned.scope.body):
                tracer.settings.interpret(tracer, lambda: self._leave(returned))
            returned.close()
            self._return()
        tracer.routines.pop()
        tracer.path, tracer.innermost_loop = outer
        if not self._out.lesson and lessons == tracer.lessons.carried:
            # No path returns natively, and a further pass would know no more.
            raise Restart(self.scope.site)
        if not (self._out.lesson and self._out.is_settled):
            self._try_again()

    def _enter(self, types: Sequence[Type]) -> None:
        tracer, site = self.tracer, _site(self.scope.program)
        tracer.move_to(0)
        self.levels, *given = tracer.emit("arguments", [], types)
        tracer.path.variables |= self._in.build(given)
        self._start = tracer.path.fork()
        tracer.resume_here()
        tracer.exiting("poll", reasons.INTERRUPTED)
        tracer.out.polls[len(tracer.out.causes) - 1] = site
        tracer.out.savings[site] += _PER_CALL
        tracer.check(tracer.op("lt", 0, self.levels), reasons.NEAR_THE_LIMIT)
        size = tracer.inputs.param(f"{tracer.assumptions.constant(cpython.stack_bytes)}()", I64)
        tracer.check(tracer.op("has_stack", size), reasons.RECURSIVE)
        tracer.out.bets[len(tracer.out.causes) - 1] = site, "deep"

    def _leave(self, returned: Join) -> None:
        tracer = self.tracer
        result = self._passable(self._result, *tracer.pop(1))
        self._pass_outer_places()
        tracer.path.variables = {p: s for p, s in tracer.path.variables.items() if p.is_outer}
        tracer.frame.stack[:] = [result]
        tracer.settle()
        returned.arrive()

    def _return(self) -> None:
        tracer, path = self.tracer, self.tracer.path
        assert self._start
        (path.variables[self._result],) = tracer.pop(1)
        self._out.widen_where_changed(path, self._start)
        self._limit(self._out)
        tracer.emit("return", self._out.flatten(path) if self._out.is_settled else [])
