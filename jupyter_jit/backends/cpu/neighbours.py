"""Lets the user's own Numba compile functions whose bytecode we have changed."""

from collections.abc import Callable
from types import CodeType

from numba.core import bytecode


def show_numba(original: Callable[[CodeType], CodeType]) -> None:
    """Has Numba read `original(code)` in place of any function's code. It has no hook for that."""
    get_code_object = bytecode.get_code_object

    def get_original(function: object) -> object:
        code = get_code_object(function)
        return original(code) if isinstance(code, CodeType) else code

    bytecode.get_code_object = get_original
