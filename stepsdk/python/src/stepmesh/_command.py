"""The stepmesh-behave command."""

import argparse
import itertools
import sys

from stepmesh._behave import version
from stepmesh._host.settings import StartError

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
    add("--share", action="append", default=[], metavar="NAME", help="an attribute of the context for other teams too")
    add("--serial", action="store_true", help="run all steps and hooks on the main thread, one at a time")
    add("-D", "--define", action="append", default=[], metavar="NAME=VALUE", help="behave's user data")
    add("--stage", help="behave's stage")
    add("--django", action="append", default=[], metavar="OPTION", help="for behave-django, as in --django=--keepdb")
    add("--manifest", action="store_true", help="print the team's manifest, and exit")
    # As an optional value, argparse would take the team in `--shared a lib`. So a value needs its equals sign.
    words = [word for word in sys.argv[1:] if not word.startswith(_SHARED)]
    args = parser.parse_intermixed_args(words)
    args.libraries = [word.removeprefix(_SHARED) for word in sys.argv[1:] if word.startswith(_SHARED)]
    if args.folder != args.team and ("--shared", args.folder) in itertools.pairwise(words):
        parser.error(f"write --shared={args.folder} to mark only those steps, or put --shared last to mark all")
    return args


def main() -> None:
    args = _arguments()
    try:
        version.check()
        # With another version of behave, this import would fail.
        from stepmesh._behave import hosting

        hosting.run(args)
    except StartError as error:
        sys.exit(f"stepmesh-behave: {error}")
