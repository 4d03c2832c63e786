"""One scenario's state, with its hooks and steps in behave's order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from behave import model
from behave.matchers import StepParseError
from behave.model_type import Status
from behave.parser import Parser

from stepmesh._behave.manifest import KEYWORDS
from stepmesh._behave.project import FRAMEWORK, Heading
from stepmesh._behave.runner import Runner
from stepmesh._host.execution import Execution
from stepmesh._host.executor import Verdict
from stepmesh._host.failures import Failure, describe
from stepmesh.step.v1 import result_pb2 as pb
from stepmesh.step.v1 import service_pb2

_SUB_STEP_TRACEBACK = re.compile(r"\nSubstep info: .*", re.DOTALL)


class Scenario:
    """Scenarios of one feature run at once, on any instance and days apart. So each has a feature to itself."""

    def __init__(self, runner: Runner, described: service_pb2.Scenario, heading: Heading | None) -> None:
        self._runner, self._context = runner, runner.context
        uri, line = described.uri, described.line
        tags = [model.Tag(tag.removeprefix("@"), line) for tag in described.tags]
        inherited = len(heading.tags) if heading else 0
        self._feature_tags, own_tags = tags[:inherited], tags[inherited:]
        # Of a file that the project does not have, any tag may be the feature's.
        heading = heading or Heading(uri, tuple(tags), runner.config.lang)
        self._feature = model.Feature(uri, 1, "Feature", heading.name, list(heading.tags), language=heading.language)
        self._feature.parser = Parser(language=heading.language)
        steps = [model.Step(uri, line, "*", "step", text) for text in described.team_steps]
        self._scenario = model.Scenario(uri, line, "Scenario", described.name, own_tags, steps)
        self._feature.add_scenario(self._scenario)
        self._passed = 0
        # The statements whose before-hooks have been called, with the tags that they were called for.
        self._entered: list[tuple[Any, Sequence[str]]] = []

    def begin(self, execution: Execution) -> Verdict:
        self._runner.enter(execution)
        self._runner.feature = self._feature
        if self._enter(self._feature, self._feature_tags) and not self._scenario.should_skip:
            self._enter(self._scenario, self._scenario.tags)
        return self._verdict()

    def step(self, execution: Execution, sent: service_pb2.Step, matcher: Any) -> Verdict:
        self._runner.enter(execution)
        step = self._model_of(sent, matcher)
        # A try of `within` takes the place of the one that failed.
        self._scenario.steps[self._passed : self._passed + 1] = [step]
        self._runner.run_step(step, matcher)
        self._scenario.clear_status()
        if step.status in (Status.pending, Status.pending_warn):
            return Verdict(pb.OUTCOME_PENDING, str(step.exception or ""), self._runner.take_failures())
        if step.status == Status.passed:
            self._passed += 1
        if step.exception is not None:
            return Verdict(failures=[self._failure(step.exception), *self._runner.take_failures()])
        if step.status.has_failed() and not step.hook_failed:
            return Verdict(failures=[Failure(f"a hook set the step's status to {step.status.name}")])
        return self._verdict(skipped=step.status == Status.skipped)

    def end(self, execution: Execution, *, failed: bool) -> Verdict:
        self._runner.enter(execution)
        for step in self._scenario.steps:
            if step.status == Status.untested:
                step.status = Status.skipped
        self._scenario.clear_status()
        if failed and not self._scenario.status.has_failed():
            self._scenario.set_status(Status.failed)
        self._context._root["failed"] = failed
        while self._entered:
            statement, tags = self._entered.pop()
            self._runner.run_hook(f"after_{statement.type}", statement)
            self._runner.run_hook_tags("after_tag", tags)
            self._runner.leave_layer()
        return Verdict(failures=self._runner.take_failures())

    def _enter(self, statement: Any, tags: Sequence[str]) -> bool:
        self._context._push(layer=statement.type)
        self._entered.append((statement, tags))
        setattr(self._context, statement.type, statement)
        self._context.tags = set(statement.effective_tags)
        tags_passed = self._runner.run_hook_tags("before_tag", tags)
        passed = self._runner.run_hook(f"before_{statement.type}", statement) and tags_passed
        statement.hook_failed = not passed
        return bool(passed)

    def _verdict(self, *, skipped: bool = False) -> Verdict:
        failures = self._runner.take_failures()
        if self._runner.aborted:
            failures.append(Failure("the team's code called context.abort"))
        if skipped or self._scenario.should_skip:
            return Verdict(pb.OUTCOME_SKIPPED, str(self._scenario.skip_reason or ""), failures)
        return Verdict(failures=failures)

    def _model_of(self, sent: service_pb2.Step, matcher: Any) -> Any:
        kind = next((name for name, keyword in KEYWORDS.items() if keyword == sent.keyword_type), matcher.step_type)
        step = model.Step(self._scenario.filename, self._scenario.line, kind.title(), kind, sent.text)
        if sent.HasField("doc_string"):
            step.text = model.Text(sent.doc_string.content, sent.doc_string.media_type or "text/plain")
        if rows := [list(row.cells) for row in sent.table.rows]:
            step.table = model.Table(rows[0], rows=rows[1:])
        return step

    def _failure(self, error: BaseException) -> Failure:
        """Starts at the line that failed, also inside a type converter or a step of execute_steps."""
        failure = _describe(error)
        if " SUB-STEP: " not in failure.message:
            return failure
        inner = [_describe(step.exception) for step in reversed(self._runner.nested) if step.exception is not None]
        if not inner:
            return failure
        # Each step that failed inside another is named by the one around it.
        depth = failure.message.count(" SUB-STEP: ")
        chain = [*inner[:depth], failure]
        message = "\n".join(_SUB_STEP_TRACEBACK.sub("", each.message) for each in chain)
        return replace(chain[0], message=message, stack=tuple(line for each in chain for line in each.stack))


def _describe(error: BaseException) -> Failure:
    return describe(error.__cause__ or error if isinstance(error, StepParseError) else error, FRAMEWORK)
