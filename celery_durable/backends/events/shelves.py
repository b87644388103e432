"""Shelves: lists of stored events, which spare a wait from searching for them.

An entry only says where to look. The event's own row says whether it may still be taken.
"""

from __future__ import annotations

from collections.abc import Iterable

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import PerDialect, arg, args
from celery_durable.backends.schema import events, shelves
from celery_durable.core.filters.matcher import name_prefix

F, V = shelves.c, events.c

_PUT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(shelves).values(args(shelves, "shelf", "event_seq"))
    )
)
_READ = sa.select(F.event_seq).where(F.shelf == arg("shelf"))
_REMOVE = shelves.delete().where(F.shelf == arg("shelf"), F.event_seq == arg("event_seq"))


def set_aside_for(execution_id: str, key: str) -> str:
    """The shelf for broadcasts that were dispatched while that wait was searching older ones."""
    return name_prefix(f"{execution_id}\0{key}")


def put(tx: Tx, entries: Iterable[tuple[str, int]]) -> None:
    tx.run_each(_PUT, ({"shelf": shelf, "event_seq": seq} for shelf, seq in entries))


def read(tx: Tx, shelf: str) -> list[int]:
    return list(tx.run(_READ, shelf=shelf).scalars())


def remove(tx: Tx, entries: Iterable[tuple[str, int]]) -> None:
    tx.run_each(_REMOVE, ({"shelf": shelf, "event_seq": seq} for shelf, seq in entries))


_OF_INBOX = sa.select(F.shelf, F.event_seq).where(F.event_seq == V.seq, V.addressee == arg("id"))


def clear_inbox(tx: Tx, execution_id: str) -> None:
    """When it is given old events: a wait looks on its shelves first, and would find later ones."""
    remove(tx, map(tuple, tx.run(_OF_INBOX, id=execution_id).all()))
