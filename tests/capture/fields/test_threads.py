"""Stencils on random layouts, large enough for threads, against the same sums in NumPy."""

import numpy as np
import pytest

import jupyter_jit as jj
from jupyter_jit.runtime import Options
from tests.layouts.model import KINDS, Plan
from tests.runtime.harness import Session


def draw(rng):
    """Returns a plan of about 200,000 cells."""
    rank = rng.integers(1, 4)
    side, sizes = [(200_000, [7, 64, 100]), (450, [1, 3, 8, 16]), (60, [2, 3, 4, 8])][rank - 1]
    block, middle = rng.choice(sizes, rank), rng.choice([1, 2, 3], rank)
    levels = [(rng.choice(KINDS), (side // (block * middle) + 1).tolist())]
    levels.append((rng.choice(KINDS), middle.tolist()))
    levels.append((rng.choice(["dense", "dense", "bitmasked"]), block.tolist()))
    dtype = str(rng.choice(["f4", "f8", "i4"]))
    return Plan(levels, (dtype, dtype), rng.random() < 0.15, rng.random() < 0.25)


def check_stencil(seed):
    rng = np.random.default_rng(seed)
    plan, session = draw(rng), Session(Options(eager=True, threads=3))
    (u, v), shape = plan.fields(), np.array(plan.shape)
    v = plan.fields()[1] if rng.random() < 0.5 else v
    values = rng.integers(1, 100, shape) * (rng.random(shape) < 0.8)
    values[shape[0] // 3 : shape[0] // 2] = 0
    u.from_numpy(values)
    offsets = rng.integers(-3, 4, (3, len(shape))) * (rng.random((3, len(shape))) < 0.7)
    names = "ijk"[: len(shape)]
    inside = " and ".join(f"3 <= {name} < {n - 3}" for name, n in zip(names, shape))
    reads = (", ".join(f"{name} + {d}" for name, d in zip(names, row)) for row in offsets)
    index = ", ".join(names)
    session.execute(f"""
        def run(u, v, bad):
            count = 0
            for {index} in u:
                if {inside}:
                    v[{index}] = {" + ".join(f"u[{read}]" for read in reads)}
                    count += 1 // int(u[{index}] != bad)
            return count
    """)

    cells, _ = u.to_coordinates()
    cells = cells[((cells >= 3) & (cells < shape - 3)).all(axis=1)]
    if fails := rng.random() < 0.5:
        cells = cells[: len(cells) * 3 // 4]
        u[*cells[-1]] = values[*cells[-1]] = 111
        with pytest.raises(ZeroDivisionError):
            session["run"](u, v, 111)
    else:
        assert session["run"](u, v, 111) == len(cells)
    expected = np.zeros(shape)
    expected[*cells.T] = sum(values[*(cells + offset).T] for offset in offsets)
    assert np.array_equal(v.to_numpy(), expected), (plan, fails)
    assert np.array_equal(u.to_numpy(), values)
    if v._tree is not u._tree and (unit := plan.unit):
        assert v.count() == len(np.unique(cells // unit, axis=0)) * np.prod(unit)
    assert session.count("native_runs")
    return session


@pytest.mark.parametrize("seed", range(8))
def test_a_stencil_gives_the_same_cells(seed):
    check_stencil(seed)


@pytest.mark.parametrize("last", ["dense", "bitmasked"])
def test_threads_share_a_loop_that_activates_another_tree(last):
    layout = getattr(jj.layout().pointer(64, 64), last)(16, 16)
    (u,), (v,) = layout.fields(u=float), layout.fields(v=float)
    values = np.pad(np.random.default_rng(0).random((900, 900)), 62)
    u.from_numpy(values)
    session = Session(Options(eager=True, threads=2))
    session.execute("""
        def run(u, v):
            for step in range(3):
                v.clear()
                for i, j in u:
                    v[i, j] = u[i, j - 1] - u[i + 1, j]
    """)
    for _ in range(50):
        session["run"](u, v)
        if any(variant.threads > 1 for variant in session.variants()):
            break
    else:
        pytest.fail("no second thread took part")
    cells, found = v.to_coordinates()
    assert np.array_equal(cells, u.to_coordinates()[0])
    assert np.array_equal(found, (np.roll(values, 1, 1) - np.roll(values, -1, 0))[*cells.T])
    assert session.loops()[1].vector.applied
