"""A pass as Celery sees it: a claimed execution, run inside its tracer and then reported."""

from __future__ import annotations

import functools
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from typing import Any

from celery import Task
from celery.exceptions import Ignore, Reject, Retry
from celery.result import ResultBase
from celery.signals import task_failure, task_postrun, task_revoked
from kombu.utils import json

from celery_durable import signals
from celery_durable.backends.executions.endings import (
    cancel_execution,
    mark_reported,
    postpone_report,
)
from celery_durable.backends.merges.batches import gather_for_pass
from celery_durable.core import concealing, records
from celery_durable.core.api.context import Context
from celery_durable.core.durations import Deadline, to_datetime, to_micros
from celery_durable.core.engine.hooks import Outcome
from celery_durable.core.engine.replay import Pass, as_a_body
from celery_durable.core.engine.runner import Runner
from celery_durable.core.interrupts import RetryTask
from celery_durable.core.logs import logger
from celery_durable.core.merging import Merge
from celery_durable.core.names import brief
from celery_durable.core.records import Hint
from celery_durable.core.states import ENDED, Status
from celery_durable.core.values.boundary import by_known_class
from celery_durable.errors import (
    EncryptionKeyError,
    ReplayMismatchError,
    StoreUnavailableError,
    UsageError,
)
from celery_durable.runtime.client import sizes, starts
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.compat.tracers import Tracer, traced_error, untraced
from celery_durable.runtime.passes import admission, arguments, children, chords, culprits
from celery_durable.runtime.passes.announcer import Announcer, TrackingBackend
from celery_durable.runtime.passes.host import host_for
from celery_durable.runtime.passes.reports import (
    GuardedBackend,
    ReportFailed,
    has_expired,
    is_awaited,
)
from celery_durable.runtime.runtime import Runtime
from celery_durable.runtime.tracing import tools
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.messages import PASS, REVOKED
from celery_durable.runtime.transport.result_backend import backend_outage

#: Celery deals with an error from outside the body after it has taken the request off its stack.
_being_traced: ContextVar[CeleryPass | None] = ContextVar("celery_durable_pass", default=None)

#: So that a task which keeps rejecting itself does not keep the store busy.
_REQUEUE_SECONDS = 1


def pass_of(task: Task) -> CeleryPass | None:
    celery_pass: CeleryPass | None = getattr(task.request, PASS, None)
    return celery_pass


def backend_for(task: Task, backend: Any) -> Any:
    """The task's result backend, or what stands in for it at this point of a pass."""
    celery_pass = pass_of(task) or _being_traced.get()
    if celery_pass is None or celery_pass.task is not task:
        return backend
    if celery_pass.backend is not None:
        return celery_pass.backend
    is_tracking = task.track_started and not celery_pass.entered
    return TrackingBackend(backend, celery_pass.announcer) if is_tracking else backend


class _Parked(BaseException):
    """Leaves Celery's tracer with nothing to store."""


#: What `run` raises for a pass that has not failed.
NO_FAILURE = (Ignore, Retry, _Parked)


def _nothing_to_store() -> BaseException:
    # Celery formats two tracebacks for an `Ignore`, which costs more than the rest of a pass.
    # It is worth that only to give `task_postrun` its state.
    return Ignore() if task_postrun.receivers else _Parked()


def _may_lack_items(claim: records.Claim) -> bool:
    has_got_on = claim.status in ENDED or claim.generation or claim.parked_on or claim.retries
    return Merge.load(claim.merge).kind == "batch" and not has_got_on


class CeleryPass:
    """Connects one claim to Celery, so that signals, hooks and the canvas work as for any task.

    `trace` calls Celery's tracer. That calls the task, whose `__call__` comes back to `run`. That
    has a `Runner` call the user's function, and then returns or raises what Celery is to store.
    """

    #: False where all that is wanted is to learn whether the arguments fit.
    calls_the_function = True

    def __init__(
        self, runtime: Runtime, task: Task, claim: records.Claim, request: dict[str, Any]
    ) -> None:
        self.runtime = runtime
        self.store = runtime.store
        self.values = self.store.values
        self.task = task
        self.claim = claim
        #: Why its headers or canvas cannot be read, as when they hold a type that is gone.
        self.unreadable: Exception | None = None
        try:
            stored = messages.unpack_request(claim.route, claim.canvas)
        except Exception as error:  # A type's decoder is the user's code.
            stored, self.unreadable = messages.blank_request(), error
        self.request = {
            **messages.without_strays(request, claim.route),
            **stored,
            "retries": claim.retries,
            # Winning the claim shows that this is no repeat, so Celery must not drop it as one.
            "delivery_info": {**(request.get("delivery_info") or {}), "redelivered": False},
        }
        self.announcer = Announcer(self.store, runtime.broker, task, self.request)
        #: What `task.run` calls the user's function with.
        self.context: Context | None = None
        #: How often this run of the body has added each member to its chord.
        self.added: Counter[str] = Counter()
        #: What `task.run` calls in the place of the user's function, if anything.
        self.instead: Callable[[], object] | None = None
        #: A retry that was asked for with `throw=False`.
        self.retry: Retry | None = None
        self.backend: GuardedBackend | None = None
        #: Whether a plain task has failed in this pass, and so has sent its own `task_failure`.
        self.plain_task_failed = False
        #: Whose failure it reports, if the task is one of this library's.
        self.culprit: culprits.Culprit | None = None
        #: What was raised before the task was called, as by `before_start`. The body raises it.
        self.early_error: BaseException | None = None
        #: Whether Celery's tracer has got as far as calling the task.
        self.entered = False

    def trace(self, tracer: Tracer) -> Any:
        claim, began = self.claim, time.monotonic()
        if self.unreadable is not None and claim.status == Status.COMPLETED:
            self._report_later(ReportFailed(self.unreadable))  # Or its chain would be lost.
            return untraced()
        self._cancel_if_unwanted()
        try:
            if not admission.admit(self.store, self.task, claim):
                return untraced()
        except (UsageError, ReplayMismatchError) as unfit:
            self.early_error = unfit
        except StoreUnavailableError as error:
            if error.fault != "refusal":
                raise
            self.early_error = error  # Giving the claim up would count as a death.
        if claim.merge is not None and _may_lack_items(claim):
            try:
                gather_for_pass(self.store, claim)
            except EncryptionKeyError as error:
                self.early_error = error
        claim.reports = claim.status in ENDED or is_awaited(self.task, self.request)
        # Never None, or Celery would take this library's own fields for the user's headers.
        headers = messages.own_headers(self.request) or {}
        if claim.passes > 1:  # Sentry would report the whole wait as time spent in the queue.
            headers.pop("sentry-task-enqueued-time", None)
        self.request |= {"headers": headers, PASS: self}
        args, kwargs = self.values.arguments_to_show(claim.arguments, self.task.parameter_types)
        if concealing.is_on():
            self.request |= concealing.ARGUMENTS
        elif "argsrepr" not in self.request:  # Started by a trigger.
            self.request |= messages.shown_arguments(args, kwargs)
        try:
            traced = self._call_tracer(tracer, args, kwargs)
            if not self.entered:  # Something raised before the task was called.
                self.early_error = traced_error(traced)
                self._run(self.task)
        except _Parked:
            traced = untraced()
        except ReportFailed as failure:
            self._report_later(failure)
            return untraced()
        if claim.status in ENDED:
            self.announcer.ended(claim, traced, time.monotonic() - began)
            signals.execution_ended.send(
                self.task, execution_id=claim.id, status=Status(claim.status)
            )
            if claim.reports or claim.status != Status.COMPLETED:
                mark_reported(self.store, claim)
        return traced

    def close(self) -> None:
        """Break its cycles, which would keep the arguments and the result until a collection."""
        self.context = self.culprit = None
        self.request.pop(PASS, None)

    def _call_tracer(self, tracer: Tracer, args: Any, kwargs: Any) -> Any:
        outer = _being_traced.set(self)
        try:
            return tracer(self.claim.id, args, kwargs, self.request)
        except Exception:
            if self.backend is None or self.request.get("is_eager"):
                raise
            # The end is already reported. If this looked like a death, it would be reported again.
            logger.exception("A hook of %s[%r] failed.", self.task.name, self.claim.id)
            return untraced()
        finally:
            _being_traced.reset(outer)

    def _cancel_if_unwanted(self) -> None:
        app, claim, expires = self.task.app, self.claim, self.request.get("expires")
        is_new = claim.passes == self.request.get(messages.FIRST_PASS, 1) and not claim.restarts
        if claim.status in ENDED:
            return
        if is_new and expires and starts.moment(app, expires, "") < to_datetime(claim.now):
            reason = "expired"
        elif self.request.get(REVOKED) and not claim.restarts:
            reason = "revoked"
        else:
            return
        if cancel_execution(self.store, claim.id, reason):
            self.store.confirm(claim)

    def run(self, call: Callable[..., Any]) -> Any:
        """Runs inside Celery's tracer, which acts on what this returns or raises."""
        self.entered = True
        claim = self.claim
        if claim.status not in ENDED:
            self.announcer.running(first=claim.passes == 1)
        if self.request.get(messages.REQUEUED):  # Only now, or Celery might drop it as a repeat.
            self.request["delivery_info"]["redelivered"] = True
        if claim.passes == 1:
            chords.check_at_start(self.task, self.request)
        outcome = self._run(call)
        if outcome.status in ENDED:
            return self._report_end(outcome)
        self.backend = GuardedBackend(self.task.backend, self.store, succeeded=False)
        park = outcome.park
        if park and park.until and self.store.policy.is_before_next_sweep(park.until, claim.now):
            self.runtime.look_soon()
        if isinstance(outcome.raised, RetryTask):
            if self.request.get("is_eager"):  # No sweeper will come for it.
                self.runtime.inline.run([Hint(claim.id, claim.task, claim.route)])
            retry = outcome.raised.__cause__
            raise retry if isinstance(retry, Retry) else Ignore()
        if park:
            self.announcer.parked(park)
        raise _nothing_to_store()

    def _report_end(self, outcome: Outcome) -> Any:
        """Return or raise as the task would have, so that Celery stores it and goes on."""
        claim, status = self.claim, outcome.status
        if status == Status.COMPLETED and (claim.is_ignoring or claim.canvas == records.IGNORED):
            claim.canvas, claim.reports = records.IGNORED, False
            self.backend = GuardedBackend(self.task.backend, self.store, succeeded=True)
            raise Ignore
        try:
            chords.check_at_end(self.task, claim, self.request)
            chords.uncount_unstarted(self.store, self.task, claim, self.request)
            if status == Status.FAILED:
                self.culprit = culprits.find(self.store, claim, is_told=self.plain_task_failed)
        except Exception as error:  # Each backend has errors of its own.
            raise ReportFailed(error) from error
        self.backend = GuardedBackend(
            self.task.backend, self.store, succeeded=status == Status.COMPLETED
        )
        if status == Status.COMPLETED:
            return self.values.load_for_celery(claim.result)
        if status == Status.FAILED:
            failure = outcome.raised or self.values.load_failure(claim.error)
            if self.culprit is not None:
                self.backend.for_errbacks = self.culprit.as_request()
                tools.fail(tools.recording(), failure)  # No signal will tell them of it.
            if not isinstance(failure, Reject):
                raise failure if isinstance(failure, Exception) else by_known_class(failure)
            self._report_rejected(self.backend, failure)
        else:
            self._report_revoked(self.backend)
        raise _nothing_to_store()

    def _run(self, task_call: Callable[..., Any]) -> Outcome:
        def call_task() -> Any:
            """`task_call` leads through the base classes to `decorator._register`'s `run`."""
            if self.early_error is not None:
                raise self.early_error
            self.announcer.raise_overrun()
            assert self.context is not None
            args, kwargs = arguments.load(self.context._pass, self.task)
            return task_call(*args, **kwargs)

        if self.runtime.eager:  # The harness saves them once for each drain.
            save_local_triggers(self.runtime)
        in_task = functools.partial(self._in_task, call_task)
        host = host_for(self.runtime, self.task, self.claim, in_task)
        body = functools.partial(self._body, call_task)
        announce = self.announcer.becoming
        key = children.KEPT_RESULT if self.task.name == records.PLAIN else None
        return Runner(self.store, self.claim, host, body, announce, self.task.returns, key).run()

    def _in_task(self, call: Callable[[], Any], action: Callable[[], Any]) -> Any:
        """An undo needs what the base class's `__call__` sets up, such as Flask's app context."""
        outcomes: list[Any] = []
        self.instead = lambda: outcomes.append(action())
        try:
            with suppress(Exception):
                call()
        finally:
            self.instead = None
        return outcomes[0] if outcomes else action()

    def _body(self, call: Callable[[], Any], current: Pass) -> Any:
        self.context, self.retry, self.added = Context(current), None, Counter()
        self.claim.is_ignoring = False
        if self.unreadable is not None and not self.claim.ending:
            current.cannot_read(
                f"The code can no longer read the task's headers, links or chain: "
                f"{brief(self.unreadable, 200)}. Register each of their types with kombu again."
            )
        request, retries = self.task.request, self.claim.retries
        try:
            request.retries = current.claim.retries  # It may be an earlier try's.
            with nullcontext() if self.task.name == records.PLAIN else as_a_body():
                result = call()
            if self.retry is not None:
                raise self.retry
        except Retry as retry:
            raise RetryTask(self._next_attempt(retry), retry.exc) from retry
        except Reject as reject:
            if not reject.requeue:
                raise
            raise RetryTask(self._requeued(), reject) from reject
        except Ignore:
            self.claim.is_ignoring, result = True, None
        finally:
            request.retries = retries
        # As a result backend stores it, for `result_from_tuple`.
        return result.as_tuple() if isinstance(result, ResultBase) else result

    def _next_attempt(self, retry: Retry) -> records.NextRun:
        stored, route, until = self.claim.arguments, self.claim.route, None
        labels = None
        if retry.sig is not None:
            options = retry.sig.options
            if not self._are_as_stored(retry.sig.args, retry.sig.kwargs):
                stored = self.values.dump_arguments(retry.sig.args, retry.sig.kwargs)
                starts.task_demands(self.task, stored, self.values)  # Refuses a missing value.
                labels = starts.task_labels(self.task, stored, self.values)
            route = messages.reroute(route, retry.sig)
            sizes.check_options(route, "{}", self.values, stored=self.claim.route)
            until = starts.not_before(self.task.app, options.get("countdown"), options.get("eta"))
        if until is None or self.request.get("is_eager"):
            until = Deadline(after=0)
        return records.NextRun(stored, route, until, labels=labels)

    def _requeued(self) -> records.NextRun:
        route = messages.with_fields(self.claim.route, {messages.REQUEUED: True})
        pause = Deadline(after=0 if self.request.get("is_eager") else to_micros(_REQUEUE_SECONDS))
        return records.NextRun(self.claim.arguments, route, pause, counts=False)

    def _are_as_stored(self, args: Any, kwargs: Any) -> bool:
        """Whether a retry has the request's arguments, of which the task had only a copy."""
        values, types = self.values, self.task.parameter_types
        copies = [values.arguments_to_show(self.claim.arguments, types) for _ in range(2)]
        first, second = (values.dump_arguments(*copy) for copy in copies)
        if first == second:
            return values.dump_arguments(args, kwargs) == first
        request = self.task.request  # A new field has a random default.
        return (list(args), kwargs) == (list(request.args), request.kwargs)

    @property
    def _keeps_errors(self) -> bool:
        return not self.task.request.ignore_result or self.task.store_errors_even_if_ignored

    def _report_rejected(self, backend: GuardedBackend, error: Reject) -> None:
        """The tracer would leave this to the worker's main process, which lacks the canvas."""
        task, request = self.task, self.task.request
        backend.mark_as_failure(request.id, error, request=request, store_result=self._keeps_errors)
        call = {"task_id": request.id, "args": request.args, "kwargs": request.kwargs}
        task_failure.send(sender=task, **call, exception=error, traceback=None, einfo=None)

    def _report_revoked(self, backend: GuardedBackend) -> None:
        task, request = self.task, self.task.request
        reason = self.values.describe_failure(self.claim.error).message
        backend.mark_as_revoked(
            request.id, reason, request, self._keeps_errors and not request.is_eager
        )
        expired = has_expired(self.values, self.claim)
        task_revoked.send(
            sender=task, request=request, terminated=False, signum=None, expired=expired
        )

    def _report_later(self, failure: ReportFailed) -> None:
        backend_outage.began(concealing.shown(failure.args[0]))
        if self.backend is not None and self.backend.continued:
            left = {**json.loads(self.claim.canvas), "callbacks": None, "chain": None}
            self.claim.canvas = messages.pack_canvas(left)
        pause = min(self.store.policy.redeliver_after, self.store.policy.lease)
        postpone_report(self.store, self.claim, to_micros(pause))
