"""The steps that each opcode stands for. An opcode without a rule is unsupported."""

import dis
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from types import CodeType
from typing import Any

from . import versions
from .instructions import JUMPS, Instruction
from .layout import HIDDEN, call_slots, logical_depth
from .steps import IS_MAPPING, IS_SEQUENCE, LENGTH

# Kinds and arguments. Jump targets are still indices of instructions.
Steps = list[tuple[str, Any]]


@dataclass(slots=True)
class Cursor:
    """An instruction in its surroundings."""

    code: CodeType
    instructions: list[Instruction]
    slots: tuple[str, ...]
    cells: tuple[int, ...]
    is_module: bool
    index: int = 0
    layout: str = ""

    def peek(self, offset: int = 0) -> Instruction:
        return self.instructions[self.index + offset]

    @property
    def arg(self) -> int:
        return self.instructions[self.index].arg

    def name(self, shift: int = 0) -> str:
        return self.code.co_names[self.arg >> shift]


Rule = Callable[[Cursor], Steps]


def steps_for(at: Cursor) -> Steps:
    name = at.peek().name
    if name == "CALL_INTRINSIC_1":
        name = versions.INTRINSICS[at.arg].removeprefix("INTRINSIC_")
    rule = _RULES.get(name)
    return rule(at) if rule else _unsupported(_DESCRIPTIONS.get(name, "this kind of statement"))


def _unsupported(description: str) -> Steps:
    return [("unsupported", description)]


def _always(*steps: tuple[str, Any]) -> Rule:
    return lambda _: list(steps)


def _counted(kind: str) -> Rule:
    return lambda at: [(kind, at.arg)]


# Constants and variables


def _load_const(at: Cursor) -> Steps:
    if at.peek(1).name == "CALL_KW":
        return []
    value = at.code.co_consts[at.arg]
    return [("code", at.arg)] if isinstance(value, CodeType) else _constant(value)


def _constant(value: object) -> Steps:
    """Only some versions fold slices into constants, so unfold them."""
    if type(value) is slice:
        bounds = (value.start, value.stop, value.step)[: 2 if value.step is None else 3]
        return [*(("const", bound) for bound in bounds), ("slice", len(bounds))]
    if type(value) is tuple and any(type(item) is slice for item in value):
        return [*(step for item in value for step in _constant(item)), ("tuple", len(value))]
    return [("const", value)]


def _variable(at: Cursor, kind: str, slot: int) -> Steps:
    name = at.slots[slot]
    if slot not in at.cells:
        return [(kind, name)]
    kind = "cell" if kind == "load_local" else kind
    ambiguous = name in at.code.co_cellvars and name in at.code.co_freevars
    return _unsupported(_CAPTURED) if ambiguous or kind.endswith("_local") else [(kind, name)]


def _slot(kind: str) -> Rule:
    return lambda at: _variable(at, kind, at.arg)


def _two_slots(first: str, second: str) -> Rule:
    def rule(at: Cursor) -> Steps:
        steps = _variable(at, first, at.arg >> 4) + _variable(at, second, at.arg & 15)
        # No region can stop between the two.
        return _unsupported(_CAPTURED) if steps[1][0] == "unsupported" else steps

    return rule


def _module_name(kind: str) -> Rule:
    return lambda at: [(kind, at.name())] if at.is_module else _unsupported(_CLASS)


# The stack. Only a `with` block moves or drops a hidden slot.


def _shuffle(kind: str) -> Rule:
    def rule(at: Cursor) -> Steps:
        if (kind, at.arg) == ("swap", 2) and HIDDEN in at.layout[-2:]:
            return []
        if HIDDEN in (at.layout[-at.arg], at.layout[-1] if kind == "swap" else None):
            return _unsupported(_WITH)
        return [(kind, logical_depth(at.layout, at.arg))]

    return rule


def _pop(at: Cursor) -> Steps:
    return _unsupported(_WITH) if at.layout[-1] == HIDDEN else [("pop", None)]


def _add_to(method: str, count: int = 1) -> Rule:
    return lambda at: [("add_to", (method, logical_depth(at.layout[:-count], at.arg), count))]


# Operators, branches and calls


def _binary(at: Cursor) -> Steps:
    symbol = versions.BINARY_SYMBOLS[at.arg]
    return [("get_item", None) if symbol == "[]" else ("binary", symbol)]


def _compare(at: Cursor) -> Steps:
    steps: Steps = [("binary", dis.cmp_op[at.arg >> versions.COMPARISON_SHIFT])]
    return [*steps, ("truth", None)] if at.arg & versions.COMPARISON_TO_BOOL else steps


def _branch(test: Steps, when: bool) -> Rule:
    return lambda at: [*test, ("branch", (at.peek().target, when))]


def _call(at: Cursor) -> Steps:
    # Decorators and comprehensions pass their argument in the slot meant for `self`.
    count = logical_depth(at.layout, call_slots(at.peek())) - 1
    before = at.peek(-len(versions.CALL_SEQUENCE))
    if at.peek().name == "CALL_KW":
        return [("call", (count - 1, at.code.co_consts[before.arg]))]
    return [("call", (count, at.code.co_consts[before.arg] if before.name == "KW_NAMES" else ()))]


def _call_unpacked(at: Cursor) -> Steps:
    return [("call_unpacked", logical_depth(at.layout, call_slots(at.peek())) == 3)]


def _special(at: Cursor) -> Steps:
    names = _WITH_METHODS[at.arg : at.arg + 1]
    return [("special", names)] if names else _unsupported(_ASYNC_WITH)


_FUNCTION_EXTRAS = {1: "defaults", 2: "kwdefaults", 4: "annotations", 16: "annotate", 8: "closure"}


def _function(at: Cursor) -> Steps:
    following = at.instructions[at.index + 1 :]
    setters = list(takewhile(lambda each: each.name == "SET_FUNCTION_ATTRIBUTE", following))
    flags = [each.arg for each in reversed(setters)]
    flags = flags or [flag for flag in _FUNCTION_EXTRAS if flag & at.arg]
    return [("function", tuple(_FUNCTION_EXTRAS[flag] for flag in flags))]


# Operations left to Python. In the patterns below `$` stands for the next operand.


def _python(pattern: str, result: type | None = None, pushes: int = 1) -> Steps:
    first, *rest = pattern.replace("{", "{{").replace("}", "}}").split("$")
    template = first + "".join(f"{{{n}}}{text}" for n, text in enumerate(rest))
    return [("python", (template, len(rest), pushes, result))]


def _listed(item: str, count: int) -> str:
    return ", ".join([item] * count)


def _const_key_map(at: Cursor) -> Steps:
    items = ", ".join(f"{{{at.arg}}}[{n}]: {{{n}}}" for n in range(at.arg))
    return [("python", ("{{" + items + "}}", at.arg + 1, 1, dict))]


def _format(conversion: int = 0, has_spec: bool = False) -> Steps:
    # No result type, since `__format__` and `__str__` may return a subclass of str.
    # An operand may be a word in single quotes, which 3.11 allows only between double ones.
    return _python('f"{$' + ("", "!s", "!r", "!a")[conversion] + ":{$}" * has_spec + '}"')


def _asking(template: str, result: type) -> Rule:
    return _always(("copy", 1), ("python", (template, 1, 1, result)))


def _by_name(table: dict[str, Any]) -> dict[str, Any]:
    return {name: value for names, value in table.items() for name in names.split()}


_CAPTURED = "a comprehension variable that an inner function also uses"
_CLASS = "a `class` statement"
_WITH, _ASYNC_WITH = "a `with` block", "an `async with` block"
_WITH_METHODS = ("__enter__", "__exit__")

_BRANCHES = {
    "TRUE": _branch([("truth", None)], True),
    "FALSE": _branch([("truth", None)], False),
    "NONE": _branch([("const", None), ("is", False)], True),
    "NOT_NONE": _branch([("const", None), ("is", False)], False),
}

_RULES: dict[str, Rule] = _by_name(
    {
        "NOP NOT_TAKEN RESUME PUSH_NULL PRECALL KW_NAMES": _always(),
        "LOAD_CONST": _load_const,
        "LOAD_SMALL_INT": _counted("const"),
        "LOAD_COMMON_CONSTANT": lambda at: [("const", versions.COMMON_CONSTANTS[at.arg])],
        "LOAD_ASSERTION_ERROR": _always(("const", AssertionError)),
        "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW LOAD_CLOSURE": _slot("load_local"),
        "STORE_FAST": _slot("store_local"),
        "DELETE_FAST": _slot("delete_local"),
        "LOAD_FAST_AND_CLEAR": _slot("take_local"),
        "LOAD_FAST_LOAD_FAST": _two_slots("load_local", "load_local"),
        "LOAD_FAST_BORROW_LOAD_FAST_BORROW": _two_slots("load_local", "load_local"),
        "STORE_FAST_LOAD_FAST": _two_slots("store_local", "load_local"),
        "STORE_FAST_STORE_FAST": _two_slots("store_local", "store_local"),
        "LOAD_DEREF": _slot("load_cell"),
        "STORE_DEREF": _slot("store_cell"),
        "LOAD_GLOBAL": lambda at: [("load_global", at.name(shift=1))],
        "STORE_GLOBAL": lambda at: [("store_global", at.name())],
        "LOAD_NAME": _module_name("load_global"),
        "STORE_NAME": _module_name("store_global"),
        "DELETE_GLOBAL": lambda at: [("delete_global", at.name())],
        "DELETE_NAME": _module_name("delete_global"),
        "POP_TOP POP_ITER": _pop,
        "COPY": _shuffle("copy"),
        "SWAP": _shuffle("swap"),
        "UNARY_NEGATIVE": _always(("unary", "-")),
        "UNARY_POSITIVE": _always(("unary", "+")),
        "UNARY_INVERT": _always(("unary", "~")),
        "UNARY_NOT": _always(("truth", None), ("not", None)),
        "TO_BOOL": _always(("truth", None)),
        "BINARY_OP": _binary,
        "COMPARE_OP": _compare,
        "IS_OP": lambda at: [("is", bool(at.arg))],
        "LOAD_ATTR LOAD_METHOD": lambda at: [("get_attr", at.name(versions.ATTRIBUTE_SHIFT))],
        "STORE_ATTR": lambda at: [("set_attr", at.name())],
        "BINARY_SUBSCR": _always(("get_item", None)),
        "STORE_SUBSCR": _always(("set_item", None)),
        "BINARY_SLICE": _always(("slice", 2), ("get_item", None)),
        "STORE_SLICE": _always(("slice", 2), ("set_item", None)),
        "BUILD_SLICE": _counted("slice"),
        "BUILD_TUPLE": _counted("tuple"),
        "BUILD_LIST": _counted("list"),
        "UNPACK_SEQUENCE": _counted("unpack"),
        "UNPACK_EX": lambda at: [("unpack_starred", (at.arg & 255, at.arg >> 8))],
        "LIST_TO_TUPLE": _always(("to_tuple", None)),
        "LIST_APPEND": _add_to("append"),
        "LIST_EXTEND": _add_to("extend"),
        "SET_ADD": _add_to("add"),
        "SET_UPDATE DICT_UPDATE": _add_to("update"),
        "DICT_MERGE": _add_to("merge"),
        "MAP_ADD": _add_to("__setitem__", count=2),
        "CALL CALL_KW": _call,
        "CALL_FUNCTION_EX": _call_unpacked,
        "MAKE_FUNCTION": _function,
        "GET_ITER": _always(("get_iter", None)),
        "FOR_ITER": lambda at: [("for_next", at.peek().target)],
        " ".join(JUMPS): lambda at: [("jump", at.peek().target)],
        **{
            f"POP_JUMP_{direction}IF_{test}": rule
            for direction in ("", "FORWARD_", "BACKWARD_")
            for test, rule in _BRANCHES.items()
        },
        "RETURN_VALUE": _always(("return", None)),
        "YIELD_VALUE": _always(("yield", None)),
        "RAISE_VARARGS": _counted("raise"),
        "PUSH_EXC_INFO": _always(("enter_handler", None)),
        "CHECK_EXC_MATCH": _always(("matches", None)),
        "POP_EXCEPT": _always(("leave_handler", None)),
        "RERAISE": _always(("reraise", None)),
        "CONTAINS_OP": lambda at: _python("$ not in $" if at.arg else "$ in $", bool),
        "LOAD_SUPER_ATTR": lambda at: _python(f"$($, $).{at.name(shift=2)}"),
        "DELETE_SUBSCR": lambda _: _python("del $[$]", pushes=0),
        "DELETE_ATTR": lambda at: _python(f"del $.{at.name()}", pushes=0),
        "BUILD_SET": lambda at: _python("{" + (_listed("$", at.arg) or "*()") + "}", set),
        "BUILD_MAP": lambda at: _python("{" + _listed("$: $", at.arg) + "}", dict),
        "BUILD_CONST_KEY_MAP": _const_key_map,
        "BUILD_STRING": lambda at: _python(f"''.join([{_listed('$', at.arg)}])", str),
        "FORMAT_VALUE": lambda at: _format(at.arg & 3, has_spec=bool(at.arg & 4)),
        "FORMAT_SIMPLE": lambda _: _format(),
        "FORMAT_WITH_SPEC": lambda _: _format(has_spec=True),
        "CONVERT_VALUE": lambda at: _format(at.arg),
        "BEFORE_WITH": _always(("special", _WITH_METHODS), ("call", (0, ()))),
        "LOAD_SPECIAL": _special,
        "MATCH_CLASS": _counted("match_class"),
        "MATCH_KEYS": _always(("match_keys", None)),
        "GET_LEN": _asking(LENGTH, int),
        "MATCH_SEQUENCE": _asking(IS_SEQUENCE, bool),
        "MATCH_MAPPING": _asking(IS_MAPPING, bool),
    }
)

_DESCRIPTIONS: dict[str, str] = _by_name(
    {
        "WITH_EXCEPT_START": "an exception in a `with` block",
        "BEFORE_ASYNC_WITH": _ASYNC_WITH,
        "GET_AITER GET_ANEXT END_ASYNC_FOR": "`async for`",
        "GET_AWAITABLE": "`await`",
        "GET_YIELD_FROM_ITER": "`yield from`",
        "SEND END_SEND CLEANUP_THROW": "`await` or `yield from`",
        "ASYNC_GEN_WRAP STOPITERATION_ERROR": "`yield`",
        "CHECK_EG_MATCH PREP_RERAISE_STAR": "`except*`",
        "CALL_INTRINSIC_2": "`except*` or a type parameter",
        "IMPORT_NAME IMPORT_FROM IMPORT_STAR": "`import`",
        "LOAD_BUILD_CLASS LOAD_LOCALS LOAD_CLASSDEREF": _CLASS,
        "LOAD_FROM_DICT_OR_DEREF LOAD_FROM_DICT_OR_GLOBALS": _CLASS,
        "DELETE_DEREF": "`del` of a variable that an inner function uses",
        "MAKE_CELL": _CAPTURED,
        "PRINT PRINT_EXPR": "displaying a value",
        "SETUP_ANNOTATIONS": "an annotated global variable",
        "BUILD_TEMPLATE BUILD_INTERPOLATION": "a template string",
        "TYPEVAR PARAMSPEC TYPEVARTUPLE SUBSCRIPT_GENERIC TYPEALIAS": "a type parameter or alias",
    }
)
