"""Triggers: tasks that a broadcast starts. Workers keep them in SQL for dispatchers to read."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import Unopened, if_readable
from celery_durable.backends.db.sql import NOW, PerDialect, Row, arg, args, many, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.merge_chores import add_chore
from celery_durable.backends.schema import executions, triggers
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.backends.waits.settlements import INSERT_MATCH
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import TRIGGER_KEY, stable_id
from celery_durable.core.labels import triggered_labels
from celery_durable.core.limits import triggered_demands
from celery_durable.core.merging import Merge, value_to_merge_by
from celery_durable.core.per import Per
from celery_durable.core.records import Demand, Start
from celery_durable.core.states import Status
from celery_durable.errors import UsageError

T = triggers.c


class Trigger(NamedTuple):
    task: str
    event: str
    filter: str
    route: str
    canvas: str
    #: See `runtime.client.merging.for_trigger`.
    merge: str | None = None
    #: See `core.limits.for_trigger`.
    limits: str | None = None
    #: See `core.labels.Labelling.for_trigger`.
    labels: str | None = None


_SAVE = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(triggers).values(**args(triggers, *Trigger._fields), seen_at=NOW),
        *Trigger._fields[1:],
        "seen_at",
    )
)
_ALL = sa.select(T.task, if_readable(T.route), (NOW - T.seen_at).label("unseen"))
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
    others = (row for row in tx.run(_ALL) if row.task not in tasks)
    return [
        (task, "{}" if isinstance(route, Unopened) else route, unseen)
        for task, route, unseen in others
    ]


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
        fired = [
            (trigger, _start_of(tx, trigger, event))
            for trigger in known
            if trigger.event == event.name and Filter(trigger.filter).matches(event.payload())
        ]
        scheduling.start(tx, [start for trigger, start in fired if trigger.merge is None])
        for trigger, start in fired:
            if trigger.merge is not None:
                _leave_to_merge(tx, start, event, json.loads(trigger.merge))
        tx.run_each(
            INSERT_MATCH,
            ({"seq": event.seq, "id": start.id, "key": TRIGGER_KEY} for _, start in fired),
        )


def _start_of(tx: Tx, trigger: Row, event: StoredEvent) -> Start:
    return Start(
        stable_id(tx.db.id, event.seq, event.row.sent_at, trigger.task),
        trigger.task,
        tx.db.values.payload_as_arguments(event.text()),
        "",
        _with_headers(trigger.route, event.row.headers),
        trigger.canvas,
        demands=_demands_of(tx, trigger, event),
        labels=trigger.labels and triggered_labels(tx.db.values, trigger.labels, event.payload()),
    )


def _demands_of(tx: Tx, trigger: Row, event: StoredEvent) -> tuple[Demand, ...]:
    if trigger.limits is None:
        return ()
    is_batch = trigger.merge and Merge.load(json.loads(trigger.merge)["merge"]).kind == "batch"
    payload = [event.payload()] if is_batch else event.payload()
    return triggered_demands(trigger.limits, payload, tx.db.values)


_FAIL = (
    executions.update()
    .where(executions.c.id == arg("id"))
    .values(ending=word(Status.FAILED), **args(executions, "error"))
)


def _leave_to_merge(tx: Tx, start: Start, event: StoredEvent, rule: dict[str, Any]) -> None:
    """As a chore, since a value's row may be locked, and must not hold up every other event."""
    values, merge, named = tx.db.values, Merge.load(rule["merge"]), event.payload()
    if merge.kind == "batch":
        start = start._replace(arguments=values.as_batch([event.text()]))
    else:
        payload = [named] if rule["is_list"] else named
        named = {**values.load(rule["defaults"], plain=True), rule["name"]: payload}
    per = Per(tuple(rule["paths"]), f"The merge= of {start.task}")
    try:
        value = value_to_merge_by(per, named, f"the payload of {event.name!r}")
        merge = merge.of(start.task, value, values)
    except UsageError as error:  # Its sender has gone, so an execution that fails says so.
        scheduling.start(tx, [start._replace(demands=())])
        tx.run(_FAIL, id=start.id, error=values.dump_failure(error))
    else:
        kept = start._replace(merge=merge.dump()).dump()
        add_chore(tx, merge.digest, event=event.name, event_seq=event.seq, start=kept)


def _with_headers(route: str, headers: str | None) -> str:
    if headers is None:
        return route
    fields = json.loads(route)
    fields["headers"] = {**fields.get("headers", {}), **json.loads(headers)}
    return json.dumps(fields, separators=(",", ":"))
