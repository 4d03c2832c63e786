"""A handler's span, which goes back with its result. A team needs no tracing set-up."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stepmesh.step.v1.result_pb2 import Span

try:
    from opentelemetry import context, trace
except ImportError:
    _HAS_OPENTELEMETRY = False
else:
    _HAS_OPENTELEMETRY = True

_SERVER = 2


class HandlerSpan:
    def __init__(self, traceparent: str) -> None:
        parent = re.fullmatch(r"[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}", traceparent)
        self._trace_id, self._parent_id = parent.groups() if parent else (secrets.token_hex(16), "")
        self._id = secrets.token_hex(8)
        self._start = time.time_ns()
        self.traceparent = f"00-{self._trace_id}-{self._id}-01"

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Lets a team's own OpenTelemetry instrumentation join the trace, within the current contextvars context."""
        if not _HAS_OPENTELEMETRY:
            yield
            return
        sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
        ids = trace.SpanContext(int(self._trace_id, 16), int(self._id, 16), is_remote=True, trace_flags=sampled)
        before = trace.get_current_span()
        context.attach(trace.set_span_in_context(trace.NonRecordingSpan(ids)))
        try:
            yield
        finally:
            # To detach would also drop the baggage that a hook has set for the steps.
            context.attach(trace.set_span_in_context(before))

    def end(self, name: str, error: str | None) -> Span:
        return Span(
            id=bytes.fromhex(self._id),
            parent_id=bytes.fromhex(self._parent_id),
            name=name,
            kind=_SERVER,
            start_unix_nano=self._start,
            end_unix_nano=max(self._start, time.time_ns()),
            failed=error is not None,
            error=error,
        )
