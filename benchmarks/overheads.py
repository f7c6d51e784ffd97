"""What the compiler itself costs: compiling, calling, loading, and stopping on an interrupt."""

import _thread
import inspect
import threading
import time
import timeit
from statistics import median

import numpy as np

from benchmarks import growth
from benchmarks.processes import fresh, shell

REPEATS, BATCHES = 5, 100


def shallow_water(h, u, v, depth, steps, dt, dx):
    ny, nx = h.shape
    g, drag = 9.81, 0.01
    highest = 0.0
    for step in range(steps):
        for i in range(1, ny - 1):
            for j in range(1, nx - 1):
                slope_x = (h[i, j + 1] - h[i, j]) / dx
                slope_y = (h[i + 1, j] - h[i, j]) / dx
                u[i, j] -= dt * (g * slope_x + drag * u[i, j])
                v[i, j] -= dt * (g * slope_y + drag * v[i, j])
        for i in range(1, ny - 1):
            for j in range(1, nx - 1):
                if depth[i, j] > 0:
                    flow_x = u[i, j] - u[i, j - 1]
                    flow_y = v[i, j] - v[i - 1, j]
                    h[i, j] -= dt * depth[i, j] * (flow_x + flow_y) / dx
                else:
                    h[i, j] = 0.0
        for i in range(ny):
            h[i, 0] = h[i, 1]
            h[i, nx - 1] = h[i, nx - 2]
        if step % 10 == 0:
            energy = 0.0
            for i in range(ny):
                for j in range(nx):
                    energy += 0.5 * g * h[i, j] ** 2
                    if abs(h[i, j]) > highest:
                        highest = abs(h[i, j])
    return highest, energy


def first_compilation():
    """From running the cell to the end of a tiny first call, as a process's first compilation."""
    import jupyter_jit

    ipython = shell()
    ipython.run_line_magic("load_ext", "jupyter_jit")
    before = jupyter_jit.stats()
    arrays = [np.ones((8, 8)) for _ in range(4)]
    start = time.perf_counter()
    ipython.run_cell(f"%%jit --eager\n{inspect.getsource(shallow_water)}").raise_error()
    ipython.user_ns["shallow_water"](*arrays, 1, 0.01, 1.0)
    seconds = time.perf_counter() - start
    assert jupyter_jit.stats()["native_runs"] == before["native_runs"] + 1
    return seconds


def total(a, scale):
    result = 0.0
    for i in range(len(a)):
        result += scale * a[i]
    return result


def empty(a, scale):
    pass


def call_overhead():
    import jupyter_jit

    compiled, a, calls = jupyter_jit.jit(total, eager=True), np.ones(1), 5000
    ours, theirs = (
        min(timeit.repeat(lambda: function(a, 2.0), number=calls, repeat=BATCHES)) / calls
        for function in (compiled, empty)
    )
    assert jupyter_jit.stats()["native_runs"] == calls * BATCHES
    return ours - theirs


def load_extension():
    ipython = shell()
    start = time.perf_counter()
    ipython.run_line_magic("load_ext", "jupyter_jit")
    return time.perf_counter() - start


ENDLESS = {
    "serial": "for i in range(10**15):\n    visits[0] += 1\n",
    "parallel": (
        "for i in range(len(visits)):\n"
        "    x = 0.5\n"
        "    for k in range(10**10 if i > 500 else 10):\n"
        "        x = 3.9 * x * (1 - x)\n"
        "    visits[i] = x > 0\n"
    ),
}


def interrupt(kind):
    """Returns how long the cell took to stop, once its variables are seen to agree."""
    import jupyter_jit

    ipython, sent = shell(), []
    ipython.showtraceback = lambda *arguments, **options: None
    ipython.run_line_magic("load_ext", "jupyter_jit")
    visits = ipython.user_ns["visits"] = np.zeros(1000, dtype=np.int64)

    def press_stop():
        sent.append(time.perf_counter())
        _thread.interrupt_main()

    threading.Timer(1.5, press_stop).start()
    outcome = ipython.run_cell(f"%%jit --eager\n{ENDLESS[kind]}")
    seconds = time.perf_counter() - sent[0]
    assert isinstance(outcome.error_in_exec, KeyboardInterrupt)
    assert jupyter_jit.stats()["native_runs"]
    assert visits.sum() - ipython.user_ns["i"] in (0, 1)
    return seconds


def main():
    def typical(function, *arguments):
        return median(fresh(function, *arguments) for _ in range(REPEATS))

    rows = [
        ("compile a 30-line loop nest", typical(first_compilation), 0.4, "s"),
        ("call, over an empty Python function", typical(call_overhead) * 1e6, 3, "µs"),
        ("%load_ext jupyter_jit", typical(load_extension), 2, "s"),
        *((f"interrupt a {kind} loop", typical(interrupt, kind), 0.2, "s") for kind in ENDLESS),
    ]
    print(f"{f'median of {REPEATS} processes':38}{'measured':>12}{'target':>12}")
    for name, measured, target, unit in rows:
        print(f"{name:38}{measured:9.3f} {unit:2}{target:9.1f} {unit}")
    print()
    growth.main()
