"""The two hashes that the first release knows too: fingerprints and subscriptions' buckets.

It must be able to read them, so only a process that encrypts writes them keyed, and every process
looks for both spellings. All other hashes of values are always keyed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import Row, arg, word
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
    for step in (_key_fingerprints, _key_buckets, _key_fan_outs):
        last: Row | None = None
        while found := transaction(step)(db, last):
            last, count = found
            yield count


_FINGERPRINTS = (
    sa.select(E.seq, E.fingerprint).where(E.seq > arg("after")).order_by(E.seq).limit(_PAGE)
)
_SET_FINGERPRINT = executions.update().where(E.seq == arg("seq")).values(fingerprint=arg("keyed"))


def _key_fingerprints(tx: Tx, last: Row | None) -> tuple[Row, int] | None:
    """Locks the executions that it changes, in the order of their numbers."""
    page = tx.run(_FINGERPRINTS, after=last.seq if last else 0).all()
    changes = [
        {"seq": seq, "keyed": keyed_fingerprint(tx.db, plain)}
        for seq, plain in page
        if plain and not plain.startswith(KEYED)
    ]
    tx.run_each(_SET_FINGERPRINT, changes)
    return (page[-1], len(changes)) if page else None


_OWNERS = (
    sa.select(B.execution_id)
    .where(B.execution_id > arg("after"))
    .distinct()
    .order_by(B.execution_id)
    .limit(_PAGE)
)
_BUCKETS = sa.select(B.execution_id, B.key, B.bucket).where(
    B.execution_id > arg("after"), B.execution_id <= arg("last")
)
_LOCK_OWNER = sa.select(E.id).where(E.id == arg("id")).with_for_update()
_SET_BUCKET = (
    subscriptions.update()
    .where(B.execution_id == arg("id"), B.key == arg("key"), B.bucket == arg("plain"))
    .values(bucket=arg("keyed"))
)


def _key_buckets(tx: Tx, last: Row | None) -> tuple[Row, int] | None:
    """Locks their executions, in the order of ids.

    A dispatcher reads both spellings at once, or in a fan-out the keyed one last. So it misses no
    subscription that changes meanwhile.
    """
    after = last.execution_id if last else ""
    if not (owners := tx.run(_OWNERS, after=after).all()):
        return None
    rows = tx.run(_BUCKETS, after=after, last=owners[-1].execution_id).all()
    changes = [
        {"id": id_, "key": key, "plain": plain, "keyed": keyed_bucket(plain, tx.db.vault.keyed)}
        for id_, key, plain in rows
        if is_guessable(plain)
    ]
    for execution_id in sorted({each["id"] for each in changes}):
        tx.run(_LOCK_OWNER, id=execution_id).all()
    tx.run_each(_SET_BUCKET, changes)
    return owners[-1], len(changes)


_FAN_OUTS = (
    sa.select(V.seq, V.fanned_bucket).where(V.seq > arg("after")).order_by(V.seq).limit(_PAGE)
)
# A pending one still goes on from there.
_SET_FAN_OUT = (
    events.update()
    .where(V.seq == arg("seq"), V.status != word(EventStatus.PENDING))
    .values(fanned_bucket=arg("keyed"))
)


def _key_fan_outs(tx: Tx, last: Row | None) -> tuple[Row, int] | None:
    """Locks the events that it changes."""
    page = tx.run(_FAN_OUTS, after=last.seq if last else 0).all()
    count = sum(
        tx.run(_SET_FAN_OUT, seq=seq, keyed=keyed_bucket(plain, tx.db.vault.keyed)).rowcount
        for seq, plain in page
        if plain and is_guessable(plain)
    )
    return (page[-1], count) if page else None
