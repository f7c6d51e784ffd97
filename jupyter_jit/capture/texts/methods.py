"""The methods of a string. Most are CPython's own, called directly."""

import string
from collections.abc import Callable, Sequence
from functools import partial

from jupyter_jit.capture import guesses, objects, packing, reasons
from jupyter_jit.capture.containers import building, dicts
from jupyter_jit.capture.contents import Inside, holding
from jupyter_jit.capture.signatures import Rule
from jupyter_jit.capture.symbols import (
    NONE,
    Letter,
    Lst,
    Obj,
    Sym,
    Tup,
    boolean,
    class_of,
    integer,
    known,
)
from jupyter_jit.capture.texts import conversions, strings
from jupyter_jit.capture.texts.strings import OURS, ask, holds, is_string, make, point_of
from jupyter_jit.capture.tracer import Tracer
from jupyter_jit.ir import const

_ASCII = "".join(map(chr, range(128)))
_MOST_LETTERS = 40
_ANY_NUMBER = integer(-1)
# These codecs and handlers of errors are built in, and are used without being looked up.
_CODECS = ("utf-8", "utf8", "ascii", "latin-1", "latin1", "iso-8859-1")
_HANDLERS = ("strict", "ignore", "replace")


def plain(tracer: Tracer, arguments: Sequence[Sym], cls: type = str) -> list[Sym] | None:
    """Returns the arguments, if each is an int, None, or of this class."""
    found = [
        integer(index) if (index := strings.as_index(tracer, each)) else each for each in arguments
    ]
    is_plain = all(class_of(each) in (cls, int) or each == NONE for each in found)
    return found if is_plain else None


def _test(name: str, tracer: Tracer, text: Sym, /) -> Sym:
    point = point_of(text)

    def answer(is_general: int) -> Sym:
        if is_general or not point:
            return boolean(holds(tracer, f"str.{name}", text))
        return boolean(strings.is_among(tracer, point, "".join(filter(getattr(str, name), _ASCII))))

    return tracer.cases([lambda: tracer.op("lt", point, 128)], answer) if point else answer(True)


def _recased(name: str, tracer: Tracer, text: Sym, /) -> Sym:
    """Outside ASCII, one letter may turn into several."""
    if (value := strings.literal(text)) is not None:
        return known(getattr(value, name)())
    point = point_of(text)
    if not (point and guesses.hope(tracer, tracer.op("lt", point, 128), reasons.NOT_ASCII)):
        return make(tracer, f"str.{name}", text)
    changed = "".join(x for x in string.ascii_letters if getattr(x, name)() != x)
    flipped = tracer.op("xor", point, ord("a") ^ ord("A"))
    return Letter(tracer.op("select", strings.is_among(tracer, point, changed), flipped, point))


def _transformed(name: str, tracer: Tracer, text: Sym, /, *arguments: Sym) -> Sym | None:
    given = plain(tracer, arguments)
    return None if given is None else make(tracer, f"str.{name}", text, *given)


def _stripped(sides: str, tracer: Tracer, text: Sym, letters: Sym = NONE, /) -> Sym | None:
    if not (is_string(letters) or letters == NONE):
        return None
    if (few := strings.literal(letters)) and len(few) <= _MOST_LETTERS:
        letters = Tup(tuple(Letter(const(ord(each))) for each in few))
    given = [] if letters == NONE else [letters]
    for side in sides.split():
        taken = ask(tracer, OURS + side, text, *given)
        left = tracer.op("sub", strings.length(tracer, text), taken)
        text = strings.part(tracer, text, taken if side == "leading" else const(0), left)
    return text


def _search(name: str, tracer: Tracer, text: Sym, part: Sym, /, *bounds: Sym) -> Sym | None:
    given = plain(tracer, bounds)
    if given is None or not is_string(part):
        return None
    found = ask(tracer, f"str.{name.replace('index', 'find')}", text, part, *given)
    if "index" in name:
        tracer.check(tracer.op("le", 0, found), reasons.NO_SUBSTRING)
    return integer(found)


def _has_affix(name: str, tracer: Tracer, text: Sym, affix: Sym, /, *bounds: Sym) -> Sym | None:
    given, options = plain(tracer, bounds), affix.items if isinstance(affix, Tup) else (affix,)
    if given is None or not options or not all(map(strings.is_any_string, options)):
        return None
    tests = (holds(tracer, f"str.{name}", text, option, *given) for option in options)
    return boolean(strings.any_of(tracer, tests))


def listed(tracer: Tracer, cls: type, name: str, *arguments: Sym) -> Obj:
    """Calls a method that gives a list of texts."""
    made = packing.made(tracer, packing.compute(tracer, f"{cls.__name__}.{name}", *arguments), list)
    tracer.experience.contents.note(Inside(made.origins), holding(cls, None))
    return made


def _split(
    name: str, tracer: Tracer, text: Sym, /, sep: Sym = NONE, maxsplit: Sym = _ANY_NUMBER
) -> Sym | None:
    given = plain(tracer, [sep, maxsplit])
    if given is None or class_of(sep) is int:
        return None
    needed = 2 if maxsplit != _ANY_NUMBER else sep != NONE
    return listed(tracer, str, name, text, *given[:needed])


def _partition(name: str, tracer: Tracer, text: Sym, separator: Sym, /) -> Sym | None:
    if not is_string(separator):
        return None
    found = Obj(packing.compute(tracer, f"str.{name}", text, separator), tuple)
    return Tup(tuple(Obj(objects.item(tracer, found, const(n)), str) for n in range(3)))


def _join(tracer: Tracer, separator: Sym, source: Sym, /) -> Sym | None:
    if isinstance(source, Tup | Lst) and all(map(strings.is_any_string, source.items)):
        return strings.joined(tracer, [x for item in source.items for x in (separator, item)][1:])
    items = building.as_sequence(tracer, source)
    return items and make(tracer, "str.join", separator, items)


def _translate(tracer: Tracer, text: Sym, table: Sym, /) -> Sym | None:
    table = dicts.as_table(tracer, table)
    keys = building.as_list(tracer, table) if class_of(table) is dict else None
    if keys:
        packing.require(tracer, packing.emit(tracer, "is_plain", [keys.value]))
    return keys and make(tracer, "str.translate", text, table)


def coding(function: str, cls: type) -> Rule:
    """Returns the rule for `encode` or `decode`, which gives this class."""
    utf8, strict = known("utf-8"), known("strict")

    def rule(
        tracer: Tracer, text: Sym, /, encoding: Sym = utf8, errors: Sym = strict
    ) -> Sym | None:
        codec = (strings.literal(encoding) or "").lower()
        if codec not in _CODECS or strings.literal(errors) not in _HANDLERS:
            return None
        return Obj(packing.compute(tracer, function, text, encoding, errors), cls)

    return rule


def _family(rule: Callable[..., Sym | None], names: str) -> dict[str, Rule]:
    return {name: partial(rule, name) for name in names.split()}


_OF_STRINGS: dict[str, Rule] = {
    **_family(
        _test,
        "isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable "
        "isspace istitle isupper",
    ),
    **_family(_recased, "capitalize casefold lower swapcase title upper"),
    **_family(
        _transformed, "center expandtabs ljust removeprefix removesuffix replace rjust zfill"
    ),
    **_family(_search, "count find index rfind rindex"),
    **_family(_has_affix, "endswith startswith"),
    **_family(_split, "rsplit split"),
    **_family(_partition, "partition rpartition"),
    "strip": partial(_stripped, "leading trailing"),
    "lstrip": partial(_stripped, "leading"),
    "rstrip": partial(_stripped, "trailing"),
    "splitlines": lambda tracer, text, /: listed(tracer, str, "splitlines", text),
    "join": _join,
    "translate": _translate,
    "encode": coding("str.encode", bytes),
    "format": conversions.filled_in,
}
METHODS: dict[tuple[type | None, str], Rule] = {
    (str, name): rule for name, rule in _OF_STRINGS.items()
}
