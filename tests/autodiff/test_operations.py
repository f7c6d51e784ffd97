"""Every rule for arrays and for numbers that gives floats, against finite differences."""

import math
import re

import numpy as np
import pytest
from scipy import special

import jupyter_jit as jj
from jupyter_jit.autodiff import slopes
from jupyter_jit.ir import OPERATIONS
from jupyter_jit.ir.elementary import FUNCTIONS
from tests.autodiff.checking import agrees, function_of
from tests.capture.arrays import cases
from tests.capture.arrays.rows import ROWS

pytestmark = [pytest.mark.usefixtures("evaluated"), pytest.mark.filterwarnings("ignore:the result")]

# The result jumps, or is in the last digit.
UNSMOOTH = re.compile(r"spacing|empty|float16|float32")
# These have no derivative here.
REFUSED = re.compile(r"modf|frexp|ldexp")


def operands_for(row):
    rng, shape = np.random.default_rng(1), row.shape or (3, 20)
    n = shape[-1]
    shapes = {"u": (n,), "v": (n,), "p": (shape[0], n), "q": (n, n), "s": None, "t": None}
    low = 1.1 if "arccosh" in row.template else 0.1
    floats = {x: rng.uniform(low, low + 0.8, shapes.get(x, shape)) for x in "abcxyostuvpq"}
    fixed = {"m": rng.random(shape) < 0.5, "k": rng.integers(0, shape[0], 10)}
    return {x: floats[x] for x in floats if x in row.names}, fixed


def terms_of(value, name):
    if isinstance(value, tuple | list):
        return {
            k: x for n, item in enumerate(value) for k, x in terms_of(item, f"{name}[{n}]").items()
        }
    return {name: value} if np.asarray(value).dtype == np.float64 else {}


def loss_for(row):
    """Returns a weighted sum of the floats that a row gives or changes, and its arguments."""
    floats, fixed = operands_for(row)
    body = next(cases.plain(row)).function.splitlines()[1:-1]
    head, changed = f"def f({', '.join(floats)}):", [x for x in floats if x in "aopu"]
    result = "r" if re.search(r"\br = ", "\n".join(body)) else f"({', '.join(changed)},)"
    args = tuple(floats.values())
    try:
        plain = function_of("\n".join([head, *body, f"    return {result}"]), **fixed)
        first = plain(*(np.copy(x) if np.ndim(x) else x for x in args))
        other = plain(*(x * (1 + 1e-7) for x in args))
    except (TypeError, IndexError, ValueError, SyntaxError):
        return None  # It is not for floats.
    terms, moved = terms_of(first, result), terms_of(other, result)
    if all(np.array_equal(terms[name], moved[name]) for name in terms):
        return None
    weights = {
        f"w{n}": np.random.default_rng(n).normal(size=np.shape(x))[()]
        for n, x in enumerate(terms.values())
    }
    total = " + ".join(
        f"({w} * {name}).sum()" if np.ndim(weights[w]) else f"{w} * {name}"
        for w, name in zip(weights, terms)
    )
    return function_of("\n".join([head, *body, f"    return {total}"]), **fixed, **weights), args


def _cases():
    for row in map(cases.Row.of, ROWS):
        is_other = row.says("numpy") or any(map(row.says, cases.DTYPES))
        if not is_other and not UNSMOOTH.search(row.template):
            with np.errstate(all="ignore"):
                if found := loss_for(row):
                    yield pytest.param(row.template, *found, id=row.template)


@pytest.mark.parametrize(("line", "f", "args"), list(_cases()))
def test_a_rule_for_arrays(line, f, args):
    if REFUSED.search(line):
        with pytest.raises(jj.GradientError, match=r"line 2, the derivative of `\w+` is not known"):
            jj.grad(f)(*args)
    else:
        agrees(f, *args)


OF_ONE = """
    math.exp math.exp2 math.expm1 math.log math.log2 math.log10 math.log1p math.sqrt math.cbrt
    math.sin math.cos math.tan math.asin math.acos math.atan math.sinh math.cosh math.tanh
    math.asinh math.atanh math.erf math.erfc math.fabs math.degrees abs float np.float64
    np.exp np.log np.sin np.arctan np.arcsinh np.tanh np.sqrt np.square np.reciprocal
    special.expit special.log_expit special.ndtr special.erf special.entr
    special.ndtri special.log_ndtr special.erfinv special.erfcinv special.erfcx
"""
OF_TWO = """
    math.pow math.atan2 math.hypot math.fmod math.remainder math.copysign math.log math.nextafter
    min max pow np.power np.hypot np.arctan2 np.maximum np.fmin np.logaddexp np.logaddexp2
    special.xlogy special.xlog1py special.rel_entr special.kl_div special.beta special.betaln
"""
ON_NUMBERS = [
    *(f"{name}(a) * b" for name in OF_ONE.split()),
    *(f"{name}(b, a) * {name}(a, b)" for name in OF_TWO.split()),
    *(f"b {symbol} a + a {symbol} b" for symbol in ("+", "-", "*", "/", "%", "**")),
    *(
        "a**2 * b**3",
        "a**-1.5 + 2**b",
        "b // a * a",
        "round(b) * a + int(b) * b",
        "math.acosh(b) * a",
    ),
    *("abs(complex(a, b) * complex(b, 1) / complex(2, a))", "a if a > b else b * a"),
    *(f"special.{name}(a) * b" for name in ("gamma", "gammaln", "logit")),
]


@pytest.mark.parametrize("expression", ON_NUMBERS)
def test_a_rule_for_numbers(expression):
    agrees(function_of(f"def f(a, b): return {expression}", special=special), 0.4, 1.7)


def test_every_operation_on_floats_has_slopes():
    on_floats = {name for name, x in OPERATIONS.items() if re.fullmatch(r"[FN ]+->.*", x.signature)}
    assert on_floats <= {*slopes._OPERATIONS}
    assert {*FUNCTIONS} <= {*slopes._FUNCTIONS}


@pytest.mark.parametrize(
    ("expression", "x", "slope"),
    [
        ("abs(x)", 0.0, 0.0),
        ("math.hypot(x, 0.0) + np.hypot(x, 0.0)", 0.0, 0.0),
        ("max(x, 0.0)", 0.0, 1.0),
        ("max(0.0, x) + min(0.0, x)", 0.0, 0.0),
        ("np.array([x, 2 * x]).max()", 0.0, 1.0),
        ("np.where(np.full(20, x) > 0, x, 2 * x).mean()", 0.0, 2.0),
        ("x % 1.0", -1.0, 1.0),
        ("x**0 + x**1 + x**2 + x**1.5", 0.0, 1.0),
        ("np.sqrt(x)", 0.0, math.inf),
        # These are smooth, though their formulas have cases.
        ("np.logaddexp(np.full(20, x), 0.0).mean()", 0.0, 0.5),
        ("special.log_expit(np.full(20, x)).mean()", 0.0, 0.5),
        ("special.xlogy(np.full(20, x), math.e).mean()", 0.0, 1.0),
        ("(np.full(20, math.e) ** x).mean()", 2.0, math.e**2),
        ("np.prod(np.linspace(x, 19 + x, 20)) / math.factorial(19)", 0.0, 1.0),
    ],
)
def test_the_slope_at_a_special_point(expression, x, slope):
    f = function_of(f"def f(x): return {expression}", special=special)
    assert jj.grad(f)(x) == pytest.approx(slope)
    assert jj.jvp(f, (x,), (1.0,))[1] == pytest.approx(slope)


@pytest.mark.parametrize(
    "expression",
    [
        "np.where(x > 0, np.sqrt(x), 0.0).sum()",
        "np.where(x > 0, x * np.log(x) + 1 / x, x).sum()",
        "(y := np.log(x))[x > 0].sum() + np.where(x > 0, y, 1.0).sum()",
        "np.where(x > 0, (np.log(np.outer(x, x * x + 1)) @ np.outer(x > 0, x))[:, -1], 0).sum()",
    ],
)
def test_what_is_discarded_adds_no_nan(expression):
    f, x = function_of(f"def f(x): return {expression}"), np.arange(-10.0, 10)
    gradient = jj.grad(f)(x)
    assert np.isfinite(gradient).all()
    assert jj.jvp(f, (x,), (np.ones(20),))[1] == pytest.approx(gradient.sum())
    np.testing.assert_allclose(gradient[11:], agrees(f, x + (x == 0) * -0.5)[0][11:])
