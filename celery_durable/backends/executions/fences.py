"""Keeping a worker that takes an execution over from overtaking the last one's commit.

Above READ COMMITTED, a step's transaction cannot lock its execution. Another connection holds that
lock for it, and may be lost while the commit is still on its way, as when the process is killed.
"""

from __future__ import annotations

import zlib

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import arg
from celery_durable.backends.schema import steps

_KEY: tuple[sa.ColumnElement[int], ...] = (
    sa.literal_column(str(int.from_bytes(b"dura", "big"))),
    sa.cast(arg("hash"), sa.Integer),
)
_PUT_UP = sa.select(sa.func.pg_advisory_xact_lock_shared(*_KEY))
_WAIT = sa.select(sa.func.pg_advisory_xact_lock(*_KEY))
# InnoDB needs no fence of ours: a locking read waits for a record that is not committed yet.
_WAIT_FOR_RECORDS = (
    sa.select(sa.func.count()).where(steps.c.execution_id == arg("id")).with_for_update(read=True)
)


def put_up_fence(tx: Tx, execution_id: str) -> None:
    """In a step's transaction that has written its record, before its claim is checked."""
    if tx.db.dialect.name == "postgresql":
        tx.run(_PUT_UP, hash=_hash(execution_id))


def wait_at_fence(tx: Tx, execution_id: str) -> None:
    """Before reading what a worker recorded, if it has lost its claim or its connection."""
    if tx.db.dialect.name == "postgresql":
        tx.run(_WAIT, hash=_hash(execution_id))
    elif tx.db.dialect.name == "mysql":
        tx.run(_WAIT_FOR_RECORDS, id=execution_id)


def _hash(execution_id: str) -> int:
    return zlib.crc32(execution_id.encode()) >> 1
