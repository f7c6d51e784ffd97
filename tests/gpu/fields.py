"""Random loops over sparse fields, and scatters into them. The numbers are whole."""

import re

from tests.generated.outcomes import Program

_LAYOUTS = [
    "pointer(8, 4).dense(4, 8)",
    "pointer(2, 2).dense(16, 16)",
    "pointer(2, 2).pointer(4, 4).bitmasked(4, 4)",
    "pointer(2, 2).bitmasked(2, 2).dense(8, 8)",
    "hash(None, None).dense(4, 8)",
    "hash(None, 2).bitmasked(16, 16)",
    "hash(None, None).pointer(2, 2).dense(2, 2).interleaved()",
    "bitmasked(4, 4).dense(8, 8)",
    "dense(32, 32)",
]
_HEADS = ["for i, j in u:"] * 3 + ["for i, j in w:", "for i, j in points:"]
_FORMS = {
    "VALUE": [
        *("u[i, j]", "u[i, j]", "w[i, j]", "v[i, j]", "u[i - 1, j] + u[i, j + 1]", "w[j, i]"),
        *("u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - u[i, j]", "g[i, j]"),
        *("u[i + 2, j - 3]", "u[i, j + far]", "w[i - 1, j] - w[i + 1, j]", "flow[i, j][1]"),
    ],
    "STATEMENT": [
        *("v[i, j] = VALUE", "v[i, j] += VALUE", "w[i, j] = VALUE", "w[i // 2, j] += VALUE"),
        *("total += VALUE", "count += 1", "g[i, j] = VALUE", "g[i, 0] += VALUE", "where = i, j"),
        *("high = max(high, VALUE)", "u[i, j] = VALUE", "flow[i, j] += VALUE", "w[i + 9, j] += 1"),
        *("if VALUE > 2: w[i, j] = VALUE", "if VALUE > 2: where = i, j", "if i < j: continue"),
    ],
}


def program(rng):
    def filled(form):
        return re.sub("VALUE|STATEMENT", lambda hole: filled(rng.choice(_FORMS[hole[0]])), form)

    setup = f"""
import jupyter_jit as jj
random, real = np.random.default_rng({rng.randrange(99)}), np.{rng.choice(["float32", "float64"])}
grid = jj.layout().{rng.choice(_LAYOUTS)}
u, v = grid.fields(u=real, v=real)
w, flow = jj.layout().{rng.choice(_LAYOUTS)}.fields(w=real, flow=(real, 2))
u.from_coordinates(random.integers(3, 20, (30, 2)), random.integers(1, 5, 30))
w.from_coordinates(random.integers(9, 22, (9, 2)), random.integers(1, 5, 9))
points, g = random.integers(0, 22, (300, 2)), np.ones((32, 32), real)
total, high, count, where, far = real(0), real(0), 0, (0, 0), {rng.choice([0, 1, 5, 14])}
"""
    loops = (
        rng.choice(_HEADS) + filled("\n    STATEMENT" * rng.choice([1, 1, 2]))
        for _ in range(rng.choice([1, 1, 2]))
    )
    return Program(setup, "\n".join(loops))
