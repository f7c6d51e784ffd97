import numpy as np
import pytest

from jupyter_jit.cpython import iterator_state, patch

SCOPE = {"xs": [1, 2, 3], "ts": (4, 5, 6), "array": np.arange(3)}
XS, TS, ARRAY = SCOPE.values()
BIG = 1 << 70


class Watcher:
    on_entry = on_repeat = True

    def __init__(self, states):
        self.states = states

    def hit(self, first, values):
        self.states.append(iterator_state(values, -1))


def states(source):
    found = []
    code = patch(compile(source, "<cell>", "exec"), lambda entry: entry.loop and Watcher(found))
    exec(code, dict(SCOPE))
    return found


@pytest.mark.parametrize(
    "form",
    [
        "for x in {}: pass",
        "def f():\n for x in {}: pass\nf()",
        "[x for x in {}]",
        "[*(1 for x in {})]",
    ],
)
@pytest.mark.parametrize(
    ("iterable", "after_one"),
    [
        ("range(2, 11, 3)", ("range", 5, 11, 3)),
        ("reversed(range(3))", ("range", 1, -1, -1)),
        (f"range({BIG}, {BIG + 2})", ("range", BIG + 1, BIG + 2, 1)),
        ("xs", ("sequence", XS, 1)),
        ("ts", ("sequence", TS, 1)),
        ("array", ("sequence", ARRAY, 1)),
        ("reversed(xs)", ("reversed", XS, 1)),
        ("reversed(ts)", ("reversed", TS, 1)),
        ("enumerate(xs, 5)", ("enumerate", ("sequence", XS, 1), 6)),
        ("zip(xs, range(3))", ("zip", False, ("sequence", XS, 1), ("range", 1, 3, 1))),
        ("zip(enumerate(ts), strict=True)", ("zip", True, ("enumerate", ("sequence", TS, 1), 1))),
        ("{1, 2}", None),
        ("zip(xs, {1, 2})", None),
        ("enumerate(map(abs, xs))", None),
    ],
)
def test_states(form, iterable, after_one):
    assert states(form.format(iterable))[1] == after_one


@pytest.mark.parametrize("iterable", ["it", "zip(it)", "enumerate(it)", "zip(*[iter(xs)] * 2)"])
def test_shared_iterators_are_not_described(iterable):
    assert set(states(f"it = iter(xs)\nfor x in {iterable}: pass")) == {None}


def test_a_range_that_is_about_to_end_is_empty():
    assert not range(*states("for x in range(2): pass")[-1][1:])
