"""Turns a row of `rows.py` into a script, with operands that are plain or drawn at random."""

import ast
import math
import random
import re
from dataclasses import dataclass, replace

from tests.generated.data import weighted

DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
]
_USUAL = ["float64"] * 8 + ["float32", "int64"] * 3 + ["bool", "int32", "uint8", "complex128"]
_LAYOUTS = ["C"] * 8 + ["F", "permuted", "sliced", "padded", "reversed"] * 2
_LAYOUTS += ["broadcast", "read-only"]
_NUMBERS = ["0", "1", "2", "3", "-1", "-3", "True", "False", "0.5", "2.0", "-1.25", "0.0", "1.5j"]
_ODD_NUMBERS = ["300", "-129", "2**40", "2**63 - 1", "0.1", "-0.0", "1e300", "np.inf", "np.nan"]
_ODD_NUMBERS += ["np.array(2.0)", "-(2**63)", "2**64", "1e-40", "70000.0"]
_POWERS = [2, 2, 3, -1, 0, 1, 4, -2, 7, 0.5, 2.0, 1.5, -0.5, -1.0, 0.0, 0.3]
_ALIASES = ["{}", "{}[...]", "{}[::-1]", "{}.T", "shifted({}, 1)", "shifted({}, -3)"]
_OPERANDS = "abcxyomkstuvpq"
_PLAIN_SHAPE = (12, 20)


@dataclass(frozen=True)
class Row:
    template: str
    notes: str

    @classmethod
    def of(cls, line):
        template, _, notes = line.partition("#")
        return cls(template.strip(), notes.strip())

    def says(self, word):
        return word in self.notes.split()

    @property
    def shape(self):
        found = re.search(r"\(.*\)", self.notes)
        return found and ast.literal_eval(found[0])

    @property
    def names(self):
        nodes = ast.walk(ast.parse(self.template))
        return {node.id for node in nodes if isinstance(node, ast.Name)}


@dataclass(frozen=True)
class Case:
    """`function` is compiled, and called after each of the `setups` that make its operands."""

    row: Row
    setups: tuple[str, ...]
    function: str
    call: str

    def __repr__(self):
        calls = (f"{setup}\n{self.call}" for setup in self.setups)
        return "\n".join(["# %% jit", self.function, "# %%", *calls])


def _case(row, statement, inputs, before=(), returned=(), result="r"):
    is_expression = isinstance(ast.parse(statement).body[-1], ast.Expr)
    *first, last = statement.split("; ")
    body = [*before, *first, "r = " * is_expression + last]
    results = [result] * (is_expression or "r" in row.names) + list(returned)
    signature = f"f({', '.join(inputs)})"
    lines = [f"def {signature}:", *body, f"return ({''.join(each + ', ' for each in results)})"]
    setup = "\n".join(f"{name} = {source}" for name, source in inputs.items())
    return Case(row, (setup,), "\n    ".join(lines), f"result = {signature}")


def _filled(template, fill):
    return re.sub(r"\b[A-Z]{3,}\b", lambda hole: fill(hole[0]), template)


def plain(row):
    """Yields the row's plain case, for each dtype that it might have."""
    shape = row.shape or _PLAIN_SHAPE
    holes = Draw(random.Random(0), row, shape=shape).holes()
    statement = _filled(row.template, lambda hole: holes[hole][0])
    n = shape[-1]
    shapes = {"u": (n,), "v": (n,), "p": (shape[0], n), "q": (n, n)}
    for dtype in [each for each in DTYPES if row.says(each)] or ["float64", "int64", "bool"]:
        sources = {
            name: f"make({shapes.get(name, shape)}, {dtype!r}, values='positive', seed={seed})"
            for seed, name in enumerate(_OPERANDS)
        }
        sources |= {"s": "1", "t": "2", "m": f"make({shape}, 'bool')"}
        sources["k"] = f"indices(10, {shape[0]})"
        yield _case(
            row, statement, {name: sources[name] for name in _OPERANDS if name in row.names}
        )


class Draw:
    """One random case. With `long`, arrays are long enough for vectors and threads."""

    def __init__(self, rng, row, *, long=False, shape=None):
        self.rng, self.row, self.long = rng, row, long
        self.common = shape or (row.shape if row.shape and self.chance(0.7) else self._shape())
        self.shape = self.common if shape or self.chance(0.85) else self._stretchable()
        self.dtype = self.pick(*_USUAL, *DTYPES)
        if row.says("sums"):
            self.values = self.pick("round", "round", "round", "positive", "nan", "inf", "zero")
        else:
            self.values = self.pick("any", "any", "round", "positive", "odd", "odd", "extreme")
        self.inputs = {}

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, share):
        return self.rng.random() < share

    def _extent(self):
        return weighted(
            self.rng, (1, 0), (3, 1), (12, self.pick(2, 3, 4)), (6, self.pick(5, 9, 17))
        )

    def _shape(self):
        shape = [self._extent() for _ in range(self.pick(1, 1, 2, 2, 2, 3, 3, 4))]
        while math.prod(shape) > 80:
            shape[shape.index(max(shape))] //= 2
        if self.long:
            shape = [extent or 11 for extent in shape]
            while math.prod(shape) < 1500:
                axis = self.rng.randrange(len(shape))
                shape[axis] = shape[axis] * self.pick(3, 8) + self.pick(0, 1, 3)
        return tuple(shape)

    def _stretchable(self):
        shape = [1 if self.chance(0.4) else extent for extent in self.common]
        return tuple(shape[self.rng.randrange(len(shape)) if self.chance(0.5) else 0 :])

    def _other_shape(self):
        return weighted(self.rng, (12, self.common), (7, self._stretchable), (0.5, (7,)))

    def _dtype(self):
        return self.dtype if self.chance(0.6) else self.pick(*_USUAL, *DTYPES)

    def array(self, shape, dtype=None):
        dtype, layout, seed = dtype or self._dtype(), self.pick(*_LAYOUTS), self.rng.randrange(999)
        return f"make({shape}, {dtype!r}, {layout!r}, {self.values!r}, {seed})"

    def number(self):
        odd = 0 if self.row.says("sums") else 2
        return weighted(
            self.rng,
            (6, self.pick(*_NUMBERS)),
            (odd, self.pick(*_ODD_NUMBERS)),
            (3, f"np.{self._dtype()}({self.pick(0, 1, 2, 3, 100)})"),
            (1, f"np.{self.pick('int8', 'int64', 'float32', 'float64')}({self.pick(-1, -2.5)})"),
        )

    def _target(self):
        made = [name for name in "ax" if self.inputs.get(name, "").startswith("make")]
        if not made or self.chance(0.6):
            return self.array(self.common)
        other = self.pick(*made)
        return self.pick(*_ALIASES).format(other)

    def operand(self, name):
        length, side = self.common[-1], self.common[0] if self.common[1:] else self._extent()
        if self.long and not self.common[1:] and not self.row.names.isdisjoint("pq"):
            length = min(length, 700)
        match name:
            case "a":
                return self.array(self.shape, self.dtype)
            case "x" | "y" if self.chance(0.3):
                return self.number()
            case "b" | "c" | "x" | "y":
                return self.array(self._other_shape())
            case "s" | "t":
                return self.number()
            case "o":
                return self._target()
            case "m":
                return self.array(self.shape, "bool")
            case "k":
                shape = self.pick((self._extent(),), self.shape[:1], (2, self._extent()))
                dtype = self.pick("int64", "int64", "int32", "uint8", "uint64")
                seed, stray = self.rng.randrange(999), self.chance(0.1)
                return f"indices({shape}, {self.shape[0]}, {dtype!r}, {seed}, {stray})"
            case "u" | "v":
                length = min(length, 50) if "a" in self.row.names else length
                return self.array((length + self.chance(0.03),))
            case "p":
                return self.array((side, length))
        return self.array((length, self.pick(min(length, 40), self._extent())))

    def _index(self, extent):
        if self.chance(0.05):
            return self.pick(extent, -extent - 1)
        return self.rng.randrange(-extent, extent) if extent else 0

    def _slice(self, extent):
        ends = [
            self.pick("", self.integer(self.rng.randint(-extent - 2, extent + 2))) for _ in "ab"
        ]
        return ":".join(ends + self.pick([], [], [], ["2"], ["-1"], ["-3"]))

    def _key(self):
        entries = [
            self.integer(self._index(n)) if self.chance(0.3) else self._slice(n)
            for n in self.shape[: self.rng.randint(1, len(self.shape))]
        ]
        for extra in ("None", "..."):
            if self.chance(0.2):
                entries.insert(self.rng.randint(0, len(entries)), extra)
        return ", ".join(entries)

    def _reshape(self):
        size = math.prod(self.shape)
        factor = self.pick(*(n for n in range(1, 13) if size % n == 0))
        shapes = (-1,), (size,), (factor, -1), (-1, 1, factor), self.shape[::-1], (size + 1, 1)
        return f"({', '.join(map(self.integer, self.pick(*shapes)))},)"

    def integer(self, number):
        """Returns a literal, or else a variable that holds it."""
        return self.variable(str(number)) if self.chance(0.3) else str(number)

    def variable(self, source):
        name = f"n{len(self.inputs)}"
        self.inputs[name] = source
        return name

    def holes(self):
        """For each word in capitals: its plain form, and what draws another."""
        pick, integer, rank = self.pick, self.integer, len(self.shape)

        def axis():
            return integer(self._index(rank))

        def dtype():
            return pick("float", "int", f"np.{self._dtype()}", repr(self._dtype()))

        def shape():
            whole = f"({', '.join(map(integer, self.shape))},)"
            return pick(whole, whole, integer(self.shape[0]), integer(pick(-1, 3)))

        def some_axes(count):
            return str(tuple(self.rng.sample(range(rank), count)))

        return {
            "AXIS": ("0", axis),
            "AXES": ("-1", lambda: pick("None", axis(), axis(), some_axes(pick(*range(rank + 1))))),
            "PERMUTATION": ("(1, 0)", lambda: some_axes(rank)),
            "DTYPE": ("np.float64", dtype),
            "FLAG": ("True", lambda: pick("True", "False")),
            "INT": ("1", lambda: integer(pick(0, 1, 1, -1, 2, -2, 3, 5, -7, 40))),
            "INDEX": ("2", lambda: integer(self._index(self.shape[0]))),
            "ELEMENT": ("1, 2", lambda: ", ".join(integer(self._index(n)) for n in self.shape)),
            "KEY": ("1:, ::2", self._key),
            "SHAPE": ("(12, 20)", shape),
            "RESHAPE": ("(-1, 4)", self._reshape),
            "POWER": ("2", lambda: integer(pick(*_POWERS))),
            "ORD": ("1", lambda: pick("None", "1", "2", "np.inf", "-np.inf", "0", "3")),
        }

    def case(self):
        """Operands may be lazy, or small if they are short, and the result may be used further."""
        row, holes = self.row, self.holes()
        statement = _filled(row.template, lambda hole: holes[hole][1]())
        before, returned = [], []
        for name in (name for name in _OPERANDS if name in row.names):
            source = self.operand(name)
            is_array = name not in "st" and (name not in "xy" or source.startswith("make"))
            if not is_array and self.chance(0.5):
                statement = re.sub(rf"(?<![.\w]){name}\b(?!=)", f"({source})", statement)
                continue
            self.inputs[name] = source
            if is_array and self.chance(0.35):
                keeps_type = re.search("'(u?int..?|float32|float64)'", source) and self.chance(0.7)
                before.append(f"{name} = {name} * 1" if keeps_type else f"{name} = np.copy({name})")
                returned += self.pick([], [name], [f"np.copy({name})"])
        result = self.pick("r", "r", "r", "np.copy(r)")
        case = _case(row, statement, self.inputs, before, returned, result)
        (setup,) = case.setups
        return replace(case, setups=(setup, self._varied(setup)))

    def _varied(self, setup):
        """Returns operands of the same types, on which the code for the first ones may be run."""
        extents = {str(n): str(self._extent()) for n in self.common if self.chance(0.3)}

        def extent(old):
            return self.pick("1", "9") if self.chance(0.05) else extents.get(old[0], old[0])

        def array(old):
            layout = self.pick(old[3], old[3], old[3], self.pick(*_LAYOUTS))
            return f"make({re.sub('[0-9]+', extent, old[1])}, {old[2]}, {layout!r}, {old[4]}, 1)"

        def integer(old):
            return old[1] + str(int(old[2]) + self.pick(0, 0, 1, -1, -2))

        setup = re.sub(r"make\((\(.*?\)), ('.*?'), '(.*?)', ('.*?'), \d+\)", array, setup)
        setup = re.sub(r"^(\w+ = )(-?\d+)$", integer, setup, flags=re.MULTILINE)
        if "o" in self.inputs and self.chance(0.5):
            setup = re.sub(r"^o = .*", f"o = {self._target()}", setup, flags=re.MULTILINE)
        return setup
