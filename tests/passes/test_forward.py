import pytest

from jupyter_jit.passes import forward
from tests.passes.rewrites import rewrites

CASES = {
    "from a store and from a load": """
        store %a, %x, %n
      - %1: f64 = load %a, %n
        %2: f64 = load %b, %n
      - %3: f64 = load %b, %n
      - return %1, %3
      + return %x, %2
    """,
    "inputs may be one array": """
        store %a, %x, 0
        store %b, %y, 1
        %1: f64 = load %a, 0
        return %1
    """,
    "new arrays are apart": """
        %new: f64[1C] = alloc 3
        %other: f64[1C] = alloc 3
        store %new, %x, 0
        store %other, %y, 0
        store %a, %y, 0
      - %1: f64 = load %new, 0
      - return %1
      + return %x
    """,
    "a view is not apart from its base": """
        %new: f64[1C] = alloc 3
        %tail: f64[1C] = view[axes=(0,)] %new, 1, 2, 1
        store %new, %x, 1
        store %tail, %y, 0
        %1: f64 = load %new, 1
        return %1
    """,
    "neighbours are distinct": """
        %next: i64 = add %n, 1
        store %a, %x, %n
        store %a, %y, %next
      - %1: f64 = load %a, %n
      - return %1
      + return %x
    """,
    "a stride may be zero": """
        store %strided, %x, 0
        store %strided, %y, 1
        %1: f64 = load %strided, 0
        return %1
    """,
    "a call may write anything": """
        store %a, %x, 0
        %1: object = call
        %2: f64 = load %a, 0
        return %2
    """,
    "a later iteration comes after the store": """
        store %a, %x, 0
        for ^l 0, %n, 0 -> (%i: i64) {
          %1: f64 = load %a, 0
          %2: f64 = neg %1
          store %a, %2, %i
          yield ^l
        }
        return
    """,
    "a store in one arm": """
        store %a, %x, 0
        scope ^s {
          if %c {
            store %a, %y, 0
            yield ^s
          } else { yield ^s }
        }
        %1: f64 = load %a, 0
        return %1
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_forward(name):
    rewrites(CASES[name], forward)
