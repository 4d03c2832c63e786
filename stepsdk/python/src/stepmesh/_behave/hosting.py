"""Loads the project that the command names, and prints its manifest or serves it."""

import argparse
import contextlib
import os
import signal
import sys
import threading
from concurrent.futures import Future
from functools import partial
from types import FrameType
from typing import TextIO

from google.protobuf import json_format

from stepmesh._behave import django, sharing
from stepmesh._behave.libraries import Libraries
from stepmesh._behave.manifest import Published
from stepmesh._behave.project import Project
from stepmesh._behave.team import BehaveTeam
from stepmesh._host import output, steps_files
from stepmesh._host.server import Server
from stepmesh._host.settings import Settings
from stepmesh._host.threads import Threads
from stepmesh.step.v1.manifest_pb2 import Manifest


def run(args: argparse.Namespace) -> None:
    # gRPC would otherwise log, and stall, whenever a step starts a program.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    output.route()
    stdout = sys.stdout
    with contextlib.redirect_stdout(sys.stderr) if args.manifest else contextlib.nullcontext():
        if not django.set_up(args.django):
            _host(args, stdout, is_django=False)
        elif args.manifest:
            django.with_no_database(partial(_host, args, stdout, is_django=True))
        else:
            django.with_test_database(partial(_host, args, stdout, is_django=True))


def _host(args: argparse.Namespace, stdout: TextIO, *, is_django: bool) -> None:
    shared = sharing.read_names(args.share)
    composites = steps_files.read(args.steps)
    project = Project(args.folder, args.define, args.stage, optional=bool(composites), is_django=is_django)
    about = Manifest(team=args.team, contact=args.contact, version=args.component_version, steps_files=composites)
    # Django's connections belong to the thread that has made the test database.
    serial = args.serial or is_django
    about.max_concurrent = int(serial)
    published = Published(project, about, args.repeatable, Libraries(args.shared, args.libraries), shared)
    for warning in published.warnings:
        output.say(f"warning: {warning}")
    if args.manifest:
        print(json_format.MessageToJson(published.manifest), file=stdout)
    else:
        threads = Threads(serial=serial)
        settings = Settings.read(os.environ)
        _serve(BehaveTeam(project, published, threads, shared, one_run=settings.one_run), threads, settings)


def _serve(team: BehaveTeam, threads: Threads, settings: Settings) -> None:
    """Leaves the main thread to the team's code, which may need it as it does under behave."""
    stop = threading.Event()

    def on_signal(_number: int, _frame: FrameType | None) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, on_signal)
    server = Server(team, settings)
    served: Future[None] = Future()

    def serve() -> None:
        try:
            server.serve_until(stop)
            served.set_result(None)
        except Exception as error:
            served.set_exception(error)
        threads.main.end()

    threading.Thread(target=serve, daemon=True).start()
    threads.main.work()
    failures = team.close()
    for failure in failures:
        output.say("\n  ".join([f"error: {failure.message}", *failure.stack]))
    served.result()
    if failures:
        sys.exit(1)
