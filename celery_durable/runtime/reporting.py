"""Telling Celery's result backend and monitors where an execution stands."""

from __future__ import annotations

import copy
import functools
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Task, states
from celery.app.task import Context as CeleryRequest
from celery.backends.base import DisabledBackend
from celery.exceptions import TaskRevokedError
from kombu.exceptions import EncodeError

from celery_durable.core import codec
from celery_durable.core.logs import Outage, logger
from celery_durable.errors import DurableError, StoreUnavailableError
from celery_durable.runtime import messages
from celery_durable.runtime.results import ended_meta
from celery_durable.runtime.runtime import Runtime

#: Set on a request by the worker's main process, when it sends task events.
MONITORED = f"{messages.HEADER}_monitored"
#: A backend that is down can block each call for long, so passing states skip it for a while.
_REST_SECONDS = 30
_OUTAGES = (Task.OperationalError, StoreUnavailableError)

_HOOKS = ("on_success", "after_return")

backend_outage = Outage("result backend")
_resting_until = 0.0


class ReportFailed(BaseException):
    """Not an `Exception`, or Celery would take it for the task's failure and call the errbacks."""


def is_awaited(task: Task, request: dict[str, Any]) -> bool:
    """Whether a result backend, a canvas or a hook depends on hearing that the task succeeded."""
    stored = not (request.get("ignore_result") or isinstance(task.backend, DisabledBackend))
    continued = any(request.get(name) for name in ("callbacks", "chain", "chord"))
    hooked = any(getattr(type(task), hook) is not getattr(Task, hook) for hook in _HOOKS)
    return stored or continued or hooked


def storable(backend: Any, request: Any) -> Any:
    """The request with plain arguments, if the backend is going to serialize them."""
    if request is None or not backend.app.conf.result_extended:
        return request
    plain = copy.copy(request)
    plain.args, plain.kwargs = codec.for_celery(codec.encode([request.args, request.kwargs]))
    return plain


def _store_passing(store: Callable[[], object]) -> None:
    global _resting_until  # noqa: PLW0603
    if time.monotonic() < _resting_until:
        return
    try:
        store()
    except Exception as error:  # Each backend has errors of its own.
        backend_outage.began(repr(error))
        _resting_until = time.monotonic() + _REST_SECONDS


class Announcer:
    """Passing states. Losing one harms nothing."""

    def __init__(self, runtime: Runtime, task: Task, request: dict[str, Any]) -> None:
        self._runtime = runtime
        self._task = task
        self._request = request
        self._stored = False
        #: Whether Celery's tracer has got as far as calling the task.
        self.called = False

    def event(self, type_: str, **fields: Any) -> None:
        request = self._request
        if request.get(MONITORED):
            fields["uuid"] = request["id"]
            self._runtime.broker.send_monitor_event(f"task-{type_}", request["hostname"], fields)

    def running(self, *, first: bool) -> None:
        known_by = messages.describe(self._task.name, self._request)
        if first:
            self.event("received", **known_by)
            self.event("started")
        else:
            # Monitors would count a second `task-started` as a second task. They take an unknown
            # type for a state, or else the `state` field, so this gives STARTED after any other.
            self.event(states.STARTED, state=states.STARTED, **known_by)
            self.state(states.STARTED)

    def state(self, state: str, result: Any = None, traceback: str | None = None) -> None:
        backend, request = self._task.backend, CeleryRequest(self._request)
        unwanted = request.ignore_result or request.is_eager or isinstance(backend, DisabledBackend)
        if unwanted:
            return
        self._stored = True
        _store_passing(
            lambda: backend.store_result(request.id, result, state, traceback, request=request)
        )

    def retract(self) -> None:
        """For a pass that has lost its claim. The backend has no fence, so what this pass stored
        there may have overwritten the end that another pass reported.
        """
        if not (self._stored or self._task.track_started):
            return
        with suppress(DurableError):
            row = self._runtime.store.execution(self._request["id"])
            if row.ended_at is not None:
                end = ended_meta(row)
                self.state(end["status"], end["result"], end["traceback"])


class TrackingBackend:
    """Stands in while Celery stores STARTED. An error there would count as the task's failure."""

    def __init__(self, backend: Any) -> None:
        self._backend = backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def store_result(self, *args: Any, request: Any = None, **kwargs: Any) -> None:
        backend = self._backend
        _store_passing(
            lambda: backend.store_result(*args, request=storable(backend, request), **kwargs)
        )


class GuardedBackend:
    """Stands in for the result backend while Celery reports an execution's end."""

    def __init__(self, backend: Any, *, succeeded: bool) -> None:
        self._backend = backend
        self._succeeded = succeeded
        #: Whether the links and the next task of the chain have been sent.
        self.continued = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def mark_as_done(
        self, task_id: str, result: Any, request: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        self.continued = True
        request = storable(self._backend, request)
        self._guard(self._backend.mark_as_done, task_id, result, request, *args, **kwargs)

    def mark_as_failure(
        self,
        task_id: str,
        exc: BaseException,
        traceback: str | None = None,
        request: Any = None,
        *,
        call_errbacks: bool = True,
        **options: Any,
    ) -> None:
        if self._succeeded and not self.continued and isinstance(exc, (OSError, *self._outages)):
            raise ReportFailed(exc)  # Only a server failed, while the canvas was continued.
        fail = functools.partial(self._backend.mark_as_failure, task_id, exc, traceback)
        self._guard(fail, request=storable(self._backend, request), call_errbacks=False, **options)
        if call_errbacks and request and request.errbacks:
            errbacks_only = copy.copy(request)
            errbacks_only.chord = errbacks_only.chain = None
            try:
                fail(request=errbacks_only, store_result=False)
            except self._outages as error:
                raise ReportFailed(error) from error
            except Exception:  # Its own fault, which every later report would meet too.
                logger.exception("An errback of %r failed.", task_id)

    @property
    def _outages(self) -> tuple[type[BaseException], ...]:
        return (*_OUTAGES, *getattr(self._backend, "connection_errors", ()))

    def mark_as_revoked(self, task_id: str, reason: str, request: Any, store_result: bool) -> None:
        """Celery's own would leave the rest of a chain pending for ever."""
        self._guard(
            self._backend.mark_as_failure,
            task_id,
            TaskRevokedError(reason),
            request=storable(self._backend, request),
            store_result=store_result,
            call_errbacks=False,
            state=states.REVOKED,
        )

    def mark_as_retry(self, *args: Any, **kwargs: Any) -> None:
        """RETRY was stored before the execution was parked. By now it could hide a later state."""

    @staticmethod
    def _guard(report: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        try:
            report(*args, **kwargs)
        except EncodeError:
            raise
        except Exception as error:
            raise ReportFailed(error) from error
        backend_outage.ended()
