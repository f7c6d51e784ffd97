"""Random layouts and operations in native code, against a dictionary and against plain Python."""

import numpy as np
import pytest

from jupyter_jit.runtime import Options
from tests.layouts.model import Model, Plan, interpreter
from tests.runtime.harness import Session


def check_operations(seed):
    rng = np.random.default_rng(seed)
    plan, session = Plan.draw(rng), Session(Options(eager=True, threads=3))
    model, (u, v), rows = Model(plan), plan.fields(), plan.operations(rng, 400)
    session.execute(interpreter(plan))
    answers = np.zeros(len(rows))
    session["run"](u, v, rows, answers)
    assert answers.tolist() == model.run(rows.tolist()), plan
    model.check(u, v)
    assert session.count("native_runs")
    assert session.kinds() <= {"field-grew"}


@pytest.mark.parametrize("seed", range(8))
def test_fields_do_as_a_dictionary_does(seed):
    check_operations(seed)
