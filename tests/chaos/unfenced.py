"""A worker that imports this has no fence: a pass that lost its claim goes on, and writes."""

import contextlib

from celery_durable.backends.executions import checkpoints, claims
from celery_durable.backends.store import SqlStore
from celery_durable.core.interrupts import ClaimLost


@claims.retry_on_outage
def _record(db, claim, record):
    try:
        checkpoints.record(db, claim, record)
    except ClaimLost:
        db.work(lambda tx: checkpoints.write_record(tx, claim.id, record))


def _confirm(db, claim):
    with contextlib.suppress(ClaimLost):
        claims.confirm(db, claim)


SqlStore.record = _record
SqlStore.confirm = _confirm
