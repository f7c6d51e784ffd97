"""What crosses between the host and the device, and when the host waits."""

import numpy as np
import pytest

from jupyter_jit import explain, jit
from tests.gpu.checking import launches, on_gpu, transfers

pytestmark = pytest.mark.usefixtures("device")

DATA = "rng = np.random.default_rng(0)\nu, b = rng.random((40, 70)), rng.random((40, 70))\n"
STEPS = {
    "slices": "u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4"
    " + b[1:-1, 1:-1]",
    "loops": """old = u.copy()
        for i in range(1, 39):
            for j in range(1, 69):
                u[i, j] = 0.5 * (old[i - 1, j] + old[i, j + 1]) + b[i, j]""",
    "with sums": "u += b\n        u /= np.sqrt((u * u).sum())\n        u[0, 0] = u[1, 1]",
    "with gathers": "u[0] = u[1, (b[0] * 70).astype(int)] + 1",
}


def stepping(step, count=100, after=""):
    function = f"def f(u, b):\n    for t in range({count}):\n        {step}\n    {after}"
    return f"{DATA}# %% jit\n{function}\n# %%\nr = f(u, b)"


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_hundred_steps_move_each_array_once_and_bring_back_only_what_was_written(step):
    session = on_gpu(stepping(step), ulp=200)
    assert launches(session) >= 100
    assert transfers(session) == (2, 1)
    (moved,) = (variant.transfers for variant in session.variants() if variant.transfers)
    assert (moved.bytes_up, moved.bytes_down) == (2 * 40 * 70 * 8, 40 * 70 * 8)


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_no_step_waits_for_the_device(step, emulated, monkeypatch):
    monkeypatch.setattr("jupyter_jit.backends.cuda.host._UNCONFIRMED", float("inf"))
    on_gpu(stepping(step, 30), ulp=200)
    # The test of the device, two uploads, the status and one download.
    assert emulated.calls["synchronize"] == 5


def test_a_stencil_step_takes_two_launches():
    assert launches(on_gpu(stepping(STEPS["slices"], 10))) == 20


def test_temporary_arrays_never_cross_and_are_freed(emulated):
    session = on_gpu(
        stepping("v = np.zeros_like(u)\n        v[1:] = u[:-1] * b[1:]\n        u += v", 30)
    )
    assert transfers(session) == (2, 1)
    assert emulated.peak < 5 * 40 * 70 * 8
    assert emulated.used == 0


def test_a_list_of_results_does_not_bring_the_arrays_back():
    script = stepping("u *= b\n        out.append(u.sum())", 10).replace(
        "# %% jit", "out = []\n# %% jit"
    )
    assert transfers(on_gpu(script, partly=True)) == (2, 1)


def test_python_sees_the_arrays_in_a_call_and_may_change_them():
    script = stepping("u += b\n        if t == 2: meddle()", 5)
    meddle = "def meddle(**_):\n    del _\n    print(round(u.sum(), 6))\n    b[:] = 7\n# %% jit"
    session = on_gpu(script.replace("# %% jit", meddle), partly=True)
    assert transfers(session)[0] == 4
    assert any(loop.gpu.reason.kind == "gpu-transfers" for loop in session.loops())


@pytest.mark.parametrize(
    "arguments", ["u, u", "u[1:], u[:-1]", "u[:, :35], u[:, 35:]", "u[::-1], u", "u[::2], u[1::2]"]
)
def test_views_of_one_array_stay_coherent(arguments):
    function = "def f(p, q):\n    p += 1\n    s = q.sum()\n    q *= 2\n    return s, p.max(), p[1:]"
    on_gpu(f"{DATA}# %% jit\n{function}\n# %%\nr = f({arguments})", partly=True)


def test_the_gaps_in_a_view_are_left_alone(emulated):
    """Another thread may be writing there."""
    whole = np.zeros((50, 40))

    @jit(target="gpu")
    def bump(part):
        part += 1

    def meddle():
        whole[:, 20:] = 5

    record, emulated.record = emulated.record, None
    stream = emulated.cupy.cuda.get_current_stream()
    stream.record = lambda: (meddle(), record())[1]
    bump(whole[:, :20])
    assert explain(bump).regions[0].variants[0].transfers.downloads == 1
    assert (whole[:, :20] == 1).all()
    assert (whole[:, 20:] == 5).all()


def test_arrays_from_a_list_and_from_calls():
    on_gpu(f"""{DATA}frames = [u, b, u[5:]]
# %% jit
for frame in frames:
    frame *= 2
for t in range(300):
    u[t % 40] += rng.random(70)
""", partly=True)  # fmt: skip
