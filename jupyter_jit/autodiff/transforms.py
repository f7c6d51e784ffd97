"""The derivatives that can be asked for. Each takes a program and its result to another result."""

from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_jit.autodiff import adjoints, tangents, trees
from jupyter_jit.autodiff.activity import Activity
from jupyter_jit.autodiff.programs import Program
from jupyter_jit.autodiff.trees import Leaf, Tree


@dataclass(frozen=True)
class Gradient:
    """`grad`, or `value_and_grad` if it is `with_value`."""

    argnums: int | tuple[int, ...]
    has_aux: bool
    with_value: bool

    def positions(self, count: int) -> list[int]:
        """Returns those of the arguments that it differentiates by, of a call with so many."""
        chosen = (self.argnums,) if isinstance(self.argnums, int) else self.argnums
        if any(not -count <= each < count for each in chosen):
            raise TypeError(
                f"argnums is {self.argnums}, but the call has {count} positional argument(s)"
            )
        return [each % count for each in chosen]

    def apply(
        self, program: Program, arguments: Sequence[Tree], result: Tree, careful: bool
    ) -> Tree:
        value, aux = _split(result, self.has_aux)
        if not isinstance(value, Leaf) or not value.is_real_number:
            raise TypeError(
                "a gradient needs a function that returns one float: "
                "sum an array, and use has_aux=True to return more"
            )
        chosen = tuple(arguments[n] for n in self.positions(len(arguments)))
        inputs = list(dict.fromkeys(trees.values_in(chosen)))
        activity = Activity(program, inputs, value.values)
        program.unused = [
            n
            for n in self.positions(len(arguments))
            if not any(x in activity for x in trees.values_in(arguments[n]))
        ]
        found = adjoints.pull(program, activity, inputs, *value.values, careful=careful)
        by_input = dict(zip(inputs, found, strict=True))
        by = chosen[0] if isinstance(self.argnums, int) else chosen
        gradient = trees.with_values(by, [by_input[x] for x in trees.values_in(by)])
        if self.with_value:
            return result, gradient
        return (gradient, *aux) if aux else gradient


@dataclass(frozen=True)
class Tangent:
    """`jvp`. The program gains an input for each value of the arguments."""

    has_aux: bool

    def positions(self, count: int) -> list[int]:
        return list(range(count))

    def apply(
        self, program: Program, arguments: Sequence[Tree], result: Tree, careful: bool
    ) -> Tree:
        value, aux = _split(result, self.has_aux)
        inputs, results = trees.values_in(tuple(arguments)), trees.values_in(value)
        activity = Activity(program, inputs, results)
        found = tangents.push(program, activity, inputs, results, careful=careful)
        return value, trees.with_values(value, found), *aux


Transform = Gradient | Tangent


def varying(transforms: Sequence[Transform], count: int) -> set[int]:
    """Returns the positions of the arguments that any of them differentiates by."""
    return {n for each in transforms for n in each.positions(count)}


def _split(result: Tree, has_aux: bool) -> tuple[Tree, tuple[Tree, ...]]:
    if not has_aux:
        return result, ()
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError(
            "with has_aux=True, the function must return a pair: (value, anything else)"
        )
    return result[0], result[1:]
