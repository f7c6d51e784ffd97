"""What is declared of an operation."""

import enum
from dataclasses import dataclass


class Effect(enum.IntFlag):
    """What an operation may do besides giving its results."""

    NONE = 0
    READS_ARRAYS = enum.auto()
    WRITES_ARRAYS = enum.auto()
    READS_OBJECTS = enum.auto()
    WRITES_OBJECTS = enum.auto()
    ALLOCATES = enum.auto()  # the result is a new thing each time
    WARNS = enum.auto()  # may set a flag; setting it twice is setting it once
    EXITS = enum.auto()  # may leave for Python, so it has a frame state
    PYTHON = READS_ARRAYS | WRITES_ARRAYS | READS_OBJECTS | WRITES_OBJECTS | ALLOCATES | EXITS


@dataclass(frozen=True, slots=True)
class Operation:
    """`signature` is what the verifier holds an operation to.

    In it, `T` is any type, `N` a number, `I` an integer, `F` a float and `B` an integer or bool,
    each the same throughout; `array` and `any` match freely, and `...` repeats the word before it.
    An operation is `speculative` if it is also harmless where it would not have run. It is
    `solitary` if it may call CPython, which only the thread that holds the GIL can do.
    """

    signature: str
    effects: Effect = Effect.NONE
    speculative: bool = False
    terminates: bool = False
    solitary: bool = False
