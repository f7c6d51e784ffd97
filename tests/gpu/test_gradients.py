"""Derivatives on the GPU, against those on the CPU."""

import numpy as np
import pytest

import jupyter_jit as jj
from benchmarks.fitting import PROBLEMS
from jupyter_jit.autodiff import running, segments


def kernels_run(monkeypatch):
    """Returns a list that gains each variant that is run."""
    ran, run = [], running.Variant.run
    monkeypatch.setattr(running.Variant, "run", lambda *a: ran.append(a[0]) or run(*a))
    return ran


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("heat", {"steps": 20, "side": 20}),
        ("softmax", {"samples": 300, "width": 20, "classes": 3}),
        ("springs", {"steps": 3, "side": 8}),
    ],
)
def test_a_gradient_runs_in_kernels(name, sizes, device, monkeypatch):
    monkeypatch.setattr(segments, "WORTH_KEEPING", 0)
    problem, ran = PROBLEMS[f"gradients_{name}"], kernels_run(monkeypatch)
    inputs = problem.inputs(**sizes)
    found = jj.grad(jj.jit(problem.loss, target="gpu", strict=True))(*inputs)
    offload = ran[-1].offload
    assert offload.is_whole, [x.reason for x in offload.verdicts.values() if not x.applied]
    assert offload.usage.kernel > 0
    expected = jj.grad(problem.loss)(*inputs)
    for a, b in zip(*((x if name == "softmax" else [x]) for x in (found, expected))):
        np.testing.assert_allclose(a, b, 1e-9, 1e-15)


def test_an_error_in_a_kernel_is_pythons_own(device):
    @jj.jit(target="gpu")
    def f(x, places):
        total = 0.0
        for i in range(len(places)):
            total += x[places[i]] ** 2
        return total

    x = np.ones(100)
    np.testing.assert_array_equal(jj.grad(f)(x, np.arange(200) // 2), 4 * x)
    with pytest.raises(IndexError):
        jj.grad(f)(x, np.arange(200))
