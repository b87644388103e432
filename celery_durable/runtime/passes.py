"""One message for a durable task, from the claim to the report."""

from __future__ import annotations

import functools
import secrets
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Task, states
from celery.app.task import Context as CeleryRequest
from celery.exceptions import Ignore, Reject, Retry
from celery.signals import task_postrun, task_revoked
from celery.utils.saferepr import saferepr
from kombu.utils import json

from celery_durable import signals
from celery_durable.core import codec, records
from celery_durable.core.arguments import pack_arguments, triggering_payload, unpack_arguments
from celery_durable.core.context import Context
from celery_durable.core.durations import Deadline, to_datetime, to_micros
from celery_durable.core.failures import decode_failure, describe_failure
from celery_durable.core.interrupts import ClaimLost, Suspend
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger, subject
from celery_durable.core.runner import Again, Runner
from celery_durable.core.states import ENDED, PARKED, Status
from celery_durable.errors import (
    ConfigurationError,
    DurableError,
    ExecutionCancelledError,
    IdempotencyConflictError,
    StoreUnavailableError,
    UsageError,
)
from celery_durable.runtime import chords, internals, messages, starting
from celery_durable.runtime.hosting import host_for
from celery_durable.runtime.receiving import is_for_this_store, requeue
from celery_durable.runtime.reporting import (
    Announcer,
    GuardedBackend,
    ReportFailed,
    backend_outage,
    is_awaited,
)
from celery_durable.runtime.results import CELERY_STATES
from celery_durable.runtime.runtime import Runtime, runtime_of

#: Fields that this library adds to a Celery request.
TOKEN = f"{messages.HEADER}_token"
REVOKED = f"{messages.HEADER}_revoked"
PASS = f"{messages.HEADER}_pass"


class _Parked(BaseException):
    """Leaves Celery's tracer with nothing to store."""


def new_token() -> int:
    return secrets.randbits(62) + 1


def trace(
    task: Task,
    tracer: internals.Tracer,
    task_id: str,
    args: Any,
    kwargs: Any,
    request: dict[str, Any],
) -> Any:
    """Celery sees a message only if it wins the claim: a stray hint fires no signal or hook."""
    runtime = runtime_of(task.app)
    hinted = messages.HEADER in request
    try:
        store = runtime.store
        if not hinted:
            start = starting.from_message(task, args, kwargs, request, store.policy.max_value_bytes)
            store.start(start)
        elif not is_for_this_store(store, request):
            return internals.untraced()
        claim = store.claim(task_id, request.get(TOKEN) or new_token())
    except DurableError as error:
        return _refuse(runtime, task, request, error)
    store.outage.ended()
    if claim is None:
        runtime.look_soon()  # It may be early, for a timer that the sweeper has not seen yet.
        return internals.untraced()
    current = CeleryPass(runtime, task, claim, request)
    about = subject.set(task_id)
    try:
        with runtime.heartbeat.holding(store, claim):
            return current.trace(tracer)
    except (ClaimLost, StoreUnavailableError) as lost:
        logger.warning(
            "%s[%r] stops here, and another pass takes over: %s", task.name, task_id, lost
        )
        current.announcer.retract()
        return internals.untraced()
    finally:
        subject.reset(about)


def _refuse(runtime: Runtime, task: Task, request: dict[str, Any], error: DurableError) -> Any:
    hinted = messages.HEADER in request
    if isinstance(error, StoreUnavailableError):
        runtime.store.outage.began(error)
    else:
        logger.error("%s[%r] cannot run: %s", task.name, request["id"], error)
    if isinstance(error, (StoreUnavailableError, ConfigurationError)):
        if request.get("is_eager"):
            raise error
        return internals.untraced(None if hinted else requeue())
    if not isinstance(error, IdempotencyConflictError):  # That id's result is not ours to set.
        task.backend.mark_as_failure(request["id"], error, request=CeleryRequest(request))
    return internals.untraced()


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
        self._entered = False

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
            traced = tracer(claim.id, args, kwargs, self.request)
            if not self._entered:
                self._fail_early(internals.traced_error(traced))
        except _Parked:
            traced = internals.untraced()
        except ReportFailed as failure:
            self._report_later(failure)
            return internals.untraced()
        if claim.status in ENDED:
            self._announce_end(traced, time.monotonic() - began)
            signals.execution_ended.send(
                self.task, execution_id=claim.id, status=Status(claim.status)
            )
            if claim.reports or claim.status != Status.COMPLETED:
                self.store.mark_reported(claim)
        return traced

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
        self._entered = True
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
            self._log_park(self._park)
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
        return Runner(self.store, self.claim, host, body, self._announce, self.task.returns).run()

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

    def _log_park(self, park: records.Park) -> None:
        at = park.until.at if park.until else None
        logger.info(
            "Task %s[%s] is parked: %s at %r%s",
            self.task.name,
            repr(self.claim.id)[1:-1],
            park.status,
            show_key(park.key or ""),
            f" until {to_datetime(at).isoformat(timespec='seconds')}" if at else "",
            extra={"key": park.key and show_key(park.key)},
        )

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

    def _announce(self, status: Status, cause: BaseException | None) -> None:
        if status == Status.RUNNING:
            self.announcer.running(first=False)
        elif status == Status.RETRYING:
            self.announcer.state(states.RETRY, cause)
            lines = traceback.format_exception(cause) if cause else ()
            self.announcer.event("retried", exception=saferepr(cause), traceback="".join(lines))
        elif status != Status.PENDING:
            self.announcer.state(CELERY_STATES[status])
            self.announcer.event(status, state=CELERY_STATES[status])

    def _report_revoked(self, backend: GuardedBackend) -> None:
        task, request = self.task, self.task.request
        keep = not request.ignore_result or task.store_errors_even_if_ignored
        reason = describe_failure(self.claim.error or "").message
        backend.mark_as_revoked(request.id, reason, request, keep and not request.is_eager)
        task_revoked.send(
            sender=task, request=request, terminated=False, signum=None, expired=self._expired
        )

    @property
    def _expired(self) -> bool:
        error = decode_failure(self.claim.error or "")
        return isinstance(error, ExecutionCancelledError) and error.reason == "expired"

    def _announce_end(self, traced: Any, runtime: float) -> None:
        claim, event = self.claim, self.announcer.event
        if claim.status == Status.COMPLETED:
            event("succeeded", result=internals.traced_result(traced), runtime=runtime)
        elif claim.status == Status.FAILED:
            error = describe_failure(claim.error or "")
            event("failed", exception=f"{error.type}({error.message!r})", traceback=error.traceback)
        else:
            known_by = messages.describe(claim.task, self.request)
            event("revoked", state=states.REVOKED, expired=self._expired, **known_by)

    def _report_later(self, failure: ReportFailed) -> None:
        backend_outage.began(repr(failure.args[0]))
        if self.backend is not None and self.backend.continued:
            left = {**json.loads(self.claim.canvas), "callbacks": None, "chain": None}
            self.claim.canvas = messages.pack_canvas(left)
        pause = min(self.store.policy.redeliver_after, self.store.policy.lease)
        self.store.postpone_report(self.claim, to_micros(pause))
