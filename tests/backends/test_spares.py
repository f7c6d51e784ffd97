"""Arrays that die in a loop are used again, at next to no cost in memory."""

import tracemalloc

import numpy as np
import pytest

from jupyter_jit.ir import F32, F64, I64, State, const
from jupyter_jit.runtime import Options
from tests.backends.array_kernels import Kernel
from tests.runtime.harness import Session, native, partly_native


def peak_of(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def stepping(grow):
    """Carries an array through two temporaries in each step, and returns it."""
    k = Kernel("i64", "i64")
    n, steps = k.inputs
    loop = k.loop([k.alloc(F64, n, zeroed=True)], (const(0), steps))

    def incremented(old):
        new = k.alloc(F64, k.op("add", n, k.op("mul", loop.index, grow)), zeroed=True)

        def element(i):
            # Backwards, so that the two loops cannot be merged.
            before = k.load(old, k.op("sub", k.op("sub", n, 1), i))
            k.store(new, k.op("add", k.op("add", k.load(new, i), 1.0), before), i)

        k.each([n], element)
        return new

    with k.inside(loop.body):
        k.emit("poll", state=State(0, tuple(loop.carried)), cause=0)
        k.yield_to(loop, [incremented(incremented(*loop.carried))])
    return k.finish(*loop.results)


@pytest.mark.parametrize("grow", [0, 1])
@pytest.mark.parametrize("size", [3, 100_001, 600_000])
def test_a_carried_array_needs_the_memory_of_two(size, grow):
    k = stepping(grow)
    (([result], _), peak) = peak_of(lambda: k.run(size, 20, threads=2))
    assert result.flags.owndata
    np.testing.assert_array_equal(result, [40] * size + [0] * 19 * grow)
    assert peak < 2.2 * result.nbytes + 200_000


def test_a_spare_serves_only_for_its_own_type_and_shape():
    k = Kernel("i64")
    (n,) = k.inputs
    kinds = [(F64, n, const(2)), (I64, n, const(2)), (F64, const(2), n), (F32, n, const(2))]
    blanks = [k.alloc(*kind) for kind in kinds]
    loop = k.loop(blanks, (const(0), n))
    with k.inside(loop.body):
        k.yield_to(loop, [k.alloc(*kind, zeroed=True) for kind in kinds])
    results, _ = k.finish(*loop.results).run(9)
    assert [(x.dtype.char, *x.shape) for x in results] == [
        (element.dtype.char, *(9 if extent is n else 2 for extent in shape))
        for element, *shape in kinds
    ]
    assert not any(x.any() for x in results)


def test_an_array_that_python_has_seen_is_never_used_again():
    partly_native("""
        u, kept = np.zeros(50), []
        for step in range(30):
            u = u + 1
            if step % 3 == 0:
                kept.append(u)
            elif step % 3 == 1:
                kept.append(u[5:])
    """)


def test_zeros_are_zeros_again():
    native("""
        totals = np.zeros(20)
        for step in range(20):
            counts = np.zeros(40, int)
            for i in range(step):
                counts[i] += i
            totals[step] = counts[step // 2]
    """)


@pytest.mark.parametrize(("size", "kept"), [(600_000, 1), (2_000_000, 0)])
def test_only_small_spares_last_through_a_call(size, kept):
    session = Session(Options(eager=True))
    session.execute("""
        def f(x, traced):
            for _ in range(3):
                y = np.cumsum(x)
                x[0] = y[-1]
                y = None
                size = traced()[0]
            return size
    """)
    x = np.zeros(size)
    session["f"](x, tracemalloc.get_traced_memory)
    during, _ = peak_of(lambda: session["f"](x, tracemalloc.get_traced_memory))
    assert session.count("native_runs")
    assert round(during / x.nbytes) == kept
