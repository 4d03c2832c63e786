"""A behave runner for one context, which keeps the errors of hooks instead of printing them."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

from behave.matchers import Match
from behave.model import Step
from behave.runner import Context, ModelRunner

from stepmesh._behave.project import FRAMEWORK, Project
from stepmesh._host.execution import Execution
from stepmesh._host.failures import Failure, describe

_running: ContextVar[Execution | None] = ContextVar("stepmesh_running", default=None)
_current: ContextVar[Any] = ContextVar("stepmesh_context", default=None)


class _Context(Context):  # type: ignore[misc]
    def __getattribute__(self, name: str) -> Any:
        """behave has one context. So one that a helper has kept from before_feature stands for that of its caller."""
        current = _current.get()
        return object.__getattribute__(self if current is None else current, name)

    @property
    def stepmesh(self) -> Any:
        """A handler that overruns its time keeps its own execution. A thread that it starts sees the latest."""
        return _running.get() or self.__getattr__("stepmesh")


class Runner(ModelRunner):  # type: ignore[misc]
    def __init__(self, project: Project, config: Any, context_type: type = _Context) -> None:
        # behave asks the step registry for matches, and gives attachments to the formatters.
        super().__init__(config, step_registry=self)
        self.formatters = [self]
        self.hooks = {name: partial(self._call_hook, name, hook) for name, hook in project.hooks.items()}
        self.context = context_type(self)
        self.project = project
        self._failures: list[Failure] = []
        # By the id of a step, the definition that the coordinator has chosen for it.
        self.chosen: dict[int, Any] = {}
        self.nested: list[Any] = []

    @property
    def features(self) -> Any:
        raise RuntimeError("under Stepmesh the runner has no list of features. Use before_feature, which gets each")

    @features.setter
    def features(self, features: Any) -> None:
        if features:
            raise RuntimeError("under Stepmesh a hook cannot choose the features. Select them when the run starts")

    def child(self, params: Mapping[str, str] | None = None) -> "Runner":
        """Returns a runner whose context has this one's layers below it, and the parameters over its user data."""
        config = copy.copy(self.config)
        config.userdata = type(config.userdata)({**config.userdata, **(params or {})})
        child = Runner(self.project, config, type(self.context))
        child.feature = self.feature
        parent, context = self.context, child.context
        # The list of clean-ups stays the suite's, for those that a step adds to the layer "testrun".
        context._root.update(parent._root, config=config)
        context._stack[:0] = parent._stack[:-1]
        context._record.update(parent._record)
        context._origin.update(parent._origin)
        # behave keeps an attribute whose name starts with an underscore outside the layers.
        vars(context).update(vars(parent) | vars(context))
        return child

    def enter(self, execution: Execution) -> None:
        _running.set(execution)
        _current.set(self.context)
        self.context._root["stepmesh"] = execution

    def leave(self) -> None:
        del self.context._root["stepmesh"]
        _running.set(None)
        _current.set(None)
        if not isinstance(self.context, _Context):
            # behave-django has given the context a class of its own.
            object.__setattr__(self.context, "__class__", type("Context", (_Context, type(self.context)), {}))

    def fail(self, message: str) -> None:
        self._failures.append(Failure(message))

    def take_failures(self) -> list[Failure]:
        failures, self._failures = self._failures, []
        return failures

    def attempt(self, name: str, action: Callable[[], object]) -> None:
        try:
            action()
        except BaseException as error:
            failure = describe(error, FRAMEWORK)
            self._failures.append(replace(failure, message=f"{name}: {failure.message}"))

    def run_hook(self, hook_name: str, *args: Any) -> bool:
        """Goes through behave's own, which libraries such as behave-django replace."""
        earlier = len(self._failures)
        self.attempt(hook_name, partial(super().run_hook, hook_name, *args))
        passed = len(self._failures) == earlier
        if not passed and args and isinstance(args[0], Step):
            args[0].hook_failed = True
        return passed

    def _call_hook(self, name: str, hook: Callable[..., object], *args: Any) -> None:
        self.attempt(name, partial(hook, *args))

    def push(self, statement: Any) -> None:
        """Gives a feature, a rule or a scenario its layer of the context."""
        self.context._push(layer=statement.type)
        setattr(self.context, statement.type, statement)
        self.context.tags = set(statement.effective_tags if statement.type == "scenario" else statement.tags)

    def run_before_hooks(self, statement: Any, tags: Sequence[str]) -> None:
        tags_passed = self.run_hook_tags("before_tag", tags)
        if not self.run_hook(f"before_{statement.type}", statement) or not tags_passed:
            statement.hook_failed = True
        elif statement.hook_failed:
            self.fail(f"a hook marked the {statement.type} as failed")

    def run_after_hooks(self, statement: Any, tags: Sequence[str]) -> None:
        had_failed = statement.status.has_failed()
        self.run_hook(f"after_{statement.type}", statement)
        self.run_hook_tags("after_tag", tags)
        if not had_failed and not self._failures and (statement.hook_failed or statement.status.has_failed()):
            self.fail(f"a hook marked the {statement.type} as failed")

    def pop(self) -> None:
        self.attempt("a clean-up", self.context._pop)

    def run_step(self, step: Any) -> None:
        self.nested = []
        try:
            step.run(self, quiet=True)
        finally:
            self.stop_capture()

    def find_match(self, step: Any) -> Any:
        """The steps of execute_steps are behave's to match. One whose turn has not come may still have its wait."""
        if matcher := self.chosen.get(id(step)):
            return matcher.match(step.name) or Match(matcher.func)
        self.nested.append(step)
        return self.project.registry.find_match(step)

    def embedding(self, media_type: str, data: str | bytes) -> None:
        self.context.stepmesh.attach("", media_type, data)
