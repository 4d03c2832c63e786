"""Makes up a sentence that a pattern matches, to find the other patterns that match it too."""

import re
import string
from collections.abc import Iterable

from stepmesh._behave.regex import Node, tree

_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "WORD": r"\w", "NOT_WORD": r"\W", "SPACE": r"\s", "NOT_SPACE": r"\S"}


def witnesses(regex: re.Pattern[str]) -> set[str]:
    """Returns a few, with words or numbers where anything may stand. There may be none."""
    nodes = tree(regex)
    return {text for text in (_make(nodes, filler, way) for filler in "x1" for way in (0, -1)) if regex.match(text)}


def _make(nodes: Iterable[Node], filler: str, way: int) -> str:
    """Way 0 takes each first alternative and leaves out what is optional. Way -1 takes the last, and all."""
    text = ""
    for op, value in nodes:
        match op.name:
            case "LITERAL":
                text += chr(value)
            case "ANY" | "NOT_LITERAL":
                text += filler
            case "IN":
                text += next((c for c in filler + " " + string.printable if _is_in(c, value)), filler)
            case "BRANCH":
                text += _make(value[1][way], filler, way)
            case "SUBPATTERN":
                text += _make(value[3], filler, way)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                text += _make(value[2], filler, way) * max(value[0], -way)
    return text


def _is_in(character: str, items: list[Node]) -> bool:
    def holds(name: str, value: object) -> bool:
        if isinstance(value, tuple):
            return bool(value[0] <= ord(character) <= value[1])
        if name == "CATEGORY":
            return bool(re.match(_CATEGORIES[str(value).removeprefix("CATEGORY_")], character))
        return value == ord(character)

    negated: bool = items[0][0].name == "NEGATE"
    return any(holds(op.name, value) for op, value in items) != negated
