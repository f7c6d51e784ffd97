"""Without CuPy, a device or enough memory, the CPU runs the code and the user is told why."""

import sys

import numpy as np
import pytest

from jupyter_jit import StrictError, explain, jit, stats


def smooth(u, steps):
    for _ in range(steps):
        u[1:] = 0.5 * (u[1:] + u[:-1])
        u *= 1.5
    return u.sum()


def without_cupy(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


def without_a_device(machine, monkeypatch):
    machine.cupy.cuda.is_available = lambda: False


def without_nvrtc(machine, monkeypatch):
    def missing(*_):
        raise RuntimeError("libnvrtc.so.13 was not found")

    machine.cupy.cuda.compiler.compile_using_nvrtc = missing


def without_memory(machine, monkeypatch):
    machine.capacity = 0


def with_room_for_the_input_only(machine, monkeypatch):
    machine.capacity = 60_000


each_lack = pytest.mark.parametrize(
    ("lack", "kind", "words"),
    [
        (without_cupy, "no-cupy", "jupyter-jit[gpu]"),
        (without_a_device, "no-gpu", "nvidia-smi"),
        (without_nvrtc, "broken-cupy", "libnvrtc"),
        (without_memory, "gpu-memory", "smaller arrays"),
        (with_room_for_the_input_only, "gpu-memory", "smaller arrays"),
    ],
)


@each_lack
@pytest.mark.parametrize("quiet", [False, True])
def test_one_notice_and_then_the_cpu(lack, kind, words, quiet, emulated, monkeypatch, capsys):
    lack(emulated, monkeypatch)
    compiled, before = jit(smooth, target="gpu", quiet=quiet), stats()["native_runs"]
    for _ in range(2):
        expected, found = np.arange(5000.0), np.arange(5000.0)
        assert compiled(found, 3) == pytest.approx(smooth(expected, 3))
        np.testing.assert_allclose(found, expected)
    assert stats()["native_runs"] == before + 2
    report, printed = explain(compiled), capsys.readouterr().err
    assert report.options["fast"]
    assert [notice.kind for notice in report.notices] == [kind]
    assert (printed.count("\n"), printed.count(words)) == (not quiet, not quiet)
    assert quiet or "so the CPU runs the code, under --fast" in printed


@each_lack
def test_strict_raises_instead(lack, kind, words, emulated, monkeypatch, capsys):
    lack(emulated, monkeypatch)
    with pytest.raises(StrictError) as caught:
        jit(smooth, target="gpu", strict=True)(np.arange(5000.0), 3)
    assert words in str(caught.value)
    assert not capsys.readouterr().err


def test_smaller_arrays_get_the_gpu_after_large_ones_did_not(emulated):
    emulated.capacity = 60_000
    compiled = jit(smooth, target="gpu", quiet=True)
    compiled(np.ones(50_000), 2)
    before = emulated.calls["launch"]
    assert compiled(np.ones(500), 2) == pytest.approx(smooth(np.ones(500), 2))
    assert emulated.calls["launch"] > before


@pytest.mark.internal_error
def test_a_kernel_that_does_not_compile_costs_only_speed(emulated):
    compiled = jit(smooth, target="gpu", quiet=True)
    emulated.cupy.cuda.compiler.compile_using_nvrtc = lambda *_: 1 / 0
    assert compiled(np.ones(500), 2) == pytest.approx(smooth(np.ones(500), 2))
    assert [notice.kind for notice in explain(compiled).notices] == ["internal-error"]
