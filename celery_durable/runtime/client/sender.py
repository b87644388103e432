"""`send_event`: the dispatcher task of the chosen app, with types."""

from __future__ import annotations

from typing import Any
from uuid import UUID

from celery import Celery

from celery_durable.backends.events.log import store_event
from celery_durable.backends.events.receipts import duplicate_receipt, gone
from celery_durable.backends.waits.dispatch import dispatch_event
from celery_durable.core.events import EventType, make_envelope
from celery_durable.core.records import Envelope, Receipt
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.app_choice import likely_app, named
from celery_durable.runtime.client.first_triggers import ensure_saved
from celery_durable.runtime.client.results import Result
from celery_durable.runtime.client.triggers import save_local_triggers
from celery_durable.runtime.runtime import Runtime, runtime_of

DISPATCHER = "celery_durable.send_event"
Id = str | int | UUID


def send_now(runtime: Runtime, envelope: Envelope) -> Receipt:
    """Store an event and match it in this process, unless it must wait for the caller's commit."""
    store = runtime.store
    save_local_triggers(runtime)
    ensure_saved(runtime)
    if store.in_transaction():
        runtime.app.tasks[DISPATCHER].post(envelope, {"ignore_result": True})
        return Receipt(event_id=envelope.event_id, status="queued", matched=0)
    sent = store_event(store, envelope)
    if sent.duplicate:
        return duplicate_receipt(envelope.event_id)
    try:
        receipt = dispatch_event(store, sent.seq)
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        # It is stored. A sender that got an error would send it again, and it would come twice.
        store.outage.began(error)
        return Receipt(event_id=envelope.event_id, status="queued", matched=0)
    if receipt["event_id"] != envelope.event_id:
        raise gone(store.shown_url, envelope.send_id)
    return receipt


class SendEvent:
    """Sends an event. All that a Celery task offers works too, such as `.s` and `.apply_async`."""

    name = DISPATCHER

    def __call__(
        self,
        event: str | EventType[Any],
        payload: object = None,
        *,
        to: Id | None = None,
        event_id: Id | None = None,
        app: Celery | None = None,
    ) -> Receipt:
        """Store the event and match it in this process."""
        runtime = runtime_of(app)
        return send_now(runtime, make_envelope(runtime.store.values, event, payload, to, event_id))

    def delay(
        self,
        event: str | EventType[Any],
        payload: object = None,
        *,
        to: Id | None = None,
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
