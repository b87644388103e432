"""Events, and the waits that they settled. Every query has a limit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import Query, Row, arg, many, word
from celery_durable.backends.events.mailboxes import is_mailbox
from celery_durable.backends.events.namesakes import IS_FOR_A_NAMESAKE
from celery_durable.backends.schema import events, executions, matches, steps
from celery_durable.core.events import RESERVED_PREFIX

E, S, V, M = executions.c, steps.c, events.c, matches.c

#: Larger payloads are not listed.
LISTED_PAYLOAD = 32 * 1024
_MATCHES_LISTED = 10
#: How many events are read at each place where a near miss is likely.
WINDOW = 50
#: Similar names are sought among this many of the latest events.
_NAMES_WINDOW = 10_000
_MOST_MATCHES = 2000


def _has_any(rows: Query) -> sa.ColumnElement[bool]:
    """Like EXISTS, which in a select list PostgreSQL may answer by hashing the whole table."""
    return rows.limit(1).scalar_subquery().is_not(None)


_KNOWN = _has_any(sa.select(E.id).where(E.id == V.addressee))
_LISTED = sa.select(
    *(V.seq, V.event_id, V.name, V.addressee, V.sent_at, V.status, V.error, V.size),
    sa.case((V.size <= LISTED_PAYLOAD, V.payload)).label("payload"),
    sa.or_(_KNOWN, is_mailbox(V.addressee)).label("known"),
    IS_FOR_A_NAMESAKE.label("to_pruned"),
)
_USERS_OWN = sa.func.substr(V.name, 1, len(RESERVED_PREFIX)) != word(RESERVED_PREFIX)
_SENT_AT = sa.select(V.sent_at).where(V.seq <= arg("seq")).order_by(V.seq.desc()).limit(1)


@autocommit
def list_events(
    tx: Tx, name: str | None, to: str | None, limit: int, before: int | None
) -> Sequence[Row]:
    query = _LISTED.where(_USERS_OWN).limit(limit)
    if name is not None:
        query = query.where(V.name == name)
    if to is not None:  # Once the id is used again, it means the new execution.
        query = query.where(V.addressee == to, ~sa.and_(IS_FOR_A_NAMESAKE, _KNOWN))
    if name is None or to is not None:
        query = query if before is None else query.where(V.seq < before)
        return tx.run(query.order_by(V.seq.desc())).all()
    # The index on names is in order of time.
    if before is not None:
        at = tx.run(_SENT_AT, seq=before).scalar() or 0
        query = query.where(V.sent_at <= at, sa.or_(V.sent_at < at, V.seq < before))
    return tx.run(query.order_by(V.sent_at.desc(), V.seq.desc())).all()


_REACHES_BACK = _has_any(
    sa.select(S.key)
    .where(S.execution_id == M.execution_id, S.key == M.key)
    .where(sa.or_(S.earliest <= V.sent_at, S.since < V.seq))
    .correlate(matches, events)
)
# Matches outlive their execution. A broadcast from before the present one started is its own only
# if the wait reaches back that far, which cannot be told once a new generation has forgotten it.
_IS_STILL_THERE = _has_any(
    sa.select(E.id)
    .where(E.id == M.execution_id, V.seq == M.event_seq, ~IS_FOR_A_NAMESAKE)
    .where(
        sa.or_(V.addressee.is_not(None), V.sent_at >= E.created_at, E.generation > 0, _REACHES_BACK)
    )
    .correlate(matches)
)
_ACCEPTED = sa.and_(M.event_seq.in_(many("seqs")), M.rejection.is_(None))
_COUNTS = (
    sa.select(M.event_seq, sa.func.count().label("total")).where(_ACCEPTED).group_by(M.event_seq)
)
_MATCHES = (
    sa.select(M.event_seq, M.execution_id, M.key, (~_IS_STILL_THERE).label("pruned"))
    .where(_ACCEPTED)
    .order_by(M.event_seq, M.execution_id, M.key)
    .limit(arg("limit", sa.Integer))
)


@autocommit
def matches_of(tx: Tx, seqs: Sequence[int]) -> dict[int, tuple[int, list[Row]]]:
    """For each event that settled any wait: how many, and the first few of them."""
    counts = {row.event_seq: row.total for row in tx.run(_COUNTS, seqs=list(seqs))}
    few = [seq for seq, count in counts.items() if count <= _MATCHES_LISTED]
    fan_outs = [[seq] for seq, count in counts.items() if count > _MATCHES_LISTED]
    listed = defaultdict(list)
    for group in filter(None, [few, *fan_outs]):
        for match in tx.run(_MATCHES, seqs=group, limit=_MATCHES_LISTED * len(group)):
            listed[match.event_seq].append(match)
    return {seq: (count, listed[seq]) for seq, count in counts.items()}


@autocommit
def whole_payload(tx: Tx, seq: int) -> str | None:
    text: str | None = tx.run(sa.select(events.c.payload).where(events.c.seq == seq)).scalar()
    return text


_TAKEN = _has_any(sa.select(M.event_seq).where(M.event_seq == V.seq))
WITH_TAKEN = _LISTED.add_columns(_TAKEN.label("taken"))
_INBOX = (
    WITH_TAKEN.where(V.addressee == arg("id"), _USERS_OWN, ~IS_FOR_A_NAMESAKE)
    .order_by(V.seq.desc())
    .limit(WINDOW)
)


@autocommit
def read_inbox(tx: Tx, execution_id: str) -> Sequence[Row]:
    return tx.run(_INBOX, id=execution_id).all()


_RECENT = sa.select(V.name).order_by(V.seq.desc()).limit(_NAMES_WINDOW).subquery()
_NAMES = sa.select(_RECENT.c.name).distinct()


@autocommit
def recent_names(tx: Tx) -> list[str]:
    return list(tx.run(_NAMES).scalars())


_OWN_MATCHES = (
    sa.select(M.event_seq, M.key, M.rejection)
    .where(M.event_seq.in_(many("seqs")), M.execution_id == arg("id"), _IS_STILL_THERE)
    .limit(_MOST_MATCHES)
)


@autocommit
def own_matches(tx: Tx, execution_id: str, seqs: Collection[int]) -> Sequence[Row]:
    return tx.run(_OWN_MATCHES, id=execution_id, seqs=list(seqs)).all()
