"""One scenario's state, with its hooks and steps in behave's order."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from behave import model
from behave.matchers import StepParseError
from behave.model_type import Status

from stepmesh._behave import demands, reading
from stepmesh._behave.capture import Capture
from stepmesh._behave.own_suite import has_placeholder, written_tags
from stepmesh._behave.patterns import Definition
from stepmesh._behave.project import FRAMEWORK
from stepmesh._behave.runner import Runner
from stepmesh._behave.sharing import Sharing
from stepmesh._behave.steps import Steps
from stepmesh._host.execution import Execution
from stepmesh._host.executor import Verdict
from stepmesh._host.failures import Failure, describe
from stepmesh.step.v1 import result_pb2 as pb
from stepmesh.step.v1 import service_pb2

_SUB_STEP_TRACEBACK = re.compile(r"\nSubstep info: .*", re.DOTALL)


class Scenario:
    def __init__(self, runner: Runner, statement: Any, unchanged: Any, shared: Sequence[str]) -> None:
        """`unchanged` is the statement as no hook has seen it."""
        self.statement, self.runner = statement, runner
        self._unchanged = unchanged
        self._steps = Steps(statement, unchanged, runner)
        self._sharing = Sharing(shared, runner.context)
        self._has_hooks = self._has_begun = False
        # The steps whose latest try has failed, by id.
        self._failed: dict[int, Any] = {}
        runner.capture_controller = Capture(runner.config, runner.project.captures)

    def begin(
        self, execution: Execution, described: service_pb2.Scenario, definitions: Mapping[str, Definition]
    ) -> Verdict:
        runner, scenario = self.runner, self.statement
        if runner.project.own_suite.selects(self._unchanged) and not scenario.should_run(runner.config):
            # A hook has changed its tags, or the tags and names that the configuration selects.
            scenario.skip(scenario.skip_reason)
        # A composite step brings tags that the feature does not have.
        written = written_tags(self._unchanged)
        names = (tag.removeprefix("@") for tag in described.tags if not has_placeholder(tag))
        brought = [name for name in names if name not in written]
        scenario.tags = [*scenario.tags, *(model.Tag(name, scenario.line) for name in brought)]
        runner.enter(execution)
        runner.context._root["active_outline"] = scenario._row
        runner.push(scenario)
        if scenario.should_skip:
            return self._verdict()
        if fault := demands.fault_in_running(scenario, runner.config) or self._steps.arrange(described, definitions):
            return Verdict(failures=[Failure(fault)])
        return self._with_sharing(execution, self._begin)

    def _begin(self) -> Verdict:
        self._has_hooks = True
        self.runner.run_before_hooks(self.statement, self.statement.tags)
        if not self.statement.should_skip and (fault := self._steps.fault()):
            self.runner.fail(fault)
        verdict = self._verdict()
        self._has_begun = not verdict.failures
        return verdict

    def step(self, execution: Execution, sent: service_pb2.Step, matcher: Any) -> Verdict:
        self.runner.enter(execution)
        if self.statement.should_skip:
            # Another scenario has skipped the whole feature.
            return self._verdict()
        try:
            step = self._steps.prepare(sent, matcher)
        except reading.MisreadError as error:
            return Verdict(failures=[Failure(f"{error}, so the step was not run")])
        verdict = self._with_sharing(execution, lambda: self._run(step))
        if not verdict.failures:
            return verdict
        return replace(verdict, failures=[*verdict.failures, *map(Failure, demands.after_failure(self.statement))])

    def _run(self, step: Any) -> Verdict:
        self.runner.run_step(step)
        self.statement.clear_status()
        self._failed.pop(id(step), None)
        if step.has_failed():
            self._failed[id(step)] = step
        if step.status in (Status.pending, Status.pending_warn):
            return Verdict(pb.OUTCOME_PENDING, str(step.exception or ""), self.runner.take_failures())
        # after_step may have turned a failure into a pass.
        if step.exception is not None and not step.status.is_passed():
            return Verdict(failures=[self._failure(step.exception), *self.runner.take_failures()])
        verdict = self._verdict(skipped=step.status == Status.skipped)
        if step.status.has_failed() and not verdict.failures:
            return Verdict(failures=[Failure(f"a hook set the step's status to {step.status.name}")])
        return verdict

    def end(self, execution: Execution, *, failed: bool) -> Verdict:
        self.runner.enter(execution)
        scenario = self.statement
        for step in scenario.all_steps:
            # A person has continued the scenario with another step in the place of one that failed.
            replaced = not failed and id(step) in self._failed
            if step.status == Status.untested or replaced:
                step.status = Status.skipped
        scenario.clear_status()
        if not failed and self._has_begun and not scenario.should_skip:
            self._check_passed()
        if failed and not scenario.status.has_failed():
            scenario.set_status(Status.failed)
        self.runner.context._root["failed"] = failed
        verdict = self._with_sharing(execution, self._run_after_hooks) if self._has_hooks else Verdict()
        self.runner.pop()
        scenario.captured.add_captured(self.runner.captured)
        failures = [*verdict.failures, *self.runner.take_failures()]
        if failures and not failed:
            scenario.set_status(Status.hook_error)
        return Verdict(failures=failures)

    def _check_passed(self) -> None:
        """Finds what the last step, or a hook around it, has asked for."""
        if fault := self._steps.fault():
            self.runner.fail(fault)
        elif self.statement.status.has_failed():
            self.runner.fail("the team's code marked the scenario as failed")

    def _run_after_hooks(self) -> Verdict:
        steps = [step for step in self.statement.all_steps if not step.has_failed()]
        self.runner.run_after_hooks(self.statement, self.statement.tags)
        if any(step.has_failed() for step in steps):
            self.runner.fail("a hook marked a step as failed")
        return Verdict(failures=self.runner.take_failures())

    def _with_sharing(self, execution: Execution, action: Callable[[], Verdict]) -> Verdict:
        self._sharing.receive(execution.session)
        verdict = action()
        return replace(verdict, failures=[*verdict.failures, *map(Failure, self._sharing.send(execution.session))])

    def _verdict(self, *, skipped: bool = False) -> Verdict:
        failures = self.runner.take_failures()
        if self.runner.aborted:
            failures.append(Failure("the team's code called context.abort"))
        if skipped or self.statement.should_skip:
            return Verdict(pb.OUTCOME_SKIPPED, str(self.statement.skip_reason or ""), failures)
        return Verdict(failures=failures)

    def _failure(self, error: BaseException) -> Failure:
        """Starts at the line that failed, also inside a type converter or a step of execute_steps."""
        failure = _describe(error)
        if " SUB-STEP: " not in failure.message:
            return failure
        inner = [_describe(step.exception) for step in reversed(self.runner.nested) if step.exception is not None]
        if not inner:
            return failure
        # Each step that failed inside another is named by the one around it.
        depth = failure.message.count(" SUB-STEP: ")
        chain = [*inner[:depth], failure]
        message = "\n".join(_SUB_STEP_TRACEBACK.sub("", each.message) for each in chain)
        return replace(chain[0], message=message, stack=tuple(line for each in chain for line in each.stack))


def _describe(error: BaseException) -> Failure:
    return describe(error.__cause__ or error if isinstance(error, StepParseError) else error, FRAMEWORK)
