"""The gRPC server: its address, its TLS, and its life."""

import os
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message

from stepmesh._host import output
from stepmesh._host.service import Service, Team
from stepmesh._host.settings import Settings, StartError
from stepmesh.step.v1 import service_pb2 as pb

_OPTIONS = {
    "grpc.max_receive_message_length": 64 << 20,
    # Two instances on one port would share the calls that are meant for one.
    "grpc.so_reuseport": 0,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5000,
}
# Threads are made as they are needed. Running steps must never hold up Describe, Cancel or Inspect.
_MAX_CALLS = 100_000


class Server:
    """Listens from the moment that it is made."""

    def __init__(self, team: Team, settings: Settings) -> None:
        self._name, self._settings = team.manifest.team, settings
        self._service = service = Service(team, settings.environment)
        calls = {
            "Describe": _call(service.describe, pb.DescribeRequest),
            "Execute": _call(service.execute, pb.ExecuteRequest),
            "Cancel": _call(service.cancel, pb.CancelRequest),
            "Release": _call(service.release, pb.ReleaseRequest),
            "Inspect": _call(service.inspect, pb.InspectRequest),
        }
        handler = grpc.method_handlers_generic_handler("stepmesh.step.v1.StepService", calls)
        self._server = grpc.server(ThreadPoolExecutor(_MAX_CALLS), [handler], options=list(_OPTIONS.items()))
        port = self._listen()
        self._server.start()
        self._announce(port, len(team.manifest.patterns))

    def serve_until(self, stop: threading.Event) -> None:
        stop.wait()
        stopped = time.monotonic()
        output.say(f"team {self._name} is draining")
        self._service.drain(self._settings.drain)
        if self._settings.environment and self._service.known:
            # A coordinator may have died between committing a step to this instance and sending it.
            # Only this instance can tell its successor that the step never started.
            time.sleep(max(0, stopped + self._settings.linger - time.monotonic()))
        if not self._service.is_running_any():
            self._server.stop(grace=1).wait()
            return
        # A coordinator takes a closed port to mean that no handler runs behind it, and gives their locks away.
        output.say("warning: a handler that overran its timeout is still running, and ends with the process")
        # It may have the main thread, or something that after_all or the interpreter's exit waits for.
        deadline = threading.Timer(self._settings.drain, self._end_process)
        deadline.daemon = True
        deadline.start()

    def _end_process(self) -> None:
        """Is a method so that its timer keeps the server, whose port would close when it is collected."""
        try:
            output.say("warning: the team's clean-up did not end within STEPMESH_DRAIN")
        finally:
            os._exit(1)

    def _listen(self) -> int:
        address = f"{self._settings.host or '[::]'}:{self._settings.port}"
        try:
            if self._settings.tls:
                return self._server.add_secure_port(address, _credentials(*self._settings.tls))
            return self._server.add_insecure_port(address)
        except RuntimeError:
            raise StartError(f"cannot listen on {address}: it is taken, or is no address of this machine") from None

    def _announce(self, port: int, patterns: int) -> None:
        settings = self._settings
        host = "" if settings.host in ("0.0.0.0", "[::]") else settings.host
        address = ("tls://" if settings.tls else "") + (settings.advertise or f"{host}:{port}")
        if settings.address_file:
            try:
                Path(settings.address_file).write_text(address + "\n")
            except OSError as error:
                raise StartError(f"STEPMESH_ADDRESS_FILE: {error}") from None
        output.say(f"team {self._name} serves {patterns} patterns at {address}")
        if settings.environment:
            output.say(f"`stepmesh announce` on that address registers it in environment {settings.environment}")


def _call(method: Callable[[Any, grpc.ServicerContext], Message], request: type[Message]) -> Any:
    return grpc.unary_unary_rpc_method_handler(method, request.FromString, lambda reply: reply.SerializeToString())


def _credentials(cert: str, key: str, callers: str) -> grpc.ServerCredentials:
    in_use: tuple[bytes, ...] = ()

    def read() -> tuple[bytes, ...]:
        return tuple(Path(file).read_bytes() for file in (key, cert, callers))

    def configure(files: tuple[bytes, ...]) -> grpc.ServerCertificateConfiguration:
        # gRPC would not say what is wrong with them.
        check = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        check.load_cert_chain(cert, key, password="")
        check.load_verify_locations(callers)
        return grpc.ssl_server_certificate_configuration([(files[0], files[1])], root_certificates=files[2])

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        nonlocal in_use
        try:
            if (files := read()) == in_use:
                return None
            configuration, in_use = configure(files), files
        except OSError as error:
            output.say(f"warning: reading the STEPMESH_TLS_ files again: {error}")
            return None
        return configuration

    try:
        in_use = read()
        first = configure(in_use)
    except OSError as error:
        raise StartError(f"reading the STEPMESH_TLS_ files: {error}") from None
    return grpc.dynamic_ssl_server_credentials(first, renewed, require_client_authentication=True)  # type: ignore[arg-type]
