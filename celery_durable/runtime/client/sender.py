"""`send_event`: the dispatcher task of the current app, with types."""

from __future__ import annotations

from typing import Any
from uuid import UUID

from celery import Celery

from celery_durable.core.events import EventType, seal
from celery_durable.core.records import Receipt
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.tasks import dispatcher
from celery_durable.runtime.tasks.decorator import Result

Id = str | int | UUID


class SendEvent:
    """Sends an event. All that a Celery task offers works too, such as `.s` and `.apply_async`."""

    name = dispatcher.NAME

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
        return dispatcher.send_now(
            runtime, seal(event, payload, to, event_id, runtime.store.policy)
        )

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
        result: Result[Receipt] = task.delay(event, payload, to=to, event_id=event_id)
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(runtime_of().app.tasks[self.name], name)

    def __repr__(self) -> str:
        return f"<@task: {self.name}>"


send_event = SendEvent()
