"""The calls of StepService, and draining."""

from __future__ import annotations

import hashlib
import secrets
import time
import traceback
from collections.abc import Callable
from typing import Protocol

import grpc

from stepmesh._host import output
from stepmesh._host.ledger import Entry, Ledger
from stepmesh._host.progress import Progress
from stepmesh.step.v1 import service_pb2 as pb
from stepmesh.step.v1.manifest_pb2 import Manifest
from stepmesh.step.v1.result_pb2 import OUTCOME_FAILED, Result

_MAX_EXECUTION_ID = 200


class Team(Protocol):
    manifest: Manifest

    def execute(self, request: pb.ExecuteRequest, progress: Progress) -> Result: ...

    def holds(self, request: pb.ExecuteRequest) -> bool:
        """Says whether the request is for a scenario or a run that has state in this process."""

    def is_open(self) -> bool:
        """Says whether any has."""


class Service:
    def __init__(self, team: Team, environment: str) -> None:
        self._team, self._environment = team, environment
        self._startup_id = secrets.token_hex(16)
        self._hash = hashlib.sha256(team.manifest.SerializeToString(deterministic=True)).hexdigest()[:32]
        self._definitions = {p.id for p in team.manifest.patterns} | {h.id for h in team.manifest.hooks}
        self._ledger = Ledger()
        # A draining instance serves only the scenarios whose state it holds. A closed one
        # starts nothing. Neither goes back, which makes their refusals final.
        self._draining = self._closed = False
        # Some coordinator has the start-up id.
        self.known = False

    def describe(self, request: pb.DescribeRequest, _call: grpc.ServicerContext) -> pb.DescribeResponse:
        self.known = True
        return pb.DescribeResponse(
            startup_id=self._startup_id,
            manifest_hash=self._hash,
            manifest=None if request.known_manifest_hash == self._hash else self._team.manifest,
            environment=self._environment,
            ticket=self._ledger.clock,
            draining=self._draining,
        )

    def execute(self, request: pb.ExecuteRequest, call: grpc.ServicerContext) -> pb.ExecuteResponse:
        _check(request.execution, call)
        self._ledger.release(request.released)
        if request.execution.startup_id != self._startup_id:
            return pb.ExecuteResponse(refusal=pb.REFUSAL_OTHER_INSTANCE, ticket=self._ledger.clock)
        entry, started = self._ledger.enter(request.execution, lambda: self._admit(request))
        if started:
            # gRPC leaves this thread running when the call is dropped.
            result = self._run(request, started.progress)
            self._ledger.finish(entry, result, started.progress.settle())
        while (running := entry.running) and not running.done.wait(1):
            if not call.is_active():
                call.abort(grpc.StatusCode.CANCELLED, "the caller has gone")
        return self._reply(entry)

    def cancel(self, request: pb.CancelRequest, call: grpc.ServicerContext) -> pb.CancelResponse:
        _check(request.execution, call)
        if request.execution.startup_id == self._startup_id:
            self._ledger.cancel(request.execution)
        return pb.CancelResponse()

    def release(self, request: pb.ReleaseRequest, _call: grpc.ServicerContext) -> pb.ReleaseResponse:
        self._ledger.release(request.execution_ids)
        return pb.ReleaseResponse()

    def inspect(self, request: pb.InspectRequest, call: grpc.ServicerContext) -> pb.InspectResponse:
        _check(request.execution, call)
        is_own = request.execution.startup_id == self._startup_id
        return pb.InspectResponse(running=is_own and self._ledger.is_running(request.execution.id))

    def is_running_any(self) -> bool:
        """Says whether any handler has not returned, also one that was abandoned."""
        return self._ledger.is_running_any()

    def drain(self, patience: float) -> None:
        """Lets open scenarios end, waits for every result, and gives those time to be committed."""
        self._draining = True
        _wait(patience, self._team.is_open)
        self._closed = True
        _wait(float("inf"), self._ledger.unanswered)
        _wait(patience, self._ledger.kept)

    def _admit(self, request: pb.ExecuteRequest) -> pb.Refusal | None:
        if self._environment and self._environment != request.environment:
            return pb.REFUSAL_OTHER_ENVIRONMENT
        if request.definition_id not in self._definitions:
            return pb.REFUSAL_UNKNOWN_DEFINITION
        if self._closed or (self._draining and not self._team.holds(request)):
            return pb.REFUSAL_DRAINING
        return None

    def _run(self, request: pb.ExecuteRequest, progress: Progress) -> Result:
        try:
            return self._team.execute(request, progress)
        except Exception as error:
            # An entry without a result would be waited for without end. The error's text may hold a secret.
            output.say("".join(traceback.format_tb(error.__traceback__)))
            message = f"the host failed with {type(error).__name__}, and the step may have had its effect"
            return Result(outcome=OUTCOME_FAILED, message=message, abandoned=True)

    def _reply(self, entry: Entry) -> pb.ExecuteResponse:
        answer = entry.answer
        if not isinstance(answer, Result):
            return pb.ExecuteResponse(refusal=answer, ticket=self._ledger.clock)
        reply = pb.ExecuteResponse(result=answer, ticket=self._ledger.clock)
        reply.took.FromNanoseconds(entry.timing.ended - entry.timing.began)
        reply.age.FromNanoseconds(time.monotonic_ns() - entry.timing.ended)
        return reply


def _check(execution: pb.Execution, call: grpc.ServicerContext) -> None:
    if not 0 < len(execution.id.encode()) <= _MAX_EXECUTION_ID:
        call.abort(grpc.StatusCode.INVALID_ARGUMENT, f"an execution id has 1 to {_MAX_EXECUTION_ID} bytes")


def _wait(patience: float, busy: Callable[[], int]) -> None:
    deadline = time.monotonic() + patience
    while busy() and time.monotonic() < deadline:
        time.sleep(0.01)
