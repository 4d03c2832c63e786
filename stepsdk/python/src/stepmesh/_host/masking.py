"""Tells the coordinator what to hide. The host itself hides nothing."""

import threading
from collections.abc import Iterable

from stepmesh.step.v1 import result_pb2 as pb

_MAX_MASK_BYTES = 8 << 20
# These bound what a team carries from one scenario to the next.
_MAX_RECENT_MASKS = 64
_MAX_RECENT_MASK_BYTES = 16 << 10


def utf8(text: str) -> bytes:
    """Replaces lone surrogates, which protobuf refuses."""
    return text.encode(errors="replace")


def valid(text: str) -> str:
    return utf8(text).decode()


def add_masks(result: pb.Result, secrets: Iterable[str]) -> None:
    """Adds those that are not among the result's changes. With too many, nothing is left that could show one."""
    told = {value.json for value in result.changes.values() if value.secret}
    masks = [valid(secret) for secret in dict.fromkeys(secrets) if secret and secret not in told]
    if sum(len(mask.encode()) for mask in masks) <= _MAX_MASK_BYTES:
        result.masks.extend(masks)
        return
    result.outcome = pb.OUTCOME_FAILED
    result.message = f"a step may mask {_MAX_MASK_BYTES >> 20} MiB; all that this one left behind was dropped"
    for name in ("stack", "changes", "evidence"):
        result.ClearField(name)


class RecentMasks:
    """Carries what one handler has masked over to other scenarios, since a team may keep a token for all of them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.latest: tuple[str, ...] = ()

    def add(self, secret: str) -> None:
        if len(utf8(secret)) > _MAX_RECENT_MASK_BYTES:
            return
        with self._lock:
            self.latest = (*(s for s in self.latest if s != secret), secret)[-_MAX_RECENT_MASKS:]
