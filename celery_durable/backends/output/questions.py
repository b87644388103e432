"""Reading what has become of events that were asked, for any number of askers.

An event's reply, its present addressee and that one's status are read in one snapshot. The end of
a merged execution counts only once its chore has passed the mail on.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Query, Row, chunks, many
from celery_durable.backends.events.mailboxes import is_mailbox
from celery_durable.backends.output.replies import IS_REPLY
from celery_durable.backends.schema import events, executions, matches, merge_chores, output

E, V, M, T = executions.c, events.c, matches.c, output.c

_ITS_MATCH = sa.and_(M.event_seq == V.seq, M.execution_id == V.addressee)


def _first(column: sa.ColumnElement[Any], *conditions: Any) -> sa.ScalarSelect[Any]:
    """For a join, PostgreSQL may keep a plan that scans a table since grown."""
    return sa.select(column).where(*conditions).limit(1).scalar_subquery()


# One statement, so that an end is never seen without the reply that came before it.
_FATES = sa.select(
    *(V.identity, V.addressee, V.sent_at, V.error.label("refusal")),
    *(
        _first(T[name], IS_REPLY, T.answers == V.identity).label(name)
        for name in ("value", "error")
    ),
    _first(E.status, E.id == V.addressee).label("status"),
    sa.exists().where(_ITS_MATCH).label("was_taken"),
    _first(M.rejection, _ITS_MATCH, M.rejection.is_not(None)).label("rejection"),
    # The chore that follows an end is dropped together with passing its events on.
    sa.and_(
        V.start.is_not(None),
        sa.or_(
            is_mailbox(V.addressee), sa.exists().where(merge_chores.c.execution_id == V.addressee)
        ),
    ).label("may_move"),
).where(V.identity.in_(many("keys")))
_REPLIES = sa.select(T.answers, T.value, T.error).where(IS_REPLY, T.answers.in_(many("keys")))
_ENDS = sa.select(E.id, E.status, E.error).where(E.id.in_(many("keys")), E.ended_at.is_not(None))


def _rows(tx: Tx, query: Query, keys: Collection[str]) -> Iterator[Row]:
    return (row for part in chunks(list(keys)) for row in tx.run(query, keys=part).all())


@autocommit
def read_fates(tx: Tx, identities: Collection[str]) -> dict[str, Row]:
    """Of the events that are still stored: each with its reply, and its addressee's status."""
    return {row.identity: row for row in _rows(tx, _FATES, identities)}


@autocommit
def read_replies(tx: Tx, identities: Collection[str]) -> dict[str, Row]:
    """A reply may outlast its event."""
    return {row.answers: row for row in _rows(tx, _REPLIES, identities)}


@autocommit
def read_ends(tx: Tx, ids: Collection[str]) -> dict[str, Row]:
    return {row.id: row for row in _rows(tx, _ENDS, ids)}


_CHILD = executions.alias("child").c
_IS_LIVE = E.ended_at.is_(None)
_LEADS = sa.select(E.id, E.seq, E.parent_id, E.created_at, _IS_LIVE.label("is_live")).where(
    E.parent_id.in_(many("keys")),
    sa.or_(_IS_LIVE, sa.exists().where(_CHILD.parent_id == E.id, _CHILD.seq > E.seq)),
)


@autocommit
def latest_delegates(tx: Tx, ids: Collection[str]) -> dict[str, int]:
    """For each execution with a live descendant: when the newest child that has one was started.

    A child that was started after an event was sent may have been given it to answer.
    """
    latest: dict[str, int] = {}
    level: Sequence[tuple[Row, Row]] = [(row, row) for row in _rows(tx, _LEADS, ids)]
    while level:
        for row, child in level:
            if row.is_live:
                latest[child.parent_id] = max(child.created_at, latest.get(child.parent_id, 0))
        ended = {row.id: (row, child) for row, child in level if not row.is_live}
        below = ((row, *ended[row.parent_id]) for row in _rows(tx, _LEADS, ended))
        level = [(row, child) for row, parent, child in below if row.seq > parent.seq]
    return latest
