"""What `log` does for one event, for a list of them. They keep their order."""

from __future__ import annotations

from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.pages import PagedInsert
from celery_durable.backends.db.sealed import if_readable
from celery_durable.backends.db.sql import Row, chunks, many
from celery_durable.backends.events import log
from celery_durable.backends.events.log import Sent, identity_of
from celery_durable.backends.events.mailboxes import execution_at
from celery_durable.backends.schema import events, outbox
from celery_durable.core.records import Envelope
from celery_durable.errors import StoreUnavailableError

V, Q = events.c, outbox.c

_INSERT = PagedInsert(events, log.VALUES, "identity", "seq")
_PUT = PagedInsert(outbox, log.QUEUED, "send_id")


def insert_events(tx: Tx, envelopes: Sequence[Envelope]) -> list[Sent]:
    return _insert(tx, [(each, None, identity_of(each)) for each in envelopes])


def _insert(tx: Tx, new: Sequence[tuple[Envelope, int | None, str]]) -> list[Sent]:
    """Each comes with its time of sending, if that is not now, and its identity."""
    grace = tx.db.redeliver_after
    rows = [
        each._asdict() | {"identity": key, "size": len(each.payload), "sent_at": at, "grace": grace}
        for each, at, key in new
    ]
    sent: list[Sent] = []
    firsts = None
    for (each, at, key), row in zip(new, _INSERT.run(tx, rows), strict=True):
        if row is not None:
            sent.append(Sent(row.seq, False, each.start and each.addressee))
            continue
        if firsts is None:  # Where there is one repeat, there are often many.
            firsts = _read_firsts(tx, [key for _, _, key in new[len(sent) :]])
        found = _as_sent(tx, each, firsts.get(key))
        sent.append(found or log.insert_event(tx, each, sent_at=at, identity=key))
    return sent


def queue_events(tx: Tx, envelopes: Sequence[Envelope]) -> None:
    """Locks nothing."""
    rows = [each._asdict() | {"identity": identity_of(each)} for each in envelopes]
    for each, row in zip(envelopes, _PUT.run(tx, rows), strict=True):
        if row is None:
            log.put_in_outbox(tx, each)


_MOVED_AT_ONCE = 128
# Without a lock: MySQL would wait for the rows of transactions that are still open.
_OLDEST = sa.select(Q.seq).order_by(Q.seq).limit(_MOVED_AT_ONCE)
_THESE = Q.seq.in_(many("seqs"))
_LOCK = (
    sa.select(*(if_readable(Q[name]) for name in (*Envelope._fields, "sent_at", "identity", "seq")))
    .where(_THESE)
    .order_by(Q.seq)
    .with_for_update()
    .with_hint(outbox, "FORCE INDEX (PRIMARY)", "mysql")
)


def number_queued(db: Database) -> None:
    """`log.drain_outbox`, which is left to deal with any event that the database refuses."""
    try:
        while seqs := _oldest_queued(db):
            _number(db, seqs)
            if len(seqs) < _MOVED_AT_ONCE:
                break
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        log.drain_outbox(db)


@autocommit
def _oldest_queued(tx: Tx) -> list[int]:
    return list(tx.run(_OLDEST).scalars())


@transaction
def _number(tx: Tx, seqs: list[int]) -> None:
    """Locks their rows in order, and so waits for a rival."""
    rows = tx.run(_LOCK, seqs=seqs).all()
    queued = [(Envelope(*row[:-3]), row.sent_at, row.identity) for row in rows]
    _insert(tx, [(each, at, key or identity_of(each)) for each, at, key in queued])
    log.take_from_outbox(tx, [row.seq for row in rows])


_FIRSTS = sa.select(V.identity, V.seq, V.send_id, log.CHOSEN).where(V.identity.in_(many("keys")))


@autocommit
def find_events(tx: Tx, envelopes: Sequence[Envelope]) -> list[Sent | None]:
    """None for each whose send a savepoint has undone."""
    keys = list(map(identity_of, envelopes))
    firsts = _read_firsts(tx, keys)
    return [_as_sent(tx, each, firsts.get(key)) for each, key in zip(envelopes, keys, strict=True)]


def _read_firsts(tx: Tx, keys: Sequence[str]) -> dict[str, Row]:
    return {row.identity: row for some in chunks(keys) for row in tx.run(_FIRSTS, keys=some)}


def _as_sent(tx: Tx, envelope: Envelope, first: Row | None) -> Sent | None:
    if first is None:
        return None
    return Sent(first.seq, first.send_id != envelope.send_id, execution_at(tx, first.execution_id))


_UNFINISHED = sa.select(V.seq).where(V.seq.in_(many("seqs")), V.due_at + 0 > 0).order_by(V.seq)


@autocommit
def still_to_dispatch(tx: Tx, seqs: Sequence[int]) -> list[int]:
    return list(tx.run(_UNFINISHED, seqs=list(seqs)).scalars())
