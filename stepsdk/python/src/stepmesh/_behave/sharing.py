"""Keeps the attributes that --share names equal to the session's values of the same names."""

from collections.abc import Sequence
from typing import Any

from stepmesh._host.session import Session, encode
from stepmesh._host.settings import StartError

_BEHAVES_OWN = {
    *("aborted", "active_outline", "captured", "cleanup_errors", "config", "failed", "feature"),
    *("rule", "scenario", "stepmesh", "table", "tags", "text"),
}


def read_names(options: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(name.strip() for option in options for name in option.split(",")))
    for name in names:
        if not name.isidentifier() or name.startswith("_"):
            raise StartError(f"--share takes the names of attributes, as in --share order_id, and not {name!r}")
        if name in _BEHAVES_OWN:
            raise StartError(f"--share cannot take context.{name}, which is behave's own")
    return names


class Sharing:
    """An attribute is replaced only when its JSON has changed, so it keeps its type and identity until then."""

    def __init__(self, names: Sequence[str], context: Any) -> None:
        self._context = context
        # What each side had when they last agreed. None is for no value.
        self._agreed: dict[str, str | None] = dict.fromkeys(names)
        self._sent: dict[str, str | None] = dict.fromkeys(names)

    def receive(self, session: Session) -> None:
        for name in self._agreed:
            sent = session._json.get(name)
            if sent == self._sent[name]:
                continue
            self._sent[name] = self._agreed[name] = None
            self._context._stack[0].pop(name, None)
            if sent is not None:
                value = session[name]
                with self._context.use_with_user_mode():
                    setattr(self._context, name, value)
                self._sent[name], self._agreed[name] = sent, encode(value)

    def send(self, session: Session) -> list[str]:
        """Returns why some could not be shared."""
        faults = []
        for name in self._agreed:
            try:
                self._send(name, session)
            except (TypeError, ValueError, RecursionError) as error:
                faults.append(f"context.{name} is shared with other teams, and JSON cannot hold its value: {error}")
        return faults

    def _send(self, name: str, session: Session) -> None:
        if name not in self._context:
            if self._agreed[name] is not None and name in session._json:
                del session[name]
            self._sent[name] = self._agreed[name] = None
            return
        value = getattr(self._context, name)
        _check_keys(value)
        encoded = encode(value)
        if encoded == self._agreed[name]:
            return
        if name in session._secret_keys:
            session.set_secret(name, value)
        else:
            session[name] = value
        self._sent[name] = self._agreed[name] = encoded


def _check_keys(value: object) -> None:
    """The json module would turn the key 1 into "1"."""
    if isinstance(value, dict):
        if others := [key for key in value if not isinstance(key, str)]:
            raise TypeError(f"it has a key of type {type(others[0]).__name__}")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _check_keys(item)
