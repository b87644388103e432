"""The task `celery_durable.send_event`, which matches a stored event with its waits."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from celery import Celery, Task
from celery.exceptions import Ignore, SoftTimeLimitExceeded
from celery.utils.functional import maybe_list
from kombu.exceptions import OperationalError

from celery_durable.backends.events.log import Sent, number_queued_event
from celery_durable.backends.events.receipts import duplicate_receipt, read_receipt
from celery_durable.backends.executions.sweeps import note_event_unhinted
from celery_durable.backends.merges.sends import queue_event, store_event
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.core import concealing
from celery_durable.core.events import RESERVED_PREFIX, make_envelope
from celery_durable.core.logs import Throttle, logger
from celery_durable.core.records import Envelope, Receipt, Start
from celery_durable.errors import (
    ConfigurationError,
    EventNotFoundError,
    EventValidationError,
    StoreUnavailableError,
    UsageError,
)
from celery_durable.runtime.app_choice import app_behind
from celery_durable.runtime.async_calls.transactions import put_off
from celery_durable.runtime.client import calls, first_triggers, merging
from celery_durable.runtime.client.event_lists import Post, dispatch_list, post_at_commit, post_now
from celery_durable.runtime.client.results import ReceiptResult
from celery_durable.runtime.client.sender import DISPATCHER, send_now
from celery_durable.runtime.client.sizes import check_options
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.compat.requests import LateAckRequest, Requeue
from celery_durable.runtime.compat.sending import Call
from celery_durable.runtime.compat.spawning import declare_task
from celery_durable.runtime.passes import outages
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.tasks.shared import Shared
from celery_durable.runtime.tracing.headers import sending
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.messages import is_for_this_store

_MESSAGE_OPTIONS = (
    *("countdown", "eta", "group_id", "group_index", "chord", "chain", "root_id", "parent_id"),
    *("ignore_result", "shadow", "time_limit", "soft_time_limit", "stamped_headers"),
    *("argsrepr", "kwargsrepr"),
)
_HELD_BACK = (
    "An override of apply_async or send_task did not pass the event %r on at once. It is sent all "
    "the same, but without the headers that they and before_task_publish would add."
)
_LOG_EVERY_SECONDS = 60
_throttle = Throttle()


def _report_lost_canvas(envelope: Envelope, *, committed: bool) -> None:
    """Raises as Celery would, unless that would fail a caller who has already committed."""
    problem = (
        f"The event {envelope.name!r} is stored, with the id {envelope.event_id!r}, but the broker "
        "did not take its message, so its links and the rest of its chain or chord will not run. "
        "Send it again with that event_id."
    )
    if not committed:
        raise OperationalError(problem)
    logger.error("%s", problem)


class Dispatcher(Task):  # type: ignore[misc]
    """The sender's side of the task. `send_event`, below, is what a worker runs."""

    Request = LateAckRequest

    @staticmethod
    def copy_in(app: Celery) -> Task:
        return app.tasks[DISPATCHER]

    def apply_async(
        self, args: Any = None, kwargs: Any = None, task_id: Any = None, **options: Any
    ) -> Any:
        """The event is sent when this returns. The options affect only the dispatcher's message."""
        if isinstance(self, calls.Intercepted):  # The rehearsal of `_as_sent`.
            return super().apply_async(args, kwargs, task_id=task_id, **options)
        runtime = runtime_of(self.app)
        with sending(self._envelope(args, kwargs, task_id)) as envelope:
            if runtime.eager and not runtime.store.in_transaction():
                # Stored here, so that a failure is raised in the sender and not left in the result.
                store_event(runtime.store, self.with_context(envelope, options))
                return self.apply((), {"event": envelope}, task_id=envelope.send_id, **options)
            return self.post(envelope, options)

    def post(
        self, envelope: Envelope, options: dict[str, Any], *, at_once: bool = False
    ) -> ReceiptResult:
        """Store an event, and publish its hint once that is committed.

        `at_once` is for a caller who needs the result's `execution_id` before the commit.
        """
        runtime, options = runtime_of(self.app), self._as_sent(envelope, options)
        store, message = runtime.store, self._message(envelope, options)
        envelope = self._with_headers(envelope, options)
        result = ReceiptResult(envelope.send_id, backend=self.backend, app=self.app)
        result.ignored, result.sql_only = bool(message.headers["ignore_result"]), runtime.eager
        canvas = any(message.body[2][name] for name in ("callbacks", "chain", "chord"))
        deferred = store.in_transaction()

        def hint(sent: Sent | None) -> None:
            if sent is None:
                return
            result.note(envelope, sent)
            save_local_triggers(runtime)
            if runtime.eager:
                with suppress(EventValidationError):
                    dispatch_event(store, sent.seq)
                return
            mark = messages.mark(store, seq=sent.seq, repeated=result.repeated, canvas=canvas)
            if sent.duplicate and sent.execution_id is not None:
                mark[messages.HEADER]["execution_id"] = sent.execution_id
            if envelope.name.startswith(RESERVED_PREFIX):
                mark[messages.HEADER]["probe"] = True
            message.headers.update(mark)
            if not result.ignored:
                runtime.expect_result(self.backend)
            if not runtime.broker.send(message):
                with suppress(StoreUnavailableError):
                    note_event_unhinted(store, sent.seq)
                if canvas:
                    _report_lost_canvas(envelope, committed=deferred)

        def queue() -> None:
            result.execution_id = queue_event(store, envelope)
            store.after_commit(lambda: hint(number_queued_event(store, envelope)))

        if not deferred:
            hint(store_event(store, envelope))
        elif at_once or not put_off(store, queue):
            queue()
        return result

    def prepare(self, envelope: Envelope) -> Post:
        """For `post_all`. It has the span and the signals of a single send."""
        with sending(envelope) as traced:
            options = self._as_sent(traced, {})
            envelope = self._with_headers(traced, options)
        result = ReceiptResult(envelope.send_id, backend=self.backend, app=self.app)
        # The store has its receipt sooner than the backend, which an older worker never tells.
        result.ignored, result.sql_only = bool(options.get("ignore_result")), True
        return Post(envelope, options, result)

    def post_all(self, posts: Sequence[Post]) -> None:
        runtime = runtime_of(self.app)
        if not runtime.store.in_transaction():
            post_now(runtime, posts, self._message)
        elif not put_off(runtime.store, lambda: post_at_commit(runtime, posts, self._message)):
            post_at_commit(runtime, posts, self._message)

    def with_context(self, envelope: Envelope, options: dict[str, Any]) -> Envelope:
        """For an event that has no message: what it starts gets the headers that one would have."""
        if envelope.addressee is not None:
            return envelope
        return self._with_headers(envelope, self._as_sent(envelope, options))

    def _with_headers(self, envelope: Envelope, options: dict[str, Any]) -> Envelope:
        envelope = messages.with_headers(envelope, options.get("headers"))
        if envelope.headers is not None:
            route = f'{{"headers":{envelope.headers}}}'
            check_options(route, "{}", runtime_of(self.app).store.values)
        return envelope

    def _envelope(self, args: Any, kwargs: Any, task_id: Any) -> Envelope:
        try:
            call = _SIGNATURE.bind(*(args or ()), **(kwargs or {}))
        except TypeError as error:
            raise UsageError(
                f"send_event takes (event, payload=None, *, to=None, event_id=None): {error}. Put "
                "the event's data in one payload, such as a dict."
            ) from None
        return self.envelope(**call.arguments, send_id=task_id)

    def envelope(
        self,
        event: Any,
        payload: Any = None,
        to: Any = None,
        event_id: Any = None,
        send_id: Any = None,
    ) -> Envelope:
        values = runtime_of(self.app).store.values
        to = merging.recipient(self.app, values, to)
        return make_envelope(values, event, payload, to, event_id, send_id=send_id)

    def _as_sent(self, envelope: Envelope, options: dict[str, Any]) -> dict[str, Any]:
        """The options, routed, and with what the app's overrides and receivers add."""
        store = runtime_of(self.app).store
        payload = store.values.preview(envelope.payload)
        if store.policy.encryption_keys:
            payload, options = concealing.HIDDEN, {**options, **dict.fromkeys(concealing.ARGUMENTS)}
        to = Start.load(envelope.start).task if envelope.start else envelope.addressee
        shown = {"to": to} if to else {}
        options = {
            "ignore_result": self.ignore_result,
            **options,
            "argsrepr": options.get("argsrepr") or f"({envelope.name!r}, {payload})",
            "kwargsrepr": options.get("kwargsrepr") or repr(shown),
        }
        call = Call(envelope.send_id, (envelope.name,), shown, options)
        if sent := calls.rehearse(self.app, DISPATCHER, call):
            return sent.options
        if _throttle.allows("held back", _LOG_EVERY_SECONDS):
            logger.warning(_HELD_BACK, envelope.name)
        return calls.routed(self.app, DISPATCHER, self, call).options

    def _message(self, envelope: Envelope, options: dict[str, Any]) -> messages.Message:
        app = self.app
        passed = (*_MESSAGE_OPTIONS, *(options.get("stamped_headers") or ()))
        message = app.amqp.as_task_v2(
            envelope.send_id,
            DISPATCHER,
            callbacks=maybe_list(options.get("link")),
            errbacks=maybe_list(options.get("link_error")),
            create_sent_event=app.conf.task_send_sent_event,
            **{name: options[name] for name in passed if name in options},
        )
        publishing = {
            **messages.publishing_options(options),
            "reply_to": options.get("reply_to") or app.thread_oid,
        }
        headers = {**message.headers, **(options.get("headers") or {})}
        return messages.Message(
            DISPATCHER, envelope.send_id, headers, message.body, publishing, message.sent_event
        )


def send_event(
    self: Task, event: Any = None, payload: Any = None, *, to: Any = None, event_id: Any = None
) -> Receipt:
    """Match an event with the waits that it settles, and give its receipt."""
    request = self.request
    runtime = runtime_of(app_behind(self.app) if request.called_directly else self.app)
    store, stored = runtime.store, getattr(request, messages.HEADER, None)
    local = request.called_directly or request.is_eager
    try:
        if not local:
            outages.check_store(runtime)
        first_triggers.ensure_saved(runtime)
        if stored is not None and not request.called_directly:
            if not is_for_this_store(store, vars(request)):
                raise Ignore
            dispatch_list(runtime, self.backend, stored)
            if stored.get("repeated") is not None:
                return duplicate_receipt(stored["repeated"], stored.get("execution_id"))
            # Under load, an earlier message's batch has usually dealt with it.
            seq = stored["seq"]
            receipt = read_receipt(store, seq, request.id) or dispatch_event(store, seq)
        else:
            if not isinstance(event, Envelope):
                send_id = None if request.called_directly else request.id
                to = merging.recipient(runtime.app, store.values, to)
                event = make_envelope(
                    store.values, event, payload, to, event_id, send_id=send_id, validate=local
                )
                if not request.called_directly:
                    event = messages.with_headers(event, messages.received_headers(vars(request)))
            receipt = send_now(runtime, event, has_context=not request.called_directly)
    except EventNotFoundError:
        if stored is not None and stored.get("probe"):  # `check` removes its own.
            raise Ignore from None
        raise
    except (StoreUnavailableError, ConfigurationError, SoftTimeLimitExceeded) as error:
        if local or not outages.can_wait(error, is_stored=stored is not None):
            raise
        outages.note_failure(runtime, DISPATCHER, error)
        # The sweeper will dispatch a stored event. Any other must go back to the broker.
        raise (Requeue() if messages.is_only_copy(vars(request)) else Ignore()) from None
    store.outage.ended()
    return receipt


def _arguments(event: Any, payload: Any = None, *, to: Any = None, event_id: Any = None) -> None:
    """What a sender passes."""


_SIGNATURE = inspect.signature(_arguments)


def register(app: Celery) -> None:
    base = type("Dispatcher", (Shared, Dispatcher, app.Task), {})
    # Celery stores STARTED before the body, and a failure there would drop an unstored event.
    declare_task(app, send_event, name=DISPATCHER, base=base, bind=True, track_started=False)
