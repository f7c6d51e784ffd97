"""Tells the user's functions from those of libraries, and which of those keep to themselves."""

import random
import sysconfig
import types
from pathlib import Path
from typing import Any

import numpy as np

from jupyter_jit import layouts
from jupyter_jit.capture import bars, generators

_SELF_CONTAINED = frozenset({"numpy", "scipy", "math", "cmath", "random", "_random", "time"})
_SELF_CONTAINED_BUILTINS = frozenset(
    {"abs", "all", "any", "bin", "chr", "divmod", "format", "hex", "len", "max", "min", "ord"}
    | {"pow", "repr", "round", "sorted", "sum"}
)
# These change an array's geometry, NumPy's error handling, or run callbacks that were stored.
MEDDLING = frozenset({"resize", "setflags", "seterr", "seterrcall", "sleep", "__setstate__"})

# Whatever reads its caller's frame needs a real one, with every variable in place.
FRAME_READERS = frozenset(
    {"locals", "globals", "vars", "dir", "eval", "exec", "super", "breakpoint", "set_trace"}
    | {"query", "evaluate", "_getframe", "currentframe", "print_stack", "extract_stack", "warn"}
)

_PLAIN_CALLABLES = (types.BuiltinFunctionType, types.FunctionType, type(np.sum))
_INSTALLED = (sysconfig.get_path(name) for name in ("stdlib", "purelib"))
_RECIPES = map(str, Path(__file__).parent.glob("*/recipes.py"))
_AUTODIFF = str(Path(__file__).parents[1] / "autodiff")
_LIBRARY_FOLDERS = ("<frozen", *_INSTALLED, *layouts.__path__, *_RECIPES, _AUTODIFF)


def is_self_contained(function: Any) -> bool:
    """Whether a call with numbers and arrays can neither see nor change the user's variables."""
    cls = type(function)
    if cls is np.ufunc:
        return not function.__name__.endswith("(vectorized)")
    if cls is not types.MethodType and cls not in _PLAIN_CALLABLES:
        return False
    if bars.is_quiet_method(function):
        return True
    owner = getattr(function, "__self__", None)
    if type(owner) is random.Random and not generators.is_unchanged(owner):
        return False
    is_method = owner is not None and type(owner) is not types.ModuleType
    module = type(owner).__module__ if is_method else function.__module__
    if module == "builtins":
        return not is_method and function.__name__ in _SELF_CONTAINED_BUILTINS
    library = str(module).partition(".")[0]
    # SciPy's objects hold the user's callbacks, as a solver holds its right-hand side.
    stateful = is_method and library == "scipy"
    return library in _SELF_CONTAINED and not stateful and function.__name__ not in MEDDLING


def is_library_file(file: str) -> bool:
    return file.startswith(_LIBRARY_FOLDERS)
