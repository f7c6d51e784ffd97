"""Holds a function's derivatives to finite differences of plain Python, and to each other."""

import copy
import textwrap

import numpy as np

import jupyter_jit as jj
from jupyter_jit.autodiff.trees import leaves, mapped
from jupyter_jit.ir import const


def function_of(source, **names):
    """Returns the `f` that a text defines."""
    namespace = {"np": np, "jj": jj, "math": __import__("math"), **names}
    exec(compile(textwrap.dedent(source), "<test>", "exec"), namespace)
    return namespace["f"]


def two_steps(*sizes, counts_steps):
    """Stands in for `segments.length_for`."""
    return const(2)


def direction_for(x, rng):
    return rng.normal(size=x.shape) if isinstance(x, np.ndarray) else rng.normal()


def moved(args, direction, step):
    steps = iter(leaves(direction))
    return mapped(args, lambda x: x + step * next(steps))


def dot(a, b):
    return sum(np.vdot(x, y) for x, y in zip(leaves(a), leaves(b), strict=True))


def difference(f, args, direction, step=1e-5):
    """Returns the central difference, of the fourth order."""
    with np.errstate(all="ignore"):
        a, b, c, d = (np.asarray(f(*moved(args, direction, n * step))) for n in (-2, -1, 1, 2))
    return (a - d + 8 * (c - b)) / (12 * step)


def agrees(f, *args):
    """Asserts that the derivatives by all the arguments are right, and returns the gradient."""
    before, rng = copy.deepcopy(args), np.random.default_rng(7)
    value, gradient = jj.value_and_grad(f, tuple(range(len(args))))(*args)
    with np.errstate(all="ignore"):
        expected = f(*copy.deepcopy(args))
    np.testing.assert_allclose(value, expected, rtol=1e-12, atol=1e-13)
    for x, by_x in zip(leaves(args), leaves(gradient), strict=True):
        assert (type(by_x), np.shape(by_x)) == (type(x), np.shape(x))
    direction = mapped(args, lambda x: direction_for(x, rng))
    slope = dot(gradient, direction)
    scale = dot(mapped(gradient, abs), mapped(direction, abs)) + abs(value) * 1e-3
    assert abs(slope - difference(f, args, direction)) <= 1e-6 * scale
    again, tangent = jj.jvp(f, args, direction)
    np.testing.assert_allclose(again, expected, rtol=1e-12, atol=1e-13)
    assert abs(slope - tangent) <= 1e-11 * scale
    np.testing.assert_equal(args, before)
    return gradient
