"""Whether one iteration may touch an element that another writes.

Two accesses are independent if any one axis keeps them apart. Where that turns on values known only
at run time, the answer is a test to make before the loop.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.analysis import wording
from jupyter_jit.analysis.affine import Affine
from jupyter_jit.analysis.conditions import Conditions, Test
from jupyter_jit.analysis.nests import Nest
from jupyter_jit.analysis.plan import Declined
from jupyter_jit.ir import Op, Value


@dataclass(frozen=True)
class Extent:
    """The least and greatest index that an iteration uses on one axis."""

    low: Affine
    high: Affine

    @classmethod
    def of(cls, subscript: Affine, nest: Nest) -> "Extent":
        return cls(nest.least(subscript), nest.most(subscript))


@dataclass(frozen=True)
class Hazard:
    """The distances, in iterations from a store to another access, that must not meet.

    They are those from `nearest` up, and the negative ones too if `backwards`.
    """

    nearest: int = 1
    backwards: bool = False

    def among(self, distances: Sequence[int]) -> bool:
        """Whether any of these, in rising order, is forbidden."""
        return bool(distances) and (
            distances[-1] >= self.nearest or (self.backwards and distances[0] < 0)
        )


ANY_OTHER = Hazard(backwards=True)
LATER = Hazard()
SAME_OR_LATER = Hazard(nearest=0)


def indices(access: Op) -> list[Value]:
    return access.operands[-access.operands[0].array.rank :]


def separate(axes: list[tuple[Extent, Extent]], hazard: Hazard, conditions: Conditions) -> bool:
    """Adds what keeps a store and another access apart, given their extents on the known axes."""
    nest = conditions.nest
    # The usual case, and much the cheapest.
    known = (_distances(written, other, nest) for written, other in axes)
    if any(distances is not None and not hazard.among(distances) for distances in known):
        return True
    tests = [test for written, other in axes for test in _tests(written, other, hazard, nest)]
    tests = [tuple(form for form in test if not nest.always(form)) for test in tests]
    if () in tests:
        return True
    tests = [t for t in tests if _is_plausible(t, nest) and conditions.require_exact(*t)]
    if tests:
        conditions.choices[tuple(tests)] = None
    return bool(tests)


def _gap(written: Extent, other: Extent, nest: Nest) -> tuple[int, Affine, Affine] | None:
    """If both move at one pace, returns it, and bounds on pace * distance where they meet."""
    ends = (written.low, written.high, other.low, other.high)
    stride, *others = {end.factor(nest.index) for end in ends}
    if others or not stride:
        return None
    least, most = written.low - other.high, written.high - other.low
    return (stride, least, most) if stride > 0 else (-stride, -most, -least)


def _distances(written: Extent, other: Extent, nest: Nest) -> range | None:
    """Returns the distances at which two accesses meet on an axis, if they are constants."""
    match _gap(written, other, nest):
        case stride, Affine(least, ()), Affine(most, ()):
            return range(-(-least // stride), most // stride + 1)
    return None


def _tests(written: Extent, other: Extent, hazard: Hazard, nest: Nest) -> list[Test]:
    """Returns run-time tests, any one of which rules out a hazard that constants could not."""
    if _distances(written, other, nest) is not None:
        return []
    tests: list[Test] = [
        (nest.least(above.low, overall=True) - nest.most(below.high, overall=True) - 1,)
        for above, below in ((written, other), (other, written))
    ]
    if gap := _gap(written, other, nest):
        stride, least, most = gap
        # The ends are reached, so one that is a constant may settle the matter.
        met = [
            end.constant for end in (least, most) if not end.terms and end.constant % stride == 0
        ]
        if any(hazard.among([offset // stride]) for offset in met):
            return []
        ahead = -most + stride * hazard.nearest - 1
        tests.append((ahead, least + stride - 1) if hazard.backwards else (ahead,))
    return tests


def _is_plausible(test: Test, nest: Nest) -> bool:
    """Whether a test can pass without some loop being too short to matter."""
    counts = [trips for loop in (nest.loop, *nest.inner) if (trips := nest.trips(loop))]
    return not any(
        nest.never(form) or any(nest.never(form + trips - 3) for trips in counts if trips.terms)
        for form in test
    )


def conflict(store: Op, other: Op, axes: list[tuple[Extent, Extent]], nest: Nest) -> Declined:
    """Explains why two accesses could not be kept apart."""
    known = [found for pair in axes if (found := _distances(*pair, nest)) and len(found) == 1]
    is_read = other.name == "load"
    verb = "reads" if is_read else "writes"
    subject = f"{wording.iteration(nest.loop)} {verb} {wording.element(other)}"
    if not known:
        also = "also " * (other.name == "store")
        return Declined("dependence", f"{subject}, which another iteration may {also}write")
    if distance := known[0][0]:
        writer = wording.iteration(nest.loop, -distance)
        remedy = "if it should see the old values, write to a second array"
        return Declined("dependence", f"{subject}, which {writer} writes", remedy * is_read)
    remedy = "keep the value in a variable, and store it last"
    return Declined("dependence", f"{subject} after writing it", remedy)
