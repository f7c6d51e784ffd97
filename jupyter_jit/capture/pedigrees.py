"""Which class each breed is in one variant. Classes are inputs, so that code has no address."""

from jupyter_jit.capture import breeds
from jupyter_jit.capture.breeds import Breed, Register
from jupyter_jit.guards import Assumptions, Source


class Pedigrees:
    """`in_place` has the attributes that are used in objects' memory, and whether to write."""

    def __init__(self, assumptions: Assumptions, register: Register) -> None:
        self._assumptions, self.register = assumptions, register
        self._sources: dict[Breed, Source | None] = {}
        self.in_place: dict[tuple[Breed, str], bool] = {}

    def source(self, breed: Breed) -> Source | None:
        """Returns where the class is found: under its name if it can be, as after running again."""
        if breed not in self._sources:
            assumptions, latest = self._assumptions, self.register.latest[breed]
            expression = f"values[0].get({assumptions.constant(breed.name)})"
            if latest() is not None and latest() is not assumptions.evaluate(expression):
                expression = f"{assumptions.constant(latest)}()"
            self._sources[breed] = None
            if breeds.breed_of(assumptions.evaluate(expression)) == breed:
                self._bind(breed, assumptions.read(expression, breed.name))
        return self._sources[breed]

    def claim(self, expression: str, path: str) -> Breed | None:
        """Returns the breed of a class, and assumes it. None if another class is that already."""
        assumptions = self._assumptions
        cls = assumptions.evaluate(expression)
        breed = self.register.saw(cls)
        if breed is None:
            return None
        if breed not in self._sources:
            self._bind(breed, assumptions.read(expression, path))
        first = self._sources[breed]
        if first is None or assumptions.example(first) is not cls:
            return None
        source = assumptions.read(expression, path)
        if source is not first:
            assumptions.assume(source, f"{source} is {first}", f"is `{breed.name}`")
        return breed

    def _bind(self, breed: Breed, source: Source) -> None:
        assumptions = self._assumptions
        test = assumptions.constant(breeds.is_open)
        assumptions.assume(source, f"{test}({source})", "is a class", pinned=True)
        self._sources[breed] = source
