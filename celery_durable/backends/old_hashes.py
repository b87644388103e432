"""The two hashes that the first release knows too: fingerprints and subscriptions' buckets.

It must be able to read them, so only a process that encrypts writes them keyed, and every process
looks for both spellings. All other hashes of values are always keyed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import Query, Row, arg, many, word
from celery_durable.backends.schema import events, executions, subscriptions
from celery_durable.core.filters.matcher import KEYED, is_guessable, keyed_bucket
from celery_durable.core.states import EventStatus

E, B, V = executions.c, subscriptions.c, events.c

_PAGE = 200


def keyed_fingerprint(db: Database, plain: str) -> str:
    return plain and KEYED + db.vault.keyed(plain)[1:]


def fingerprint_to_store(db: Database, plain: str) -> str:
    return keyed_fingerprint(db, plain) if db.keyring.seals else plain


def is_fingerprint_of(db: Database, stored: str, plain: str) -> bool:
    return stored == plain or stored == keyed_fingerprint(db, plain)


def buckets_to_store(db: Database, plain: list[str]) -> list[str]:
    if not db.keyring.seals:
        return plain
    return [keyed_bucket(each, db.vault.keyed) if is_guessable(each) else each for each in plain]


def buckets_to_search(db: Database, plain: Iterable[str]) -> set[str]:
    found = set(plain)
    return found | {keyed_bucket(each, db.vault.keyed) for each in found if is_guessable(each)}


def key_old_hashes(db: Database) -> Iterator[int]:
    """Key those that were written plain. Gives how many each batch has changed."""
    for page in _pages(db, _FINGERPRINTS, ""):
        changes = [
            {"id": id_, "plain": plain, "keyed": keyed_fingerprint(db, plain)}
            for id_, plain in page
            if plain and not plain.startswith(KEYED)
        ]
        yield _apply(db, _SET_FINGERPRINT, changes)
    # A dispatcher reads both spellings at once, or in a fan-out the keyed one last. So it misses
    # no subscription that changes meanwhile.
    for page in _pages(db, _SUBSCRIBERS, ""):
        changes = [
            {"id": id_, "key": key, "plain": plain, "keyed": keyed_bucket(plain, db.vault.keyed)}
            for id_, key, plain in _read(db, _BUCKETS, first=page[0][0], last=page[-1][0])
            if is_guessable(plain)
        ]
        yield _apply(db, _SET_BUCKET, changes)
    for page in _pages(db, _FAN_OUTS, 0):
        yield sum(_key_fan_out(db, seq, at) for seq, at in page if at and is_guessable(at))


def _paged(*columns: sa.Column[Any]) -> Query:
    return sa.select(*columns).where(columns[0] > arg("after")).order_by(columns[0]).limit(_PAGE)


_FINGERPRINTS = _paged(E.id, E.fingerprint)
_SUBSCRIBERS = _paged(B.execution_id).distinct()
_FAN_OUTS = _paged(V.seq, V.fanned_bucket)
_BUCKETS = sa.select(B.execution_id, B.key, B.bucket).where(
    B.execution_id >= arg("first"), B.execution_id <= arg("last")
)
_SET_FINGERPRINT = (
    executions.update()
    .where(E.id == arg("id"), E.fingerprint == arg("plain"))
    .values(fingerprint=arg("keyed"))
)
_SET_BUCKET = (
    subscriptions.update()
    .where(B.execution_id == arg("id"), B.key == arg("key"), B.bucket == arg("plain"))
    .values(bucket=arg("keyed"))
)
_SET_FAN_OUT = (
    events.update()
    .where(V.seq == arg("seq"), V.status != word(EventStatus.PENDING))
    .values(fanned_bucket=arg("keyed"))
)
_LOCK = sa.select(E.id).where(E.id.in_(many("ids"))).with_for_update()
_LOCK_IF_FREE = _LOCK.with_for_update(skip_locked=True)


@autocommit
def _read(tx: Tx, query: Query, /, **values: Any) -> Sequence[Row]:
    return tx.run(query, **values).all()


def _pages(db: Database, query: Query, after: object) -> Iterator[Sequence[Row]]:
    while page := _read(db, query, after=after):
        yield page
        after = page[-1][0]


def _apply(db: Database, statement: sa.Update, changes: list[dict[str, str]]) -> int:
    """It waits for a locked execution only while it holds no other."""
    ids = {each["id"] for each in changes}
    done = _change(db, _LOCK_IF_FREE, ids, statement, changes) if ids else set()
    for execution_id in ids - done:
        _change(db, _LOCK, {execution_id}, statement, changes)
    return len(changes)


@transaction
def _change(
    tx: Tx, lock: Query, ids: set[str], statement: sa.Update, changes: list[dict[str, str]]
) -> set[str]:
    """Locks these executions, and gives those that it got."""
    locked = set(tx.run(lock, ids=sorted(ids)).scalars())
    tx.run_each(statement, (each for each in changes if each["id"] in locked))
    return locked


@autocommit
def _key_fan_out(tx: Tx, seq: int, plain: str) -> int:
    """Locks the event. One that is pending still goes on from that bucket."""
    return tx.run(_SET_FAN_OUT, seq=seq, keyed=keyed_bucket(plain, tx.db.vault.keyed)).rowcount
