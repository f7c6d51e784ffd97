"""A convolutional layer with a ReLU in float32, one output position at a time, channels last."""

import numpy as np
from numba import prange

from benchmarks.tuning import serial, serial_and_parallel


def inputs(scale):
    rng = np.random.default_rng(11)
    side = 2 + round(36 * scale**0.5)
    shapes = (8, side, side, 8), (3, 3, 8, 32), (32,)
    return tuple(rng.standard_normal(shape, dtype=np.float32) for shape in shapes)


def kernel(images, filters, bias):
    batch, height, width, _ = images.shape
    size, _, _, features = filters.shape
    out = np.zeros((batch, height - size + 1, width - size + 1, features), dtype=images.dtype)
    for y in range(out.shape[1]):
        for x in range(out.shape[2]):
            patch = images[:, y : y + size, x : x + size, :]
            out[:, y, x, :] = (patch[..., None] * filters).sum(axis=(1, 2, 3)) + bias
    return np.maximum(out, 0)


def loops(images, filters, bias):
    """A row of a patch is contiguous, and so is each feature's row of weights once transposed."""
    batch, height, width, channels = images.shape
    size, _, _, features = filters.shape
    out = np.empty((batch, height - size + 1, width - size + 1, features), np.float32)
    length = size * channels
    weights = filters.reshape(size * length, features).T.copy()
    rows = images.reshape(batch, height, width * channels)
    for image in prange(batch):
        patch = np.empty(size * length, np.float32)
        for y in range(height - size + 1):
            for x in range(width - size + 1):
                for dy in range(size):
                    source, target = rows[image, y + dy, x * channels :], patch[dy * length :]
                    for k in range(length):
                        target[k] = source[k]
                for f in range(features):
                    total = bias[f]
                    for k in range(size * length):
                        total += patch[k] * weights[f, k]
                    out[image, y, x, f] = max(total, np.float32(0))
    return out


@serial
def with_blas(images, filters, bias):
    """An image's patches are the rows of a matrix."""
    batch, height, width, channels = images.shape
    size, _, _, features = filters.shape
    high, wide, length = height - size + 1, width - size + 1, size * channels
    rows = images.reshape(batch, height, width * channels)
    weights = filters.reshape(size * length, features)
    patches = np.empty((high * wide, size * length), np.float32)
    out = np.empty((batch, high * wide, features), np.float32)
    for image in range(batch):
        for y in range(high):
            for x in range(wide):
                for dy in range(size):
                    source = rows[image, y + dy, x * channels :]
                    target = patches[y * wide + x, dy * length :]
                    for k in range(length):
                        target[k] = source[k]
        layer = out[image]
        np.dot(patches, weights, layer)
        for i in range(high * wide):
            for f in range(features):
                layer[i, f] = max(layer[i, f] + bias[f], np.float32(0))
    return out.reshape(batch, high, wide, features)


NUMBA = [*serial_and_parallel(loops), with_blas]


def jax_forms():
    import jax

    def run(images, filters, bias):
        layout = "NHWC", "HWIO", "NHWC"
        out = jax.lax.conv_general_dilated(images, filters, (1, 1), "VALID", None, None, layout)
        return jax.nn.relu(out + bias)

    return [jax.jit(run)]
