"""NumPy's warnings come from the user's line, and obey `errstate` and the warning filters."""

import pytest

from tests.runtime.harness import native, partly_native, same

LOOP = """
def ratio(x, y):
    return x / y
def run(n):
    for i in range(n):
        out[i] = ratio(a[i], b[i])
        out[i] += np.log(a[i])
        big[i] *= big[i]
        small[i] += small[i]
a, b, out, big, small = np.ones(99), np.ones(99), np.zeros(99), np.ones(99), np.ones(99, np.int8)
b[40] = a[50] = b[50] = 0
big[60], big[70], small[80] = 1e200, 1e-200, 100
"""


def test_warnings_come_from_their_lines():
    native(LOOP + "run(99)")


@pytest.mark.parametrize("state", ["all='ignore'", "divide='ignore'", "over='ignore'"])
def test_ignored_events_stay_native(state):
    native(LOOP + f"run(9)\nwith np.errstate({state}):\n    run(99)")


@pytest.mark.parametrize(
    "state",
    [
        "all='raise'",
        "over='raise'",
        "invalid='raise'",
        "under='raise'",
        "under='warn'",
        "all='call', call=lambda *event: print(event)",
    ],
)
def test_an_errstate_that_does_more_is_left_to_numpy(state):
    session = partly_native(LOOP + f"run(9)\nwith np.errstate({state}):\n    run(99)", raises=...)
    assert "errstate" in session.kinds()


@pytest.mark.parametrize(
    "rule", ["'error'", "'error', 'overflow'", "'ignore'", "'ignore', module='cells'", "'once'"]
)
def test_warning_filters(rule):
    script = f"import warnings\nrun(9)\nwarnings.filterwarnings({rule})\nrun(99)"
    partly_native(LOOP + script, raises=...)


def test_an_errstate_that_is_set_in_the_loop():
    script = """
        a = np.zeros(20)
        with np.errstate():
            for i in range(20):
                x = 1 / a[i]
                if i == 10:
                    np.seterr(all="raise")
    """
    same(script, raises=FloatingPointError)


def test_a_warning_from_before_the_filters_changed_is_not_raised():
    script = """
        import warnings
        a = np.arange(20.0)
        for i in range(20):
            x = 1 / a[i]
            if i == 10:
                warnings.simplefilter("error")
    """
    same(script)


def test_a_warning_before_an_error_is_not_lost():
    script = "a = np.arange(20.0)\nfor i in range(30):\n    x = 1 / a[i]"
    partly_native(script, raises=IndexError)


def test_a_branch_that_is_not_taken_does_not_warn():
    native("""
        a, out, zero = np.arange(-50.0, 50), np.zeros(100), np.float64(0)
        for i in range(100):
            out[i] = np.sqrt(a[i]) / a[i] if a[i] > 0 else 1 / zero if a[i] < -99 else 0
    """)
