"""Solve the Colebrook equation per sensor record; try/except skips None, zero and negative readings."""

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


# %% jit timed
def friction_factor(reynolds, rel_roughness):
    f = 0.02
    for _ in range(15):
        f = (-2 * math.log10(rel_roughness / 3.7 + 2.51 / (reynolds * math.sqrt(f)))) ** -2
    return f


head_loss = {}
failures = []
for rec in records:
    try:
        velocity = rec["flow"] / (math.pi * rec["diameter"] ** 2 / 4)
        reynolds = velocity * rec["diameter"] / fluid["viscosity"]
        f = friction_factor(reynolds, fluid["roughness"] / rec["diameter"])
    except (TypeError, ValueError, ZeroDivisionError) as exc:
        failures.append((rec["id"], type(exc).__name__))
        continue
    head_loss[rec["id"]] = f * velocity**2 / (2 * fluid["g"] * rec["diameter"])
print(
    f"{len(head_loss)} solved, {len(failures)} skipped, worst loss {max(head_loss.values()):.4g} m/m"
)
result = (head_loss, failures)
