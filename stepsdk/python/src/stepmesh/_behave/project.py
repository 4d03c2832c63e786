"""Loads a behave project as behave does."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import behave
from behave.configuration import DEFAULT_RUNNER_CLASS_NAME, Configuration
from behave.runner import Runner
from behave.runner_util import FileLocationParser, collect_feature_locations
from behave.step_registry import registry

from stepmesh._behave import capture, django
from stepmesh._behave.own_suite import OwnSuite
from stepmesh._host.failures import describe
from stepmesh._host.settings import StartError

FRAMEWORK = os.path.dirname(behave.__file__) + os.sep
_HOOKS = ("before_", "after_", "django_ready")


class Project:
    def __init__(
        self, folder: str | None, defines: Sequence[str], stage: str | None, *, optional: bool, is_django: bool
    ) -> None:
        """An optional project whose folder is neither named nor found has no steps and no hooks."""
        arguments = [f"--define={define}" for define in defines] + ([f"--stage={stage}"] if stage else [])
        self.config = _configuration(arguments)
        self.is_django, self.registry = is_django, registry
        self.captures = [kind for kind in capture.KINDS if getattr(self.config, kind)]
        # The host captures in behave's place, and a run's own options say whether it is dry or stops early.
        for setting in (*capture.KINDS, "capture_hooks", "dry_run", "stop"):
            setattr(self.config, setting, False)
        configured = _configured_paths(self.config)
        start = folder or next(iter(configured), Runner.DEFAULT_DIRECTORY)
        found = self._find(start)
        if found is None and (folder or not optional):
            raise StartError(f"{start} has no folder {self.config.steps_dir}; name the folder that has, after the team")
        self.folder = found or Path.cwd()
        self.hooks = self._load() if found else {}
        if not is_django and (fault := django.fault_if_set_up_late()):
            raise StartError(fault)
        # The configuration's paths may be those of another suite in the same repository.
        is_configured = any(self._find(path) == found for path in configured)
        paths = list(filter(_is_there, self.config.paths)) if is_configured else [str(self.folder)]
        self.own_suite = OwnSuite(self.config, found, paths)
        self._check_outlines()

    def _check_outlines(self) -> None:
        """Rows that a hook adds fail their feature's scenarios. Where there are none, nothing would."""
        if self.hooks.keys().isdisjoint(("before_feature", "before_rule", "before_tag")):
            return
        if outline := next(self.own_suite.outlines_without_rows(), None):
            raise StartError(
                f"{outline.location}: the outline has no example rows, and any that a hook adds would never run. "
                "Write the rows in the file, generate it before the run, or leave it out in behave's configuration"
            )

    def custom_runner(self) -> str | None:
        name = self.config.runner_aliases.get(self.config.runner, self.config.runner)
        return None if name == DEFAULT_RUNNER_CLASS_NAME else str(name)

    def _find(self, start: str) -> Path | None:
        path = Path(os.path.abspath(start))
        if path.exists():
            for folder in path, *path.parents:
                if (folder / self.config.steps_dir).is_dir():
                    return folder
        return None

    def _load(self) -> dict[str, Callable[..., Any]]:
        runner = Runner(self.config)
        self.config.base_dir = runner.base_dir = str(self.folder)
        sys.path[:0] = [os.getcwd(), str(self.folder)]
        try:
            runner.load_hooks()
            runner.load_step_definitions()
        except Exception as error:
            failure = describe(error, FRAMEWORK)
            raise StartError("\n  ".join([f"cannot load the steps: {failure.message}", *failure.stack])) from None
        return {name: hook for name, hook in runner.hooks.items() if name.startswith(_HOOKS)}


def _configuration(arguments: list[str]) -> Any:
    try:
        config = Configuration(arguments)
        collect_feature_locations([path for path in config.paths if path.startswith("@")])
    except Exception as error:
        raise StartError(f"cannot read behave's configuration: {describe(error, FRAMEWORK).message}") from None
    return config


def _is_there(path: str) -> bool:
    """Features may well be missing where the steps are deployed."""
    return path.startswith("@") or os.path.exists(FileLocationParser.parse(path).filename)


def _configured_paths(config: Any) -> list[str]:
    """Returns the files and folders that the configuration names, without their lines."""
    paths = []
    for path in config.paths:
        locations = collect_feature_locations([path]) if path.startswith("@") else [FileLocationParser.parse(path)]
        paths += [location.filename for location in locations]
    return paths
