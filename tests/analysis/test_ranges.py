import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_jit.analysis.facts import is_integral
from jupyter_jit.analysis.intervals import INTEGER_RULES, fits
from jupyter_jit.analysis.ranges import Ranges
from jupyter_jit.ir import I64, Rewriter, State, const
from jupyter_jit.ir.arithmetic import compute
from jupyter_jit.ir.types import I8, MAX_EXTENT, U8
from tests.passes.random_ir import observe, random_function
from tests.passes.rewrites import parse

LEAST, MOST = I64.limits


def range_of_r(body):
    function = parse(body + "\nreturn" * ("while" not in body))
    values = []
    for op in function.body.ops:
        values += [*op.results, *op.defined()]
    return Ranges(function).of(next(value for value in values if value.name == "r"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r: i64 = dim[axis=0] %a", (0, MAX_EXTENT)),
        ("%r: i64 = cast %byte", (0, 255)),
        ("%r: i8 = cast %byte", (-128, 127)),
        ("%r: u8 = add %byte, 1:u8", (0, 255)),
        ("%r: i64 = mod %n, 10", (0, 9)),
        ("%r: i64 = mod %n, -10", (-9, 0)),
        ("%r: i64 = and %n, 12", (0, 12)),
        ("%r: i64 = shr %n, 60", (-8, 7)),
        ("%r: i64 = abs %n", (LEAST, MOST)),
        ("%r: i64 = select %c, 3, -2", (-2, 3)),
        ("%1: i64 = min %n, 9 \n %r: i64 = max %1, 0", (0, 9)),
        ("%1: bool = below %n, 5 \n check %1 \n %r: i64 = mul %n, 2", (0, 8)),
        # The check comes after the value, which is visible where it does not hold.
        ("%r: i64 = neg %n \n %1: bool = below %r, 5 \n check %1", (LEAST, MOST)),
        ("%r: i64 = scope ^s { if %c { yield ^s 1 } else { yield ^s 7 } }", (1, 7)),
        ("for ^l 2, 10, 0 -> (%r: i64) { yield ^l }", (2, 9)),
        (
            """%r: i64 = for ^l 0, 10, 0, 5 -> (%i: i64, %k: i64) {
              %1: i64 = add %k, 3
              yield ^l %1
            }""",
            (5, 35),
        ),
        # Nothing stops this counter from wrapping.
        ("while ^l 0 -> (%r: i64) { %1: i64 = add %r, 1 \n yield ^l %1 }", (LEAST, MOST)),
        (
            """while ^l 0 -> (%r: i64) {
              %1: i64 = add %r, 1
              %2: bool = add_overflows %r, 1
              if %2 { return } else { yield ^l %1 }
            }""",
            (0, MOST),
        ),
    ],
)
def test_known_ranges(body, expected):
    assert range_of_r(body) == expected


@pytest.mark.parametrize("type", [I8, U8], ids=str)
@pytest.mark.parametrize("name", sorted(set(INTEGER_RULES) - {"cast", "select", "wrap"}))
def test_an_interval_holds_every_result(name, type):
    lo, hi = type.limits
    spans = [(lo, lo + 2), (-3, -1), (-2, 2), (0, 0), (0, 3), (2, 2), (3, 3), (6, 9), (hi - 2, hi)]
    spans = [span for span in spans if fits(span, type.limits)]
    arity = 1 if name in ("neg", "abs", "not") else 2
    for a, b in ((a, b) for a in spans for b in spans):
        bounds = INTEGER_RULES[name](*(a, b)[:arity])
        if fits(bounds, type.limits):
            for x, y in ((x, y) for x in range(a[0], a[1] + 1) for y in range(b[0], b[1] + 1)):
                (result,) = compute(name, {}, type, (x, y)[:arity], [type])
                assert bounds[0] <= result <= bounds[1], (a, b)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_no_value_leaves_its_range(seed):
    function = random_function(seed)
    expected = [observe(function, seed + run) for run in range(3)]
    ranges = Ranges(function)
    with Rewriter(function) as rewriter:
        for op in [op for op in function.walk() if op.name != "poll"]:
            with rewriter.before(op) as b:
                for value in filter(is_integral, op.uses):
                    lo, hi = (const(end, value.type) for end in ranges.of(value))
                    holds = b.all(b.op("le", lo, value), b.op("le", value, hi))
                    b.emit("check", [holds], state=State(-1, (value,)), cause=-1)
    assert [observe(function, seed + run) for run in range(3)] == expected
