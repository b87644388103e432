"""A pass as Celery sees it: a claimed execution, run inside its tracer and then reported."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from celery import Task
from celery.exceptions import Ignore, Reject, Retry
from celery.signals import task_postrun, task_revoked
from kombu.utils import json

from celery_durable import signals
from celery_durable.core import records
from celery_durable.core.api.context import Context
from celery_durable.core.arguments import pack_arguments, triggering_payload, unpack_arguments
from celery_durable.core.durations import Deadline, to_datetime, to_micros
from celery_durable.core.engine.runner import Again, Runner
from celery_durable.core.interrupts import Suspend
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger
from celery_durable.core.states import ENDED, PARKED, Status
from celery_durable.core.values import codec
from celery_durable.core.values.failures import decode_failure, describe_failure
from celery_durable.errors import UsageError
from celery_durable.runtime.client import starts as starting
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.passes import chords
from celery_durable.runtime.passes.announcer import Announcer, TrackingBackend
from celery_durable.runtime.passes.host import host_for
from celery_durable.runtime.passes.reports import (
    GuardedBackend,
    ReportFailed,
    backend_outage,
    has_expired,
    is_awaited,
)
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.transport import messages

#: Fields that this library adds to a Celery request.
REVOKED = f"{messages.HEADER}_revoked"
PASS = f"{messages.HEADER}_pass"

#: Celery deals with an error from outside the body after it has taken the request off its stack.
_being_traced: ContextVar[CeleryPass | None] = ContextVar("celery_durable_pass", default=None)


def pass_of(task: Task) -> CeleryPass | None:
    current: CeleryPass | None = getattr(task.request, PASS, None)
    return current


def backend_for(task: Task, backend: Any) -> Any:
    """The task's result backend, or what stands in for it at this point of a pass."""
    current = pass_of(task) or _being_traced.get()
    if current is None or current.task is not task:
        return backend
    if current.backend is not None:
        return current.backend
    return TrackingBackend(backend) if task.track_started and not current.entered else backend


class _Parked(BaseException):
    """Leaves Celery's tracer with nothing to store."""


class CeleryPass:
    def __init__(
        self, runtime: Runtime, task: Task, claim: records.Claim, request: dict[str, Any]
    ) -> None:
        self.runtime = runtime
        self.store = runtime.store
        self.task = task
        self.claim = claim
        self.request = {
            **{name: value for name, value in request.items() if name != "headers"},
            **messages.unpack_request(claim.route, claim.canvas),
            "retries": claim.retries,
            # The claim has settled whether this is a repeat. Celery must not decide otherwise.
            "delivery_info": {**(request.get("delivery_info") or {}), "redelivered": False},
        }
        self.announcer = Announcer(runtime, task, self.request)
        #: What `task.run` calls the user's function with.
        self.context: Context | None = None
        #: What `task.run` calls in the place of the user's function, if anything.
        self.instead: Callable[[], object] | None = None
        #: A retry that was asked for with `throw=False`.
        self.retry: Retry | None = None
        self.backend: GuardedBackend | None = None
        #: What `before_start` raised. It is raised again in the body's place.
        self.early_error: Exception | None = None
        self._park: records.Park | None = None
        self._until: Deadline | None = None
        #: Whether Celery's tracer has got as far as calling the task.
        self.entered = False

    def trace(self, tracer: internals.Tracer) -> Any:
        claim, began = self.claim, time.monotonic()
        self._cancel_if_unwanted()
        claim.reports = claim.status in ENDED or is_awaited(self.task, self.request)
        # Never None, or Celery would take this library's own fields for the user's headers.
        headers = messages.own_headers(self.request) or {}
        self.request |= {"headers": headers, PASS: self}
        args, kwargs = unpack_arguments(claim.arguments)
        if "argsrepr" not in self.request:  # Started by a trigger.
            self.request |= messages.shown_arguments(args, kwargs)
        try:
            traced = self._call_tracer(tracer, args, kwargs)
            if not self.entered:
                self._fail_early(internals.traced_error(traced))
        except _Parked:
            traced = internals.untraced()
        except ReportFailed as failure:
            self._report_later(failure)
            return internals.untraced()
        if claim.status in ENDED:
            self.announcer.ended(claim, traced, time.monotonic() - began)
            signals.execution_ended.send(
                self.task, execution_id=claim.id, status=Status(claim.status)
            )
            if claim.reports or claim.status != Status.COMPLETED:
                self.store.mark_reported(claim)
        return traced

    def _call_tracer(self, tracer: internals.Tracer, args: Any, kwargs: Any) -> Any:
        outer = _being_traced.set(self)
        try:
            return tracer(self.claim.id, args, kwargs, self.request)
        except Exception:
            if self.backend is None or self.request.get("is_eager"):
                raise
            # The outcome is reported. Taken for a worker's death, this would repeat that for ever.
            logger.exception("A hook of %s[%r] failed.", self.task.name, self.claim.id)
            return internals.untraced()
        finally:
            _being_traced.reset(outer)

    def _cancel_if_unwanted(self) -> None:
        claim, expires = self.claim, self.request.get("expires")
        starts = claim.passes == 1 and not claim.restarts
        if starts and expires and starting.moment(self.task, expires, "") < to_datetime(claim.now):
            reason = "expired"
        elif self.request.get(REVOKED) and not claim.restarts:
            reason = "revoked"
        else:
            return
        if self.store.cancel(claim.id, reason):
            self.store.confirm(claim)

    def _fail_early(self, failure: BaseException) -> None:
        """Something raised before the task was called, and Celery has dealt with that."""

        def fail() -> None:
            raise failure

        self._run(fail)

    def run(self, call: Callable[..., Any]) -> Any:
        """Runs inside Celery's tracer, which acts on what this returns or raises."""
        self.entered = True
        claim = self.claim
        if claim.status not in ENDED:
            self.announcer.running(first=claim.passes == 1)
            if claim.passes > 1:
                signals.execution_resumed.send(self.task, execution_id=claim.id)
        if claim.passes == 1:
            chords.check_at_start(self.task, self.request)

        def call_task() -> Any:
            if self.early_error is not None:
                raise self.early_error
            args, kwargs = self._arguments()
            return call(*args, **kwargs)

        status, raised = self._run(call_task)
        if status in PARKED:
            if self._until is not None:
                self.runtime.expect_timer(self._until, claim.now)
            key = show_key(self._park.key) if self._park and self._park.key else None
            signals.execution_parked.send(self.task, execution_id=claim.id, status=status, key=key)
        if status in ENDED:
            try:
                chords.check_at_end(self.task, claim, self.request)
            except Exception as error:  # Each backend has errors of its own.
                raise ReportFailed(error) from error
        elif self._park is not None and self._park.status == status:
            self.announcer.parked(self._park)
        self.backend = GuardedBackend(self.task.backend, succeeded=status == Status.COMPLETED)
        if status == Status.COMPLETED:
            return codec.for_celery(claim.result or "null")
        if status == Status.FAILED:
            raise raised or decode_failure(claim.error or "")
        if status == Status.CANCELLED:
            self._report_revoked(self.backend)
        elif status == Status.PENDING:
            self.runtime.hint([claim.hint])
        elif isinstance(raised, Again):
            if self.request.get("is_eager"):
                self.runtime.hint([claim.hint])
            raise raised.__cause__ or Ignore()
        # Celery formats two tracebacks for an `Ignore`, which costs more than the rest of a pass.
        # It is worth that only to give `task_postrun` its state.
        raise Ignore if task_postrun.receivers else _Parked

    def _run(self, call: Callable[[], Any]) -> tuple[Status, BaseException | None]:
        host = host_for(self.runtime, self.task, self.claim, functools.partial(self._around, call))
        body = functools.partial(self._body, call)
        announce = self.announcer.becoming
        return Runner(self.store, self.claim, host, body, announce, self.task.returns).run()

    def _around(self, call: Callable[[], Any], action: Callable[[], Any]) -> Any:
        """An undo needs what the base class's `__call__` sets up, such as Flask's app context."""
        outcomes: list[Any] = []
        self.instead = lambda: outcomes.append(action())
        try:
            with suppress(Exception):
                call()
        finally:
            self.instead = None
        return outcomes[0] if outcomes else action()

    def _arguments(self) -> tuple[list[Any], dict[str, Any]]:
        payload = self.task.trigger and triggering_payload(self.claim.arguments)
        if payload:
            return [self.task.trigger.argument(payload)], {}
        return unpack_arguments(self.claim.arguments)

    def _body(self, call: Callable[[], Any], context: Context) -> Any:
        self.context, self.retry = context, None
        try:
            result = call()
            if self.retry is not None:
                raise self.retry
        except Retry as retry:
            attempt = self._next_attempt(retry)
            self._until = attempt.until
            raise Again(attempt, retry.exc) from retry
        except Suspend as suspend:
            self._park, self._until = suspend.park, suspend.park.until
            raise
        except (Ignore, Reject) as signal:
            raise UsageError(
                f"A durable task cannot raise Celery's {type(signal).__name__}: it has no message "
                "to drop or give back. Return or raise to end it, or raise ctx.retry()."
            ) from signal
        return result

    def _next_attempt(self, retry: Retry) -> records.Retry:
        arguments, route, until = self.claim.arguments, self.claim.route, None
        if retry.sig is not None:
            options, limit = retry.sig.options, self.store.policy.max_value_bytes
            arguments = pack_arguments(retry.sig.args, retry.sig.kwargs, limit)
            route = messages.reroute(route, retry.sig)
            until = starting.not_before(self.task, options.get("countdown"), options.get("eta"))
        if until is None or self.request.get("is_eager"):
            until = Deadline(after=0)
        return records.Retry(arguments, route, until)

    def _report_revoked(self, backend: GuardedBackend) -> None:
        task, request = self.task, self.task.request
        keep = not request.ignore_result or task.store_errors_even_if_ignored
        reason = describe_failure(self.claim.error or "").message
        backend.mark_as_revoked(request.id, reason, request, keep and not request.is_eager)
        expired = has_expired(self.claim)
        task_revoked.send(
            sender=task, request=request, terminated=False, signum=None, expired=expired
        )

    def _report_later(self, failure: ReportFailed) -> None:
        backend_outage.began(repr(failure.args[0]))
        if self.backend is not None and self.backend.continued:
            left = {**json.loads(self.claim.canvas), "callbacks": None, "chain": None}
            self.claim.canvas = messages.pack_canvas(left)
        pause = min(self.store.policy.redeliver_after, self.store.policy.lease)
        self.store.postpone_report(self.claim, to_micros(pause))
