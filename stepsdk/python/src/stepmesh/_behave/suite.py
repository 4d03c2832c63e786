"""What all scenarios share: the context and the context variables that before_all leaves."""

import contextvars
import threading
from collections.abc import Mapping
from functools import partial

from stepmesh._behave import capture, django
from stepmesh._behave.project import Project
from stepmesh._behave.runner import Runner
from stepmesh._host import output
from stepmesh._host.execution import Execution
from stepmesh._host.failures import Failure
from stepmesh._host.threads import Threads
from stepmesh._host.variables import Variables


class Suite:
    def __init__(self, project: Project, threads: Threads, *, one_run: bool) -> None:
        self.one_run = one_run
        self._project, self._threads = project, threads
        self.config, self.own_suite = project.config, project.own_suite
        self._lock = threading.Lock()
        self._runner: Runner | None = None
        self._loaded = self._variables = Variables(contextvars.copy_context())

    def begin(self, execution: Execution) -> list[Failure]:
        """Runs before_all, on the main thread, unless it has passed before."""
        failures: list[Failure] = []
        with self._lock:
            if self._runner is None:
                self._variables, set_up = self._loaded.copy(), partial(self._set_up, execution)
                self._threads.on_main(lambda: failures.extend(self._variables.run_for(execution, set_up)))
        return failures

    def ends_with_run(self) -> bool:
        """Says that it has something to clean up when the run ends."""
        runner = self._runner
        if runner is None or not self.one_run:
            return False
        return "after_all" in runner.hooks or bool(runner.context._root["@cleanups"])

    def end_for(self, execution: Execution) -> list[Failure]:
        """Runs after_all, on the main thread. A later scenario would begin the suite again."""
        failures: list[Failure] = []
        with self._lock:
            runner, self._runner = self._runner, None
            if runner:
                tear_down = partial(_tear_down, runner)
                self._threads.on_main(lambda: failures.extend(self._variables.run_for(execution, tear_down)))
        return failures

    def end(self) -> list[Failure]:
        """Is for the main thread, when the process stops."""
        runner, self._runner = self._runner, None
        return self._variables.run(partial(_tear_down, runner)) if runner else []

    def new_variables(self) -> Variables:
        return self._variables.copy()

    def new_runner(self, params: Mapping[str, str]) -> Runner:
        """Returns a runner whose context starts as a copy of the suite's, with the parameters over its user data."""
        assert self._runner
        return self._runner.child(params)

    def _set_up(self, execution: Execution) -> list[Failure]:
        config = self._project.config
        runner = Runner(self._project, config)
        runner.enter(execution)
        if not runner.run_hook("before_all"):
            return _tear_down(runner)
        if runner.aborted:
            return [Failure("before_all called context.abort"), *_tear_down(runner)]
        if not self._project.is_django and (fault := django.fault_if_set_up_late()):
            return [Failure(fault), *_tear_down(runner)]
        output.route_logging(config.logging_level, config.logging_format)
        capture.tee()
        runner.leave()
        self._runner = runner
        return []


def _tear_down(runner: Runner) -> list[Failure]:
    runner.run_hook("after_all")
    runner.attempt("a clean-up", runner.context._do_remaining_cleanups)
    return runner.take_failures()
