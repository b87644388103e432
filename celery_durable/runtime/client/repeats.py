"""A repeated start is dropped with its links and its chain, which would look like a hang."""

from __future__ import annotations

import json
from contextlib import suppress

from celery_durable.backends.reads.executions import WITH_CANVAS, get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.logs import logger
from celery_durable.core.records import Start
from celery_durable.errors import DurableError

_NAMES = {"callbacks": "link", "errbacks": "link_error", "chain": "chain", "chord": "chord"}


def warn_of_dropped_canvas(store: SqlStore, repeat: Start) -> None:
    """Not of the parts that the first start had too, as when a report is made again."""
    given, first = json.loads(repeat.canvas), {}
    if not any(map(given.get, _NAMES)):
        return
    with suppress(DurableError):  # The start has succeeded, so this must not fail it.
        first = json.loads(get_execution(store, repeat.id, WITH_CANVAS).canvas)
    if lost := [
        name for key, name in _NAMES.items() if given.get(key) not in (None, [], first.get(key))
    ]:
        logger.warning(
            "%s[%r] was already started, so the %s of this call will never run. Give it a new "
            "task_id, or wait for the first start's result.",
            repeat.task,
            repeat.id,
            " and ".join(lost),
        )
