"""Writes a Python regular expression in the coordinator's dialect, with the same meaning.

The dialects look alike and are not: there, \\d, \\w, \\s and \\b know only ASCII. So this starts from
the tree of Python's own parser, and refuses what it does not know.
"""

import re
from collections.abc import Iterable, Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Node = tuple[Any, Any]

_UNICODE = {"DIGIT": r"\p{Nd}", "WORD": r"\p{L}\p{N}_", "SPACE": r"\t-\r\x1c-\x1f\x85\p{Z}"}
_ASCII = {"DIGIT": "0-9", "WORD": "0-9A-Za-z_", "SPACE": r"\t-\r "}
_REPEATS = {(0, 1): "?", (0, _parser.MAXREPEAT): "*", (1, _parser.MAXREPEAT): "+"}


class InexactError(Exception):
    """Says why a pattern cannot be carried over exactly."""


def tree(regex: re.Pattern[str]) -> list[Node]:
    return list(_parser.parse(regex.pattern, regex.flags))


def walk(nodes: Iterable[Node], *, into_groups: bool = True) -> Iterator[Node]:
    for op, value in nodes:
        yield op, value
        if into_groups or not group_number((op, value)):
            for part in value[1] if op.name == "BRANCH" else value if isinstance(value, tuple) else [value]:
                if isinstance(part, _parser.SubPattern):
                    yield from walk(part, into_groups=into_groups)


def group_number(node: Node) -> int | None:
    return node[1][0] if node[0].name == "SUBPATTERN" else None


def refers_back(nodes: Iterable[Node]) -> bool:
    return any(op.name == "GROUPREF" for op, _ in walk(nodes))


class Writer:
    def __init__(self, flags: int, names: dict[int, str] | None = None, *, capture: bool = True) -> None:
        self._flags, self._names, self._capture = flags, names or {}, capture

    def whole(self, nodes: Iterable[Node]) -> str:
        """Writes an expression that stands by itself."""
        written = self._sequence(nodes)
        return f"(?i:{written})" if self._flags & re.IGNORECASE else written

    def anchored(self, nodes: list[Node]) -> str:
        """Writes an expression that matches only from the start, as with re.match."""
        if nodes and nodes[0][0].name == "AT" and nodes[0][1].name.startswith("AT_BEGINNING"):
            nodes = nodes[1:]
        written = self.whole(nodes)
        return f"^(?:{written})" if _is_branch(nodes) else f"^{written}"

    def _sequence(self, nodes: Iterable[Node]) -> str:
        nodes = list(nodes)
        if _is_branch(nodes):
            return "|".join(map(self._sequence, nodes[0][1][1]))
        return "".join(map(self._node, nodes))

    def _node(self, node: Node) -> str:  # noqa: C901
        op, value = node
        match op.name:
            case "LITERAL":
                return _character(value, r"\.+*?()|[]{}^$")
            case "NOT_LITERAL":
                return f"[^{_member(value)}]"
            case "ANY":
                return "(?s:.)" if self._flags & re.DOTALL else "."
            case "IN":
                return self._set(value)
            case "AT":
                return self._anchor(value.name)
            case "BRANCH":
                return f"(?:{self._sequence([node])})"
            case "SUBPATTERN":
                return self._group(*value)
            case "MAX_REPEAT":
                return self._repeat(*value)
            case "MIN_REPEAT":
                return self._repeat(*value) + "?"
            case "POSSESSIVE_REPEAT":
                return f"(?>{self._repeat(*value)})"
            case "ATOMIC_GROUP":
                return f"(?>{self._sequence(value)})"
            case "ASSERT" | "ASSERT_NOT":
                opening = ("<" if value[0] < 0 else "") + ("=" if op.name == "ASSERT" else "!")
                return f"(?{opening}{self._sequence(value[1])})"
            case "GROUPREF" if self._capture:
                return rf"(?:\{value})"
            case "GROUPREF_EXISTS":
                raise InexactError("it has a conditional group")
        raise InexactError(f"it has {op.name}, for which the coordinator has no equal")

    def _group(self, number: int | None, added: int, removed: int, nodes: list[Node]) -> str:
        flags = (self._flags & ~re.ASCII if added & re.UNICODE else self._flags) & ~removed | added
        inner = Writer(flags, self._names, capture=self._capture)._sequence(nodes)
        if number and self._capture:
            return f"(?P<{self._names[number]}>{inner})" if number in self._names else f"({inner})"
        return f"(?{'i' if added & re.IGNORECASE else '-i' if removed & re.IGNORECASE else ''}:{inner})"

    def _repeat(self, least: int, most: int, nodes: list[Node]) -> str:
        single = len(nodes) == 1 and nodes[0][0].name in ("LITERAL", "NOT_LITERAL", "ANY", "IN", "SUBPATTERN")
        bounds = str(least) if least == most else f"{least},{'' if most == _parser.MAXREPEAT else most}"
        written = self._sequence(nodes)
        return (written if single else f"(?:{written})") + _REPEATS.get((least, most), f"{{{bounds}}}")

    def _class(self, name: str) -> str:
        return (_ASCII if self._flags & re.ASCII else _UNICODE)[name.rpartition("_")[2]]

    def _set(self, items: list[Node]) -> str:
        negated, members, complements = False, "", []
        for op, value in items:
            if op.name == "NEGATE":
                negated = True
            elif op.name == "LITERAL":
                members += _member(value)
            elif op.name == "RANGE":
                members += f"{_member(value[0])}-{_member(value[1])}"
            elif "_NOT_" in value.name:
                complements.append(self._class(value.name))
            else:
                members += self._class(value.name)
        if not complements:
            return members if members == _UNICODE["DIGIT"] and not negated else f"[{'^' * negated}{members}]"
        # A set cannot hold the complement of another.
        choices = [f"[^{inside}]" for inside in complements] + [f"[{members}]"] * bool(members)
        if negated:
            return f"(?:(?!{'|'.join(choices)})(?s:.))"
        return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"

    def _anchor(self, name: str) -> str:
        word, lines = f"[{self._class('WORD')}]", self._flags & re.MULTILINE
        return {
            "AT_BEGINNING": "(?m:^)" if lines else "^",
            "AT_BEGINNING_STRING": "^",
            "AT_END": "(?m:$)" if lines else "$",
            "AT_END_STRING": "$",
            "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
            "AT_NON_BOUNDARY": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
        }[name]


def _is_branch(nodes: list[Node]) -> bool:
    return len(nodes) == 1 and nodes[0][0].name == "BRANCH"


def _member(code: int) -> str:
    return _character(code, r"\[]^-:")


def _character(code: int, special: str) -> str:
    if 0xD800 <= code <= 0xDFFF:
        raise InexactError("it has a lone surrogate")
    character = chr(code)
    if not character.isprintable():
        return rf"\x{{{code:x}}}"
    return "\\" + character if character in special else character
