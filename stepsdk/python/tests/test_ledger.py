import random

from stepmesh._host.ledger import Ledger
from stepmesh._host.progress import Progress, Timing
from stepmesh.step.v1.result_pb2 import Result
from stepmesh.step.v1.service_pb2 import REFUSAL_FORGOTTEN, Execution


def admit():
    return None


def test_no_id_runs_twice_however_little_is_remembered():
    chance = random.Random(1)
    ledger = Ledger(max_results=3, max_spent=5)
    sent, ran, cancelled = [], [], set()
    for n in range(5000):
        if chance.random() < 0.4 or not sent:
            sent.append(Execution(id=str(n), ticket=ledger.clock))
        execution = chance.choice(sent[-20:])
        match chance.choice(["execute", "execute", "release", "cancel"]):
            case "execute":
                entry, started = ledger.enter(execution, admit)
                if started:
                    assert execution.id not in cancelled
                    ran.append(execution.id)
                    ledger.finish(entry, Result(message=execution.id), Timing(0, 0))
                assert not isinstance(entry.answer, Result) or entry.answer.message == execution.id
            case "release":
                ledger.release([execution.id])
            case "cancel":
                ledger.cancel(execution)
                cancelled.add(execution.id)
    assert len(ran) == len(set(ran)) > 500
    assert len(ledger._entries) <= 8


def test_the_oldest_result_makes_room_and_the_newest_is_always_kept():
    ledger = Ledger(max_bytes=10)
    old, new = Execution(id="old", ticket=1), Execution(id="new", ticket=1)
    for execution in old, new:
        ledger.finish(ledger.enter(execution, admit)[0], Result(message="x" * 100), Timing(0, 0))
    assert ledger.enter(old, admit)[0].answer == REFUSAL_FORGOTTEN
    assert ledger.enter(new, admit)[0].answer == Result(message="x" * 100)


def test_an_abandoned_handler_runs_until_it_returns_though_its_entry_is_gone() -> None:
    ledger = Ledger(max_results=1, max_spent=1)

    def answer(execution_id: str) -> Progress:
        entry, started = ledger.enter(Execution(id=execution_id, ticket=ledger.clock), admit)
        started.progress.submitted()
        ledger.finish(entry, Result(abandoned=True), started.progress.settle())
        return started.progress

    stuck = answer("stuck")
    for execution_id in "a", "b", "c", "stuck":
        answer(execution_id).end()
    assert ledger.is_running("stuck")
    stuck.end()
    assert not ledger.is_running_any()


def test_a_handler_that_no_thread_took_is_not_running() -> None:
    ledger = Ledger()
    _, started = ledger.enter(Execution(id="a", ticket=1), admit)
    assert ledger.is_running("a")
    timing = started.progress.settle()
    assert not ledger.is_running("a")
    assert timing.began == timing.ended
