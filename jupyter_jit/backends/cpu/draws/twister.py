"""The draws of `random.Random`. CPython exports none of them, so its algorithms are spelled out."""

import ctypes
import math
import random
import struct

from jupyter_jit.backends.cpu.draws.source import Source, UnknownLayoutError
from jupyter_jit.backends.cpu.writer import NULL, YES, Reg, Writer, i64

# The Mersenne Twister's words, and how far ahead is the one that each is mixed with.
_WORDS, _AHEAD = 624, 397
# The object has the position of the next word, and then the words.
_POSITION = object.__basicsize__
_STATE = _POSITION + 4
_LANES = 8


def _check_layout() -> None:
    sample = random.Random(0)
    sample.random()
    *words, position = sample.getstate()[1]
    memory = ctypes.string_at(id(sample), random.Random.__basicsize__)
    if not memory[_POSITION:].startswith(struct.pack(f"i{_WORDS}I", position, *words)):
        raise UnknownLayoutError


class Twister(Source):
    """Draws from a `random.Random`."""

    def __init__(self, w: Writer, generator: Reg) -> None:
        _check_layout()
        super().__init__(w, generator)
        w.module.parts["twist"] = ""
        inner = Writer(w.module, "internal void @twist(ptr %words) noinline")
        _twist(inner, Reg("ptr", "%words"))
        inner.close()

    def is_ready(self, method: str) -> Reg:
        if method != "gauss":
            return YES
        w, (_, kept) = self.w, self._kept_gaussian()
        ready = w.holding(w.op("icmp eq", kept, w.module.external("None")))
        with w.when(w.op("and", w.not_(ready.get()), w.op("icmp ne", kept, NULL))):
            cls = w.load("ptr", kept, "object.class")
            ready.set(w.op("icmp eq", cls, w.module.external("class float")))
        return ready.get()

    def _word(self) -> Reg:
        w = self.w
        words = w.offset(self.generator, _STATE)
        position = w.holding(w.load("i32", self.generator, _POSITION))
        with w.when(w.op("icmp sge", position.get(), _WORDS), rarely=True):
            w.call("void", "twist", words)
            position.set(Reg("i32", "0"))
        w.store(w.op("add", position.get(), 1), self.generator, _POSITION)
        y = w.load("i32", w.offset(words, position.get(), "i32"))
        y = w.op("xor", y, w.op("lshr", y, 11))
        y = w.op("xor", y, w.op("and", w.op("shl", y, 7), 0x9D2C5680))
        y = w.op("xor", y, w.op("and", w.op("shl", y, 15), 0xEFC60000))
        return w.convert("zext", w.op("xor", y, w.op("lshr", y, 18)), "i64")

    def random(self) -> Reg:
        w = self.w
        high, low = w.op("lshr", self._word(), 5), w.op("lshr", self._word(), 6)
        bits = w.op("or", w.op("shl", high, 26), low)
        return w.op("fmul", w.convert("sitofp", bits, "double"), 2.0**-53)

    def getrandbits(self, count: Reg) -> Reg:
        w = self.w
        bits = w.holding(i64(0))
        with w.when(w.op("icmp sgt", count, 0)):
            spare = w.op("sub", i64(32), w.intrinsic("umin", count, 32))
            bits.set(w.op("lshr", self._word(), spare))
        with w.when(w.op("icmp sgt", count, 32)):
            high = w.op("lshr", self._word(), w.op("sub", i64(64), count))
            bits.set(w.op("or", bits.get(), w.op("shl", high, 32)))
        return bits.get()

    def choice(self, n: Reg) -> Reg:
        count, again = self.bit_length(n), self.w.enter("again")
        position = self.getrandbits(count)
        self.w.jump_if(self.w.op("icmp uge", position, n), again)
        return position

    def up_to(self, last: Reg) -> Reg:
        return self.choice(self.w.op("add", last, 1))

    def randint(self, a: Reg, b: Reg) -> Reg:
        return self.w.op("add", a, self.up_to(self.w.op("sub", b, a)))

    def randrange(self, start: Reg, stop: Reg, step: Reg) -> Reg:
        w = self.w
        last = w.holding(w.op("sub", w.op("sub", stop, start), 1))
        with w.when(w.op("icmp ne", step, 1), rarely=True):
            last.set(w.op("udiv", last.get(), step))
        return w.op("add", start, w.op("mul", step, self.up_to(last.get())))

    def uniform(self, a: Reg, b: Reg) -> Reg:
        return self.scaled(a, self.w.op("fsub", b, a), self.random())

    def expovariate(self, rate: Reg) -> Reg:
        return self.w.op("fdiv", self.unit_exponential(), rate)

    def normalvariate(self, mu: Reg, sigma: Reg) -> Reg:
        """Kinderman and Monahan's ratio of uniforms."""
        w = self.w
        again = w.enter("again")
        u, v = w.op("fsub", self.random(), 0.5), self.complement()
        z = w.op("fdiv", w.op("fmul", u, 4 * math.exp(-0.5) / math.sqrt(2.0)), v)
        limit = w.op("fmul", w.libm("log", v), -1.0)
        w.jump_if(w.op("fcmp ogt", w.op("fdiv", w.op("fmul", z, z), 4.0), limit), again)
        return self.scaled(mu, sigma, z)

    def gauss(self, mu: Reg, sigma: Reg) -> Reg:
        """Box and Muller's method gives two, and the second waits in an attribute."""
        w, none = self.w, self.w.module.external("None")
        attributes, kept = self._kept_gaussian()
        z, name = w.variable(mu), w.module.external("gauss_next")
        is_new = w.op("icmp eq", kept, none)
        with w.when(w.not_(is_new)):
            z.set(w.load("double", kept, "object.value"))
            w.call("i32", "PyDict_SetItem", attributes, name, none)
        with w.when(is_new):
            angle = w.op("fmul", self.random(), math.tau)
            radius = w.intrinsic("sqrt", w.op("fmul", self.unit_exponential(), 2.0))
            z.set(w.op("fmul", w.libm("cos", angle), radius))
            other = w.call("ptr", "PyFloat_FromDouble", w.op("fmul", w.libm("sin", angle), radius))
            w.call("i32", "PyDict_SetItem", attributes, name, other)
            w.call("void", "Py_DecRef", other)
        return self.scaled(mu, sigma, z.get())

    def _kept_gaussian(self) -> tuple[Reg, Reg]:
        """Returns the generator's `__dict__` and its `gauss_next`, both borrowed."""
        w = self.w
        attributes = w.call("ptr", "PyObject_GenericGetDict", self.generator, NULL)
        w.call("void", "Py_DecRef", attributes)
        name = w.module.external("gauss_next")
        return attributes, w.call("ptr", "PyDict_GetItem", attributes, name)


def _twist(w: Writer, words: Reg) -> None:
    """Renews the words in order, in vectors between the places where an index wraps."""
    for start, stop in ((0, _WORDS - _AHEAD), (_WORDS - _AHEAD, _WORDS - 1), (_WORDS - 1, _WORDS)):
        vectors, rest = divmod(stop - start, _LANES)
        for first, count, lanes in ((start, vectors, _LANES), (stop - rest, rest, 1)):
            with w.counting(i64(count)) as step:
                base = w.offset(words, w.op("mul", step, lanes), "i32")
                places = [w.offset(base, (first + n) % _WORDS, "i32") for n in (0, 1, _AHEAD)]
                this, following, ahead = (
                    w.let("i32", f"load <{lanes} x i32>, {at}, align 4", lanes) for at in places
                )
                y = w.op("or", w.op("and", this, 1 << 31), w.op("and", following, (1 << 31) - 1))
                odd = w.op("and", w.op("ashr", w.op("shl", y, 31), 31), 0x9908B0DF)
                renewed = w.op("xor", w.op("xor", ahead, w.op("lshr", y, 1)), odd)
                w.do(f"store {renewed}, {places[0]}, align 4")
    w.do("ret void")
