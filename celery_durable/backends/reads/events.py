"""Events, and the waits that they settled. Every query has a limit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sealed import shown
from celery_durable.backends.db.sql import Query, Row, arg, many, word
from celery_durable.backends.events.log import identity_for
from celery_durable.backends.events.mailboxes import is_mailbox
from celery_durable.backends.events.namesakes import IS_FOR_A_NAMESAKE
from celery_durable.backends.schema import events, executions, matches, steps
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.keys import TRIGGER_KEY

E, S, V, M = executions.c, steps.c, events.c, matches.c

#: Larger payloads are not listed.
LISTED_PAYLOAD = 32 * 1024
_MATCHES_LISTED = 10
#: How many events are read at each place where a near miss is likely.
WINDOW = 50
#: Similar names are sought among this many of the latest events.
_NAMES_WINDOW = 10_000
_MOST_MATCHES = 2000
_MOST_DELIVERED, _DELIVERED_AMONG = 20, 2000


def _has_any(rows: Query) -> sa.ColumnElement[bool]:
    """Like EXISTS, which in a select list PostgreSQL may answer by hashing the whole table."""
    return rows.limit(1).scalar_subquery().is_not(None)


KNOWN = _has_any(sa.select(E.id).where(E.id == V.addressee))
LISTED = sa.select(
    *(V.seq, V.event_id, V.name, V.addressee, V.sent_at, V.status, V.size),
    shown(V.error, is_json=False),
    shown(sa.case((V.size <= LISTED_PAYLOAD, V.payload)).label("payload")),
    sa.or_(KNOWN, is_mailbox(V.addressee)).label("known"),
    IS_FOR_A_NAMESAKE.label("to_pruned"),
)
USERS_OWN = sa.func.substr(V.name, 1, len(RESERVED_PREFIX)) != word(RESERVED_PREFIX)
IS_DELIVERED = _has_any(sa.select(M.event_seq).where(M.event_seq == V.seq, M.rejection.is_(None)))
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
        sa.or_(
            *(V.addressee.is_not(None), V.sent_at >= E.created_at, E.generation > 0),
            # What an event has triggered is younger than it, and has an id that was made for it.
            *(_REACHES_BACK, M.key == TRIGGER_KEY),
        )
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


_LATER_MATCHES = (
    sa.select(
        M.execution_id, M.key, shown(M.rejection, is_json=False), (~_IS_STILL_THERE).label("pruned")
    )
    .where(M.event_seq == arg("seq"), M.execution_id >= arg("id"))
    .where(sa.or_(M.execution_id > arg("id"), M.key > arg("key")))
    .order_by(M.execution_id, M.key)
    .limit(arg("limit", sa.Integer))
)


@autocommit
def page_of_matches(tx: Tx, seq: int, after: tuple[str, str], limit: int) -> Sequence[Row]:
    """Those that refused it too. `after` is an execution's id and a key."""
    return tx.run(_LATER_MATCHES, seq=seq, id=after[0], key=after[1], limit=limit).all()


@autocommit
def whole_payload(tx: Tx, seq: int) -> str | None:
    text: str | None = tx.run(sa.select(events.c.payload).where(events.c.seq == seq)).scalar()
    return text


_TAKEN = _has_any(sa.select(M.event_seq).where(M.event_seq == V.seq))
WITH_TAKEN = LISTED.add_columns(_TAKEN.label("taken"))
_INBOX = (
    WITH_TAKEN.where(V.addressee == arg("id"), USERS_OWN, ~IS_FOR_A_NAMESAKE)
    .order_by(V.seq.desc())
    .limit(WINDOW)
)


_ONE = WITH_TAKEN.where(V.seq == arg("seq"), USERS_OWN)
_BY_IDENTITY = sa.select(V.seq).where(V.identity == arg("identity"))
_LATEST = (
    sa.select(V.seq).where(V.name == arg("name")).order_by(V.sent_at.desc()).limit(_DELIVERED_AMONG)
).subquery()
_DELIVERED = (
    LISTED.where(V.seq == _LATEST.c.seq, IS_DELIVERED).order_by(V.seq.desc()).limit(_MOST_DELIVERED)
)


@autocommit
def get_event(tx: Tx, seq: int) -> Row | None:
    return tx.run(_ONE, seq=seq).first()


@autocommit
def seq_of(tx: Tx, name: str, to: str, event_id: str) -> int | None:
    seq: int | None = tx.run(_BY_IDENTITY, identity=identity_for(name, to, event_id)).scalar()
    return seq


@autocommit
def delivered_events(tx: Tx, name: str) -> Sequence[Row]:
    """The latest few of a name that a wait has taken."""
    return tx.run(_DELIVERED, name=name).all()


@autocommit
def read_inbox(tx: Tx, execution_id: str) -> Sequence[Row]:
    return tx.run(_INBOX, id=execution_id).all()


_RECENT = sa.select(V.name).order_by(V.seq.desc()).limit(_NAMES_WINDOW).subquery()
_NAMES = sa.select(_RECENT.c.name).distinct()


@autocommit
def recent_names(tx: Tx) -> list[str]:
    return list(tx.run(_NAMES).scalars())


_OWN_MATCHES = (
    sa.select(M.event_seq, M.key, shown(M.rejection, is_json=False))
    .where(M.event_seq.in_(many("seqs")), M.execution_id == arg("id"), _IS_STILL_THERE)
    .limit(_MOST_MATCHES)
)


@autocommit
def own_matches(tx: Tx, execution_id: str, seqs: Collection[int]) -> Sequence[Row]:
    return tx.run(_OWN_MATCHES, id=execution_id, seqs=list(seqs)).all()
