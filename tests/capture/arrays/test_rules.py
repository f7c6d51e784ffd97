"""Every rule for arrays against NumPy. `rows.py` has the table, and `fuzz.py` runs for longer."""

import ast
import builtins
import random
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from jupyter_jit.capture.arrays import rules
from tests.capture.arrays import cases, checking
from tests.capture.arrays.rows import ROWS
from tests.runtime.harness import native

EXAMPLES = 4

_ROWS = [cases.Row.of(line) for line in ROWS]
each_row = pytest.mark.parametrize("row", _ROWS, ids=lambda row: row.template)


def _mentioned():
    """Returns the functions that rows name, and what they look up on arrays and on ufuncs."""
    functions, of_arrays, of_ufuncs = set(), set(), set()
    for row in _ROWS:
        for node in () if row.says("numpy") else ast.walk(ast.parse(row.template)):
            if isinstance(node, ast.Name):
                functions.add(getattr(builtins, node.id, None))
            elif isinstance(node, ast.Attribute):
                source = ast.unparse(node)
                if not source.startswith("np.") or not source.replace(".", "").isidentifier():
                    of_arrays.add(node.attr)
                elif isinstance(eval(ast.unparse(node.value), {"np": np}), np.ufunc):
                    of_ufuncs.add(node.attr)
                else:
                    functions.add(eval(source, {"np": np}))
    return functions, of_arrays, of_ufuncs


@pytest.mark.parametrize("table", rules.TABLES, ids=lambda table: table.title)
def test_every_rule_has_a_row(table):
    functions, of_arrays, of_ufuncs = _mentioned()
    assert not table.functions.keys() - functions
    assert not {*table.methods, *table.attributes} - of_arrays
    assert not table.ufunc_methods.keys() - of_ufuncs


@each_row
def test_the_plain_case_compiles(row):
    valid = [case for case in cases.plain(row) if not checking.run(case)[0].error]
    assert valid or row.says("numpy")
    for case in valid[:1]:
        print(case)
        left = checking.check(case)
        assert bool(left) == row.says("numpy"), left


@each_row
def test_in_the_evaluator(row):
    @seed(zlib.crc32(row.template.encode()))
    @settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers(0, 2**32))
    def check_one(number):
        case = cases.Draw(random.Random(f"{row.template} {number}"), row).case()
        note(case)
        checking.check(case)

    check_one()


@each_row
def test_natively_on_long_arrays(row):
    rng = random.Random(row.template)
    for _ in range(20):
        case = cases.Draw(rng, row, long=True).case()
        if not checking.run(case)[0].error:
            break
    case = replace(case, setups=case.setups[:1])
    print(case)
    checking.check(case, native=True)


@pytest.mark.parametrize("total", ["a.sum()", "a.mean()", "(a + 1000).var()", "a.sum(axis=1)"])
def test_long_sums_are_as_accurate_as_pairwise_ones(total):
    """The rows' terms are too round to show it."""
    setup = "a = np.random.default_rng(0).random((20, 50_000), np.float32)"
    native(f"{setup}\n# %% jit\ndef f(a): return {total}\n# %%\nr = f(a)", ulp=4)
