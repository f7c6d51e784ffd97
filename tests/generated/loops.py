"""Random loops of the kinds that run in vectors and on threads, and of kinds that nearly can."""

import re
import textwrap

from tests.generated import data
from tests.generated.data import weighted
from tests.generated.outcomes import Program

_REALS = ["float64"] * 5 + ["float32"] * 2 + ["complex128", "float16"]
_INTS = ["int64"] * 4 + data.INT_DTYPES
_IDIOMS = [
    # Sums that leave 64 bits on the way, though perhaps not in any one piece, nor at the end.
    "total += int(p[i]) * 2**50",
    "total += (2**62 if i % 64 < 3 else -(2**62) if i % 64 < 6 else 1)",
    "total += np.int64(2**56 if i < n // 2 else -(2**56))",
    "bins[i % 3] += 2**56",
    "if TEST:\n    total = 0\ntotal += 1",
    "if TEST:\n    out[where] = REAL\n    where += 1",
    "where = where if where > INT else i",
    "if b[i] > high:\n    high, where = b[i], i",
    "high = max(high, -0.0 if i % 3 else 0.0, -abs(b[i]))",
    "out[i], last = last or 0, REAL",
    "out[i], a[i] = b[i], out[i]",
    "last = last or TEST",
    "if TEST:\n    last = (i, REAL)",
    "last = a[i:]",
    "z = np.zeros(3)\nz[i % 3] = REAL\nout[i] = z[0] + z[1]",
    "z = out[i:]\nz[0] = REAL",
    "z = b[i : i + 3].copy()\nz[0] += 1\nout[i] = z[0] - z[-1]",
    "z = g[i % len(g)]\nout[i] = z[3] + z[INT % 37]",
    "h[i % len(h), i % 37] = REAL",
    "h[i // 37, i % 37] += REAL",
    "out[i] = items[i % len(items)] * REAL",
    "out[i] = rows[i % 3][i]",
    "out[i] = clipped(REAL, c)",
    "q[i] = steps(int(p[i]) % 30 + 1)",
    "z = complex(b[i], c)\nout[i] = abs(z * z + 1) > 2",
    "out[i] = math.log(abs(b[i]) * (i != n - 7))",
    "out[i] = 1 / (i - n // 2)",
    "out[-i] = REAL",
    "out[i - d] = REAL",
    "out[2 * i % n] = REAL",
    "q[p[i]] = i % 100",
    "p[i] = p[p[i]]",
    "out[i] = abs(REAL) + min(b[i], out[i - 1], REAL)",
    "out[i] = max(out[i - 1], REAL, b[i]) * -0.0",
    # Elements that vectors hold in registers.
    "for j in range(11):\n    out[i] += b[j] * REAL",
    "out[i] = 0\nfor j in range(i % 9):\n    if TEST:\n        out[i] -= REAL\n        q[i] += j",
    "for j in range(10):\n    if b[j] > out[i]:\n        out[i] = b[j] / (p[i] - 101)",
    "for j in range(9):\n    out[i] += out[i - d] * b[j]",
    "for j in range(9):\n    h[i % len(h), 0] += b[j]\n    h[i % len(h), 1] *= a[i]",
    "if TEST:\n    out[i] = REAL\nq[i] = out[i] > 0",
]
_HELPERS = """
def clipped(x, limit):
    if x > limit:
        return limit
    return x

def steps(k):
    count = 0
    while k != 1:
        k = 3 * k + 1 if k % 2 else k // 2
        count += 1
    return count
"""


def program(rng, sizes=(200, 333, 1025, 5000, 20_000, 70_001, 200_000)):
    size = rng.choice(sizes)
    loop = _Loop(rng)
    body = loop.nest()
    if re.search("for j|while|steps|z =", body):
        size = min(size, 30_000)
    if rng.random() < 0.75:
        names = "a, b, out, p, q, bins, g, h, n, c, d, s, total, low, high, last, where"
        body = textwrap.indent(f"{body}\nreturn s, total, low, high, last, where, i", "    ")
        body = f"def f({names}):\n{body}\nresult = f({names})"
    return Program(_setup(rng, size), body, rng.choice([None, None, None, 3, 50]))


def _setup(rng, size):
    def array(dtypes, values):
        part = rng.choice([":n"] * 6 + ["::2", "n - 1::-1"])
        return f"({values}).astype(np.{rng.choice(dtypes)})[{part}]"

    reals, ints = "random.normal(size=2 * n) * 4", "random.integers(0, 100, 2 * n)"
    shared = rng.choice(["a", "a.base[1:n + 1]", "a.base[3:n + 3]", "a[::-1]", "a.base[n:]"])
    grid = f"random.normal(size=(n // 37 + 3, 37)).astype(np.{rng.choice(_REALS[:7])})"
    lines = [
        f"n, c, d = {size}, {rng.choice(data.FLOATS)}, {rng.choice([1, 2, 3, 17, -1, 0])}",
        f"random = np.random.default_rng({rng.randrange(100)})",
        f"a = {array(_REALS, reals)}",
        f"b = {array(_REALS[:7], reals)}",
        f"out = {shared if rng.random() < 0.25 else array(_REALS[:7], reals)}",
        f"p = {array(_INTS, ints)}",
        f"q = {'p' if rng.random() < 0.15 else array(_INTS, ints)}",
        f"bins = np.zeros(100, np.{rng.choice(['int64', 'int64', 'float64', 'uint8'])})",
        f"g = {rng.choice(['{}', '{}', 'np.asfortranarray({})']).format(grid)}",
        f"h = {rng.choice(['g.copy()', 'g.copy()', 'np.zeros(g.shape)', 'g', 'g[::-1]'])}",
        f"s, total = {rng.choice(['0', '0.0'])}, {rng.choice(['0', '0', '2**63 - 40 * n'])}",
        f"low, high = {rng.choice(['math.inf, -math.inf', 'b[0], p[0]', '1000, 0', '0.0, -0.0'])}",
        f"last, where = {rng.choice(['0.0', '0', 'None'])}, -1",
        f"items = [0.5] * 97 + [{rng.choice(['1.5', '2', 'None'])}]",
        f"rows = [b, b[::-1], {rng.choice(['b', 'out', 'out[::-1]'])}]",
    ]
    # The iterations that go wrong, or that a careless reduction would get wrong.
    for _ in range(rng.choice([0, 0, 1, 1, 2, 4])):
        at = rng.choice([0, 1, size - 1, size - 2, size // 2, rng.randrange(size)])
        odd = rng.choice([*data.ODD_FLOATS, "-math.inf", "math.nan"])
        extreme = rng.choice(["0", "np.iinfo(p.dtype).max", "np.iinfo(p.dtype).min", "101"])
        lines.append(rng.choice([f"a[{at}] = {odd}", f"b[{at}] = {odd}", f"p[{at}] = {extreme}"]))
    return "\n".join(lines) + _HELPERS


class _Loop:
    def __init__(self, rng):
        self.rng = rng
        self.reals = ["a[i]", "a[i]", "b[i]", "b[i]", "c", "0.5", "2"]
        self.ints = ["p[i]", "q[i]", "int(p[i])", "i", "d", "3"]

    def pick(self, *choices):
        return self.rng.choice(choices)

    def nest(self):
        if self.rng.random() < 0.25:
            return self._grid()
        head = weighted(
            self.rng,
            (5, "for i in range(n):"),
            (4, "for i in range(1, n - 1):"),
            (1, "for i in range(n - 2, 0, -1):"),
            (1, f"for i in range(1, n - 1, {self.pick(2, 3)}):"),
            (0.5, "for i in range(n + 1):"),
            (1, "for i, e in enumerate(b):"),
            (1, "for i, (e, r) in enumerate(zip(a, p)):"),
        )
        self.reals += ["e"] * 3 * ("enumerate" in head)
        if self.rng.random() < 0.4:
            self.reals += ["a[i - 1]", "a[i + 1]", self.pick("out[i - 1]", "out[i]", "b[i - d]")]
        lines = [line for _ in range(self.pick(1, 1, 2, 2, 3)) for line in self.statement()]
        return "\n    ".join([head, *lines])

    def _grid(self):
        self.reals = ["g[i, j]", "g[i - 1, j]", "g[i + 1, j]", "g[i, j - 1]", "g[i][j + 1]", "c"]
        self.reals += ["b[j]", "b[i]"]
        self.ints = ["i", "j", "p[j]", "int(q[i])", "d"]
        rows, columns = "for i in range(1, len(g) - 1):", "for j in range(1, g.shape[1] - 1):"
        targets = ["h[i, j]"] * 5 + ["h[i][j]", "out[i]", "out[j]", "h[i - 1, j + 1]", "g[i, j]"]
        body = [line for _ in range(self.pick(1, 1, 2)) for line in self.statement(targets, False)]
        outer, inner = self.pick((rows, columns), (rows, columns), (columns, rows))
        if outer == rows and self.rng.random() < 0.3:
            inner = self.pick(
                "for j in range(i % 36):", "for j in range(36):", "for j in range(3):"
            )
        lines = [outer, f"    {inner}", *(f"        {line}" for line in body)]
        if self.rng.random() < 0.25:
            lines = ["for step in range(3):", *(f"    {x}" for x in lines), "    g, h = h, g"]
        return "\n".join(lines)

    def real(self, depth=2):
        if depth == 0:
            return self.pick(*self.reals)

        def sub():
            return self.real(self.rng.randrange(depth))

        functions = ("abs", "-", "float", "math.sin", "np.sqrt", "math.sqrt", "np.exp", "np.floor")
        return weighted(
            self.rng,
            (8, lambda: f"({sub()} {self.pick(*'++-**/')} {sub()})"),
            (2, lambda: f"{self.pick(*functions)}({sub()})"),
            (1, lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})"),
            (1, lambda: f"({sub()} if {self.test()} else {sub()})"),
            (1, lambda: f"({sub()} {self.pick('*', '/')} {self.int(depth - 1)})"),
            (1, lambda: f"{sub()} ** {self.pick(2, 2, 3, 0.5, -1.5)}"),
            (0.5, lambda: f"b[{self.int(depth - 1)}]"),
        )

    def int(self, depth=2):
        if depth == 0:
            return self.pick(*self.ints)

        def sub():
            return self.int(self.rng.randrange(depth))

        return weighted(
            self.rng,
            (8, lambda: f"({sub()} {self.pick(*'++-**&^')} {sub()})"),
            (2, lambda: f"({sub()} {self.pick('//', '%', '>>', '<<')} {self.pick('3', '7', 'd')})"),
            (0.5, lambda: f"(100 {self.pick('//', '%')} {sub()})"),
            (1, lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})"),
            (1, lambda: f"int({self.real(0)})"),
            (0.5, lambda: f"({self.test()})"),
            (0.3, lambda: f"(i * {2**63 // 150})"),
        )

    def test(self):
        return weighted(
            self.rng,
            (
                4,
                lambda: f"{self.real(0)} {self.pick('<', '>', '>=')} {self.pick('0', 'c', 'b[i]')}",
            ),
            (2, lambda: f"{self.int(0)} % {self.pick(2, 5)} == 0"),
            (1, lambda: f"{self.int(0)} {self.pick('==', '>')} {self.pick(99, 101, 'n // 2')}"),
            (1, lambda: f"0 < {self.real(0)} < 3 {self.pick('and', 'or')} {self.int(0)} > 20"),
        )

    def statement(self, targets=None, may_nest=True):
        pick = self.pick
        targets = targets or ["out[i]"] * 8 + [
            "out[i + 1]",
            "out[n - 1 - i]",
            "out[i // 2]",
            "a[i]",
        ]

        def indented():
            return [f"    {line}" for line in self.statement(targets, False)]

        def extreme():
            value, sign = self.real(pick(0, 1)), pick("<", "<", "<=")
            return [
                f"if {value} {sign} low:",
                f"    low = {value}",
                *["    where = i"] * pick(0, 1),
            ]

        return weighted(
            self.rng,
            (6, lambda: [f"{pick(*targets)} {pick('=', '=', '+=')} {self.real()}"]),
            (2, lambda: [f"q[i] {pick('=', '=', '+=')} {self.int()}"]),
            (
                3,
                lambda: [
                    f"total {pick('+=', '+=', '+=', '-=', '^=', '|=')} {self.int(pick(0, 1))}"
                ],
            ),
            (1, lambda: [f"s += {self.real(1)}"]),
            (1.5, extreme),
            (1, lambda: [f"low = min({pick('low, {}', '{}, low').format(self.real(pick(0, 1)))})"]),
            (1, lambda: [f"high = max(high, {pick(self.int, self.real)(pick(0, 1))})"]),
            (1.5, lambda: [f"last = {self.real(1)}", f"{pick(*targets)} = last * c"]),
            (1, lambda: [pick(f"last = {self.real(1)}", "where = i")]),
            (
                1.5,
                lambda: [f"bins[{pick('p[i]', self.int(1) + ' % 100')}] {pick('+= 1', '= i % 9')}"],
            ),
            (0.5, lambda: [f"out[{self.int(1)}] = {self.real(1)}"]),
            (3, lambda: [f"if {self.test()}:", *indented()]),
            (1, lambda: [f"if {self.test()}:", *indented(), "else:", *indented()]),
            (1, lambda: [f"if {self.test()}:", f"    {pick('continue', 'continue', 'break')}"]),
            (0.3, ["if p[i] > 100:", "    raise ValueError(i)"]),
            (3 * may_nest, self._inner_loop),
            (6, lambda: self._filled(pick(*_IDIOMS))),
        )

    def _filled(self, idiom):
        holes = {"INT": lambda: self.int(1), "REAL": lambda: self.real(1), "TEST": self.test}
        return re.sub("|".join(holes), lambda hole: holes[hole[0]](), idiom).split("\n")

    def _inner_loop(self):
        head = self.pick(
            ["for j in range(12):"],
            ["for j in range(i % 9):"],
            ["for j in range(i, min(i + 5, n)):"],
            ["j = 0", "while j < 10 and z < 50:", "    j += 1"],
        )
        update = self.pick("z = z * z * 0.25 + b[i]", "z += b[j] * c", "z = max(z, b[j])")
        leaving = self.pick([], [], ["    if z > 4:", "        break"], ["    total += j"])
        start = self.pick("0.0", "0", "b[i]", "float(b[i])")
        results = self.pick(["out[i] = z"], ["out[i] = z"], ["q[i] = j % 100"], ["last = z"])
        return [f"z = {start}", "j = 0", *head, f"    {update}", *leaving, *results]
