"""Local rewrites, applied until none is left. Each module lists its rules by operation."""

from jupyter_jit.ir import OPERATIONS, Function, Rule, apply_rules
from jupyter_jit.passes.simplify import arrays, branches, magnitudes, merges, scalars

_RULES: dict[str, list[Rule]] = {
    name: rules
    for name in OPERATIONS
    if (
        rules := [
            rule
            for module in (scalars, arrays, branches, magnitudes, merges)
            for rule in module.RULES.get(name, ())
        ]
    )
}


def run(function: Function) -> None:
    apply_rules(function, _RULES)
