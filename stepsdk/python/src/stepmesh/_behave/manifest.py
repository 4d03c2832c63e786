"""What a project publishes."""

import hashlib
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from stepmesh._behave.libraries import Libraries
from stepmesh._behave.options import fault_in_keys, options_of
from stepmesh._behave.patterns import KEYWORDS, Definition, Types
from stepmesh._behave.project import Project
from stepmesh._behave.regex import InexactError
from stepmesh._host.failures import relative
from stepmesh._host.settings import StartError, check_name
from stepmesh._host.steps_files import MAX_MANIFEST_BYTES
from stepmesh.step.v1 import manifest_pb2 as pb

BEGIN, END, END_RUN = "behave-begin", "behave-end", "behave-end-run"


class Published:
    def __init__(
        self,
        project: Project,
        about: pb.Manifest,
        repeatable: Sequence[str],
        libraries: Libraries,
        shared: Sequence[str],
    ) -> None:
        check_name("a team", about.team)
        self.manifest = pb.Manifest(
            keeps_state=True, plain_numbers=True, runner="behave", own_suite=project.own_suite.published
        )
        self.manifest.MergeFrom(about)
        self.definitions: dict[str, Definition] = {}
        self.warnings: list[str] = []
        self._types: Types = {}
        self._repeatable = set(repeatable)
        self._libraries = libraries
        self._add_hooks(project, shared)
        if runner := project.custom_runner():
            self.warnings.append(f"the configuration's runner, {runner}, is not used")
        for matcher in project.registry.error_handler.bad_step_definitions:
            self._leave_out(matcher, "behave cannot compile it")
        self._add_steps({keyword: list(self._read(matchers)) for keyword, matchers in project.registry.steps.items()})
        for name, regex in self._types.items():
            self.manifest.parameter_types.add(name=name, regular_expressions=[regex])
        written = {text for definition in self.definitions.values() for text in _spellings(definition.matcher)}
        if unknown := sorted(self._repeatable - written):
            raise StartError(f"--repeatable names {unknown[0]!r}, and no step has that pattern")
        libraries.check([definition.matcher for definition in self.definitions.values()])
        if (size := self.manifest.ByteSize()) > MAX_MANIFEST_BYTES:
            raise StartError(f"the manifest has {size} bytes, past its limit of 8 MiB")

    def _add_hooks(self, project: Project, shared: Sequence[str]) -> None:
        def add(hook_id: str, kind: pb.HookKind, name: str, function: str) -> pb.Hook:
            code = getattr(project.hooks.get(function), "__code__", None)
            place = pb.Location(file=relative(code.co_filename if code else str(project.folder)))
            place.line = code.co_firstlineno if code else 0
            return self.manifest.hooks.add(id=hook_id, kind=kind, name=f"behave's {name}", location=place)

        begin = add(BEGIN, pb.HOOK_KIND_BEFORE_SCENARIO, "before-hooks", "before_scenario")
        begin.reads_feature = True
        begin.provides.extend(shared)
        if project.is_django:
            begin.lock = f"{self.manifest.team}-database"
        add(END, pb.HOOK_KIND_AFTER_SCENARIO, "after-hooks", "after_scenario")
        last = "after_all" if "after_all" in project.hooks else "after_feature"
        add(END_RUN, pb.HOOK_KIND_AFTER_RUN, "after_feature and after_all", last).per_instance = True

    def _read(self, matchers: Sequence[Any]) -> Iterator[Definition]:
        for matcher in matchers:
            try:
                yield Definition(matcher)
            except InexactError as error:
                self._leave_out(matcher, str(error))

    def _add_steps(self, steps: dict[str, list[Definition]]) -> None:
        """behave takes the first match: among the steps of the keyword, and then among those of any."""
        for keyword, definitions in steps.items():
            for i, definition in enumerate(definitions):
                earlier = list(filter(definition.overlaps, definitions[:i]))
                bound = {k: list(filter(definition.overlaps, steps[k])) for k in KEYWORDS if keyword == "step"}
                if any(bound.values()):
                    for each, rivals in bound.items():
                        self._add(definition, each, rivals + earlier)
                else:
                    self._add(definition, keyword, earlier)

    def _add(self, definition: Definition, keyword: str, earlier: list[Definition]) -> None:
        matcher = definition.matcher
        try:
            pattern = definition.pattern(self._types, earlier)
        except InexactError as error:
            if not earlier:
                self._leave_out(matcher, str(error))
                return
            places = ", ".join(str(rival.matcher.location) for rival in earlier)
            self.warnings.append(f"{_name(matcher)} is ambiguous where it overlaps the steps at {places}")
            self._add(definition, keyword, [])
            return
        pattern.MergeFrom(options_of(matcher.func))
        pattern.id = self._new_id(f"{keyword} {pattern.source if earlier else definition.meaning}")
        pattern.keyword_type = KEYWORDS.get(keyword, pb.KEYWORD_TYPE_UNSPECIFIED)
        pattern.location.CopyFrom(pb.Location(file=relative(matcher.location.filename), line=matcher.location.line))
        pattern.repeatable |= not self._repeatable.isdisjoint(_spellings(matcher))
        pattern.shared = self._libraries.have(matcher)
        pattern.description = inspect.cleandoc(matcher.func.__doc__ or "")
        pattern.order = len(self.manifest.patterns)
        if fault := fault_in_keys(pattern, definition.argument_count):
            raise StartError(f"{_name(matcher)}: {fault}")
        for example in pattern.examples:
            if not definition.regex.match(example):
                raise StartError(f"{_name(matcher)} does not match its example {example!r}")
        self.manifest.patterns.append(pattern)
        self.definitions[pattern.id] = definition

    def _new_id(self, meaning: str) -> str:
        while (new := hashlib.sha256(meaning.encode()).hexdigest()[:16]) in self.definitions:
            meaning += "'"
        return new

    def _leave_out(self, matcher: Any, reason: str) -> None:
        self.warnings.append(f"{_name(matcher)} is not published: {reason}")


def _name(matcher: Any) -> str:
    return f"{matcher.location}: step {matcher.pattern!r}"


def _spellings(matcher: Any) -> set[str]:
    """behave's matcher "re" adds anchors to what the team wrote."""
    return {matcher.pattern, matcher.pattern.removeprefix("^").removesuffix("$")}
