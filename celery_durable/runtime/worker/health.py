"""What a worker says of its sweeper, heartbeat and keys, when it is asked through the broker."""

from __future__ import annotations

import time
from typing import Any

from celery_durable.backends.db.database import Database
from celery_durable.runtime.heartbeat import RENEW, Renewer
from celery_durable.runtime.worker.jobs import TIMERS
from celery_durable.runtime.worker.sweeper import READ, Sweeper

#: In the answer to `celery inspect stats`.
FIELD = "celery_durable"
#: Executions stall, or run a step again, while a worker fails at one of these.
VITAL = (READ, TIMERS, RENEW)
#: A job that has taken this long is reported before it fails.
_SLOW_SECONDS = 5


def report(store: Database, sweeper: Sweeper, renewer: Renewer) -> dict[str, Any]:
    """From memory, so that the worker's event loop waits for nothing."""
    now = time.monotonic()
    failing = {
        ("sweeper", what): ("It is still waiting for an answer.", since)
        for what, since in sweeper.busy_since().items()
        if now - since > _SLOW_SECONDS
    }
    for part, troubles in (("sweeper", sweeper.troubles.current), ("heartbeat", renewer.failing())):
        failing |= {
            (part, what): (each.cause, each.since) for what, each in troubles.copy().items()
        }
    keys, store_id = store.keyring, store.id if store.is_open else None
    return {
        "keys": {"store": store_id, "writes": keys.current_id, "reads": list(keys.key_ids)},
        "failing": [
            {"part": part, "job": what, "cause": cause, "seconds": round(now - since, 1)}
            for (part, what), (cause, since) in failing.items()
        ],
    }
