"""The `AsyncResult`s of starts and sends. They ask the store what the backend does not know.

With `ignore_result`, `.state` and `.result` thus show the outcome although `.get()` gives `None`. A
`GroupResult` relies on the backend alone, and its `then` may miss a member that ends at once: use
`get()`, or `then` on each member.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from celery import Celery, exceptions, states
from celery.backends.base import DisabledBackend
from celery.result import EagerResult, assert_will_not_block
from vine import barrier

from celery_durable.backends.events.log import Sent
from celery_durable.backends.events.receipts import duplicate_receipt, read_receipt
from celery_durable.backends.reads.executions import Selection, find_executions, get_execution
from celery_durable.backends.waits.dispatch import receipt_so_far
from celery_durable.core.names import stored_under
from celery_durable.core.records import IGNORED, Envelope
from celery_durable.core.states import Status
from celery_durable.errors import (
    DurableError,
    EncryptionKeyError,
    EventNotFoundError,
    EventValidationError,
    ExecutionNotFoundError,
    StoreUnavailableError,
    UsageError,
)
from celery_durable.runtime.app_choice import chosen_app
from celery_durable.runtime.client import control
from celery_durable.runtime.compat.results import ResultWithFallback, drop_heard_end
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport.result_backend import tell_backend
from celery_durable.runtime.transport.states import CELERY_STATES, ended_meta, meta_of

#: How long `get` listens to the backend before it asks SQL.
_LISTEN_SECONDS = 1.0
_POLL_SECONDS = 0.1

R_co = TypeVar("R_co", covariant=True)


class Result(Protocol[R_co]):
    """Celery's `AsyncResult`, as type checkers see it."""

    id: str

    def get(self, timeout: float | None = None, **options: Any) -> R_co: ...
    def __getattr__(self, name: str) -> Any: ...


class _StoredResult(ResultWithFallback):
    #: Whether no worker reports to the backend on this result's behalf.
    sql_only = False
    #: Whether its task runs in this process, with no sweeper to fire its timers.
    eager = False
    #: Why SQL could not be read at the last look, if that was for want of a key.
    _unreadable = ""

    def __init__(
        self,
        id: str,
        backend: Any = None,
        task_name: str | None = None,
        app: Celery | None = None,
        parent: Any = None,
    ) -> None:
        # A pickle leaves the app out.
        super().__init__(id, backend, task_name, app or chosen_app(), parent)

    def stored_meta(self) -> dict[str, Any] | None:
        """What SQL says, if it knows."""

    def check_not_lost(self) -> None:
        """Raise if the last look at SQL has shown that no result will ever come."""

    @property
    def _uses_backend(self) -> bool:
        return not (self.sql_only or isinstance(self.backend, DisabledBackend))

    @property
    def supports_native_join(self) -> bool:
        """If not, a group calls each member's `get`, and does not only listen to the backend."""
        return self._uses_backend and bool(super().supports_native_join)

    def read_meta(self) -> dict[str, Any]:
        meta = super().read_meta() if self._uses_backend else meta_of(states.PENDING)
        if meta["status"] == states.SUCCESS:
            return meta
        try:
            stored, self._unreadable = self.stored_meta(), ""
        except StoreUnavailableError as error:
            if not self._uses_backend:
                raise
            if isinstance(error, EncryptionKeyError):  # In a deploy, the result may still come.
                self._unreadable = f" {error}"
                what = "Only the result backend can be asked for a result"
                runtime_of(self.app).store.vault.log(what, error, self.id)
            return meta
        own_state = meta["status"] not in (*states.ALL_STATES, *CELERY_STATES.values())
        if stored is None or stored["status"] == meta["status"]:
            return meta
        if own_state and stored["status"] == states.STARTED:  # From `self.update_state`.
            return meta
        return {**stored, "task_id": self.id}

    def get(self, timeout: float | None = None, propagate: bool = True, **options: Any) -> Any:
        if self.ignored:
            return None
        runtime_of(self.app).before_get(self, timeout)
        give_up = float("inf") if timeout is None else time.monotonic() + timeout
        while not self.settled:
            left = max(give_up - time.monotonic(), 0.001)
            if self._uses_backend:
                with suppress(exceptions.TimeoutError):
                    return super().get(min(left, _LISTEN_SECONDS), propagate, **options)
            if self.ready():
                break
            self.check_not_lost()
            if time.monotonic() >= give_up:
                raise exceptions.TimeoutError(f"The operation timed out.{self._why_late()}")
            if not self._uses_backend:
                if options.get("disable_sync_subtasks", True):
                    assert_will_not_block()
                self.idle(min(left, _POLL_SECONDS), forever=timeout is None)
        return super().get(timeout, propagate, **{**options, "disable_sync_subtasks": False})

    wait = get

    def _why_late(self) -> str:
        with suppress(DurableError):
            if runtime_of(self.app).store.in_transaction():
                return " No worker sees what an open transaction has sent: commit, then call get()."
        return self._unreadable

    def then(self, callback: Any, on_error: Any = None, weak: bool = False) -> Any:
        if self.eager or self.settled:  # The backend has nothing to say, and need not be running.
            promise = self.on_ready.then(callback, on_error)
        else:
            promise = super().then(callback, on_error, weak)
        # Redis is subscribed to only now, so the end may have gone by. A group, whose callbacks
        # are the weak ones, looks for all its members at once when it is joined. So does a
        # `ResultSet`, whose barrier miscounts a member that ends while it is being added.
        if not (weak or isinstance(callback, barrier)):
            self.ready()
        return promise

    def idle(self, seconds: float, *, forever: bool) -> None:
        time.sleep(seconds)


@stored_under("celery_durable.runtime.results")
class ExecutionResult(_StoredResult):
    #: Whether its start is known to have been committed.
    was_stored = False
    _is_missing = False

    def revoke(self, *args: Any, **options: Any) -> None:
        with control.known_as_execution(self.id):
            super().revoke(*args, **options)

    def check_not_lost(self) -> None:
        if self.was_stored and self._is_missing:
            raise ExecutionNotFoundError(
                f"The execution {self.id!r} is gone from {runtime_of(self.app).store.shown_url}. "
                "Unless it was pruned or erased, the database has lost it, as in a restore or a "
                "failover to a copy that was behind: start it again with that task_id.",
                execution_id=self.id,
            )

    def stored_meta(self) -> dict[str, Any] | None:
        store = runtime_of(self.app).store
        self._is_missing = False
        try:
            row = get_execution(store, self.id)
        except ExecutionNotFoundError:
            self._is_missing = True
            return None
        if row.canvas == IGNORED and self._uses_backend:  # The task has the last word there.
            return None
        reporting = row.ended_at is not None and row.run_at is not None and self._uses_backend
        if row.status == Status.CANCELLED or (row.ended_at is not None and not reporting):
            return ended_meta(store.values, row)
        if reporting or (row.status == Status.PENDING and row.passes):
            return meta_of(states.STARTED)
        return meta_of(CELERY_STATES[row.status])

    def or_ignored(self) -> Any:
        """After `Ignore`, what Celery's `apply` returns. Nothing else stops an eager chain."""
        with suppress(ExecutionNotFoundError):  # Its caller's transaction is still open.
            if get_execution(runtime_of(self.app).store, self.id).canvas == IGNORED:
                return EagerResult(self.id, None, states.IGNORED)
        return self

    def forget_namesake(self) -> None:
        """Before a start: the backend may have the result of a pruned execution with this id."""
        store, expires = runtime_of(self.app).store, self.backend.prepare_expires(None)
        retention = store.policy.retention
        outlives = retention is not None and (not expires or expires >= retention)
        if (
            outlives
            and self._uses_backend
            and not find_executions(store, Selection(ids=[self.id]), 1)
        ):
            tell_backend(store, self.backend, self.id, lambda: self.backend.forget(self.id))
            drop_heard_end(self.backend, self.id)

    def idle(self, seconds: float, *, forever: bool) -> None:
        if self.eager and not runtime_of(self.app).run_due() and forever and not self.ready():
            raise UsageError(
                f"The execution {self.id!r} waits for an event or a limit, so in eager mode "
                "get() would block for ever. Send the event first, or pass a timeout."
            )
        time.sleep(seconds)


@stored_under("celery_durable.runtime.results")
class ReceiptResult(_StoredResult):
    #: The event's number in the store.
    seq: int | None = None
    #: The event id, if this send was a repeat.
    repeated: str | None = None
    #: The execution that it went to, if it was sent to a signature.
    execution_id: str | None = None

    def note(self, envelope: Envelope, sent: Sent) -> None:
        self.seq, self.repeated = sent.seq, envelope.event_id if sent.duplicate else None
        self.execution_id = sent.execution_id

    def stored_meta(self) -> dict[str, Any] | None:
        if self.repeated is not None:
            return meta_of(states.SUCCESS, duplicate_receipt(self.repeated, self.execution_id))
        store = runtime_of(self.app).store
        try:
            receipt = self.seq and (
                read_receipt(store, self.seq, self.id)
                or receipt_so_far(store, self.seq, only_if_held=True)
            )
        except (EventValidationError, EventNotFoundError) as error:
            return meta_of(states.FAILURE, error)
        return meta_of(states.SUCCESS, receipt) if receipt else None
