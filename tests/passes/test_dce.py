import pytest

from jupyter_jit.passes import dce
from tests.passes.rewrites import rewrites

CASES = {
    "unused values go and effects stay": """
      - %1: f64 = load %a, 0
      - %2: f64 = neg %1
        %3: f64 = neg %x
        check %c state 1(%3)
        %4: object = call
        return
    """,
    "a carried value that only feeds itself": """
      - %1: i64, %2: i64 = for ^l 0, %n, 0, 0, 0 -> (%i: i64, %dead: i64, %sum: i64) {
      + %2: i64 = for ^l 0, %n, 0, 0 -> (%i: i64, %sum: i64) {
          poll
      -   %3: i64 = add %dead, 1
          %4: i64 = add %sum, %i
      -   yield ^l %3, %4
      +   yield ^l %4
        }
        return %2
    """,
    "a frame state keeps a carried value": """
        %1: i64 = for ^l 0, %n, 0, 0 -> (%i: i64, %last: i64) {
          poll state 1(%last)
          store %a, %x, %i
          yield ^l %i
        }
        return
    """,
    "a counted loop that does nothing goes, and a while stays": """
      - for ^l 0, %n, 0 -> (%i: i64) {
      -   poll
      -   yield ^l
      - }
        scope ^s {
          while ^w {
            poll
            if %c { yield ^w } else { yield ^s }
          }
        }
        return
    """,
    "an array that is only written": """
      - %1: f64[1C] = alloc 3
      - fill %1, 1.0
      - store %1, %x, 0
        return
    """,
    "an array that an exit shows": """
        %1: f64[1C] = alloc 3
        store %1, %x, 0
        check %c state 1(%1)
        return
    """,
    "an unused allocation may still fail": """
      - %1: f64[1C] = alloc[cause=5, zeroed=True] %n state 2(%m)
      + %1: bool = below %n, 1099511627776
      + check[cause=5] %1 state 2(%m)
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_dce(name):
    rewrites(CASES[name], dce)
