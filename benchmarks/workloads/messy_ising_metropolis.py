"""Top-level Metropolis sweeps of an Ising lattice: np.random.seed draws, progress prints, history list."""

# %%
import numpy as np

np.random.seed(42)
L = 32
T = 2.4
J = 1.0
spins = np.random.choice([-1, 1], size=(L, L))
n_sweeps = 90

# %% jit timed
magnetisation = []
accepted = 0
for sweep in range(n_sweeps):
    for _ in range(L * L):
        i = np.random.randint(L)
        j = np.random.randint(L)
        around = spins[(i + 1) % L, j] + spins[i - 1, j] + spins[i, (j + 1) % L] + spins[i, j - 1]
        dE = 2 * J * spins[i, j] * around
        if dE <= 0 or np.random.rand() < np.exp(-dE / T):
            spins[i, j] *= -1
            accepted += 1
    magnetisation.append(abs(spins.mean()))
    if sweep % 20 == 0:
        print(f"sweep {sweep:4d}  |m| = {magnetisation[-1]:.3f}")
result = (magnetisation, accepted)
