"""Holds Ctrl-C back while Python code of ours is in a state that it must not be left in."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Held:
    """While `holding`, an interrupt is only noted."""

    def __init__(self) -> None:
        self.holding = True
        self.arrived = False


@contextmanager
def held() -> Iterator[Held]:
    """Delivers an interrupt that arrived in the block at its end."""
    state, handler = Held(), signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield state
        return

    def hold(number: int, frame: FrameType | None) -> None:
        if state.holding:
            state.arrived = True
        else:
            handler(number, frame)

    signal.signal(signal.SIGINT, hold)
    try:
        yield state
    finally:
        if signal.getsignal(signal.SIGINT) is hold:
            signal.signal(signal.SIGINT, handler)
        if state.arrived:
            handler(signal.SIGINT, None)
