"""Removing what is past its retention, in small batches, and never waiting for a lock."""

from __future__ import annotations

from collections.abc import Iterator

from celery_durable.backends.db.database import Database
from celery_durable.backends.retention.ended import prune_executions
from celery_durable.backends.retention.rounds import Pruned, as_text, begin, save
from celery_durable.backends.retention.sent import prune_events, remove_event
from celery_durable.core.durations import to_micros

__all__ = ["prune_in_batches", "remove_event"]


def prune_in_batches(
    db: Database, retention: float | None, event_retention: float | None, *, dry_run: bool = False
) -> Iterator[Pruned]:
    """One batch for each item taken. No lock is held in between."""
    if retention is None and event_retention is None:
        return
    this = begin(db, dry_run)
    before = as_text(this)
    if retention is not None:
        yield from prune_executions(db, this, to_micros(retention))
    if event_retention is not None:
        yield from prune_events(db, this, to_micros(event_retention))
    if not dry_run and as_text(this) != before:
        save(db, as_text(this))
