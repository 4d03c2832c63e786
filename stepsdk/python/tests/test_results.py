"""What comes back from a step."""

from datetime import timedelta

import pytest

from harness import eventually
from stepmesh.step.v1 import result_pb2 as pb
from stepmesh.step.v1.service_pb2 import CancelRequest, Parameter

STEPS = """
import json, logging, pathlib, subprocess, sys, threading

@given("a bare assert")
def bare(context):
    assert 1 + 1 == 3

@given("a library fails")
def library(context):
    json.loads("{")

@given("two steps down")
def outer(context):
    context.execute_steps("Given one step down")

@given("one step down")
def middle(context):
    context.execute_steps("Given a bare assert")

@given("an undefined step inside")
def undefined(context):
    context.execute_steps("Given nothing of the kind")

@given("an exit")
def leave(context):
    sys.exit(3)

@given("noise")
def noise(context):
    context.stepmesh.mask("own\\ncredential")
    print("own\\ncredential", context.stepmesh.params["key"], "\\udc80", file=sys.stderr)
    logging.getLogger("shop").info("logged")
    context.attach("image/png", b"\\xff" + context.stepmesh.params["key"].encode())
    context.stepmesh.session["link"] = "/?k=" + context.stepmesh.params["key"]
    subprocess.run([sys.executable, "-c", ""], check=True)

@given("an echo")
def echo(context):
    raise ValueError("x" * (65536 - 16) + "own\\ncredential" + "x" * 100)

@given("a long sleep")
def sleep(context):
    pathlib.Path("asleep").write_text("yes")
    context.stepmesh.sleep(600)

@given("a hang")
def hang(context):
    threading.Event().wait()

def a_function_with_a_name_that_is_long_enough_to_fill_a_stack_of_nine_hundred_frames(depth):
    if depth == 0:
        raise RuntimeError("no refund") from KeyError("size")
    a_function_with_a_name_that_is_long_enough_to_fill_a_stack_of_nine_hundred_frames(depth - 1)

@given("a deep failure")
def deep(context):
    a_function_with_a_name_that_is_long_enough_to_fill_a_stack_of_nine_hundred_frames(900)

@given("a noisy job")
def job(context):
    code = "import sys; print('c2VjcmV0\\\\n' * 20000, file=sys.stderr); {}['size']"
    raise RuntimeError(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr)

@given("a group")
def group(context):
    raise ExceptionGroup("tasks", [KeyError("size"), ExceptionGroup("inner", [OSError("no disk")])])
"""


@pytest.fixture
def host(work):
    work.write("features/steps/steps.py", STEPS)
    work.write("features/environment.py", "def after_scenario(context, scenario): print('cleaned')")
    host = work.serve()
    assert host.execute("begin").result.outcome == pb.OUTCOME_PASSED
    return host


def test_failures_show_the_teams_own_lines(host):
    file = "features/steps/steps.py"
    for step, (message, stack) in {
        "a bare assert": ("assert 1 + 1 == 3", [f"{file}:5 bare"]),
        "a library fails": ("JSONDecodeError: Expecting", [f"{file}:9 library"]),
        "two steps down": (
            "assert 1 + 1 == 3\nFAILED SUB-STEP: Given a bare assert\nFAILED SUB-STEP: Given one step down",
            [f"{file}:5 bare", f"{file}:17 middle", f"{file}:13 outer"],
        ),
        "an undefined step inside": ("UNDEFINED SUB-STEP: Given nothing of the kind", [f"{file}:21 undefined"]),
        "an exit": ("SystemExit: 3", [f"{file}:25 leave"]),
    }.items():
        result = host.execute(step).result
        assert result.outcome == pb.OUTCOME_FAILED
        assert result.message.startswith(message)
        assert result.stack.splitlines() == stack


def test_a_long_traceback_keeps_its_exceptions(host):
    deep = host.execute("a deep failure").result
    assert deep.stack.splitlines()[-2:] == ["(852 more frames)", "caused by KeyError: 'size'"]
    job = host.execute("a noisy job").result
    assert "… (cut)\nTraceback (most recent call last):" in job.message
    assert job.message.endswith("KeyError: 'size'\n")
    assert len(job.message) < 65 << 10
    group = host.execute("a group").result
    assert "caused by KeyError: 'size'" in group.stack
    assert "caused by OSError: no disk" in group.stack


def test_masks_are_reported_and_a_cut_is_marked(host, work):
    result = host.execute("noise", parameters={"key": Parameter(value="s3cret-key", secret=True)}).result
    assert result.outcome == pb.OUTCOME_PASSED
    bodies = [a.text or a.data for a in result.evidence.attachments]
    assert bodies == ["own", "credential s3cret-key ?", "LOG_INFO:shop: logged", b"\xffs3cret-key"]
    assert result.masks == ["own\ncredential"]
    assert result.changes["link"] == pb.Value(json='"/?k=s3cret-key"')
    assert len(work.read("log").splitlines()) == 1
    later = host.execute("an echo").result
    assert later.message.endswith("xown\n… (cut)")
    assert later.masks == ["own\ncredential"]


def test_a_step_that_is_asked_to_stop_says_why(host, work):
    request = host.request("a long sleep")
    reply = host.method("Execute").future(request)
    eventually(lambda: work.read("asleep"))
    host.call("Cancel", CancelRequest(execution=request.execution))
    assert reply.result().result.outcome == pb.OUTCOME_CANCELLED

    late = host.execute("a long sleep", timeout=timedelta(milliseconds=100)).result
    assert (late.outcome, late.abandoned) == (pb.OUTCOME_TIMED_OUT, False)


def test_clean_up_runs_beside_a_step_that_never_returns(host):
    late = host.execute("a hang", timeout=timedelta(seconds=1)).result
    assert (late.outcome, late.abandoned) == (pb.OUTCOME_TIMED_OUT, True)
    assert host.execute("end").result.evidence.attachments[0].text == "cleaned"
    assert host.execute("a bare assert").result.outcome == pb.OUTCOME_STATE_LOST
    host.process.terminate()
    assert host.process.wait(60) == 0


def test_a_hook_that_fails_is_named_and_the_clean_up_still_runs(work):
    work.write("features/steps/steps.py", "")
    work.write(
        "features/environment.py",
        """
        tries = []

        def before_all(context):
            tries.append(1)
            context.add_cleanup(print, "undone")
            assert len(tries) > 1, "the database is down"

        def before_scenario(context, scenario):
            context.add_cleanup(lambda: 1 / 0)
            raise OSError("no browser")

        def after_scenario(context, scenario):
            print(scenario.status.name)
        """,
    )
    host = work.serve()
    first = host.execute("begin", "first").result
    assert (first.message, first.evidence.attachments[0].text) == ("before_all: the database is down", "undone")
    assert host.execute("end", "first").result.outcome == pb.OUTCOME_PASSED

    second = host.execute("begin").result
    assert second.message == "before_scenario: OSError: no browser"
    assert second.stack == "features/environment.py:10 before_scenario"
    end = host.execute("end").result
    assert end.message == "a clean-up: ZeroDivisionError: division by zero"
    assert end.evidence.attachments[0].text == "hook_error"


def test_an_abandoned_step_has_no_effect_on_the_clean_ups_result(work):
    work.write(
        "features/steps/steps.py",
        """
        @given("a slow step")
        def slow(context):
            context.go.wait()
            context.stepmesh.session["late"] = 1
            context.gone.set()
        """,
    )
    work.write(
        "features/environment.py",
        """
        from threading import Event

        def before_scenario(context, scenario):
            context.go, context.gone = Event(), Event()

        def after_scenario(context, scenario):
            context.go.set()
            context.stepmesh.session["own"] = context.gone.wait(60)
        """,
    )
    host = work.serve()
    host.execute("begin")
    assert host.execute("a slow step", timeout=timedelta(seconds=1)).result.abandoned
    assert dict(host.execute("end").result.changes) == {"own": pb.Value(json="true")}
