"""An execution's state, as Celery's result backend holds it."""

from __future__ import annotations

import json
from typing import Any

from celery import exceptions, states

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core.records import IGNORED
from celery_durable.core.states import Status
from celery_durable.core.values.boundary import Values, by_known_class

CELERY_STATES: dict[str, str] = {
    Status.PENDING: states.PENDING,
    Status.RUNNING: states.STARTED,
    Status.WAITING: "WAITING",
    Status.SLEEPING: "SLEEPING",
    Status.RETRYING: states.RETRY,
    Status.COMPLETED: states.SUCCESS,
    Status.FAILED: states.FAILURE,
    Status.CANCELLED: states.REVOKED,
}
_MOST_RESTATEMENTS = 5


def meta_of(state: str, result: Any = None, traceback: str | None = None) -> dict[str, Any]:
    return {"status": state, "result": result, "traceback": traceback, "children": []}


def ended_meta(values: Values, row: Any) -> dict[str, Any]:
    if row.status == Status.COMPLETED:
        return meta_of(states.SUCCESS, values.load_for_celery(row.result))
    error = values.describe_failure(row.error)
    if row.status == Status.CANCELLED:
        return meta_of(states.REVOKED, exceptions.TaskRevokedError(error.message))
    return meta_of(states.FAILURE, by_known_class(values.load_failure(row.error)), error.traceback)


def restate(store: SqlStore, backend: Any, execution_id: str, request: Any = None) -> None:
    """Put back the present state, which a write that came late may have hidden."""
    stated = None
    for _ in range(_MOST_RESTATEMENTS):  # The execution may move on while this is written.
        row = get_execution(store, execution_id)
        if row.status == stated or row.canvas == IGNORED:
            return
        stated = row.status
        meta = ended_meta(store.values, row) if row.ended_at else meta_of(CELERY_STATES[stated])
        if store.keyring and json.loads(row.canvas).get("ignore_result"):
            meta = meta_of(states.PENDING)
        backend.store_result(
            execution_id, meta["result"], meta["status"], meta["traceback"], request=request
        )
