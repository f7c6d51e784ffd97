import pytest

from jupyter_jit.passes import cse
from tests.passes.rewrites import rewrites

CASES = {
    "extents that were checked to be equal": """
        %1: i64 = dim[axis=0] %a
        %2: i64 = dim[axis=0] %b
        %3: bool = eq %1, %2
        check %3
        %4: i64 = mul %1, %n
      - %5: i64 = mul %2, %n
      - return %4, %5
      + return %4, %4
    """,
    "other numbers keep their names": """
        %1: bool = eq %n, %m
        check %1
        %2: f64 = load %a, %m
        return %2
    """,
    "integers commute and floats do not": """
        %1: i64 = add %n, %m
      - %2: i64 = add %m, %n
        %3: f64 = add %x, %y
        %4: f64 = add %y, %x
      - return %2, %3, %4
      + return %1, %3, %4
    """,
    "types and attributes tell operations apart": """
        %1: f32 = cast %n
        %2: f64 = cast %n
        %3: i64 = dim[axis=0] %grid
        %4: i64 = dim[axis=1] %grid
        return %1, %2, %3, %4
    """,
    "one arm cannot see the other": """
        if %c {
          %1: f64 = neg %x
          return %1
        } else {
          %2: f64 = neg %x
          return %2
        }
    """,
    "repeated checks and warnings": """
        check %c
        store %a, %x, 0
      - check %c
        warn_float %x, %y
      - warn_float %x, %y
        warn_float[site=1] %x, %y
        return
    """,
    "a branch decides its parts": """
        %1: bool = not %d
        %2: bool = and %c, %1
        if %2 {
      -   check %c
      -   %3: f64 = select %d, %x, %y
      -   return %3
      +   return %y
        } else {
          check %c
          return
        }
    """,
    "an object is read again after a write": """
        %1: i64 = length %o
      - %2: i64 = length %o
        append[cause=0, shapes=('float',)] %o, %x state 0()
        %3: i64 = length %o
      - return %2, %3
      + return %1, %3
    """,
    "an object is read again across a poll": """
        %1: i64 = length %o
        for ^l 0, %n, 0 -> (%i: i64) {
          poll
          %2: i64 = length %o
          yield ^l
        }
        %3: i64 = length %o
        return %1, %3
    """,
    "calls and allocations are never shared": """
        %1: object = call %n
        %2: object = call %n
        %3: f64[1C] = alloc 3
        %4: f64[1C] = alloc 3
        return %1, %2, %3, %4
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_cse(name):
    rewrites(CASES[name], cse)
