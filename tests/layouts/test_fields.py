import copy
import itertools
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import jupyter_jit as jj
from jupyter_jit.layouts import index, planes, tree

GRID = jj.layout().pointer(4, 4).dense(2, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pointer(4, 4).dense(8)", "level 2, dense(8), has 1 size, but level 1 has 2"),
        ("pointer(4, 0)", "level 1, pointer(4, 0), has a size that is not a positive integer"),
        ("dense(2.0)", "level 1, dense(2.0), has a size that is not"),
        ("dense((2, 2))", "level 1, dense((2, 2)), has a size that is not"),
        ("dense(np.array([2, 2]))", "level 1, dense(array([2, 2])), has a size that is not"),
        ("dense()", "level 1, dense(), makes 0 axes"),
        ("dense(2, 2, 2, 2).dynamic(3)", "level 2, dynamic(3), makes 5 axes"),
        ("dynamic(3).dense(2)", "level 2, dense(2), comes after dynamic"),
        ("dense(2).hash(None)", "level 2, hash(None), has an unbounded axis"),
        ("pointer(2**16, 2**16)", "level 1, pointer(65536, 65536), needs a table"),
        ("hash(2**59).dense(4)", "level 2, dense(4), makes an axis longer"),
        ("dense(2**21, 2**21)", "level 1, dense(2097152, 2097152), needs memory"),
        ("quant(bits=3)", "level 1, quant(), needs a level before it"),
        ("pointer(2).quant(8, bits=33)", "level 2, quant(8), has bits=33"),
        ("quant(8, bits=3, step=0)", "has step=0"),
        ("quant(8, bits=3).dense(2)", "level 2, dense(2), comes after quant"),
        (
            "quant(8, bits=3).fields(u=float)",
            "field `u`, which holds float64: floats need a `step`",
        ),
        ("quant(8, bits=9).fields(u='u1')", "9 bits have a greater range"),
        ("dense(8).fields()", "fields need a level and a name"),
        ("dense(8).fields(u=(float, 17))", "field `u` takes vectors of 1 to 16"),
        ("dense(8).fields(u=str)", "field `u` holds <class 'str'>"),
    ],
)
def test_an_impossible_layout_is_refused_with_its_level(text, message):
    with pytest.raises((ValueError, TypeError), match=re.escape(message)):
        eval(f"jj.layout().{text}")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("u[8, 0]", IndexError),
        ("u[0, -1] = 1", IndexError),
        ("u[0] = 1", IndexError),
        ("u.activate(0, 2**70)", IndexError),
        ("u[0, 1.0] = 1", TypeError),
        ("u[0, :] = 1", TypeError),
        ("u[0, 0] = 'one'", ValueError),
        ("u[0, 0] = 300", OverflowError),
        ("u.append(0, 1)", TypeError),
        ("u.from_numpy(np.ones((8, 7)))", ValueError),
        ("u.from_numpy(np.full((8, 8), 300))", OverflowError),
        ("u.from_numpy(np.full((8, 8), 'a'))", TypeError),
        ("u.from_coordinates([[0, 0], [0, 8]], [1, 2])", IndexError),
        ("u.from_coordinates([[0, 0.5]], [1])", TypeError),
        ("u.from_coordinates([[0, 0]], [1, 2])", ValueError),
        ("u.from_coordinates(np.nonzero(np.eye(8, k=6)), [1, 2])", TypeError),
        ("u.from_numpy(np.ma.masked_less(np.eye(8), 1))", TypeError),
        ("pickle.dumps(iter(u))", TypeError),
        ("u.from_scipy(np.ones((8, 8)))", TypeError),
        ("jj.read_only(u).clear()", ValueError),
        ("jj.block_local(u, -1)", ValueError),
    ],
)
def test_bad_input_changes_nothing(text, error):
    (u,) = GRID.fields(u=np.int8)
    u[5, 5] = 7
    with pytest.raises(error):
        exec(text)
    assert (u.count(), u[5, 5]) == (4, 7)


def test_a_loop_visits_the_cells_that_were_active_when_it_began():
    (u,) = jj.layout().pointer(4).bitmasked(4).fields(u=int)
    u.from_coordinates([1, 2, 9], 5)
    seen = []
    for i in u:
        u[i + 2] += 1
        u.deactivate(9)
        seen.append((i, u[i]))
    assert seen == [(1, 5), (2, 5), (9, 0)]
    assert list(u) == [1, 2, 3, 4, 11]


@pytest.mark.parametrize("layout", [GRID, GRID.interleaved(), GRID.quant(bits=7, step=0.25)])
def test_a_vector_is_read_as_a_copy_and_written_whole_or_in_part(layout):
    mass, velocity = layout.fields(mass=np.uint8, velocity=(np.float32, 3))
    velocity[1, 2] = 1, 2, 3
    velocity[1, 2] += np.float32(0.5)
    velocity[1, 2, 0] = -4
    velocity[1, 2][1] = 9
    mass[1, 2] = 100
    assert velocity[1, 2].tolist() == [-4, 2.5, 3.5]
    assert type(velocity[1, 2, 2]) is np.float32
    dense = velocity.to_numpy()
    assert dense.shape == (8, 8, 3)
    velocity.from_numpy(dense[::-1])
    assert (velocity[6, 2].tolist(), velocity[1, 2].any(), mass[1, 2]) == ([-4, 2.5, 3.5], 0, 100)


def test_packed_numbers_are_rounded_and_refused_if_too_large():
    layout = jj.layout().pointer(4).quant(64, bits=5, step=0.5)
    x, n, on = layout.fields(x=np.float32, n=np.uint8, on=bool)
    x[3], x[4], n[3], on[63] = 1.3, -8, 31, True
    assert (x[2], x[3], x[4], x[5], n[3], on[63], on[62]) == (0, 1.5, -8, 0, 31, True, False)
    for value in (7.8, np.nan):
        with pytest.raises(OverflowError, match=r"does not fit 5 bits, which hold -8\.0 to 7\.5"):
            x[200] = value
    assert x.count() == 64
    assert x.nbytes < 64 * 3


def test_scipy_arrays_go_in_and_out():
    (u,) = jj.layout().hash(2**30, 2**30).dense(2, 2).fields(u=float)
    given = sparse.coo_array(([1.0, 2, 0, 4], ([5, 5, 70, 2**31 - 1], [6, 6, 0, 3])), shape=u.shape)
    u.from_scipy(given)
    back = u.to_scipy()
    assert (u.count(), back.shape, back.data.tolist()) == (8, u.shape, [3, 4])
    assert (back.row.tolist(), back.col.tolist()) == ([5, 2**31 - 1], [6, 3])
    with pytest.raises(MemoryError):
        u.to_numpy()


def test_a_read_only_field_names_the_line_that_writes_it():
    (u,) = GRID.fields(u=float)
    frozen = jj.block_local(jj.read_only(u))
    u[1, 1] = 2
    assert frozen[1, 1] == 2
    with pytest.raises(ValueError, match=r"line 2 writes to `u`, which was declared read_only"):
        exec("\nfrozen[1, 1] = 3")


@pytest.mark.usefixtures("little_room")
def test_memory_follows_the_active_blocks_and_is_used_again():
    (u,) = jj.layout().hash(None).pointer(4).dense(8).fields(u=float)
    for step in range(1000):
        assert u[8 * step + 1] == 0
        u[8 * step] = u[8 * step + 1] = 1
        u.deactivate(8 * step - 40)
    assert u.count() == 40
    assert sum(a.nbytes for a in (*u._tree.index, *u._tree.storage.planes)) < 6 * u.nbytes


@pytest.mark.usefixtures("little_room")
def test_running_out_of_memory_leaves_the_field_usable(monkeypatch):
    def refuse(shape, dtype):
        raise MemoryError

    (u,) = jj.layout().pointer(100).dense(2).fields(u=int)
    with monkeypatch.context() as patch:
        patch.setattr(planes, "_zeros", refuse)
        with pytest.raises(MemoryError):
            u.from_numpy(np.ones(200))
        with pytest.raises(MemoryError):  # noqa: PT012
            for i in range(200):
                u[i] = 1
    assert list(u) == list(range(i))
    u[199] = 1
    assert u.to_numpy().sum() == i + 1


def test_a_field_that_has_filled_the_memory_is_of_use_once_cleared(monkeypatch):
    def zeros(shape, dtype):
        if shape[1] > 10_000:
            raise MemoryError
        return np.zeros(shape, dtype)

    (u,) = jj.layout().hash(None).dense(4).fields(u=int)
    u.from_coordinates(4 * np.arange(20_000), 1)
    monkeypatch.setattr(planes, "_zeros", zeros)
    u.clear()
    u.from_coordinates([-100], 2)
    assert (list(u), u[-100]) == ([-100, -99, -98, -97], 2)


def test_a_tree_that_grows_keeps_more_cells_than_move_at_once():
    u, v = jj.layout().hash(None).dense(1000).fields(u=int, v=int)
    u.from_coordinates(1000 * np.arange(200), np.arange(200))
    v.from_coordinates([-1], 1)
    assert [u[1000 * n] for n in range(200)] == list(range(200))


def test_inactive_blocks_are_never_touched():
    (u,) = jj.layout().bitmasked(4).dense(2).fields(u=int)
    (plane,) = u._tree.storage.planes
    plane[0, 3] = 9  # no program could put that there
    u.from_coordinates([0], 1)
    u.clear()
    assert plane.ravel().tolist() == [0] * 6 + [9, 9]


def interrupted_at(line, change):
    """Returns whether the change ran so many lines."""
    lines, before = itertools.count(), sys.gettrace()

    def trace(frame, event, argument):
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace if frame.f_globals is vars(index) or frame.f_globals is vars(tree) else None

    sys.settrace(trace)
    try:
        change()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.parametrize(
    "layout", [jj.layout().hash(2, 2).pointer(2, 2).dense(1, 2), jj.layout().hash(4).dynamic(8)]
)
@pytest.mark.parametrize(
    "text",
    ["u.activate(3, 1)", "u.deactivate(0, 0)", "u.clear()", "u.from_coordinates([[0, 2]], 5)"],
)
@pytest.mark.usefixtures("little_room")
def test_an_interrupt_leaves_a_change_done_or_undone(layout, text):
    def outcome(line, times=1):
        (u,) = layout.fields(u=int)
        u[0, 1] = 7
        was_interrupted = interrupted_at(line, lambda: exec(text * times, {"u": u}))
        first = list(u), u[0, 1], layout._levels[-1].kind == "dynamic" and u.length(3) + u.length(0)
        u[3, 1] = 1
        return was_interrupted, (first, list(u), u.to_numpy().tolist())

    either = outcome(-1)[1], outcome(-1, times=0)[1]
    for line in itertools.count():
        was_interrupted, found = outcome(line)
        assert found in either, line
        if not was_interrupted:
            break


def test_a_loop_leaves_alone_what_other_threads_read():
    (u,) = jj.layout().hash(None).fields(u=int)
    total = jj.jit(eager=True)(lambda u: sum(i for i in u))
    for loop, cells in (sum, (9, 5)), (total, (3, 1)):
        for i in cells:
            u[i] = 1
        before = u._tree.index.directory.copy()
        assert loop(u) == sum(u.to_coordinates()[0][:, 0])
        assert np.array_equal(u._tree.index.directory, before)
    assert jj.explain(total).regions[0].variants


def test_the_public_names_are_those_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "layouts.md").read_text()
    (u,) = GRID.fields(u=float)
    names = {name for each in (GRID, u, iter(u)) for name in dir(each) if name[0] != "_"}
    assert names <= set(re.findall(r"`(\w+)[`(]", manual))


def test_a_copy_has_cells_of_its_own():
    u, _ = GRID.fields(u=float, v=float)
    u[0, 0] = 1
    other = copy.copy(u)
    other[0, 0] = other[7, 7] = 2
    assert (u[0, 0], u.count()) == (1, 4)


def test_a_pickle_of_the_first_format_opens():
    u, v, lists = pickle.loads((Path(__file__).parent / "format_1.pickle").read_bytes())
    assert repr(u.layout) == "layout().hash(None, 4).bitmasked(2, 2).interleaved()"
    assert (list(u), u[-5, 3], v[6, 0].tolist()) == ([(-5, 3), (6, 0)], 1.5, [1, -2])
    assert (lists.length(2), lists[2, 39], lists.dtype) == (40, -0.75, np.float32)
    v.clear()
    assert u.count() == 0


def test_a_pickle_from_a_later_release_says_so():
    load, (version, saved) = GRID.fields(u=float)[0].__reduce__()
    with pytest.raises(ValueError, match="upgrade jupyter-jit"):
        load(version + 1, saved)


def test_fields_need_no_compiler():
    code = "import sys, jupyter_jit; jupyter_jit.layout(); assert 'llvmlite' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
