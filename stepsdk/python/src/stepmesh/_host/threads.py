"""Chooses the thread that a handler runs on.

What a step makes may be tied to its thread, as a SQLite connection or an event loop is. So a scenario keeps one.
"""

import contextlib
import queue
import threading
from collections.abc import Callable

Job = Callable[[], None]

# Scenarios past these get a new thread for each step, as every waiting scenario would otherwise hold one.
_MAX_KEPT = 2000


class Worker:
    """Does jobs in turn, on the thread that calls work."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Job, threading.Event] | None] = queue.SimpleQueue()
        self._latest: threading.Event | None = None

    def submit(self, job: Job) -> threading.Event:
        """Returns an event that is set when the job is done."""
        self._latest = done = threading.Event()
        self._jobs.put((job, done))
        return done

    def is_busy(self) -> bool:
        return self._latest is not None and not self._latest.is_set()

    def end(self) -> None:
        self._jobs.put(None)

    def work(self) -> None:
        # The main thread must wake now and then, for a signal that another thread received.
        patience = 0.2 if threading.current_thread() is threading.main_thread() else None
        while True:
            with contextlib.suppress(queue.Empty):
                if (item := self._jobs.get(timeout=patience)) is None:
                    return
                try:
                    item[0]()
                finally:
                    item[1].set()
                del item


class Threads:
    def __init__(self, *, serial: bool) -> None:
        self.main = Worker()
        self._serial = serial
        self._lock = threading.Lock()
        self._kept: dict[str, Worker] = {}

    def keep(self, scenario_id: str) -> None:
        with self._lock:
            if not self._serial and len(self._kept) < _MAX_KEPT and scenario_id not in self._kept:
                self._kept[scenario_id] = _start()

    def drop(self, scenario_id: str) -> None:
        with self._lock:
            if worker := self._kept.pop(scenario_id, None):
                worker.end()

    def submit(self, scenario_id: str, job: Job) -> threading.Event:
        if self._serial:
            return self.main.submit(job)
        with self._lock:
            # A handler that was abandoned still has the scenario's thread at the clean-up.
            if (kept := self._kept.get(scenario_id)) and not kept.is_busy():
                return kept.submit(job)
        spare = _start()
        done = spare.submit(job)
        spare.end()
        return done

    def on_main(self, job: Job) -> None:
        if threading.current_thread() is threading.main_thread():
            job()
        else:
            self.main.submit(job).wait()


def _start() -> Worker:
    worker = Worker()
    threading.Thread(target=worker.work, daemon=True).start()
    return worker
