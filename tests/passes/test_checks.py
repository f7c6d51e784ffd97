import pytest

from jupyter_jit.passes import checks, dce
from tests.passes.rewrites import rewrites

CASES = {
    "an index that runs over the array": """
        %size: i64 = dim[axis=0] %a
        for ^l 1, %size, 0 -> (%i: i64) {
          %1: i64 = sub %i, 1
      -   %2: bool = sub_overflows %i, 1
      -   %3: bool = not %2
      -   check %3
      -   %4: i64 = wrap %1, %size
      -   %5: bool = below %4, %size
      -   check %5
      -   store %a, %x, %4
      +   store %a, %x, %1
          yield ^l
        }
        return
    """,
    "one past the end is still checked": """
        %size: i64 = dim[axis=0] %a
        %last: i64 = sub %size, 1
        for ^l 0, %last, 0 -> (%i: i64) {
      -   %1: i64 = add %i, 1
      -   %2: bool = below %1, %size
      -   check %2
          %3: i64 = add %i, 2
          %4: bool = below %3, %size
          check %4
          yield ^l
        }
        return
    """,
    "a reversed index": """
      - %size: i64 = dim[axis=0] %a
      - %last: i64 = sub %size, 1
      - for ^l 0, %size, 0 -> (%i: i64) {
      -   %1: i64 = sub %last, %i
      -   %2: bool = below %1, %size
      -   check %2
      -   yield ^l
      - }
        return
    """,
    "a check is not its own proof": """
        %1: bool = below %n, %m
        check %1
      - %2: bool = lt %n, %m
      - check %2
        return
    """,
    "an offset that may wrap proves nothing": """
        %1: i64 = add %n, 1
        %2: bool = lt %n, %1
        check %2
        return
    """,
    "a branch holds only in its arm": """
        scope ^s {
          %1: bool = le 0, %n
          if %1 {
      -     %2: i64 = wrap %n, %m
      -     store %a, %x, %2
      +     store %a, %x, %n
            yield ^s
          } else { yield ^s }
        }
        %3: i64 = wrap %n, %m
        return %3
    """,
    "a remainder of the extent": """
        %new: f64[1C] = alloc %m
        %1: bool = ne %m, 0
        check %1
        %2: i64 = mod %n, %m
      - %3: bool = below %2, %m
      - check %3
        return %new, %2
    """,
    "powers of two": """
      - %1: i64 = floordiv %n, 8
      - %2: i64 = mod %n, 8
      + %1: i64 = shr %n, 3
      + %2: i64 = and %n, 7
        %3: i64 = mod %n, -8
        return %1, %2, %3
    """,
    "a counter cannot overflow": """
        %count: i64 = for ^l 0, %n, 0, 0 -> (%i: i64, %k: i64) {
          %1: i64 = add %k, 1
      -   %2: bool = add_overflows %k, 1
      -   %3: bool = not %2
      -   check %3
          %4: i64 = select %c, %1, %k
          yield ^l %4
        }
        return %count
    """,
    "an index that only falls stays below its start": """
        %size: i64 = dim[axis=0] %a
        %1: bool = below %n, %size
        check %1
        while ^l %n -> (%j: i64) {
          %2: bool = lt 0, %j
          if %2 {
      -     %3: bool = below %j, %size
      -     check %3
            %4: i64 = sub %j, 1
            yield ^l %4
          } else { return }
        }
    """,
    "a checked float comes back from an integer": """
        %1: f64 = floor %x
        %2: f64 = abs %1
        %3: bool = lt %2, 9.223372036854776e+18
        check %3
      - %4: i64 = cast %1
      - %5: bool = add_overflows %4, 1
      - %6: f64 = cast %4
      - return %5, %6
      + %6: f64 = add %1, 0.0
      + return false, %6
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_checks(name):
    rewrites(CASES[name], checks, dce)
