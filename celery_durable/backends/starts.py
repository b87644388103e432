"""Storing a new execution."""

from __future__ import annotations

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.sql import DEADLINE, NOW, PerDialect, arg, args, word
from celery_durable.backends.schema import executions
from celery_durable.core.durations import Deadline
from celery_durable.core.records import Hint, Start
from celery_durable.core.states import Status
from celery_durable.errors import IdempotencyConflictError

_COPIED = ("id", "task", "arguments", "fingerprint", "route", "canvas", "parent_id")
_GRACE = arg("grace", sa.BigInteger)
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(executions)
        .inline()
        .values(
            **args(executions, *_COPIED),
            status=word(Status.PENDING),
            run_at=DEADLINE,
            due_at=DEADLINE + _GRACE,
            hinted_at=sa.case((_GRACE > 0, NOW)),
            created_at=NOW,
        )
    ).execution_options(preserve_rowcount=True)
)
_ORIGINAL = sa.select(executions.c.task, executions.c.fingerprint).where(
    executions.c.id == arg("id")
)


def insert_execution(tx: Tx, start: Start) -> bool:
    """False for a repeat. Locks nothing. Unless it is delayed, the caller sends the first hint."""
    when = start.not_before or Deadline(after=0)
    inserted = tx.run(
        _INSERT,
        **{name: getattr(start, name) for name in _COPIED},
        after=when.after,
        at=when.at,
        grace=0 if start.not_before else tx.db.redeliver_after,
    ).rowcount
    if inserted:
        return True
    original = tx.run(_ORIGINAL, id=start.id).first()
    if original is None:  # A caller's transaction on MySQL may read from an older snapshot.
        original = tx.run(_ORIGINAL.with_for_update(read=True), id=start.id).first()
    if original is None:  # Pruned between the two statements.
        return insert_execution(tx, start)
    if tuple(original) != (start.task, start.fingerprint):
        how = "other arguments" if original.task == start.task else f"task {original.task!r}"
        raise IdempotencyConflictError(
            f"The execution {start.id!r} was already started with {how}. Repeat the original call, "
            "or choose a new task_id.",
            execution_id=start.id,
        )
    return False


def start(db: Database, start: Start) -> bool:
    attempted = False

    def unit(tx: Tx) -> bool:
        nonlocal attempted
        retried, attempted = attempted, True
        created = insert_execution(tx, start)
        # The row may be this call's own, if a reply was lost. Nobody else would hint it in time.
        if retried and not created and start.not_before is None:
            tx.hints.append(Hint(start.id, start.task, start.route))
        return created

    return db.work(unit, atomic=False)
