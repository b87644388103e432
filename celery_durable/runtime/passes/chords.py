"""Keeping a chord alive while a member is parked, and speaking up where that cannot be done."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from celery import Task
from celery.backends.base import BaseKeyValueStoreBackend
from celery.exceptions import ChordError

from celery_durable.core.logs import logger
from celery_durable.core.records import Claim

#: The most that memcached takes as a length of time.
DEFAULT_LIFETIME_SECONDS = 30 * 24 * 3600
#: A chord's size is stored only once its last member is sent, so a young one may lack it.
_SIZED_WITHIN_SECONDS = 3600


def install() -> None:
    """Give `result_chord_expires` a default. Not in `app.conf`, where it would hide the user's."""
    celerys = getattr(BaseKeyValueStoreBackend, "chord_expires", None)
    if celerys is None:
        return

    def chord_expires(backend: Any) -> Any:
        seconds = celerys.fget(backend)
        if seconds and backend.app.conf.get("result_chord_expires") is None:
            return max(seconds, DEFAULT_LIFETIME_SECONDS)
        return seconds

    BaseKeyValueStoreBackend.chord_expires = property(chord_expires)


def check_at_start(task: Task, request: Mapping[str, Any]) -> None:
    backend = task.backend
    if _chord_of(request) and not _outlives_results(backend) and (seconds := _lifetime(backend)):
        _warn_once(task.name, seconds)


def check_at_end(task: Task, claim: Claim, request: Mapping[str, Any]) -> None:
    """Call before Celery reports the end, which on Redis would wait for ever for lost members."""
    chord, backend = _chord_of(request), task.backend
    if chord is None or claim.restarts or not (lifetime := _lifetime(backend)):
        return
    group_id, body = chord
    age = (claim.now - claim.created_at) / 1e6
    advice = (
        f"{task.name}[{claim.id!r}] ended after {age:.0f} s, and the result backend keeps a chord "
        f"for {lifetime:.0f} s. Raise "
        f"{'result_chord_expires' if _outlives_results(backend) else 'result_expires'}."
    )
    if not _is_redis(backend):
        if age > lifetime:
            logger.error("The chord %r may have expired, and never finish: %s", group_id, advice)
    elif age > min(lifetime / 2, _SIZED_WITHIN_SECONDS) and _is_gone(backend, group_id):
        error = ChordError(f"The chord {group_id!r} has expired: {advice}")
        logger.error("%s", error)
        try:
            raise error
        except ChordError:
            backend.chord_error_from_stack(task.app.signature(body), error)


def _chord_of(request: Mapping[str, Any]) -> tuple[str, Any] | None:
    """The group id and body of the chord that waits for this task, or for the end of its chain."""
    if request.get("is_eager"):
        return None
    if request.get("chord") and request.get("group"):
        return request["group"], request["chord"]
    for later in reversed(request.get("chain") or ()):
        options = later.get("options") or {}
        if options.get("chord") and options.get("group_id"):
            return options["group_id"], options["chord"]
    return None


def _is_redis(backend: Any) -> bool:
    return any(cls.__module__ == "celery.backends.redis" for cls in type(backend).__mro__)


def _is_gone(backend: Any, group_id: str) -> bool:
    """Whether Redis has neither the chord's size nor the mark that its body was sent."""
    return not any(backend.get(backend.get_key_for_group(group_id, end)) for end in (".s", ".c"))


def _outlives_results(backend: Any) -> bool:
    counts_members = _is_redis(backend) or getattr(backend, "implements_incr", False)
    return bool(counts_members) and hasattr(backend, "chord_expires")


def _lifetime(backend: Any) -> float | None:
    seconds: float | None = (
        backend.chord_expires if _outlives_results(backend) else backend.prepare_expires(None)
    )
    return seconds


@functools.cache
def _warn_once(task_name: str, seconds: float) -> None:
    logger.warning(
        "%s is in a chord, which this result backend or version of Celery keeps only for "
        "result_expires (%.0f s). If the task waits for longer, the chord cannot finish. Set "
        "result_expires above its longest wait.",
        task_name,
        seconds,
    )
