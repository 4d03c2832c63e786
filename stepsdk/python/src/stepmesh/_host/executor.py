"""Runs one handler within its time limit, and makes its result."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stepmesh._host import masking
from stepmesh._host.execution import Execution, StoppedError
from stepmesh._host.failures import Failure, describe
from stepmesh._host.progress import Progress
from stepmesh._host.texts import cut
from stepmesh._host.threads import Threads
from stepmesh.step.v1 import result_pb2 as pb
from stepmesh.step.v1.service_pb2 import ExecuteRequest

# How long a handler has to return once its time is up, in seconds.
_GRACE = 3
_MAX_MESSAGE_BYTES = 64 << 10
_MAX_FIELD_BYTES = 2 << 10
# The last resort.
_MAX_RESULT_BYTES = 48 << 20


@dataclass(frozen=True)
class Verdict:
    outcome: pb.Outcome = pb.OUTCOME_PASSED
    reason: str = ""
    # Any of these wins over the outcome.
    failures: Sequence[Failure] = ()


Handler = Callable[[Execution], Verdict]


class Executor:
    def __init__(self, threads: Threads, framework: str) -> None:
        self._threads, self._framework = threads, framework
        self._recent = masking.RecentMasks()

    def run(self, request: ExecuteRequest, progress: Progress, name: str, handler: Handler) -> pb.Result:
        stop = progress.stop
        execution = Execution(request, stop, self._recent)
        verdicts: list[Verdict] = []

        def job() -> None:
            verdicts.append(self._call(handler, execution, progress))

        returned = self._threads.submit(request.scenario.id, job)
        progress.submitted()
        limit = request.timeout.ToNanoseconds() / 1e9
        if returned.wait(min(limit, threading.TIMEOUT_MAX) if limit > 0 else None):
            result = _judge(verdicts[0], asked_to_stop=stop.is_set())
        else:
            stop.set()
            result = _late(limit, verdicts[0] if returned.wait(_GRACE) else None)
        self._complete(result, execution, name)
        return result

    def _call(self, handler: Handler, execution: Execution, progress: Progress) -> Verdict:
        progress.begin()
        try:
            # A handler that has had to wait for its thread must not start after its time.
            execution.sleep(0)
            return handler(execution)
        except BaseException as error:
            return Verdict(failures=[describe(error, self._framework)])
        finally:
            progress.end()

    def _complete(self, result: pb.Result, execution: Execution, name: str) -> None:
        result.message = cut(result.message, _MAX_MESSAGE_BYTES)
        result.stack = cut(result.stack, _MAX_MESSAGE_BYTES)
        execution.session._report(result)
        result.evidence.CopyFrom(execution._evidence.collect())
        masking.add_masks(result, [*execution._masks, *execution.session._secrets, *self._recent.latest])
        if result.ByteSize() > _MAX_RESULT_BYTES:
            result.evidence.CopyFrom(pb.Evidence(notes=["the step's logs and attachments were too large to keep"]))
        failed = result.outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT)
        error = cut(result.message, _MAX_FIELD_BYTES) if failed else None
        result.evidence.spans.append(execution._span.end(cut(masking.valid(name), _MAX_FIELD_BYTES), error))


def _judge(verdict: Verdict, *, asked_to_stop: bool) -> pb.Result:
    if not verdict.failures:
        return pb.Result(outcome=verdict.outcome, message=masking.valid(verdict.reason))
    first = verdict.failures[0]
    stopped = asked_to_stop and first.error_type == StoppedError.__name__
    return pb.Result(
        outcome=pb.OUTCOME_CANCELLED if stopped else pb.OUTCOME_FAILED,
        message=masking.valid("\n".join(failure.message for failure in verdict.failures)),
        error_type=first.error_type,
        stack=masking.valid("\n".join(first.stack)),
    )


def _late(limit: float, verdict: Verdict | None) -> pb.Result:
    message = f"the step took longer than its timeout of {limit:g}s"
    if verdict is None:
        message += ". Its handler has not returned, and may still have an effect"
        return pb.Result(outcome=pb.OUTCOME_TIMED_OUT, message=message, abandoned=True)
    result = _judge(verdict, asked_to_stop=True)
    result.outcome = pb.OUTCOME_TIMED_OUT
    result.message = message + (f": {result.message}" if result.message else ", and then ended with no error")
    return result
