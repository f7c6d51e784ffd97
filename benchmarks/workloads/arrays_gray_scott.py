"""Gray-Scott reaction-diffusion with a periodic Laplacian built from np.roll."""

# %%
import numpy as np

rng = np.random.default_rng(4)
size = 256
U = 1 - 0.02 * rng.random((size, size))
V = 0.02 * rng.random((size, size)) + 0.001
U[108:148, 108:148] = 0.5
V[108:148, 108:148] = 0.25


# %% jit
def laplacian(Z):
    return (
        np.roll(Z, 1, axis=0)
        + np.roll(Z, -1, axis=0)
        + np.roll(Z, 1, axis=1)
        + np.roll(Z, -1, axis=1)
        - 4 * Z
    )


def gray_scott(U, V, steps, Du=0.16, Dv=0.08, F=0.035, k=0.06):
    for _ in range(steps):
        uvv = U * V**2
        U += Du * laplacian(U) - uvv + F * (1 - U)
        V += Dv * laplacian(V) + uvv - (F + k) * V
    return U, V


# %% timed
result = gray_scott(U, V, 600)
