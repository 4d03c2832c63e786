"""One run of a step or hook, as the team's code sees it."""

import threading
from collections.abc import Mapping
from types import MappingProxyType

from stepmesh._host.evidence import Evidence
from stepmesh._host.masking import RecentMasks
from stepmesh._host.session import Session
from stepmesh._host.tracing import HandlerSpan
from stepmesh.step.v1.service_pb2 import ExecuteRequest


class StoppedError(Exception):
    """Ends a step that has been asked to stop."""


class Execution:
    """The running step or hook. Nothing that it does has an effect on the result once that is made."""

    id: str
    """An idempotency key to pass to a component."""
    environment: str
    session: Session
    params: Mapping[str, str]
    """The run's parameters."""
    stopping: threading.Event
    """Set at the step's timeout, or when the run is cancelled. Return soon after."""

    def __init__(self, request: ExecuteRequest, stopping: threading.Event, recent: RecentMasks) -> None:
        self.id, self.environment = request.execution.id, request.environment
        self.session = Session(request.session)
        self.params = MappingProxyType({name: parameter.value for name, parameter in request.parameters.items()})
        self.stopping = stopping
        self._span = HandlerSpan(request.traceparent)
        self._evidence = Evidence()
        self._masks: list[str] = []
        self._recent = recent

    @property
    def trace_headers(self) -> dict[str, str]:
        """The headers that make a call to a component part of the scenario's trace."""
        return {"traceparent": self._span.traceparent}

    def attach(self, name: str, media_type: str, body: str | bytes) -> None:
        """Keeps a file with the step, for reports."""
        self._evidence.attach(name, media_type, body)

    def mask(self, secret: str) -> None:
        """Hides a credential of the team's own in all that this step and the next ones leave behind."""
        if not isinstance(secret, str):
            raise TypeError(f"mask takes a str, not {type(secret).__name__}")
        self._masks.append(secret)
        self._recent.add(secret)

    def sleep(self, seconds: float) -> None:
        """Sleeps, but raises StoppedError as soon as the step is asked to stop."""
        if self.stopping.wait(seconds):
            raise StoppedError("the step was asked to stop")
