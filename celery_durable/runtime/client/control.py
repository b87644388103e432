"""Cancelling, with Celery's result backend kept in step."""

from __future__ import annotations

import functools

from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.core.states import Status
from celery_durable.runtime.client.sizes import check_reason
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.result_backend import tell_backend


def cancel(runtime: Runtime, execution_id: str, reason: str | None) -> bool:
    """False if the execution had already ended."""
    check_reason(reason, runtime.store.values)
    status = cancel_execution(runtime.store, execution_id, reason)
    if status == Status.CANCELLED and not runtime.eager:
        # A worker reports it in full, but there may be none for a while.
        backend = runtime.app.backend
        revoke = functools.partial(backend.mark_as_revoked, execution_id, reason or "cancelled")
        runtime.store.after_commit(
            lambda: tell_backend(runtime.store, backend, execution_id, revoke)
        )
    return status is not None
