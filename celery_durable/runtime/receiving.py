"""What both kinds of task check when a message arrives."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from celery.exceptions import Ignore

from celery_durable.backends.db.database import Database
from celery_durable.core.logs import logger
from celery_durable.runtime.transport.messages import HEADER

_REQUEUE_PAUSE_SECONDS = 1


def is_for_this_store(store: Database, request: Mapping[str, Any]) -> bool:
    sender = request[HEADER]
    if sender.get("store", store.id) == store.id:
        return True
    logger.error(
        "%s[%r] was stored in %r, but this worker uses another store, %r, and cannot run it. Give "
        "senders and workers the same durable_database_url.",
        request.get("task"),
        request.get("id"),
        sender.get("url"),
        store.shown_url,
    )
    return False


class Requeue(Ignore):  # type: ignore[misc]
    """Gives a message back to the broker. Celery's `Reject` would log a traceback each time."""


def requeue() -> Requeue:
    """For a message that is the only copy of a start or an event, while it cannot be stored."""
    time.sleep(_REQUEUE_PAUSE_SECONDS)
    return Requeue()
