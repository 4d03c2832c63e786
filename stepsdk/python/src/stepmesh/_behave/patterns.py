"""Carries a behave matcher over to a pattern of the manifest."""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import parse
from behave.cucumber_expression import StepMatcher4CucumberExpressions
from behave.matchers import ParseMatcher, RegexMatcher
from behave.parser import Parser

from stepmesh._behave.regex import InexactError, Node, Writer, group_number, refers_back, tree, walk
from stepmesh._behave.witness import witnesses
from stepmesh.step.v1 import manifest_pb2 as pb
from stepmesh.step.v1.service_pb2 import Step

KEYWORDS = {"given": pb.KEYWORD_TYPE_GIVEN, "when": pb.KEYWORD_TYPE_WHEN, "then": pb.KEYWORD_TYPE_THEN}
_MAX_BYTES = 4096
_BUILT_IN = {"", "int", "byte", "short", "long", "biginteger", "float", "double", "bigdecimal", "word", "string"}
_RESERVED = re.compile(r"[{}()\\/]")
_END = re.compile(r"(?<!\\)(?:\$|\\Z)(?=\Z|\|)")

# The team's parameter types: the regular expression for each name.
Types = dict[str, str]


class Definition:
    """One of behave's step definitions, with the regular expression that it matches by."""

    def __init__(self, matcher: Any) -> None:
        self.matcher = matcher
        self.regex = _regex_of(matcher)
        self._written_nodes = tree(self.regex)
        self._allows_colon = bool(Parser.STRIP_STEPS_WITH_TRAILING_COLON)
        if self._allows_colon:
            self.regex = re.compile(_END.sub(r":?\g<0>", self.regex.pattern), self.regex.flags)
        self._nodes = tree(self.regex)
        names = {number: name for name, number in self.regex.groupindex.items() if name.isascii()}
        self.meaning = Writer(self.regex.flags, {} if refers_back(self._nodes) else names).anchored(self._nodes)
        self._outermost = [number for node in walk(self._nodes, into_groups=False) if (number := group_number(node))]
        literals = itertools.takewhile(lambda node: node[0].name in ("AT", "LITERAL"), self._nodes)
        start = "".join(chr(value) for op, value in literals if op.name == "LITERAL")
        self._start = "" if self.regex.flags & re.IGNORECASE else start

    @property
    def argument_count(self) -> int:
        return len(self._outermost)

    @cached_property
    def _witnesses(self) -> set[str]:
        return witnesses(self.regex)

    def overlaps(self, other: "Definition") -> bool:
        """Says that some sentence matches both. It may miss one."""
        if not self._start.startswith(other._start) and not other._start.startswith(self._start):
            return False
        return any(map(self.regex.match, other._witnesses)) or any(map(other.regex.match, self._witnesses))

    def agrees(self, step: Step) -> bool:
        """Guards against a filled-in value with which behave, matching again, would read the text another way."""
        match = self.regex.match(step.text)
        sent = [argument.group.value for argument in step.arguments]
        return match is not None and [match[number] or "" for number in self._outermost] == sent

    def pattern(self, types: Types, earlier: Sequence["Definition"]) -> pb.Pattern:
        """Leaves to the earlier definitions what they match, as behave does. It adds the types that it needs."""
        kind, source = pb.PATTERN_KIND_REGULAR_EXPRESSION, self.meaning
        if earlier:
            taken = (Writer(d.regex.flags, capture=False).anchored(d._nodes)[1:] for d in earlier)
            source = f"^(?!{'|'.join(taken)}){self.meaning[1:]}"
        _check_length(source)
        if not earlier and (expression := self._expression(types)) is not None:
            expression += "(:)" if self._allows_colon else ""
            kind, source = pb.PATTERN_KIND_CUCUMBER_EXPRESSION, _check_length(expression)
        return pb.Pattern(kind=kind, source=source)

    def _expression(self, types: Types) -> str | None:
        """Returns a Cucumber Expression with the same meaning, which authors can read, if there is one."""
        if isinstance(self.matcher, StepMatcher4CucumberExpressions):
            return self._own_expression(types)
        if isinstance(self.matcher, ParseMatcher) and not self.regex.flags & re.IGNORECASE:
            return self._parse_expression(types)
        return None

    def _own_expression(self, types: Types) -> str | None:
        parameters = self.matcher.cucumber_expression.parameter_types
        groups = [node for node in walk(self._nodes, into_groups=False) if group_number(node)]
        # The colon would belong to only the last of the alternatives in "a/b(:)".
        if refers_back(self._nodes) or (self._allows_colon and "/" in self.matcher.pattern.rpartition(" ")[2]):
            return None
        own = {p.name: self._inside(g) for p, g in zip(parameters, groups, strict=True) if p.name not in _BUILT_IN}
        if any(types.get(name, regex) != regex or _RESERVED.search(name) for name, regex in own.items()):
            return None
        types.update(own)
        return str(self.matcher.pattern)

    def _parse_expression(self, types: Types) -> str | None:
        """Makes a parameter type of each field, such as {count:d}, so that the pattern reads as it was written."""
        nodes = self._written_nodes[1:-1]
        fields = [field[1:-1] for field in parse.PARSE_RE.findall(self.matcher.pattern) if field not in ("{{", "}}")]
        others = [node for node in nodes if node[0].name != "LITERAL"]
        if refers_back(nodes) or len(others) != len(fields) or not all(map(group_number, others)):
            return None
        names = (_declare(types, field, self._inside(group)) for field, group in zip(fields, others, strict=True))
        return "".join(
            _RESERVED.sub(r"\\\g<0>", chr(value)) if op.name == "LITERAL" else f"{{{next(names)}}}"
            for op, value in nodes
        )

    def _inside(self, group: Node) -> str:
        return Writer(self.regex.flags).whole(group[1][3])


def _regex_of(matcher: Any) -> re.Pattern[str]:
    regex: re.Pattern[str]
    check = type(matcher).check_match
    if check is ParseMatcher.check_match:
        regex = matcher.parser._match_re
    elif check is RegexMatcher.check_match:
        regex = matcher.regex
    elif check is StepMatcher4CucumberExpressions.check_match:
        regex = re.compile(matcher.regex_pattern)
    else:
        raise InexactError(f"its matcher, {type(matcher).__name__}, matches by code of its own")
    return regex


def _declare(types: Types, field: str, regex: str) -> str:
    """Names a type after a field, unless that name means something else."""
    name = _RESERVED.sub("_", field) or "value"
    candidates = (name if n == 1 else f"{name}_{n}" for n in itertools.count(1))
    return next(c for c in candidates if c not in _BUILT_IN and types.setdefault(c, regex) == regex)


def _check_length(source: str) -> str:
    if len(source.encode()) > _MAX_BYTES:
        raise InexactError(f"it takes {len(source.encode())} bytes in the coordinator's dialect, past {_MAX_BYTES}")
    return source
