"""How derivatives run in machine code: in vectors, on threads, in little memory, and in cells."""

import math
import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest

import jupyter_jit as jj
from benchmarks.fitting import PROBLEMS
from jupyter_jit.autodiff import variants


@pytest.fixture
def compiled(monkeypatch):
    """The variants that have been made."""
    made, compile = [], variants.Variant._compile
    monkeypatch.setattr(variants.Variant, "_compile", lambda *a: made.append(a[0]) or compile(*a))
    return made


def by_slices(u, k):
    u[1:-1, 1:-1] += k * u[1:-1, 1:-1] * (u[2:, 1:-1] + u[:-2, 1:-1] - u[1:-1, 2:] * u[1:-1, :-2])
    return np.sum(u * np.roll(u, 1, axis=1))


def by_elements(u, k):
    v = u.copy()
    for i in range(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            v[i, j] += k * u[i, j] * (u[i + 1, j] + u[i - 1, j] - u[i, j + 1] * u[i, j - 1])
    return np.sum(v * np.roll(v, 1, axis=1))


def by_hand(u, k):
    middle, (south, north, east, west) = (
        u[1:-1, 1:-1],
        (u[2:, 1:-1], u[:-2, 1:-1], u[1:-1, 2:], u[1:-1, :-2]),
    )
    v = u + np.pad(k * middle * (south + north - east * west), 1)
    by_u = np.roll(v, 1, axis=1) + np.roll(v, -1, axis=1)
    inner = k * by_u[1:-1, 1:-1]
    by_u[1:-1, 1:-1] += inner * (south + north - east * west)
    by_u[2:, 1:-1] += inner * middle
    by_u[:-2, 1:-1] += inner * middle
    by_u[1:-1, 2:] -= inner * middle * west
    by_u[1:-1, :-2] -= inner * middle * east
    return by_u


@pytest.mark.parametrize("f", [by_slices, by_elements])
def test_a_stencil_is_reversed_in_vectors_and_on_threads_with_the_same_bits(f, compiled):
    u = np.random.default_rng(0).random((400, 300))
    alone, shared = (jj.jit(jj.grad(f), threads=n)(u, 0.1) for n in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_allclose(alone, by_hand(u, 0.1), 1e-12)
    (variant,) = compiled
    loops = [op for op in variant.program.function.walk() if op.is_loop]
    plans = [x.attrs["plan"] for x in loops if "copy" not in x.attrs["plan"]]
    for way, excuse in ("vector", "inner-loop"), ("parallel", "outer-loop"):
        assert {plan[way][1] for plan in plans if not plan[way][0]} <= {excuse}


@pytest.mark.parametrize("shape", [(0, 20), (2, 20), (20, 3), (20, 1)])
def test_a_stencil_with_little_or_no_interior(shape, evaluated):
    gradient, u = jj.grad(by_elements), np.random.default_rng(0).random(shape)
    expected = by_hand(u, 0.1) if min(shape) > 1 else 2 * u
    np.testing.assert_allclose(gradient(u, 0.1), expected)


def until_done(diffusivity, u, measured, steps):
    while steps:
        u, steps = u + diffusivity[0, 0] * u * (1 - u), steps - 1
    return np.mean((u - measured) ** 2)


@pytest.mark.parametrize("loss", [PROBLEMS["gradients_heat"].loss, until_done])
def test_memory_grows_with_the_root_of_the_steps(loss, compiled, monkeypatch):
    """Arrays of this size are NumPy's, and so are traced."""
    gradient, inputs = jj.grad(loss), PROBLEMS["gradients_heat"].inputs(10_000, side=80)
    gradient(*inputs[:3], 20)
    tracemalloc.start()
    gradient(*inputs)
    states = tracemalloc.get_traced_memory()[1] / inputs[1].nbytes
    tracemalloc.stop()
    assert 90 < states < 400
    assert len(compiled) == 1


def test_running_a_cell_again_compiles_nothing_and_a_compiled_loop_can_descend(compiled):
    source = """
@jj.jit(eager=True)
def descend(x):
    gradient = jj.grad(loss)
    for _ in range(30):
        x = x - 0.25 * gradient(x)
    return x

@jj.jit
def loss(x):
    return np.sum((x - target) ** 2)
"""
    for target in 1.0, 2.0:
        exec(source, namespace := {"jj": jj, "np": np, "target": target})
        np.testing.assert_allclose(namespace["descend"](np.zeros(20)), target)
    assert len(compiled) == 1


def test_an_interrupt_stops_a_gradient():
    def f(x, steps):
        for _ in range(steps):
            x = math.sin(x)
        return x

    gradient = jj.grad(f)
    gradient(1.0, 1000)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gradient(1.0, 10**11)
    assert gradient(1.0, 1) == pytest.approx(math.cos(1))
