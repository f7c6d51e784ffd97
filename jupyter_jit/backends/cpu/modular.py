"""Products and powers modulo a u64, with no division that is wider than the machine's."""

from jupyter_jit.backends.cpu.writer import NO, Reg, Writer, i64

_DIGIT = 32


def call(w: Writer, operation: str, *operands: Reg) -> Reg:
    if operation not in w.module.parts:
        w.module.parts[operation] = ""
        inner = Writer(w.module, f"internal i64 @{operation}(i64 %a, i64 %b, i64 %m)")
        a, b, m = (Reg("i64", name) for name in ("%a", "%b", "%m"))
        write = _product if operation == "mul_mod" else _power
        inner.do(f"ret {write(inner, a, b, inner.intrinsic('umax', m, 1))}")
        inner.close()
    return w.call("i64", operation, *operands)


def _wide(w: Writer, word: Reg) -> Reg:
    return w.convert("zext", word, "i128")


def _product(w: Writer, a: Reg, b: Reg, m: Reg) -> Reg:
    product = w.op("mul", _wide(w, a), _wide(w, b))
    low, high = (w.convert("trunc", x, "i64") for x in (product, w.op("lshr", product, 64)))
    rest, is_short = w.holding(high), w.op("icmp eq", high, 0)
    with w.when(is_short):
        rest.set(w.op("urem", low, m))
    with w.when(w.not_(is_short)):
        with w.when(w.op("icmp uge", high, m), rarely=True):
            rest.set(w.op("urem", high, m))
        # Long division by digits of 32 bits, with the divisor's top bit set.
        shift = w.intrinsic("ctlz", m, NO)
        divisor, digits = w.op("shl", m, shift), w.op("shl", low, shift)
        top = w.intrinsic("fshl", rest.get(), low, shift)
        for digit in (w.op("lshr", digits, _DIGIT), w.op("and", digits, 2**_DIGIT - 1)):
            top = _bring_down(w, top, digit, divisor)
        rest.set(w.op("lshr", top, shift))
    return rest.get()


def _bring_down(w: Writer, rest: Reg, digit: Reg, divisor: Reg) -> Reg:
    """A quotient that is estimated from the divisor's first digit is at most 2 too large."""
    estimate = w.op("udiv", rest, w.op("lshr", divisor, _DIGIT))
    quotient, whole = w.intrinsic("umin", estimate, 2**_DIGIT - 1), _wide(w, divisor)
    dividend = w.op("or", w.op("shl", _wide(w, rest), _DIGIT), _wide(w, digit))
    left = w.op("sub", dividend, w.op("mul", _wide(w, quotient), whole))
    for _ in range(2):
        left = w.op("add", left, w.op("and", w.op("ashr", left, 127), whole))
    return w.convert("trunc", left, "i64")


def _power(w: Writer, base: Reg, exponent: Reg, m: Reg) -> Reg:
    power, square = w.holding(w.op("urem", i64(1), m)), w.holding(base)
    with w.counting(w.op("sub", i64(64), w.intrinsic("ctlz", exponent, NO))) as bit:
        with w.when(w.convert("trunc", w.op("lshr", exponent, bit), "i1")):
            power.set(call(w, "mul_mod", power.get(), square.get(), m))
        square.set(call(w, "mul_mod", square.get(), square.get(), m))
    return power.get()
