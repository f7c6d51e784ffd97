"""Random expressions.

A name's letter says what it usually holds, so that most programs get somewhere before they raise.
No two variable integers are multiplied without a bound, or a loop would square them for ever.
"""

from tests.generated import data
from tests.generated.data import weighted


class Expressions:
    """`features` says which parts of the language this program uses, so that each is dense."""

    def __init__(self, rng, features):
        self.rng = rng
        self.features = features
        self.ints = ["i", "j", "k"]
        self.reals = ["x", "y", "z"]
        self.counters = []
        self.helpers = []

    def on(self, feature):
        return feature in self.features

    def pick(self, *choices):
        return self.rng.choice(choices)

    def index(self, depth=1):
        """Mostly in range for four items."""
        return weighted(
            self.rng,
            (6 * bool(self.counters), lambda: self.pick(*self.counters)),
            (2 * bool(self.counters), lambda: f"{self.pick(*self.counters)} - {self.pick(1, 2)}"),
            (0.3 * bool(self.counters), lambda: f"{self.pick(*self.counters)} + 1"),
            (3, self.pick("0", "1", "2", "-1")),
            (3, lambda: f"{self.int(depth)} % 4"),
            (0.1, lambda: self.int(depth)),
        )

    def slice(self):
        def end():
            return self.pick("", "", self.index(0))

        return self.pick(f"{end()}:", f"{end()}:{end()}", "::-1", "::2", f"{end()}:{end()}:-2")

    def int_place(self):
        return weighted(
            self.rng,
            (8, self.pick(*self.ints)),
            (4 * self.on("arrays"), lambda: f"{self.pick('p', 'q')}[{self.index(0)}]"),
            (2 * self.on("lists"), lambda: f"ns[{self.index(0)}]"),
            (4 * self.on("outer"), self.pick("gi", "box.n", "other.n", "table['n']")),
        )

    def real_place(self):
        return weighted(
            self.rng,
            (8, self.pick(*self.reals)),
            (5 * self.on("arrays"), lambda: f"{self.pick('a', 'b')}[{self.index(0)}]"),
            (2 * self.on("arrays"), lambda: f"m[{self.index(0)}, {self.index(0)}]"),
            (2 * self.on("views"), lambda: f"m[{self.index(0)}][{self.index(0)}]"),
            (2 * self.on("views"), lambda: f"v[{self.pick('0', '-1', self.index(0))}]"),
            (2 * self.on("lists"), lambda: f"xs[{self.index(0)}]"),
            (1 * self.on("lists"), lambda: f"rows[{self.index(0)}][{self.index(0)}]"),
            (4 * self.on("outer"), self.pick("gx", "box.x", "other.x", "table['x']")),
            (1 * self.on("outer") * self.on("arrays"), lambda: f"box.a[{self.index(0)}]"),
        )

    def int(self, depth=2):
        if depth <= 0 or self.rng.random() < 0.15:
            return weighted(
                self.rng,
                (6, self.int_place),
                (4 * bool(self.counters), lambda: self.pick(*self.counters)),
                (3, lambda: f"({data.integer(self.rng)})"),
                (1, "n"),
                (1 * self.on("tuples"), "t[0]"),
                (1 * self.on("views"), self.pick("len(v)", "m.shape[1]", "v.size")),
                (0.5 * self.on("lists"), "len(xs)"),
            )

        def sub():
            return self.int(depth - 1)

        return weighted(
            self.rng,
            (8, lambda: f"({sub()} {self.pick(*'++--&|^')} {sub()})"),
            (3, lambda: f"({sub()} * {self.pick('n', '3', '-2', '1000003', '4294967296')})"),
            (1, lambda: f"({sub()} * {sub()} % 101)"),
            (3, lambda: f"({sub()} {self.pick('//', '%')} {self.pick('2', '3', '7', '-3', 'n')})"),
            (0.5, lambda: f"({sub()} {self.pick('//', '%')} {sub()})"),
            (1, lambda: f"({sub()} {self.pick('<<', '>>')} {sub()} % {self.pick(5, 70)})"),
            (0.5, lambda: f"(({sub()} % 50) ** ({sub()} % 15))"),
            (1, lambda: f"{self.pick('-', 'abs', 'int', '+')}({sub()})"),
            (2, lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})"),
            (0.7, lambda: f"{self.pick('int', 'round', 'math.floor')}({self.real(depth - 1)})"),
            (0.5, lambda: f"divmod({sub()}, 3)[{self.pick(0, 1)}]"),
            (1, lambda: f"({self.test(depth - 1)})"),
            *self._any_kind(sub, self.ints, depth),
        )

    def real(self, depth=2):
        if depth <= 0 or self.rng.random() < 0.15:
            return weighted(
                self.rng,
                (8, self.real_place),
                (3, lambda: f"({data.real(self.rng)})"),
                (1, "c"),
                (1.5, lambda: self.int(0)),
                (
                    1 * self.on("tuples"),
                    self.pick("t[1]", "t[-1]", f"t[{self.pick(*self.ints)} % 2]"),
                ),
                (0.5 * self.on("unbound"), "u"),
            )

        def sub():
            return self.real(depth - 1)

        functions = ("abs", "-", "float", "math.sin", "np.sqrt", "np.exp", "np.abs", "np.float32")
        return weighted(
            self.rng,
            (8, lambda: f"({sub()} {self.pick(*'+-')} {sub()})"),
            (3, lambda: f"({sub()} * {self.pick('c', '0.5', '2', '1e200')})"),
            (2, lambda: f"({sub()} * 1.0 * {sub()})"),
            (2, lambda: f"({sub()} {self.pick('/', '/', '//', '%')} {self.pick('c', '3', '0.7')})"),
            (1, lambda: f"({sub()} / {sub()})"),
            (0.5, lambda: f"(({sub()} * 1.0) ** {self.pick('2', '0.5', '-1', '3')})"),
            (2, lambda: f"{self.pick(*functions)}({sub()})"),
            (0.5, lambda: f"math.sqrt(abs({sub()}))"),
            (0.3, lambda: f"complex({sub()}, 1).{self.pick('real', 'imag', 'conjugate()')}"),
            (2, lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})"),
            (1 * self.on("outer"), lambda: f"box.scaled({self.pick('', sub())})"),
            (0.5 * self.on("opaque") * self.on("views"), self.pick("v.sum()", "np.sum(a[1:])")),
            (0.5 * self.on("lists"), lambda: f"sum([e + {sub()} for e in {self.pick('xs', 'a')}])"),
            *self._any_kind(sub, self.reals, depth),
        )

    def _any_kind(self, sub, names, depth):
        helpers = [call for kind, call in self.helpers if kind == names[0]]
        return (
            (1.5, lambda: f"({sub()} if {self.test(depth - 1)} else {sub()})"),
            (1, lambda: f"({sub()} {self.pick('and', 'or')} {sub()})"),
            (0.5, lambda: f"({self.pick(*names)} := {sub()})"),
            (1 * self.on("tuples"), lambda: f"({sub()}, {sub()})[{self.int(0)} % 2]"),
            (2 * self.on("opaque"), lambda: f"note({sub()})"),
            (1 * self.on("opaque"), lambda: f"({sub()} + {self.meddling()})"),
            (0.5 * self.on("closures"), lambda: f"(lambda e, d={sub()}: e - d + {names[0]})(1)"),
            (0.3 * self.on("closures"), lambda: f"apply(lambda e: e + {names[1]}, {sub()})"),
            (6 * bool(helpers), lambda: self.pick(*helpers)(sub)),
        )

    def meddling(self):
        """An opaque call that raises, or changes something."""
        outer = self.on("outer")
        return weighted(
            self.rng,
            (1, lambda: f"fail(len(log) % {self.pick(7, 13, 29)} == 6)"),
            (1 + outer, lambda: f"rebind('{self.pick('gi', 'i')}', {self.int(0)})"),
            (1 + outer, lambda: f"rebind('{self.pick('gx', 'x', 'u')}', {self.real(0)})"),
            (outer, lambda: f"poke(box, 'n', {self.int(0)})"),
            (outer, lambda: f"poke(other, 'x', {self.real(0)})"),
            (outer * self.on("arrays"), lambda: f"poke(box, 'a', {self.pick('a', 'b')})"),
            (0.5 * self.on("arrays"), lambda: f"rebind('a', {self.pick('b', 'a[::-1]')})"),
        )

    def test(self, depth=1):
        def side():
            return self.pick(self.int, self.int, self.real)(depth)

        def sign():
            return self.pick("<", "<=", ">", ">=", "==", "!=")

        deeper = depth > 0
        return weighted(
            self.rng,
            (6, lambda: f"{side()} {sign()} {side()}"),
            (3, lambda: f"{self.int(depth)} % {self.pick(2, 3)} == {self.pick(0, 1)}"),
            (1.5, lambda: f"{side()} {sign()} {side()} {sign()} {side()}"),
            (1, side),
            (1, "flag"),
            (0.5, lambda: f"{self.int(0)} {self.pick('in', 'not in')} (1, 2, 5)"),
            (0.5, lambda: f"isinstance({side()}, {self.pick('int', 'float')})"),
            (1 * self.on("unbound"), self.pick("w is None", "w is not None", "w")),
            (1 * deeper, lambda: f"(not {self.test(depth - 1)})"),
            (3 * deeper, lambda: f"({self.test(0)} {self.pick('and', 'or')} {self.test(0)})"),
        )

    def view(self):
        return weighted(
            self.rng,
            (2, self.pick("a", "b")),
            (3, lambda: f"{self.pick('a', 'b', 'v')}[{self.slice()}]"),
            (2, lambda: f"m[{self.index(0)}]"),
            (2, lambda: f"m[{self.pick(':', self.slice())}, {self.index(0)}]"),
            (1, lambda: f"m.T[{self.index(0)}]"),
            (2, self.pick("a.copy()", "v.copy()", "np.zeros(4)", "np.ones_like(b)", "np.zeros(n)")),
            (1, lambda: f"np.full(4, {self.real(0)})"),
            (1, lambda: f"np.array([{', '.join(self.real(0) for _ in range(4))}])"),
            (0.5 * self.on("opaque"), self.pick("a + 1", "note(b)")),
        )
