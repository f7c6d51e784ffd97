"""What a program looks like from outside, which must not depend on the Python version."""

import pickle
import textwrap
from types import CodeType

import pytest

from jupyter_jit.cpython import SUPPORTED, UNBOUND, UNTOUCHED, Program, decode, nested


def function(body: str, filename: str = "<cell>") -> CodeType:
    source = "def f(a, b):\n" + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    module = compile(source, filename, "exec")
    return next(each for each in module.co_consts if isinstance(each, CodeType))


def listing(program: Program) -> str:
    return "; ".join(
        kind if arg is None and kind != "const" else f"{kind} {arg}"
        for kind, arg, _ in program.steps
    ).replace("load_local ", "")


def step_index(program: Program, kind: str, arg: object = None) -> int:
    return [step[:2] for step in program.steps].index((kind, arg))


@pytest.mark.parametrize(
    ("expression", "steps"),
    [
        ("+a - 1", "a; unary +; const 1; binary -"),
        ("not a", "a; truth; not"),
        ("a <= b", "a; b; binary <="),
        ("a is not b", "a; b; is True"),
        ("a[b]", "a; b; get_item"),
        ("a[1:b]", "a; const 1; b; slice 2; get_item"),
        ("a[1:]", "a; const 1; const None; slice 2; get_item"),
        ("a[::2, 0]", "a; const None; const None; const 2; slice 3; const 0; tuple 2; get_item"),
        ("a.m(b, k=1)", "a; get_attr m; b; const 1; call (2, ('k',))"),
        ("g(a)", "load_global g; a; call (1, ())"),
        ("a(*b)", "a; b; call_unpacked False"),
        ("(*a,)", "list 0; a; add_to ('extend', 1, 1); to_tuple"),
        ("a in b", "a; b; python ('{0} in {1}', 2, 1, <class 'bool'>)"),
        ("a and b", "a; copy 1; truth; branch (6, False); pop; b"),
    ],
)
def test_expressions(expression: str, steps: str) -> None:
    assert listing(decode(function(f"return {expression}"))) == steps + "; return"


def test_for_loop() -> None:
    program = decode(function("for i in a:\n    b += i\nreturn b"))
    assert listing(program) == (
        "a; get_iter; for_next 9; store_local i; b; i; binary +=; store_local b; jump 2; b; return"
    )
    assert {k: (b.stop, b.successors, b.dominator) for k, b in program.blocks.items()} == {
        0: (2, (2,), None),
        2: (3, (3, 9), 0),
        3: (9, (2,), 2),
        9: (11, (), 2),
    }
    loop = program.loops[2]
    assert (loop.members, loop.back_edges, loop.exits) == ({2, 3}, ((3, 2),), ((2, 9),))
    assert program.reducible


def test_function_extras_are_in_stack_order() -> None:
    program = decode(function("return lambda x=1, *, y=b: a"))
    code, made = program.steps[-3:-1]
    assert made.arg == ("defaults", "kwdefaults", "closure")
    assert nested(program.code, code.arg).co_name == "<lambda>"
    assert program.cells == ("a",)


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("with a: pass", "an exception in a `with` block"),
        ("yield from a", "`yield from`"),
        ("import os", "`import`"),
        ("class C: pass", "a `class` statement"),
    ],
)
def test_unsupported_steps_speak_the_users_language(body: str, description: str) -> None:
    steps = decode(function(body)).steps
    assert next(step.arg for step in steps if step.kind == "unsupported") == description


@pytest.mark.parametrize("header", ["for i in a:", "while a:", "while True:", "while a < 3 or b:"])
@pytest.mark.parametrize("last", ["b()", "if b(): break", "if b(): return"])
@pytest.mark.parametrize("before", ["pass", "b()"])
def test_loop_lines(header: str, last: str, before: str) -> None:
    program = decode(function(f"{before}\n{header}\n    b()\n    {last}\nb()"))
    assert {(loop.line, loop.last_line) for loop in program.loops.values()} == {(3, 5)}


def test_loop_nesting() -> None:
    program = decode(function("for i in a:\n  for j in a:\n    b()\n  while a:\n    b()"))
    outer, *inner = program.loops.values()
    assert outer.parent is None
    assert outer.children == tuple(inner)
    assert [(loop.parent, loop.line) for loop in inner] == [(outer, 3), (outer, 5)]
    assert all(program.blocks[loop.header].loop is loop for loop in program.loops.values())


def test_first_block_is_never_a_header() -> None:
    program = decode(function("while True:\n    a()"))
    assert list(program.loops) == [1]


def test_liveness_includes_handlers() -> None:
    program = decode(function("try:\n    b = a()\n    b = -a\nexcept E:\n    return b"))
    call, negate = step_index(program, "call", (0, ())), step_index(program, "unary", "-")
    assert program.live_at(0) == program.live_after(call) == {"a", "b"}
    assert program.live_after(negate) == {"b"}


def test_stores_kill_and_deletions_read() -> None:
    assert decode(function("a = 1\ndel b\nreturn a")).live_at(0) == {"b"}


def test_introspection_keeps_everything_live() -> None:
    assert decode(function("c = 1\nreturn locals()")).live_at(0) == {"a", "b", "c"}


def test_kinds_of_code() -> None:
    module = compile("class C:\n    x = y", "<cell>", "exec")
    body = nested(module, 0)
    assert not decode(module).is_function
    assert not decode(body).is_function
    assert "load_global" not in listing(decode(body))
    assert decode(function("yield")).suspends


def test_key_ignores_the_filename_but_the_program_does_not() -> None:
    first, second = function("return a", "<one>"), function("return a", "<two>")
    assert decode(first).key == decode(second).key
    assert decode(first) is decode(first)
    assert decode(second).code is second


def test_key_tells_equal_constants_apart() -> None:
    values = [
        "1.0",
        "1e0",
        "0.0",
        "-0.0",
        "True",
        "(1, 2)",
        "(1, 2.)",
        "9" * 4000,
        "a[:1]",
        "a[:2]",
    ]
    for form in ("return {}", "return lambda: {}"):
        keys = [decode(function(form.format(value))).key for value in values]
        assert keys[0] == keys[1]
        assert len(set(keys)) == len(keys) - 1


def test_sentinels_survive_pickling() -> None:
    assert SUPPORTED
    assert pickle.loads(pickle.dumps((UNBOUND, UNTOUCHED))) == (UNBOUND, UNTOUCHED)
