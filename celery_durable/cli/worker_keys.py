"""For `check` and `rekey`: whether this process and the workers can read each other's values."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple

from celery import Celery

from celery_durable.core.keyring import SETTING
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.broker import connect
from celery_durable.runtime.worker import health

_CONNECT_SECONDS = 3
REPLY_SECONDS = 1.0


class Keys(NamedTuple):
    """The ids of one process's keys."""

    writes: str | None
    reads: list[str]

    @property
    def writing(self) -> str:
        return f"under the key {self.writes}" if self.writes else "plain text"


def own(app: Celery) -> Keys:
    keys = runtime_of(app).store.keyring
    return Keys(keys.current_id, list(keys.key_ids))


def in_answers(app: Celery, answers: Mapping[str, Any]) -> dict[str, Keys]:
    """By worker, from its answer to `inspect stats`. Those of other stores are left out."""
    store = runtime_of(app).store
    told = {name: each.get(health.FIELD, {}).get("keys") for name, each in sorted(answers.items())}
    return {
        name: Keys(keys["writes"], keys["reads"])
        for name, keys in told.items()
        if keys and not (keys["store"] and store.is_open and keys["store"] != store.id)
    }


def ask(app: Celery) -> dict[str, Keys]:
    """Empty if none answers, or they cannot be asked."""
    if not (runtime_of(app).has_workers and app.conf.worker_enable_remote_control):
        return {}
    try:
        with closing(connect(app, _CONNECT_SECONDS)) as connection:
            if not connection.supports_exchange_type("fanout"):
                return {}
            answers = app.control.inspect(connection=connection, timeout=REPLY_SECONDS).stats()
    except Exception:  # Each transport has errors of its own. The caller says that none answered.
        return {}
    return in_answers(app, answers or {})


def gaps(processes: Mapping[str, Keys], written: set[str | None]) -> list[str]:
    """A sentence for each of the `written` keys that some of them lack."""
    lacking = {
        key_id: [name for name, keys in processes.items() if key_id not in keys.reads]
        for key_id in sorted(filter(None, written))
    }
    return [
        f"The key {key_id} is missing from {SETTING} in {', '.join(names)}."
        for key_id, names in lacking.items()
        if names
    ]


def strays(workers: Mapping[str, Keys], wanted: Keys) -> list[str]:
    """A sentence for each worker that writes otherwise."""
    return [
        f"{name} writes {keys.writing}."
        for name, keys in workers.items()
        if keys.writes != wanted.writes
    ]
