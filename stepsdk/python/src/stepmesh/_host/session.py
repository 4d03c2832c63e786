"""The values that all steps of a scenario share."""

import json
from collections.abc import Iterator, Mapping, MutableMapping
from decimal import Decimal
from typing import Any

from stepmesh._host import masking
from stepmesh.step.v1.result_pb2 import Result, Value

_MAX_BYTES = 4 << 20
_MAX_KEYS = 1000
_MAX_KEY_BYTES = 200


class MissingKeyError(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Session(MutableMapping[str, Any]):
    """JSON values by key, shared across teams and waits.

    Reading gives a copy, so a value that was changed must be set again.
    A number that a float would round is read as a Decimal.
    """

    def __init__(self, sent: Mapping[str, Value]) -> None:
        self._json = {key: value.json for key, value in sent.items() if value.json}
        self._secret_keys = {key for key, value in sent.items() if value.secret}
        self._secrets: list[str] = []
        self._reads: dict[str, None] = {}
        self._changes: dict[str, Value] = {}

    def __getitem__(self, key: str) -> Any:
        if len(self._reads) < _MAX_KEYS and _is_key(key):
            self._reads[key] = None
        if key not in self._json:
            raise MissingKeyError(f"the session has no key {key!r}; it has {self._others(key)}")
        return json.loads(self._json[key], parse_float=_number)

    def __setitem__(self, key: str, value: Any) -> None:
        self._store(key, encode(value), secret=False)

    def set_secret(self, key: str, value: Any) -> None:
        """Sets a value that no report, log or trace shows."""
        encoded = encode(value)
        self._secrets.append(encoded)
        self._store(key, encoded, secret=True)

    def __delitem__(self, key: str) -> None:
        del self._json[key]
        self._changes[key] = Value()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._json))

    def __len__(self) -> int:
        return len(self._json)

    def _others(self, missing: object) -> str:
        """Names those who have "card" if "card.Sam" is missing, and otherwise every key."""
        family = str(missing).partition(".")[0]
        names = [key.removeprefix(f"{family}.") for key in self if key.startswith(f"{family}.")]
        if names:
            return f"{family!r} for {', '.join(names)}"
        return ", ".join(self) or "none"

    def _store(self, key: str, encoded: str, *, secret: bool) -> None:
        if not _is_key(key):
            raise ValueError(f"{key!r:.40} cannot be a session key: use a string of 1 to {_MAX_KEY_BYTES} bytes")
        after = self._json | {key: encoded}
        size = sum(len(text.encode()) for text in after.values())
        if size > _MAX_BYTES or len(after) > _MAX_KEYS:
            raise ValueError(
                f"setting {key!r} would make the session {size} bytes in {len(after)} keys; "
                f"the limits are {_MAX_BYTES} and {_MAX_KEYS}. Attach large data instead"
            )
        self._changes[key] = Value(json=encoded, secret=secret)
        self._json[key] = encoded
        if secret:
            self._secret_keys.add(key)

    def _report(self, result: Result) -> None:
        result.reads.extend(list(self._reads))
        for key, value in list(self._changes.items()):
            result.changes[key].CopyFrom(value)


def _is_key(key: object) -> bool:
    return isinstance(key, str) and 0 < len(masking.utf8(key)) <= _MAX_KEY_BYTES and masking.utf8(key).decode() == key


def _number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def encode(value: Any) -> str:
    """Writes a Decimal with all its digits, which the json module cannot."""
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(encode, value)) + "]"
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return "{" + ",".join(f"{encode(key)}:{encode(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
