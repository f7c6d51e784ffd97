"""Tuned Numba version of image_median_sobel. Insertion sort in a scratch buffer, unrolled Sobel, rows in parallel."""

# %%
import numpy as np

rng = np.random.default_rng(14)
yy, xx = np.mgrid[:260, :300]
photo = (60 + 120 * ((xx // 32 + yy // 32) % 2) + rng.integers(0, 50, xx.shape)).astype(np.uint8)

# %% once
import numba


@numba.njit(parallel=True)
def median_rows(padded, size, out):
    for y in numba.prange(out.shape[0]):
        buf = np.empty(size * size, np.uint8)
        for x in range(out.shape[1]):
            n = 0
            for dy in range(size):
                for dx in range(size):
                    v = padded[y + dy, x + dx]
                    for k in range(n):
                        buf[k], v = min(buf[k], v), max(buf[k], v)
                    buf[n] = v
                    n += 1
            out[y, x] = buf[n // 2]
    return out


def median_filter(img, size=3):
    return median_rows(np.pad(img, size // 2, mode="edge"), size, np.empty_like(img))


@numba.njit(fastmath=True)
def sobel(img):
    h, w = img.shape
    f = img.astype(np.float64)
    edges = np.zeros((h, w))
    for y in range(h - 2):
        a, b, c = f[y], f[y + 1], f[y + 2]
        for x in range(w - 2):
            gx = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x]
            gy = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]
            edges[y + 1, x + 1] = np.sqrt(gx * gx + gy * gy)
    return edges


# %% timed
result = sobel(median_filter(photo))
