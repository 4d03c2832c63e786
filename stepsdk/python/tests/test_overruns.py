"""A handler that never returns, in a host that is told to stop."""

from datetime import timedelta

import pytest

from harness import PATIENCE, Host, Workspace, eventually
from stepmesh.step.v1 import service_pb2 as pb

STEPS = """
import threading
from concurrent.futures import ThreadPoolExecutor

@given("a hang")
def hang(context):
    threading.Event().wait()

@given("a hang in a pool")
def hang_in_pool(context):
    ThreadPoolExecutor().submit(threading.Event().wait).result()
"""


def abandon(host: Host, step: str) -> pb.InspectRequest:
    host.execute("begin")
    request = host.request(step, timeout=timedelta(seconds=1))
    assert host.call("Execute", request).result.abandoned
    host.call("Release", pb.ReleaseRequest(execution_ids=[request.execution.id]))
    return pb.InspectRequest(execution=request.execution)


def test_the_port_is_open_for_as_long_as_the_process_lives(work: Workspace) -> None:
    work.write("features/steps/a.py", STEPS)
    work.write(
        "features/environment.py",
        """
        import os, pathlib, time

        def after_all(context):
            pathlib.Path("cleaning").write_text("begun")
            while not os.path.exists("gate"):
                time.sleep(0.02)
        """,
    )
    host = work.serve(STEPMESH_DRAIN="10m")
    inspection = abandon(host, "a hang")
    host.execute("end")
    host.process.terminate()
    eventually(lambda: work.read("cleaning"))
    assert host.call("Inspect", inspection).running
    work.write("gate", "")
    assert host.process.wait(PATIENCE) == 0


@pytest.mark.parametrize(("flags", "step"), [(["--serial"], "a hang"), ([], "a hang in a pool")])
def test_it_does_not_keep_the_process_alive(work: Workspace, flags: list[str], step: str) -> None:
    work.write("features/steps/a.py", STEPS)
    host = work.serve("team", *flags, STEPMESH_DRAIN="100ms")
    assert host.call("Inspect", abandon(host, step)).running
    host.process.terminate()
    assert host.process.wait(PATIENCE) == 1
    assert "did not end within STEPMESH_DRAIN" in work.read("log")
