"""Classic RK4 on an SEIRS epidemic model; the right-hand side is passed in, solve_ivp style."""

# %%
import numpy as np

y0 = [0.989, 0.005, 0.005, 0.001]
t = np.linspace(0, 400, 45001)


# %% jit
def seirs(t, y, beta, sigma, gamma, omega):
    S, E, I, R = y
    contact = beta * (1 + 0.1 * np.cos(2 * np.pi * t / 365))
    dS = -contact * S * I + omega * R
    dE = contact * S * I - sigma * E
    dI = sigma * E - gamma * I
    dR = gamma * I - omega * R
    return np.array([dS, dE, dI, dR])


def rk4(f, y0, t, args=()):
    y = np.zeros((len(t), len(y0)))
    y[0] = y0
    for i in range(len(t) - 1):
        h = t[i + 1] - t[i]
        k1 = f(t[i], y[i], *args)
        k2 = f(t[i] + h / 2, y[i] + h / 2 * k1, *args)
        k3 = f(t[i] + h / 2, y[i] + h / 2 * k2, *args)
        k4 = f(t[i] + h, y[i] + h * k3, *args)
        y[i + 1] = y[i] + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


# %% timed
result = rk4(seirs, y0, t, args=(0.5, 0.2, 0.125, 0.01))
