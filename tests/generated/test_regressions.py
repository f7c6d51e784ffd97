"""Programs that the compiler once got wrong, each reduced from a generated one."""

import textwrap

import pytest

from tests.generated import bench
from tests.generated.outcomes import Program

pytestmark = pytest.mark.bytecode


def check(setup, cell, delay=None):
    program = Program(textwrap.dedent(setup), textwrap.dedent(cell), delay)
    assert bench.check(program).tally["evaluated, exit forced"]


def test_the_caller_catches_what_a_resumed_callee_raises():
    check(
        """
        def half(i):
            if i % 2:
                raise ValueError(i)
            return i // 2
        """,
        """
        for i in range(4):
            try:
                x = half(i)
            except ValueError:
                note(i)
        """,
    )


def test_a_dead_variable_holds_an_object_on_one_path_only():
    check(
        "",
        """
        def f(n):
            for i in range(n):
                if i % 2:
                    dead = note(box)
                else:
                    dead = 0.5 * i
                    continue
            return i
        box = Box()
        result = f(4)
        """,
    )


@pytest.mark.parametrize("items", ["xs", "reversed(xs)"])
@pytest.mark.parametrize("regrown", [0, 4])
def test_an_iterator_keeps_a_position_beyond_its_shrunken_list(items, regrown):
    check(
        "xs = [1.0, 2.0, 3.0, 4.0, 5.0]",
        f"""
        for i, x in zip(range(4), {items}):
            note(x)
            if i == 1:
                del xs[1:]
                xs += [0.5 * k for k in range({regrown})]
        """,
    )


@pytest.mark.parametrize(
    "change", ["v = a[1:]; v.setflags(write=False)", "v = np.zeros(2); v.resize(5)"]
)
def test_a_method_changes_the_very_array_that_native_code_made(change):
    check(
        "a = np.arange(4.0)",
        f"""
        for i in range(4):
            if i > 1:
                {change}
                v[-1] = len(v)
        """,
    )


@pytest.mark.parametrize("making", ["Mortal(i)", "w = Mortal(i)", "w = Mortal(i); w = 0"])
def test_an_object_is_finalised_before_the_next_call(making):
    program = Program(
        "class Mortal(int):\n    def __del__(self, log=log): log.append(int(self))\n"
        "Mortal = Mortal.__call__  # Capture stops at the class itself.",
        f"for i in range(4):\n    {making}\n    note(i)\nw = None",
    )
    bench.check(program, [bench.Bench.run_stages, bench.check_threads])


@pytest.mark.xfail(strict=True, reason="a view that native code made has no identity")
def test_two_variables_hold_one_view():
    check(
        "a = np.arange(4.0)",
        """
        for i in range(3):
            v = w = a[i:]
        same = v is w
        """,
    )
