"""Takes each request to the scenario that it belongs to."""

import threading
from collections import OrderedDict
from functools import partial
from typing import NamedTuple

from stepmesh._behave.manifest import BEGIN, END, Published
from stepmesh._behave.project import FRAMEWORK, Project
from stepmesh._behave.scenario import Scenario
from stepmesh._behave.suite import Suite
from stepmesh._host import output
from stepmesh._host.execution import Execution
from stepmesh._host.executor import Executor, Verdict
from stepmesh._host.failures import Failure
from stepmesh._host.progress import Progress
from stepmesh._host.threads import Threads
from stepmesh._host.variables import Variables
from stepmesh.step.v1.result_pb2 import OUTCOME_STATE_LOST, Result
from stepmesh.step.v1.service_pb2 import ExecuteRequest

# Bounds the state kept for scenarios whose end never comes. The oldest is dropped first.
_MAX_OPEN = 100_000
_EVICTED = (
    "this process has dropped scenarios' state at its limit, and does not have this one's, "
    "so the after-hooks were not run"
)


class _Open(NamedTuple):
    scenario: Scenario
    variables: Variables


class BehaveTeam:
    def __init__(self, project: Project, published: Published, threads: Threads) -> None:
        self.manifest = published.manifest
        self._project, self._definitions, self._threads = project, published.definitions, threads
        self._suite = Suite(project, threads)
        self._executor = Executor(threads, FRAMEWORK)
        self._lock = threading.Lock()
        # A scenario is None until the suite has begun.
        self._open: OrderedDict[str, _Open | None] = OrderedDict()
        self._has_evicted = False

    def holds(self, scenario_id: str) -> bool:
        return scenario_id in self._open

    def is_open(self) -> bool:
        return bool(self._open)

    def execute(self, request: ExecuteRequest, progress: Progress) -> Result:
        run = partial(self._executor.run, request, progress)
        if request.definition_id == BEGIN:
            self._keep(request.scenario.id)
            return run("behave's before-hooks", partial(self._begin, request))
        if request.definition_id != END:
            return run(self._definitions[request.definition_id].matcher.pattern, partial(self._step, request))
        try:
            return run("behave's after-hooks", partial(self._end, request))
        finally:
            with self._lock:
                self._drop(request.scenario.id)

    def close(self) -> None:
        """Runs after_all. The main thread calls it once the team is no longer served."""
        for failure in self._suite.end():
            output.say("\n  ".join([f"warning: {failure.message}", *failure.stack]))

    def _keep(self, scenario_id: str) -> None:
        with self._lock:
            self._open[scenario_id] = None
            self._threads.keep(scenario_id)
            if len(self._open) > _MAX_OPEN:
                self._has_evicted = True
                self._drop(next(iter(self._open)))

    def _drop(self, scenario_id: str) -> None:
        self._open.pop(scenario_id, None)
        self._threads.drop(scenario_id)

    def _begin(self, request: ExecuteRequest, execution: Execution) -> Verdict:
        if failures := self._suite.begin(execution):
            return Verdict(failures=failures)
        described = request.scenario
        heading = self._project.heading(described.uri, [tag.removeprefix("@") for tag in described.tags])
        scenario = Scenario(self._suite.new_runner(execution.params), described, heading)
        variables = self._suite.new_variables()
        with self._lock:
            # The scenario may have ended while before_all overran its time.
            execution.sleep(0)
            self._open[described.id] = _Open(scenario, variables)
        return variables.run_for(execution, partial(scenario.begin, execution))

    def _step(self, request: ExecuteRequest, execution: Execution) -> Verdict:
        if (kept := self._open.get(request.scenario.id)) is None:
            return Verdict(
                OUTCOME_STATE_LOST, "this process does not have the scenario's state, so the step was not run"
            )
        return kept.variables.run_for(execution, partial(self._run_step, kept.scenario, request, execution))

    def _run_step(self, scenario: Scenario, request: ExecuteRequest, execution: Execution) -> Verdict:
        definition = self._definitions[request.definition_id]
        if not definition.agrees(request.step):
            # Unescaped, so that the coordinator knows a secret among them.
            values = ", ".join(f"`{argument.group.value}`" for argument in request.step.arguments)
            reason = f"behave does not split the step into the values {values} under {definition.matcher.pattern!r}"
            return Verdict(failures=[Failure(f"{reason}, so it was not run")])
        return scenario.step(execution, request.step, definition.matcher)

    def _end(self, request: ExecuteRequest, execution: Execution) -> Verdict:
        kept, failed = self._open.get(request.scenario.id), request.scenario.failed
        if kept is not None:
            return kept.variables.run_for(execution, partial(kept.scenario.end, execution, failed=failed))
        # An after-hook may assert, so a scenario that may have been evicted must not pass without it.
        if self._has_evicted and not failed:
            return Verdict(OUTCOME_STATE_LOST, _EVICTED)
        # There is no state if an earlier team's before-hook failed or skipped the scenario.
        return Verdict()
