"""Derivatives through lists of numbers."""

import math

import numpy as np
import pytest

import jupyter_jit as jj
from tests.autodiff.checking import agrees, function_of

X = np.linspace(0.5, 2, 20)


def an_epidemic(x):
    healthy, ill = [990], [10]
    for _ in range(40):
        new = x[0] * healthy[-1] * ill[-1] / 1000
        healthy.append(healthy[-1] - new)
        ill.append(ill[-1] + new - 0.3 * x[1] * ill[-1])
    return np.mean((np.array(ill) - 50) ** 2)


def comprehensions(x):
    squares, large = [v * v for v in x], [i for i in range(len(x)) if x[i] > 1]
    return max(squares) * np.mean([math.sin(x[i]) for i in large]) + (squares - x) @ x


def sorts_by_swapping(x):
    items = [math.sin(5 * v) for v in x[:6]]
    for i in range(len(items)):
        for j in range(len(items) - 1 - i):
            if items[j] > items[j + 1]:
                items[j], items[j + 1] = items[j + 1], items[j]
    return sum(i * v for i, v in enumerate(items))


def swaps_two(x):
    u, v = [x[0], x[1], x[2]], [0] * 3
    for _ in range(5):
        for i in range(len(u)):
            v[i] = u[i] + 0.1 * u[i - 1] * u[i]
        u, v = v, u
    return sum(u)


def a_stack(x):
    stack, total = None, 0.0
    for v in x:
        if stack is None:
            stack = []
        stack.append(v)
        if len(stack) > 3:
            total += stack.pop() * stack.pop()
    while stack:
        total *= stack.pop()
    return total


@pytest.mark.parametrize("f", [an_epidemic, comprehensions, sorts_by_swapping, swaps_two, a_stack])
def test_a_program_with_lists(f, evaluated, short_segments):
    agrees(f, X)


def test_a_list_grows_in_machine_code():
    def f(rate):
        powers = [1]
        while len(powers) <= 1000:
            powers.append(powers[-1] * rate)
        return np.sum(powers)

    assert jj.grad(f)(1.0) == 1000 * 1001 / 2


@pytest.mark.parametrize(
    "line",
    [
        "items.sort()",
        "items = items[1:]",
        "items.append((x[0], 1.0))",
        "items.append(2**53 + len(x) + 1)",
        "items = outside if x[0] > 0 else items",
    ],
)
def test_any_other_use_of_a_list_is_an_error(line, evaluated):
    source = f"def f(x):\n    items = [v for v in x]\n    {line}\n    return items[0] * x[0]"
    with pytest.raises(jj.GradientError, match="line 3, a derivative can follow a list only if"):
        jj.grad(function_of(source, outside=[1.0] * 20))(X)
