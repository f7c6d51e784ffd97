"""Compiled functions among threads, forks and pickles."""

import contextlib
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import jupyter_jit
from jupyter_jit.backends.cpu import engine
from jupyter_jit.runtime import Options, Unit, linking
from tests.runtime.harness import Session

ROWS = """
def rows(n, k):
    out = np.zeros(n)
    for i in range(n):
        for j in range(400):
            out[i] += math.sqrt(i + j * k)
    return out
"""


def compiled_and_plain():
    sessions = Session(Options(eager=True, threads=2)), Session()
    for session in sessions:
        session.execute(ROWS)
    return [session["rows"] for session in sessions]


@jupyter_jit.jit(eager=True)
def cube_sum(n):
    total = 0
    for i in range(n):
        total += i**3
    return total


def test_many_threads_compile_and_call_at_once():
    compiled, plain = compiled_and_plain()
    factors = [1, 2.5, np.float32(3), 4]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(compiled, [600] * 40, factors * 10))
    expected = [plain(600, k).tobytes() for k in factors]
    assert [result.tobytes() for result in results] == expected * 10
    function = jupyter_jit.explain(compiled).regions[0]
    assert len(function.variants) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_runs_and_compiles():
    compiled, plain = compiled_and_plain()
    compiled(2000, 1)

    def child():
        before = jupyter_jit.stats()["native_runs"]
        assert all((compiled(600, k) == plain(600, k)).all() for k in (1, 0.5))
        assert jupyter_jit.stats()["native_runs"] == before + 2

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_pickle_finds_a_decorated_function_by_name():
    assert pickle.loads(pickle.dumps(cube_sum)) is cube_sum


def test_cloudpickle_sends_a_function_to_another_process():
    cloudpickle = pytest.importorskip("cloudpickle")
    compiled, plain = compiled_and_plain()
    compiled(5, 1)
    program = (
        "import pickle, sys, jupyter_jit\n"
        "print(pickle.load(sys.stdin.buffer)(5, 1).tolist(), jupyter_jit.stats()['native_runs'])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        input=cloudpickle.dumps(compiled),
        cwd=Path(jupyter_jit.__file__).parents[1],
    )
    assert output.decode().strip() == f"{plain(5, 1).tolist()} 1"


def test_code_that_was_compiled_for_one_thread_gets_more_later():
    script = f"""
import math, threading, jupyter_jit, numpy as np
{ROWS}
for threads in 1, 3:
    jupyter_jit.jit(rows, eager=True, threads=threads)(50, 1)
    print(sum(each.name == "jupyter-jit helper" for each in threading.enumerate()))
"""
    root = Path(jupyter_jit.__file__).parents[1]
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True)
    assert printed.split() == ["0", "2"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_compiles_can_compile(monkeypatch):
    compiled, plain = compiled_and_plain()
    inside, parent, parsed = threading.Event(), os.getpid(), engine._parsed

    @contextlib.contextmanager
    def slowly(source):
        with parsed(source) as module:
            inside.set()
            time.sleep(0.3 * (os.getpid() == parent))
            yield module

    def child():
        before = jupyter_jit.stats()["native_runs"]
        assert (compiled(60, 0.5) == plain(60, 0.5)).all()
        assert jupyter_jit.stats()["native_runs"] == before + 1

    monkeypatch.setattr(engine, "_parsed", slowly)
    monkeypatch.setattr(linking, "_executables", {})
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(compiled, 60, 1)
        assert inside.wait(120)
        process.start()
    process.join(120)
    assert process.exitcode == 0
    assert (result.result() == plain(60, 1)).all()


@pytest.mark.parametrize(
    ("numba", "openmp", "threads"),
    [
        ("", "", 6),
        ("3", "", 3),
        ("", "1", 1),
        ("", "4,2", 4),
        ("3", "1", 3),
        ("64", "", 6),
        ("0", "many", 6),
    ],
)
def test_threads_keep_to_the_affinity_and_the_environment(numba, openmp, threads, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(6)), raising=False)
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert Unit("cell", Options()).threads == threads
    assert Unit("cell", Options(threads=8)).threads == 8
