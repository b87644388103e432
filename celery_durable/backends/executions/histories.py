"""Reading what an execution has recorded, for its replay. See `core.large_values`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit
from celery_durable.backends.db.sql import Rows, arg, chunks
from celery_durable.backends.executions.budgets import MARK, budget, size_in, within_budget
from celery_durable.backends.executions.claims import HELD, retry_on_outage
from celery_durable.backends.executions.fences import wait_at_fence
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.types import opener
from celery_durable.core.history import History
from celery_durable.core.interrupts import ClaimLost
from celery_durable.core.large_values import Texts
from celery_durable.core.records import VALUES, Claim, LeftOut, Record

E, S = executions.c, steps.c

_RESULT, _ERROR, _SEEN = map(Record._fields.index, VALUES)
_ITS = S.execution_id == arg("id")
_HISTORY = within_budget(Record._fields, _ITS)
# One statement, so that the values are from a moment at which the claim held. A message that is
# delivered again brings its token again, so the token alone does not rule out a later run.
_STILL_THIS_RUN = sa.exists().where(
    HELD, E.generation == arg("generation", sa.Integer), E.restarts == arg("restarts", sa.Integer)
)
_SOME = within_budget(Record._fields, THESE_STEPS).where(_STILL_THIS_RUN)
_TEXTS = sa.select(S.key, *(S[name] for name in VALUES)).where(THESE_STEPS, _STILL_THIS_RUN)
# Not after a death, which calls for the fence; nor where there may be a backlog.
_AHEAD = _HISTORY.where(
    sa.exists().where(
        HELD, E.recoveries == 0, E.generation == 0, E.ended_at.is_(None), E.passes > 1
    )
)


def read_ahead(tx: Tx, execution_id: str, token: int) -> Rows:
    """For `claim_execution`. No rows unless the claim was won, and is of the usual kind."""
    return tx.run(_AHEAD, id=execution_id, token=token, **budget())


@retry_on_outage
def history(db: Database, claim: Claim) -> History:
    ahead, claim.read_ahead = claim.read_ahead, None
    opener.set(db.vault.open)  # A hook may have used another store since the claim.
    return _as_history(rows) if ahead and (rows := ahead.fetchall()) else _read(db, claim)


@autocommit
def _read(tx: Tx, claim: Claim) -> History:
    if claim.recoveries:
        wait_at_fence(tx, claim.id)
    return _as_history(tx.run(_HISTORY, id=claim.id, **budget()).fetchall())


def _as_history(fetched: Sequence[Sequence[Any]]) -> History:
    rows = [*map(tuple, fetched)]
    found = History(rows)
    for row in rows:
        # Spelt out, because it runs for every record of every replay.
        if (
            ((text := row[_RESULT]) and text[0] == MARK)
            or ((text := row[_ERROR]) and text[0] == MARK)
            or ((text := row[_SEEN]) and text[0] == MARK)
        ):
            found.add_as_it_is(as_record(row))
    return found


@retry_on_outage
@autocommit
def records(tx: Tx, claim: Claim, keys: Sequence[str]) -> list[Record]:
    """None at all if the claim is lost, which the next write then finds."""
    parts, this_run = list(chunks(keys)), _run_of(claim)
    found = (tx.run(_SOME, keys=part, **this_run, **budget(len(parts))).all() for part in parts)
    return [as_record(row) for rows in found for row in rows]


def _run_of(claim: Claim) -> dict[str, Any]:
    return {name: getattr(claim, name) for name in ("id", "token", "generation", "restarts")}


def as_record(row: Sequence[Any]) -> Record:
    fields = list(row)
    for index, name in zip((_RESULT, _ERROR, _SEEN), VALUES, strict=True):
        if size := size_in(fields[index]):
            fields[index] = LeftOut(fields[0], name, size)
    return Record(*fields)


@retry_on_outage
@autocommit
def texts(tx: Tx, claim: Claim, keys: Sequence[str]) -> dict[str, Texts]:
    rows = tx.run(_TEXTS, keys=list(keys), **_run_of(claim)).fetchall()
    if not rows:
        raise ClaimLost("another worker has taken over")
    return {
        key: {name: text for name, text in zip(VALUES, values, strict=True) if text is not None}
        for key, *values in rows
    }
