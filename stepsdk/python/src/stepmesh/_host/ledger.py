"""Lets each execution id run once."""

from __future__ import annotations

import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from stepmesh._host.progress import Progress, Timing
from stepmesh.step.v1.result_pb2 import Result
from stepmesh.step.v1.service_pb2 import REFUSAL_CANCELLED, REFUSAL_FORGOTTEN, Execution, Refusal


@dataclass
class Entry:
    id: str
    ticket: int
    # Set until there is a result.
    running: Running | None = None
    answer: Result | Refusal = REFUSAL_FORGOTTEN
    # Goes with a result.
    timing: Timing = field(default=Timing(0, 0))


@dataclass
class Running:
    progress: Progress
    done: threading.Event = field(default_factory=threading.Event)


class Ledger:
    """Ids cannot be remembered for ever, so a clock ticks at each new one.

    Every request carries a reading of it, the ticket, from before the request was first sent. Forgetting
    an id moves the horizon up to its ticket, so a repeat of that request, with the same ticket, is refused.
    """

    def __init__(self, max_results: int = 100_000, max_bytes: int = 256 << 20, max_spent: int = 100_000) -> None:
        self._max_results, self._max_bytes, self._max_spent = max_results, max_bytes, max_spent
        self._lock = threading.Lock()
        self._entries: dict[str, Entry] = {}
        self.clock = 1
        self._horizon = 0
        self._unanswered = 0
        # The handlers that have not returned. An abandoned one may outlive its entry, and its id may then come again.
        self._handlers: Counter[str] = Counter()
        # The sizes of the results that are kept, and the ids that have none any more; oldest first.
        self._kept: OrderedDict[str, int] = OrderedDict()
        self._kept_bytes = 0
        self._spent: deque[str] = deque()

    def enter(self, execution: Execution, admit: Callable[[], Refusal | None]) -> tuple[Entry, Running | None]:
        """Returns the execution's entry. If it also returns a Running, run the handler and call finish."""
        with self._lock:
            if known := self._entries.get(execution.id):
                return known, None
            entry = Entry(execution.id, execution.ticket)
            if not self._horizon < execution.ticket <= self.clock:
                return entry, None
            refusal = admit()
            if refusal and refusal != REFUSAL_CANCELLED:
                entry.answer = refusal
                return entry, None
            self._entries[entry.id] = entry
            self.clock += 1
            if refusal:
                self._spend(entry, refusal)
            else:
                entry.running = Running(Progress(partial(self._returned, entry.id)))
                self._unanswered += 1
                self._handlers[entry.id] += 1
            return entry, entry.running

    def finish(self, entry: Entry, result: Result, timing: Timing) -> None:
        size = result.ByteSize()
        with self._lock:
            entry.timing = timing
            entry.answer = result
            running, entry.running = entry.running, None
            self._unanswered -= 1
            self._kept[entry.id] = size
            self._kept_bytes += size
            while len(self._kept) > 1 and (len(self._kept) > self._max_results or self._kept_bytes > self._max_bytes):
                self._drop(next(iter(self._kept)))
        if running:
            running.done.set()

    def cancel(self, execution: Execution) -> None:
        """Asks an execution to stop, or keeps it from ever starting."""
        entry, _ = self.enter(execution, lambda: REFUSAL_CANCELLED)
        if running := entry.running:
            running.progress.stop.set()

    def release(self, ids: Iterable[str]) -> None:
        with self._lock:
            for execution_id in ids:
                if execution_id in self._kept:
                    self._drop(execution_id)

    def unanswered(self) -> int:
        with self._lock:
            return self._unanswered

    def is_running(self, execution_id: str) -> bool:
        with self._lock:
            return execution_id in self._handlers

    def is_running_any(self) -> bool:
        with self._lock:
            return bool(self._handlers)

    def kept(self) -> int:
        with self._lock:
            return len(self._kept)

    def _returned(self, execution_id: str) -> None:
        with self._lock:
            self._handlers[execution_id] -= 1
            if not self._handlers[execution_id]:
                del self._handlers[execution_id]

    def _drop(self, execution_id: str) -> None:
        self._kept_bytes -= self._kept.pop(execution_id)
        self._spend(self._entries[execution_id], REFUSAL_FORGOTTEN)

    def _spend(self, entry: Entry, refusal: Refusal) -> None:
        entry.answer = refusal
        self._spent.append(entry.id)
        if len(self._spent) > self._max_spent:
            self._horizon = max(self._horizon, self._entries.pop(self._spent.popleft()).ticket)
