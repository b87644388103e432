"""Reading the open waits of locked executions, for the events that are offered to them.

An execution with many is a crowd. To read them all for each event would cost their number squared,
so the first dispatcher to find it parked indexes them, under buckets that only it uses. That index
is complete until its next pass, since only a pass opens a wait.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sealed import Unopened, if_readable
from celery_durable.backends.db.sql import Row, arg, args, chunks, many, word
from celery_durable.backends.events import shelves
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.schema import executions, steps, subscriptions
from celery_durable.core.filters.matcher import Filter, bucket_for, keyed_bucket, name_prefix
from celery_durable.core.keys import derive
from celery_durable.core.states import StepStatus

E, S, B = executions.c, steps.c, subscriptions.c

CROWD = 16
#: Among more executions than this, it looks for no crowd.
_FEW_EXECUTIONS = 8
#: The index's own row. Its bucket names the pass, and its shape lists the shapes in the index.
_HEAD = derive("", "index")
_OWN_SHAPE = "null"
_EVERYTHING = Filter.parse(None)


class Offered(Protocol):
    seq: int
    name: str
    addressee: str | None

    def payload(self) -> Any: ...

    @property
    def rejection(self) -> str | None: ...


_WAITS = sa.select(
    *(S.execution_id, S.key, S.position, S.event, if_readable(S.filter), S.since, S.earliest),
    *(S.addressed_only, S.scanning, S.deadline, S.kind, S.filled, S.awaited_by, S.created_at),
)
_IS_OPEN = sa.and_(S.status == word(StepStatus.WAITING), S.event.is_not(None))
_ALL = _WAITS.where(S.execution_id.in_(many("ids")), _IS_OPEN)
_NAMED = _ALL.where(S.event.in_(many("names")))
# One name at a time: for a list, PostgreSQL reads the waits for every name, such as all children.
_FIRST_NAMED = _ALL.where(S.event == arg("name")).limit(arg("limit", sa.Integer))
_BY_KEY = _WAITS.with_hint(steps, "FORCE INDEX (PRIMARY)", "mysql").where(
    THESE_STEPS, sa.case((_IS_OPEN, 1), else_=0) == 1
)
_PASS = sa.select(E.seq, E.passes, E.claim).where(E.id == arg("id"))
_ITS = B.execution_id == arg("id")
_READ_HEAD = sa.select(B.bucket, B.shape).where(_ITS, B.key == arg("key"))
# Without the execution's id, which would tempt a planner to read all of its rows.
_KEYS = sa.select(B.key).where(B.bucket.in_(many("buckets")))
_ENTRIES = sa.select(B.key, B.bucket, B.shape).where(_ITS)
_ADD = subscriptions.insert().values(
    execution_id=arg("id"), **args(subscriptions, "key", "bucket", "shape")
)
_REMOVE = subscriptions.delete().where(_ITS, B.key == arg("key"), B.bucket == arg("bucket"))


def open_waits(tx: Tx, ids: list[str], offered: Sequence[Offered]) -> list[Row]:
    """At least those that these events may settle."""
    return _readable(tx, _open_waits(tx, ids, offered))


def _readable(tx: Tx, waits: list[Row]) -> list[Row]:
    """If a filter is not, the next try holds the events for its execution, and serves the rest."""
    unread = [wait for wait in waits if isinstance(wait.filter, Unopened)]
    for wait in unread:
        tx.db.refused_owed.add(wait.execution_id, tx.db.policy.redeliver_after)
        what = "Events are held for an execution whose filter cannot be read"
        tx.db.vault.log(what, wait.filter.error, wait.execution_id)
    if unread:
        raise unread[0].filter.error
    return waits


def _open_waits(tx: Tx, ids: list[str], offered: Sequence[Offered]) -> list[Row]:
    names = list({event.name for event in offered})
    if len(ids) > _FEW_EXECUTIONS:
        return list(tx.run(_NAMED, ids=ids, names=names))
    limit = CROWD + len(ids)
    results = [tx.run(_FIRST_NAMED, ids=ids, name=name, limit=limit) for name in names]
    found = [result.all() for result in results]
    if all(len(waits) < limit for waits in found):
        return [wait for waits in found for wait in waits]
    return [wait for each in ids for wait in _of_a_crowd(tx, each, names, offered)]


def _of_a_crowd(tx: Tx, id: str, names: list[str], offered: Sequence[Offered]) -> Iterable[Row]:
    execution, head = tx.run(_PASS, id=id).one(), tx.run(_READ_HEAD, id=id, key=_HEAD).first()
    if execution.claim is not None:
        return tx.run(_NAMED, ids=[id], names=names).all()
    this_pass = name_prefix(f"{id}\0{execution.seq}\0{execution.passes}")
    if head is None or head.bucket != this_pass:
        waits = _readable(tx, list(tx.run(_ALL, ids=[id])))
        _index(tx, id, waits, this_pass)
        return waits
    shapes, buckets = json.loads(head.shape), set()
    for event in offered:
        if event.addressee in (None, id) and not event.rejection:
            payload = event.payload()
            buckets |= {bucket_for(f"{id}\0{event.name}", shape, payload) for shape in shapes}
    parts = chunks([keyed_bucket(each, tx.db.vault.keyed) for each in buckets if each])
    keys = list({key for part in parts for key in tx.run(_KEYS, buckets=part).scalars()})
    return [wait for part in chunks(keys) for wait in tx.run(_BY_KEY, id=id, keys=part)]


def _index(tx: Tx, id: str, waits: Sequence[Row], this_pass: str) -> None:
    """Writes only what has changed since an earlier pass."""
    wanted, shapes = set(), set()
    for wait in waits:
        indexed = _EVERYTHING if (own := Filter(wait.filter)).multiplies else own
        shapes.add(indexed.shape)
        buckets = indexed.buckets(f"{id}\0{wait.event}")
        wanted |= {(wait.key, keyed_bucket(b, tx.db.vault.keyed), _OWN_SHAPE) for b in buckets}
    wanted.add((_HEAD, this_pass, json.dumps(sorted(shapes))))
    rows = tx.run(_ENTRIES, id=id)
    stored = {tuple(row) for row in rows if row.shape == _OWN_SHAPE or row.key == _HEAD}
    for statement, entries in ((_REMOVE, stored - wanted), (_ADD, wanted - stored)):
        named = (dict(zip(("key", "bucket", "shape"), each, strict=True)) for each in entries)
        tx.run_each(statement, ({"id": id, **each} for each in named))


def pass_over(tx: Tx, waits: Iterable[Row], offered: Sequence[Offered]) -> None:
    """Set the broadcasts aside for waits that are still scanning. See `broadcasts`."""
    entries = (
        (shelves.set_aside_for(wait.execution_id, wait.key), event.seq)
        for wait in waits
        for event in offered
        if (event.name, event.addressee) == (wait.event, None) and not wait.addressed_only
    )
    shelves.put(tx, entries)
