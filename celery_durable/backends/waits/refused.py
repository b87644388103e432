"""Dispatching past an event that the database refuses to deliver.

It stays pending. Its executions are still offered it before any later event, so each later event
that is for one of them is refused too. Any other goes on.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Concatenate, ParamSpec, TypeVar

from celery_durable.backends.db import refusals
from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sql import Query
from celery_durable.backends.schema import events
from celery_durable.backends.waits.delivery import StoredEvent
from celery_durable.errors import StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")

#: The names of the events that the running unit has taken, by number.
_in_hand: ContextVar[dict[int, str]] = ContextVar("celery_durable_in_hand")


def without_refused(tx: Tx, query: Query) -> Query:
    seqs = tx.db.refused_events.current()
    return query.where(events.c.seq.not_in(sorted(seqs))) if seqs else query


def taking(batch: Sequence[StoredEvent]) -> Sequence[StoredEvent]:
    """Note which events are to be tried alone if the unit is refused."""
    _in_hand.get({}).update((event.seq, event.name) for event in batch)
    return batch


def past_refusals(
    dispatch_one: Callable[[Database, int], object],
) -> Callable[[Callable[Concatenate[Database, P], T]], Callable[Concatenate[Database, P], T]]:
    """If a batch is refused, find the events that are the cause, and run the unit without them."""

    def decorate(
        unit: Callable[Concatenate[Database, P], T],
    ) -> Callable[Concatenate[Database, P], T]:
        @functools.wraps(unit)
        def run(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
            tried: set[int] = set()
            while True:
                batch: dict[int, str] = {}
                token = _in_hand.set(batch)
                try:
                    return unit(db, *args, **kwargs)
                except StoreUnavailableError as error:
                    if error.fault != "refusal" or batch.keys() <= tried or db.in_transaction():
                        raise
                finally:
                    _in_hand.reset(token)
                tried.update(batch)
                for seq, name in batch.items():
                    try:
                        dispatch_one(db, seq)
                    except StoreUnavailableError as error:
                        if error.fault != "refusal":
                            raise
                        refusals.log_held_back(name, error)
                        db.refused_events.add(seq, db.policy.redeliver_after)

        return run

    return decorate
