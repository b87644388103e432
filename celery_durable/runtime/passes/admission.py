"""A task's own `limit=`, which is enforced at each claim, before Celery hears of the pass."""

from __future__ import annotations

from celery import Task

from celery_durable.backends.store import SqlStore
from celery_durable.core.engine.replay import THEN_RETRY
from celery_durable.core.keys import TASK_KEY
from celery_durable.core.records import Claim
from celery_durable.core.states import ENDED, Holder
from celery_durable.errors import ReplayMismatchError, UsageError
from celery_durable.runtime.client.starts import task_demands


def admit(store: SqlStore, task: Task, claim: Claim) -> bool:
    """False if the execution is in line now, and the claim given up.

    Raises what the task is to fail with, if its arguments lack a value that a limit needs.
    """
    if claim.status in ENDED or not (task.own_limits or claim.limited):
        return True
    try:
        demands = task_demands(task, claim.arguments, store.values)
    except UsageError as error:
        if claim.ending:
            return True
        if claim.passes == 1:
            raise
        message = f"{error}{THEN_RETRY}({claim.id!r})."  # It has run, so nothing must be undone.
        raise ReplayMismatchError(message, execution_id=claim.id) from None
    if not demands:  # A deploy may have taken them away.
        store.give_back(claim, [TASK_KEY])
    return not demands or store.take(claim, TASK_KEY, Holder.TASK, demands)
