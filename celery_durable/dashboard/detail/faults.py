"""A recorded error as a page shows it: what it is, and the user's line that it came from."""

from __future__ import annotations

import re
from typing import NamedTuple

from celery_durable.backends.reads.executions import CLIP
from celery_durable.backends.reads.steps import whole_value
from celery_durable.backends.store import SqlStore
from celery_durable.core.values.boundary import ErrorInfo
from celery_durable.dashboard.previews import Value
from celery_durable.errors import EncryptionKeyError

_MESSAGE, _TRACEBACK = 1_000, 4_000
_HEADING = "Traceback (most recent call last):\n"
_FRAME = re.compile(r'^  File "(.*)", line (\d+), in (.*)\n(?:    (.*)\n)?', re.MULTILINE)
#: Ends where the name of an installed package, or of a standard module, ends.
_INSTALLED = re.compile(
    r".*[/\\](?:site|dist)-packages[/\\][^/\\]*|.*[/\\]lib(?:64)?[/\\]python[^/\\]*|.*\\Lib\\|<.*"
)


class Frame(NamedTuple):
    file: str
    line: str
    function: str
    source: str


class Fault(NamedTuple):
    type: str
    message: Value
    frame: Frame | None
    traceback: Value | None


def fault(store: SqlStore, execution_id: str, key: str | None, clipped: str | None) -> Fault | None:
    """A clipped error is no longer JSON, so it is read again, whole."""
    is_cut = clipped is not None and len(clipped) > CLIP
    try:
        stored = whole_value(store, execution_id, key, "error") if is_cut else clipped
    except EncryptionKeyError as missing:
        return Fault(type(missing).__name__, Value(str(missing), False), None, None)
    if stored is None:
        return None
    error = store.values.describe_failure(stored)
    text = error.traceback or ""
    if len(error.message) > _MESSAGE:  # So that it does not crowd out the frames.
        text = text.replace(error.message, f"{error.message[:100]}…")
    shown = Value(_ends(text), text != error.traceback or len(text) > _TRACEBACK) if text else None
    message = Value(error.message[:_MESSAGE], len(error.message) > _MESSAGE)
    return Fault(error.type, message, users_frame(error), shown)


def _ends(text: str) -> str:
    half = _TRACEBACK // 2
    return text if len(text) <= _TRACEBACK else f"{text[:half]}\n…\n{text[-half:]}"


def users_frame(error: ErrorInfo) -> Frame | None:
    """The innermost that is not a library's. The application may be an installed package too."""
    text = error.traceback or ""
    if "\n" in error.message:  # It may quote a traceback.
        text = text.replace(error.message, "")
    frames = [Frame(*found) for found in _FRAME.findall(text.rpartition(_HEADING)[2])]
    own = [frame for frame in frames if _package(frame) is None]
    # The outermost is the task or the step, since our own frames are not recorded.
    own = own or [frame for frame in frames if _package(frame) == _package(frames[0])]
    return own[-1] if own else None


def _package(frame: Frame) -> str | None:
    found = _INSTALLED.match(frame.file)
    return found[0] if found else None
