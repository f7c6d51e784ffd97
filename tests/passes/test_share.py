import pytest

from jupyter_jit.analysis.aliases import Aliases
from jupyter_jit.ir.text import from_text
from jupyter_jit.ir.verifier import verify
from jupyter_jit.passes import share

PROGRAM = """
function (%input: f64[1C], %other: f64[1C], %items: object, %c: bool, %n: i64) {{
  %a: f64[1C] = alloc[zeroed=True, cause=0] %n state 0()
  %b: f64[1C] = alloc[zeroed=True, cause=0] %n state 0(%a)
  %unboxed: f64[1C] = unbox %items
  %part: f64[1C] = view[axes=(0,)] %a, 0, 1, 1
  %either: f64[1C] = select %c, %a, %input
  %merged: f64[1C] = scope ^merge {{
    if %c {{
      yield ^merge %b
    }} else {{
      yield ^merge none:f64[1C]
    }}
  }}
  %last: f64[1C] = for ^loop 0, %n, 0, %input -> (%1: i64, %2: f64[1C]) {{
    yield ^loop %b
  }}
  {}
}}
"""
END = "\n exit[cause=0, finished=True] state 1()"


def shared(ending):
    function = from_text(PROGRAM.format(ending))
    verify(function)
    share.run(function)
    return function


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("exit[cause=0] state 1(%a, %b)", ""),
        ("exit[cause=0, finished=True] state 1(%a, %n)", "a"),
        ("exit[cause=0, finished=True] state 1(%part)", "a"),
        ("exit[cause=0, finished=True] state 1(%either, %merged)", "ab"),
        ("exit[cause=0, finished=True] state 1(%last)", "b"),
        ("%4: object = call[site=0, cause=0] %part state 1(%b)" + END, "a"),
        ("recheck[cause=0] state 1(%a, %b)" + END, ""),
        ("%r: object = call[cause=0, site=0] %items, %merged state 1(%a)" + END, "b"),
    ],
)
def test_memory_is_shared_if_python_gets_it(ending, expected):
    allocs = [op for op in shared(ending).walk() if op.name == "alloc"]
    assert "".join(op.result.name for op in allocs if op.attrs["shared"]) == expected


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("input other", True),
        ("input unboxed", True),
        ("a b", False),
        ("a input", False),
        ("a part", True),
        ("either other", True),
        ("last merged", True),
        ("a unboxed", True),
        ("b unboxed", False),
    ],
)
def test_which_arrays_may_alias(pair, expected):
    function = shared("%r: object = call[cause=0, site=0] %items, %a state 1()" + END)
    values = [*function.body.params, *(value for op in function.walk() for value in op.results)]
    a, b = ({value.name: value for value in values}[name] for name in pair.split())
    assert Aliases(function).may_alias(a, b) == Aliases(function).may_alias(b, a) == expected
