"""Which fast locals may still be read, before and after each step."""

from types import CodeType

from .graph import Block
from .steps import Step

# Code that names one of these may read any local through its frame. `query`, `eval` and
# `evaluate` are how pandas and numexpr do it.
_INTROSPECTIVE = frozenset(
    {"locals", "vars", "eval", "exec", "dir", "breakpoint", "query", "evaluate"}
    | {"_getframe", "currentframe", "f_locals"}
)
_READS = frozenset({"load_local", "delete_local", "take_local"})

Names = frozenset[str]


def fast_locals(code: CodeType) -> tuple[str, ...]:
    return tuple(name for name in code.co_varnames if name not in code.co_cellvars)


def liveness(
    code: CodeType, steps: list[Step], blocks: dict[int, Block]
) -> tuple[list[Names], list[Names]]:
    """For each step, what is live before it, and what is live once it completes or raises."""
    always = _always_live(code)
    before, after = [always] * len(steps), [always] * len(steps)
    backwards = sorted(blocks.values(), key=lambda block: -block.order)
    changed = True
    while changed:
        changed = False
        for block in backwards:
            known = before[block.start]
            on_error = always if block.handler is None else before[block.handler]
            live = on_error.union(*(before[successor] for successor in block.successors))
            for k in range(block.stop - 1, block.start - 1, -1):
                after[k] = live
                kind, name, _ = steps[k]
                if kind in _READS and name not in live:
                    live |= {name}
                elif kind == "store_local" and name not in on_error:
                    live -= {name}
                before[k] = live
            changed |= live != known
    return before, after


def _always_live(code: CodeType) -> Names:
    names = frozenset(fast_locals(code))
    if not _INTROSPECTIVE.isdisjoint(code.co_names):
        return names
    if "__class__" in code.co_freevars:  # `super()` reads the first argument from the frame.
        return names.intersection(code.co_varnames[: min(code.co_argcount, 1)])
    return frozenset()
