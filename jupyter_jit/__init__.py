"""A just-in-time compiler for notebook cells: the same answer as Python, at native speed.

In IPython, run `%load_ext jupyter_jit` and put `%%jit` on a cell's first line. Elsewhere, decorate
a function with `jit`.

The names in `__all__` are the whole public interface. All submodules are private.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from jupyter_jit.autodiff import (
        GradientError,
        grad,
        jvp,
        stop_gradient,
        stop_gradient_during,
        value_and_grad,
    )
    from jupyter_jit.layouts import Mesh, block_local, layout, mesh_local, read_only
    from jupyter_jit.runtime import StrictError, explain, jit, stats

__all__ = [
    "GradientError",
    "Mesh",
    "StrictError",
    "block_local",
    "explain",
    "grad",
    "jit",
    "jvp",
    "layout",
    "load_ipython_extension",
    "mesh_local",
    "read_only",
    "stats",
    "stop_gradient",
    "stop_gradient_during",
    "unload_ipython_extension",
    "value_and_grad",
]

_HOMES = {
    "autodiff": (
        "GradientError",
        "grad",
        "jvp",
        "stop_gradient",
        "stop_gradient_during",
        "value_and_grad",
    ),
    "layouts": ("Mesh", "block_local", "layout", "mesh_local", "read_only"),
}


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Adds `%%jit` and `%jit_explain` to the shell. `%load_ext jupyter_jit` calls this."""
    from jupyter_jit import notebook

    notebook.load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    """Removes the magics. Functions that were defined under `%%jit` keep working."""
    from jupyter_jit import notebook

    notebook.unload(shell)


def __getattr__(name: str) -> object:
    # Lazy, so that importing one submodule does not import the whole compiler.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    package = next((home for home, names in _HOMES.items() if name in names), "runtime")
    module = import_module(f"{__name__}.{package}")
    # All at once, since capture finds `stop_gradient` only if it is here before it has been used.
    globals().update({each: getattr(module, each) for each in _HOMES.get(package, [name])})
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
