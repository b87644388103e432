"""`send_event`: the dispatcher task of the chosen app, with types."""

from __future__ import annotations

from typing import Any, Protocol, TypeVar, overload
from uuid import UUID

from celery import Celery

from celery_durable.backends.events.log import Sent
from celery_durable.backends.events.receipts import duplicate_receipt, gone, receipt_of
from celery_durable.backends.merges.sends import store_event
from celery_durable.backends.waits.dispatch import dispatch_in_order
from celery_durable.backends.waits.lone import send_lone
from celery_durable.core.events import EventType, RawPayload, make_envelope
from celery_durable.core.records import Envelope, Receipt
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.app_choice import likely_app, named
from celery_durable.runtime.client.first_triggers import ensure_saved
from celery_durable.runtime.client.merging import recipient
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.runtime import Runtime, runtime_of
from celery_durable.runtime.tracing.headers import sending

DISPATCHER = "celery_durable.send_event"
Id = str | int | UUID


class _Signature(Protocol):
    def clone(self) -> Any: ...


To = Id | _Signature
T = TypeVar("T")


def with_context(runtime: Runtime, envelope: Envelope) -> Envelope:
    sent: Envelope = runtime.app.tasks[DISPATCHER].with_context(envelope, {"ignore_result": True})
    return sent


def send_now(runtime: Runtime, envelope: Envelope, *, has_context: bool = False) -> Receipt:
    """Store an event and match it in this process, unless it must wait for the caller's commit."""
    with sending(envelope) as traced:
        return _send_now(runtime, traced, has_context=has_context)


def _send_now(runtime: Runtime, envelope: Envelope, *, has_context: bool) -> Receipt:
    store = runtime.store
    if store.in_transaction():
        post = runtime.app.tasks[DISPATCHER].post
        posted = post(envelope, {"ignore_result": True}, at_once=envelope.start is not None)
        return receipt_of(envelope.event_id, "queued", 0, posted.execution_id)
    save_local_triggers(runtime)
    ensure_saved(runtime)
    if not has_context:
        envelope = with_context(runtime, envelope)
    seq, receipt = send_lone(store, envelope)
    if receipt is not None:
        return receipt
    sent = Sent(seq, duplicate=False) if seq else store_event(store, envelope)
    if sent.duplicate:
        return duplicate_receipt(envelope.event_id, sent.execution_id)
    try:
        receipt = dispatch_in_order(store, sent.seq)
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        # It is stored. A sender that got an error would send it again, and it would come twice.
        store.outage.began(error)
        return receipt_of(envelope.event_id, "queued", 0, sent.execution_id)
    if receipt["event_id"] != envelope.event_id:
        raise gone(store.shown_url, envelope.send_id)
    return receipt


class _Si(Protocol):
    @overload
    def __call__(
        self,
        event: str | EventType[T],
        payload: T | RawPayload,
        *,
        to: To | None = None,
        event_id: Id | None = None,
    ) -> Any: ...
    @overload
    def __call__(
        self, event: str | EventType[T | None], *, to: To | None = None, event_id: Id | None = None
    ) -> Any: ...


class _S(Protocol):
    @overload
    def __call__(
        self,
        event: str | EventType[T],
        payload: T | RawPayload,
        *,
        to: To | None = None,
        event_id: Id | None = None,
    ) -> Any: ...
    # A chain adds the event in front, so a lone argument may be the payload.
    @overload
    def __call__(
        self, event: object = ..., *, to: To | None = None, event_id: Id | None = None
    ) -> Any: ...
    @overload
    def __call__(
        self, *, payload: object, to: To | None = None, event_id: Id | None = None
    ) -> Any: ...


class SendEvent:
    """Sends an event. All that a Celery task offers works too, such as `.s` and `.apply_async`.

    An event is stored at once: options such as `countdown` delay only the dispatcher's message. If
    nobody consumes the dispatcher's queue, any worker matches a stored event after
    `durable_redeliver_after`, and logs a warning. A receipt's `matched` does not count an execution
    that was locked, for which the event is held.
    """

    name = DISPATCHER
    s: _S
    si: _Si

    @overload
    def __call__(
        self,
        event: str | EventType[T],
        payload: T | RawPayload,
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Receipt: ...
    @overload
    def __call__(
        self,
        event: str | EventType[T | None],
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Receipt: ...
    def __call__(
        self,
        event: str | EventType[Any],
        payload: object = None,
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Receipt:
        """Store the event and match it in this process."""
        runtime = runtime_of(app)
        values = runtime.store.values
        addressee = recipient(runtime.app, values, to)
        return send_now(runtime, make_envelope(values, event, payload, addressee, event_id))

    @overload
    def delay(
        self,
        event: str | EventType[T],
        payload: T | RawPayload,
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Result[Receipt]: ...
    @overload
    def delay(
        self,
        event: str | EventType[T | None],
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Result[Receipt]: ...
    def delay(
        self,
        event: str | EventType[Any],
        payload: object = None,
        *,
        to: To | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Result[Receipt]:
        """Store the event, and leave the matching to a worker."""
        task = runtime_of(app).app.tasks[self.name]
        # This leads to `Dispatcher.apply_async`, in `runtime/tasks/dispatcher.py`.
        with named(task.app):
            result: Result[Receipt] = task.delay(event, payload, to=to, event_id=event_id)
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(likely_app().tasks[self.name], name)

    def __repr__(self) -> str:
        return f"<@task: {self.name}>"


send_event = SendEvent()
