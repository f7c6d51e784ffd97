"""Random time loops of whole-array statements, whose loops may be merged and whose copies saved.

The numbers are whole, so that a sum is the same in any order.
"""

import re
import textwrap

from tests.generated.outcomes import Program

# U, V and W stand for arrays, and @ for a slice that leaves out their edges.
_STEPS = [
    "old = U.copy()\nU@ = AROUND(old) - V@",
    "old = U.copy()\nother = V.copy()\nU@ += AROUND(other)\nV@ = AROUND(old) - other@",
    "old = U.copy()\nU[:] = ROLLED(old) + V\ntotal += (U - old).sum()",
    "old = U.copy()\nSTEP\nU@ = AROUND(old)\nSTEP\nW += old",
    "old = U[:-1].copy()\nU[1:] = old + 1",
    "U[:-1] = ROLLED(U[:-1])",
    "U@ = AROUND(U)",
    "U@ += AROUND(U) - AROUND(V)",
    "U += ROLLED(U) - V",
    "both = U * V % 5\nU += ROLLED(U) - both\nV -= ROLLED(V) - both",
    "new = np.zeros_like(U)\nnew@ = AROUND(U)\ntotal += abs(new - U).sum()\nU[:] = new",
    "new = ROLLED(U) + V\nU[:] = new",
    "U = ROLLED(U) - V\nV = ROLLED(V) + U",
    "both = U * V % 7\nU = ROLLED(U) + both\nV = ROLLED(V) - both",
    "part = U * V % 3\nW = part - part.sum(axis=-1, keepdims=True)",
    "part = U * V % 3\nW = part - part.sum(axis=0)\ntotal += part.sum()",
    "total += U.sum() - V.sum()",
    "total += (U * U).sum() + abs(U).sum()",
    "U[0] = U[1]\nU[-1] = V[-2]",
    "U[1:] += V[:-1]\nV[1:] += U[1:]",
    "U, V = V, U",
    "U[step] += 1",
    "for i in range(3):\n    U[i] += V[i + 1]",
    "for i in range(2):\n    STEP",
    "if step == 1:\n    STEP",
    "if step % 2:\n    STEP\nelse:\n    STEP",
    "if step == 1:\n    note(U)",
    "if step == 2:\n    apply(lambda x: x.fill(1), U)",
    "if step == 1:\n    kept.append(U.copy())",
    "if step == 2:\n    break",
    "if step == 1:\n    continue",
    "total += 6 // (step - 2)",
    "total += edge.sum()",
    "edge += 1",
]


def program(rng, shapes=((23,), (19, 20), (20, 19), (9, 30), (19, 19, 20), (150, 170))):
    shape = rng.choice(shapes)
    dtype = rng.choice(["int64", "int64", "float64"])
    shared = rng.choice(["u", "u[::-1]", "u.reshape(u.shape)", "np.asfortranarray(u)"])
    setup = f"""
random = np.random.default_rng({rng.randrange(9)})
u, v, w = random.integers(-3, 4, (3, *{shape})).astype(np.{dtype})
w = {shared if rng.random() < 0.15 else "w"}
edge = {rng.choice(["u[:2]", "v[:2].copy()"])}
total, kept, steps = 0, [], {rng.choice([0, 1, 3, 3, 4])}
"""
    steps = "\n".join(_step(rng, len(shape), 2) for _ in range(rng.randint(1, 3)))
    head = rng.choice(["for step in range(steps):"] * 2 + ["while (step := step + 1) < steps:"])
    cell = f"step = -1\n{head}\n{textwrap.indent(steps, '    ')}"
    if rng.random() < 0.75:
        own = rng.choice(["", "", "u = u.copy()\n"])
        body = textwrap.indent(f"{own}{cell}\nreturn u, v, w, total", "    ")
        cell = f"def f(u, v, w, total):\n{body}\nresult = f(u, v, w, total)"
    return Program(setup, cell, rng.choice([None, None, None, 3]))


def _step(rng, rank, depth):
    text = rng.choice([step for step in _STEPS if depth or "STEP" not in step])
    names = dict(zip("UVW", rng.choice(["uvw", "uvw", "vuw", "wuv"])))

    def shifted(array, axis, by):
        slices = (f"{1 + by * (k == axis)}:{by * (k == axis) - 1 or ''}" for k in range(rank))
        return f"{array}[{', '.join(slices)}]"

    def around(match):
        return f"({shifted(match[1], 0, 1)} - {shifted(match[1], rank - 1, -1)}) % 11"

    def nested(match):
        return textwrap.indent(_step(rng, rank, depth - 1), match[1])

    text = re.sub(r"AROUND\((\w+)\)", around, text).replace("@", shifted("", 0, 0))
    text = re.sub(r"ROLLED\((\w+)\)", rf"np.roll(\1, 1, {rng.randrange(rank)})", text)
    text = re.sub(r"\b[UVW]\b", lambda match: names[match[0]], text)
    return re.sub(r"(?m)^( *)STEP", nested, text)
