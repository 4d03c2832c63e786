"""Tells the steps that --shared marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepmesh._host.settings import StartError


@dataclass(frozen=True)
class Libraries:
    everything: bool
    # Each is a file, a folder, a module or a package.
    places: Sequence[str]

    def have(self, matcher: Any) -> bool:
        return self.everything or any(_defines(place, matcher) for place in self.places)

    def check(self, matchers: Sequence[Any]) -> None:
        if self.everything and not matchers:
            raise StartError("--shared marks nothing, as the project has no steps")
        for place in self.places:
            if not any(_defines(place, matcher) for matcher in matchers):
                raise StartError(f"--shared={place} marks nothing, as no step is defined in such a path or package")


def _defines(place: str, matcher: Any) -> bool:
    if not place:
        return False
    if f"{matcher.func.__module__}.".startswith(f"{place}."):
        return True
    return Path(matcher.location.filename).resolve().is_relative_to(Path(place).resolve())
