"""A handler's log and attachments, within their limits."""

import threading
import time
from dataclasses import dataclass, field

from google.protobuf.timestamp_pb2 import Timestamp

from stepmesh._host.masking import utf8, valid
from stepmesh.step.v1 import result_pb2 as pb

_LOG = "text/x.cucumber.log+plain"
_MAX_LOG_BYTES = 1 << 20
_MAX_ATTACHMENT_BYTES = 16 << 20
_MAX_ATTACHMENTS = 10_000
_MAX_NOTES = 100
_LOG_NOTE = f"part of the log was left out: a step may log {_MAX_LOG_BYTES >> 20} MiB, in {_MAX_ATTACHMENTS} lines"


@dataclass
class _Item:
    media_type: str
    name: str = ""
    body: str | bytes = ""
    # A stretch of the log is kept whole until the step ends, as a line may span writes.
    written: list[str] = field(default_factory=list)
    at: int = field(default_factory=time.time_ns)


class Evidence:
    def __init__(self) -> None:
        # A signal handler or a finaliser may print while this thread is already writing.
        self._lock = threading.RLock()
        self._items: list[_Item] = []
        self._log_bytes = self._attachment_bytes = 0
        self._notes: dict[str, None] = {}

    def write(self, text: str) -> None:
        size = len(utf8(text))
        with self._lock:
            if self._log_bytes + size > _MAX_LOG_BYTES:
                self._notes[_LOG_NOTE] = None
            elif text:
                self._log_bytes += size
                if not self._items or not self._items[-1].written:
                    self._items.append(_Item(_LOG))
                self._items[-1].written.append(text)

    def attach(self, name: str, media_type: str, body: str | bytes) -> None:
        body = body if isinstance(body, str) else bytes(memoryview(body))
        size = len(utf8(name + media_type)) + len(utf8(body) if isinstance(body, str) else body)
        with self._lock:
            if self._attachment_bytes + size <= _MAX_ATTACHMENT_BYTES and len(self._items) < _MAX_ATTACHMENTS:
                self._attachment_bytes += size
                self._items.append(_Item(media_type, name, body))
            elif len(self._notes) < _MAX_NOTES:
                limit = f"{_MAX_ATTACHMENT_BYTES >> 20} MiB, in {_MAX_ATTACHMENTS} parts"
                self._notes[f"an attachment of {size} bytes was left out: a step may attach {limit}"] = None

    def collect(self) -> pb.Evidence:
        with self._lock:
            items, notes = list(self._items), dict(self._notes)
        collected = pb.Evidence()
        add = collected.attachments.add
        for item in items:
            at = Timestamp(seconds=item.at // 10**9, nanos=item.at % 10**9)
            kind, name = valid(item.media_type), valid(item.name)
            if item.written:
                lines = valid("".join(item.written)).splitlines()
                room = max(0, _MAX_ATTACHMENTS - len(collected.attachments))
                for line in lines[:room]:
                    add(media_type=_LOG, text=line, time=at)
                if len(lines) > room:
                    notes[_LOG_NOTE] = None
            elif isinstance(item.body, str):
                add(media_type=kind, file_name=name, text=valid(item.body), time=at)
            else:
                add(media_type=kind, file_name=name, data=item.body, time=at)
        collected.notes.extend(notes)
        return collected
