"""One attempt of a scenario in this process, from its feature's before-hooks to its feature's after-hooks."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from stepmesh._behave.feature import Feature, Scope, Source, lone_scenario
from stepmesh._behave.patterns import Definition
from stepmesh._behave.runs import Run
from stepmesh._behave.scenario import Scenario
from stepmesh._behave.suite import Suite
from stepmesh._host.execution import Execution
from stepmesh._host.executor import Verdict
from stepmesh._host.failures import Failure
from stepmesh._host.variables import Variables
from stepmesh.step.v1 import service_pb2 as pb
from stepmesh.step.v1.result_pb2 import OUTCOME_SKIPPED, OUTCOME_STATE_LOST

NO_STATE = Verdict(OUTCOME_STATE_LOST, "this process does not have the scenario's state, so the step was not run")
_UNREAD = "behave cannot read this file as Gherkin does, so the feature's hooks run around each scenario\n"


class Visit:
    def __init__(self, described: pb.Scenario, suite: Suite, run: Run | None, text: str) -> None:
        """There is no run if the coordinator does not send the feature. The scenario then has one to itself."""
        self._described, self._suite, self._run = described, suite, run
        self._source: Source | None = None
        shared = None
        if run:
            self._source, shared = run.join(described, text)
        self._is_shared = shared is not None
        self._feature = shared or Feature.around(described, suite)
        self._begun: tuple[Scenario, Variables, Scope] | None = None

    def begin(self, execution: Execution, definitions: Mapping[str, Definition], shared: Sequence[str]) -> Verdict:
        if verdict := self._verdict_before_hooks():
            return verdict
        if self._run and not self._is_shared:
            execution._evidence.write(_UNREAD)
        line = self._described.line
        scope = self._feature.enter(execution, self._described.rule.line)
        if scope.runner.aborted:
            self._stop_run("the team's code has called context.abort")
            return Verdict(failures=[*scope.failures, Failure("the team's code called context.abort")])
        if scope.failures:
            return Verdict(failures=scope.failures)
        statement = self._feature.take(scope, line)
        if statement is None:
            return Verdict(OUTCOME_SKIPPED, "a hook has removed it from its feature")
        scenario = Scenario(scope.runner.child(), statement, self._unchanged(), shared)
        variables = scope.variables.copy()
        # The scenario may have ended while before_feature overran its time.
        execution.sleep(0)
        self._begun = scenario, variables, scope
        return variables.run_for(execution, partial(scenario.begin, execution, self._described, definitions))

    def _verdict_before_hooks(self) -> Verdict | None:
        if self._run and self._run.stopped:
            return Verdict(failures=[Failure(f"{self._run.stopped} earlier in this run, so the scenario was not run")])
        if self._source and (reason := self._source.left_out.get(self._described.line)):
            return Verdict(OUTCOME_SKIPPED, reason)
        if refusal := self._suite.own_suite.refusal(tag.removeprefix("@") for tag in self._described.tags):
            return Verdict(failures=[Failure(refusal)])
        return None

    def _unchanged(self) -> Any:
        described = self._described
        if self._source and self._is_shared:
            return self._source.scenarios[described.line]
        return lone_scenario(described)

    def step(self, execution: Execution, sent: pb.Step, matcher: Any) -> Verdict:
        if self._begun is None:
            return NO_STATE
        scenario, variables, _ = self._begun
        return variables.run_for(execution, partial(scenario.step, execution, sent, matcher))

    def end(self, execution: Execution, *, failed: bool) -> Verdict:
        failures = self._end_scenario(execution, failed=failed)
        if not self._is_shared:
            failures += self._feature.leave(execution)
        if self._run:
            for failure in self._run.leave(execution, self._described, failed=failed or bool(failures)):
                execution._evidence.write(f"{failure.message}\nThat fails the run when it ends.\n")
        return Verdict(failures=failures)

    def _end_scenario(self, execution: Execution, *, failed: bool) -> list[Failure]:
        if self._begun is None:
            return []
        scenario, variables, scope = self._begun
        failures = list(variables.run_for(execution, partial(scenario.end, execution, failed=failed)).failures)
        # The feature has the model of the first attempt.
        scope.scenarios[self._described.line].set_status(scenario.statement.status)
        if scenario.runner.aborted:
            self._stop_run("the team's code has called context.abort")
            if not failed and not failures:
                failures.append(Failure("the team's code called context.abort"))
        elif scenario.runner.config.stop and (failed or failures) and not self._described.may_retry:
            self._stop_run("a hook has set config.stop, and a scenario has failed")
        return failures

    def _stop_run(self, reason: str) -> None:
        if self._run:
            self._run.stopped = reason
