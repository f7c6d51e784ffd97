"""Random layouts and operations in plain Python, against a dictionary."""

import pickle

import numpy as np
import pytest

from tests.layouts.model import Model, Plan, interpreter

pytestmark = pytest.mark.usefixtures("little_room")


def exercised(seed):
    rng = np.random.default_rng(seed)
    plan, names = Plan.draw(rng), {}
    exec(interpreter(plan), names)
    model, (u, v), rows = Model(plan), plan.fields(), plan.operations(rng, 150)
    answers = np.zeros(len(rows))
    names["run"](u, v, rows, answers)
    assert answers.tolist() == model.run(rows.tolist()), plan
    return plan, model, u, v


@pytest.mark.parametrize("seed", range(80))
def test_fields_do_as_a_dictionary_does(seed):
    plan, model, u, v = exercised(seed)
    model.check(u, v)
    assert u.shape == plan.shape
    assert u.count() == len(model.cells) == u.usage()[-1].active
    assert list(u) == [cell if u.ndim > 1 else cell[0] for cell in model.in_order()]

    saved_u, saved_v = pickle.loads(pickle.dumps((u, v)))
    model.check(saved_u, saved_v)
    assert saved_u.usage() == u.usage()

    listed, _ = plan.fields()
    listed.from_coordinates(*u.to_coordinates())
    model.check(listed)

    if None not in plan.shape:
        dense = np.zeros(plan.shape, u.dtype)
        fresh = Model(plan)
        for cell, (value, _) in model.cells.items():
            dense[cell] = value
            if value:
                fresh.activate(cell)[0] = value
        assert u.to_numpy().dtype == u.dtype
        assert np.array_equal(u.to_numpy(), dense)
        made = plan.fields()
        made[0].from_numpy(dense)
        fresh.check(*made)
