"""A scenario that a person has continued after a failure."""

import hashlib

import pytest

from harness import Host, Workspace
from stepmesh.step.v1 import service_pb2 as pb
from stepmesh.step.v1.result_pb2 import OUTCOME_FAILED, OUTCOME_PASSED, Result

STEPS = """
    from behave import step

    @step("it pays")
    def pays(context):
        assert hasattr(context, "tried") or setattr(context, "tried", True)

    @step("it pays by card")
    def pays_by_card(context):
        pass
"""
HOOKS = """
    def after_scenario(context, scenario):
        with open("seen", "w") as seen:
            print(scenario.status.has_failed(), end="", file=seen)
"""
FEATURE = "Feature: F\n  Scenario: S\n    When it pays\n"


def send(host: Host, what: str, line: int = 0) -> Result:
    request = host.request(what)
    feature = pb.Feature(name="F", text=FEATURE, text_hash=hashlib.sha256(FEATURE.encode()).hexdigest())
    written = pb.WrittenStep(text="it pays", line=3)
    request.scenario.MergeFrom(pb.Scenario(uri="a.feature", line=2, name="S", feature=feature, written_steps=[written]))
    if line:
        request.step.line = line
    result: Result = host.call("Execute", request).result
    host.call("Release", pb.ReleaseRequest(execution_ids=[request.execution.id]))
    return result


@pytest.mark.parametrize(("text", "line"), [("it pays", 3), ("it pays by card", 0)])
def test_a_failed_step_that_is_tried_again_or_replaced_does_not_fail_the_end(
    work: Workspace, text: str, line: int
) -> None:
    work.write("features/steps/a.py", STEPS)
    work.write("features/environment.py", HOOKS)
    host = work.serve()
    assert send(host, "begin").outcome == OUTCOME_PASSED
    assert send(host, "it pays", 3).outcome == OUTCOME_FAILED
    assert send(host, text, line).outcome == OUTCOME_PASSED
    assert send(host, "end").outcome == OUTCOME_PASSED
    assert work.read("seen") == "False"
