"""Tuned Numba version of rk4_ode. State kept in tuples so nothing is allocated per step."""

# %%
import numpy as np

y0 = [0.989, 0.005, 0.005, 0.001]
t = np.linspace(0, 400, 45001)

# %% once
import numba


@numba.njit(fastmath=True)
def seirs(t, y, p):
    S, E, I, R = y
    beta, sigma, gamma, omega = p
    new = beta * (1 + 0.1 * np.cos(2 * np.pi * t / 365)) * S * I
    return omega * R - new, new - sigma * E, sigma * E - gamma * I, gamma * I - omega * R


@numba.njit(fastmath=True)
def axpy(y, h, k):
    return y[0] + h * k[0], y[1] + h * k[1], y[2] + h * k[2], y[3] + h * k[3]


@numba.njit(fastmath=True)
def rk4(f, y, t, p):
    out = np.empty((len(t), 4))
    for c in range(4):
        out[0, c] = y[c]
    for i in range(len(t) - 1):
        h = t[i + 1] - t[i]
        k1 = f(t[i], y, p)
        k2 = f(t[i] + h / 2, axpy(y, h / 2, k1), p)
        k3 = f(t[i] + h / 2, axpy(y, h / 2, k2), p)
        k4 = f(t[i] + h, axpy(y, h, k3), p)
        y = axpy(y, h / 6, axpy(axpy(axpy(k1, 2.0, k2), 2.0, k3), 1.0, k4))
        for c in range(4):
            out[i + 1, c] = y[c]
    return out


# %% timed
result = rk4(seirs, tuple(y0), t, (0.5, 0.2, 0.125, 0.01))
