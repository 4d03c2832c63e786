"""The limit on open scenarios."""

from harness import Workspace
from stepmesh.step.v1.result_pb2 import OUTCOME_PASSED, OUTCOME_STATE_LOST


def test_the_after_hook_of_an_evicted_scenario_does_not_pass(work: Workspace) -> None:
    work.write("features/steps/a.py", "import stepmesh._behave.team as team\nteam._MAX_OPEN = 1")
    host = work.serve()
    assert host.execute("end", "never begun").result.outcome == OUTCOME_PASSED
    host.execute("begin", "oldest")
    host.execute("begin", "newest")
    assert host.execute("end", "oldest").result.outcome == OUTCOME_STATE_LOST
    assert host.execute("end", "newest").result.outcome == OUTCOME_PASSED

    failed = host.request("end", "failed before it began")
    failed.scenario.failed = True
    assert host.call("Execute", failed).result.outcome == OUTCOME_PASSED
