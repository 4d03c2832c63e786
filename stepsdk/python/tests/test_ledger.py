import random

from stepmesh._host.ledger import Ledger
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
                    ledger.finish(entry, Result(message=execution.id))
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
        ledger.finish(ledger.enter(execution, admit)[0], Result(message="x" * 100))
    assert ledger.enter(old, admit)[0].answer == REFUSAL_FORGOTTEN
    assert ledger.enter(new, admit)[0].answer == Result(message="x" * 100)
