"""Takes each request to the scenario or the run that it belongs to."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

from stepmesh._behave.manifest import BEGIN, END, END_RUN, Published
from stepmesh._behave.project import FRAMEWORK, Project
from stepmesh._behave.runs import Runs, thread_key
from stepmesh._behave.suite import Suite
from stepmesh._behave.visit import NO_STATE, Visit
from stepmesh._host.execution import Execution
from stepmesh._host.executor import Executor, Verdict
from stepmesh._host.failures import Failure
from stepmesh._host.progress import Progress
from stepmesh._host.threads import Threads
from stepmesh.step.v1.result_pb2 import OUTCOME_STATE_LOST, Result
from stepmesh.step.v1.service_pb2 import ExecuteRequest

# Bounds the state kept for scenarios whose end never comes. The oldest is dropped first.
_MAX_OPEN = 100_000
_EVICTED = (
    "this process has dropped scenarios' state at its limit, and does not have this one's, "
    "so the after-hooks were not run"
)


class BehaveTeam:
    def __init__(
        self, project: Project, published: Published, threads: Threads, shared: Sequence[str], *, one_run: bool = False
    ) -> None:
        self.manifest = published.manifest
        self._project, self._definitions = project, published.definitions
        self._threads, self._shared = threads, shared
        self._suite = Suite(project, threads, one_run=one_run)
        self._runs = Runs(self._suite, threads)
        self._executor = Executor(threads, FRAMEWORK)
        self._lock = threading.Lock()
        # A scenario is None until the suite has begun.
        self._open: OrderedDict[str, Visit | None] = OrderedDict()
        self._has_evicted = False

    def holds(self, request: ExecuteRequest) -> bool:
        return request.definition_id == END_RUN or request.scenario.id in self._open

    def is_open(self) -> bool:
        return bool(self._open) or any(run.is_awaited() for run in self._runs.all())

    def execute(self, request: ExecuteRequest, progress: Progress) -> Result:
        result = self._execute(request, progress)
        run = self._runs.get(request.scenario.run_id)
        if run and request.definition_id in (BEGIN, END) and (hold := run.hold()):
            result.run_hold.CopyFrom(hold)
        return result

    def _execute(self, request: ExecuteRequest, progress: Progress) -> Result:
        run = partial(self._executor.run, request, progress)
        described = request.scenario
        if request.definition_id == BEGIN:
            self._keep(described.id, thread_key(described.run_id, described.uri))
            return run("behave's before-hooks", partial(self._begin, request, self._runs.text_of(described.feature)))
        if request.definition_id == END_RUN:
            return run("behave's after_feature and after_all", partial(self._end_run, described.run_id))
        if request.definition_id != END:
            return run(self._definitions[request.definition_id].matcher.pattern, partial(self._step, request))
        try:
            return run("behave's after-hooks", partial(self._end, request))
        finally:
            with self._lock:
                self._drop(described.id)

    def close(self) -> list[Failure]:
        """Runs the after-hooks that are left. The main thread calls it once the team is no longer served."""
        failures = [failure for run in self._runs.all() for failure in run.end(None)]
        return failures + self._suite.end()

    def _keep(self, scenario_id: str, feature_thread: str) -> None:
        with self._lock:
            self._open[scenario_id] = None
            self._threads.keep(scenario_id, borrow=feature_thread)
            if len(self._open) > _MAX_OPEN:
                self._has_evicted = True
                self._drop(next(iter(self._open)))

    def _drop(self, scenario_id: str) -> None:
        self._open.pop(scenario_id, None)
        self._threads.drop(scenario_id)

    def _begin(self, request: ExecuteRequest, text: str | None, execution: Execution) -> Verdict:
        described = request.scenario
        if described.feature.text_hash and text is None:
            return Verdict(OUTCOME_STATE_LOST, "this process has dropped the feature's text at its limit")
        if self._suite.one_run:
            # The run must hear of after_all, also if its scenario gets no further than before_all.
            self._runs.get_or_add(described.run_id)
        if failures := self._suite.begin(execution):
            return Verdict(failures=failures)
        if self._project.is_django and (failures := self._end_others(execution)):
            return Verdict(failures=failures)
        with self._lock:
            # The scenario may have ended while before_all overran its time.
            execution.sleep(0)
            run = self._runs.get_or_add(described.run_id) if text else None
            self._open[described.id] = visit = Visit(described, self._suite, run, text or "")
        return visit.begin(execution, self._definitions, self._shared)

    def _end_others(self, execution: Execution) -> list[Failure]:
        """Django's scenarios share one database. The hook's lock keeps them apart, unless a run has been abandoned."""
        with self._lock:
            others = {scenario_id: visit for scenario_id, visit in self._open.items() if visit}
            for scenario_id in others:
                self._has_evicted = True
                self._drop(scenario_id)
        return [failure for visit in others.values() for failure in visit.end(execution, failed=True).failures]

    def _step(self, request: ExecuteRequest, execution: Execution) -> Verdict:
        if (visit := self._open.get(request.scenario.id)) is None:
            return NO_STATE
        definition = self._definitions[request.definition_id]
        if not definition.agrees(request.step):
            # Unescaped, so that the coordinator knows a secret among them.
            values = ", ".join(f"`{argument.group.value}`" for argument in request.step.arguments)
            reason = f"behave does not split the step into the values {values} under {definition.matcher.pattern!r}"
            return Verdict(failures=[Failure(f"{reason}, so it was not run")])
        return visit.step(execution, request.step, definition.matcher)

    def _end(self, request: ExecuteRequest, execution: Execution) -> Verdict:
        visit, failed = self._open.get(request.scenario.id), request.scenario.failed
        if visit is not None:
            return visit.end(execution, failed=failed)
        # An after-hook may assert, so a scenario that may have been evicted must not pass without it.
        if self._has_evicted and not failed:
            return Verdict(OUTCOME_STATE_LOST, _EVICTED)
        # There is no state if an earlier team's before-hook failed or skipped the scenario.
        return Verdict()

    def _end_run(self, run_id: str, execution: Execution) -> Verdict:
        run = self._runs.remove(run_id)
        failures = run.end(execution) if run else []
        # A copy that was kept after its run may be used by others.
        if self._suite.ends_with_run() and not self._runs.all():
            failures += self._suite.end_for(execution)
        return Verdict(failures=failures)
