"""The context variables that a team's code runs with."""

import contextvars
import decimal
import threading
from collections.abc import Callable
from typing import TypeVar

from stepmesh._host import output
from stepmesh._host.execution import Execution

T = TypeVar("T")


class Variables:
    """Keeps what one handler sets for the next, on whichever thread that runs."""

    def __init__(self, context: contextvars.Context) -> None:
        self._context = context
        self._entered = threading.Lock()

    def copy(self) -> "Variables":
        context = self._context.copy()
        # Code changes decimal's settings in place, so a copy needs its own.
        context.run(lambda: decimal.setcontext(decimal.getcontext().copy()))
        return Variables(context)

    def run(self, action: Callable[[], T]) -> T:
        if not self._entered.acquire(blocking=False):
            # A handler that was abandoned is still inside, and a context has room for one.
            return self.copy().run(action)
        try:
            return self._context.run(action)
        finally:
            self._entered.release()

    def run_for(self, execution: Execution, action: Callable[[], T]) -> T:
        """Gives what the action prints and traces to the execution."""

        def routed() -> T:
            token = output.sink.set(execution._evidence.write)
            try:
                with execution._span.as_current():
                    return action()
            finally:
                output.sink.reset(token)

        return self.run(routed)
