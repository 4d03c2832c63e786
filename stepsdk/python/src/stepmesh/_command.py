"""The stepmesh-behave command."""

import argparse
import contextlib
import itertools
import os
import signal
import sys
import threading
from concurrent.futures import Future
from types import FrameType

from google.protobuf import json_format

from stepmesh._behave.libraries import Libraries
from stepmesh._behave.manifest import Published
from stepmesh._behave.project import Project
from stepmesh._behave.team import BehaveTeam
from stepmesh._host import output, steps_files
from stepmesh._host.server import Server
from stepmesh._host.settings import Settings, StartError
from stepmesh._host.threads import Threads
from stepmesh.step.v1.manifest_pb2 import Manifest

_SHARED = "--shared="


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="stepmesh-behave",
        description="Serve a behave project's steps as a Stepmesh team, until SIGTERM or Ctrl-C.",
        epilog="It listens on STEPMESH_LISTEN, by default a free loopback port.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("team", help="the team's name")
    add("folder", nargs="?", help="the folder with steps/ and environment.py (default: as behave finds it)")
    add("--contact", default="", help="whom to call about these steps")
    add("--component-version", default="", metavar="VERSION", help="the version of what the steps drive")
    add("--repeatable", action="append", default=[], metavar="PATTERN", help="a step that does no harm if run twice")
    add("--steps", action="append", default=[], metavar="FILE", help="a .steps file to publish, or a folder of them")
    add("--shared", action="store_true", help="mark all steps as shared; --shared=PATH or =PACKAGE marks a library's")
    add("--serial", action="store_true", help="run all steps and hooks on the main thread, one at a time")
    add("-D", "--define", action="append", default=[], metavar="NAME=VALUE", help="behave's user data")
    add("--stage", help="behave's stage")
    add("--manifest", action="store_true", help="print the team's manifest, and exit")
    # As an optional value, argparse would take the team in `--shared a lib`. So a value needs its equals sign.
    words = [word for word in sys.argv[1:] if not word.startswith(_SHARED)]
    args = parser.parse_intermixed_args(words)
    args.libraries = [word.removeprefix(_SHARED) for word in sys.argv[1:] if word.startswith(_SHARED)]
    if args.folder != args.team and ("--shared", args.folder) in itertools.pairwise(words):
        parser.error(f"write --shared={args.folder} to mark only those steps, or put --shared last to mark all")
    return args


def main() -> None:
    try:
        _run(_arguments())
    except StartError as error:
        sys.exit(f"stepmesh-behave: {error}")


def _run(args: argparse.Namespace) -> None:
    # gRPC would otherwise log, and stall, whenever a step starts a program.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    output.route()
    composites = steps_files.read(args.steps)
    with contextlib.redirect_stdout(sys.stderr) if args.manifest else contextlib.nullcontext():
        project = Project(args.folder, args.define, args.stage, optional=bool(composites))
    about = Manifest(team=args.team, contact=args.contact, version=args.component_version, steps_files=composites)
    about.max_concurrent = int(args.serial)
    published = Published(project, about, args.repeatable, Libraries(args.shared, args.libraries))
    for warning in published.warnings:
        output.say(f"warning: {warning}")
    if args.manifest:
        print(json_format.MessageToJson(published.manifest))
    else:
        threads = Threads(serial=args.serial)
        _serve(BehaveTeam(project, published, threads), threads)


def _serve(team: BehaveTeam, threads: Threads) -> None:
    """Leaves the main thread to the team's code, which may need it as it does under behave."""
    stop = threading.Event()

    def on_signal(_number: int, _frame: FrameType | None) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, on_signal)
    server = Server(team, Settings.read(os.environ))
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
    team.close()
    served.result()
