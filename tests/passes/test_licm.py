import pytest

from jupyter_jit.passes import licm
from tests.passes.rewrites import rewrites

CASES = {
    "as far out as the operands allow": """
      + %1: f64 = libm[name='exp'] %x
        for ^outer 0, %n, 0 -> (%i: i64) {
          poll
      +   %2: bool = below %i, %m
          for ^inner 0, %m, 0 -> (%j: i64) {
            poll
      -     %2: bool = below %i, %m
            check %2
            if %c {
      -       %1: f64 = libm[name='exp'] %x
              store %grid, %1, %i, %j
              yield ^inner
            } else { yield ^inner }
          }
          yield ^outer
        }
        return
    """,
    "objects are read where they were": """
        for ^l 0, 20, 0 -> (%i: i64) {
          %1: i64 = length %o
          yield ^l
        }
        return
    """,
    "a load that is known to be in bounds, and what follows from it": """
        %size: i64 = dim[axis=0] %a
        %out: f64[1C] = alloc %m
        %1: bool = below %n, %size
        check %1
      + %2: f64 = load %a, %n
      + %3: f64 = sqrt %2
        for ^l 0, %m, 0 -> (%i: i64) {
      -   %2: f64 = load %a, %n
      -   %3: f64 = sqrt %2
          store %out, %3, %i
          yield ^l
        }
        return
    """,
    "a load that the first iteration is sure to make": """
      + %1: f64 = load %a, %n
        for ^l 0, 20, 0 -> (%i: i64) {
          poll
      -   %1: f64 = load %a, %n
          check %c
          %2: f64 = load %a, %m
          yield ^l
        }
        return
    """,
    "a load in a loop that may not run": """
        for ^l 0, %m, 0 -> (%i: i64) {
          %1: f64 = load %a, %n
          yield ^l
        }
        return
    """,
    "a load that the loop may write": """
        for ^l 0, 20, 0 -> (%i: i64) {
          %1: f64 = load %a, 0
          store %b, %1, %i
          yield ^l
        }
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_licm(name):
    rewrites(CASES[name], licm)
