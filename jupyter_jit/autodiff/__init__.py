"""Derivatives of functions as their users wrote them, by transforming the IR.

`capturing` takes a call whole, and `closing`, `lists` and `merging` make of that one of the
`programs` that have no effects. `activity` says what in it has a derivative, and `slopes` and
`products` what that is. `tangents` is forward mode. `adjoints` is reverse mode, with `shadows` for
arrays and `tapes` for the values that it needs, which `segments` and `replays` keep few. `order`
and `separating` make its loops fit for vectors and threads. `variants` compiles all that, and
`running` runs it.
"""

from jupyter_jit.autodiff.api import grad, jvp, value_and_grad
from jupyter_jit.autodiff.errors import GradientError
from jupyter_jit.capture.detaching import stop_gradient, stop_gradient_during

__all__ = [
    "GradientError",
    "grad",
    "jvp",
    "stop_gradient",
    "stop_gradient_during",
    "value_and_grad",
]
