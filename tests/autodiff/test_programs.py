"""Mutation and control flow, as people write them."""

import math

import numpy as np
import pytest

from tests.autodiff.checking import agrees

rng = np.random.default_rng(0)
X, Y, M, N = rng.uniform(0.5, 1.5, 40), rng.normal(size=40), rng.normal(size=(20, 30)), 25
NEIGHBOURS = rng.integers(0, 40, (60, 2))


def early_returns(x, a):
    for i in range(len(x)):
        if x[i] * a > 1.9:
            return x[i] ** 2 * a
        if x[i] < 0.7:
            continue
        a += 0.01 * x[i] * a
    return a


def newton_in_a_loop(x, a):
    total = 0
    for target in x:
        root = a
        while abs(root * root - target) > 1e-13:
            root -= (root * root - target) / (2 * root)
        total += root * a
    return total


def until_it_lands(x, a):
    height, speed, drag = x[0], x[1], x[2] / 10
    while True:
        speed -= 0.002 * (a + drag * speed * abs(speed))
        if height + 0.002 * speed < 0:
            break
        height += 0.002 * speed
    return height + speed


def breaks_out_of_two(x, a):
    total = a
    for i in range(N):
        for j in range(i, N):
            total += math.sin(x[i] * x[j]) * total / 100
            if j > i + 6:
                break
            if total > 2.6:
                return total * x[j]
        else:
            total *= 1.01
    return total


def sweeps_in_place(x, a):
    for _ in range(N):
        for i in range(1, len(x) - 1):
            x[i] = 0.5 * (x[i - 1] + x[i + 1]) + 0.01 * a * math.sin(x[i])
    return x @ Y


def slices_in_place(x, a):
    u = x.copy()
    for _ in range(N):
        u[1:-1] += 0.1 * a * u[1:-1] * (u[2:] - 2 * u[1:-1] + u[:-2])
        u[0] = u[1] * a
    return (u**2).sum()


def a_new_array_each_step(x, a):
    before = u = x
    for _ in range(N):
        before, u = (
            u,
            2 * u - before + 0.1 * a * (np.roll(u, 1) - 2 * u + np.roll(u, -1)) * np.cos(u / 4),
        )
    return np.mean(u * before)


def swaps_buffers(x, a):
    u, v = x, np.zeros(len(x))
    for _ in range(N):
        for i in range(1, len(u) - 1):
            v[i] = u[i] + 0.1 * a * (u[i - 1] - u[i] * u[i] + u[i + 1])
        u, v = v, u
    return u @ v


def sums_a_stencil(x, a):
    u, total = np.outer(x, x), a
    for i in range(1, len(u) - 1):
        for j in range(1, len(u) - 1):
            total += u[i + 1, j] * u[i, j - 1] - u[i - 1, j]
    return total * a


def keeps_its_history(x, a):
    path = np.zeros((N + 1, len(x)))
    path[0] = x
    for t in range(N):
        path[t + 1] = path[t] + 0.05 * a * np.cos(path[t])
    return (path[::5] ** 2).sum()


def shrinks(x, a):
    while len(x) > 20:
        x = x[1:] * np.tanh(a * x[:-1]) + 0.5
    return x.sum()


def chooses_an_array(x, a):
    total = 0.0
    for t in range(N):
        chosen = x * a if t % 3 else Y
        if t % 2:
            x = x + 0.01 * chosen
        total += chosen[t] * x[t]
    return total


def pairs(x, a):
    position, velocity = x.reshape(20, 2).copy(), np.zeros((20, 2))
    for _ in range(N):
        for i in range(20):
            for j in range(i + 1, len(position)):
                gap = position[j] - position[i]
                pull = a * gap / (gap @ gap + 1) ** 1.5
                velocity[i] += 0.01 * pull
                velocity[j] -= 0.01 * pull
        position += 0.01 * velocity
    return (velocity**2).sum()


def gathers_and_scatters(x, a):
    for _ in range(N):
        flow = np.zeros(len(x))
        for i, j in NEIGHBOURS:
            flow[i], flow[j] = flow[i] + a * x[j] * x[i], flow[j] - x[i]
        x += 0.01 * flow
    return x[NEIGHBOURS[:, 0]].sum()


def interpolates(x, a):
    place = a
    for _ in range(N):
        cell = int(place)
        place += x[cell] + (place - cell) * (x[cell + 1] - x[cell])
    return place


def recurrent_products(x, a):
    weights, state = np.outer(x[:30], Y[:30]) / 30, M
    for _ in range(6):
        state = np.tanh(state @ weights + a)
        weights *= 0.9
    return np.linalg.norm(M.T @ state @ x[10:])


def rate(state, a, damping=0.1):
    return np.array([state[1], -a * np.sin(state[0]) - damping * state[1]])


def calls_and_small_arrays(x, a):
    def step(state):
        return state + 0.1 * rate(state + 0.05 * rate(state, a), a, damping=x[2])

    state = x[:2] * 1
    for _ in range(N):
        state = step(state)
    return sum(each**2 for each in state)


def through_complex_numbers(x, a):
    z = x + 1j * Y
    for _ in range(3):
        z *= 1 + 0.1j * a * abs(z)
    return z.real @ z.imag


PROGRAMS = [
    early_returns,
    newton_in_a_loop,
    until_it_lands,
    breaks_out_of_two,
    sweeps_in_place,
    slices_in_place,
    a_new_array_each_step,
    swaps_buffers,
    sums_a_stencil,
    keeps_its_history,
    shrinks,
    chooses_an_array,
    pairs,
    gathers_and_scatters,
    interpolates,
    recurrent_products,
    calls_and_small_arrays,
    through_complex_numbers,
]


@pytest.mark.parametrize("f", PROGRAMS)
def test_a_program_agrees_with_finite_differences_in_both_modes(f, short_segments):
    agrees(f, X, 1.1)
