import math
import struct
import textwrap

import pytest

from jupyter_jit.ir import (
    F32,
    F64,
    OBJECT,
    Block,
    Const,
    Function,
    Op,
    State,
    from_text,
    text,
    to_text,
)
from jupyter_jit.ir.nodes import NOWHERE
from jupyter_jit.ir.types import U64
from jupyter_jit.report import Span
from tests.passes.random_ir import random_function

EXAMPLE = textwrap.dedent(text.__doc__.split("\n\n")[1]) + "\n"


def exit_with(*values, span=NOWHERE, **attrs):
    return Function(Block(ops=[Op("exit", attrs=attrs, state=State(0, values), span=span)]))


def test_the_documented_example_round_trips():
    assert to_text(from_text(EXAMPLE)) == EXAMPLE


@pytest.mark.parametrize("seed", range(10))
def test_random_functions_round_trip(seed):
    printed = to_text(random_function(seed))
    assert to_text(from_text(printed)) == printed


def test_the_cache_key_ignores_lines_and_names_but_not_fast():
    key = to_text(from_text(EXAMPLE), spans=False)
    moved = EXAMPLE.replace("'cell':2", "'other':9").replace("'total'", "'sum'")
    assert to_text(from_text(moved), spans=False) == key
    assert to_text(from_text(EXAMPLE.replace("function", "function fast")), spans=False) != key


def test_constants_keep_every_bit():
    (payload,) = struct.unpack(">d", bytes.fromhex("7ff8000000000123"))
    floats = [0.0, -0.0, 1e-7, 1e22, 5e-324, math.inf, -math.inf, math.nan, -math.nan, payload]
    values = (
        *(Const(F64, x) for x in floats),
        Const(F32, 0.5),
        Const(U64, 2**64 - 1),
        Const(OBJECT),
    )
    assert from_text(to_text(exit_with(*values))).body.ops[0].state.values == values


def test_attributes_and_files_may_hold_punctuation():
    attrs = {"kind": "f64[2C]w", "plan": {"why": 'a[i] # isn\'t "]"', "axes": [(0,), None, -1.5]}}
    span = Span("C:\\it's @ {here}.py", 3)
    (op,) = from_text(to_text(exit_with(span=span, **attrs))).body.ops
    assert (op.attrs, op.span) == (attrs, span)


def test_equal_states_are_shared():
    function = from_text(
        "function (%c: bool) { check %c state 1(%c)  # a comment\n exit state 1(%c) }"
    )
    assert function.body.ops[0].state is function.body.ops[1].state


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("frobnicate }", "line 2 of the IR: unknown 'frobnicate'"),
        ("check %missing }", "line 2 of the IR: unknown '%missing'"),
        ("%0 = add 1, 2 }", "expected ':'"),
        ("exit", "ends too soon"),
        ("} }", "text after the function"),
    ],
)
def test_malformed_text_names_its_line(body, message):
    with pytest.raises(ValueError, match=message):
        from_text("function () {\n" + body)
