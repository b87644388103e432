"""Tracebacks that hold the user's frames, and none of the machinery that called them."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Iterator, Sequence
from types import FrameType, FunctionType, TracebackType
from typing import Any

_OURS = ("celery_durable", "celery", "billiard")
#: Left out only where we are their caller.
_RUNNERS = ("asyncio", "concurrent", "contextlib", "threading", "asgiref")
_FIRST_KEPT, _LAST_KEPT = 10, 40


def _is_users(trace: TracebackType | None) -> Iterator[bool]:
    shown = False
    for frame, _ in traceback.walk_tb(trace):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        shown = package not in _OURS and (shown or package not in _RUNNERS)
        yield shown


def users_frames(error: BaseException) -> list[tuple[str, int, str]]:
    """The file, line and function of each, outermost first."""
    trace = error.__traceback__
    frames = [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for (frame, line), shown in zip(traceback.walk_tb(trace), _is_users(trace), strict=True)
        if shown
    ]
    del frames[_FIRST_KEPT:-_LAST_KEPT]
    return frames


def users_traceback(error: BaseException) -> str:
    whole = traceback.TracebackException.from_exception(error, lookup_lines=False)
    unseen: list[tuple[Any, Any]] = [(whole, error)]
    while unseen:
        shown, each = unseen.pop()
        if shown is not None and each is not None:
            mask = _is_users(each.__traceback__)
            shown.stack[:] = [frame for frame, kept in zip(shown.stack, mask, strict=False) if kept]
            unseen += [(shown.__cause__, each.__cause__), (shown.__context__, each.__context__)]
            if members := getattr(shown, "exceptions", None):
                unseen += zip(members, each.exceptions, strict=False)
    return "".join(whole.format())


def as_traceback(frames: Sequence[Sequence[Any]]) -> TracebackType | None:
    trace = None
    for filename, line, function in reversed(frames):
        trace = TracebackType(trace, _frame(filename, line, function), -1, line)
    return trace


def _never_started() -> Iterator[None]:
    yield


@functools.lru_cache(maxsize=1024)
def _frame(filename: str, line: int, function: str) -> FrameType:
    """Python has no constructor for frames. A generator's is one that refers to no caller."""
    code = _never_started.__code__.replace(
        co_filename=filename, co_name=function, co_firstlineno=line
    )
    frame: FrameType = FunctionType(code, {"__name__": "<recorded>"})().gi_frame
    return frame
