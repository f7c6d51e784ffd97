"""The version-independent instruction set.

Steps work on a logical stack, which lacks the NULL and `self` slots of the real one.

| Kind | Argument | Stack, top last |
|---|---|---|
| `const` | the value | -> value |
| `code` | index for `nested` | -> code |
| `load_local`, `load_global`, `load_cell` | name | -> value |
| `store_local`, `store_global`, `store_cell` | name | value -> (a local's UNBOUND unbinds it) |
| `delete_local`, `delete_global` | name | |
| `take_local` | name | -> value or UNBOUND, and unbinds |
| `cell` | name | -> the cell object |
| `pop`, `copy`, `swap` | depth, where 1 is the top | |
| `unary`, `binary` | symbol | operands -> result |
| `truth`, `not` | | value -> bool; `not` needs an exact bool |
| `is` | negated | left, right -> bool |
| `get_attr`, `set_attr` | name | object -> value; value, object -> |
| `get_item`, `set_item` | | object, key -> value; value, object, key -> |
| `slice`, `tuple`, `list` | count | items -> result |
| `unpack` | count | iterable -> items, the first on top |
| `unpack_starred` | counts before and after | iterable -> likewise, with a list among them |
| `match_class` | how many are positional | subject, class, names -> their values, or None |
| `match_keys` | | mapping, keys -> mapping, keys, their values or None |
| `special` | names | object -> its special methods, bound, the first on top |
| `to_tuple` | | list -> tuple |
| `add_to` | method, depth, count | values -> (into the collection then at that depth) |
| `call` | count with keywords, their names | function, arguments -> result |
| `call_unpacked` | has keywords | function, iterable[, dict] -> result |
| `function` | names of the extras | extras, code -> function |
| `get_iter` | | iterable -> iterator |
| `for_next` | target | iterator -> iterator, item; or pops the iterator and jumps |
| `jump` | target | |
| `branch` | target, when | exact bool -> |
| `return` | | value -> |
| `yield` | | value -> the value sent in |
| `raise` | count | [exception, [cause]] -> |
| `enter_handler` | | exception -> the one handled before, exception |
| `matches` | | exception, classes -> exception, bool |
| `leave_handler` | | the exception handled before -> |
| `reraise` | | exception -> |
| `python` | template, pops, pushes, result type | operands -> [result] |
| `unsupported` | description | unknown |
"""

from collections.abc import Callable
from enum import Enum
from typing import Any, Final, NamedTuple


class Sentinel(Enum):
    """Stands in for a local that has no value, or whose value a region left alone."""

    UNBOUND = "unbound"
    UNTOUCHED = "untouched"

    def __repr__(self) -> str:
        return self.name


UNBOUND: Final = Sentinel.UNBOUND
UNTOUCHED: Final = Sentinel.UNTOUCHED


class Step(NamedTuple):
    """One row of the table above."""

    kind: str
    arg: Any
    line: int


# The kinds that can run arbitrary code, so that a region may have to stop halfway through one.
FINISHABLE = frozenset(
    {"unary", "truth", "binary", "get_attr", "set_attr", "get_item", "set_item", "unpack"}
    | {"list", "to_tuple", "add_to", "call", "call_unpacked", "get_iter", "for_next", "python"}
)

# The kinds before which a region may always stop.
HANDED_OVER = frozenset(
    {"return", "yield", "raise", "unpack_starred", "match_class", "match_keys", "special"}
    | {"unsupported"}
)

# The templates of the `python` steps with which a pattern begins. `().__class__.__class__` is
# `type`, whatever the user has done to that name.
TYPE_FLAGS = {f"().__class__.__class__({{0}}).__flags__ & {n} != 0": n for n in (1 << 5, 1 << 6)}
IS_SEQUENCE, IS_MAPPING = TYPE_FLAGS
LENGTH = "{0}.__len__().__index__()"

_FIXED_EFFECTS = {
    kind: effect
    for effect, kinds in {
        (0, 0): "delete_local delete_global swap jump",
        (
            0,
            1,
        ): "const code load_local take_local load_global load_cell cell copy for_next match_keys",
        (1, 0): "store_local store_global store_cell pop branch return leave_handler reraise",
        (1, 1): "unary truth not get_attr to_tuple get_iter yield matches",
        (1, 2): "enter_handler",
        (2, 0): "set_attr",
        (2, 1): "binary is get_item",
        (3, 0): "set_item",
        (3, 1): "match_class",
    }.items()
    for kind in kinds.split()
}
_VARIABLE_EFFECTS: dict[str, Callable[[Any], tuple[int, int]]] = {
    "raise": lambda count: (count, 0),
    "slice": lambda count: (count, 1),
    "tuple": lambda count: (count, 1),
    "list": lambda count: (count, 1),
    "unpack": lambda count: (1, count),
    "unpack_starred": lambda counts: (1, sum(counts) + 1),
    "special": lambda names: (1, len(names)),
    "add_to": lambda arg: (arg[2], 0),
    "call": lambda arg: (1 + arg[0], 1),
    "call_unpacked": lambda has_keywords: (2 + has_keywords, 1),
    "function": lambda extras: (1 + len(extras), 1),
    "python": lambda arg: (arg[1], arg[2]),
}
_DEPTH_LEFT_IN_PLACE: dict[str, Callable[[Any], int]] = {
    "copy": lambda depth: depth,
    "swap": lambda depth: depth,
    "add_to": lambda arg: arg[1],
    "for_next": lambda _: 1,
    "matches": lambda _: 1,
    "match_keys": lambda _: 2,
}


def stack_effect(step: Step) -> tuple[int, int]:
    """How many values a supported step pops and pushes when it does not jump."""
    return _FIXED_EFFECTS.get(step.kind) or _VARIABLE_EFFECTS[step.kind](step.arg)


def stack_reach(step: Step) -> int:
    """How deep into the stack a supported step looks."""
    in_place = _DEPTH_LEFT_IN_PLACE.get(step.kind)
    return stack_effect(step)[0] + (in_place(step.arg) if in_place else 0)
