"""Keeps what a run does to the process from the user: output, figures and random streams."""

import gc
import io
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from types import FunctionType
from typing import Any

import numpy as np

from jupyter_jit import cpython

RandomState = tuple[Any, Any]

# It has pyplot's list of figures, and is imported along with pyplot.
_FIGURES = "matplotlib._pylab_helpers"


def random_state() -> RandomState:
    return random.getstate(), np.random.get_state(legacy=False)


@contextmanager
def isolated(state: RandomState) -> Iterator[io.StringIO]:
    """Gives what is printed meanwhile. Afterwards the random streams are in `state`."""
    with (
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()),
        warnings.catch_warnings(),
        np.errstate(),
        _own_figures(),
    ):
        try:
            yield output
        finally:
            random.setstate(state[0])
            np.random.set_state(state[1])


@contextmanager
def _own_figures() -> Iterator[None]:
    """Hides the user's figures from pyplot, and closes those that are made meanwhile."""
    hidden = {}
    if helpers := sys.modules.get(_FIGURES):
        hidden = helpers.Gcf.figs.copy()
        helpers.Gcf.figs.clear()
    try:
        yield
    finally:
        if helpers := sys.modules.get(_FIGURES):
            helpers.Gcf.destroy_all()
            helpers.Gcf.figs.update(hidden)


@contextmanager
def unpatched() -> Iterator[None]:
    """Gives every function its original code. Even a closed gate would slow a loop down."""
    with ExitStack() as undo:
        for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
            code, original = function.__code__, cpython.original(function.__code__)
            # The copy that finishes an inlined call has a free variable more, and is never called.
            if original is not code and original.co_freevars == code.co_freevars:
                undo.callback(setattr, function, "__code__", code)
                function.__code__ = original
        yield
