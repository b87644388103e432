"""Starts in a caller's transaction that may be repeats.

An insert that meets its duplicate harms that transaction. InnoDB locks the gap before the
duplicate until the commit. Above READ COMMITTED, PostgreSQL fails if the duplicate has changed
since the transaction began, which each heartbeat makes it do.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.row_locks import read_uncommitted
from celery_durable.backends.db.sql import Query, Row, arg
from celery_durable.backends.db.steps import savepoint
from celery_durable.backends.old_hashes import is_fingerprint_of
from celery_durable.backends.schema import executions
from celery_durable.core.records import Start
from celery_durable.errors import IdempotencyConflictError, StoreUnavailableError

E = executions.c
Insert = Callable[[Tx, Sequence[Start]], list[bool]]

#: What a repeated start is compared with.
ORIGINAL = sa.select(sa.func.coalesce(E.started_as, E.task).label("task"), E.fingerprint).where(
    E.id == arg("id")
)
_SEQ = sa.select(E.seq).where(E.id == arg("id"))
_AS_THE_CALLER_SEES = ORIGINAL.where(E.seq == arg("seq"))
_ONCE_DECIDED = ORIGINAL.with_for_update(read=True)


def insert_starts(db: Database, starts: Sequence[Start], insert: Insert) -> list[bool]:
    """Run `insert` as a unit of work. Gives False for each start that is a repeat."""
    outer = None if all(each.has_new_id for each in starts) else db.outer_transaction()
    if outer is not None and outer.uncommitted:
        if db.dialect.gap_locks:
            return [_look_first(db, each, insert) for each in starts]
        if outer.has_snapshot():
            return [_insert_first(db, each, insert) for each in starts]
    is_one_row = len(starts) == 1 and not starts[0].demands
    return db.work(lambda tx: insert(tx, starts), atomic=not is_one_row)


def _insert_first(db: Database, new: Start, insert: Insert) -> bool:
    """Only a failure needs our own connection, for which a pooler may have no session free."""

    def unit(tx: Tx) -> bool:
        with savepoint(tx):
            return insert(tx, [new])[0]

    try:
        return db.work(unit)
    except StoreUnavailableError as error:
        original = _on_our_own(db, ORIGINAL, new.id) if error.fault == "contention" else None
        if original is None:
            raise
    check_is_same(db, new, original)
    return False


def _look_first(db: Database, new: Start, insert: Insert) -> bool:
    original = _find_without_locking(db, new.id)
    if original is None:
        return db.work(lambda tx: insert(tx, [new])[0])
    check_is_same(db, new, original)
    return False


def _find_without_locking(db: Database, execution_id: str) -> Row | None:
    seq = None
    with suppress(StoreUnavailableError):  # As at the connection limit. The insert can do without.
        seq = read_uncommitted(db, _SEQ, id=execution_id).scalar()
    if seq is None:
        return None
    return (
        _on_our_own(db, ORIGINAL, execution_id)
        or db.work(lambda tx: tx.run(_AS_THE_CALLER_SEES, id=execution_id, seq=seq).first())
        # Another transaction has written it, and has yet to commit or roll back.
        or _on_our_own(db, _ONCE_DECIDED, execution_id)
    )


def _on_our_own(db: Database, query: Query, execution_id: str) -> Row | None:
    with joining(db, None):
        return db.work(lambda tx: tx.run(query, id=execution_id).first(), atomic=False)


def check_is_same(db: Database, new: Start, original: Row) -> None:
    if original.task != new.task or not is_fingerprint_of(
        db, original.fingerprint, new.fingerprint
    ):
        how = "other arguments" if original.task == new.task else f"task {original.task!r}"
        raise IdempotencyConflictError(
            f"The execution {new.id!r} was already started with {how}. Repeat the original call, "
            "or choose a new task_id.",
            execution_id=new.id,
        )
