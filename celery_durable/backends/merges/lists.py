"""Storing a list of starts, or of events, in one transaction. Any of them may merge."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.steps import all_or_nothing
from celery_durable.backends.events import lists
from celery_durable.backends.events.log import Sent
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.repeats import insert_starts
from celery_durable.backends.merges import sends, slots, starts
from celery_durable.backends.merges.rules import merge_into
from celery_durable.backends.merges.tidying import enter
from celery_durable.core.merging import Merge
from celery_durable.core.records import Envelope, Start


def store_calls(db: Database, new: Sequence[Start], *, hint: bool) -> list[str | None]:
    """For each, the execution that was there already, if it repeats one or merges into one."""
    if len(new) == 1 and new[0].merge is not None:
        taker = starts.store_call(db, new[0], hint=hint)
        return [None if taker == new[0].id else taker]
    takers: dict[str, str] = {}

    def insert(tx: Tx, some: Sequence[Start]) -> list[bool]:
        takers.clear()
        return _start_in_order(tx, some, takers, hint=hint)

    created = insert_starts(db, new, insert)
    return [
        None if is_new else takers.get(each.id, each.id)
        for each, is_new in zip(new, created, strict=True)
    ]


def _start_in_order(
    tx: Tx, new: Sequence[Start], takers: dict[str, str], *, hint: bool
) -> list[bool]:
    """Locks the slots in order, then their holders. Notes in `takers` who took each that merges."""
    merges = {each.id: Merge.load(each.merge) for each in new if each.merge is not None}
    if not merges:
        return scheduling.start(tx, new, hint=hint)
    tries: list[dict[str, str]] = tx.first_seen("takers", [])
    joinable = {it.digest: it for it in merges.values() if it.kind == "unique" and not it.replace}
    joined = {digest: slots.join(tx, merge) for digest, merge in joinable.items()}
    digests = sorted({each.digest for each in merges.values() if not joined.get(each.digest)})
    locked = {digest: enter(tx, digest) for digest in digests}
    for earlier in tries:
        takers |= _taken_already(tx, new, merges, earlier)
    created = []
    for does_merge, run in itertools.groupby(new, lambda each: each.id in merges):
        if not does_merge:
            created += scheduling.start(tx, list(run), hint=hint)
            continue
        for each in run:
            digest = merges[each.id].digest
            if each.id not in takers:
                joins = joined.get(digest)
                takers[each.id] = joins or merge_into(tx, locked[digest], each, hint=hint)
            created.append(takers[each.id] == each.id)
    for slot in locked.values():
        slots.save(tx, slot)
    tries.append(dict(takers))
    return created


def _taken_already(
    tx: Tx, new: Sequence[Start], merges: dict[str, Merge], takers: dict[str, str]
) -> dict[str, str]:
    """An earlier attempt may have been committed, and its reply lost.

    A start that has left no trace was taken too, if a later one for its value was.
    """
    taken, digests = {}, set()
    for each in reversed(new):
        merge = merges.get(each.id)
        if merge and (
            merge.digest in digests or starts.has_taken(tx, takers[each.id], each, merge)
        ):
            taken[each.id] = takers[each.id]
            digests.add(merge.digest)
    return taken


def store_events(db: Database, envelopes: Sequence[Envelope]) -> list[Sent]:
    lists.number_queued(db)
    return _store_events(db, envelopes)


@transaction
def _store_events(tx: Tx, envelopes: Sequence[Envelope]) -> list[Sent]:
    """Locks the slots of those that are sent to a signature, in order."""
    sent = []
    with _slots_locked(tx, _merges_of(envelopes).keys()):
        for is_plain, run in itertools.groupby(envelopes, lambda each: each.start is None):
            if is_plain:
                sent += lists.insert_events(tx, list(run))
            else:
                sent += [sends.send_or_start(tx, each) for each in run]
    return sent


@transaction
def queue_events(tx: Tx, envelopes: Sequence[Envelope]) -> list[str | None]:
    """In a caller's transaction. Gives the execution of each that is sent to a signature."""
    with all_or_nothing(tx):
        merges = _merges_of(envelopes).items()
        with _slots_locked(tx, [digest for digest, it in merges if not slots.join(tx, it)]):
            chosen = [each.start and sends.find_addressee(tx, each) for each in envelopes]
        pairs = zip(envelopes, chosen, strict=True)
        lists.queue_events(tx, [each._replace(addressee=to) if to else each for each, to in pairs])
    return chosen


def _merges_of(envelopes: Sequence[Envelope]) -> dict[str, Merge]:
    merges = (Merge.load(Start.load(each.start).merge) for each in envelopes if each.start)
    return {merge.digest: merge for merge in merges}


@contextmanager
def _slots_locked(tx: Tx, digests: Collection[str]) -> Iterator[None]:
    """Ahead of time and in order, so that two lists cannot deadlock."""
    several = sorted(digests) if len(digests) > 1 else []
    empty = [digest for digest in several if slots.lock(tx, digest).execution_id is None]
    yield
    for digest in empty:  # It may still be.
        slots.save(tx, slots.lock(tx, digest))
