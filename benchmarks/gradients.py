"""Gradients beside the compiled function and `jax.jit(jax.grad(...))`, and their memory."""

import timeit
from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks import checks, memory, processes, tables
from benchmarks.fitting import NAMES, PROBLEMS

__all__ = ["NAMES", "main"]

_ROUNDS, _SECONDS = 5, 0.2
_STEPS = (625, 2500, 10_000)


class _Timed:
    def result(self):
        return self.call()

    def best(self, seconds):
        return processes.best_within(seconds, lambda: timeit.timeit(self.call, number=1))


class _Ours(_Timed):
    def __init__(self, name, is_gradient, **sizes):
        import jupyter_jit as jj

        problem = PROBLEMS[name]
        function = jj.grad(problem.loss) if is_gradient else jj.jit(problem.loss, strict=True)
        self.call = partial(function, *problem.inputs(**sizes))
        self.first = timeit.timeit(self.call, number=1)
        checks.assert_no_internal_errors(name)

    def first_call(self):
        return self.first

    def peak(self):
        return memory.growth(self.call)


class _Jax(_Timed):
    def __init__(self, name):
        import jax

        jax.config.update("jax_enable_x64", True)
        problem = PROBLEMS[name]
        inputs = problem.inputs()
        fixed = [n for n, each in enumerate(inputs) if isinstance(each, int)]
        inputs = [x if n in fixed else jax.device_put(x) for n, x in enumerate(inputs)]
        gradient = jax.jit(jax.grad(problem.in_jax), static_argnums=fixed)
        self.call = lambda: jax.block_until_ready(gradient(*inputs))
        self.call()

    def result(self):
        import jax

        return jax.tree.map(np.asarray, self.call())


def _measure(name, with_jax):
    """Returns milliseconds and ratios. Gradients are compared before anything is timed."""
    makers = {"function": (_Ours, name, False), "gradient": (_Ours, name, True)}
    makers |= {"jax": (_Jax, name)} if with_jax else {}
    with ExitStack() as stack:
        remotes = {}
        for key, maker in makers.items():
            remotes[key] = stack.enter_context(processes.Remote(*maker))
            remotes[key].wait()
        if with_jax:
            checks.assert_agrees(*(remotes[x].call("result") for x in ("gradient", "jax")), name)
        best = processes.take_turns(remotes, _ROUNDS, _SECONDS)
        first = remotes["gradient"].call("first_call")
    function, gradient, jax = best["function"], best["gradient"], best.get("jax")
    times = first, 1000 * function, 1000 * gradient, jax and 1000 * jax
    return *times, gradient / function, jax and jax / gradient


def _peak(name, steps):
    return _Ours(name, True, steps=steps).peak()


def main(names, options):
    headings = ["First call, s", "Function, ms", "Gradient, ms", "JAX, ms", "Cost", "× JAX"]
    table, rows = tables.Table("Gradients", 18, headings), []
    for name in names:
        rows.append(_measure(name, "JAX" in options.peers))
        table.row(name, *rows[-1])
    table.row("Geometric mean", *[None] * 4, *map(tables.summary, [*zip(*rows)][4:]))

    if in_time := [name for name in names if PROBLEMS[name].has_long_tapes]:
        print()
        table = tables.Table("Memory, MB", 18, [*(f"{n:,} steps" for n in _STEPS), "Exponent"])
        for name in in_time:
            peaks = [processes.fresh(_peak, name, steps) for steps in _STEPS]
            if all(peaks):
                exponent = np.log(peaks[-1] / peaks[0]) / np.log(_STEPS[-1] / _STEPS[0])
                table.row(name, *(peak / 1e6 for peak in peaks), exponent)
