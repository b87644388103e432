"""What must be settled before a step's function runs, since afterwards it would be too late."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db import limits, refusals
from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import arg
from celery_durable.backends.dialects import green
from celery_durable.backends.executions.claims import retry_on_outage
from celery_durable.backends.types import KEY
from celery_durable.core.records import Claim

_LENGTH = sa.select(sa.func.length(arg("key", sa.Text)))


@retry_on_outage
@autocommit
def check_key(tx: Tx, claim: Claim, key: str) -> None:
    """Refuse a key that the database's encoding cannot hold. In UTF8, it runs no statement."""
    if tx.db.dialect.name == "postgresql" and limits.is_narrow(tx.connection):
        length = tx.run(_LENGTH, key=key).scalar_one()
        if length > KEY.length:
            reason = f"a step's key takes {length} bytes in SQL_ASCII"
            raise refusals.refusal(tx.db.shown_url, reason, "value", refusals.ENCODING)


def transaction_turn(db: Database) -> AbstractContextManager[Any]:
    """Where the driver does not yield, a process runs one step's transaction at a time.

    A second one that waited for the first's lock would keep the first from ever going on.
    """
    if not green.blocks(green.this_pool(), db.connections.engine.dialect.driver):
        return nullcontext()
    # Made only now, so that it is the pool's own kind of lock.
    turn: AbstractContextManager[Any] = vars(db).setdefault("_turn", threading.RLock())
    return turn
