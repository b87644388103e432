"""Finding things by what a person knows of them: a part of a task's name, or an event's id."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Row, arg, chunks, many, word
from celery_durable.backends.events.log import identity_for
from celery_durable.backends.reads.executions import SUMMARY
from celery_durable.backends.schema import events, executions
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.records import PLAIN

E, V = executions.c, events.c

_MOST_NAMES = 1000
#: An addressed event's id has no index, so it is sought among this many events at a time.
EVENTS_SEARCHED = 50_000


_LAST = chr(0x10FFFF)


class _Names:
    """The values of an index's first column, at the cost of one look into it for each."""

    def __init__(self, column: sa.Column[str]) -> None:
        first = sa.select(column).where(column < arg("below", column.type))
        first = first.order_by(column).limit(1)
        self._next = first.where(column > arg("above", column.type))
        found = sa.select(self._next.scalar_subquery().label("name")).cte(recursive=True)
        following = sa.select(first.where(column > found.c.name).scalar_subquery())
        found = found.union_all(following.where(found.c.name.is_not(None)))
        self._all = sa.select(found.c.name).where(found.c.name.is_not(None)).limit(_MOST_NAMES)

    def read(self, tx: Tx, above: str = "", below: str = _LAST) -> list[str]:
        if tx.db.dialect.name != "mysql":
            return list(tx.run(self._all, above=above, below=below).scalars())
        # MySQL would read the whole index, for that query and often for DISTINCT too.
        names = [above]
        while len(names) <= _MOST_NAMES and (
            name := tx.run(self._next, above=names[-1], below=below).scalar()
        ):
            names.append(name)
        return names[1:]


_TASKS, _EVENT_NAMES = _Names(E.task), _Names(V.name)
_WRAPPED = (
    sa.select(E.plain_task)
    .where(E.task.in_([word(PLAIN)] * 2))
    .order_by(E.task.desc(), E.seq.desc())
    .limit(_MOST_NAMES)
)


@autocommit
def task_names(tx: Tx) -> list[str]:
    """Of plain tasks, only those that were started lately."""
    names = set(_TASKS.read(tx))
    if PLAIN in names:
        names.update(filter(None, tx.run(_WRAPPED).scalars()))
    return sorted(names - {PLAIN})


_AT = SUMMARY.where(E.seq.in_(many("seqs")))


@autocommit
def executions_at(tx: Tx, seqs: Sequence[int]) -> list[Row]:
    """Newest first."""
    rows = {row.seq: row for some in chunks(seqs) for row in tx.run(_AT, seqs=some)}
    return [rows[seq] for seq in sorted(rows, reverse=True)]


class FoundEvents(NamedTuple):
    rows: Sequence[Row]
    #: The `seq` and `sent_at` of the newest event that was not looked at, if any.
    unsearched: Row | None


_EVENT = sa.select(V.seq, V.event_id, V.name, V.addressee, V.sent_at)
_BROADCASTS = _EVENT.where(V.identity.in_(many("identities")))
_OLDER = sa.select(V.seq, V.sent_at).where(V.seq < arg("before")).order_by(V.seq.desc()).limit(1)
_AMONG = (
    _EVENT.where(V.seq.between(arg("oldest"), arg("newest")), V.event_id.in_(many("ids")))
    .where(sa.func.substr(V.name, 1, len(RESERVED_PREFIX)) != word(RESERVED_PREFIX))
    .order_by(V.seq.desc())
    .limit(arg("limit", sa.Integer))
)


@autocommit
def events_with_id(
    tx: Tx, ids: Collection[str], limit: int, before: int | None = None
) -> FoundEvents:
    """Newest first. Without `before`, a broadcast is found however old it is."""
    newest = tx.run(_OLDER, before=before or 2**62).first()
    if newest is None:
        return FoundEvents([], None)
    oldest = newest.seq - EVENTS_SEARCHED + 1
    rows = [*tx.run(_AMONG, oldest=oldest, newest=newest.seq, ids=list(ids), limit=limit)]
    unsearched = tx.run(_OLDER, before=rows[-1].seq if len(rows) == limit else oldest).first()
    if unsearched is not None and before is None:
        # The library's own events are left out. Their names hold ids, so there is no end to them.
        names = _EVENT_NAMES.read(tx, below=RESERVED_PREFIX)
        names += _EVENT_NAMES.read(tx, above=RESERVED_PREFIX + _LAST)
        for some in chunks([identity_for(name, "", each) for name in names for each in ids]):
            rows += (r for r in tx.run(_BROADCASTS, identities=some) if r.seq <= unsearched.seq)
    return FoundEvents(sorted(rows, key=lambda row: -row.seq), unsearched)
