"""Hides secrets in what a handler leaves behind. The coordinator masks again, and knows more encodings."""

import json
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

HIDDEN = b"[hidden]"
MAX_MASKS = 64
# Small parts of a secret, such as the 1 in {"version": 1}, would blank unrelated text.
_MIN_PART = 4
# Chance matches would damage pictures.
_MIN_BINARY = 8


def utf8(text: str) -> bytes:
    """Replaces lone surrogates, which protobuf refuses."""
    return text.encode(errors="replace")


def parts(secret_json: str) -> Iterator[str]:
    """Yields a JSON string's text, or each part of anything larger."""

    def leaves(value: Any, shortest: int) -> Iterator[str]:
        if isinstance(value, str) and len(value) >= shortest:
            yield value
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from leaves(item, _MIN_PART)

    return leaves(json.loads(secret_json or "null", parse_int=str, parse_float=str), 1)


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._forms = {
            utf8(form)
            for s in secrets
            if s
            for form in (s, repr(s)[1:-1], json.dumps(s)[1:-1], quote(utf8(s), safe=""), quote_plus(utf8(s)))
        }

    def text(self, text: str) -> str:
        return self._hide(utf8(text), 1).decode()

    def data(self, data: bytes) -> bytes:
        try:
            data.decode()
        except UnicodeDecodeError:
            return self._hide(data, _MIN_BINARY)
        return self._hide(data, 1)

    def _hide(self, data: bytes, shortest: int) -> bytes:
        """Finds all before it replaces any, so that secrets which overlap are all covered."""
        found = []
        for form in self._forms:
            at = data.find(form) if len(form) >= shortest else -1
            while at >= 0:
                found.append((at, at + len(form)))
                at = data.find(form, at + len(form))
        pieces: list[bytes] = []
        copied = 0
        for start, end in sorted(found):
            if start > copied or not pieces:
                pieces += data[copied:start], HIDDEN
            copied = max(copied, end)
        return b"".join([*pieces, data[copied:]])


class RecentMasks:
    """Carries the credentials that one handler named over to later ones, which may echo them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.latest: tuple[str, ...] = ()

    def add(self, secret: str) -> None:
        with self._lock:
            self.latest = (*(s for s in self.latest if s != secret), secret)[-MAX_MASKS:]
