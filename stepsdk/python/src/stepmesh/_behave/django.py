"""Serves a behave-django project from inside its own `behave` command, so that it has its test database."""

import contextlib
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn
from unittest import mock

from stepmesh._host.failures import describe
from stepmesh._host.settings import StartError

_APP = "behave_django"
_SETTINGS = "DJANGO_SETTINGS_MODULE"


def set_up(options: Sequence[str]) -> bool:
    """Sets Django up as `manage.py behave` does, if the project uses behave-django. It touches no database."""
    try:
        if importlib.util.find_spec(_APP) and _load_settings(["manage.py", "behave", "--noinput", *options]):
            import django

            django.setup()
            return True
    except Exception as error:
        failure = describe(error, os.path.dirname(__file__))
        raise StartError("\n  ".join([f"cannot set Django up: {failure.message}", *failure.stack])) from None
    if options:
        raise StartError(f"--django needs a project with {_APP} in INSTALLED_APPS, and manage.py or {_SETTINGS}")
    return False


def _load_settings(command: list[str]) -> bool:
    manage = Path("manage.py")
    has_manage = manage.is_file() and b"execute_from_command_line" in manage.read_bytes()
    if not has_manage and not os.environ.get(_SETTINGS):
        return False
    # Settings look at the command, to tell that they are under test.
    sys.argv[:] = command
    sys.path.insert(0, os.getcwd())
    if has_manage:
        with mock.patch("django.core.management.execute_from_command_line"), contextlib.suppress(SystemExit):
            runpy.run_path(str(manage), run_name="__main__")
    from django.conf import settings

    return _is_among(settings.INSTALLED_APPS)


def _is_among(apps: Sequence[str]) -> bool:
    return any(app.partition(".")[0] == _APP for app in apps)


def with_test_database(serve: Callable[[], None]) -> None:
    """Has behave-django's command call serve where it would call behave."""
    from behave_django.management.commands import behave as command

    def instead_of_behave(args: Sequence[str]) -> int:
        if unknown := [word for word in args if word != "--noinput"]:
            errors.append(StartError(f"--django={unknown[0]} is no option of behave-django's own"))
            return 0
        # The command would leave the test database behind.
        try:
            serve()
        except (StartError, SystemExit) as error:
            errors.append(error)
        return 0

    errors: list[BaseException] = []
    with mock.patch.object(command, "behave_main", instead_of_behave):
        command.Command().run_from_argv(sys.argv)
    if errors:
        raise errors[0]


def with_no_database(describe_team: Callable[[], None]) -> None:
    """Makes no test database, which a running host may be using, and keeps the project's imports from the real one."""
    from django.db import connections

    def refuse(*_query: object) -> NoReturn:
        raise RuntimeError("with --manifest there is no test database, so the steps must not query while they load")

    with contextlib.ExitStack() as stack:
        for connection in connections.all():
            stack.enter_context(connection.execute_wrapper(refuse))
        describe_team()


def fault_if_set_up_late() -> str | None:
    """Is for a project that was not recognised. Its own code may have set Django up, with the real database."""
    conf = sys.modules.get("django.conf")
    if conf and conf.settings.configured and _is_among(conf.settings.INSTALLED_APPS):
        return (
            "the project uses behave-django, and would get no test database. "
            f"Start the host in the folder of manage.py, or set {_SETTINGS} for it"
        )
    return None
