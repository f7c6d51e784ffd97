"""Errors, warnings and interrupts on the device leave what they would in Python."""

import signal

import numpy as np
import pytest

from jupyter_jit.runtime import Options
from tests.gpu.checking import on_gpu
from tests.runtime.harness import Session

pytestmark = pytest.mark.usefixtures("device")

DATA = "x, y, k = np.arange(900.0), np.zeros(900), np.arange(900)\n"


def undone(session):
    stops = (stop for variant in session.variants() for stop in variant.stops)
    return sum(stop.count for stop in stops if stop.reason.kind == "gpu-undone")


@pytest.mark.parametrize(
    ("setup", "loop", "error"),
    [
        ("k[500] = 900", "y[i] = x[k[i]]", IndexError),
        ("k[500] = -901", "y[k[i]] += 1", IndexError),
        ("x[500] = np.inf", "k[i] = int(x[i]) + 1", OverflowError),
        ("", "y[i] = 1 / (i - 500)", ZeroDivisionError),
        ("", "y[i] = math.sqrt(499 - i)", ValueError),
    ],
)
def test_an_error_leaves_the_iterations_before_it_done_and_no_others(setup, loop, error):
    script = f"{DATA}{setup}\n# %% jit\nfor i in range(900):\n    {loop}"
    session = on_gpu(script, raises=error, partly=True)
    assert session["i"] == 500
    assert undone(session) == 1


def test_an_index_that_the_host_can_see_is_bad():
    script = f"{DATA}# %% jit\nfor i in range(900):\n    y[i] = x[i + 1]"
    assert on_gpu(script, raises=IndexError, partly=True)["i"] == 899


def test_one_failure_stops_a_launch_that_would_never_end():
    """The emulation preempts no thread, so the one that fails is the one that it runs first."""
    script = f"{DATA}s = 0\n# %% jit\nfor i in range(10**15):\n    s ^= 7 // (i - 255)"
    assert undone(on_gpu(script, raises=ZeroDivisionError, partly=True)) == 1


def test_a_running_product_is_not_made_to_overflow():
    script = "x = np.full(900, 1e30)\nx[0] = 0\n# %% jit\ndef f(x): return np.cumprod(x) + x"
    on_gpu(f"{script}\n# %%\nr = f(x)")


def test_a_sum_that_outgrows_64_bits_is_pythons():
    script = f"{DATA}s = 0\n# %% jit\nfor i in range(900):\n    s += int(k[i]) << 45"
    assert on_gpu(script, partly=True)["s"] > 2**63


@pytest.mark.parametrize("step", ["for i in range(900):\n            y[i] += x[k[i]]", "y += x[k]"])
def test_a_late_step_fails_after_the_host_has_run_ahead(step):
    function = f"""
def f(x, y, k):
    for t in range(30):
        x[1:] = x[:-1] + 1
        {step}
        k += 1
"""
    script = f"{DATA}k //= 2\nk += 440\n# %% jit{function}# %%\nf(x, y, k)"
    assert undone(on_gpu(script, raises=IndexError, partly=True))


def test_the_gpu_is_used_again_once_the_error_is_mended():
    session = on_gpu(f"""{DATA}
# %% jit
def f(x, k):
    return x[k] * 2
# %%
f(x, k + 1)
# %%
r = f(x, k)
""", raises=IndexError, partly=True)  # fmt: skip
    assert (undone(session), session.count("native_runs")) == (1, 1)


def test_numpys_warnings_come_from_the_kernels():
    body = "return np.log(x), (x - 1) / (x - 1), np.exp(x), np.add.reduce(x * 0 + 1e306)"
    script = f"{DATA}# %% jit\ndef f(x):\n    {body}\n# %%\nr = f(x)"
    on_gpu(script)


def test_work_that_is_undone_gives_no_warning():
    loop = "for i in range(900):\n    y[i] = np.log(800.0 - x[i]) + x[k[i]]"
    on_gpu(f"{DATA}k[500] = 900\n# %% jit\n{loop}", raises=IndexError, partly=True)


def test_an_interrupt_stops_between_steps_with_the_arrays_back(emulated):
    session = Session(Options(target="gpu"))
    session.execute(DATA, jit=False)
    stream, record = emulated.cupy.cuda.get_current_stream(), emulated.record

    def interrupting():
        if emulated.calls["launch"] > 10:
            signal.raise_signal(signal.SIGINT)
        return record()

    stream.record = interrupting
    with pytest.raises(KeyboardInterrupt):
        session.execute("for t in range(10**4):\n    y += 1\n    x -= y.max()")
    steps = session["t"] + 1
    assert steps > 1
    assert np.array_equal(session["y"], np.full(900, steps))
    assert session["x"][0] == -steps * (steps + 1) / 2


def test_draws_stay_on_the_host_and_in_order():
    script = """
    a = np.zeros(5000)
    for t in range(3):
        step = np.random.rand()
        for i in range(len(a)):
            a[i] += step * i
        for i in range(40):
            a[i] -= np.random.randn()
    """
    assert "draws random numbers" in repr([loop.gpu for loop in on_gpu(script).loops()])
