"""Keeps the texts of a result within their limits."""

import re

# A line without words may be the rest of an encoded secret.
_LINE_WITH_WORDS = re.compile(rb"\n.*\S \S")


def cut(text: str, limit: int) -> str:
    """Marks the cut, so that the coordinator hides the start of a secret in front of it.

    It keeps the last lines, where a traceback has its exception.
    """
    encoded = text.encode()
    if len(encoded) <= limit:
        return text
    found = _LINE_WITH_WORDS.search(encoded, len(encoded) - limit // 4)
    end = encoded[found.start() :] if found else b""
    return encoded[: limit - len(end)].decode(errors="ignore") + "… (cut)" + end.decode()
