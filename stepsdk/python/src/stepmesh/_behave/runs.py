"""Keeps each run's features open from their first scenario to their last."""

import itertools
import threading
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from stepmesh._behave import reading
from stepmesh._behave.feature import Attendance, Feature, Source
from stepmesh._behave.suite import Suite
from stepmesh._host.execution import Execution
from stepmesh._host.failures import Failure
from stepmesh._host.threads import Threads
from stepmesh.step.v1 import service_pb2 as pb
from stepmesh.step.v1.result_pb2 import RunHold

# An instance is not told of the end of a run unless it holds something of it. Past these, it forgets the oldest others.
_MAX_RUNS = 100
_MAX_TEXTS = 10_000
_versions = itertools.count(1)


@dataclass(eq=False)
class _Shared:
    """A feature with those who share it."""

    uri: str
    source: Source
    feature: Feature
    # By the line of a rule, and 0 for the whole feature.
    attendance: defaultdict[int, Attendance] = field(default_factory=lambda: defaultdict(Attendance))


class Run:
    """A failure of after_feature is kept until the run ends. On a scenario, a retry or a quarantine would hide it."""

    def __init__(self, run_id: str, suite: Suite, threads: Threads) -> None:
        self._id, self._suite, self._threads = run_id, suite, threads
        self._lock = threading.Lock()
        self._open: dict[str, _Shared] = {}
        # These have the open ones, and those whose after-hooks are running.
        self._unfinished: list[_Shared] = []
        self._failures: list[Failure] = []
        self._hold: RunHold | None = None
        # Why no further scenario may begin.
        self.stopped = ""

    def join(self, described: pb.Scenario, text: str) -> tuple[Source, Feature | None]:
        """Returns no feature if behave does not find the scenario in the text. It must leave in either case."""
        with self._lock:
            shared = self._open.get(described.uri) or self._add(described, text)
            shared.attendance[0].join(described, described.feature.scenarios)
            if described.rule.line:
                shared.attendance[described.rule.line].join(described, described.rule.scenarios)
        return shared.source, shared.feature if shared.source.has(described) else None

    def _add(self, described: pb.Scenario, text: str) -> _Shared:
        source = Source.read(described.uri, text, self._suite.own_suite)
        shared = _Shared(described.uri, source, Feature(reading.parse(text, source.filename), self._suite))
        self._open[described.uri] = shared
        self._unfinished.append(shared)
        self._threads.share(described.id, thread_key(self._id, described.uri))
        return shared

    def leave(self, execution: Execution, described: pb.Scenario, *, failed: bool) -> list[Failure]:
        """Calls the after-hooks of the rule and the feature that are now over, and returns how they failed."""
        for_good = described.feature.scenarios > 0 and not (failed and described.may_retry)
        with self._lock:
            shared = self._open.get(described.uri)
            if shared is None:
                return []
            for line in {0, described.rule.line}:
                shared.attendance[line].leave(described, for_good=for_good)
            rule_is_over = shared.attendance[described.rule.line].is_over()
            feature_is_over = shared.attendance[0].is_over()
            if feature_is_over:
                self._close(shared)
        if feature_is_over:
            return self._finish(shared, execution)
        if rule_is_over:
            return self._keep(shared, shared.feature.leave_rule(execution, described.rule.line))
        return []

    def end(self, execution: Execution | None) -> list[Failure]:
        """Calls the after-hooks of the features that are still open. Returns all failures that were kept."""
        with self._lock:
            remaining = list(self._open.values())
            self._open.clear()
        for shared in reversed(remaining):
            key = thread_key(self._id, shared.uri)
            self._threads.on_kept(key, partial(self._finish, shared, execution))
            self._threads.drop(key)
        with self._lock:
            running = [Failure(f"{s.uri}: the feature's after-hooks have not returned") for s in self._unfinished]
            return self._failures + running

    def _close(self, shared: _Shared) -> None:
        del self._open[shared.uri]
        self._threads.drop(thread_key(self._id, shared.uri))

    def _finish(self, shared: _Shared, execution: Execution | None) -> list[Failure]:
        failures = self._keep(shared, shared.feature.leave(execution))
        with self._lock:
            self._unfinished.remove(shared)
        return failures

    def _keep(self, shared: _Shared, failures: list[Failure]) -> list[Failure]:
        failures = [replace(failure, message=f"{shared.uri}: {failure.message}") for failure in failures]
        with self._lock:
            self._failures += failures
        return failures

    def hold(self) -> RunHold | None:
        with self._lock:
            held = self._holds_features() or self._suite.ends_with_run()
            if held != bool(self._hold and self._hold.held):
                self._hold = RunHold(held=held, version=next(_versions))
            return self._hold

    def _holds_features(self) -> bool:
        return bool(self._failures) or any(shared.feature.has_clean_up() for shared in self._unfinished)

    def is_awaited(self) -> bool:
        """Says that a draining process waits for its end. It does not for after_all, which it runs when it stops."""
        with self._lock:
            return self.is_held() and self._holds_features()

    def is_held(self) -> bool:
        """Says what the coordinator was last told."""
        return bool(self._hold and self._hold.held)

    def forget(self) -> bool:
        """Does so only if the run has nothing to clean up, and no open scenario."""
        with self._lock:
            if self.is_held() or not all(shared.attendance[0].is_idle() for shared in self._unfinished):
                return False
            for shared in list(self._open.values()):
                self._close(shared)
            return True


def thread_key(run_id: str, uri: str) -> str:
    """Names the thread of before_feature, which the feature's scenarios take turns on while they can."""
    return f"{run_id} {uri}"


class Runs:
    def __init__(self, suite: Suite, threads: Threads) -> None:
        self._suite, self._threads = suite, threads
        self._lock = threading.Lock()
        self._runs: OrderedDict[str, Run] = OrderedDict()
        self._texts: OrderedDict[str, str] = OrderedDict()

    def text_of(self, feature: pb.Feature) -> str | None:
        """Keeps a text, which may come only with the first of its scenarios."""
        with self._lock:
            text = feature.text or self._texts.get(feature.text_hash)
            if text:
                self._texts[feature.text_hash] = text
                self._texts.move_to_end(feature.text_hash)
            if len(self._texts) > _MAX_TEXTS:
                self._texts.popitem(last=False)
            return text

    def get(self, run_id: str) -> Run | None:
        return self._runs.get(run_id)

    def get_or_add(self, run_id: str) -> Run:
        with self._lock:
            if run_id not in self._runs:
                for old_id in list(self._runs)[:-_MAX_RUNS]:
                    if self._runs[old_id].forget():
                        del self._runs[old_id]
                self._runs[run_id] = Run(run_id, self._suite, self._threads)
            self._runs.move_to_end(run_id)
            return self._runs[run_id]

    def remove(self, run_id: str) -> Run | None:
        with self._lock:
            return self._runs.pop(run_id, None)

    def all(self) -> list[Run]:
        with self._lock:
            return list(self._runs.values())
