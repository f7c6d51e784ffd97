"""Derivatives by sparse fields, and through them."""

import copy

import numpy as np
import pytest

import jupyter_jit as jj
from tests.autodiff.checking import agrees

LAYOUTS = {
    "pointer": jj.layout().pointer(8, 8).dense(2, 2),
    "masked hash": jj.layout().hash(4, 4).bitmasked(4, 4).interleaved(),
}


def patch(layout, seed):
    u, v = layout.fields(u=float, v=float)
    cells = [(i, j) for i in range(6, 10) for j in range(6, 9)]
    u.from_coordinates(cells, np.random.default_rng(seed).uniform(0.5, 1, len(cells)))
    return u, v


def spread(u, v, rate):
    for _ in range(3):
        for i, j in u:
            v[i, j] = u[i, j] + rate * u[i - 1, j] * u[i, j + 1]
        for i, j in v:
            if i < 12:
                v[i + 1, j] += rate * u[i, j]
        u, v = v, u
    total = 0.0
    for i, j in u:
        total += u[i, j] ** 2 * i
    return total


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_simulation_that_activates_cells(layout, short_segments, little_room):
    (u, v), (direction, _) = patch(layout, 0), patch(layout, 1)
    cells, values = u.to_coordinates()

    def moved(step):
        a, b = copy.deepcopy((u, v))
        a.from_coordinates(cells, values + step * direction.to_coordinates()[1])
        return spread(a, b, 0.3)

    value, gradient = jj.value_and_grad(spread)(u, v, 0.3)
    slope = (gradient.to_numpy() * direction.to_numpy()).sum()
    assert (value, slope) == (moved(0), pytest.approx((moved(1e-6) - moved(-1e-6)) / 2e-6))
    assert jj.jvp(lambda u: spread(u, v, 0.3), (u,), (direction,))[1] == pytest.approx(slope)
    np.testing.assert_equal(
        (u.to_coordinates(), gradient.to_coordinates()[0]), ((cells, values), cells)
    )


def test_a_field_as_scratch_that_is_cleared_in_each_step(evaluated, short_segments, little_room):
    mass, flow = jj.layout().pointer(16).dense(4).fields(mass=float, flow=(float, 2))

    def f(x):
        for _ in range(4):
            mass.clear()
            for p in range(len(x)):
                cell = int(x[p])
                mass[cell] += cell + 1 - x[p]
                mass[cell + 1] += x[p] - cell
                flow[cell] += np.array([1.0, x[p]])
            for p in range(len(x)):
                x[p] += 0.1 * mass[int(x[p])] * np.sin(flow[int(x[p])][1])
        return x @ x

    x = np.random.default_rng(0).uniform(2, 60, 20)
    jj.grad(f)(x)
    assert mass.count() == 0
    agrees(f, x)


def test_a_field_can_be_held_fixed(evaluated):
    def f(u):
        fixed = jj.stop_gradient(u)
        return sum(u[i, j] * fixed[i, j] for i, j in u)

    u, _ = patch(LAYOUTS["pointer"], 0)
    np.testing.assert_array_equal(jj.grad(f)(u).to_numpy(), u.to_numpy())
    by_one_name = jj.grad(lambda v: sum(v[i, j] * u[i, j] for i, j in u))(u)
    np.testing.assert_array_equal(by_one_name.to_numpy(), u.to_numpy())
    during = jj.grad(lambda v: v[6, 6] * jj.stop_gradient_during(v, f, v))(u)
    assert (during[6, 6], during[7, 7]) == (f(u), 0)
