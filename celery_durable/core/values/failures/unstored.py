"""What is kept of an exception's attribute that is no data, such as an HTTP response."""

from __future__ import annotations

import contextlib
import math
from typing import Any

from celery_durable.core.names import brief, stored_under
from celery_durable.core.values.failures import http
from celery_durable.core.values.failures.masking import Masker, is_secret

Part = dict[str, Any]

_TELLING = ("id", "name", "type", "code", "status", "state", "reason", "method", "request_id")
_MOST_PUBLIC, _LONGEST_PUBLIC = 50, 200


@stored_under("celery_durable.core.failures")
class Unstored(str):
    """Prints like the part of an exception that it replaces, and has its simplest attributes."""

    shown = "<unstored>"

    def __repr__(self) -> str:
        return self.shown

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{brief(self.shown)} was not stored with its exception, so it has no {name!r}. Catch "
            "the exception inside the step, and return or raise the plain data that you need."
        )


def remains_of(value: object, room: int, masker: Masker, printed: str) -> Part:
    """What can be stored beside its text. `printed` is that text."""
    with contextlib.suppress(Exception):  # It is another library's object.
        if message := http.record(value, room, masker):
            return {"http": message}
    with contextlib.suppress(Exception):
        public = [pair for pair in vars(value).items() if _is_public(*pair, printed)]
        return {"public": dict(public[: min(_MOST_PUBLIC, room // 64)])} if public else {}
    return {}


def _is_public(name: str, value: object, printed: str) -> bool:
    if name.startswith("_") or is_secret(name):
        return False
    if type(value) is str:  # Any other text may be a secret, whatever it is called.
        return len(value) <= _LONGEST_PUBLIC and (name in _TELLING or value in printed)
    return value is None or (isinstance(value, (int, float)) and math.isfinite(value))


def rebuild(part: Part) -> Any:
    if message := part.get("http"):
        with contextlib.suppress(Exception):
            return http.rebuild(message)
    stand_in = Unstored(part["text"])
    if message and "status" in message:
        vars(stand_in)["status_code"] = message["status"]
    vars(stand_in).update(part.get("public", {}), shown=part["repr"])
    return stand_in
