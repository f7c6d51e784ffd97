"""Tuned Numba version of pipe_friction_try. Status codes in place of exceptions, records in parallel; conversion from and to dicts is timed."""

# %%
import math

import numpy as np

rng = np.random.default_rng(77)
n_records = 140_000
flows = rng.uniform(0.01, 0.3, n_records).tolist()
diameters = rng.uniform(0.1, 0.5, n_records).tolist()
records = [{"id": k, "flow": q, "diameter": d} for k, (q, d) in enumerate(zip(flows, diameters))]
for k in range(500, n_records, 3000):
    records[k]["flow"] = None
    records[k + 1]["diameter"] = 0.0
    records[k + 2]["flow"] = -1e-5
fluid = {"viscosity": 1.0e-6, "roughness": 4.5e-5, "g": 9.81}

# %% once
import numba


@numba.njit(parallel=True, error_model="numpy")
def solve_all(flow, diameter, nu, rough, g):
    loss, status = np.empty(len(flow)), np.empty(len(flow), np.int8)
    for k in numba.prange(len(flow)):
        d = diameter[k]
        code = 1 if np.isnan(flow[k]) else 2 if d == 0 or flow[k] == 0 else 0
        if code == 0:
            v = flow[k] / (math.pi * d * d / 4)
            a, b, f = rough / d / 3.7, 2.51 * nu / (v * d), 0.02
            for _ in range(15):
                arg = a + b / math.sqrt(f)
                if arg <= 0:
                    code = 3
                    break
                x = 2 * math.log10(arg)
                f = 1 / (x * x)
            loss[k] = f * v * v / (2 * g * d)
        status[k] = code
    return loss, status


def head_losses(records, fluid):
    ids = np.array([r["id"] for r in records])
    flow = np.array([r["flow"] for r in records], dtype=float)
    diameter = np.array([r["diameter"] for r in records])
    loss, status = solve_all(flow, diameter, fluid["viscosity"], fluid["roughness"], fluid["g"])
    ok = status == 0
    head_loss = dict(zip(ids[ok].tolist(), loss[ok].tolist()))
    names = [None, "TypeError", "ZeroDivisionError", "ValueError"]
    failures = [(i, names[s]) for i, s in zip(ids[~ok].tolist(), status[~ok].tolist())]
    print(f"{len(head_loss)} solved, {len(failures)} skipped, worst loss {loss[ok].max():.4g} m/m")
    return head_loss, failures


# %% timed
result = head_losses(records, fluid)
