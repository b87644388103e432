"""Cancelling and retrying, with Celery's result backend kept in step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from celery import states
from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend

from celery_durable.core.states import Status
from celery_durable.runtime.passes.reports import backend_outage
from celery_durable.runtime.runtime import Runtime


def cancel(runtime: Runtime, execution_id: str, reason: str | None) -> bool:
    status = runtime.store.cancel(execution_id, reason)
    if status == Status.CANCELLED:
        # A worker reports it in full, but there may be none for a while.
        _tell(runtime, lambda backend: backend.mark_as_revoked(execution_id, reason or "cancelled"))
    return status is not None


def retry(runtime: Runtime, execution_id: str, from_step: str | None) -> None:
    hint = runtime.store.retry(execution_id, from_step)
    _tell(runtime, lambda backend: backend.store_result(execution_id, None, states.PENDING))
    runtime.store.after_commit(lambda: runtime.hint([hint]))


def _tell(runtime: Runtime, action: Callable[[Any], object]) -> None:
    backend = runtime.app.backend

    def tell() -> None:
        try:
            action(backend)
        except Exception as error:  # Each backend has errors of its own.
            backend_outage.began(repr(error))

    if not runtime.eager and not isinstance(backend, (DisabledBackend, RPCBackend)):
        runtime.store.after_commit(tell)
