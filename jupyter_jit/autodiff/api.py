"""`grad`, `value_and_grad` and `jvp`, which are called as JAX's are."""

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

import numpy as np

from jupyter_jit import cpython
from jupyter_jit.autodiff import trees
from jupyter_jit.autodiff.errors import GradientError
from jupyter_jit.autodiff.running import differentiate
from jupyter_jit.autodiff.transforms import Gradient, Tangent, Transform, varying
from jupyter_jit.capture.forms import LONGEST_TUPLE
from jupyter_jit.ir.types import array_type
from jupyter_jit.layouts import Field
from jupyter_jit.layouts.meshes import Attribute
from jupyter_jit.runtime import Options, Unit
from jupyter_jit.runtime.api import decorate, unit_of

_FLOATS = (float, np.float16, np.float32, np.float64)
_REMEDIES: dict[type, str] = {
    int: ": write 2.0 for 2",
    dict: f", with over {LONGEST_TUPLE} keys or one that is no string",
    **dict.fromkeys((list, tuple), ": use `np.array`"),
}


def grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Returns a function that gives the gradient of `fun`, which must return a float.

    The gradient is by the positional argument `argnums`, and has its structure. For several, it is
    a tuple. With `has_aux`, `fun` returns `(value, aux)`, and the function `(gradient, aux)`.
    It changes none of its arguments, even if `fun` does.
    """
    return _Derivative(fun, Gradient(_argnums(argnums), bool(has_aux), with_value=False))


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """As `grad`, but the function returns `(what fun returns, gradient)`."""
    return _Derivative(fun, Gradient(_argnums(argnums), bool(has_aux), with_value=True))


def jvp(
    fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Returns `fun(*primals)`, and how fast that changes as they move in the direction `tangents`.

    With `has_aux`, `fun` returns `(value, aux)`, and `aux` comes third.
    """
    __tracebackhide__ = True
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError(
            "jvp takes its primals and its tangents as tuples, such as `(x,)` and `(v,)`"
        )
    derivative = _Derivative(fun, Tangent(bool(has_aux)))
    args = derivative.admitted(tuple(primals))
    result: tuple[Any, ...] = derivative.run(args, {}, _matched(args, tuple(tangents), "tangents"))
    return result


def _argnums(argnums: Any) -> int | tuple[int, ...]:
    try:
        if isinstance(argnums, tuple | list):
            return tuple(map(operator.index, argnums))
        return operator.index(argnums)
    except TypeError:
        raise TypeError(f"argnums is an int or a tuple of ints, not {argnums!r}") from None


class _Derivative:
    """A derivative of a derivative is one more transform of the same function."""

    def __init__(self, function: Any, transform: Transform) -> None:
        if not callable(function):
            raise TypeError(f"only a function has a derivative, not {type(function).__name__!r}")
        if not cpython.SUPPORTED:
            raise GradientError("derivatives need CPython 3.11 to 3.14, with the GIL")
        functools.update_wrapper(self, function, updated=())
        del self.__wrapped__  # type: ignore[attr-defined]
        transforms: tuple[Transform, ...] = (transform,)
        if isinstance(function, _Derivative):
            function, transforms = function._function, (*function._transforms, transform)
        self._function: Any = function
        self._transforms = transforms
        # A function from a `%%jit` cell or from `jit` has its derivative run with its options.
        self._unit: Unit = unit_of(getattr(function, "__func__", function)) or _plain()

    def run(
        self, args: tuple[Any, ...], keywords: dict[str, Any], tangents: Sequence[Any] = ()
    ) -> Any:
        __tracebackhide__ = True
        return differentiate(self._function, self._transforms, self._unit, args, keywords, tangents)

    def admitted(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(args) > LONGEST_TUPLE:
            raise TypeError(f"a derivative takes at most {LONGEST_TUPLE} positional arguments")
        chosen = varying(self._transforms, len(args))
        return tuple(_admit(x, f"argument {n}") if n in chosen else x for n, x in enumerate(args))

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self.run(self.admitted(args), keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<derivative of {self._function!r}>"


@decorate.register
def _with_options(derivative: _Derivative, options: Options) -> _Derivative:
    changed = copy.copy(derivative)
    changed._unit = Unit("a derivative", options)
    return changed


@functools.cache
def _plain() -> Unit:
    return Unit("a derivative", Options())


def _admit(value: Any, name: str) -> Any:
    """Returns an argument as capture takes it, unless there is no derivative by such a one."""
    cls = type(value)
    items = trees.branches(value)
    has_names = cls is not dict or all(type(key) is str for key in value)
    if items is not None and len(items) <= LONGEST_TUPLE and has_names:
        return trees.like(value, (_admit(x, f"{name}[{key!r}]") for key, x in items.items()))
    if cls is np.ndarray and value.dtype.type in _FLOATS:
        # The order of the axes is not plain in what `broadcast_to` and its kin give.
        is_fit = array_type(value) and (value.flags.writeable or value.flags.forc)
        return value if is_fit else np.array(value, value.dtype.type)[()]
    if cls in _FLOATS or (cls is Attribute and value.dtype.type in _FLOATS):
        return value
    if cls is Field and value.dtype.kind == "f" and not value._format.bits:
        # A new object, or capture would take it for any other name of the field that is fixed.
        return Field(value._tree, value._number, value._access)
    what = (
        f"{cls.__name__} of {value.dtype}"
        if isinstance(value, np.ndarray | Field | Attribute)
        else cls.__name__
    )
    raise TypeError(
        f"a derivative is by floats, arrays, attributes or unquantised fields of them, and tuples "
        f"or dictionaries of up to {LONGEST_TUPLE} of those, "
        f"but {name} is of type {what}{_REMEDIES.get(cls, '')}"
    )


def _matched(primal: Any, tangent: Any, name: str) -> list[Any]:
    """Returns a tangent's leaves, in the order of its primal's."""
    if (items := trees.branches(primal)) is not None:
        if (others := trees.branches(tangent)) is None or others.keys() != items.keys():
            what = f"dictionary of {[*items]}" if type(primal) is dict else f"tuple of {len(items)}"
            raise TypeError(f"{name} must be a {what}, like its primal")
        return [x for key in items for x in _matched(items[key], others[key], f"{name}[{key!r}]")]
    if isinstance(primal, Field):
        kind = primal._tree.geometry.literal, primal._format
        if type(tangent) is not Field or (tangent._tree.geometry.literal, tangent._format) != kind:
            raise TypeError(f"{name} must be a field with the layout and the dtype of its primal")
    elif isinstance(primal, Attribute):
        place = primal._topology, primal._kind, primal.shape, "f"
        if type(tangent) is not Attribute or place != (
            (tangent._topology, tangent._kind, tangent.shape, tangent.dtype.kind)
        ):
            raise TypeError(f"{name} must be an attribute of {primal._holds()} of the same mesh")
    elif np.asarray(tangent).dtype.kind not in "iuf":
        raise TypeError(f"{name} must be of real numbers, not {np.asarray(tangent).dtype}")
    elif np.shape(tangent) != np.shape(primal):
        raise ValueError(f"{name} has the shape {np.shape(tangent)}, not {np.shape(primal)}")
    return [tangent]
