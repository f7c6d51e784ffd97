"""Random programs of operations on whole arrays, among loops, branches, calls and aliases.

Vectors have n elements and matrices n by n, so one program may meet small arrays or lazy ones.
Every answer is exact: only whole numbers are summed, and a zero extreme has zero added to it.
"""

import itertools
import re
import textwrap

from tests.generated.outcomes import Program, outcome

_SETUP = """
def ramp(size, step, by):
    return (np.arange(size) * step % 7 - 2) * by
def whole(a):
    return np.floor(np.clip(a, -9.0, 9.0))
def blend(p, q, by=0.5):
    return p * by + q
def either(p, q, test):
    if test:
        return p
    return q + 1.0
def halve(p):
    p *= 0.5
    return p
def both(p):
    d = p - 1.0
    return d, d
def spoil(p, **_):
    del _
    p[0] += 1
def shared(*arrays, **_):
    del _
    return [np.shares_memory(p, q) for p in arrays for q in arrays]
n, x, y, i, steps = {n}, 0.5, np.float64(-1.5), 0, 4
m, g = {m}, ramp(n * n, 2, 0.25).reshape(n, n)
u, gv, k = {u}, ramp(n, 4, 1.0), np.arange(n) * 2 % n
v, w = {v}, ramp(n, 1, 0.75)
box, table, items = Box(a=ramp(n, 5, 1.0), n=0, x=1.0), dict(a=w * 2), [u, w + 1]
"""
_STARTS = {
    "m": ["ramp(n * n, 3, 0.5).reshape(n, n)"] * 3 + ["ramp(n * n, 5, 1.5).reshape(n, n).T"],
    "u": ["ramp(n, 3, 0.5)"] * 4 + ["ramp(2 * n, 3, 0.5)[::2]", "ramp(n, 2, 1).astype('f4')"],
    "v": ["ramp(n, 2, 0.1)"] * 4 + ["u", "u[::-1]", "m[1]", "m[:, 0]"],
}
_HEADS = ["for i in range(4):", *["for i in range(steps):"] * 2, "while i < 3:\n    i += 1"]
_VARIABLES = ["u", "v", "w", "m", "g", "x", "y"]

# A word in capitals is replaced by one of its forms. The last group of each cannot grow further.
_VECTORS = """
VEC + VEC | VEC - VEC | VEC * VEC | VEC * NUM | NUM - VEC | VEC / 4 | VEC / VEC | -VEC | abs(VEC)
np.sqrt(abs(VEC)) | np.sqrt(VEC) | VEC ** 2 | np.where(VEC > NUM, VEC, VEC)
np.maximum(VEC, VEC) + 0.0 | VEC[k] | VEC.astype(np.float32)
VEC[::-1] | VEC[:] | VEC.copy() | np.roll(VEC, 1) | np.roll(VEC, i)
MAT[ROW] | MAT[:, ROW] | whole(MAT).sum(axis=AXIS) | MAT.max(axis=AXIS) + 0.0 | whole(MAT) @ k
MAT.ravel()[:n] | VEC.reshape(1, -1)[0] | np.asarray(VEC) | np.zeros(n) | np.full(n, NUM * 1.0)
np.ones_like(VEC) | k * 0.5 | blend(VEC, VEC) | either(VEC, VEC, TEST) | halve(VEC) | both(VEC)[1]
VEC if TEST else VEC | VEC + VEC[: 1 if TEST else n] | VEC * (VEC > NUM) | VEC - VEC[ROW]
"""
_MATRICES = """
MAT + MAT | MAT * MAT | MAT - VEC | MAT * NUM | VEC[:, None] - VEC | np.outer(VEC, VEC) | MAT.T
MAT[::-1] | MAT[:, ::-1] | MAT.copy() | np.roll(MAT, -1, AXIS) | MAT / (abs(MAT) + 1) | MAT[k]
np.where(MAT < NUM, NUM, MAT) | np.zeros((n, n)) | blend(MAT, MAT) | halve(MAT) | np.sqrt(MAT)
whole(MAT) @ whole(MAT) + 0.0 | MAT - MAT.min(axis=1, keepdims=True) + 0.0 | MAT if TEST else MAT
MAT.flatten().reshape(n, n) | either(MAT, MAT, TEST)
"""
_NUMBERS = """
VEC[ROW] | MAT[ROW, ROW] | whole(VEC).sum() | whole(MAT).sum() | VEC.max() + 0.0 | MAT.argmin()
whole(VEC) @ whole(VEC) + 0.0 | (VEC > NUM).sum() | len(VEC) | NUM + 1 | whole(VEC[:i]).sum()
"""
_STATEMENTS = """
VNAME = VEC | VNAME = VEC | VNAME = VEC | VPLACE = VEC | MNAME = MAT | MNAME = MAT | XNAME = NUM
VNAME += VEC | VPLACE -= VEC | VNAME *= NUM | MNAME += MAT | MNAME -= VEC | MNAME /= 2
VNAME = VNAME | VNAME = VNAME = VEC | VNAME, VNAME = VEC, VEC | u, v = v, u | m, g = g, m
VNAME, VNAME = both(VEC) | VNAME = VNAME + NUM * VEC | VNAME = MNAME[ROW] | VNAME = VNAME[::-1]
VNAME[:] = VEC | VPLACE[ROW] = NUM | VNAME[ROW] += NUM | VNAME[1:] = VEC[:-1]
VNAME[:-1] += VEC[1:] | VNAME[::2] = VEC[: (n + 1) // 2]
VNAME[i:] = VEC[: n - i] | VNAME[VEC > NUM] = NUM | VNAME[k] = VEC | VNAME[k] += 1
VNAME.fill(NUM)
MNAME[ROW] = VEC | MNAME[:, ROW] += VEC | MNAME[ROW, ROW] = NUM | MNAME[...] = MAT
MNAME[1:, 1:] = MAT[:-1, 1:] + MAT[1:, :-1] | MNAME[ROW] -= NUM * MNAME[ROW] | halve(VEC)
np.add(VEC, VEC, out=VNAME) | np.multiply(MAT, VEC, MNAME) | np.fill_diagonal(MNAME, NUM * 1.0)
note(VEC, NUM) | note(MAT) | spoil(VNAME) | spoil(MNAME) | rebind("gv", VEC) | items.append(VEC)
VEC | VEC / (VEC - VEC) | np.log(-1 - abs(MAT))[0] | np.add.at(VNAME, k, 1.0) | k = k[::-1]
"""
# Arrays that other things hold, or that are reached in two ways. A semicolon is a new line.
_TANGLES = """
pair = VNAME, VEC; VNAME += 1; VNAME = pair[0] | pair = (VEC,) * 2; VNAME, VNAME = pair; u += 1
fill = VNAME.fill; fill(NUM * 1.0) | flat = MNAME.reshape(-1); flat[ROW] += 1 | MNAME.T[ROW] = VEC
get = lambda p=VNAME: p * 2; VNAME += 1; VNAME = get() | get = lambda: u + v; u += 1; VNAME = get()
VNAME = [VEC, VEC][i % 2] | VNAME = (VNAME, VEC)[i % 2]; VNAME *= 2 | VNAME = sum([VEC, VEC])
VNAME, VNAME = [VEC * j for j in range(2)] | VNAME = sum(row for row in MAT)
VNAME, VNAME = MAT[:2] | MNAME = np.array([VEC] * n)
mask = VEC > NUM; VNAME[mask] += 1; mask[0] = True; VNAME[mask] *= 2 | VNAME = np.cumsum(VEC)
mask = VNAME > 0; VNAME -= 1; XNAME = whole(VNAME[mask]).sum() | VNAME = MNAME.diagonal() * 1
VNAME = halve(VNAME) + VNAME | VNAME = VNAME + halve(VNAME) | VNAME += halve(VNAME)
VNAME = (w := VEC) * halve(w) | VNAME[ROW], VNAME[ROW] = VNAME[ROW], NUM | del w; w = u * 2
MNAME[0], MNAME[1] = MNAME[1], MNAME[0] | MNAME[[0, 1]] = MNAME[[1, 0]]
for j, y in enumerate(VNAME[:3]): VNAME[j - 1] += y | for w in MNAME: w -= VNAME
for w, y in zip(MAT, VEC): w *= y | for w in (VNAME, VEC): w += 1 | VNAME = np.flip(VEC); u -= 1
old = VNAME.copy(); VNAME[1:-1] = old[2:] - old[:-2] | VNAME = np.concatenate((VEC[1:], VEC[:1]))
VNAME = np.array(VEC.tolist()) | VNAME[:2] = NUM, NUM | VNAME = np.stack((VEC, VEC))[i % 2]
VNAME = (VEC + 1j).real; VNAME += 1 | VNAME = VNAME.astype(float, copy=False); VNAME += 1
"""
# These go wrong, or lose a bet, only after some iterations.
_MISHAPS = """
VEC[: n - i // 2] + VEC | k ** (1 - i) | VEC[k + i // 2] | XNAME = VEC[: 2 - i].min() + 0.0
VNAME = whole(VEC) ** (2 - i) | VNAME = abs(whole(VEC) ** 2) ** (1 - i % 2 / 2) | k //= 2 - i
VNAME = VEC * 1e200 * 1e200**(i % 2) | note((VEC * 1e30 * i).astype(np.int32)) | VNAME[i * 2] = 1
VNAME = (VEC[: n - i % 2] + 1)[0] + VEC | VNAME += (VNAME if i < 2 else VNAME)[::-1]
"""


def _forms(text):
    return re.split(r" \| |\n", text.strip())


_GROWING = {"VEC": _forms(_VECTORS), "MAT": _forms(_MATRICES), "NUM": _forms(_NUMBERS)}
_GROWING["TEST"] = ["NUM > 0", "(VEC > 1).any()", "np.all(MAT < 9)"]
_FINAL = {
    "VEC": ["VNAME"] * 4 + ["VPLACE"],
    "MAT": ["MNAME"],
    "NUM": ["XNAME", "XNAME", "i", "2", "0.25", "-1.5"],
    "TEST": ["i % 2", "i > 1", "x < y", "i == 0"],
    "VNAME": ["u", "v", "w"],
    "VPLACE": ["gv", "gv", "box.a", "table['a']", "items[0]"],
    "MNAME": ["m", "g"],
    "XNAME": ["x", "y"],
    "ROW": ["0", "1", "-1", "i % n"],
    "AXIS": ["0", "1"],
}


def _filled(rng, template, depth):
    def fill(hole):
        grows = hole[0] in _GROWING and rng.random() < depth * 0.3
        form = rng.choice((_GROWING if grows else _FINAL)[hole[0]])
        return f"({_filled(rng, form, depth - 1)})" if grows else _filled(rng, form, 0)

    return re.sub(r"\b[A-Z]{3,}\b", fill, template)


def _indented(lines):
    return textwrap.indent("\n".join(lines), "    ").split("\n")


def _block(rng, depth, count, in_loop=False):
    lines = []
    for _ in range(count):
        kind = rng.random() if depth else 1
        if kind < 0.15:
            lines += [_filled(rng, "if TEST:", 1), *_suite(rng, depth, in_loop)]
            lines += ["else:", *_suite(rng, depth, in_loop)] * (rng.random() < 0.5)
        elif kind < 0.2:
            head = rng.choice(["for j in range(2):", "for w in MAT[:2]:", "for y in VEC[:2]:"])
            lines += [_filled(rng, head, 1), *_suite(rng, depth, True)]
        elif kind < 0.24:
            lines += ["try:", *_indented([_filled(rng, rng.choice(_forms(_MISHAPS)), 1)])]
            lines += ["except (ValueError, IndexError):", *_suite(rng, depth, in_loop)]
        elif kind < 0.27 and in_loop:
            lines += [_filled(rng, "if TEST:", 1), f"    {rng.choice(['break', 'continue'])}"]
        else:
            (forms,) = rng.choices([_STATEMENTS, _TANGLES, _MISHAPS], [12, 4, 1])
            lines += _filled(rng, rng.choice(_forms(forms)), 2).split("; ")
    return lines


def _suite(rng, depth, in_loop):
    return _indented(_block(rng, depth - 1, rng.randint(1, 2), in_loop))


def _program(rng, lengths):
    starts = {name: rng.choice(forms) for name, forms in _STARTS.items()}
    setup = _SETUP.format(n=rng.choice(lengths), **starts)
    # New arrays, unlike inputs, may never come to exist.
    fresh = rng.sample(["u = u * 1", "v = v + 1", "w = -w", "m = m * 2"], rng.randint(0, 3))
    head = rng.choice(_HEADS).split("\n")
    inner = fresh if rng.random() < 0.4 else []
    body = [*([] if inner else fresh), *_block(rng, 1, rng.randint(0, 1)), *head]
    body += _indented([*inner, *_block(rng, 2, rng.randint(1, 4), in_loop=True)])
    body += _block(rng, 1, rng.randint(0, 1))
    if rng.random() < 0.7:
        returned = rng.sample(_VARIABLES, rng.randint(1, 4))
        signature = f"f({', '.join(_VARIABLES)}, k, i)"
        body = ["global gv", *body, f"return {', '.join(returned)},"]
        body = [f"def {signature}:", *_indented(body), f"result = {signature}"]
    else:
        body.append("result = ()")
    # Whether a result is a view of a temporary may differ, so sharing stands in for identity.
    body.append("sharing = shared(u, v, w, m, g, gv, box.a, table['a'], *items, *result)")
    return Program(setup, "\n".join(body), rng.choice([None, None, None, 1, 2]), identities=False)


def program(rng, lengths=(2, 3, 3, 3, 4, 5, 9)):
    """Most programs that raise do so at once, so only some of those are kept."""
    for attempt in itertools.count():
        drawn = _program(rng, lengths)
        if not outcome(drawn)["error"] or rng.random() < 0.2 or attempt > 30:
            return drawn


def long_program(rng):
    """Too long for the evaluator, and long enough for vectors, threads and bands."""
    return program(rng, (9, 17, 40, 100))
