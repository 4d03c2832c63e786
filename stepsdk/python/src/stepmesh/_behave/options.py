"""What a team can say about a step, beyond what behave knows."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

from stepmesh.step.v1.manifest_pb2 import Pattern

_ATTRIBUTE = "_stepmesh_options"
_FOR_ARGUMENT = re.compile(r"(.+)\.<([1-9][0-9]{0,3})>")
_PLACEHOLDER = re.compile(r"(^|\.)<[^<>]*>(\.|$)")
_Function = TypeVar("_Function", bound=Callable[..., object])


def options(
    *,
    repeatable: bool = False,
    timeout: timedelta | None = None,
    needs: Sequence[str] = (),
    provides: Sequence[str] = (),
    examples: Sequence[str] = (),
) -> Callable[[_Function], _Function]:
    """Decorates a step's function, above or below behave's own decorator. Under behave alone it does nothing.

    A repeatable step does no harm if it runs twice, and may follow `within`. `timeout` replaces the run's.
    `needs` and `provides` are session keys, and `examples` are sentences, for the catalog.
    The key "card.<1>" stands for f"card.{holder}", where `holder` is the pattern's first field.
    """
    if any(isinstance(texts, str) for texts in (needs, provides, examples)):
        raise TypeError("needs, provides and examples each take a list of strings")
    if timeout is not None and (not isinstance(timeout, timedelta) or timeout <= timedelta()):
        raise ValueError("a step's timeout must be a positive timedelta, as in timeout=timedelta(seconds=5)")
    said = Pattern(repeatable=repeatable, timeout=timeout, needs=needs, provides=provides, examples=examples)

    def decorate(function: _Function) -> _Function:
        setattr(function, _ATTRIBUTE, said)
        return function

    return decorate


def options_of(function: object) -> Pattern:
    return getattr(function, _ATTRIBUTE, Pattern())


def fault_in_keys(pattern: Pattern, arguments: int) -> str | None:
    """Finds a key in `needs` or `provides` that is named by an argument which the pattern lacks."""
    for key in (*pattern.needs, *pattern.provides):
        named = _FOR_ARGUMENT.fullmatch(key)
        if _PLACEHOLDER.search(named[1] if named else key):
            return f"the session key {key!r} must end in the number of one argument, counted from 1, as in 'card.<1>'"
        if named and int(named[2]) > arguments:
            return f"the session key {key!r} is named by argument {named[2]}, and the pattern has {arguments}"
    return None
