"""How much work the compiler takes on, and what the report says where code asks for more."""

import time
from dataclasses import dataclass

from jupyter_jit import cache
from jupyter_jit.report import Reason


@dataclass
class Limits:
    """For the whole process. `%config JitMagics` sets them, as docs/magics.md describes."""

    hot_seconds: float = 0.01
    max_operations: int = 25_000
    max_inline_depth: int = 8
    max_unrolled: int = 1500
    max_variants: int = 8
    max_compile_seconds: float = 30.0

    @property
    def key(self) -> tuple[float, ...]:
        """What was compiled or declined under other limits is tried again."""
        return tuple(value for name, value in vars(self).items() if name.startswith("max_"))

    @property
    def cache_megabytes(self) -> int:
        return cache.room.megabytes

    @cache_megabytes.setter
    def cache_megabytes(self, megabytes: int) -> None:
        cache.room.megabytes = megabytes


limits = Limits()


def _reached(kind: str, text: str, remedy: str, setting: str) -> Reason:
    return Reason(f"{kind}-limit", text, f"{remedy}, or raise `%config JitMagics.{setting}`")


def too_large() -> Reason:
    text = f"with all that it calls, it is past the limit of {limits.max_operations:,} operations"
    return _reached("size", text, "put its hot parts in loops of their own", "max_operations")


def too_deep(callee: str, depth: int) -> Reason:
    text = f"{callee} runs in Python, since it is past the limit of {depth} nested calls"
    return _reached("depth", text, "call it more directly", "max_inline_depth")


def too_varied(failure: object) -> Reason:
    text = f"it has reached the limit of {limits.max_variants} variants; the last {failure}"
    return _reached("variant", text, "call it with fewer kinds of value", "max_variants")


class Exceeded(Exception):
    """Ends a compilation, so that the region runs in Python."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Deadline:
    """Counts this thread's time on a core, so a busy machine does not bring it closer."""

    def __init__(self, spent: float = 0.0) -> None:
        self._start = time.thread_time() - spent

    @property
    def spent(self) -> float:
        return time.thread_time() - self._start

    def check(self) -> None:
        if self.spent > (most := limits.max_compile_seconds):
            text = f"compiling it took longer than the limit of {most:g} s"
            raise Exceeded(_reached("time", text, "make it shorter", "max_compile_seconds"))
