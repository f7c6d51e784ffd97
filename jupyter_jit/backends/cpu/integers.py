"""The integer operations that need branches or a loop, as small functions for each type."""

from jupyter_jit.backends.cpu.writer import NO, Reg, Writer, element_of
from jupyter_jit.ir import Scalar


def call(w: Writer, operation: str, scalar: Scalar, a: Reg, b: Reg) -> Reg:
    name, element = f"{operation}.{scalar}", element_of(scalar)
    result = "i1" if operation == "pow_overflows" else element
    if name not in w.module.parts:
        w.module.parts[name] = ""
        head = f"internal {result} @{name}({element} %a, {element} %b) alwaysinline"
        inner = Writer(w.module, head)
        write = _power if operation.startswith("pow") else _division
        write(inner, operation, scalar, Reg(element, "%a"), Reg(element, "%b"))
        inner.close()
    return w.call(result, name, a, b)


def _return_if(w: Writer, condition: Reg, value: Reg) -> None:
    then, otherwise = w.name("then"), w.name("else")
    w.branch(condition, then, otherwise)
    w.block(then)
    w.do(f"ret {value}")
    w.block(otherwise)


def _division(w: Writer, operation: str, scalar: Scalar, a: Reg, b: Reg) -> None:
    wants_rest, zero = operation == "mod", a.like(0)
    # An index that wraps around is nearly always in range already, and dividing is slow.
    limit = w.intrinsic("smax", b, 0) if scalar.kind == "i" else b
    _return_if(w, w.op("icmp ult", a, limit), a if wants_rest else zero)
    if wants_rest and scalar.kind == "i":
        # Or else it is off by one turn.
        turned = w.select(w.op("icmp slt", a, 0), w.op("add", a, limit), w.op("sub", a, limit))
        _return_if(w, w.op("icmp ult", turned, limit), turned)
    # Dividing by 0 traps, and so may dividing by -1. Both answers follow from dividing by 1.
    signed, is_zero = scalar.kind == "i", w.op("icmp eq", b, 0)
    is_minus_one = w.op("icmp eq", b, -1) if signed else NO
    divisor = w.select(w.op("or", is_zero, is_minus_one), a.like(1), b)
    rest = w.op("srem" if signed else "urem", a, divisor)
    differ = w.op("icmp slt", w.op("xor", rest, b), 0) if signed else NO
    rounded_up = w.op("and", w.op("icmp ne", rest, 0), differ)
    if wants_rest:
        w.do(f"ret {w.op('add', rest, w.select(rounded_up, b, 0))}")
        return
    quotient = w.op("sdiv" if signed else "udiv", a, divisor)
    floor = w.op("sub", quotient, w.select(rounded_up, a.like(1), 0))
    w.do(f"ret {w.select(is_zero, zero, w.select(is_minus_one, w.op('sub', zero, a), floor))}")


def _power(w: Writer, operation: str, scalar: Scalar, a: Reg, b: Reg) -> None:
    product, square, exponent = w.holding(a.like(1)), w.holding(a), w.holding(b)
    overflowed = w.holding(NO)
    name = f"llvm.{'s' if scalar.kind == 'i' else 'u'}mul.with.overflow.{a.element}"

    def times(x: Reg, y: Reg) -> Reg:
        pair = w.call(f"{{{a.element}, i1}}", name, x, y)
        overflowed.set(w.op("or", overflowed.get(), w.let("i1", f"extractvalue {pair}, 1")))
        return w.let(a.element, f"extractvalue {pair}, 0")

    head = w.enter("bit")
    with w.when(w.convert("trunc", exponent.get(), "i1")):
        product.set(times(product.get(), square.get()))
    exponent.set(w.op("lshr", exponent.get(), 1))
    result = product if operation == "pow" else overflowed
    _return_if(w, w.op("icmp eq", exponent.get(), 0), result.get())
    square.set(times(square.get(), square.get()))
    w.jump(head)
