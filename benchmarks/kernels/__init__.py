"""Kernels in the families that NPBench covers, each as NumPy users write it and as its peers would.

A kernel's module defines:

- `inputs(scale)`: seeded arguments. NumPy takes 20 to 100 ms at scale 1, and scale 10 has ten
  times the data and as many steps.
- `kernel`: the NumPy form, which is also the one that we compile. It may change its arguments.
- `NUMBA` and `jax_forms()`: each peer's candidates, of which the fastest counts. They may reorder
  loops, change layouts and use BLAS, but none swaps the algorithm for a LAPACK routine, which
  NumPy's user could call just as well.
- `traffic(*inputs)`, if memory bounds it: the bytes that it must move, taking one step at a time.
"""

import importlib
import inspect
import pkgutil

NAMES = sorted(module.name for module in pkgutil.iter_modules(__path__))


def load(name):
    return importlib.import_module(f"{__name__}.{name}")


def functions_of(module):
    """Returns the NumPy form and its helpers, in the order of the source."""
    functions = [module.kernel]
    for function in functions:
        values = (getattr(module, name, None) for name in function.__code__.co_names)
        functions += [x for x in values if inspect.isfunction(x) and x not in functions]
    return sorted(functions, key=lambda function: function.__code__.co_firstlineno)


def define(module, ipython, magic):
    """Runs a cell that holds the NumPy form and its helpers under the magic, and returns it."""
    functions = functions_of(module)
    for name in (name for function in functions for name in function.__code__.co_names):
        if (value := getattr(module, name, None)) is not None and not inspect.isfunction(value):
            ipython.user_ns[name] = value
    ipython.run_cell("\n".join([magic, *map(inspect.getsource, functions)])).raise_error()
    return ipython.user_ns["kernel"]
