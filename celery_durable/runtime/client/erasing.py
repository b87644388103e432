"""Erasing executions and broadcasts, from the result backend and from the store.

The backend comes first. If it is down, the rows are still there to say what is left to erase.
"""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from celery import states
from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend
from celery.exceptions import SoftTimeLimitExceeded

from celery_durable.backends.db.sql import Row, chunks
from celery_durable.backends.erasure import broadcasts, families, removal, traces
from celery_durable.backends.events.log import drain_outbox
from celery_durable.backends.retention.rounds import BATCH, fitting
from celery_durable.backends.waits.arrears import release_holds
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.backends.waits.marks import lower_marks
from celery_durable.core.names import brief
from celery_durable.core.states import EventStatus
from celery_durable.errors import ExecutionNotFoundError, StoreUnavailableError, UsageError
from celery_durable.runtime.compat.results import drop_heard_end
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport.result_backend import bounded

#: How long it waits for a worker's report, a dispatcher or a lock.
PATIENCE_SECONDS = 5.0
_LONGEST_PAUSE_SECONDS = 0.25
#: An execution with more events than this loses the spent ones in batches first.
_MANY_EVENTS = 2000
_MOST_NAMED = 5


class _Patience:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._since: float | None = None

    @property
    def is_over(self) -> bool:
        return self._since is not None and time.monotonic() - self._since >= PATIENCE_SECONDS

    def pause(self) -> None:
        if self._since is None:
            self._since = time.monotonic()
        if not self._runtime.has_workers:
            self._runtime.work_inline()
        time.sleep(min((time.monotonic() - self._since) / 2, _LONGEST_PAUSE_SECONDS))


class Erasure:
    """Of an execution and its descendants. Making one changes nothing, but refuses a live one."""

    def __init__(self, runtime: Runtime, execution_id: str) -> None:
        _refuse_in_transaction(runtime, "delete")
        self._runtime, self._store = runtime, runtime.store
        #: How many executions are erased so far.
        self.done = 0
        self.family = families.read_family(self._store, execution_id)
        self._root = self.family[-1]
        self._last_event = 0
        self._refuse_if_live()

    def run(self, progress: Callable[[int, int], object] = lambda done, total: None) -> None:
        patience = _Patience(self._runtime)
        while self.family:
            before, is_last_try = self.done, patience.is_over
            found = list(families.obstacles(self._store, self.family))
            found = [each for each in found if not (is_last_try and each.is_optional)]
            try:
                if not found:
                    self._erase(progress)
                    break
            except removal.InUseError as in_use:
                found = [families.locked(in_use.execution_id)]
            if self.done > before:
                patience = _Patience(self._runtime)
            elif is_last_try:
                name, what, _ = found[0]
                raise self._refusal(f"{self._name(name)} {what}. Try again once that is over.")
            patience.pause()
            self._read_again()
        for _ in lower_marks(self._store, self._last_event) if self._last_event else ():
            pass

    def _read_again(self) -> None:
        try:
            family = families.read_family(self._store, self._root.id)
        except ExecutionNotFoundError:
            family = []
        # Another has erased it, or the reply to our commit was lost. The id may be in use again.
        if not family or family[-1].created_at != self._root.created_at:
            self.done, family = self.done + len(self.family), []
        self.family = family
        self._refuse_if_live()

    def _refuse_if_live(self) -> None:
        live = [row for row in reversed(self.family) if row.ended_at is None]
        named = [
            f"{self._name(row.id)} is {row.status}"
            + (f", and has yet to end as {row.ending}" if row.ending else "")
            for row in live[:_MOST_NAMED]
        ]
        if len(live) > _MOST_NAMED:
            named.append(f"and {len(live) - _MOST_NAMED:,} more are live")
        if live:
            fix = "Wait" if all(row.ending for row in live) else "Cancel it, or wait"
            raise self._refusal(f"{', '.join(named)}. {fix} for the end.")

    def _name(self, execution_id: str) -> str:
        return "it" if execution_id == self._root.id else f"its descendant {execution_id!r}"

    def _refusal(self, why: str) -> UsageError:
        so_far = f"{self.done:,} of its descendants were" if self.done else "Nothing was"
        return UsageError(
            f"The execution {self._root.id!r} cannot be erased: {why} {so_far} erased."
        )

    def _erase(self, progress: Callable[[int, int], object]) -> None:
        root, total = self.family[-1], self.done + len(self.family)
        for members in chunks(self.family):
            found = traces.read_traces(self._store, members)
            while batch := fitting(members[:BATCH], lambda row: row.own + row.events):
                self._erase_batch(root, batch, found)
                del members[: len(batch)]
                self.done += len(batch)
                self.family = self.family[len(batch) :]
                progress(self.done, total)

    def _erase_batch(self, root: Row, batch: list[Row], found: dict[str, traces.Traces]) -> None:
        store, runtime = self._store, self._runtime
        for row in batch:
            _forget(runtime, [row.id, *found[row.id].merged], row.task)
            while row.events > _MANY_EVENTS and (
                page := traces.read_addressed(store, [row.id], spent=True)
            ):
                _forget(runtime, _receipts(page))
                removal.remove_spent_events(store, row, seqs := [event.seq for event in page])
                self._last_event = max(self._last_event, *seqs)
        receipts = _receipts(traces.read_addressed(store, [row.id for row in batch]))
        _forget(runtime, receipts)
        addressed, last_event = removal.remove_executions(store, root, batch, found)
        self._last_event = max(self._last_event, last_event)
        _forget(runtime, _receipts(addressed) - receipts)  # Of events that came just now.


def _receipts(addressed: Sequence[Row]) -> set[str]:
    return {event.receipt_id for event in addressed if event.receipt_id is not None}


def holders_of_event(runtime: Runtime, name: str, event_id: str) -> list[str]:
    """So far. It changes nothing."""
    seq = broadcasts.find_broadcast(runtime.store, name, event_id).seq
    return broadcasts.read_holders(runtime.store, seq)


def erase_event(runtime: Runtime, name: str, event_id: str) -> list[str]:
    """An event that was sent is never lost, so one that is on its way is delivered first."""
    _refuse_in_transaction(runtime, "delete_event")
    store, patience = runtime.store, _Patience(runtime)
    drain_outbox(store)
    while True:
        event = broadcasts.find_broadcast(store, name, event_id)
        if event.status == EventStatus.PENDING:
            dispatch_event(store, event.seq)
        _forget(runtime, [event.send_id])
        if (holders := broadcasts.remove_broadcast(store, event.seq)) is not None:
            for _ in lower_marks(store, event.seq):
                pass
            return holders
        if patience.is_over:
            raise UsageError(
                f"The event {name!r} with the id {event_id!r} cannot be erased: it is still on "
                "its way to an execution, which another transaction may be keeping locked. Try "
                "again once that is over."
            )
        release_holds(store)
        patience.pause()


def _refuse_in_transaction(runtime: Runtime, call: str) -> None:
    if runtime.store.in_transaction():
        raise UsageError(
            f"executions.{call} cannot be part of a transaction: it also erases from the result "
            "backend, which no rollback would restore. Call it after the commit. In Django, use "
            f"transaction.on_commit(lambda: executions.{call}(...)), or exempt the view from "
            "ATOMIC_REQUESTS with @transaction.non_atomic_requests."
        )


def _forget(runtime: Runtime, ids: Iterable[str], task: str | None = None) -> None:
    app, own = runtime.app, runtime.app.tasks.get(task)
    is_stored = app.conf.task_store_eager_result or getattr(own, "store_eager_result", False)
    if runtime.eager and not is_stored:  # It need not even be running.
        return
    # A task may have a backend of its own. `rpc://` keeps no copy.
    for backend in {app.backend, getattr(own, "backend", app.backend)}:
        if isinstance(backend, (DisabledBackend, RPCBackend)):
            continue
        for task_id in ids:
            drop_heard_end(backend, task_id)
            forget = functools.partial(_forget_one, backend, task_id)
            try:
                bounded(backend, forget, runtime.store.policy.database_timeout)
            except SoftTimeLimitExceeded:
                raise
            except Exception as error:  # Each backend has errors of its own.
                raise StoreUnavailableError(
                    f"The result backend did not erase its copy of {task_id!r}: "
                    f"{brief(error, 200)}. The erasure is not complete. Run it again once the "
                    "backend is up."
                ) from error


def _forget_one(backend: Any, task_id: str) -> None:
    try:
        backend.forget(task_id)
    except NotImplementedError:
        backend.store_result(task_id, None, states.PENDING)
    except SoftTimeLimitExceeded:
        raise
    except Exception:
        # Some backends, such as the one on files, raise for an id that they do not have.
        if backend.get_task_meta(task_id, cache=False)["status"] != states.PENDING:
            raise
