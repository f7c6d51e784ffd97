"""A loop's carried variables.

Which they are, and in what forms, is known only after the body. So each pass over the region takes
the last one's word for it, and asks for another pass if that proves too narrow.
"""

from collections.abc import Sequence

from jupyter_jit.capture import forms, reasons
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.symbols import Sym
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import Value


class Carrying:
    """Emits a loop at the tracer's current step, counted if there are bounds."""

    def __init__(self, tracer: Tracer, bounds: tuple[Value, Value] | None) -> None:
        self._tracer = tracer
        self._site = tracer.site
        self._lesson = tracer.lessons.carried.setdefault(
            (tracer.frame.scope, tracer.frame.step), {}
        )
        tracer.path.variables = tracer.live(tracer.path)
        for place in self._lesson:
            self._widen(place)
        self._forms = self._lesson.copy()
        self.op = tracer.loop(self._flatten(), bounds)
        self._at_header = tracer.path.variables | self._build(self.op.carried)

    def begin_iteration(self) -> None:
        tracer = self._tracer
        tracer.path.variables = self._at_header.copy()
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
        variables = tracer.path.variables = tracer.live(tracer.path)
        for place in variables | self._forms:
            if place in self._forms or variables[place] != self._at_header.get(place):
                self._widen(place)
        if self._lesson == self._forms:
            tracer.yield_to(self.op, self._flatten())
        else:
            tracer.settled = False

    def end(self) -> None:
        """Goes on after a counted loop that ran out."""
        self._tracer.path.variables |= self._build(self.op.results)

    def _widen(self, place: Place) -> None:
        form = forms.form_of(self._tracer.value_of(place, self._tracer.path))
        self._lesson[place] = forms.join(self._lesson.get(place, form), form)

    def _flatten(self) -> list[Value]:
        tracer, path, values = self._tracer, self._tracer.path, []
        for place, form in self._forms.items():
            symbol = tracer.ledger.mergeable(tracer.value_of(place, path), path)
            values += forms.flatten(tracer, symbol, form)
        return values

    def _build(self, values: Sequence[Value]) -> dict[Place, Sym]:
        names = (place.key for place, form in self._forms.items() for _ in forms.slots(form))
        for value, name in zip(values, names, strict=True):
            value.name = str(name or "")
        remaining = iter(values)
        return {place: forms.build(form, remaining) for place, form in self._forms.items()}
