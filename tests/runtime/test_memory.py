"""No way out of native code keeps a reference or memory."""

import contextlib
import gc
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

import jupyter_jit
from jupyter_jit.runtime import Options, paying, probes
from tests.runtime.harness import Session, native, partly_native, same

WORK = """
def helper(row, i, how):
    scratch = np.zeros(500)
    scratch[i * (1000 if how == 1 else 1)] = row[0]
    return scratch[i:], 2**61 * (i if how == 2 else 1)
def work(a, items, thing, how):
    kept = a[0]
    for i, item in enumerate(items):
        made, big = helper(a[i], i, how)
        thing.last = made
        pair = (item, kept)
        kept = made if i % 2 else item[1:]
        thing.check(kept, i, how)
    return pair, big
"""


class Thing:
    def __init__(self):
        self.last = None

    def check(self, array, i, how):
        if i == 3:
            int("x" if how == 3 else "1")


@pytest.mark.parametrize("how", range(4), ids=["end", "index", "overflow", "opaque error"])
def test_references_and_memory_stay_flat(how):
    session = Session(Options(eager=True))
    session.execute(WORK)
    a, items, thing = np.ones((6, 3)), [np.ones(4) for _ in range(6)], Thing()

    def after(calls):
        for _ in range(calls):
            with contextlib.suppress(IndexError, ValueError):
                session["work"](a, items, thing, how)
        gc.collect()
        # NumPy itself keeps a reference to the dtype when an element store fails.
        watched = (a, items, thing, *items, *[a.dtype] * (how != 1))
        counts = [sys.getrefcount(each) for each in watched]
        return counts, tracemalloc.get_traced_memory()[0]

    after(500)
    tracemalloc.start()
    try:
        (counts, size), (later_counts, later_size) = after(50), after(500)
    finally:
        tracemalloc.stop()
    assert session.count("native_runs")
    assert later_counts == counts
    assert later_size - size < 10_000


@pytest.mark.parametrize("index", ["i", "i + 1"])
def test_arguments_are_freed_when_the_call_ends(index):
    """Not even by a cycle may compiling keep a large array alive."""
    session = Session(Options(eager=True))
    session.execute(f"def fill(a):\n    for i in range(len(a)):\n        a[{index}] = 1")
    a = np.zeros(10)
    reference = weakref.ref(a)
    gc.disable()
    try:
        with contextlib.suppress(IndexError):
            session["fill"](a)
        del a
        assert reference() is None
    finally:
        gc.enable()


def test_temporary_arrays_are_freed_in_each_iteration():
    script = """
        for i in range(300):
            scratch = np.zeros(100_000)
            scratch[i] = i
            last = scratch[i]
        del scratch
    """
    session = native(script)
    tracemalloc.start()
    try:
        session.execute(script)
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_finalisers_run_when_they_do_in_python():
    partly_native("""
        class Noisy:
            def __init__(self, i):
                self.i = i
            def __del__(self):
                print("freed", self.i)
        Noisy = Noisy.__call__  # Capture stops at the class itself.
        def run():
            for i in range(5):
                held = Noisy(i)
                print("made", i)
            print("done")
        run()
    """)


@pytest.mark.parametrize("place", ["held", "box.held"])
def test_a_replaced_object_is_finalised_at_once(place):
    same(f"""
        class Mortal:
            def __del__(self):
                log.append(step)
        class Box:
            held = None
        log, box = [], Box()
        box.held = None
        for step in range(5):
            {place} = Mortal()
            log.append(-1)
        {place} = None
    """)


def test_old_copies_of_a_function_let_go_of_their_namespace():
    def namespace_of_a_copy():
        namespace = {"data": np.ones(3)}
        exec("def first(): return data[0]", namespace)
        namespace["first"] = jupyter_jit.jit(namespace["first"], eager=True)
        assert namespace["first"]() == 1.0
        return weakref.ref(namespace["data"])

    before = jupyter_jit.stats()["native_runs"]
    copies = [namespace_of_a_copy() for _ in range(probes._MOST_BOUND + 1)]
    gc.collect()
    assert jupyter_jit.stats()["native_runs"] == before + len(copies)
    assert copies[0]() is None


OBJECTS = """
import heapq
class Point:
    def __init__(self, x, tag):
        self.x, self.tag = x, tag
def shifted(points, by):
    for point in points:
        yield Point(point.x + by, point.tag)
def churn(table, rows, points, word, how):
    total = 0.0
    for i, row in enumerate(rows):
        heap, scratch = [(2.5, word)], [0.5] * 12
        heapq.heappush(heap, (row[0], word[1:] + "s"))
        table[word, i] = [row, heapq.heappop(heap), {word}]
        scratch[i * (20 if how == 1 else 1)] = sorted(row)[0]
        for point in shifted(points, scratch[0]):
            points[0].tag = point.tag
            total += point.x
        try:
            total += len(table[word, i + (how == 2)])
        except KeyError:
            total += table.pop(i if how == 2 and i else (word, i))[0][0]
        total += sorted([word, 1.5 if how == 3 and i else word])[0] == word
    return total
"""


def test_objects_stay_flat_over_many_calls(monkeypatch):
    """The calls take turns to end well, and to fail on an index, a key and a comparison."""
    monkeypatch.setattr(paying.Account, "is_overdrawn_by", lambda *_: False)
    session = Session(Options(eager=True))
    session.execute(OBJECTS)
    table, rows, word = {}, [[1.5, 1000.5], [3.5, 2.5]], "WORD".lower()
    points = [session["Point"](0.5, word), session["Point"](1.5, rows)]

    def after(calls):
        for call in range(calls):
            table.clear()
            with contextlib.suppress(LookupError, TypeError):
                session["churn"](table, rows, points, word, call % 4)
        gc.collect()
        watched = (table, rows, *rows, *rows[0], word, points, *points, session["Point"])
        return [sys.getrefcount(each) for each in watched], sys.getallocatedblocks()

    after(1000)
    (counts, blocks), runs = after(12), session.count("native_runs")
    later_counts, later_blocks = after(100_000)
    assert session.count("native_runs") - runs >= 100_000
    assert later_counts == counts
    assert later_blocks - blocks < 200
