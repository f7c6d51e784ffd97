"""Random programs that mix all that capture knows: control flow, calls, objects and arrays."""

import itertools
import re
import textwrap

from tests.generated import data, idioms
from tests.generated.data import weighted
from tests.generated.expressions import Expressions
from tests.generated.outcomes import Program, outcome

_CHANCES = {
    "arrays": 0.6, "views": 0.3, "lists": 0.3, "tuples": 0.3, "outer": 0.35, "opaque": 0.35,
    "unbound": 0.25, "try": 0.3, "helpers": 0.4, "closures": 0.25,
    "resizing": 0.2, "syntax": 0.35, "mischief": 0.25,
}  # fmt: skip
_PATIENCE = 30
_VARIABLES = ["i", "j", "k", "x", "y", "z", "t", "v", "w", "a", "b"]
_PARAMETERS = [*_VARIABLES, "n", "c", "flag", "p", "q", "m", "xs", "ns"]


def program(rng, idiom=None):
    """Most programs that raise do so at once, so only some of those are kept."""
    for attempt in itertools.count():
        drawn = _program(rng, idiom)
        try:
            raises = outcome(drawn)["error"]
        except SyntaxError:
            continue  # Python forbids `:=` in some places.
        if not raises or rng.random() < 0.15 or attempt > _PATIENCE:
            return drawn


def idiom_program(rng):
    """A short loop around one idiom, which a long program seldom reaches in native code."""
    return program(rng, rng.choice(idioms.ALL + 2 * idioms.RESIZING))


def _program(rng, idiom):
    features = {feature for feature, chance in _CHANCES.items() if rng.random() < chance}
    if idiom:
        features -= {"helpers", "closures", "resizing", "syntax", "mischief"}
        features |= {"resizing"} if idiom in idioms.RESIZING else set()
    setup, helpers = _data(rng), []
    for number in range(rng.randint(1, 2) * ("helpers" in features)):
        setup += _helper(_Statements(rng, features - {"closures"}, helpers), f"h{number}", helpers)
    is_function = rng.random() < 0.6
    write = _Statements(rng, features, helpers, returns="(i, x)" if is_function else None)
    body = write.closure("nonlocal" if is_function else "global") if "closures" in features else []
    body += write.block(0, rng.randint(0, 1))
    body += write.loop(1, idiom) if idiom else write.loop(3) + write.block(1, rng.randint(0, 1))
    if is_function:
        body = _function(rng, body, "unbound" in features)
    delay = rng.choice([None, None, None, 0, 1, 2, 3, 5, 8][: 6 if idiom else None])
    return Program("\n".join(setup), "\n".join(body), delay)


def _data(rng):
    ints, reals = data.INT_DTYPES, data.FLOAT_DTYPES
    alias = rng.choice(["a", "a[::-1]", "a.base[1:7]", *[data.vector(rng, reals, 6)] * 4])
    return [
        *(f"{name} = {data.integer(rng)}" for name in ("i", "j", "k", "gi")),
        *(f"{name} = {data.real(rng)}" for name in ("x", "y", "z", "gx")),
        f"n, c, flag = {rng.randint(2, 4)}, {rng.choice(data.FLOATS)}, {rng.random() < 0.5}",
        f"t, w = ({data.integer(rng)}, {data.real(rng)}), None",
        f"a = {data.vector(rng, reals, 6)}",
        f"b = {alias}",
        f"p = {data.vector(rng, ints, 6)}",
        f"q = {rng.choice(['p', *[data.vector(rng, [*ints, 'bool'], 5)] * 3])}",
        f"m = {data.matrix(rng, reals, 4, 5)}",
        f"v = {rng.choice(['a[1:]', 'm[1]', 'b', 'm[:, 2]'])}",
        f"xs = [{', '.join(rng.choice([data.real(rng), '0.25', '-1.5']) for _ in range(5))}]",
        f"ns = [{', '.join(rng.choice([data.integer(rng), '2', '3']) for _ in range(4))}]",
        f"rows = {rng.choice(['[a, b, a, m[0]]', '[xs, [1.0] * 4, xs, xs[:]]', 'list(m)'])}",
        f"box = Box(n={data.integer(rng)}, x={data.real(rng)}, a=b)",
        f"other = {rng.choice(['box', 'Box(n=1, x=2.5)'])}",
        f"table = {{'n': {data.integer(rng)}, 'x': {data.real(rng)}}}",
    ]


def _function(rng, body, has_unbound):
    """The variables that it does not return may be dead, which frame states must get right."""
    returned = ", ".join(rng.sample(_VARIABLES, rng.randint(3, len(_VARIABLES))))
    body = ["global gi, gx", *(["if n > 9:", "    u = 0"] * has_unbound), *body]
    arguments = ", ".join(_PARAMETERS)
    lines = [f"def f({arguments}):", *_indented([*body, f"return {returned}"])]
    lines.append(f"result = f({arguments})")
    if rng.random() < 0.3:
        lines.append(f"again = f({arguments.replace('a, b', rng.choice(['b, a', 'a, a']))})")
    return lines


def _helper(write, name, helpers):
    rng, kind = write.rng, write.pick("i", "x")
    first, second, third = write.ints if kind == "i" else write.reals
    expression = write.int if kind == "i" else write.real
    write.returns = expression(1)
    head, calls = write.pick(
        (f"{first}, {second}=3, *, {third}=2", ["{}", "{}, {}", f"{{}}, {third}={{}}"]),
        (f"{first}, {second}, {third}=1", ["{}, {}", f"{second}={{}}, {first}={{}}", "*({}, {})"]),
        (f"{first}, *rest", ["{}, {}", "{}, {}, 4"]),
    )
    others = "x, y, z = c, 1.5, 0" if kind == "i" else "i, j, k = n, 1, 0"
    body = ["global gi, gx, a, b, t, v, w, xs, ns", others]
    if "rest" in head:
        body.append(f"{second}, {third} = rest[-1], len(rest)")
    body += [*write.block(rng.randint(0, 2), rng.randint(0, 2)), f"return {expression()}"]
    helpers.append((kind, lambda sub: f"{name}({rng.choice(calls).format(sub(), sub())})"))
    return [f"def {name}({head}):", *_indented(body)]


def _indented(lines):
    return textwrap.indent("\n".join(lines or ["pass"]), "    ").split("\n")


class _Statements(Expressions):
    """Each method returns lines. Every loop ends, after four iterations or so."""

    def __init__(self, rng, features, helpers, returns=None):
        super().__init__(rng, features)
        self.helpers = list(helpers)
        self.returns = returns
        self._loops = self._names = 0

    def block(self, depth, count=None):
        count = self.rng.randint(1, 3) if count is None else count
        return [line for _ in range(count) for line in self.statement(depth)]

    def suite(self, head, depth, count=None):
        return [head, *_indented(self.block(depth - 1, count))]

    def statement(self, depth):
        nests = depth > 0
        return weighted(
            self.rng,
            (10, lambda: [self.simple()]),
            (3 * nests, lambda: self.branch(depth)),
            (2.5 * nests * (self._loops < 3), lambda: self.loop(depth)),
            (3 * nests * self.on("try"), lambda: self.attempt(depth)),
            (1.5 * bool(self._loops), lambda: self.guarded(self.pick("break", "continue"))),
            (0.3 * bool(self.returns), lambda: self.guarded(f"return {self.returns}")),
            (0.5 * self.on("try"), lambda: self.guarded(f"raise ValueError({self.int(0)})")),
            (1 * self.on("unbound"), lambda: self.guarded(f"u = {self.real(1)}")),
            (4 * self.on("resizing"), lambda: self.filled(idioms.RESIZING, depth)),
            (4 * self.on("syntax"), lambda: self.filled(idioms.SYNTAX, depth)),
            (4 * self.on("mischief"), lambda: self.filled(idioms.MISCHIEF, depth)),
        )

    def filled(self, templates, depth):
        holes = {"INT": self.int, "REAL": self.real, "TEST": self.test, "INDEX": self.index}
        lines = []
        for line in self.pick(*templates).split("\n"):
            if line.endswith("BLOCK"):
                lines += [line[:-5] + each for each in self.block(depth - 1, self.pick(1, 2))]
            else:
                lines.append(re.sub("|".join(holes), lambda hole: holes[hole[0]](0), line))
        return lines

    def guarded(self, line):
        return [f"if {self.test()}:", f"    {line}"]

    def simple(self):
        on, pick = self.on, self.pick
        return weighted(
            self.rng,
            (4, lambda: f"{self.int_place()} = {self.int()}"),
            (3, lambda: f"{self.int_place()} {pick('+=', '+=', '-=', '^=')} {self.int(1)}"),
            (4, lambda: f"{self.real_place()} = {self.real()}"),
            (4, lambda: f"{self.real_place()} {pick('+=', '+=', '-=')} {self.real(1)}"),
            (
                1,
                lambda: (
                    f"{self.real_place()}, {self.real_place()} = {self.real(0)}, {self.real(0)}"
                ),
            ),
            (1, pick("i, j = j, i + j", "x, y, z = y, z, x", "j = k = i", "x = i")),
            (2 * on("tuples"), lambda: f"t = ({self.int(1)}, {self.real(1)})"),
            (1 * on("tuples"), pick("j, y = t", "k, (y, z) = t[0], (t[1], x)", "t = t[:1] + (z,)")),
            (4 * on("views"), lambda: f"v = {self.view()}"),
            (1 * on("views"), pick("a, b = b, a", "a[1:3] = x", "v += 1", "b = a", "v[:] = 2")),
            (2 * on("lists"), lambda: f"len(xs) < 9 and xs.append({self.real(1)})"),
            (
                0.5 * on("lists"),
                pick("len(xs) > 4 and xs.pop()", "xs = [x, y, z, c]", "ns.reverse()"),
            ),
            (1 * on("outer"), lambda: f"{pick('box', 'other')}.bump({self.int(1)})"),
            (
                2 * on("opaque"),
                lambda: f"note({self.real(1)}, {self.int(0)}, {pick('t', 'v', 'w')})",
            ),
            (2 * on("opaque"), self.meddling),
            (2 * on("unbound"), lambda: f"w = {pick('None', self.real(1), 't', self.test(0))}"),
            (1 * on("unbound"), lambda: f"u = {self.real(1)}"),
            (0.2 * on("unbound"), "del u"),
            (0.2 * on("try"), lambda: f"assert {self.test(0)}, {self.int(0)}"),
        )

    def branch(self, depth):
        lines = self.suite(f"if {self.test()}:", depth)
        if self.rng.random() < 0.2:
            lines += self.suite(f"elif {self.test()}:", depth, 1)
        return lines + (self.suite("else:", depth) if self.rng.random() < 0.5 else [])

    def attempt(self, depth):
        lines = self.suite("try:", depth)
        clauses = self.pick("e", "e", "ee", "ef", "f", "eof")
        if "ee" in clauses:
            lines += self.suite("except (IndexError, ArithmeticError):", 1, 1)
        if "e" in clauses:
            lines += ["except Exception as error:", "    note(repr(error))"]
            lines += _indented(self.block(0, 1))
        if "o" in clauses:
            lines += self.suite("else:", 1, 1)
        return lines + (self.suite("finally:", 1, 1) if "f" in clauses else [])

    def loop(self, depth, idiom=None):
        self._names += 1
        counter = f"c{self._names}"
        before, head, first = self._head(counter)
        self._loops += 1
        self.counters.append(counter)
        if idiom:
            body = [*first, *self.block(0, 1), *self.filled([idiom], depth), *self.block(0, 1)]
        else:
            body = [*first, *self.block(depth - 1, self.rng.randint(1, 4))]
        self.counters.pop()
        self._loops -= 1
        otherwise = self.suite("else:", 1, 1) if self.rng.random() < 0.15 else []
        return [*before, head, *_indented(body), *otherwise]

    def _head(self, counter):
        pick, start, step = self.pick, [f"{counter} = -1"], [f"{counter} += 1"]
        inner = pick("n", "n", "4", "3", *self.counters)
        numbers = pick(
            f"range({inner})", f"range({inner})", "range(1, n)", f"range({inner} - 1, -1, -1)",
            "range(0, 4, 2)", f"reversed(range({inner}))", f"range({self.int(0)} % 4)", "(0, 2, 1)",
            *["counting(n)"] * self.on("opaque"),
        )  # fmt: skip
        sequences = [
            "(x, y, 2)", "range(i, i + 3)", *["a", "b", "a[:4]", "p[1:]"] * self.on("arrays"),
            *["v", "m[0]"] * self.on("views"), *["xs", "xs", "ns"] * self.on("lists"),
            *["xs"] * 6 * self.on("resizing"),
        ]  # fmt: skip
        items = pick("{}", "{}", "reversed({})").format(pick(*sequences))
        item, limit = pick(*self.reals), f"{counter} < {pick('3', 'n - 1')}"
        return weighted(
            self.rng,
            (8, ([], f"for {counter} in {numbers}:", [])),
            (1.5, ([], f"for {counter}, {item} in enumerate({items}):", [])),
            (1.5, ([], f"for {counter}, {item} in zip({numbers}, {items}):", [])),
            (1, ([], f"for {counter}, (j, {item}) in enumerate(zip({numbers}, {items}), -1):", [])),
            (1, (start, f"for {item} in {items}:", step)),
            (0.5 * self.on("views"), (start, f"for v in {pick('m', 'm.T', 'm[::-1]')}:", step)),
            (1.5, (start, f"while {limit}:", step)),
            (1, lambda: (start, f"while {limit} and {self.test(0)}:", step)),
            (1, (start, "while True:", [f"if not {limit}:", "    break", *step])),
        )

    def closure(self, declaration):
        self.returns, returns = None, self.returns
        body = [f"{declaration} i, j, k, x, y, z, t, v, w, a, b, xs, ns", "global gi, gx"]
        body += [*self.block(1, self.rng.randint(1, 2)), f"return d + {self.int(1)}"]
        self.returns = returns
        self.helpers.append(("i", lambda sub: f"inner({self.pick('', sub())})"))
        return ["def inner(d=1):", *_indented(body)]
