"""Triggers: tasks that a broadcast starts. Workers keep them in SQL for dispatchers to read."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import NOW, PerDialect, arg, args, many
from celery_durable.backends.executions import scheduling
from celery_durable.backends.schema import triggers
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.backends.waits.settlements import INSERT_MATCH
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import derive, stable_id
from celery_durable.core.records import Start

T = triggers.c


class Trigger(NamedTuple):
    task: str
    event: str
    filter: str
    route: str
    canvas: str


_SAVE = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(triggers).values(**args(triggers, *Trigger._fields), seen_at=NOW),
        *Trigger._fields[1:],
        "seen_at",
    )
)
_ALL = sa.select(T.task, T.route, (NOW - T.seen_at).label("unseen"))
_DROP = triggers.delete().where(
    T.task == arg("task"), T.seen_at <= NOW - arg("unseen", sa.BigInteger)
)
_FOR_EVENTS = sa.select(*(T[name] for name in Trigger._fields)).where(T.event.in_(many("names")))


@autocommit
def write_triggers(tx: Tx, known: Collection[Trigger]) -> list[tuple[str, str, int]]:
    """Gives the task and route of each other trigger, and how long ago a worker last saved it."""
    for trigger in known:
        tx.run(_SAVE, **trigger._asdict())
    tasks = {trigger.task for trigger in known}
    return [(row.task, row.route, row.unseen) for row in tx.run(_ALL) if row.task not in tasks]


@autocommit
def drop_trigger(tx: Tx, task: str, unseen: int) -> bool:
    return bool(tx.run(_DROP, task=task, unseen=unseen).rowcount)


def fire_triggers(tx: Tx, batch: Iterable[StoredEvent]) -> None:
    """In the transaction that ends the events' dispatch, so each fires exactly once."""
    firing = [event for event in batch if event.row.triggers and not event.rejection]
    if not firing:
        return
    known = tx.run(_FOR_EVENTS, names=list({event.name for event in firing})).all()
    for event in firing:
        starts = [
            Start(
                stable_id(tx.db.id, event.seq, event.row.sent_at, trigger.task),
                trigger.task,
                tx.db.values.payload_as_arguments(event.text()),
                "",
                _with_headers(trigger.route, event.row.headers),
                trigger.canvas,
            )
            for trigger in known
            if trigger.event == event.name and Filter(trigger.filter).matches(event.payload())
        ]
        scheduling.start(tx, starts)
        key = derive("", "trigger")
        tx.run_each(
            INSERT_MATCH, ({"seq": event.seq, "id": start.id, "key": key} for start in starts)
        )


def _with_headers(route: str, headers: str | None) -> str:
    if headers is None:
        return route
    fields = json.loads(route)
    fields["headers"] = {**fields.get("headers", {}), **json.loads(headers)}
    return json.dumps(fields, separators=(",", ":"))
