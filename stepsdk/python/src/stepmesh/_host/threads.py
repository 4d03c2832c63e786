"""Chooses the thread that a handler runs on.

What a step makes may be tied to its thread, as a SQLite connection or an event loop is. So a scenario keeps one,
and the scenarios of a feature use the same one unless they run at once.
"""

import contextlib
import queue
import threading
from collections.abc import Callable

Job = Callable[[], object]

# Scenarios past these get a new thread for each step, as every waiting scenario would otherwise hold one.
_MAX_KEPT = 2000


class Worker:
    """Does jobs in turn, on the thread that calls work."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Job, threading.Event] | None] = queue.SimpleQueue()
        self._latest: threading.Event | None = None
        # How many keys it is kept under.
        self.users = 0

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

    def keep(self, key: str, *, borrow: str = "") -> None:
        """Takes the thread that is kept under `borrow` if nobody else has, and otherwise a new one."""
        with self._lock:
            if not self._serial and len(self._kept) < _MAX_KEPT and key not in self._kept:
                lent = self._kept.get(borrow)
                self._add(key, lent if lent and lent.users == 1 and not lent.is_busy() else _start())

    def share(self, key: str, other: str) -> None:
        """Keeps a thread under another key too, while there is room to spare."""
        with self._lock:
            if key in self._kept and other not in self._kept and len(self._kept) < _MAX_KEPT // 2:
                self._add(other, self._kept[key])

    def _add(self, key: str, worker: Worker) -> None:
        worker.users += 1
        self._kept[key] = worker

    def drop(self, key: str) -> None:
        with self._lock:
            if worker := self._kept.pop(key, None):
                worker.users -= 1
                if worker.users == 0:
                    worker.end()

    def on_kept(self, key: str, job: Job) -> None:
        """Does a job on the thread that is kept under a key if that is free, and otherwise on the caller's."""
        with self._lock:
            kept = self._kept.get(key)
            done = kept.submit(job) if kept and not kept.is_busy() else None
        if done:
            done.wait()
        else:
            job()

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
