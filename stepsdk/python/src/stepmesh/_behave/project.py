"""Loads a behave project as behave does."""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import behave
from behave.configuration import Configuration
from behave.parser import ParserError, parse_file
from behave.runner import Runner
from behave.step_registry import registry

from stepmesh._host.failures import describe
from stepmesh._host.settings import StartError

FRAMEWORK = os.path.dirname(behave.__file__) + os.sep


@dataclass(frozen=True)
class Heading:
    """The top of a feature file, which a request does not carry."""

    name: str
    tags: tuple[str, ...]
    language: str | None


class Project:
    def __init__(self, folder: str | None, defines: Sequence[str], stage: str | None, *, optional: bool) -> None:
        """An optional project whose folder is neither named nor found has no steps and no hooks."""
        arguments = [f"--define={define}" for define in defines] + ([f"--stage={stage}"] if stage else [])
        self.config = Configuration(arguments)
        # behave captures by swapping the process's streams, which scenarios that run at once would share.
        self.config.capture_stdout = self.config.capture_stderr = self.config.capture_log = False
        self.config.dry_run = False
        self.registry = registry
        start = folder or next(iter(self.config.paths), Runner.DEFAULT_DIRECTORY)
        found = self._find(start)
        if found is None and (folder or not optional):
            raise StartError(f"{start} has no folder {self.config.steps_dir}; name the folder that has, after the team")
        self.folder = found or Path.cwd()
        self.hooks = self._load() if found else {}
        self._headings = self._read_headings() if found else {}

    def heading(self, uri: str, tags: Sequence[str]) -> Heading | None:
        """Returns that of the project's own file that a scenario comes from, if its tags agree."""
        path = Path(uri).parts
        for start in range(len(path)):
            if (found := self._headings.get(path[start:])) and tuple(tags[: len(found.tags)]) == found.tags:
                return found
        return None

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
        return dict(runner.hooks)

    def _read_headings(self) -> dict[tuple[str, ...], Heading]:
        headings = {}
        for file in self.folder.rglob("*.feature"):
            # The coordinator reads the file itself, and reports what is wrong with it.
            with contextlib.suppress(ParserError, OSError, UnicodeError):
                if feature := parse_file(str(file), language=self.config.lang):
                    heading = Heading(feature.name, tuple(feature.tags), feature.language)
                    headings[file.relative_to(self.folder).parts] = heading
        return headings
