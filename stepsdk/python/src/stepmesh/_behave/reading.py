"""Gives a step its text, cells and doc string as behave reads them, and as the hooks have left them.

behave takes a backslash in a cell as it is, trims the lines of a doc string, and fills in more of an outline.
"""

import copy
import re
from typing import Any

from behave import i18n, model
from behave.parser import Parser, ParserError, parse_feature

from stepmesh._behave.patterns import KEYWORDS
from stepmesh.step.v1 import service_pb2 as pb

_REFERENCE = re.compile(r"\\*\$\{(?:session|param|new|date)\.(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*\})*\})+\}")
# What Gherkin reads in another way than behave does: an escape, and the end of a line.
_DIFFERENCE = re.compile(r"(\\[\\n\"`]|\n)")
_IN_GHERKIN = {"\\\\": r"\\\\?", "\\n": r"(?:\\n|\n)", '\\"': r'\\?"', "\\`": r"\\?`", "\n": r"[^\S\n]*\n"}
_LANGUAGE = re.compile(r"\A((?:[^\S\n]*(?:#.*)?\n)*?[^\S\n]*#[^\S\n]*language:[^\S\n]*)([a-zA-Z]+)[-_][\w-]+")


class MisreadError(Exception):
    """Says that what behave would give a step cannot be made out."""


def parse(text: str, filename: str) -> Any:
    """Returns None for Gherkin that behave cannot read."""
    try:
        return parse_feature(_LANGUAGE.sub(_without_region, text.removeprefix("\ufeff"), count=1), filename=filename)
    except (ParserError, KeyError, AttributeError):
        # behave raises the last two for a language that it lacks, and for some misplaced lines.
        return None


def _without_region(header: re.Match[str]) -> str:
    if header[0].removeprefix(header[1]) in i18n.languages:
        return header[0]
    return header[1] + header[2].lower()


def content(step: Any) -> tuple[str, str | None, list[list[str]]]:
    table = step.table
    return step.name, step.text, [] if table is None else [table.headings, *(row.cells for row in table.rows)]


def placeholder(scenario: Any, text: str, keyword_type: int) -> Any:
    """Makes a step that behave does not find in the feature, such as one of a composite step."""
    kind = next((name for name, keyword in KEYWORDS.items() if keyword == keyword_type), "step")
    return model.Step(scenario.filename, scenario.line, kind.title(), kind, text)


def take_as_sent(step: Any, sent: pb.Step) -> None:
    step.name, step.text, step.table = sent.text, None, None
    if sent.HasField("doc_string"):
        step.text = model.Text(sent.doc_string.content, sent.doc_string.media_type or "text/plain")
    if rows := [list(row.cells) for row in sent.table.rows]:
        step.table = model.Table(rows[0], rows=rows[1:])
    if Parser.STRIP_STEPS_WITH_TRAILING_COLON and (rows or step.text is not None):
        step.name = step.name.removesuffix(":")


class OwnStep:
    """A step of behave's model, just before its first try."""

    def __init__(self, step: Any, unchanged: Any, written: str) -> None:
        """`unchanged` is the step as no hook has seen it, and `written` is its text as the coordinator has read it."""
        self.step = step
        self._name, self._text, self._table = step.name, step.text, step.table
        self._unchanged, self._written = unchanged, written

    def fill(self, sent: pb.Step) -> None:
        """Leaves out the wait, and puts in the values of references."""
        _, text, rows = content(self._unchanged)
        self.step.name = self._filled_name(sent.text)
        if self._text is not None:
            filled = _fill(self._text, _values(text or "", sent.doc_string.content))
            self.step.text = model.Text(filled, line=getattr(self._text, "line", 0))
        sent_rows = [list(row.cells) for row in sent.table.rows]
        if list(map(len, rows)) != list(map(len, sent_rows)):
            # behave takes a comment after the last pipe for a cell.
            self.step.table = model.Table(sent_rows[0], rows=sent_rows[1:]) if sent_rows else None
        elif self._table is not None:
            self._fill_table(rows, sent_rows)

    def _fill_table(self, rows: list[list[str]], sent_rows: list[list[str]]) -> None:
        values: dict[str, str] = {}
        for row, sent_row in zip(rows, sent_rows, strict=True):
            for cell, sent_cell in zip(row, sent_row, strict=True):
                values |= _values(cell, sent_cell)
        self.step.table = copy.deepcopy(self._table)
        for cells in content(self.step)[2]:
            cells[:] = [_fill(cell, values) for cell in cells]

    def _filled_name(self, sent: str) -> str:
        if self._name == self._written:
            return sent
        # The wait and the [team] are the words in front of what was sent.
        for word in re.finditer(r"\S+", self._written):
            lead, rest = self._written[: word.start()], self._written[word.start() :]
            if self._name.startswith(lead) and (rest == sent or (_REFERENCE.search(rest) and _match(rest, sent))):
                return _fill(self._name.removeprefix(lead), _values(rest, sent))
        raise MisreadError(f"behave reads the step as {self._name!r}, and that cannot be sent in its place")


def _match(written: str, sent: str) -> re.Match[str] | None:
    def literal(text: str) -> str:
        return "".join(_IN_GHERKIN.get(part) or re.escape(part) for part in _DIFFERENCE.split(text))

    end = "" if written.endswith("}") else r"[^\S\n]*"
    return re.fullmatch("(.*?)".join(map(literal, _REFERENCE.split(written))) + end, sent, re.DOTALL)


def _values(written: str, sent: str) -> dict[str, str]:
    """Returns what the coordinator has made of each reference."""
    references = _REFERENCE.findall(written)
    if not references:
        return {}
    if not (match := _match(written, sent)):
        raise MisreadError(f"behave and Gherkin read the text around {references[0]} too differently to fill it in")
    return dict(zip(references, match.groups(), strict=True))


def _fill(text: str, values: dict[str, str]) -> str:
    return _REFERENCE.sub(lambda reference: values.get(reference[0], reference[0]), text) if values else text
