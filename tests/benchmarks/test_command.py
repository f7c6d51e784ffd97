import xml.etree.ElementTree as ET

import numpy as np
import pytest

from benchmarks import chart, kernels, memory
from benchmarks.__main__ import parse
from benchmarks.checks import assert_agrees


def test_names_choose_suites_and_members():
    options = parse(["softmax", "--without", "jax", "loops_rk4_ode", "cholesky"])
    assert options.suites == {"kernels": ["cholesky", "softmax"], "loops": ["loops_rk4_ode"]}
    assert (options.peers, options.explain) == (["Numba"], None)


def test_the_cells_that_are_held_aside_run_only_when_named():
    usual = parse(["--without", "jax", "--without", "taichi"]).suites
    (held_aside,) = parse(["held-aside"]).suites.values()
    assert len(usual["cells"]) == len(held_aside) == 10
    assert not set(held_aside) & {name for names in usual.values() for name in names}


def test_the_large_size_and_explanations_need_no_peers():
    large, explained = parse(["--large"]), parse(["softmax", "--ir"])
    assert (large.suites, large.peers) == ({"kernels": kernels.NAMES}, [])
    assert (explained.explain, explained.peers) == ("--ir", [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("softmux", "no such suite, kernel or workload: softmux"),
        ("loops --large", "only the kernels"),
        ("loops --chart speed.svg", "needs some"),
        ("--large --chart absent/speed.svg", "a folder that exists"),
    ],
)
def test_a_bad_command_is_refused_before_anything_runs(line, message, capsys):
    with pytest.raises(SystemExit):
        parse(line.split())
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "wrong",
    [
        (np.array([1.0, 2.000001]), 3),
        (np.array([1.0, np.nan]), 3),
        (np.array([1.0, 2.0], dtype=np.float32), 3),
        (np.array([[1.0, 2.0]]), 3),
        (np.array([1.0, 2.0]), 4),
    ],
)
def test_a_wrong_result_fails_the_benchmark(wrong):
    with pytest.raises(AssertionError, match="the label"):
        assert_agrees(wrong, (np.array([1.0, 2.0]), 3), "the label")


@pytest.mark.parametrize("wrong", [{"b": 2.0, "a": 1.0}, {"a": 1.0, "b": 2.1}])
def test_a_wrong_dictionary_fails_the_benchmark(wrong):
    with pytest.raises(AssertionError, match="the label"):
        assert_agrees(wrong, {"a": 1.0, "b": 2.0}, "the label")


def test_the_peak_counts_memory_that_was_freed_again():
    grown = memory.growth(lambda: np.ones(8_000_000).sum())
    if grown is None:
        pytest.skip("this system does not tell")
    assert grown == pytest.approx(64e6, rel=0.1)


def test_the_chart_names_each_kernel_and_contender(tmp_path):
    seconds = {"NumPy": 4.0, "Numba": 2.0, "%%jit": 1.0}
    chart.draw({"heat_3d": seconds, "softmax": seconds}, tmp_path / "speed.svg")
    words = set(ET.parse(tmp_path / "speed.svg").getroot().itertext())
    assert {"heat 3d", "softmax", "geometric mean", *seconds} <= words
    assert "JAX" not in words
