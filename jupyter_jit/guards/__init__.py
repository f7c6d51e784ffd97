"""Where each value came from, what is assumed of it, and why that failed."""

from jupyter_jit.guards.assumptions import Assumptions, Failure, Guard, Source
from jupyter_jit.guards.attributes import (
    ACTIVE,
    MISSING,
    attribute,
    home_of,
    is_assignable,
    is_dict_of,
    on_class,
    property_getter,
)

__all__ = [
    "ACTIVE",
    "MISSING",
    "Assumptions",
    "Failure",
    "Guard",
    "Source",
    "attribute",
    "home_of",
    "is_assignable",
    "is_dict_of",
    "on_class",
    "property_getter",
]
