"""Reads a team's .steps files as text. Only the coordinator parses them."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from stepmesh._host.settings import StartError
from stepmesh.step.v1.manifest_pb2 import StepsFile

MAX_MANIFEST_BYTES = 8 << 20
_NOT_TEXT = "the file is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8"


def read(paths: Sequence[str]) -> list[StepsFile]:
    """Returns the named files, and those below the named folders, in the order of their names."""
    texts: dict[str, str] = {}
    for given in paths:
        try:
            _add(texts, given)
        except OSError as error:
            raise _refusal(error.filename or given, str(error.strerror)) from None
    return [StepsFile(file=name, text=text) for name, text in sorted(texts.items())]


def _add(texts: dict[str, str], given: str) -> None:
    if not os.path.exists(given):
        raise _refusal(given, "there is no such file")
    root = Path(given)
    found = [file for file in (_below(root) if root.is_dir() else [root]) if file.suffix == ".steps"]
    if not found:
        raise _refusal(given, "this is neither a .steps file nor a folder that has one")
    for file in found:
        name = (_portable_name(root) / file.relative_to(root)).as_posix()
        text = _text_of(file, name)
        if texts.setdefault(name, text) != text:
            raise _refusal(name, "two different files have this name; rename one")
        if sum(map(len, texts.values())) > MAX_MANIFEST_BYTES:
            raise _refusal(name, "with it the files pass a manifest's limit of 8 MiB")


def _below(folder: Path) -> Iterator[Path]:
    """Passes over hidden files, such as an editor's."""
    for entry in folder.iterdir():
        if entry.name.startswith("."):
            continue
        if entry.is_dir() and not entry.is_symlink():
            yield from _below(entry)
        else:
            yield entry


def _portable_name(given: Path) -> Path:
    """Returns a name for a path that is the same on every machine."""
    path = Path(os.path.normpath(given))
    if not path.is_absolute():
        return path
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)


def _text_of(file: Path, name: str) -> str:
    with file.open("rb") as stream:
        data = stream.read(MAX_MANIFEST_BYTES + 1)
    if len(data) > MAX_MANIFEST_BYTES:
        raise _refusal(name, "the file is larger than a manifest's limit of 8 MiB")
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise _refusal(name, _NOT_TEXT) from None
    if "\0" in text:
        raise _refusal(name, _NOT_TEXT)
    # A checkout's line ends depend on the machine, and a manifest must not.
    return re.sub(r"\r\r\n|\r\n|\r", "\n", text)


def _refusal(name: str, reason: str) -> StartError:
    return StartError(f"--steps: {name}: {reason}")
