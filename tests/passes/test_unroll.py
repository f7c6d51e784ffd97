import pytest

from jupyter_jit.passes import simplify, unroll
from tests.passes.rewrites import rewrites

CASES = {
    "indices become constants and polls go": """
      - %1: f64 = for ^l 1, 3, 0, %x -> (%i: i64, %sum: f64) {
      -   poll state 1(%i, %sum)
      -   check %c state 1(%i, %sum)
      -   %2: f64 = add %sum, %y
      -   yield ^l %2
      - }
      + check %c state 1(1, %x)
      + %2: f64 = add %x, %y
      + check %c state 1(2, %2)
      + %1: f64 = add %2, %y
        return %1
    """,
    "a nest": """
      - for ^outer 0, 2, 0 -> (%i: i64) {
      -   %1: i64 = for ^inner 0, 2, 0, 0 -> (%j: i64, %p: i64) {
      -     %2: i64 = add %p, %i
      -     yield ^inner %2
      -   }
      -   store %a, %x, %1
      -   yield ^outer
      - }
      + store %a, %x, 0
      + store %a, %x, 2
        return
    """,
    "break and continue": """
      - %1: i64 = scope ^done {
      -   for ^l 0, 8, 0 -> (%i: i64) {
      -     %2: bool = eq %i, 2
      -     if %2 { yield ^done %i } else {
      -       store %a, %x, %i
      -       yield ^l
      -     }
      -   }
      -   yield ^done -1
      - }
      - return %1
      + store %a, %x, 0
      + store %a, %x, 1
      + return 2
    """,
    "too many trips": """
        for ^l -9223372036854775808, 9223372036854775807, 0 -> (%i: i64) { yield ^l }
        for ^k 0, 9, 0 -> (%j: i64) { yield ^k }
        return
    """,
    "a loop around a loop or a call": """
        for ^outer 0, 2, 0 -> (%i: i64) {
          for ^inner 0, %n, 0 -> (%j: i64) { yield ^inner }
          yield ^outer
        }
        for ^l 0, 2, 0 -> (%k: i64) {
          %1: object = call %k
          yield ^l
        }
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_unroll(name):
    rewrites(CASES[name], unroll, simplify)
