"""Sends what a handler prints or logs to its own execution, and all else to the process's streams."""

import logging
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TextIO

sink: ContextVar[Callable[[str], None] | None] = ContextVar("stepmesh_sink", default=None)


class Wrapper:
    """Stands in for a stream. All that is written goes through write."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Routed(Wrapper):
    def write(self, text: str) -> int:
        if (write := sink.get()) is None or not isinstance(text, str):
            return self._stream.write(text)
        write(text)
        return len(text)


def route() -> None:
    """Must come before the team's code, which may hold on to the streams."""
    sys.stdout, sys.stderr = _Routed(sys.stdout), _Routed(sys.stderr)


def route_logging(level: int, layout: str) -> None:
    """Adds the logging module's records, unless the team already has them printed."""
    root = logging.getLogger()
    if not any(isinstance(getattr(handler, "stream", None), _Routed) for handler in root.handlers):
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(logging.Formatter(layout))
        root.addHandler(handler)
        root.setLevel(min(root.level, level))


def say(text: str) -> None:
    """Writes to the host's own log."""
    print(text, file=sys.__stderr__, flush=True)
