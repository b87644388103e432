"""Celery's `self.replace`: an execution becomes another task, in one transaction."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from celery_durable.backends.db.database import Tx, transaction
from celery_durable.backends.db.sql import Row, arg, args
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import forget
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.executions.labels import replace_if_held
from celery_durable.backends.limits.permits import drop_tickets
from celery_durable.backends.merges import mail
from celery_durable.backends.output.appending import NEXT_EPOCH, forget_marks
from celery_durable.backends.schema import executions, steps
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.backends.waits.returns import give_back
from celery_durable.core.keys import split
from celery_durable.core.records import Claim, Start
from celery_durable.core.states import Kind, StepStatus

E, S = executions.c, steps.c

_TAKEN_OVER = ("task", "plain_task", "arguments", "route", "canvas")
_BECOME = (
    executions.update()
    .where(HELD)
    # In this order: MySQL lets each assignment see the ones before it.
    .ordered_values(
        ("started_as", sa.func.coalesce(E.started_as, E.plain_task, E.task)),
        *args(executions, *_TAKEN_OVER).items(),
        ("generation", E.generation + 1),
        ("epoch", NEXT_EPOCH),
        ("retries", 0),
        *((name, None) for name in ("parked_on", "seen", "tries", "progress")),
    )
)
_OUTLINE = sa.select(S.key, S.kind, S.status, S.spent, S.event_seq).where(
    S.execution_id == arg("id")
)


@retry_on_outage
@transaction
def replace(
    tx: Tx, claim: Claim, successor: Start, read: Collection[str], turns: Mapping[str, int]
) -> bool:
    """Locks the execution, so that an event comes either before the change or after it."""
    lock_claim(tx, claim)
    catch_up(tx, claim)
    if claim.ending:
        return False
    records = tx.run(_OUTLINE, id=claim.id).all()
    if unread := [row for row in records if _is_unread(row, read, turns)]:
        give_back(tx, claim.id, unread)
    if claim.merge is not None:
        rest = [row for row in records if not _is_unread(row, read, turns)]
        mail.before_forgetting(tx, claim, rest, turns)
    forget(tx, claim.id, records)
    forget_marks(tx, claim)
    fields = {name: getattr(successor, name) for name in _TAKEN_OVER}
    tx.run(_BECOME, id=claim.id, token=claim.token, **fields)
    # It is still about the same order, say, even if its successor is not told of that.
    replace_if_held(tx, claim, {name: it for name, it in (successor.labels or {}).items() if it})
    claim.unread = None
    if claim.limited:
        drop_tickets(tx, claim, lambda key: True)
    scheduling.hand_to(tx, claim, successor)
    return True


def _is_unread(row: Row, read: Collection[str], turns: Mapping[str, int]) -> bool:
    key, turn = split(row.key)
    if row.status != StepStatus.COMPLETED or key in read:
        return False
    return row.kind == Kind.EVENT or (row.kind == Kind.TURN and int(turn) > turns.get(key, 0))
