"""Random nests of the kinds that a GPU joins, tiles, scans or gives to warps, and near misses.

The numbers are whole, so that a sum is the same in any order.
"""

import re
import textwrap

from tests.generated.outcomes import Program

# `@` stands for the indices of the loops around, and `#` for the innermost of them.
_VALUES = """
a[@] | a[@] | a[@] | b[@] | x[#] | x[i] | real(k[#]) | real(#) | c | out[@] | b[@] * a[@]
abs(a[@] - c) | max(a[@], b[@]) | (a[@] if TEST else c) | x[k[#]] | a[@] // c
real(12 // int(k[#] + 1))
"""
_TESTS = "a[@] > 0 | b[@] > 2 | # % 3 == 0 | i > 2 | k[#] < c | i == # | c > 0 | a[@] > 100"
_STATEMENTS = """
out[@] = VALUE | out[@] = VALUE + VALUE | out[@] += VALUE | out[@] = AROUND | out[@] = AROUND
s += VALUE | s -= VALUE | s += AROUND | total += int(VALUE) | count += 1 | total ^= int(VALUE)
last = VALUE | where = # | where = i * 100 + # | last = VALUE; out[@] = last + 1
low = min(low, VALUE) | high = max(high, VALUE) | seen_one |= TEST | wide += k[#]
bins[k[#]] += 1 | bins[k[#]] -= VALUE | bins[i] += VALUE | row[i] += VALUE | row[#] += VALUE
row[i] = VALUE | row[i] = max(row[i], VALUE) | out[@] = row[i] | out[@] = out[@] + row[i]
s += VALUE; out[@] = s | out[@] = s; s += VALUE | out[@] = last; last = VALUE
packed[count] = VALUE; count += 1 | count += 1; packed[count] = VALUE; last = VALUE
high = max(high, VALUE); out[@] = high | count += 1; out[@] = count + last; last = VALUE
count += 1; out[@] = count + where; where = # | count += k[#]; packed[count] = VALUE
z = np.zeros(3); z[# % 3] = VALUE; out[@] = z[0] - z[1] | out[@] = steps(int(k[#]) % 9 + 1)
"""
_BEFORE = """
s = real(0) | s = real(0) | count = 0 | last = VALUE | row[i] = VALUE | high = real(-9) | c2 = VALUE
if TEST: continue | total += 1 | bins[k[#]] += 1 | row[i] += 1
"""
_AFTER = """
row[i] = s | row[i] = s | row[i] += count | row[i] = high | row[i] = last | total += count
row[i] = row[i] * 2 | last = row[i] | where = i | bins[k[#]] += s | row[i] = where
"""
_ROWS = """
out[i] = a[i] * row[i] | out[i] -= out[i].max() | row[i] = a[i].sum() | s += (a[i] * b[i]).sum()
row[i] = a[i].argmax() | out[i] = np.cumsum(a[i], axis=-1) | out[i, 1:] = out[i, :-1] + 1
out[i] += b[i - 1] | out[i][a[i] > 0] = c | count += (a[i] > 0).sum() | out[i] = a[i][::-1]
out[i, 0] += 1; out[i] *= out[i, 1] | z = out[i]; z += x[i]; row[i] = z.min() | out[0] += a[i]
out[i] = np.roll(a[i], k[i]) | row[i] = np.any(a[i] > 3) | last = a[i, : k[i] * 9].sum()
"""
_HELPERS = """
def steps(m):
    count = 0
    while m != 1:
        m, count = 3 * m + 1 if m % 2 else m // 2, count + 1
    return count
"""
_SHAPES = [
    [(7,), (300,), (700,), (4500,)],
    [(9, 40), (40, 9), (20, 70), (37, 37), (5, 300), (2, 40), (40, 2)],
    [(6, 7, 40), (5, 19, 20), (18, 6, 6), (6, 2, 6)],
]
_LAYOUTS = ["{}"] * 6 + ["np.asfortranarray({})", "{}[::-1]", "np.repeat({}, 2, -1)[..., ::2]"]
_VARIABLES = "s, total, count, last, where, low, high, seen_one, wide"


def program(rng):
    shape = rng.choice(_SHAPES[rng.choice([0, 1, 1, 1, 2])])
    body = _Nest(rng, len(shape)).lines(0)
    if rng.random() < 0.25:
        between = rng.choice(["a, out = out, a", "pass", "pass", "row[0] = s", "x[:] = x[::-1]"])
        body = ["for step in range(3):", *_indented([*body, between])]
    if rng.random() < 0.75:
        call = f"f(a, b, out, x, k, row, bins, packed, c, {_VARIABLES})"
        body = [f"def {call}:", *_indented([*body, f"return {_VARIABLES}"]), f"result = {call}"]
    return Program(_setup(rng, shape), "\n".join(body), rng.choice([None] * 5 + [2]))


def _setup(rng, shape):
    def array(size):
        return rng.choice(_LAYOUTS).format(f"random.integers(-4, 5, {size}).astype(real)")

    side = max(shape) + 1
    lines = [
        f"real = np.{rng.choice(['float64', 'float64', 'float32', 'int64'])}",
        f"random = np.random.default_rng({rng.randrange(99)})",
        f"a, b, x, row = {array(shape)}, {array(shape)}, {array(side)}, {array(side)}",
        f"out = {rng.choice(['a', 'b[::-1]']) if rng.random() < 0.1 else array(shape)}",
        f"k, bins, packed = random.integers(0, 3, {side}), {array(side)}, np.zeros(9 * a.size)",
        f"c, s, last, low, high = map(real, ({rng.choice([2, 2, 1, -3, 0])}, 1, 7, 3, -3))",
        "total, count, where, seen_one, wide = 0, 0, -1, np.False_, np.int64(0)",
        rng.choice([""] * 6 + [f"k[{rng.randrange(side)}] = {rng.choice([-1, 5000])}"]),
    ]
    return "\n".join(lines) + _HELPERS


def _indented(lines):
    return textwrap.indent("\n".join(lines), "    ").split("\n")


class _Nest:
    def __init__(self, rng, rank):
        self.rng, self.rank = rng, rank
        self.axes = rng.sample(range(rank), rank) if rng.random() < 0.25 else list(range(rank))

    def lines(self, depth):
        rng, index, end = self.rng, "ijl"[depth], f"a.shape[{self.axes[depth]}]"
        ranges = [f"1, {end} - 1"] * 8 + [end, f"{end} - 2, 0, -1", f"1, {end} - 1, 2", "1, 5"]
        if depth:
            outer = rng.choice("ij"[:depth])
            ranges += [f"{outer}, {end} - 1", f"1, min({outer}, {end} - 1)", f"k[{outer}] * 2"]
        if depth + 1 == self.rank:
            body = [x for _ in range(rng.choice([1, 1, 2, 3])) for x in self._statement(depth)]
        else:
            body = self._maybe(_BEFORE, depth)
            for _ in range(rng.choice([1, 1, 1, 2])):
                body += self.lines(depth + 1)
            body += self._maybe(_AFTER, depth)
        return [f"for {index} in range({rng.choice(ranges)}):", *_indented(body)]

    def _maybe(self, forms, depth):
        forms = _ROWS if not depth and not self.axes[0] and self.rng.random() < 0.4 else forms
        return self._filled(forms, depth).split("; ") if self.rng.random() < 0.45 else []

    def _statement(self, depth):
        lines = self._filled(_STATEMENTS, depth).split("; ")
        if self.rng.random() < 0.3:
            return [f"if {self._filled(_TESTS, depth)}:", *_indented(lines)]
        return lines

    def _filled(self, forms, depth):
        def element(moved=None, by=""):
            names = dict(zip(self.axes, "ijl"[: depth + 1]))
            return ", ".join(names.get(n, "1") + by * (n == moved) for n in range(self.rank))

        def fill(hole):
            if hole[0] == "AROUND":
                steps = ((n, by) for n in range(self.rank) for by in (" - 1", " + 1"))
                return f"({' + '.join(f'a[{element(*step)}]' for step in steps)} - a[{element()}])"
            if hole[0] in "@#":
                return element() if hole[0] == "@" else "ijl"[depth]
            return self._filled(_VALUES if hole[0] == "VALUE" else _TESTS, depth)

        form = self.rng.choice(re.split(r" \| |\n", forms.strip()))
        return re.sub("VALUE|TEST|AROUND|@|#", fill, form)
