"""Starts in a caller's transaction that may be repeats.

An insert that meets its duplicate harms that transaction. InnoDB locks the gap before the
duplicate until the commit. Above READ COMMITTED, PostgreSQL fails if the duplicate has changed
since the transaction began, which each heartbeat makes it do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.outer_transactions import joining
from celery_durable.backends.db.row_locks import read_uncommitted
from celery_durable.backends.db.sql import Query, Row, arg, chunks, many
from celery_durable.backends.db.steps import all_or_nothing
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
_THESE = E.id.in_(many("ids"))
_ORIGINALS = sa.select(E.id, *ORIGINAL.selected_columns).where(_THESE)
_SEQS = sa.select(E.id, E.seq).where(_THESE)
_AS_THE_CALLER_SEES = ORIGINAL.where(E.seq == arg("seq"))
_ONCE_DECIDED = ORIGINAL.with_for_update(read=True)


def insert_starts(db: Database, starts: Sequence[Start], insert: Insert) -> list[bool]:
    """Run `insert` as a unit of work. Gives False for each start that is a repeat."""
    may_repeat = not all(each.has_new_id for each in starts)
    outer = db.outer_transaction() if may_repeat or len(starts) > 1 else None
    if outer is None or not outer.uncommitted:
        is_one_row = len(starts) == 1 and not starts[0].demands
        return db.work(lambda tx: insert(tx, starts), atomic=not is_one_row)
    if may_repeat and db.dialect.gap_locks:
        return _insert_rest(db, starts, insert, _find_without_locking(db, starts))
    if may_repeat and outer.has_snapshot():
        return _insert_first(db, starts, insert)
    return _insert_rest(db, starts, insert, {})


def _insert_first(db: Database, starts: Sequence[Start], insert: Insert) -> list[bool]:
    """Only a failure needs our own connection, for which a pooler may have no session free."""
    known: dict[str, Row] = {}
    while True:
        try:
            return _insert_rest(db, starts, insert, known, may_fail=True)
        except StoreUnavailableError as error:
            found = _committed(db, starts) if error.fault == "contention" else {}
            if found.keys() <= known.keys():
                raise
            known |= found


def _insert_rest(
    db: Database,
    starts: Sequence[Start],
    insert: Insert,
    originals: Mapping[str, Row],
    *,
    may_fail: bool = False,
) -> list[bool]:
    """In a caller's transaction: those that neither have an original, nor one in the list."""
    firsts: dict[str, Start] = {}
    for each in starts:
        if each.id in originals:
            check_is_same(db, each, originals[each.id])
        else:
            check_is_same(db, each, firsts.setdefault(each.id, each))

    def unit(tx: Tx) -> list[bool]:
        with all_or_nothing(tx) if may_fail or len(firsts) > 1 else nullcontext():
            return insert(tx, list(firsts.values()))

    created = dict(zip(firsts, db.work(unit), strict=True)) if firsts else {}
    return [created.pop(each.id, False) for each in starts]


def _given_ids(starts: Sequence[Start]) -> Iterator[list[str]]:
    return chunks([each.id for each in starts if not each.has_new_id])


def read_originals(tx: Tx, starts: Sequence[Start]) -> dict[str, Row]:
    """Those that this transaction sees."""
    return {row.id: row for ids in _given_ids(starts) for row in tx.run(_ORIGINALS, ids=ids)}


def _committed(db: Database, starts: Sequence[Start]) -> dict[str, Row]:
    with joining(db, None):
        return db.work(lambda tx: read_originals(tx, starts), atomic=False)


def _find_without_locking(db: Database, starts: Sequence[Start]) -> dict[str, Row]:
    seqs: dict[str, int] = {}
    with suppress(StoreUnavailableError):  # As at the connection limit. The insert can do without.
        for ids in _given_ids(starts):
            seqs |= {row.id: row.seq for row in read_uncommitted(db, _SEQS, ids=ids)}
    found = _committed(db, [each for each in starts if each.id in seqs]) if seqs else {}
    for execution_id in seqs.keys() - found.keys():
        if original := _not_yet_committed(db, execution_id, seqs[execution_id]):
            found[execution_id] = original
    return found


def _not_yet_committed(db: Database, execution_id: str, seq: int) -> Row | None:
    return (
        db.work(lambda tx: tx.run(_AS_THE_CALLER_SEES, id=execution_id, seq=seq).first())
        # Another transaction has written it, and has yet to commit or roll back.
        or _on_our_own(db, _ONCE_DECIDED, execution_id)
    )


def _on_our_own(db: Database, query: Query, execution_id: str) -> Row | None:
    with joining(db, None):
        return db.work(lambda tx: tx.run(query, id=execution_id).first(), atomic=False)


def check_is_same(db: Database, new: Start, original: Row | Start) -> None:
    if isinstance(original, Start) and (original.task, original.fingerprint) == (
        new.task,
        new.fingerprint,
    ):
        return
    if original.task != new.task or not is_fingerprint_of(
        db, original.fingerprint, new.fingerprint
    ):
        how = "other arguments" if original.task == new.task else f"task {original.task!r}"
        raise IdempotencyConflictError(
            f"The execution {new.id!r} was already started with {how}. Repeat the original call, "
            "or choose a new task_id.",
            execution_id=new.id,
        )
