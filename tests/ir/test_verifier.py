import pytest

from jupyter_jit.ir import InvalidIR, verify
from tests.passes.rewrites import parse

SPLIT = """
for ^l 0, %n, 0 -> (%i: i64) {
  poll
  %1: bool = within %i, 1, %m
  if[split=True] %1 { yield ^l } else { yield ^l }
}
return
"""


@pytest.mark.parametrize(
    "body",
    [
        SPLIT,
        "%1: i64 = scope ^s { return } \n return %1",
        "%1: f64 = for ^l 0, %n, 0, %c, %m, %x -> (%i: i64, %p: f64) { yield ^l %p } \n return",
        "%1: f64[1C] = select %c, %a, none:f64[1C] \n %2: object = select %c, %o, %o \n return",
        "%1: c128[1C] = alloc 2 \n %2: f64 = load[part=1] %1, 0 \n fill %1, %x, %y \n return",
    ],
)
def test_valid(body):
    verify(parse(body))


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("%1: i64 = add %n, %x \n return", "add .* signature"),
        ("%1: f64 = mod %x, %x \n return", "mod .* signature"),
        ("%1: bool = eq %a, %a \n return", "only scalars"),
        ("%1: c128 = cast %x \n return", "only array elements"),
        ("scope ^s { %1: i64 = neg %n \n yield ^s } \n %2: i64 = neg %1 \n return", "not visible"),
        ("scope ^s { %1: i64 = neg %n \n yield ^s } \n return %1", "exit .* not visible"),
        ("%1: i64 = scope ^s { yield ^s %1 } \n return", "not visible"),
        ("%1: i64 = neg %n state 0() \n return", "frame state"),
        ("recheck \n return", "frame state"),
        ("%1: i64 = dim %a \n return", "lacks the attribute 'axis'"),
        ("%1: i64 = dim[axis=1] %a \n return", "no such axis"),
        ("%1: i64 = neg %n", "terminator"),
        ("return \n return", "terminator"),
        ("scope ^s { } \n return", "empty"),
        ("if %c { return }", "number of blocks"),
        ("scope ^s { yield ^s } \n yield ^s", "does not enclose"),
        ("%1: i64 = scope ^s { yield ^s %x } \n return", "other types"),
        ("while ^w %x -> (%p: i64) { return }", "initial values"),
        ("for ^l 0, %n, 0, %m -> (%i: i64, %p: i64) { yield ^l %p } \n return", "its results"),
        ("%1: f64 = load %grid, 0 \n return", "one index per axis"),
        ("store %a, %n, 0 \n return", "another type"),
        ("fill %a, %x, %y \n return", "another type"),
        ("%1: f64 = load[part=0] %a, 0 \n return", "have a part"),
        ("%1: f64[2C] = alloc 3 \n return", "one extent per axis"),
        ("%1: f64[1A] = view[axes=(1,)] %grid, 0, 3, 1 \n return", "needs starts"),
        ("%1: f64[1A] = view[axes=(2,)] %grid, 0, 0, 3, 1 \n return", "axes do not fit"),
        ("%1: f64[1C] = relax %strided \n return", "promises a layout"),
        ("poll \n return", "first operation of a loop"),
        (SPLIT.replace("poll", "check %c"), "all that follows the poll"),
        (SPLIT.replace("1, %m", "1, %i"), "invariant"),
        (SPLIT.replace("within %i", "within %n"), "tests the loop's index"),
    ],
)
def test_invalid(body, problem):
    with pytest.raises(InvalidIR, match=problem):
        verify(parse(body))
