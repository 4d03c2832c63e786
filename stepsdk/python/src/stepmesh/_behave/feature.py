"""A feature in one run: behave's model of it, and the layers of the context that its scenarios share."""

import copy
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from behave import model
from behave.capture import ManyCaptured
from behave.model_type import Status
from behave.parser import Parser

from stepmesh._behave import demands, reading
from stepmesh._behave.own_suite import OwnSuite
from stepmesh._behave.runner import Runner
from stepmesh._behave.suite import Suite
from stepmesh._host.execution import Execution
from stepmesh._host.failures import Failure
from stepmesh._host.variables import Variables
from stepmesh.step.v1 import service_pb2 as pb


class Scope:
    """A feature or a rule whose before-hooks have been called."""

    def __init__(self, statement: Any, runner: Runner, variables: Variables, tags: Sequence[str]) -> None:
        """`tags` are those that the tag hooks are called for."""
        self.statement, self.runner, self.variables = statement, runner, variables
        self._tags = tags
        self.failures: list[Failure] = []
        self._lines = demands.lines_of(statement)
        self._has_hooks = False

    def enter(self, execution: Execution) -> None:
        self.variables.run_for(execution, partial(self._enter, execution))

    def _enter(self, execution: Execution) -> None:
        self.runner.enter(execution)
        self.runner.push(self.statement)
        self._has_hooks = not self.statement.should_skip
        if self._has_hooks:
            self.runner.run_before_hooks(self.statement, self._tags)
        self._check_scenarios()
        self.failures = self.runner.take_failures()
        self.runner.leave()

    def _check_scenarios(self) -> None:
        if fault := demands.fault_in_scenarios(self.statement, self._lines):
            self.runner.fail(fault)

    def has_clean_up(self) -> bool:
        hooks = self.runner.hooks
        has_hook = f"after_{self.statement.type}" in hooks or ("after_tag" in hooks and self._tags)
        return bool(has_hook or vars(self.runner.context)["_stack"][0]["@cleanups"])

    def leave(self, execution: Execution | None) -> list[Failure]:
        """There is no execution when the process stops."""
        if execution is None:
            return self.variables.run(self._leave)
        self.variables.run(partial(self.runner.enter, execution))
        return self.variables.run_for(execution, self._leave)

    def _leave(self) -> list[Failure]:
        for scenario in self.statement.walk_scenarios():
            if scenario.status == Status.untested:
                # behave skips those that were not selected.
                scenario.set_status(Status.skipped)
        self.statement.clear_status()
        self.runner.context._root["failed"] = self.statement.status.has_failed()
        if self._has_hooks:
            self.runner.run_after_hooks(self.statement, self._tags)
        self.runner.pop()
        if not self.failures:
            self._check_scenarios()
        return self.runner.take_failures()

    @cached_property
    def scenarios(self) -> dict[int, Any]:
        """Its own, by line, as its hooks have left them."""
        scenarios: dict[int, Any] = {}
        for item in self.statement.run_items:
            if isinstance(item, model.ScenarioOutline):
                scenarios |= {row.line: row for row in item.scenarios}
            elif isinstance(item, model.Scenario):
                scenarios[item.line] = item
        return scenarios


class Attendance:
    """Tells when the last of a feature's or a rule's scenarios has ended."""

    def __init__(self) -> None:
        self._open: set[str] = set()
        self._ended: set[int] = set()
        self._expected = 0

    def join(self, described: pb.Scenario, expected: int) -> None:
        self._open.add(described.id)
        self._expected = max(self._expected, expected)

    def leave(self, described: pb.Scenario, *, for_good: bool) -> None:
        self._open.discard(described.id)
        if for_good:
            self._ended.add(described.ordinal)

    def is_over(self) -> bool:
        return not self._open and 0 < self._expected <= len(self._ended)

    def is_idle(self) -> bool:
        return not self._open


@dataclass(frozen=True)
class Source:
    """A feature's text, as behave reads it."""

    uri: str
    text: str
    filename: str
    # By line. No hook ever gets these.
    scenarios: dict[int, Any]
    # By line: why the project's configuration leaves a scenario out.
    left_out: dict[int, str]

    @classmethod
    def read(cls, uri: str, text: str, own_suite: OwnSuite) -> "Source":
        filename = own_suite.path_of(uri, text)
        feature = reading.parse(text, filename)
        scenarios = {scenario.line: scenario for scenario in feature.walk_scenarios()} if feature else {}
        return cls(uri, text, filename, scenarios, own_suite.left_out(uri, text))

    def has(self, described: pb.Scenario) -> bool:
        """Says whether behave finds the scenario and its steps where the coordinator does."""
        scenario = self.scenarios.get(described.line)
        if scenario is None:
            return False
        return {step.line for step in described.written_steps} <= {0, *(step.line for step in scenario.all_steps)}


class Feature:
    def __init__(self, statement: Any, suite: Suite) -> None:
        self._statement, self._suite = statement, suite
        self._tags: Sequence[str] = statement.tags if statement else ()
        # Held while hooks run, so that no scenario begins before they have returned.
        self._lock = threading.Lock()
        # By line, and 0 for the feature itself. A rule comes after its feature.
        self._scopes: dict[int, Scope] = {}
        # By line: a scenario as it was before its first attempt.
        self._unused: dict[int, Any] = {}

    @classmethod
    def around(cls, described: pb.Scenario, suite: Suite) -> "Feature":
        """Makes a feature of one scenario, for when there is no text that behave can read."""
        language = described.feature.language or suite.config.lang
        scenario = lone_scenario(described)
        # Any of the tags may be the feature's. The tag hooks are called for the scenario alone.
        name = described.feature.name or described.uri
        feature = model.Feature(described.uri, 1, "Feature", name, list(scenario.tags), language=language)
        feature.parser = Parser(language=language)
        feature.add_scenario(scenario)
        made = cls(feature, suite)
        made._tags = ()
        return made

    def enter(self, execution: Execution, rule_line: int) -> Scope:
        """Calls the before-hooks that have not been called. Returns the innermost scope, or the one that has failed."""
        with self._lock:
            if 0 not in self._scopes:
                runner = self._suite.new_runner(execution.params)
                runner.feature = self._statement
                self._add(0, Scope(self._statement, runner, self._suite.new_variables(), self._tags), execution)
            feature = self._scopes[0]
            rule = next((rule for rule in self._statement.iter_rules() if rule.line == rule_line), None)
            if rule is None or feature.failures or feature.runner.aborted:
                return feature
            if rule_line not in self._scopes:
                self._add(
                    rule_line, Scope(rule, feature.runner.child(), feature.variables.copy(), rule.tags), execution
                )
            return self._scopes[rule_line]

    def _add(self, line: int, scope: Scope, execution: Execution) -> None:
        self._scopes[line] = scope
        scope.enter(execution)

    def take(self, scope: Scope, line: int) -> Any:
        """Returns the model for an attempt, or None if a hook has removed it. Later attempts get copies."""
        with self._lock:
            if line in self._unused:
                return _copy(self._unused[line])
            scenario = scope.scenarios.get(line)
            if scenario is not None:
                self._unused[line] = _copy(scenario)
            return scenario

    def has_clean_up(self) -> bool:
        return any(scope.has_clean_up() for scope in list(self._scopes.values()))

    def leave_rule(self, execution: Execution, line: int) -> list[Failure]:
        with self._lock:
            return self._leave(line, execution) if line in self._scopes else []

    def leave(self, execution: Execution | None) -> list[Failure]:
        with self._lock:
            return [failure for line in reversed(list(self._scopes)) for failure in self._leave(line, execution)]

    def _leave(self, line: int, execution: Execution | None) -> list[Failure]:
        failures = self._scopes[line].leave(execution)
        del self._scopes[line]
        return failures


def lone_scenario(described: pb.Scenario) -> Any:
    tags = [model.Tag(tag.removeprefix("@"), described.line) for tag in described.tags]
    return model.Scenario(described.uri, described.line, "Scenario", described.name, tags)


def _copy(scenario: Any) -> Any:
    twin = copy.copy(scenario)
    twin.tags = list(scenario.tags)
    twin.steps = copy.deepcopy(scenario.steps)
    twin._background_steps = copy.deepcopy(scenario.background_steps)
    twin._captured = ManyCaptured()
    return twin
