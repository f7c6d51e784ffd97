import pytest

from jupyter_jit.passes import dce, peel, simplify
from tests.passes.rewrites import rewrites

CASES = {
    "a type tag settles in a counted loop": """
      - %0: i64, %1: f64 = for ^l 0, %n, 0, 0, %x -> (%i: i64, %tag: i64, %z: f64) {
      -   poll
      -   %2: bool = eq %tag, 0
      -   %3: f64 = select %2, %y, %z
      -   %4: f64 = mul %3, %3
      -   yield ^l 1, %4
      - }
      + %runs: bool = lt 0, %n
      + %1: f64 = scope ^s {
      +   if %runs {
      +     %first: f64 = mul %y, %y
      +     %rest: f64 = for[peeled=True] ^l 1, %n, 0, %first -> (%i: i64, %z: f64) {
      +       poll
      +       %4: f64 = mul %z, %z
      +       yield ^l %4
      +     }
      +     yield ^s %rest
      +   } else { yield ^s %x }
      + }
        return %1
    """,
    "a flag settles in a while loop": """
      - while ^l true -> (%first: bool) {
      -   poll
      -   if %first {
            store %a, %x, 0
      -     yield ^l false
      -   } else {
      + while ^l {
      +     poll
            store %a, %y, 0
      -     yield ^l false
      +     yield ^l
      -   }
        }
    """,
    "a flag that may stay as it was": """
        while ^l true -> (%flag: bool) {
          %1: f64 = select %flag, %x, %y
          store %a, %1, 0
          %2: bool = and %c, %flag
          yield ^l %2
        }
    """,
    "a constant that decides nothing": """
        while ^l %x -> (%z: f64) {
          store %a, %z, 0
          yield ^l 1.0
        }
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_peel(name):
    rewrites(CASES[name], peel, simplify, dce)
