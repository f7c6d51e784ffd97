import pytest

import jupyter_jit
from benchmarks import kernels
from benchmarks.checks import assert_agrees
from tests.notebook.conftest import notebook as notebook

TINY = 0.01

pytestmark = pytest.mark.parametrize("name", kernels.NAMES)


def test_a_kernel_gives_numpys_results_under_the_magic(name, notebook):
    module = kernels.load(name)
    kernel = kernels.define(module, notebook.shell, "%%jit --eager")
    before = jupyter_jit.stats()["native_runs"]
    assert_agrees(kernel(*module.inputs(TINY)), module.kernel(*module.inputs(TINY)), name)
    assert jupyter_jit.stats()["native_runs"] > before
    (variant,) = jupyter_jit.explain(kernel).regions[0].variants
    assert not variant.calls


def test_the_numba_forms_give_numpys_results(name):
    module = kernels.load(name)
    expected = module.kernel(*module.inputs(TINY))
    # A parallel form has a serial twin's source, and takes several times as long to compile.
    forms = [form for form in module.NUMBA if "parallel" not in getattr(form, "targetoptions", {})]
    assert forms
    for form in forms:
        assert_agrees(form(*module.inputs(TINY)), expected, name)
