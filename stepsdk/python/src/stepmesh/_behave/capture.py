"""What behave captures of a scenario's steps.

behave does so by swapping the process's streams, which scenarios that run at once would share.
"""

import copy
import logging
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from io import StringIO
from typing import Any, TextIO

from behave.capture import CaptureController
from behave.log_capture import LoggingCapture

from stepmesh._host import output

KINDS = ("capture_stdout", "capture_stderr", "capture_log")

_own: ContextVar["Capture | None"] = ContextVar("stepmesh_capture", default=None)
_started: set["Capture"] = set()


class Capture(CaptureController):  # type: ignore[misc]
    def __init__(self, config: Any, configured: Iterable[str]) -> None:
        super().__init__(copy.copy(config), name="scenario")
        for kind in configured:
            setattr(self.config, kind, True)
        self.capture_stdout, self.capture_stderr = StringIO(), StringIO()
        self.capture_log = LoggingCapture(self.config)

    def start_capture(self) -> None:
        if self.config.capture_log:
            root = logging.getLogger()
            root.addHandler(_records)
            root.setLevel(min(root.level, self.capture_log.level))
        _own.set(self)
        _started.add(self)

    def stop_capture(self) -> None:
        _own.set(None)
        _started.discard(self)


def _listening() -> list[Capture]:
    """Nothing tells which step has started a thread, so what that writes counts for all that are running."""
    if own := _own.get():
        return [own]
    return [] if output.sink.get() else list(_started)


class _Records(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for capture in _listening():
            if record.levelno >= capture.capture_log.level:
                capture.capture_log.handle(record)


_records = _Records()


class _Tee(output.Wrapper):
    def __init__(self, stream: TextIO, kind: str) -> None:
        super().__init__(stream)
        self._kind = kind

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        for capture in _listening():
            getattr(capture, self._kind).write(text)
        return written


def tee() -> None:
    """Comes after before_all. As under behave, a stream that was taken hold of until then is not captured."""
    if not isinstance(sys.stdout, _Tee):
        sys.stdout = _Tee(sys.stdout, "capture_stdout")
    if not isinstance(sys.stderr, _Tee):
        sys.stderr = _Tee(sys.stderr, "capture_stderr")
