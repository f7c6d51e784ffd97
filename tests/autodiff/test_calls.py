"""The calling conventions, what a call leaves alone, and its errors."""

import functools
import math
import pickle
import warnings
from typing import NamedTuple

import numpy as np
import pytest
from scipy import special

import jupyter_jit as jj
from tests.autodiff.checking import agrees, function_of

pytestmark = pytest.mark.usefixtures("evaluated")

X = np.linspace(0.5, 2, 20)
history, scratch, calls = [], np.ones(20), 0


def model(x, params, scale=1.0, *, power=2):
    a, (b, c) = params
    return scale * np.sum(a * x**power + b * c)


def test_a_gradient_has_the_structure_and_the_types_of_its_argument():
    params = np.float32(2), (X.astype(np.float32), 3.0)
    by_x, (by_a, (by_b, by_c)) = jj.grad(model, (0, -2))(X, params, 0.5, power=3)
    np.testing.assert_allclose(by_x, 3 * X**2)
    assert (type(by_a), by_b.dtype, type(by_c)) == (np.float32, np.float32, float)
    np.testing.assert_allclose([by_a, *by_b, by_c], [sum(X**3) / 2, *[1.5] * 20, 12.5], 1e-6)


def test_a_gradient_by_a_named_tuple_is_one():
    def f(model, fixed):
        layer, power = model
        return layer.output(fixed.weights) ** 2 * power + layer.bias * fixed.bias

    for _ in range(2):  # as when the cell that defines the class is run again

        class Layer(NamedTuple):
            weights: np.ndarray
            bias: float

            def output(self, x):
                return self.weights @ x + self.bias

        by_layer, by_power = jj.grad(f)((Layer(X, 1.0), 0.5), Layer(0 * X + 1, 3))
        y = X.sum() + 1
        assert type(by_layer) is Layer
        assert (*by_layer.weights, by_layer.bias, by_power) == pytest.approx(
            [*[y] * 20, y + 3, y * y]
        )
    _, product = jj.jvp(jj.grad(lambda p: p.output(X) ** 2), (Layer(X, 1.0),), ((0 * X, 1.0),))
    assert (*product.weights, product.bias) == pytest.approx([*2 * X, 2])


def test_a_gradient_by_a_dictionary_is_one_and_more_may_be_returned_in_one():
    def f(params):
        (weights, bias), scale = params["layer"], params["lambda"]
        y = model(x=weights, params=(scale, (bias, 1.0)))
        return y, {"last step": {"twice": 2 * weights}, "ends": [bias, scale], "name": "fit"}

    params = {"layer": (X, 1.0), "lambda": 3.0}
    gradient, aux = jj.grad(f, has_aux=True)(params)
    np.testing.assert_equal(aux, f(params)[1])
    assert list(gradient) == ["layer", "lambda"]
    found = *gradient["layer"][0], gradient["layer"][1], gradient["lambda"]
    assert found == pytest.approx([*6 * X, 20, X @ X])
    _, tangent, _ = jj.jvp(f, (params,), ({"lambda": 1.0, "layer": (0 * X, 2.0)},), has_aux=True)
    assert tangent == pytest.approx(X @ X + 40)


def test_a_function_that_is_meant_to_return_from_within_its_loop():
    def f(x, level):
        for v in x:
            if v > level:
                return v * v

    assert jj.grad(f)(X, 1.99)[-1] == 4
    with pytest.raises(jj.GradientError, match="has returned None"):
        jj.grad(f)(X, 2.0)


def test_an_argument_that_cannot_be_written():
    assert list(jj.grad(lambda x: np.sum(x * x))(np.broadcast_to(2.0, (2,)))) == [4, 4]
    with pytest.raises(ValueError, match="read-only"):
        jj.grad(function_of("def f(x): x[0] = 1; return x[1]"))(np.frombuffer(bytes(16)))


@pytest.mark.parametrize("x", [np.asfortranarray(np.outer(X, X)), np.outer(X, X)[::2, 1:], X[None]])
def test_an_argument_may_have_any_strides(x):
    def f(x):
        for _ in range(3):
            x = x * x[:, ::-1] / 4
            x[0] += x[-1]
        return x.sum()

    agrees(f, x)


def test_more_may_be_returned_beside_the_value():
    def f(x):
        return x @ x, (2 * x, len(x), None)

    gradient, (doubled, count, nothing) = jj.grad(f, has_aux=True)(X)
    (value, _), again = jj.value_and_grad(f, has_aux=True)(X)
    _, tangent, aux = jj.jvp(f, [X], [X], has_aux=True)
    np.testing.assert_array_equal([gradient, doubled, again, aux[0]], [2 * X] * 4)
    assert (value, tangent, count, nothing) == pytest.approx((X @ X, 2 * X @ X, 20, None))


def test_jvp_takes_any_result():
    def f(x, a):
        return np.array([a, a * a]), (np.sin(x), 1.0), x

    _, (small, (sines, constant), same) = jj.jvp(f, (X, 3.0), (np.arange(20), 1))
    assert (list(small), constant, list(same)) == ([1, 6], 0, list(range(20)))
    np.testing.assert_allclose(sines, np.cos(X) * np.arange(20))


def test_derivatives_of_gradients(short_segments):
    def f(x):
        for _ in range(9):
            x[1:] += 0.1 * np.sin(x[:-1] * x[1:])
        return x @ x

    gradient, v = jj.grad(f), np.cos(X * 9)
    first, product = jj.jvp(gradient, (X,), (v,))
    np.testing.assert_allclose(first, gradient(X))
    np.testing.assert_allclose(
        product, (gradient(X + 1e-6 * v) - gradient(X - 1e-6 * v)) / 2e-6, 1e-6
    )

    def g(a):
        y = 1.0
        for _ in range(5):
            y *= a
        return y

    assert jj.grad(jj.grad(jj.grad(g)))(2.0) == 5 * 4 * 3 * 2**2


def test_methods_partials_and_closures_see_their_latest_values():
    class Spring:
        def energy(self, x):
            return self.stiffness * x**2 / 2

        force = jj.grad(energy, 1)

    spring = Spring()
    forms = spring.force, jj.grad(spring.energy), jj.grad(lambda x: spring.energy(x))
    for spring.stiffness in (2.0, 5.0):
        assert [form(3.0) for form in forms] == [3 * spring.stiffness] * 3
    assert jj.grad(functools.partial(model, params=(2.0, (0.0, 0.0))))(X) == pytest.approx(4 * X)
    assert jj.grad(math.sin)(np.array(0.0)) == 1.0
    assert pickle.loads(pickle.dumps(jj.grad(model)))(X, (1.0, (0.0, 0.0))) == pytest.approx(2 * X)


def test_nothing_that_the_function_changes_is_changed():
    def f(x, work):
        global calls
        calls += 1
        x *= x
        work += x
        scratch[:] *= work
        return scratch.sum()

    x, work = X.copy(), np.ones(20)
    for _ in range(2):
        assert jj.grad(f)(x, work) == pytest.approx(2 * X)
    assert (list(x), list(work), list(scratch), calls) == (list(X), [1] * 20, [1] * 20, 0)


def test_one_array_under_two_names():
    def f(a, b):
        b[0] *= 3
        return a[0] * b[1]

    x = X.copy()
    assert jj.grad(f, 1)(x, x)[:2] == pytest.approx([3 * x[1], 3 * x[0]])
    assert jj.grad(f, 1)(x, x.copy())[:2] == pytest.approx([0, x[0]])
    assert jj.grad(lambda a, b: a @ b)(x, x) == pytest.approx(x)
    with pytest.raises(jj.GradientError, match=r"writes to `b`, which shares its memory with `a`"):
        jj.grad(f)(x[::-1], x)


@pytest.mark.parametrize("line", ["scratch[:] = x", "rows[0][:] = x", "x = scratch; x[0] = 2"])
def test_an_array_that_is_written_and_that_a_list_holds_too_is_refused(line):
    source = (
        f"def f(x):\n    {line}\n    for row in rows:\n        x = x * row\n    return x @ scratch"
    )
    with pytest.raises(jj.GradientError, match="takes an array out of a container"):
        jj.grad(function_of(source, scratch=scratch, rows=[scratch] * 20))(X)


def test_stop_gradient():
    def f(x, a):
        fixed, b = jj.stop_gradient((x, a))
        x[0] *= a  # which `fixed` sees, as it is the same array
        return fixed @ x * b + jj.stop_gradient(x * a).sum()

    assert jj.stop_gradient(X) is X
    assert jj.jit(f, strict=True)(X.copy(), 2.0) == pytest.approx(f(X.copy(), 2.0))
    value, (by_x, by_a) = jj.value_and_grad(f, (0, 1))(X, 2.0)
    assert (value, by_a, *by_x) == pytest.approx((f(X.copy(), 2.0), 1, 4, *2 * X[1:]))
    assert jj.jvp(f, (X, 2.0), (X, 1.0))[1] == pytest.approx(by_x @ X + by_a)


def test_stop_gradient_during_a_call():
    def f(x, y):
        def energy(scale):
            z = x
            for _ in range(2):
                z = z * y[:]
            return z * x * scale

        before = x * x
        return np.sum(jj.stop_gradient_during((x,), energy, scale=before) * x)

    assert jj.jit(f)(X, X) == f(X, X) == pytest.approx(np.sum(X**7))
    np.testing.assert_allclose(jj.grad(f, (0, 1))(X, X), (3 * X**6, 2 * X**6))
    with pytest.raises(TypeError, match="only arrays and fields can be held fixed, not 'float'"):
        jj.grad(lambda a: jj.stop_gradient_during(a, abs, a))(1.0)


def test_a_gradient_that_can_only_be_zero_comes_with_a_warning():
    def f(x, a):
        return round(a) * X @ X + x[0]

    with pytest.warns(RuntimeWarning, match="argument 1, so its gradient is zero") as caught:
        assert jj.grad(f, 1)(X, 1.2) == 0
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        jj.grad(f)(X, 1.2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("y = special.j0(x[0])", "the derivative of `j0` is not known"),
        ("y = np.tan(x[0] * 1j).imag", "on complex numbers is not known"),
        ("y = np.linalg.det(np.diag(x))", "`np.linalg.det` on a whole array is left to NumPy"),
        ("y = np.random.normal()", "draws random numbers"),
        ("y = x[0]; history.append(y)", "(changes a list|`.append` is left)"),
        ("y = x[0]; print(y)", "`print` is left to Python"),
        ("y = f(x / 2, 0) if x[0] > 0.3 else 1.0", "calls itself"),
        ("z = x if x[0] > 1 else x * 2; z[0] = 1; y = z[1]", "also in use under another name"),
        ("y = jj.grad(np.sum)(x)[0]", "a derivative is taken inside"),
    ],
)
def test_what_has_no_derivative_is_an_error_that_names_the_line(line, message):
    source = (
        f"def f(x, wanted):\n    y = 1.0\n    if wanted > -1:\n        {line}\n    return y * x[0]"
    )
    f = function_of(source, special=special, history=[])
    with pytest.raises(jj.GradientError, match=f"differentiate `f`: on line 4, .*{message}"):
        jj.grad(f)(X, 1)
    if "under another name" not in message:
        assert jj.grad(f)(X, -1)[0] == 1  # A line that does not run does no harm.


def test_a_function_without_a_derivative_may_be_used_on_what_is_fixed():
    def f(a, b):
        return a * special.j0(b) + special.j0(jj.stop_gradient(a))

    assert jj.grad(f)(1.0, 2.0) == special.j0(2.0)


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("x[20] = 1", IndexError),
        ("x += x[1:]", ValueError),
        ("x[0] = 1 / float(x[0] - x[0])", ZeroDivisionError),
        ("x[0] = math.log(-x[0])", ValueError),
        ("if x[0] < 1: raise KeyError(f'{x[0]}')", KeyError),
        ("assert x[0] > 1", AssertionError),
        ("x[0] = misspelt", NameError),
    ],
)
def test_an_error_of_the_function_is_pythons_own(line, error):
    f, x = function_of(f"def f(x):\n    x[1] = 0\n    {line}\n    return x.sum()"), X.copy()
    with pytest.raises(error) as caught:
        jj.grad(f)(x)
    assert (caught.traceback[-1].lineno + 1, x[1]) == (3, X[1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: jj.grad(np.sum)(np.arange(3)),
            TypeError,
            "argument 0 is of type ndarray of int64",
        ),
        (lambda: jj.grad(abs)(2), TypeError, "write 2.0 for 2"),
        (lambda: jj.grad(sum)((1.0, [2.0])), TypeError, r"argument 0\[1\] is of type list"),
        (lambda: jj.grad(abs, 1)(2.0), TypeError, "argnums is 1, but the call has 1"),
        (lambda: jj.grad(abs, "x"), TypeError, "argnums is an int"),
        (lambda: jj.grad(X), TypeError, "only a function"),
        (lambda: jj.grad(np.sin)(X), TypeError, "returns one float"),
        (lambda: jj.grad(np.sum, has_aux=True)(X), TypeError, "must return a pair"),
        (lambda: jj.grad(lambda x, y: x)(1.0), TypeError, "missing 1 required positional"),
        (lambda: jj.jvp(np.sin, X, X), TypeError, "as tuples"),
        (lambda: jj.jvp(np.sin, (X,), (X[1:],)), ValueError, r"has the shape \(19,\)"),
        (lambda: jj.jvp(np.sin, (X,), (X, X)), TypeError, "a tuple of 1"),
        (lambda: jj.jvp(lambda x: range(len(x)), (X,), (X,)), jj.GradientError, "something other"),
        (lambda: jj.grad(len)({1: 1.0}), TypeError, "one that is no string"),
        (lambda: jj.grad(len)({"a": 1}), TypeError, r"argument 0\['a'\] is of type int"),
        (lambda: jj.grad(lambda p: p["b"])({"a": 1.0}), KeyError, "b"),
        (lambda: jj.grad(lambda p: p.pop("a"))({"a": 1.0}), jj.GradientError, "`.pop` is left"),
        (lambda: jj.jvp(len, ({"a": 1.0},), ({"b": 1.0},)), TypeError, r"dictionary of \['a'\]"),
    ],
)
def test_a_bad_call_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
