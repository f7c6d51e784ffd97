"""Tuned Numba version of ising_metropolis. Same random stream only because the state is copied through Numba's private _helperlib."""

# %%
import numpy as np

np.random.seed(42)
L = 32
T = 2.4
J = 1.0
spins = np.random.choice([-1, 1], size=(L, L))
n_sweeps = 90

# %% once
import numba
from numba import _helperlib


@numba.njit
def one_sweep(spins, boltzmann):
    L = len(spins)
    accepted = 0
    for _ in range(L * L):
        i = np.random.randint(0, L)
        j = np.random.randint(0, L)
        around = spins[i + 1 - L, j] + spins[i - 1, j] + spins[i, j + 1 - L] + spins[i, j - 1]
        e = spins[i, j] * around
        if e <= 0 or np.random.random() < boltzmann[e]:
            spins[i, j] = -spins[i, j]
            accepted += 1
    return accepted, abs(spins.sum() / (L * L))


def run(spins, J, T, n_sweeps):
    kind, words, index, *rest = np.random.get_state()
    ptr = _helperlib.rnd_get_np_state_ptr()
    _helperlib.rnd_set_state(ptr, (index, words.tolist()))
    boltzmann = np.exp(-2 * J * np.arange(5) / T)
    magnetisation, accepted = [], 0
    for sweep in range(n_sweeps):
        flips, m = one_sweep(spins, boltzmann)
        accepted += flips
        magnetisation.append(m)
        if sweep % 20 == 0:
            print(f"sweep {sweep:4d}  |m| = {m:.3f}")
    index, words = _helperlib.rnd_get_state(ptr)
    np.random.set_state((kind, words, index, *rest))
    return magnetisation, accepted


# %% timed
result = run(spins, J, T, n_sweeps)
