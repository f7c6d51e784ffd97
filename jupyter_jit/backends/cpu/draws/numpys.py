"""The draws of NumPy's generators, by the C routines that it exports for extensions.

Where a generator keeps its `bitgen_t` and its lock is found by looking at one.
"""

import ctypes
import importlib
import struct
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from jupyter_jit.backends.cpu import symbols
from jupyter_jit.backends.cpu.draws.source import Source, UnknownLayoutError, real
from jupyter_jit.backends.cpu.layout import WORD
from jupyter_jit.backends.cpu.writer import NO, Reg, Writer, i64

# `bitgen_t` is the state's address, then those of four functions of it.
_BITGEN_BYTES, _NEXT_DOUBLE = 5 * WORD, 3 * WORD
# `binomial_t` remembers what was worked out for the last n and p. These are its words.
_BINOMIAL = (
    "has_binomial", "psave", "nsave", "r", "q", "fm", "m", "p1", "xm", "xl", "xr", "c",
    "laml", "lamr", "p2", "p3", "p4",
)  # fmt: skip
# Later versions may correct the exported routine in cases too rare for a trial to meet, while
# `RandomState` keeps the old one to itself.
_SHARES_BINOMIALS = np.lib.NumpyVersion(np.__version__) < "2.5.0.dev0"


class _Layout(NamedTuple):
    """Offsets in a generator, its lock's class, and where a free lock has a word of 0."""

    bitgen: int
    lock: int
    lock_class: type
    taken: int


def _memory(instance: object) -> bytes:
    return ctypes.string_at(id(instance), type(instance).__basicsize__)


def _find(instance: object, contents: bytes) -> int:
    if _memory(instance).count(contents) != 1:
        raise UnknownLayoutError
    return _memory(instance).index(contents)


@cache
def _layout(owner: type) -> _Layout:
    bits: Any = np.random.PCG64(0)
    sample, lock = owner(bits), bits.lock
    bitgen = ctypes.string_at(symbols.open_capsule(bits.capsule, b"BitGenerator"), _BITGEN_BYTES)
    with lock:
        held = memoryview(_memory(lock)).cast("P")
    free = memoryview(_memory(lock)).cast("P")
    marks = [WORD * n for n, word in enumerate(held) if word and not free[n]]
    if not marks:
        raise UnknownLayoutError
    where = _find(sample, bitgen), _find(sample, struct.pack("P", id(lock)))
    return _Layout(*where, type(lock), marks[0])


@cache
def _kept_gaussian() -> int:
    """Returns the offset in a `RandomState` of the Gaussian that it keeps. A flag comes before."""
    sample = np.random.RandomState(0)
    sample.standard_normal()
    state: Any = sample.get_state(legacy=False)
    return _find(sample, struct.pack("id", 1, state["gauss"])) + WORD


def _routine(name: str) -> int:
    library = ctypes.CDLL(importlib.import_module("numpy.random._generator").__file__)
    if not hasattr(library, name):
        raise UnknownLayoutError
    return symbols.address_of(getattr(library, name))


class Modern(Source):
    """Draws from a `Generator`. Most are the C routine of the same name."""

    owner: type = np.random.Generator
    _masks = False

    def __init__(self, w: Writer, generator: Reg) -> None:
        super().__init__(w, generator)
        self.layout = _layout(self.owner)
        self.bitgen = w.offset(generator, self.layout.bitgen)

    def is_ready(self, method: str) -> Reg:
        """A thread that draws without the GIL has taken the lock first, while it had the GIL."""
        w, layout = self.w, self.layout
        lock, is_free = w.load("ptr", self.generator, layout.lock), w.holding(NO)
        lock_class = symbols.bind("lock_class", id(layout.lock_class))
        is_known = w.op(
            "icmp eq", w.load("ptr", lock, "object.class"), w.module.external(lock_class)
        )
        with w.when(is_known):
            is_free.set(w.op("icmp eq", w.load("i64", lock, layout.taken), 0))
        return is_free.get()

    def draw(self, method: str, *operands: Reg) -> Reg | None:
        if hasattr(self, method):
            return super().draw(method, *operands)
        return self.call(
            "i64" if method in ("poisson", "geometric") else "double", method, *operands
        )

    def call(self, result: str, name: str, *operands: Reg) -> Reg:
        symbol = symbols.bind(f"random_{name}", _routine(f"random_{name}"))
        function = self.w.module.external(symbol).name
        arguments = ", ".join(map(str, (self.bitgen, *operands)))
        return self.w.let(result, f"call {result} {function}({arguments})")

    def random(self) -> Reg:
        w = self.w
        function, state = w.load("ptr", self.bitgen, _NEXT_DOUBLE), w.load("ptr", self.bitgen)
        return w.let("double", f"call double {function.name}({state})")

    def uniform(self, low: Reg, high: Reg) -> Reg:
        return self.call("double", "uniform", low, self.w.op("fsub", high, low))

    def integers(self, low: Reg, high: Reg) -> Reg:
        w = self.w
        last = w.op("sub", w.op("sub", high, low), 1)
        mask = w.op("lshr", i64(-1), w.op("sub", i64(64), self.bit_length(w.op("or", last, 1))))
        return self.call("i64", "bounded_uint64", low, last, mask, i64(self._masks))

    def choice(self, n: Reg) -> Reg:
        return self.integers(i64(0), n)

    def up_to(self, last: Reg) -> Reg:
        return self.call("i64", "interval", last)

    def binomial(self, n: Reg, p: Reg) -> Reg:
        return self.call("i64", "binomial", p, n, self._binomial_record())

    def _binomial_record(self, **known: Reg) -> Reg:
        return self.w.words([known.get(name, i64(0)) for name in _BINOMIAL])


class Legacy(Modern):
    """Draws from a `RandomState`. Its own routines are not exported, but they never change."""

    owner = np.random.RandomState
    _masks = True

    random_sample = rand = Modern.random
    randint = Modern.integers
    standard_exponential = Source.unit_exponential

    def exponential(self, scale: Reg) -> Reg:
        return self.w.op("fmul", scale, self.unit_exponential())

    def standard_normal(self) -> Reg:
        """Marsaglia's polar method gives two, and the generator keeps one."""
        w, kept = self.w, self.w.offset(self.generator, _kept_gaussian())
        z, is_new = (
            w.holding(w.load("double", kept)),
            w.op("icmp eq", w.load("i32", kept, -WORD), 0),
        )
        w.store(w.convert("zext", is_new, "i32"), kept, -WORD)
        w.store(real(0), kept)
        with w.when(is_new):
            again = w.enter("again")
            x, y = (self.scaled(real(-1), real(2), self.random()) for _ in range(2))
            square = w.op("fadd", w.op("fmul", x, x), w.op("fmul", y, y))
            w.jump_if(w.op("or", w.op("fcmp oge", square, 1), w.op("fcmp oeq", square, 0)), again)
            stretch = w.op("fdiv", w.op("fmul", w.libm("log", square), -2.0), square)
            factor = w.intrinsic("sqrt", stretch)
            w.store(w.op("fmul", factor, x), kept)
            z.set(w.op("fmul", factor, y))
        return z.get()

    randn = standard_normal

    def normal(self, loc: Reg, scale: Reg) -> Reg:
        return self.scaled(loc, scale, self.standard_normal())

    def lognormal(self, mean: Reg, sigma: Reg) -> Reg:
        return self.w.libm("exp", self.normal(mean, sigma))

    def standard_gamma(self, shape: Reg) -> Reg:
        w = self.w
        x = w.holding(real(0))
        with w.when(w.op("fcmp oeq", shape, 1)):
            x.set(self.unit_exponential())
        with w.when(w.op("and", w.op("fcmp ogt", shape, 0), w.op("fcmp olt", shape, 1))):
            x.set(self._small_gamma(shape))
        with w.when(w.op("fcmp ogt", shape, 1)):
            x.set(self._large_gamma(shape))
        return x.get()

    def _small_gamma(self, shape: Reg) -> Reg:
        """Rejection from a power of a uniform number, with an exponential tail."""
        w, rest = self.w, self.w.op("fsub", real(1), shape)
        again = w.enter("again")
        u = self.random()
        base, limit = w.holding(u), w.holding(self.unit_exponential())
        with w.when(w.op("fcmp ogt", u, rest)):
            y = w.op("fmul", w.libm("log", w.op("fdiv", w.op("fsub", real(1), u), shape)), -1.0)
            base.set(self.scaled(rest, shape, y))
            limit.set(w.op("fadd", limit.get(), y))
        x = w.libm("pow", base.get(), w.op("fdiv", real(1), shape))
        w.jump_if(w.op("fcmp ogt", x, limit.get()), again)
        return x

    def _large_gamma(self, shape: Reg) -> Reg:
        """Marsaglia and Tsang's method: the cube of a normal number, with a squeeze."""
        w, b = self.w, self.w.op("fsub", shape, 1 / 3)
        c = w.op("fdiv", real(1), w.intrinsic("sqrt", w.op("fmul", b, 9.0)))
        again = w.enter("again")
        x = self.standard_normal()
        root = self.scaled(real(1), c, x)
        w.jump_if(w.op("fcmp ole", root, 0), again)
        v, u, square = (
            w.op("fmul", w.op("fmul", root, root), root),
            self.random(),
            w.op("fmul", x, x),
        )
        squeeze = w.op("fsub", real(1), w.op("fmul", w.op("fmul", square, 0.0331), square))
        with w.when(w.op("fcmp oge", u, squeeze)):
            gap = w.op("fadd", w.op("fsub", real(1), v), w.libm("log", v))
            bound = self.scaled(w.op("fmul", w.op("fmul", x, 0.5), x), b, gap)
            w.jump_if(w.op("fcmp uge", w.libm("log", u), bound), again)
        return w.op("fmul", b, v)

    def gamma(self, shape: Reg, scale: Reg) -> Reg:
        return self.w.op("fmul", scale, self.standard_gamma(shape))

    def chisquare(self, df: Reg) -> Reg:
        return self.gamma(self.w.op("fdiv", df, 2.0), real(2))

    def beta(self, a: Reg, b: Reg) -> Reg:
        """A ratio of gammas, or by Jöhnk's method if both shapes are small."""
        w = self.w
        x, y = w.variable(a), w.variable(b)
        is_large = w.op("or", w.op("fcmp ogt", a, 1), w.op("fcmp ogt", b, 1))
        with w.when(is_large):
            x.set(self.standard_gamma(a))
            y.set(self.standard_gamma(b))
        with w.when(w.not_(is_large)):
            again = w.enter("again")
            for variable, shape in ((x, a), (y, b)):
                variable.set(w.libm("pow", self.random(), w.op("fdiv", real(1), shape)))
            w.jump_if(w.op("fcmp ogt", w.op("fadd", x.get(), y.get()), 1), again)
        return w.op("fdiv", x.get(), w.op("fadd", x.get(), y.get()))

    def binomial(self, n: Reg, p: Reg) -> Reg:
        if not _SHARES_BINOMIALS:
            raise UnknownLayoutError
        w = self.w
        counts_failures = w.op("fcmp ogt", p, 0.5)
        p = w.select(counts_failures, w.op("fsub", real(1), p), p)
        trials, count = w.convert("sitofp", n, "double"), w.variable(n)
        is_rare = w.op("fcmp ole", w.op("fmul", trials, p), 30.0)
        with w.when(is_rare):
            count.set(self.call("i64", "binomial_inversion", n, p, self._inversion(n, trials, p)))
        with w.when(w.not_(is_rare)):
            count.set(self.call("i64", "binomial_btpe", n, p, self._binomial_record()))
        return w.select(counts_failures, w.op("sub", n, count.get()), count.get())

    def _inversion(self, n: Reg, trials: Reg, p: Reg) -> Reg:
        """The exported routine would round the chance of no success otherwise, so it is told."""
        w = self.w
        q, mean = w.op("fsub", real(1), p), w.op("fmul", trials, p)
        nothing = w.libm("exp", w.op("fmul", trials, w.libm("log", q)))
        most = self.scaled(mean, real(10), w.intrinsic("sqrt", self.scaled(real(1), mean, q)))
        bound = w.convert("fptosi", w.intrinsic("minnum", trials, most), "i64")
        known = {"psave": p, "nsave": n, "q": q, "r": nothing, "c": mean, "m": bound}
        return self._binomial_record(has_binomial=i64(-1), **known)
