"""CuPy's arrays are used where they are."""

import numpy as np
import pytest

from jupyter_jit import explain, jit


def variants(function):
    return [variant for region in explain(function).regions for variant in region.variants]


def test_arrays_are_changed_in_place_and_results_are_cupys(device):
    def step(u, v, xp):
        for _ in range(3):
            u[1:] += xp.roll(v, 1)[1:]
            v, u = u, v
        w = xp.zeros(len(u))
        w += xp.exp(-u)
        return u, w, w[2:], w.sum(), float(w[0]), len(w)

    host = np.random.default_rng(0).random((2, 500))
    both, compiled = device.asarray(host), jit(step, target="gpu")
    u, v = both[0], both[1]
    found, expected = compiled(u, v, device), step(*host, np)
    assert found[0] is v
    assert [type(x) for x in found] == [*[device.ndarray] * 4, float, int]
    assert found[2].data.ptr == found[1].data.ptr + 16
    for x, y in zip((both, *found), (host, *expected)):
        np.testing.assert_allclose(x.get() if hasattr(x, "get") else x, y)
    (variant,) = variants(compiled)
    assert (variant.transfers.uploads, variant.transfers.downloads) == (0, 0)


def test_a_loop_that_only_the_cpu_can_run_writes_back(device):
    def running(u):
        for i in range(1, len(u)):
            u[i] = u[i - 1] * u[i - 1] % 7 + u[i]

    host = np.arange(300)
    u, compiled = device.asarray(host), jit(running, target="gpu")
    compiled(u[::2])
    running(host[::2])
    assert np.array_equal(u.get(), host)
    assert variants(compiled)[0].runs == 1


def test_a_failed_kernel_is_undone_in_cupys_memory(device):
    def fill(u, n):
        for i in range(len(u)):
            u[i] = 100 // (i - n)

    u = device.asarray(np.full(300, -1))
    with pytest.raises(ZeroDivisionError):
        jit(fill, target="gpu")(u, 200)
    assert np.array_equal(u.get(), [*(100 // (i - 200) for i in range(200)), *[-1] * 100])


@pytest.mark.parametrize(
    "function",
    [
        lambda u, host: (len(u), host + 1),
        lambda u, host: (len(u), np.zeros(99)),
        lambda u, host: (len(u), isinstance(u, np.ndarray)),
        lambda u, host: (len(u), u.get()),
    ],
)
def test_a_mixture_is_left_to_python(function, device):
    arguments, compiled = (device.asarray(np.ones(99)), np.ones(99)), jit(function, target="gpu")
    np.testing.assert_equal(compiled(*arguments), function(*arguments))
    assert [variant.declined.reason.kind for variant in variants(compiled)] == ["cupy"]
