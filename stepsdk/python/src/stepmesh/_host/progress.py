"""Follows one handler from its admission until the team's code has returned."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple


class Timing(NamedTuple):
    """Readings of time.monotonic_ns."""

    began: int
    ended: int


class Progress:
    def __init__(self, on_return: Callable[[], None]) -> None:
        self.stop = threading.Event()
        self._on_return = on_return
        self._submitted = False
        self._began: int | None = None
        self._ended: int | None = None

    def submitted(self) -> None:
        """Notes that a thread has the handler, and will call begin and end."""
        self._submitted = True

    def begin(self) -> None:
        self._began = time.monotonic_ns()

    def end(self) -> None:
        self._ended = time.monotonic_ns()
        self._on_return()

    def settle(self) -> Timing:
        """Is called once, when the result is made. A handler that is abandoned counts as having ended then."""
        if not self._submitted:
            self._on_return()
        ended = time.monotonic_ns() if self._ended is None else self._ended
        # A handler that was still waiting for its thread has not run at all.
        began = ended if self._began is None else min(self._began, ended)
        return Timing(began, ended)
