"""A behave runner for one context, which keeps the errors of hooks instead of printing them."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from behave.model import Step
from behave.runner import Context, ModelRunner

from stepmesh._behave.project import FRAMEWORK, Project
from stepmesh._host.execution import Execution
from stepmesh._host.failures import Failure, describe

_running: ContextVar[Execution | None] = ContextVar("stepmesh_running", default=None)


class _Context(Context):  # type: ignore[misc]
    @property
    def stepmesh(self) -> Any:
        """A handler that overruns its time keeps its own execution. A thread that it starts sees the latest."""
        return _running.get() or self.__getattr__("stepmesh")


class Runner(ModelRunner):  # type: ignore[misc]
    def __init__(self, project: Project, config: Any) -> None:
        # behave asks the step registry for matches, and gives attachments to the formatters.
        super().__init__(config, step_registry=self)
        self.formatters = [self]
        self.hooks = project.hooks
        self.context = _Context(self)
        self._registry = project.registry
        self._failures: list[Failure] = []
        self._chosen: tuple[Any, Any] = (None, None)
        self.nested: list[Any] = []

    def enter(self, execution: Execution) -> None:
        self.context._root["stepmesh"] = execution
        _running.set(execution)

    def leave(self) -> None:
        del self.context._root["stepmesh"]
        _running.set(None)

    def take_failures(self) -> list[Failure]:
        failures, self._failures = self._failures, []
        return failures

    def attempt(self, name: str, action: Callable[[], object]) -> bool:
        try:
            action()
        except BaseException as error:
            failure = describe(error, FRAMEWORK)
            self._failures.append(replace(failure, message=f"{name}: {failure.message}"))
            return False
        return True

    def run_hook(self, hook_name: str, *args: Any) -> bool:
        if hook_name not in self.hooks:
            return True
        with self.context.use_with_user_mode():
            passed = self.attempt(hook_name, lambda: self.hooks[hook_name](self.context, *args))
        if not passed and args and isinstance(args[0], Step):
            args[0].hook_failed = True
        return passed

    def leave_layer(self) -> None:
        self.attempt("a clean-up", self.context._pop)

    def run_step(self, step: Any, matcher: Any) -> None:
        """Runs a step with the definition that the coordinator chose. Those of execute_steps are behave's to match."""
        self._chosen, self.nested = (step, matcher), []
        step.run(self, quiet=True, capture=False)

    def find_match(self, step: Any) -> Any:
        chosen, matcher = self._chosen
        if step is chosen:
            return matcher.match(step.name)
        self.nested.append(step)
        return self._registry.find_match(step)

    def embedding(self, media_type: str, data: str | bytes) -> None:
        self.context.stepmesh.attach("", media_type, data)
