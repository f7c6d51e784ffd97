"""A process that has forgotten everything, with the cache that it filled."""

import pytest

import jupyter_jit
from jupyter_jit import passes
from jupyter_jit.backends import cpu
from jupyter_jit.backends.cpu import engine, entry
from jupyter_jit.report import Span
from jupyter_jit.runtime import Options, Unit, limits, linking, regions
from tests.runtime.harness import Session, native, partly_native, programs

pytestmark = pytest.mark.usefixtures("cache_folder")

SUM = """
def term(i):
    return i * 0.5
s = 0.0
for i in range(100):
    s += term(i)
"""

PROGRAMS = """
## a parallel nest that raises
a = np.ones((300, 300))
try:
    for i in range(301):
        for j in range(1, 300):
            a[i, j] = a[i, j - 1] * 0.5 + i
except IndexError as error:
    print(error)
## whole arrays that warn
x = np.arange(100.0)
for _ in range(3):
    y = 1 / x + x[::-1]
## containers and calls
seen = {}
for i in range(50):
    seen[i % 7] = seen.get(i % 7, 0) + i
    print(i)
## recursion
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
f = fib(12)
"""


@pytest.fixture
def restart(monkeypatch):
    def forget():
        regions._regions.clear()
        monkeypatch.setattr(linking, "_executables", {})

    forget()
    return forget


def listings(session):
    return [(each.loops, each.ir, each.asm) for each in session.variants(ir=True, asm=True)]


@pytest.mark.parametrize(**programs(PROGRAMS))
def test_nothing_is_optimised_lowered_or_compiled_again(script, restart, monkeypatch):
    first = partly_native(script)
    assert first.count("compilations")
    expected = listings(first)
    restart()
    with monkeypatch.context() as patch:
        for module, name in (passes, "optimise"), (entry, "to_llvm"), (engine, "_compile"):
            patch.delattr(module, name)
        second = partly_native(script)
    assert not second.count("compilations")
    assert listings(second) == expected


def test_a_gradient_is_not_compiled_again(restart):
    def energy(x):
        return x * x * x

    for is_first in True, False:
        before = jupyter_jit.stats()["compilations"]
        assert jupyter_jit.grad(energy)(2.0) == 12.0
        assert (jupyter_jit.stats()["compilations"] > before) == is_first
        restart()


@pytest.mark.parametrize(
    ("script", "options"),
    [
        (SUM.replace("0.5", "0.25"), {}),
        (SUM.replace("s = 0.0", "s = np.float32(0)"), {}),
        (SUM, {"fast": True}),
    ],
    ids=["an inlined function", "a type", "an option"],
)
def test_a_change_is_compiled(script, options, restart):
    native(SUM)
    restart()
    assert native(script, **options).count("compilations") == 1


def test_another_processor_gets_its_own_code(restart, monkeypatch):
    native(SUM)
    restart()
    other = (*engine.target(), "+more")
    for module in cpu, engine:
        monkeypatch.setattr(module, "target", lambda: other)
    assert native(SUM).count("compilations") == 1


def test_code_that_has_moved_is_reported_where_it_is_now(restart):
    for file, blank_lines, compilations in ("old", 0, 1), ("new", 0, 0), ("new", 2, 0):
        source = "\n" * blank_lines + "for i in range(9):\n    s = s * 0.5 + i"
        unit, before = Unit("cell", Options(eager=True)), jupyter_jit.stats()["compilations"]
        exec(unit.patch(compile(source, file, "exec")), {"s": 0.0})
        assert jupyter_jit.stats()["compilations"] - before == compilations
        (region,) = unit.report(ir=True).regions
        (variant,) = region.variants
        assert f"@ {file!r}:{blank_lines + 1}" in variant.ir
        assert variant.loops[0].span == Span(file, blank_lines + 1)
        restart()


def test_a_damaged_cache_costs_one_compilation(cache_folder, restart):
    native(SUM)
    for path in cache_folder.glob("*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    for compilations in 1, 0:
        restart()
        assert native(SUM).count("compilations") == compilations


def test_without_room_it_is_neither_written_nor_read(cache_folder, restart, monkeypatch):
    for megabytes, has_folder in (0, False), (1, True), (0, True):
        monkeypatch.setattr(limits, "cache_megabytes", megabytes)
        assert native(SUM).count("compilations") == 1
        assert cache_folder.exists() == has_folder
        restart()


def test_code_that_calls_a_routine_which_is_not_linked_is_refused():
    with pytest.raises(cpu.UnlinkedError, match="jj_absent"):
        engine.MachineCode(
            "declare void @jj_absent()\ndefine void @f() {\n call void @jj_absent()\n ret void\n}"
        )


@pytest.mark.parametrize(("dtype", "runs"), [("float64", 1), ("float32", 0)])
def test_what_was_hot_runs_natively_at_once_if_its_code_is_there(dtype, runs, restart, monkeypatch):
    def call(times, dtype):
        session = Session(Options())
        session.execute("def bump(x):\n    return np.sqrt(x * x + 1) - x")
        session.execute(f"x = np.linspace(0, 1, 2_000_000, dtype='{dtype}')", jit=False)
        for _ in range(times):
            session.execute("y = bump(x)", jit=False)
        return session.count("native_runs"), session.count("compilations")

    monkeypatch.setattr(limits, "hot_seconds", 300e-6)
    assert call(2, "float64") == (1, 1)
    restart()
    assert call(1, dtype) == (runs, 0)
    restart()
    assert call(2, dtype) == (runs + 1, 1 - runs)
