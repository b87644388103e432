"""Keeping a chord from waiting for ever, because it has expired or a member was never started."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from celery import Task
from celery.exceptions import ChordError

from celery_durable.backends.reads.executions import Selection, find_executions
from celery_durable.backends.store import SqlStore
from celery_durable.core.logs import logger
from celery_durable.core.records import Claim
from celery_durable.core.states import Status
from celery_durable.runtime.compat.chords import (
    has_own_lifetime,
    is_gone_from_redis,
    is_redis,
    lifetime_of,
)
from celery_durable.runtime.compat.replacing import Additions
from celery_durable.runtime.transport.result_backend import bounded

#: A chord's size is stored only once its last member is sent, so a young one may lack it.
_SIZED_WITHIN_SECONDS = 3600
_ALL = 2**31 - 1


def check_at_start(task: Task, request: Mapping[str, Any]) -> None:
    if _chord_of(request) is None:
        return
    if not has_own_lifetime(task.backend) and (seconds := lifetime_of(task.backend)):
        _warn_once(task.name, seconds)


def check_at_end(task: Task, claim: Claim, request: Mapping[str, Any]) -> None:
    """Call before Celery reports the end, which on Redis would wait for ever for lost members."""
    chord = _chord_of(request)
    if chord is None or claim.restarts or not (lifetime := lifetime_of(backend := task.backend)):
        return
    group_id, body = chord
    age = (claim.now - claim.created_at) / 1e6
    advice = (
        f"{task.name}[{claim.id!r}] ended after {age:.0f} s, and the result backend keeps a chord "
        f"for {lifetime:.0f} s. Raise "
        f"{'result_chord_expires' if has_own_lifetime(backend) else 'result_expires'}."
    )
    if not is_redis(backend):
        if age > lifetime:
            logger.error("The chord %r may have expired, and never finish: %s", group_id, advice)
    elif age > min(lifetime / 2, _SIZED_WITHIN_SECONDS) and bounded(
        backend, lambda: is_gone_from_redis(backend, group_id)
    ):
        error = ChordError(f"The chord {group_id!r} has expired: {advice}")
        logger.error("%s", str(error))
        try:
            raise error
        except ChordError:
            backend.chord_error_from_stack(task.app.signature(body), error)


def uncount_unstarted(
    store: SqlStore, task: Task, claim: Claim, request: Mapping[str, Any]
) -> None:
    """A cancel or a failure may have come between `add_to_chord`'s count and its start.

    Call before Celery reports the end, which is when the chord next compares its numbers.
    """
    chord = _chord_of(request)
    if chord is None or claim.status == Status.COMPLETED or not is_redis(backend := task.backend):
        return
    additions = Additions(backend, chord[0], claim.id)
    if counted := bounded(backend, additions.children):
        children = find_executions(store, Selection(parent_id=claim.id), _ALL)
        started = {child.id for child in children}
        for mark, child_id in counted.items():
            if child_id not in started:
                bounded(backend, functools.partial(additions.uncount, mark))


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


@functools.cache
def _warn_once(task_name: str, seconds: float) -> None:
    logger.warning(
        "%s is in a chord, which this result backend or version of Celery keeps only for "
        "result_expires (%.0f s). If the task waits for longer, the chord cannot finish. Set "
        "result_expires above its longest wait.",
        task_name,
        seconds,
    )
