"""Denoise a uint8 image with a 3x3 median (np.pad, window slices), then Sobel edge strength."""

# %%
import numpy as np

rng = np.random.default_rng(14)
yy, xx = np.mgrid[:260, :300]
photo = (60 + 120 * ((xx // 32 + yy // 32) % 2) + rng.integers(0, 50, xx.shape)).astype(np.uint8)


# %% jit
def median_filter(img, size=3):
    r = size // 2
    padded = np.pad(img, r, mode="edge")
    out = np.zeros_like(img)
    for y in range(img.shape[0]):
        for x in range(img.shape[1]):
            window = sorted(padded[y : y + size, x : x + size].flatten())
            out[y, x] = window[len(window) // 2]
    return out


def sobel(img):
    kx = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    ky = kx.T
    h, w = img.shape
    edges = np.zeros((h, w))
    for y in range(1, h - 1):
        for x in range(1, w - 1):
            gx = gy = 0
            for dy in (-1, 0, 1):
                for dx in (-1, 0, 1):
                    gx += kx[dy + 1, dx + 1] * img[y + dy, x + dx]
                    gy += ky[dy + 1, dx + 1] * img[y + dy, x + dx]
            edges[y, x] = (gx**2 + gy**2) ** 0.5
    return edges


# %% timed
result = sobel(median_filter(photo))
