"""Cancelling, with Celery's result backend kept in step, and passing unread events on."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.merges import stranded
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.core.merging import Merge
from celery_durable.core.states import Status
from celery_durable.errors import ExecutionNotFoundError, UsageError
from celery_durable.runtime.client.sizes import check_reason
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.result_backend import tell_backend

#: The id that is being revoked, if the caller knows it to be an execution's.
known_execution: ContextVar[str | None] = ContextVar("celery_durable_revoked", default=None)


@contextmanager
def known_as_execution(execution_id: str) -> Iterator[None]:
    outer = known_execution.set(execution_id)
    try:
        yield
    finally:
        known_execution.reset(outer)


def cancel(runtime: Runtime, execution_id: str, reason: str | None) -> bool:
    """False if the execution had already ended."""
    check_reason(reason, runtime.store.values)
    status = cancel_execution(runtime.store, execution_id, reason)
    if status == Status.CANCELLED:
        report_cancelled(runtime, execution_id, reason)
    return status is not None


def cancel_child(runtime: Runtime, parent_id: str, child_id: str, reason: str | None) -> bool:
    """One that was erased had ended, and its id may be another execution's by now."""
    with suppress(ExecutionNotFoundError):
        if get_execution(runtime.store, child_id, SUMMARY).parent_id == parent_id:
            return cancel(runtime, child_id, reason)
    return False


def report_cancelled(runtime: Runtime, execution_id: str, reason: str | None) -> None:
    """A worker reports it in full, but there may be none for a while."""
    if not runtime.eager:
        backend = runtime.app.backend
        if runtime.store.keyring:  # Only the worker knows whether the result is to be ignored.
            reason = None
        revoke = functools.partial(backend.mark_as_revoked, execution_id, reason or "cancelled")
        runtime.store.after_commit(
            lambda: tell_backend(runtime.store, backend, execution_id, revoke)
        )


def pass_on(runtime: Runtime, execution_id: str) -> int:
    store = runtime.store
    if store.in_transaction():  # Its snapshot may be from before a retry that read the events.
        raise UsageError(
            "executions.pass_on cannot be part of a transaction. Call it after the commit, as "
            "with Django's transaction.on_commit."
        )
    row = get_execution(store, execution_id, SUMMARY)
    if row.merge is None or (merge := Merge.load(row.merge)).kind != "unique":
        raise UsageError(
            f"The execution {row.id!r} has no successor for its events: {row.task} is not Unique. "
            "Retry it, or send them to another execution."
        )
    return stranded.pass_on(store, row.id, merge.digest)
