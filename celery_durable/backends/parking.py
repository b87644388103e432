"""Giving up a claim until something happens."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.checkpoints import clear_failures, read_record
from celery_durable.backends.claims import HELD, fence, patient
from celery_durable.backends.database import Database, Tx, autocommit, transaction
from celery_durable.backends.schema import executions
from celery_durable.backends.sql import DEADLINE, arg, args
from celery_durable.core.durations import Deadline
from celery_durable.core.records import Claim, Park, Retry
from celery_durable.core.states import UNSETTLED, Status

E = executions.c

_PARK = (
    executions.update()
    .where(HELD)
    .values(
        **args(executions, "status", "awaiting"),
        claim=None,
        run_at=DEADLINE,
        due_at=DEADLINE,
        hinted_at=None,
        recoveries=0,
        error=sa.case((E.ending.is_not(None), E.error)),
    )
)
_PARK_IF_UNCHANGED = _PARK.where(E.version == arg("version"))
_BACK_OFF = _PARK.values(**args(executions, "arguments", "route"), retries=E.retries + 1)


def _values(claim: Claim, park: Park) -> dict[str, Any]:
    until = park.until or Deadline()
    return {
        "id": claim.id,
        "token": claim.token,
        "status": park.status,
        "awaiting": park.key,
        "after": until.after,
        "at": until.at,
    }


@patient
def park(db: Database, claim: Claim, park: Park) -> bool:
    """Whoever settles a wait raises the execution's version while holding its lock. So either this
    park sees the new version and looks again, or the settler sees the park and wakes it.
    """
    return _park_if_unchanged(db, claim, park) or _park_if_still_unsettled(db, claim, park)


@autocommit
def _park_if_unchanged(tx: Tx, claim: Claim, park: Park) -> bool:
    return bool(tx.run(_PARK_IF_UNCHANGED, version=claim.version, **_values(claim, park)).rowcount)


@transaction
def _park_if_still_unsettled(tx: Tx, claim: Claim, park: Park) -> bool:
    """Locks the execution, and only then reads the awaited key."""
    fence(tx, claim)
    if claim.ending:
        return False
    awaited = read_record(tx, claim.id, park.key) if park.key else None
    if awaited and awaited.status not in UNSETTLED:
        return False
    tx.run(_PARK, **_values(claim, park))
    return True


@patient
@transaction
def back_off(tx: Tx, claim: Claim, retry: Retry, blamed: Collection[str]) -> bool:
    """Locks the execution. It parks on no key, so no event cuts the backoff short."""
    fence(tx, claim)
    if claim.ending:
        return False
    clear_failures(tx, claim.id, blamed)
    values = _values(claim, Park(Status.RETRYING, until=retry.until))
    tx.run(_BACK_OFF, arguments=retry.arguments, route=retry.route, **values)
    return True
