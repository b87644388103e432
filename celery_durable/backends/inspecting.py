"""The evidence for an explanation. Nothing here locks, and every statement has a limit."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Query, Row, arg, many, word
from celery_durable.backends.queries import SUMMARY, not_found
from celery_durable.backends.reads.events import (
    LISTED,
    QUEUED_SINCE,
    UNDISPATCHED_SINCE,
    USERS_OWN,
    has_any,
)
from celery_durable.backends.schema import events, executions, matches, steps
from celery_durable.core.keys import split
from celery_durable.core.states import UNSETTLED, Kind, StepStatus

E, S, V, M = executions.c, steps.c, events.c, matches.c

MOST_STEPS = 50
#: How many events are read at each place where a near miss is likely.
WINDOW = 50
#: Similar names are sought among this many of the latest events.
NAMES_WINDOW = 1000
_MOST_MATCHES = 2000

_ROUTED = SUMMARY.add_columns(E.route)
_STANDING = _ROUTED.add_columns(
    E.error, UNDISPATCHED_SINCE.label("undispatched_since"), QUEUED_SINCE.label("queued_since")
).where(E.id == arg("id"))
_STANDINGS = _ROUTED.where(E.id.in_(many("ids")))


@autocommit
def standing(tx: Tx, execution_id: str) -> Row:
    row = tx.run(_STANDING, id=execution_id).first()
    if row is None:
        raise not_found(tx, execution_id)
    return row


@autocommit
def standings(tx: Tx, ids: Collection[str]) -> Sequence[Row]:
    return tx.run(_STANDINGS, ids=list(ids)).all()


_STEPS = (
    sa.select(*(column for column in S if column.name != "result"))
    .where(S.execution_id == arg("id"))
    .limit(MOST_STEPS)
)
_UNSETTLED = S.status.in_([word(status) for status in sorted(UNSETTLED)])
_RANK = sa.case(
    (S.key.in_(many("awaited")), 0),
    (S.status == word(StepStatus.RETRYING), 1),
    (S.awaited_by.in_(many("awaited")), 2),
    else_=3,
)
_AMISS = sa.or_(
    S.status == word(StepStatus.TIMED_OUT),
    sa.and_(S.kind == word(Kind.UNDO), S.status == word(StepStatus.FAILED)),
)
# Apart, so that neither many open waits nor many old timeouts can crowd out the other.
_OPEN = _STEPS.where(_UNSETTLED).order_by(_RANK, S.position)
_WENT_WRONG = _STEPS.where(_AMISS).order_by(S.updated_at.desc(), S.position.desc())
_RELATED = _STEPS.where(sa.or_(S.key.in_(many("keys")), S.awaited_by.in_(many("groups")))).order_by(
    S.position
)
_SETTLED_SINCE = _STEPS.where(
    S.status == word(StepStatus.COMPLETED), S.event_id.is_not(None), S.updated_at > arg("since")
).order_by(S.updated_at)


@autocommit
def telling_steps(tx: Tx, execution_id: str, awaiting: str | None) -> dict[str, Row]:
    """Those that are open or went wrong, with the streams and members that they refer to."""
    awaited = [awaiting, split(awaiting)[0]] if awaiting else []
    rows = [*tx.run(_OPEN, id=execution_id, awaited=awaited), *tx.run(_WENT_WRONG, id=execution_id)]
    timed_out = [row for row in rows if row.status == StepStatus.TIMED_OUT]
    streams = [split(row.key)[0] for row in timed_out if row.kind == Kind.TURN]
    groups = [row.key for row in timed_out if row.kind in (Kind.ANY, Kind.ALL)]
    if streams or groups:
        rows += tx.run(_RELATED, id=execution_id, keys=streams, groups=groups)
    return {row.key: row for row in rows}


@autocommit
def settled_since(tx: Tx, execution_id: str, since: int) -> Sequence[Row]:
    return tx.run(_SETTLED_SINCE, id=execution_id, since=since).all()


_TAKEN = has_any(sa.select(M.event_seq).where(M.event_seq == V.seq))
_SEEN = LISTED.add_columns(_TAKEN.label("taken")).limit(WINDOW)
_NAMED = _SEEN.where(V.name == arg("name"))
_LATEST = _NAMED.order_by(V.sent_at.desc())
_BEFORE = _LATEST.where(V.sent_at <= arg("at"))
_AFTER = _NAMED.where(V.sent_at >= arg("at")).order_by(V.sent_at)
_INBOX = _SEEN.where(V.addressee == arg("id"), USERS_OWN).order_by(V.seq.desc())


@autocommit
def events_around(tx: Tx, name: str, moments: Collection[int] = ()) -> list[Row]:
    """The latest events of a name, and those on either side of each moment. Newest first."""
    searches: list[tuple[Query, dict[str, int]]] = [(_LATEST, {})]
    searches += [(side, {"at": at}) for at in moments for side in (_BEFORE, _AFTER)]
    found = {row.seq: row for query, at in searches for row in tx.run(query, name=name, **at)}
    return [found[seq] for seq in sorted(found, reverse=True)]


@autocommit
def inbox(tx: Tx, execution_id: str) -> Sequence[Row]:
    return tx.run(_INBOX, id=execution_id).all()


_RECENT = sa.select(V.name).order_by(V.seq.desc()).limit(NAMES_WINDOW).subquery()
_NAMES = sa.select(_RECENT.c.name).distinct()


@autocommit
def recent_names(tx: Tx) -> list[str]:
    return list(tx.run(_NAMES).scalars())


_OWN_MATCHES = (
    sa.select(M.event_seq, M.key, M.rejection)
    .where(M.event_seq.in_(many("seqs")), M.execution_id == arg("id"))
    .limit(_MOST_MATCHES)
)


@autocommit
def own_matches(tx: Tx, execution_id: str, seqs: Collection[int]) -> Sequence[Row]:
    return tx.run(_OWN_MATCHES, id=execution_id, seqs=list(seqs)).all()
