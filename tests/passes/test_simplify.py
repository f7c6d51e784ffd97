import pytest

from jupyter_jit.passes import simplify
from tests.passes.rewrites import rewrites

CASES = {
    "constants fold, in frame states too": """
      - %1: i64 = add 2, 3
      - %2: i64 = mul %1, %1
      - return %2
      + return 25
    """,
    "float identities are not identities": """
        %1: f64 = add %x, 0.0
        %2: f64 = add %1, 1.0
        %3: f64 = sub %x, %x
        return %2, %3
    """,
    "offsets join and cancel": """
        %1: i64 = add %n, 3
      - %2: i64 = sub %1, 1
      + %2: i64 = add %n, 2
      - %3: i64 = sub %1, %n
      - return %2, %3
      + return %2, 3
    """,
    "a cast skips an exact step": """
        %1: i64 = cast %byte
      - %2: f64 = cast %1
      + %2: f64 = cast %byte
        return %2
    """,
    "casts that round or saturate stay": """
        %1: f64 = cast %n
        %2: i64 = cast %1
        %3: f32 = cast %byte
        %4: i8 = cast %3
        %5: i64 = cast %x
        %6: f64 = cast %5
        return %2, %4, %6
    """,
    "choosing the smaller integer is min": """
        %1: bool = lt %m, %n
      - %2: i64 = select %1, %m, %n
      + %2: i64 = min %m, %n
        %3: bool = lt %x, %y
        %4: f64 = select %3, %x, %y
        return %2, %4
    """,
    "a test of a chosen tag is its condition": """
        %tag: i64 = select %c, 1, 2
      - %1: bool = eq %tag, 1
      - return %1
      + return %c
    """,
    "what cannot fire goes": """
      - check true
      - warn false
      - warn_float 3.0, %x, %y
      - warn_float nan, nan, 1.0
        warn_float inf, 1.0, 0.0
        return
    """,
    "a check that must fail exits": """
      - check[cause=7] false state 3(%n)
      - store %a, %x, 0
      - return
      + exit[cause=7] state 3(%n)
    """,
    "a constant branch": """
      - if false { return 1 } else { return 2 }
      + return 2
    """,
    "a negated branch swaps, and an exit stays an exit": """
        %1: bool = not %c
      - if %1 { return 1 } else { return 2 }
      + if %c { return 2 } else { return 1 }
    """,
    "nothing follows a scope without yields": """
      - %1: i64 = scope ^s {
          return %n
      - }
      - return %1
    """,
    "a scope with one yield takes in what follows": """
      - %1: i64 = scope ^s {
      -   if %c { return 0 } else { yield ^s %n }
      - }
      - return %1
      + if %c { return 0 } else { return %n }
    """,
    "what follows a break stays out of the loop": """
        %1: i64 = scope ^s {
          while ^w {
            if %c { yield ^w } else {
              %2: i64 = length %o
              yield ^s %2
            }
          }
        }
        return %1
    """,
    "a forwarding scope": """
        %1: i64 = scope ^outer {
      -   %2: i64 = scope ^inner {
            if %c {
              store %a, %x, 0
      -       yield ^inner %n
      +       yield ^outer %n
            } else {
      -       yield ^inner %m
      +       yield ^outer %m
            }
      -   }
      -   yield ^outer %2
        }
        return %1
    """,
    "a cheap diamond": """
      - %1: f64, %2: i64 = scope ^s {
      -   if %c {
            %3: f64 = neg %x
      -     yield ^s %3, %n
      -   } else { yield ^s %x, %n }
      - }
      - return %1, %2
      + %1: f64 = select %c, %3, %x
      + return %1, %n
    """,
    "a costly diamond": """
        %1: f64 = scope ^s {
          if %c {
            %2: f64 = libm[name='exp'] %x
            yield ^s %2
          } else { yield ^s %x }
        }
        return %1
    """,
    "a tag that only picks a branch": """
      - %tag: i64, %z: f64 = scope ^s {
          if %c {
            %1: f64 = load %a, 0
      -     yield ^s 1, %1
      +     return %1, 10
          } else {
      -     yield ^s 2, %x
      +     return %x, 20
          }
      - }
      - %2: bool = eq %tag, 1
      - if %2 { return %z, 10 } else { return %z, 20 }
    """,
    "a carried value that never changes": """
      - %1: i64 = for ^l 0, %n, 0, %m -> (%i: i64, %p: i64) {
      + for ^l 0, %n, 0 -> (%i: i64) {
      -   %2: i64 = select %c, %p, %m
      -   yield ^l %2
      +   yield ^l
        }
      - return %1
      + return %m
    """,
    "carried values that never differ": """
      - %1: i64, %2: i64 = for ^l 0, %n, 0, 0, 0 -> (%i: i64, %p: i64, %q: i64) {
      + %1: i64 = for ^l 0, %n, 0, 0 -> (%i: i64, %p: i64) {
      -   yield ^l %i, %i
      +   yield ^l %i
        }
      - return %1, %2
      + return %1, %1
    """,
    "a loop with no trips": """
      - %1: i64 = for ^l 3, 3, 0, %n -> (%i: i64, %p: i64) { yield ^l %i }
      - return %1
      + return %n
    """,
    "elements of a view are elements of its base": """
        %row: f64[1A] = view[axes=(1,)] %grid, %n, 1, 4, 2
      - %1: f64 = load %row, %m
      + %2: i64 = mul %m, 2
      + %3: i64 = add 1, %2
      + %1: f64 = load %grid, %n, %3
        %any: f64[1A] = relax %a
      - %4: i64 = dim[axis=0] %any
      - store %any, %1, %4
      + %4: i64 = dim[axis=0] %a
      + store %a, %1, %4
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_simplify(name):
    rewrites(CASES[name], simplify)
