"""A loop's plan: how it may run, and why. Back ends and reports read it from attrs["plan"].

Every loop has one, a dict of literals:

`vector`, `parallel`
    (applied, kind, text, remedy), the last three being a `report.Reason`.
`copy`
    True on a loop in the general block of a split, whose twin in the fast block speaks for it.
`carried`
    If either is applied, how each carried value combines across iterations:
    ("add",), ("mul",), ("and",), ("or",) or ("xor",), where `p - x` counts as adding;
    ("add", k) if carried value k, itself a sum, takes the `residue` of each addition;
    ("min",), which is `min` or select(lt(x, p), x, p);
    ("max",), which is `max` or select(lt(p, x), x, p);
    ("last", None) if every iteration overwrites it unread;
    ("last", k) if only some do, and then also set carried value k, a ("stamp",), to the index.
    A stamp starts at -2**63. Apart from being combined, these values are read only by frame states,
    overflow tests that feed a `check` or `warn`, `warn_float`, and yields that leave the loop.
`watched`
    The places of the integer sums that have such a test. Other integers wrap.

A vector loop is split, and its `if` has attrs["vector"]. Consecutive iterations of the fast block
may run together: all their loads first, then all their stores in program order. If one of them
would exit or leave the loop, none stores anything, and the general block runs them again.
Accesses with the same attrs["held"], (number, is_summed), touch one element in an iteration, which
no other access touches. Its loads see its stores. If it is summed, it is the same element in every
iteration, and each may add to a share of its own.
In an independent loop, a `mod` with attrs["rolls"] takes the index or another such `mod`, plus or
less invariants, by an invariant. So it goes up with the index, except where it rolls over.

A parallel loop may run in chunks, on threads, when its `work` operand is not zero.

`unordered`
    Chunks may run in any order. If some would exit, any of those exits may be taken.
`tiled`
    It is unordered, and its body is in effect one loop. An iteration may be done in pieces, each
    with a part of that loop's range.

Otherwise chunks are committed in order, and one that would exit is undone. Each outside array that
the loop writes is an extra operand, between `work` and the initial values, and is listed by its
place among the extras in one of:

`owned`
    (array, axis, offset, scale, width), where `offset` is also a place among the extras. Iteration
    i writes only at the `width` indices from scale * i + offset of that axis, and no other
    iteration reads there.
`listed`
    (array, axis, rows), where `rows` is also a place among the extras. Iteration i touches only
    index rows[i] of that axis, and no two of those are equal. Or `rows` is a mesh's table of runs,
    and it touches only those of patch i, which meet no other's.
`summed`
    Contiguous arrays that are only added to, so each chunk may add into zeros of its own.
`deferred`
    Arrays that are never read and seldom written, so stores may be logged and applied in order.

If `sure` is not None, it is the place among the extras of a bool. When that is true, nothing but a
poll can exit and `work` is no guess, so a short loop may run as if unordered and without its polls.

Arrays that are unboxed within the loop are only read, but may overlap those that are written.
"""

from collections.abc import Iterable

from jupyter_jit.analysis import wording
from jupyter_jit.analysis.conditions import Conditions
from jupyter_jit.ir import Op
from jupyter_jit.report import Reason

Verdict = tuple[bool, str, str, str]

# Fewer iterations than this fill no vector and keep no threads busy.
MIN_TRIPS = 4


class Declined(Exception):
    """A loop cannot, or should not, run in the way that is being planned."""

    def __init__(self, kind: str, text: str, remedy: str = "") -> None:
        super().__init__(text)
        self.reason = Reason(kind, text, remedy)


DRAWS_IN_ORDER = (
    "draws random numbers, which have to come in order",
    "draw them into an array before the loop, though that may change which goes where",
)


def admit_structure(ops: Iterable[Op]) -> None:
    """Declines if iterations take turns at a random stream, or at activating a field's cells."""
    for op in ops:
        if op.name == "draw":
            text, remedy = DRAWS_IN_ORDER
            raise Declined("random", f"{wording.place(op)} {text}", remedy)
        if "links" in op.attrs or "deactivates" in op.attrs:
            raise activating(op)


def activating(op: Op) -> Declined:
    verb = "deactivate" if "deactivates" in op.attrs else "activate"
    return Declined("activation", f"{wording.place(op)} may {verb} cells that other iterations use")


def verdict(applied: bool, reason: Reason) -> Verdict:
    return applied, reason.kind, reason.text, reason.remedy


def granted(kind: str, text: str, conditions: Conditions) -> Reason:
    """Returns the reason for an applied plan, with what it leaves to a test at run time."""
    provisos = []
    if arrays := [array for pair in conditions.apart for array in pair]:
        names = dict.fromkeys(wording.variable(array, "") for array in arrays)
        provisos.append(
            f"{_listed(names) if len(names) > 1 and all(names) else 'its arrays'} do not overlap"
        )
    if conditions.choices:
        provisos.append("its reads stay clear of other iterations' writes")
    return Reason(kind, f"{text}, as long as {_listed(provisos)}" if provisos else text)


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
