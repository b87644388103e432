"""Mailboxes: where a backlog of events for a signature stays while executions come and go.

To hand each new execution all that the last left unread would cost their number squared. So they
are addressed to a mailbox, and only that is handed on. Its owner's waits search it as they do the
inbox. One shelf lists all its events, to give the oldest and the newest.
"""

from __future__ import annotations

import uuid
from collections.abc import Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import arg, chunks, is_just, many, word
from celery_durable.backends.events import shelves
from celery_durable.backends.schema import events, merges
from celery_durable.backends.schema import shelves as shelf_table
from celery_durable.core.events import RESERVED_PREFIX
from celery_durable.core.filters.matcher import name_prefix
from celery_durable.core.states import EventStatus

V, F = events.c, shelf_table.c

_PREFIX = f"{RESERVED_PREFIX}mailbox."


def new_mailbox(digest: str) -> str:
    """Not named by the value alone: a failed execution's must not go to its successor."""
    return f"{_PREFIX}{digest}.{uuid.uuid4().hex}"


def is_mailbox(addressee: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return addressee.between(word(_PREFIX), word(f"{_PREFIX}z"))


_HOLDER = sa.select(merges.c.execution_id).where(merges.c.digest == arg("digest"))


def execution_at(tx: Tx, addressee: str | None) -> str | None:
    """For a receipt, which names an execution and never a mailbox."""
    if addressee is None or not addressee.startswith(_PREFIX):
        return addressee
    return tx.run(_HOLDER, digest=addressee.split(".")[-2]).scalar()


_ENDS = sa.select(
    *(
        sa.select(end(F.event_seq)).where(is_just(F.shelf, "shelf")).scalar_subquery()
        for end in (sa.func.min, sa.func.max)
    )
)


def span(tx: Tx, mailbox: str) -> tuple[int, int] | None:
    """The numbers of its oldest and newest events."""
    oldest, newest = tx.run(_ENDS, shelf=name_prefix(mailbox)).one()
    return None if oldest is None else (oldest, newest)


_MOVE = (
    events.update()
    .where(V.seq.in_(many("seqs")))
    .with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
    .values(addressee=arg("id"), status=word(EventStatus.BUFFERED))
)
_UNSHELVE = shelf_table.delete().where(F.event_seq == arg("seq"))


def put(tx: Tx, mailbox: str, seqs: Sequence[int]) -> None:
    """They must be dispatched, and newer than all that it has. See `waits.inbox` for why."""
    for part in chunks(seqs):
        tx.run(_MOVE, seqs=part, id=mailbox)
    shelves.put(tx, ((name_prefix(mailbox), seq) for seq in seqs))


def take(tx: Tx, seqs: Sequence[int], execution_id: str) -> None:
    """Move events from a mailbox to its owner's inbox."""
    for part in chunks(seqs):
        tx.run(_MOVE, seqs=part, id=execution_id)
    tx.run_each(_UNSHELVE, ({"seq": seq} for seq in seqs))


def take_all(tx: Tx, mailbox: str, execution_id: str) -> None:
    """The caller has locked the execution."""
    take(tx, sorted(shelves.read(tx, name_prefix(mailbox))), execution_id)
    shelves.clear_inbox(tx, execution_id)
