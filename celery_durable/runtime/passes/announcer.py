"""Telling the result backend, monitors and the log how a pass is going. Any of it may be lost.

Monitors get `task-received` and `task-started` once, at the first pass, so that they count an
execution once. A later pass sends `task-STARTED`: the capitals make them show that state without
counting a new task. A doubled or late message sends nothing.
"""

from __future__ import annotations

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import Task, states
from celery.app.task import Context as CeleryRequest
from celery.backends.base import DisabledBackend
from celery.exceptions import SoftTimeLimitExceeded
from celery.utils.saferepr import saferepr

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.core import concealing
from celery_durable.core.durations import to_datetime
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.core.records import IGNORED, Claim, Park
from celery_durable.core.states import Status
from celery_durable.errors import DurableError
from celery_durable.runtime.compat.tracers import traced_result
from celery_durable.runtime.passes.reports import StandIn, has_expired
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.broker import Broker
from celery_durable.runtime.transport.messages import MONITORED
from celery_durable.runtime.transport.result_backend import best_effort, storable
from celery_durable.runtime.transport.states import CELERY_STATES, ended_meta, restate


class Announcer:
    """Sends one pass's task events and stores its passing states. Celery itself stores its end."""

    def __init__(
        self, store: SqlStore, broker: Broker, task: Task, request: dict[str, Any]
    ) -> None:
        self._store, self._broker = store, broker
        self._task = task
        self._request = request
        self._wrote_state = False
        self._overrun: SoftTimeLimitExceeded | None = None

    def raise_overrun(self) -> None:
        """For the body: raise a soft time limit that came while this waited for a server."""
        overrun, self._overrun = self._overrun, None
        if overrun is not None:
            raise overrun

    @contextmanager
    def _keeping_overrun(self) -> Iterator[None]:
        """Raised outside the body, Celery would store a failure that the store knows nothing of."""
        try:
            yield
        except SoftTimeLimitExceeded as overrun:
            self._overrun = overrun

    def running(self, *, first: bool) -> None:
        known_by = messages.describe(self._task.name, self._request)
        if first:
            self._event("received", **known_by)
            self._event("started")
        else:
            # Monitors would count a second `task-started` as a second task. They take an unknown
            # type for a state, or else the `state` field, so this gives STARTED after any other.
            self._event(states.STARTED, state=states.STARTED, **known_by)
            self._state(states.STARTED)

    def becoming(self, status: Status, cause: BaseException | None) -> None:
        """The runner's `announce`."""
        if status == Status.RUNNING:
            self.running(first=False)
        elif status == Status.RETRYING:
            self._state(states.RETRY, cause)
            if self._request.get(MONITORED):
                shown = concealing.shown(cause, saferepr) if cause else repr(None)
                lines = concealing.traceback_of(cause) if cause else ""
                self._event("retried", exception=shown, traceback=lines)
        elif status != Status.PENDING:
            self._state(CELERY_STATES[status])
            self._event(status, state=CELERY_STATES[status])

    def parked(self, park: Park) -> None:
        if not logger.isEnabledFor(logging.INFO):
            return
        at = park.until.at if park.until else None
        logger.info(
            "Task %s[%s] is parked: %s%s%s",
            self._task.name,
            repr(self._request["id"])[1:-1],
            park.status,
            f" at {show_key(park.key)!r}" if park.key else "",
            f" until {to_datetime(at).isoformat(timespec='seconds')}" if at else "",
            extra={"key": park.key and show_key(park.key)},
        )

    def ended(self, claim: Claim, traced: Any, seconds: float) -> None:
        if claim.canvas == IGNORED:
            self._event(states.IGNORED, state=states.IGNORED)
        elif claim.status == Status.COMPLETED:
            result = concealing.private(traced_result(traced))
            self._event("succeeded", result=result, runtime=seconds)
        elif claim.status == Status.FAILED:
            error = self._store.values.describe_failure(claim.error)
            shown = f"{error.type}({concealing.private(repr(error.message))})"
            where = f"{concealing.HIDDEN} To read it, use `celery durable show`, or the dashboard."
            lines = error.traceback and concealing.private(error.traceback, where)
            self._event("failed", exception=shown, traceback=lines)
        else:
            known_by = messages.describe(claim.task, self._request)
            expired = has_expired(self._store.values, claim)
            self._event("revoked", state=states.REVOKED, expired=expired, **known_by)

    def revoked(self, *, expired: bool) -> None:
        """For a bare message that gets no execution of its own."""
        known_by = messages.describe(self._task.name, self._request)
        self._event("revoked", state=states.REVOKED, expired=expired, **known_by)

    def retract(self) -> None:
        """For a pass that has lost its claim. The backend knows no claims, so a state that this
        pass stored there may have overwritten the end that another pass reported. Store that again.
        """
        if not (self._wrote_state or self._task.track_started):
            return
        with suppress(DurableError):
            row = get_execution(self._store, self._request["id"])
            if row.ended_at is not None and row.canvas != IGNORED:
                end = ended_meta(self._store.values, row)
                self._state(end["status"], end["result"], end["traceback"])

    def _event(self, type_: str, **fields: Any) -> None:
        request = self._request
        if request.get(MONITORED):
            fields["uuid"] = request["id"]
            with self._keeping_overrun():
                self._broker.send_monitor_event(f"task-{type_}", request["hostname"], fields)

    def _state(self, state: str, result: Any = None, lines: str | None = None) -> None:
        backend, fields = self._task.backend, self._request
        unwanted = fields.get("ignore_result") or fields.get("is_eager")
        if unwanted or isinstance(backend, DisabledBackend):
            return
        self._wrote_state, request = True, CeleryRequest(fields)
        if isinstance(backend, StandIn):
            backend = backend.real
        self.write(backend, request.id, result, state, lines, request=request)

    def write(self, backend: Any, *args: Any, request: Any, **kwargs: Any) -> None:
        """Takes the arguments of the backend's `store_result`."""
        with self._keeping_overrun():
            best_effort(
                backend,
                functools.partial(backend.store_result, *args, request=request, **kwargs),
                functools.partial(restate, self._store, backend, self._request["id"], request),
            )


class TrackingBackend(StandIn):
    """Stands in while Celery stores STARTED. An error there would count as the task's failure."""

    def __init__(self, backend: Any, announcer: Announcer) -> None:
        super().__init__(backend)
        self._announcer = announcer

    def store_result(self, *args: Any, request: Any = None, **kwargs: Any) -> None:
        self._announcer.write(self.real, *args, request=storable(self.real, request), **kwargs)
