"""Runs the real commands, in a folder of the test's own."""

import json
import os
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import grpc

from stepmesh.step.v1 import service_pb2 as pb

TESTS = Path(__file__).parent
ROOT = TESTS.parents[2]
# Only a test that is about to fail waits this long.
PATIENCE = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Workspace:
    def __init__(self, folder, programs):
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("STEPMESH_", "CONSUL_", "OTEL_"))}
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = inherited | {"PATH": path, "XDG_CONFIG_HOME": str(folder / "config")}
        self._processes = []

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def run(self, *command, status=0, **env):
        """Returns all that the command prints."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=self.folder, env=self.env | env, timeout=2 * PATIENCE, **streams)
        assert done.returncode == status, done.stdout
        return done.stdout

    def start(self, *command, log="log", **env):
        with open(self.folder / log, "a") as file:
            process = subprocess.Popen(command, cwd=self.folder, env=self.env | env, stdout=file, stderr=file)
        self._processes.append(process)
        return process

    def serve(self, *arguments, **env):
        file = f"address-{len(self._processes)}"
        process = self.start("stepmesh-behave", *(arguments or ["team"]), STEPMESH_ADDRESS_FILE=file, **env)
        eventually(lambda: self.read(file) or process.poll() is not None)
        assert process.poll() is None, self.read("log")
        return Host(process, self.read(file).strip())

    def results(self, host, *arguments, status=0):
        """Runs the folder's features, and returns each scenario's steps as in Cucumber JSON."""
        self.run("stepmesh", "run", "--team", host.address, "--format", "json:out.json", *arguments, status=status)
        return {s["name"]: s["steps"] for feature in json.loads(self.read("out.json")) for s in feature["elements"]}

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()


class Host:
    """A running host, and a bare client of it."""

    def __init__(self, process, address):
        self.process, self.address = process, address
        self._channel = None

    def method(self, name):
        self._channel = self._channel or grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        reply = getattr(pb, f"{name}Response")
        path = f"/stepmesh.step.v1.StepService/{name}"
        return self._channel.unary_unary(path, lambda request: request.SerializeToString(), reply.FromString)

    def call(self, name, request):
        return self.method(name)(request, timeout=PATIENCE)

    def describe(self):
        return self.call("Describe", pb.DescribeRequest())

    def request(self, what, scenario="one", **fields):
        """Asks for the hook "begin" or "end", or for a step whose pattern has no parameter."""
        now = self.describe()
        hooks = dict(zip(("begin", "end", "end the run"), now.manifest.hooks, strict=True))
        definition = hooks.get(what) or next(p for p in now.manifest.patterns if p.source == what)
        return pb.ExecuteRequest(
            execution=pb.Execution(id=uuid.uuid4().hex, startup_id=now.startup_id, ticket=now.ticket),
            definition_id=definition.id,
            scenario=pb.Scenario(id=scenario),
            step=None if what in hooks else pb.Step(text=what),
            **fields,
        )

    def execute(self, what, scenario="one", **fields):
        request = self.request(what, scenario, **fields)
        reply = self.call("Execute", request)
        self.call("Release", pb.ReleaseRequest(execution_ids=[request.execution.id]))
        return reply
