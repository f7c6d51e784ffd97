import numpy as np
import pytest

from jupyter_jit.passes import split
from tests.passes.loop_audit import compare, transformed
from tests.passes.loop_kernels import kernel

SIZE = 20


def recurrence(expression):
    """Returns a loop that neither vectors nor threads can have."""
    return kernel(f"""
        def f(a: "i64[1C]", b: "i64[1C]", lo: "i64", n: "i64", k: "i64"):
            s = 0
            for i in range(lo, n):
                s = (s ^ ({expression})) // 2
    """)


def inputs(lo=0, n=SIZE, k=0):
    return lambda: [np.arange(SIZE), np.arange(SIZE // 2), lo, n, k]


def fast_block(function):
    (branch,) = (op for op in function.walk() if op.attrs.get("split"))
    return [op.name for op in branch.blocks[0].walk()]


@pytest.mark.parametrize(
    ("expression", "iterations"),
    [
        ("a[i]", 20),
        ("a[i - 1] ^ a[i]", 19),
        ("a[n - 1 - i]", 20),
        ("a[(i + 1) % n]", 19),
        ("a[min(i + 2, n - 1)]", 18),
        ("a[i - 1 if i > lo else i]", 19),
        ("a[i - 1 if i != lo else i]", 19),
        ("a[2 * i - 7 - k]", 10),
        ("i * i + 3 * i", 20),
        ("a[i] ^ b[k]", 20),
    ],
)
def test_the_fast_block_has_no_tests_and_most_iterations(expression, iterations):
    function = recurrence(expression)
    assert not {"check", "wrap", "below", "select", "mod", "min"} & {
        *fast_block(transformed(function))
    }
    assert compare(function, inputs())["fast"] == iterations


def test_an_index_may_count_from_the_end():
    function = kernel("""
        def f(a: "i64[1C]", b: "i64[1C]", lo: "i64", n: "i64", k: "i64"):
            for i in range(n):
                a[-1 - i] = a[i]
    """)
    assert compare(function, inputs())["fast"] == SIZE


def test_a_check_on_data_stays():
    assert fast_block(transformed(recurrence("b[a[i] // 2]"))).count("check") == 1


@pytest.mark.parametrize("expression", ["a[i + k]", "a[k - i]", "i * k", "a[4 * i + k]", "i + k"])
@pytest.mark.parametrize("k", [2**63 - 1, 2**63 - 3, -(2**63), 2**62, 2**61 - 1, -5])
@pytest.mark.parametrize("lo", [0, -(2**63), 2**63 - 9, 2**62, 3 - 2**61])
def test_nothing_is_proved_by_wrapping(expression, k, lo):
    compare(recurrence(expression), inputs(lo, lo + 8, k))


def test_a_loop_with_nothing_to_gain_is_left_alone():
    assert not any(op.attrs.get("split") for op in transformed(recurrence("i")).walk())


def test_a_loop_is_split_once():
    function = transformed(recurrence("a[i]"))
    split.run(function)
    assert fast_block(function)
