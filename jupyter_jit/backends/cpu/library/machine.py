"""What the dialect cannot say for itself: memory, addresses and calls of CPython."""

from typing import Any

from jupyter_jit.backends.cpu.layout import CONSTANTS
from jupyter_jit.backends.cpu.library.dialect import primitive, truth, word
from jupyter_jit.backends.cpu.writer import NO, Reg, Writer

Offset = Reg | int | str


def _address(w: Writer, base: Any, at: Offset) -> Reg:
    pointer = w.convert("inttoptr", word(w, base), "ptr")
    return w.offset(pointer, CONSTANTS[at] if isinstance(at, str) else word(w, at))


@primitive
def get(w: Writer, base: Any, at: Offset = 0, type: str = "i64") -> Reg:
    """Loads what lies so many bytes on, or in the field of that name. A "u8" has no sign."""
    value = w.load(type.replace("u", "i", 1) if type[0] == "u" else type, _address(w, base, at))
    return (
        value if type == "double" else w.convert("zext" if type[0] == "u" else "sext", value, "i64")
    )


@primitive
def put(w: Writer, base: Any, at: Offset, value: Any, type: str = "") -> None:
    value = word(w, value)
    w.store(w.convert("trunc", value, type) if type else value, _address(w, base, at))


@primitive
def rarely(w: Writer, condition: Any) -> Reg:
    """Returns a truth that the code is laid out for being false."""
    return w.call("i1", "llvm.expect.i1", truth(w, condition), NO)


@primitive
def room(w: Writer, words: int) -> Reg:
    """Returns the address of so many words on the stack."""
    return word(w, w.stack(f"[{words} x i64]"))


@primitive
def the(w: Writer, name: str) -> Reg:
    """Returns the object that `ir.objects.resolved` finds under a name."""
    return word(w, w.module.external(f"object {name if ':' in name else f'builtins:{name}'}"))


@primitive
def the_class(w: Writer, kind: str) -> Reg:
    return word(w, w.module.external(f"class {kind}"))


@primitive
def python(w: Writer, name: str, *arguments: Any, gives: str = "i64") -> Reg:
    """Calls a function of CPython's C interface. One that returns a C `int` gives an "i32"."""
    result = w.call(gives, f"jj.{name}", *(word(w, argument) for argument in arguments))
    return w.convert("sext", result, "i64") if gives == "i32" else result


@primitive
def through(w: Writer, function: Reg, *arguments: Any) -> Reg:
    """Calls the C function at an address."""
    listed = ", ".join(str(word(w, argument)) for argument in arguments)
    return w.let("i64", f"call i64 {w.convert('inttoptr', function, 'ptr').name}({listed})")


@primitive
def prefetch(w: Writer, address: Any) -> None:
    options = (Reg("i32", str(each)) for each in (0, 3, 1))  # to read, into every cache, as data
    w.call("void", "llvm.prefetch.p0", _address(w, address, 0), *options)


@primitive
def unsigned(w: Writer, instruction: str, a: Any, b: Any) -> Reg:
    """Applies an instruction that takes words to have no sign, as "lshr" and "urem" do."""
    return w.op(instruction, word(w, a), word(w, b))


@primitive
def bits_of(w: Writer, value: Reg) -> Reg:
    return w.convert("bitcast", value, "i64")


@primitive
def as_double(w: Writer, value: Any) -> Reg:
    return w.convert("sitofp", word(w, value), "double")


@primitive
def copy(w: Writer, target: Any, source: Any, count: Any) -> None:
    places = (_address(w, each, 0) for each in (target, source))
    w.call("void", "llvm.memcpy.p0.p0.i64", *places, word(w, count), NO)
