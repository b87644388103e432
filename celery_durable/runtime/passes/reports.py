"""Letting Celery report an execution's end, so that no outage can change or lose it."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

from celery import Task, states
from celery.backends.base import DisabledBackend
from celery.backends.rpc import RPCBackend
from celery.exceptions import TaskRevokedError
from kombu.exceptions import EncodeError

from celery_durable.backends.store import SqlStore
from celery_durable.core.logs import logger
from celery_durable.core.records import Claim
from celery_durable.core.values.boundary import Values, by_known_class
from celery_durable.errors import ExecutionCancelledError, StoreUnavailableError
from celery_durable.runtime.transport.result_backend import backend_outage, bounded, storable
from celery_durable.runtime.transport.states import restate

_OUTAGES = (Task.OperationalError, StoreUnavailableError)

_HOOKS = ("on_success", "after_return")


class ReportFailed(BaseException):
    """Not an `Exception`, or Celery would take it for the task's failure and call the errbacks."""


def is_awaited(task: Task, request: dict[str, Any]) -> bool:
    """Whether a result backend, a canvas or a hook depends on hearing that the task succeeded."""
    stored = not (request.get("ignore_result") or isinstance(task.backend, DisabledBackend))
    continued = any(request.get(name) for name in ("callbacks", "chain", "chord"))
    hooked = any(getattr(type(task), hook) is not getattr(Task, hook) for hook in _HOOKS)
    return stored or continued or hooked


def has_expired(values: Values, claim: Claim) -> bool:
    error = values.load_failure(claim.error)
    return isinstance(error, ExecutionCancelledError) and error.reason == "expired"


class StandIn:
    """Takes the place of a task's result backend for a part of a pass."""

    def __init__(self, backend: Any) -> None:
        self.real: Any = backend.real if isinstance(backend, StandIn) else backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


class GuardedBackend(StandIn):
    """Stands in for the result backend while Celery reports an execution's end."""

    def __init__(self, backend: Any, store: SqlStore, *, succeeded: bool) -> None:
        super().__init__(backend)
        self._store = store
        self._succeeded = succeeded
        #: Whether the links and the next task of the chain have been sent.
        self.continued = False
        #: The fields that errbacks get in the place of the request's own.
        self.for_errbacks: dict[str, Any] = {}

    def mark_as_done(
        self,
        task_id: str,
        result: Any,
        request: Any = None,
        store_result: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        self.continued = True
        request = storable(self.real, request)
        self._guard(
            lambda: self.real.mark_as_done(task_id, result, request, store_result, *args, **kwargs),
            task_id,
            request,
            stores=store_result,
            in_canvas=bool(request and request.chord),
        )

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
        if self._succeeded and not self.continued and self._may_pass(exc, OSError):
            raise ReportFailed(exc)  # Only a server failed, while the canvas was continued.
        fail = functools.partial(self.real.mark_as_failure, task_id, by_known_class(exc), traceback)
        self._guard_failure(fail, task_id, request, **options)
        if call_errbacks and request and request.errbacks:
            errbacks_only = copy.copy(request)
            errbacks_only.chord = errbacks_only.chain = None
            vars(errbacks_only).update(self.for_errbacks)
            try:
                fail(request=errbacks_only, store_result=False)
            except Exception as error:
                if self._may_pass(error):
                    raise ReportFailed(error) from error
                # Its own fault, which every later report would meet too.
                logger.exception("An errback of %r failed.", task_id)

    def _may_pass(self, error: BaseException, *more: type[BaseException]) -> bool:
        outages = (*_OUTAGES, *more, *getattr(self.real, "connection_errors", ()))
        return isinstance(error, outages) and getattr(error, "refused", None) != "value"

    def mark_as_revoked(self, task_id: str, reason: str, request: Any, store_result: bool) -> None:
        """Celery's own would leave the rest of a chain pending for ever."""
        fail = functools.partial(self.real.mark_as_failure, task_id, TaskRevokedError(reason))
        self._guard_failure(fail, task_id, request, store_result=store_result, state=states.REVOKED)

    def mark_as_retry(self, *args: Any, **kwargs: Any) -> None:
        """RETRY was stored before the execution was parked. By now it could hide a later state."""

    def _guard_failure(
        self, fail: Callable[..., object], task_id: str, request: Any, **options: Any
    ) -> None:
        request = storable(self.real, request)
        report = functools.partial(fail, request=request, call_errbacks=False, **options)
        in_canvas = bool(request and (request.chord or request.chain))
        stores = options.get("store_result", True)
        self._guard(report, task_id, request, stores=stores, in_canvas=in_canvas)

    def _guard(
        self,
        report: Callable[[], object],
        task_id: str,
        request: Any,
        *,
        stores: bool,
        in_canvas: bool,
    ) -> None:
        backend, seconds = self.real, self._store.policy.database_timeout
        mend = functools.partial(restate, self._store, backend, task_id, request)
        try:
            if in_canvas:
                # It may join a chord and start other tasks. That can rightly take long, needs this
                # thread, and must not be left half done. So only see that the backend answers.
                if not isinstance(backend, (DisabledBackend, RPCBackend)):
                    bounded(backend, lambda: backend.get_task_meta(task_id, cache=False), seconds)
                report()
            elif stores:
                bounded(backend, report, seconds, mend)
            else:
                report()
        except EncodeError:
            raise
        except Exception as error:
            raise ReportFailed(error) from error
        backend_outage.ended()
