"""A loop's carried variables.

Which they are, and in what forms, is known only after the body. So each pass over the region takes
the last one's word for it, and asks for another pass if that proves too narrow.
"""

from collections.abc import Hashable, Sequence

from jupyter_jit.capture import forms, reasons, windows
from jupyter_jit.capture.frames import Path, Place
from jupyter_jit.capture.symbols import Piped, Sym, walk
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value


class Passed:
    """The variables that cross a back edge, or a routine's border.

    This pass gives them `forms`, and has in `lesson` those that the next one will.
    """

    def __init__(self, tracer: Tracer, key: Hashable) -> None:
        self._tracer = tracer
        self.lesson = tracer.lessons.carried.setdefault(key, {})
        self.forms: dict[Place, Sym] = {}

    def begin(self, path: Path | None = None) -> None:
        """Fixes the forms, which hold what the variables are on this path."""
        for place in self.lesson:
            if path:
                self._widen(place, path)
        self.forms = self.lesson.copy()

    @property
    def is_settled(self) -> bool:
        return self.lesson == self.forms

    @property
    def slots(self) -> list[Value]:
        return [slot for form in self.forms.values() for slot in forms.slots(form)]

    def widen_where_changed(self, path: Path, start: Path) -> None:
        for place in path.variables | self.forms:
            if place in self.forms or path.variables[place] != start.variables.get(place):
                self._widen(place, path)

    def _widen(self, place: Place, path: Path) -> None:
        form = forms.form_of(self._tracer.value_of(place, path))
        self.lesson[place] = forms.join(self.lesson.get(place, form), form)

    def flatten(self, path: Path) -> list[Value]:
        tracer, values = self._tracer, []
        for place, form in self.forms.items():
            symbol = tracer.ledger.mergeable(tracer.value_of(place, path), path)
            values += forms.flatten(tracer, symbol, form)
        return values

    def build(self, values: Sequence[Value]) -> dict[Place, Sym]:
        names = (place.key for place, form in self.forms.items() for _ in forms.slots(form))
        for value, name in zip(values, names, strict=True):
            value.name = str(name or "")
        remaining = iter(values)
        return {place: forms.build(form, remaining) for place, form in self.forms.items()}


class Carrying:
    """Emits a loop at the tracer's current step, counted if there are bounds."""

    def __init__(self, tracer: Tracer, bounds: tuple[Value, Value] | None) -> None:
        self._tracer = tracer
        self._site = tracer.site
        # One call may make several loops, each of which carries the state of its own pipes.
        piped = (node.place for node in walk(tuple(tracer.frame.stack)) if isinstance(node, Piped))
        self._passed = Passed(tracer, (tracer.frame.scope, tracer.frame.step, *filter(None, piped)))
        tracer.path.variables = tracer.live(tracer.path)
        windows.settle(tracer, self._site, self._passed.lesson)
        self._passed.begin(tracer.path)
        self.op = tracer.loop(self._passed.flatten(tracer.path), bounds)
        self._at_header = Path([], tracer.path.variables | self._passed.build(self.op.carried))

    def begin_iteration(self) -> None:
        tracer = self._tracer
        tracer.path.variables = self._at_header.variables.copy()
        tracer.path.weight = 1.0
        tracer.resume_here()
        tracer.exiting("poll", reasons.INTERRUPTED)
        tracer.out.polls[len(tracer.out.causes) - 1] = self._site

    def repeat(self) -> None:
        """Takes a back edge."""
        tracer = self._tracer
        tracer.productive = True
        tracer.settle()
        # A dead variable may be carried all the same, for an object that another path leaves in it.
        tracer.path.variables = tracer.live(tracer.path)
        windows.settle(tracer, self._site, tracer.path.variables)
        self._passed.widen_where_changed(tracer.path, self._at_header)
        if self._passed.is_settled:
            tracer.yield_to(self.op, self._passed.flatten(tracer.path))
        else:
            tracer.settled = False

    def end(self) -> None:
        """Goes on after a counted loop that ran out."""
        self._tracer.path.variables |= self._passed.build(self.op.results)
