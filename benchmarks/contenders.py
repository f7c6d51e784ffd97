"""One kernel under NumPy, Numba, JAX or us. Each of these lives in a process of its own."""

import math
import time

import numpy as np

from benchmarks import checks, kernels, memory
from benchmarks.processes import best_within, explanation, go_quiet, shell


class Contender:
    """Its `forms` are functions of the kernel's inputs, of which the fastest counts."""

    def __init__(self, name):
        self.name, self.module = name, kernels.load(name)
        self.forms = self.candidates()
        self.resize(1)
        self.prepare()

    def candidates(self):
        raise NotImplementedError

    def resize(self, scale):
        self.inputs = self.module.inputs(scale)
        self.results = {}

    def prepare(self):
        """Runs while the other contenders do the same."""
        for form in self.forms:
            self.time(form)

    def copy(self, array):
        return array.copy()

    def arguments(self):
        return [self.copy(each) if isinstance(each, np.ndarray) else each for each in self.inputs]

    def time(self, form, arguments=None):
        self.results.pop(form, None)
        arguments = arguments or self.arguments()
        start = time.perf_counter()
        self.results[form] = form(*arguments)
        return time.perf_counter() - start

    def best(self, seconds):
        best = math.inf
        for form in self.forms:
            best = min(best, best_within(seconds, lambda: self.time(form)))
            go_quiet()  # BLAS's threads would spin against the next form's
        return best

    def answers(self):
        """Returns what each form's last pass gave."""
        return list(self.results.values())

    def peak(self):
        """Returns the bytes of the inputs and of all that a call adds to them, if that is known."""
        self.results.clear()
        (form,), arguments = self.forms, self.arguments()
        added = memory.growth(lambda: self.time(form, arguments))
        return None if added is None else _bytes(arguments) + added

    def traffic(self):
        """Returns the bytes that a memory-bound kernel must move, and those that it works on."""
        moved = self.module.traffic(*self.inputs) if hasattr(self.module, "traffic") else None
        return moved, _bytes(self.inputs)


def _bytes(values):
    return sum(each.nbytes for each in values if isinstance(each, np.ndarray))


class NumPy(Contender):
    def candidates(self):
        return [kernels.define(self.module, shell(), magic="")]


class Numba(Contender):
    def candidates(self):
        return self.module.NUMBA


class Jax(Contender):
    def candidates(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        return [
            lambda *arguments, form=form: jax.block_until_ready(form(*arguments))
            for form in self.module.jax_forms()
        ]

    def copy(self, array):
        import jax.numpy as jnp

        return jnp.array(array).block_until_ready()

    def answers(self):
        import jax

        return jax.device_get(super().answers())


class Ours(Contender):
    """The NumPy form in a `%%jit` cell, with default options."""

    MOST_WARMING_CALLS = 8

    def candidates(self):
        self.ipython = shell()
        self.ipython.run_line_magic("load_ext", "jupyter_jit")
        return [kernels.define(self.module, self.ipython, "%%jit")]

    def prepare(self):
        """We choose what to compile by the clock, so `warm` waits for a quiet machine."""

    def time(self, form, arguments=None):
        from jupyter_jit import stats

        before, seconds, after = stats(), super().time(form, arguments), stats()
        self.rose = {name: after[name] - before[name] for name in after}
        return seconds

    def warm(self):
        """Calls until native code runs and nothing more is compiled, as a user's loop would."""
        for _ in range(self.MOST_WARMING_CALLS):
            self.time(*self.forms)
            if self.was_native() and not self.rose["compilations"]:
                return

    def was_native(self):
        return self.rose["native_runs"] > 0

    def answers(self):
        checks.assert_no_internal_errors(self.name)
        return super().answers()

    def peak(self):
        peak = super().peak()
        if self.rose["compilations"]:  # the compiler's own memory is not the kernel's
            self.warm()
            return super().peak()
        return peak

    def explain(self, line):
        return explanation(self.ipython, line)
