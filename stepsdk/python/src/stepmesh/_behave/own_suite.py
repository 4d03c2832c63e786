"""What behave would run of the project's own feature files, if it were given no arguments."""

import contextlib
import copy
import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cucumber_tag_expressions
from behave import configuration, model
from behave.model_type import FileLocation
from behave.runner_util import FeatureScenarioLocationCollector2, collect_feature_locations

from stepmesh._behave import reading, tags
from stepmesh._behave.regex import InexactError, Writer, tree
from stepmesh._host.failures import relative
from stepmesh.step.v1 import manifest_pb2 as pb

_SETTINGS = {"default_tags", "config_tags", "tags", "wip", "name", "include_re", "exclude_re", "paths"}


@dataclass
class _File:
    path: Path
    text: str
    # Where the configuration's paths name it. There are none if it is left out.
    locations: list[Any]

    @cached_property
    def feature(self) -> Any:
        """The scenarios that no location names are marked as skipped."""
        feature = reading.parse(self.text, str(self.path))
        if feature is None or not self.locations:
            return feature
        collector = FeatureScenarioLocationCollector2(feature)
        for location in self.locations:
            collector.add_location(location)
        return collector.build_feature()

    def scenarios(self) -> list[Any]:
        return list(self.feature.walk_scenarios()) if self.feature else []


class OwnSuite:
    """The manifest can say only part of it, and then lets more through. The host leaves the rest out itself."""

    def __init__(self, config: Any, folder: Path | None, paths: Sequence[str]) -> None:
        # Hooks may change the configuration later.
        self._expression, self._name = copy.deepcopy(config.tag_expression), config.name_re
        self._files = list(_read_files(config, folder, paths)) if folder else []
        self._folder, self._excludes, self._source = folder, copy.copy(config).exclude, _source()
        # As they are written, which is what include_re and exclude_re are tried on.
        self._folders = {Path(os.path.abspath(path)): path for path in paths if os.path.isdir(path)}
        self._filters_places = bool(config.include_re or config.exclude_re or folder not in self._folders)
        self._by_hash = {_hash(file.text): file for file in sorted(self._files, key=lambda file: bool(file.locations))}
        self.published: pb.OwnSuite | None = None
        self._known_tags: set[str] = set()
        named_whole = all(file.locations and not any(at.line for at in file.locations) for file in self._files)
        if not named_whole or self._name or tags.write(self._expression, ()):
            self._known_tags = {tag for scenario in self._scenarios() for tag in written_tags(scenario)}
            files = [pb.FeatureFile(sha256=sha, left_out=not file.locations) for sha, file in self._by_hash.items()]
            expression = tags.write(self._expression, self._known_tags)
            self.published = pb.OwnSuite(source=self._source, tags=expression, names=self._names(), files=files)

    def path_of(self, uri: str, text: str) -> str:
        """Returns the project's own name for a file, by which hooks find what lies beside it."""
        file = self._by_hash.get(_hash(text))
        return uri if file is None or os.path.exists(uri) else str(file.path)

    def selects(self, scenario: Any) -> bool:
        """Says so by its tags and its name."""
        return bool(self._expression.check(scenario.effective_tags)) and self._selects_name(scenario.name)

    def left_out(self, uri: str, text: str) -> dict[int, str]:
        """Returns, by line, why behave would not run those of a file's scenarios that the coordinator lets through."""
        if self.published is None and not self._filters_places:
            return {}
        feature = reading.parse(text, uri)
        file = self._own_file(uri, text, feature)
        if file is None or feature is None:
            return {}
        same_text = _hash(file.text) == _hash(text)
        unnamed = {s.line if same_text else s.name for s in file.scenarios() if s.should_skip}
        # What the manifest leaves out comes here only if somebody has asked for it.
        listed = self._by_hash.get(_hash(text))
        asked_for_file = listed and not listed.locations
        published_tags = self.published.tags if self.published else ""
        reasons = {}
        for scenario in feature.walk_scenarios():
            name = _plain_name(scenario)
            asked_for_name = listed and not self._selects_name(name) and name not in self._chosen_names
            asked_for_tags = _needs_asking(published_tags, written_tags(scenario), is_listed=bool(listed))
            place = scenario.line if same_text else scenario.name
            if place in unnamed or (not file.locations and not asked_for_file):
                reasons[scenario.line] = "its place"
            elif not self._selects_name(scenario.name) and not asked_for_name:
                reasons[scenario.line] = "its name"
            elif not self._expression.check(scenario.effective_tags) and not asked_for_tags:
                reasons[scenario.line] = "its tags"
        return {line: f"{self._source} leaves it out, by {reason}" for line, reason in reasons.items()}

    def refusal(self, scenario_tags: Iterable[str]) -> str | None:
        """Finds a tag that only a wildcard leaves out, and that the manifest could not list."""
        all_tags = set(scenario_tags)
        if self.published is None or self._expression.check(all_tags):
            return None
        for tag in sorted(all_tags - self._known_tags):
            if tags.is_against_wildcard(self._expression, tag):
                return f"{self.published.source} leaves out scenarios with the tag @{tag}, so this one was not run"
        return None

    def outlines_without_rows(self) -> Iterator[Any]:
        """Yields those whose feature or rule has no scenario at all, so that no run would come to its hooks."""
        for file in self._files:
            if file.locations and file.feature:
                for container in file.feature, *file.feature.rules:
                    if not container.walk_scenarios():
                        yield from filter(self._selects_outline, container.iter_scenario_outlines())

    def _selects_outline(self, outline: Any) -> bool:
        return any(self._expression.check({*outline.effective_tags, *examples.tags}) for examples in outline.examples)

    def _own_file(self, uri: str, text: str, feature: Any) -> _File | None:
        """A text that came after the start is looked for on disk, or known by its file's and feature's name."""
        same = [file for file in self._files if file.text == _plain(text)]
        if not same:
            same = [file for file in self._read_again(Path(uri).name) if file.text == _plain(text)]
        if not same and feature:
            same = [f for f in self._files if f.path.name == Path(uri).name and _is_named(f.feature, feature.name)]
        return max(same, key=lambda file: (_shared_end(file.path, Path(uri)), bool(file.locations)), default=None)

    def _read_again(self, name: str) -> Iterator[_File]:
        """Yields the project's files of this name as they are now."""
        named = {file.path: file.locations for file in self._files if file.path.name == name}
        for folder in [self._folder, *self._folders] if self._folder and name else []:
            for path in folder.rglob(glob.escape(name)):
                named.setdefault(path, self._locations_of(path))
        return _read(named)

    def _locations_of(self, new: Path) -> list[Any]:
        folders = (folder for folder in self._folders if new.is_relative_to(folder))
        names = (os.path.join(self._folders[folder], new.relative_to(folder)) for folder in folders)
        return [FileLocation(name) for name in names if not self._excludes(name)]

    def _selects_name(self, name: str) -> bool:
        return self._name is None or bool(self._name.search(name))

    def _scenarios(self) -> Iterator[Any]:
        for file in self._files:
            yield from file.scenarios()

    @cached_property
    def _chosen_names(self) -> set[str]:
        return {_plain_name(scenario) for scenario in self._scenarios() if self._selects_name(scenario.name)}

    def _names(self) -> list[str]:
        """behave adds to the name of an outline's row, and the coordinator does not."""
        if self._name is None:
            return []
        chosen = self._chosen_names
        with contextlib.suppress(InexactError):
            missed = sorted(name for name in chosen if not self._selects_name(name))
            return [Writer(self._name.flags).whole(tree(self._name)), *map(_exactly, missed)]
        return [_exactly(name) for name in sorted(chosen)] or ["(?!)"]


def has_placeholder(tag: str) -> bool:
    return "<" in tag and ">" in tag


def written_tags(scenario: Any) -> set[str]:
    """Returns a scenario's tags as the coordinator has them, which cleans up only those that it fills in."""
    if scenario._row is None:
        return set(scenario.effective_tags)
    outline = scenario.parent
    examples = next(e for e in outline.examples if e.table and any(row is scenario._row for row in e.table.rows))
    plain = {tag for tag in (*outline.tags, *examples.tags) if not has_placeholder(tag)}
    filled = set(scenario.tags) - {model.Tag.make_name(tag, unescape=True) for tag in plain}
    return {*outline.inherited_tags, *plain, *filled}


def _needs_asking(expression: str, written: set[str], *, is_listed: bool) -> bool:
    """Says that the coordinator sends a scenario with these tags only if --tags asks for it."""
    matches, has = cucumber_tag_expressions.parse(expression).evaluate, {f"@{tag}" for tag in written}
    if is_listed:
        return not matches(has)
    # In a file that the manifest does not list, it minds the tags that a scenario has, and not those that it lacks.
    if matches(has) or any(matches(has | {tag}) for tag in re.findall(r"@[^\s()]+", expression)):
        return False
    return matches(set()) or any(matches(has - {tag}) for tag in has)


def _read_files(config: Any, folder: Path, paths: Sequence[str]) -> Iterator[_File]:
    named: dict[Path, list[Any]] = {path: [] for path in sorted(folder.rglob("*.feature"))}
    for location in collect_feature_locations(paths, strict=False):
        locations = named.setdefault(Path(os.path.abspath(location.filename)), [])
        if not config.exclude(location):
            locations.append(location)
    return _read(named)


def _read(named: dict[Path, list[Any]]) -> Iterator[_File]:
    for path, locations in named.items():
        # The coordinator reads the file itself, and reports what is wrong with it.
        with contextlib.suppress(OSError, UnicodeError):
            yield _File(path, _plain(path.read_bytes().decode()), locations)


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r", "")


def _hash(text: str) -> str:
    return hashlib.sha256(_plain(text).encode()).hexdigest()


def _is_named(feature: Any, name: str) -> bool:
    return feature is not None and feature.name == name


def _shared_end(a: Path, b: Path) -> int:
    return max(n for n in range(len(b.parts) + 1) if n == 0 or a.parts[-n:] == b.parts[-n:])


def _plain_name(scenario: Any) -> str:
    if scenario._row is None:
        return str(scenario.name)
    return str(model.ScenarioOutlineBuilder.render_template(scenario.parent.name, scenario._row))


def _exactly(name: str) -> str:
    regex = re.compile(rf"\A{re.escape(name)}\Z")
    return Writer(regex.flags).whole(tree(regex))


def _source() -> str:
    files = [
        file for file in configuration.config_filenames() if _SETTINGS & set(configuration.read_configuration(file))
    ]
    return ", ".join(map(relative, reversed(files))) or "behave's configuration"
