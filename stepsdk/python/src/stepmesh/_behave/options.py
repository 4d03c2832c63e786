"""What a team can say about a step, beyond what behave knows."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

from stepmesh.step.v1.manifest_pb2 import Pattern

_ATTRIBUTE = "_stepmesh_options"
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
