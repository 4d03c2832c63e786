"""Turns an exception into a message, and a stack of the team's own lines."""

import os
import site
import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path

from stepmesh._host import masking
from stepmesh._host.texts import cut

# These keep one exception from crowding its causes out of the stack.
_MAX_FRAMES = 50
_MAX_CAUSE_BYTES = 4 << 10
_MAX_CAUSES = 50

_HOST = f"{Path(__file__).parent.parent}{os.sep}"
_LIBRARIES = (sysconfig.get_path("stdlib") + os.sep, *site.getsitepackages(), site.getusersitepackages(), "<")


@dataclass(frozen=True)
class Failure:
    message: str
    error_type: str = ""
    # One line for each frame, innermost first.
    stack: tuple[str, ...] = ()


def describe(error: BaseException, framework: str) -> Failure:
    """Leaves out the frames of the host, and those in the framework's folder."""
    frames = _frames(error, framework)
    stack = _lines(frames)
    for cause in _causes(error):
        headline = cut(masking.valid(_headline(cause)), _MAX_CAUSE_BYTES)
        stack += [f"caused by {headline}", *_lines(_frames(cause, framework))]
    message = _headline(error)
    if isinstance(error, AssertionError):
        # A bare assert says nothing but its own line.
        message = _text(error) or (frames and frames[0].line) or message
    return Failure(message, type(error).__name__, tuple(stack))


def _causes(error: BaseException) -> list[BaseException]:
    """Returns the exceptions behind one, with the members of a group."""
    found = [error]
    for each in found:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        for cause in (*members, _cause(each)):
            if cause is not None and len(found) <= _MAX_CAUSES and not any(cause is other for other in found):
                found.append(cause)
    return found[1:]


def _cause(error: BaseException) -> BaseException | None:
    return error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _headline(error: BaseException) -> str:
    return f"{type(error).__name__}: {_text(error)}".removesuffix(": ")


def _frames(error: BaseException, framework: str) -> list[traceback.FrameSummary]:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((_HOST, framework))]
    frames.reverse()
    # Steps that are installed as a package have only a library's frames.
    first = next((i for i, frame in enumerate(frames) if not frame.filename.startswith(_LIBRARIES)), 0)
    return frames[first:]


def _lines(frames: list[traceback.FrameSummary]) -> list[str]:
    lines = [_line(frame) for frame in frames[:_MAX_FRAMES]]
    if len(frames) > _MAX_FRAMES:
        lines.append(f"({len(frames) - _MAX_FRAMES} more frames)")
    return lines


def _line(frame: traceback.FrameSummary) -> str:
    return f"{relative(frame.filename)}:{frame.lineno} {frame.name}"


def relative(file: str) -> str:
    """Writes a file's name from the working folder, or from the folder of libraries that has it."""
    roots = sorted((os.getcwd(), *_LIBRARIES), key=len, reverse=True)
    path = Path(os.path.abspath(file)) if not file.startswith("<") else Path(file)
    return next((path.relative_to(root) for root in roots if path.is_relative_to(root)), Path(file)).as_posix()
