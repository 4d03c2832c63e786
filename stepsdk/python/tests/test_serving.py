"""Starting, TLS, Consul and draining."""

import json
import shutil
import socket

import pytest

from harness import PATIENCE, ROOT, TESTS, eventually
from stepmesh.step.v1 import result_pb2
from stepmesh.step.v1 import service_pb2 as pb

CONFORMANCE = ("conformance", str(TESTS / "conformance"))


def test_verify_passes_the_host(work):
    host = work.serve(*CONFORMANCE, STEPMESH_REGISTER="test")
    printed = work.run("stepmesh", "verify", host.address)
    assert "keeps all" in printed
    assert "not tested" not in printed


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["Team"], {}, "'Team' cannot name a team"),
        (["team", "nowhere"], {}, "nowhere has no folder steps"),
        (["team", "broken"], {}, "ModuleNotFoundError: No module named 'absent'\n  broken/steps/a.py:1"),
        (["team", "--repeatable", "typo"], {}, "--repeatable names 'typo'"),
        (["team"], {"STEPMESH_LISTEN": "0.0.0.0:0"}, "needs TLS and a check on callers"),
        (["team"], {"STEPMESH_LISTEN": ":0"}, "needs TLS and a check on callers"),
        (["team"], {"STEPMESH_TLS_CERT": "a.pem"}, "needs TLS and a check on callers"),
        (["team"], {f"STEPMESH_TLS_{n}": "broken/steps/a.py" for n in ("CERT", "KEY", "CLIENT_CA")}, "TLS_ files"),
        (["team"], {"STEPMESH_LISTEN": "7001"}, "write HOST:PORT"),
        (["team"], {"STEPMESH_DRAIN": "soon"}, "write a duration"),
    ],
)
def test_a_bad_start_says_why(work, arguments, env, message):
    work.write("features/steps/a.py", "")
    work.write("broken/steps/a.py", "import absent")
    printed = work.run("stepmesh-behave", *arguments, status=1, **env)
    assert message in printed
    assert "Traceback" not in printed


def test_two_instances_never_share_a_port(work):
    first = work.serve(*CONFORMANCE)
    assert "cannot listen" in work.run("stepmesh-behave", *CONFORMANCE, status=1, STEPMESH_LISTEN=first.address)


def test_tls_admits_only_known_callers_and_picks_up_renewed_files(work):
    def steps(server, caller, status):
        files = {"STEPMESH_TLS_CA": f"{server}/server-ca.pem"}
        if caller:
            files |= {"STEPMESH_CLIENT_CERT": f"{caller}/me.pem", "STEPMESH_CLIENT_KEY": f"{caller}/me.key"}
        return work.run("stepmesh", "steps", "--team", host.address, status=status, **files)

    for folder in "old", "new":
        work.run(ROOT / "deploy/certificate", folder, "server", "team", "127.0.0.1")
        work.run(ROOT / "deploy/certificate", folder, "caller", "me")
    shutil.copytree(work.folder / "old", work.folder / "live")
    host = work.serve(
        *CONFORMANCE,
        STEPMESH_TLS_CERT="live/team.pem",
        STEPMESH_TLS_KEY="live/team.key",
        STEPMESH_TLS_CLIENT_CA="live/caller-ca.pem",
    )
    assert host.address.startswith("tls://")
    assert "goes up" in steps("old", "old", 0)
    assert "goes up" not in steps("old", "new", 2) + steps("old", None, 2)
    shutil.copytree(work.folder / "new", work.folder / "live", dirs_exist_ok=True)
    assert "goes up" in steps("new", "new", 0)
    assert "goes up" not in steps("new", "old", 2)


def test_draining_ends_open_scenarios_and_keeps_their_results(work):
    work.write("features/steps/a.py", '@given("a step")\ndef a(context): pass')
    work.write("features/environment.py", "def after_all(context): print('after_all ran')")
    host = work.serve(STEPMESH_DRAIN="10m")
    host.execute("begin")
    host.process.terminate()
    eventually(lambda: host.describe().draining)

    assert host.execute("begin", "another").refusal == pb.REFUSAL_DRAINING
    assert host.execute("a step").result.outcome == result_pb2.OUTCOME_PASSED
    end = host.request("end")
    result = host.call("Execute", end).result
    assert host.call("Execute", end).result == result
    assert "after_all ran" not in work.read("log")

    host.call("Release", pb.ReleaseRequest(execution_ids=[end.execution.id]))
    assert host.process.wait(PATIENCE) == 0
    assert "after_all ran" in work.read("log")


def test_a_registered_host_lingers_until_a_second_signal(work):
    host = work.serve(*CONFORMANCE, STEPMESH_REGISTER="test", STEPMESH_LINGER="10m")
    request = host.request("begin", environment="test")
    host.process.terminate()
    eventually(lambda: host.describe().draining)
    assert host.call("Execute", request).refusal == pb.REFUSAL_DRAINING
    host.process.terminate()
    assert host.process.wait(PATIENCE) < 0


def start_consul(work):
    """Tries again if a port was taken between choosing it and using it."""
    for _ in range(5):
        with socket.socket() as a, socket.socket() as b, socket.socket() as c:
            ports = {"serf_wan": -1, "dns": -1, "grpc": -1}
            for name, free in ("http", a), ("serf_lan", b), ("server", c):
                free.bind(("127.0.0.1", 0))
                ports[name] = free.getsockname()[1]
        work.write("consul.json", json.dumps({"disable_update_check": True, "ports": ports}))
        log = f"consul-{ports['http']}.log"
        agent = work.start("consul", "agent", "-dev", "-bind", "127.0.0.1", "-config-file", "consul.json", log=log)
        eventually(lambda agent=agent, log=log: "Synced node info" in work.read(log) or agent.poll() is not None)
        if agent.poll() is None:
            return f"127.0.0.1:{ports['http']}"
    raise AssertionError("Consul did not start")


def test_announce_brings_the_team_into_the_mesh(work):
    work.env["CONSUL_HTTP_ADDR"] = start_consul(work)
    work.write("features/a.feature", "Feature: a\nScenario: a\nGiven counter a goes up")
    host = work.serve(*CONFORMANCE, STEPMESH_REGISTER="test")
    announce = work.start("stepmesh", "announce", host.address, log="announce.log")
    eventually(lambda: "is registered in environment test" in work.read("announce.log"))
    eventually(lambda: "conformance" in work.run("consul", "catalog", "services"))
    assert "1 passed" in work.run("stepmesh", "run", "--env", "test")

    host.process.terminate()
    eventually(lambda: "conformance" not in work.run("consul", "catalog", "services"))
    announce.terminate()
    assert announce.wait(PATIENCE) == 0


def test_announce_is_a_caller_of_a_host_with_tls(work):
    work.run(ROOT / "deploy/certificate", ".", "server", "team", "127.0.0.1")
    work.run(ROOT / "deploy/certificate", ".", "caller", "me")
    tls = {"STEPMESH_TLS_CERT": "team.pem", "STEPMESH_TLS_KEY": "team.key", "STEPMESH_TLS_CLIENT_CA": "caller-ca.pem"}
    host = work.serve(*CONFORMANCE, STEPMESH_REGISTER="test", **tls)
    work.env |= {"STEPMESH_CLIENT_CERT": "me.pem", "STEPMESH_CLIENT_KEY": "me.key", "STEPMESH_TLS_CA": "server-ca.pem"}
    work.env["CONSUL_HTTP_ADDR"] = start_consul(work)
    work.write("features/a.feature", "Feature: a\nScenario: a\nGiven counter a goes up")
    work.start("stepmesh", "announce", host.address)
    eventually(lambda: "conformance" in work.run("consul", "catalog", "services"))
    assert "1 passed" in work.run("stepmesh", "run", "--env", "test")
