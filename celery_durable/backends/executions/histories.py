"""Reading what an execution has recorded, for its replay."""

from __future__ import annotations

from collections.abc import Sequence

from celery_durable.backends.db.database import Tx, autocommit
from celery_durable.backends.db.sql import arg, chunks
from celery_durable.backends.executions.checkpoints import RECORD
from celery_durable.backends.executions.claims import retry_on_outage
from celery_durable.backends.executions.fences import wait_at_fence
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.schema import steps
from celery_durable.core.history import History
from celery_durable.core.records import Claim, Record

S = steps.c

_HISTORY = RECORD.where(S.execution_id == arg("id"))
_SOME = RECORD.where(THESE_STEPS)


@retry_on_outage
@autocommit
def history(tx: Tx, claim: Claim) -> History:
    if claim.recoveries:
        wait_at_fence(tx, claim.id)
    return History(map(tuple, tx.run(_HISTORY, id=claim.id).fetchall()))


@retry_on_outage
@autocommit
def records(tx: Tx, claim: Claim, keys: Sequence[str]) -> list[Record]:
    found = (tx.run(_SOME, id=claim.id, keys=chunk).all() for chunk in chunks(keys))
    return [Record(*row) for rows in found for row in rows]
