"""Ties the steps that the coordinator sends to those of behave's model of the scenario."""

from collections.abc import Mapping
from typing import Any

from behave.parser import Parser

from stepmesh._behave import demands, reading
from stepmesh._behave.patterns import Definition
from stepmesh._behave.runner import Runner
from stepmesh.step.v1 import service_pb2 as pb


class Steps:
    def __init__(self, scenario: Any, unchanged: Any, runner: Runner) -> None:
        self._scenario, self._runner = scenario, runner
        # All but the last two are by line.
        self._unchanged = {step.line: step for step in unchanged.all_steps}
        self._written: dict[int, str] = {}
        self._tried: dict[int, reading.OwnStep] = {}
        self._placeholders: list[Any] = []
        self._lines = list(self._unchanged)

    def arrange(self, described: pb.Scenario, definitions: Mapping[str, Definition]) -> str | None:
        """Leaves the scenario with only the team's steps. Returns why it cannot run, if it cannot."""
        if fault := self.fault():
            return fault
        own = {step.line: step for step in self._scenario.all_steps}
        steps = []
        for written in described.written_steps or [pb.WrittenStep(text=text) for text in described.team_steps]:
            # Stepmesh writes a model's values with Gherkin's escapes.
            if written.line in own and not described.feature.generated:
                self._written[written.line] = written.text
                steps.append(own.pop(written.line))
            else:
                steps.append(reading.placeholder(self._scenario, written.text, written.keyword_type))
                self._placeholders.append(steps[-1])
            if definition := definitions.get(written.definition_id):
                self._runner.chosen[id(steps[-1])] = definition.matcher
        if any(reading.content(step) != reading.content(self._unchanged[line]) for line, step in own.items()):
            return demands.OTHERS_CHANGED
        if own or self._placeholders:
            self._scenario.steps, self._scenario._background_steps = steps, []
            self._lines = [step.line for step in steps]
        return None

    def fault(self) -> str | None:
        if [step.line for step in self._scenario.all_steps] != self._lines:
            return demands.STEPS_CHANGED
        return None

    def prepare(self, sent: pb.Step, matcher: Any) -> Any:
        """Returns the step to run."""
        if fault := self.fault():
            raise reading.MisreadError(fault)
        step = self._own(sent, matcher) if sent.line in self._written else self._placeholder(sent, matcher)
        if Parser.STRIP_STEPS_WITH_TRAILING_COLON and sent.text.endswith(":") and not matcher.match(step.name):
            raise reading.MisreadError(
                f"behave reads the step as {step.name!r}, which is not {matcher.pattern!r}. "
                "It strips a colon only before a table or a doc string"
            )
        self._runner.chosen[id(step)] = matcher
        return step

    def _own(self, sent: pb.Step, matcher: Any) -> Any:
        if sent.line not in self._tried:
            step = next(step for step in self._scenario.all_steps if step.line == sent.line)
            self._tried[sent.line] = reading.OwnStep(step, self._unchanged[sent.line], self._written[sent.line])
        own = self._tried[sent.line]
        own.fill(sent)
        if own.step.name != sent.text:
            match = self._runner.project.registry.find_match(own.step)
            if match is None or match.func is not matcher.func or not matcher.match(own.step.name):
                raise reading.MisreadError(
                    f"behave reads the step as {own.step.name!r}, which is not {matcher.pattern!r}"
                )
        return own.step

    def _placeholder(self, sent: pb.Step, matcher: Any) -> Any:
        """A try of `within` takes the place of the one that failed."""
        step = next((step for step in self._placeholders if not step.status.is_passed()), None)
        if step is None:
            step = reading.placeholder(self._scenario, sent.text, sent.keyword_type)
            self._placeholders.append(step)
        if step.step_type == "step":
            step.keyword, step.step_type = matcher.step_type.title(), matcher.step_type
        reading.take_as_sent(step, sent)
        return step
