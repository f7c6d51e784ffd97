"""What `compute` and `ask` call on text, where Python has no function for it.

These are the reference. Machine code has its own versions, so it runs no Python code for them.
"""

from collections.abc import Sequence


def joined(*pieces: str) -> str:
    return "".join(pieces)


def buffered(first: str, second: str) -> str:
    """Returns a *buffer*: a string that begins with these two and is longer.

    Only windows on that beginning are ever looked at, so machine code may fill in the rest.
    """
    return f"{first}{second} "


def grown(buffer: str, used: int, more: str) -> str:
    """Returns a buffer in which `more` follows the first `used` letters, and may be this one."""
    return buffered(buffer[:used], more)


def leading(text: str, letters: Sequence[str] | None = None) -> int:
    """Returns how much `lstrip` takes off."""
    return len(text) - len(text.lstrip(None if letters is None else "".join(letters)))


def trailing(text: str, letters: Sequence[str] | None = None) -> int:
    return leading(text[::-1], letters)


def as_int(text: str) -> int | None:
    try:
        return int(text)
    except ValueError:
        return None


def as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def is_lent(data: bytearray) -> bool:
    """Whether something else, such as an array, is a view of its memory."""
    try:
        data.append(0)
    except BufferError:
        return True
    del data[-1]
    return False


def are_ints(items: Sequence[object]) -> bool:
    return all(type(item) is int for item in items)
