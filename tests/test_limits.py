"""Past a limit the answer is Python's, and the report names the setting."""

import re
from pathlib import Path

import pytest

import jupyter_jit
from jupyter_jit.limits import Deadline, Limits, limits
from tests.runtime.harness import native, partly_native, same

NESTED = """
def inner(x):
    return x * 0.5
def outer(x):
    return inner(x) + 1
s = 0.0
for i in range(9):
    for k in range(3):
        s += outer(i + k)
"""
# Forty lines that are billions of operations once they are inlined, on a path that is never taken.
FANNING_OUT = "\n".join(
    [
        "def f0(x): return x * 0.5",
        *(f"def f{n + 1}(x): return {f'f{n}(' * 30}x{')' * 30}" for n in range(7)),
        "# %% jit",
        "s = 0.0",
        "for i in range(3):",
        "    for k in range(5):",
        "        s += k",
        "    if i > 5:",
        "        s = f7(s)",
    ]
)


def named(session):
    remedies = " ".join(reason.remedy or "" for _, reason in session.left_to_python())
    return set(re.findall(r"%config JitMagics\.(\w+)", remedies))


def test_a_region_that_is_too_large_leaves_its_inner_loops_native(monkeypatch):
    monkeypatch.setattr(limits, "max_operations", 200)
    assert named(partly_native(FANNING_OUT)) == {"max_operations"}


@pytest.mark.parametrize("script", [FANNING_OUT, NESTED], ids=["in capture", "in the passes"])
def test_a_compilation_that_takes_too_long_is_given_up(script, monkeypatch):
    monkeypatch.setattr(Deadline, "spent", limits.max_compile_seconds + 1)
    session = same(script)
    assert named(session) == {"max_compile_seconds"}
    assert not session.count("native_runs")


def test_a_call_that_is_too_deep_is_made_in_python(monkeypatch):
    monkeypatch.setattr(limits, "max_inline_depth", 1)
    assert named(partly_native(NESTED)) == {"max_inline_depth"}
    monkeypatch.setattr(limits, "max_inline_depth", 2)
    native(NESTED)


@pytest.mark.parametrize(("most", "loops"), [(1500, 1), (0, 2)])
def test_a_loop_that_is_not_unrolled_stays_native(most, loops, monkeypatch):
    monkeypatch.setattr(limits, "max_unrolled", most)
    (variant,) = native(NESTED).variants(ir=True)
    assert variant.ir.count(" = for") == loops


def test_a_derivative_that_is_too_large_says_so(monkeypatch):
    monkeypatch.setattr(limits, "max_operations", 2)
    with pytest.raises(jupyter_jit.GradientError, match="limit of 2 operations"):
        jupyter_jit.grad(lambda x: x * x * x * x + x)(2.0)


def test_the_manual_has_each_default():
    manual = (Path(__file__).parents[1] / "docs" / "magics.md").read_text()
    for name, default in vars(Limits()).items():
        assert f"| `{name}` | {default:g} |" in manual


def test_llvm_settles_on_a_value_that_passes_through_a_hundred_variables():
    names = [f"v{n}" for n in range(110)]
    native(f"""
        def delayed(n, start):
            {" = ".join(names)} = total = start
            for i in range(n):
                total = {" + ".join(names)}
                {"; ".join(f"{a} = {b} * 2" for a, b in zip(names, [*names[1:], "(i + 0.5)"]))}
            return total
        result = delayed(200, 0.5)
    """)
