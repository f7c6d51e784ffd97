"""The rules of one family of NumPy's operations. The manual's list is made from these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jupyter_jit.capture.signatures import Rule


@dataclass(frozen=True)
class Table:
    """A parameter that is annotated `AnyArray` or `Operand` is given nothing else.

    A method's or an attribute's rule takes the array, or the ufunc, first.
    """

    title: str
    functions: Mapping[Any, Rule] = field(default_factory=dict)
    methods: Mapping[str, Rule] = field(default_factory=dict)
    attributes: Mapping[str, Rule] = field(default_factory=dict)
    ufunc_methods: Mapping[str, Rule] = field(default_factory=dict)
