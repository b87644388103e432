"""The task `celery_durable.send_event`, which matches a stored event with its waits."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any

from celery import Celery, Task
from celery.exceptions import Ignore, SoftTimeLimitExceeded
from celery.utils.functional import maybe_list
from celery.utils.saferepr import saferepr
from kombu.exceptions import OperationalError

from celery_durable.backends.events.log import Sent
from celery_durable.core.events import seal
from celery_durable.core.logs import logger
from celery_durable.core.records import Envelope, Receipt
from celery_durable.errors import (
    ConfigurationError,
    EventValidationError,
    StoreUnavailableError,
    UsageError,
)
from celery_durable.runtime.client.results import ReceiptResult, duplicate_receipt
from celery_durable.runtime.client.triggers import save_triggers
from celery_durable.runtime.compat import apps as internals
from celery_durable.runtime.compat.requests import KeptUntilStored
from celery_durable.runtime.receiving import is_for_this_store, requeue
from celery_durable.runtime.runtime import Runtime, runtime_of
from celery_durable.runtime.transport import messages

NAME = "celery_durable.send_event"
_REPR_SIZE = 256
_MESSAGE_OPTIONS = (
    *("countdown", "eta", "group_id", "group_index", "chord", "chain", "root_id", "parent_id"),
    *("ignore_result", "shadow", "time_limit", "soft_time_limit", "stamped_headers"),
)


def send_now(runtime: Runtime, envelope: Envelope) -> Receipt:
    """Store an event and match it in this process, unless it must wait for the caller's commit."""
    store = runtime.store
    if runtime.eager:  # No worker has stored the triggers.
        save_triggers(runtime.app, store)
    if store.in_transaction():
        runtime.app.tasks[NAME].post(envelope, {"ignore_result": True})
        return Receipt(event_id=envelope.event_id, status="queued", matched=0)
    sent = store.store_event(envelope)
    if sent.duplicate:
        receipt: Receipt = duplicate_receipt(envelope.event_id)
        return receipt
    return store.dispatch(sent.seq)


def _shown_arguments(envelope: Envelope) -> str:
    """The payload stays JSON, as it is stored."""
    more = "..." if len(envelope.payload) > _REPR_SIZE else ""
    return f"({envelope.name!r}, {envelope.payload[:_REPR_SIZE]}{more})"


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
    Request = KeptUntilStored

    def apply_async(
        self, args: Any = None, kwargs: Any = None, task_id: Any = None, **options: Any
    ) -> Any:
        """The event is sent when this returns. The options affect only the dispatcher's message."""
        runtime, envelope = runtime_of(self.app), self._seal(args, kwargs, task_id)
        if runtime.eager and not runtime.store.in_transaction():
            # Stored here, so that a failure is raised in the sender and not left in the result.
            runtime.store.store_event(envelope)
            return self.apply((), {"event": envelope}, task_id=envelope.send_id, **options)
        return self.post(envelope, options)

    def post(self, envelope: Envelope, options: dict[str, Any]) -> ReceiptResult:
        """Store an event, and publish its hint once that is committed."""
        runtime = runtime_of(self.app)
        store, message = runtime.store, self._message(envelope, options)
        result = ReceiptResult(envelope.send_id, backend=self.backend, app=self.app)
        result.ignored, result.sql_only = bool(message.headers["ignore_result"]), runtime.eager
        canvas = any(message.body[2][name] for name in ("callbacks", "chain", "chord"))
        deferred = store.in_transaction()

        def hint(sent: Sent | None) -> None:
            if sent is None:
                return
            result.seq, result.repeated = sent.seq, envelope.event_id if sent.duplicate else None
            if runtime.eager:
                save_triggers(self.app, store)
                with suppress(EventValidationError):
                    store.dispatch(sent.seq)
                return
            mark = messages.mark(store, seq=sent.seq, repeated=result.repeated, canvas=canvas)
            message.headers.update(mark)
            if not result.ignored:
                runtime.expect_result(self.backend)
            if not runtime.broker.send(message):
                runtime.expedite(sent.seq)
                if canvas:
                    _report_lost_canvas(envelope, committed=deferred)

        if deferred:
            store.queue_event(envelope)
            store.after_commit(lambda: hint(store.admit_queued(envelope)))
        else:
            hint(store.store_event(envelope))
        return result

    def _seal(self, args: Any, kwargs: Any, task_id: Any) -> Envelope:
        try:
            call = _SIGNATURE.bind(*(args or ()), **(kwargs or {}))
        except TypeError as error:
            raise UsageError(
                f"send_event takes (event, payload=None, *, to=None, event_id=None): {error}. Put "
                "the event's data in one payload, such as a dict."
            ) from None
        call.apply_defaults()
        return seal(**call.arguments, policy=runtime_of(self.app).store.policy, send_id=task_id)

    def _message(self, envelope: Envelope, options: dict[str, Any]) -> messages.Message:
        app = self.app
        shown = {"to": envelope.addressee} if envelope.addressee else {}
        options = {**internals.task_options(self), "ignore_result": self.ignore_result, **options}
        options = app.amqp.router.route(options, NAME, (envelope.name,), shown, self)
        passed = (*_MESSAGE_OPTIONS, *(options.get("stamped_headers") or ()))
        message = app.amqp.as_task_v2(
            envelope.send_id,
            NAME,
            callbacks=maybe_list(options.get("link")),
            errbacks=maybe_list(options.get("link_error")),
            create_sent_event=app.conf.task_send_sent_event,
            argsrepr=options.get("argsrepr") or _shown_arguments(envelope),
            kwargsrepr=options.get("kwargsrepr") or saferepr(shown),
            **{name: options[name] for name in passed if name in options},
        )
        publishing = {
            **messages.publishing_options(options),
            "reply_to": options.get("reply_to") or app.thread_oid,
        }
        headers = {**message.headers, **(options.get("headers") or {})}
        return messages.Message(
            NAME, envelope.send_id, headers, message.body, publishing, message.sent_event
        )


def send_event(
    self: Task, event: Any = None, payload: Any = None, *, to: Any = None, event_id: Any = None
) -> Receipt:
    """Match an event with the waits that it settles, and give its receipt."""
    request, store = self.request, runtime_of(self.app).store
    stored = getattr(request, messages.HEADER, None)
    local = request.called_directly or request.is_eager
    try:
        if stored is not None and not request.called_directly:
            if not is_for_this_store(store, vars(request)):
                raise Ignore
            if stored.get("repeated") is not None:
                receipt: Receipt = duplicate_receipt(stored["repeated"])
                return receipt
            # Under load, an earlier message's batch has usually dealt with it.
            return store.receipt(stored["seq"]) or store.dispatch(stored["seq"])
        if not isinstance(event, Envelope):
            send_id = None if request.called_directly else request.id
            event = seal(
                event, payload, to, event_id, store.policy, send_id=send_id, validate=local
            )
        return send_now(runtime_of(self.app), event)
    except (StoreUnavailableError, ConfigurationError, SoftTimeLimitExceeded) as error:
        if local:
            raise
        store.outage.began(error)
        # A stored event is the sweeper's now. Anything else must go back to the broker.
        raise (requeue() if messages.is_only_copy(vars(request)) else Ignore()) from None


def _arguments(event: Any, payload: Any = None, *, to: Any = None, event_id: Any = None) -> None:
    """What a sender passes."""


_SIGNATURE = inspect.signature(_arguments)


def register(app: Celery) -> None:
    base = type("Dispatcher", (Dispatcher, app.Task), {})
    # Celery stores STARTED before the body, and a failure there would drop an unstored event.
    app.task(send_event, name=NAME, base=base, bind=True, shared=False, track_started=False)
