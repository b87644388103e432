"""`ctx.reply`."""

from __future__ import annotations

from celery_durable.core.durations import from_datetime
from celery_durable.core.engine.replay import Pass
from celery_durable.core.events import Event
from celery_durable.core.logs import logger
from celery_durable.core.names import brief
from celery_durable.core.output import Reply
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import UsageError


def reply(current: Pass, key: str, event: object, value: object, error: object) -> None:
    key, record = current.enter(key, Kind.REPLY)
    if record is not None:
        return
    answer = _reply_to(current, event, value, error)
    current.before_new_work(side_effect=True)
    about = current.values.dump({"event": answer.event, "event_id": answer.event_id}, "reply")
    record = current.draft(key, Kind.REPLY, StepStatus.COMPLETED, result=about)
    stands = current.call(current.store.record_and_reply, record, answer)
    current.keep(record)
    if not stands:
        logger.warning(
            "The reply %r is dropped: the event %r with the id %r has another already, and the "
            "first one stands.",
            *(key, answer.event, answer.event_id),
            extra={"key": key},
        )


def _reply_to(current: Pass, event: object, value: object, error: object) -> Reply:
    if not isinstance(event, Event):
        raise UsageError(
            f"ctx.reply takes the Event that a wait gave, not {brief(event)}. Pass the whole "
            "event, and not its name or its payload."
        )
    about = (event.name, event.id, from_datetime(event.sent_at))
    if error is None:
        return Reply(*about, current.values.dump(value, "reply"), None)
    if not isinstance(error, Exception):
        raise UsageError(
            f"error= takes an exception, such as ValueError('sold out'), not {brief(error)}."
        )
    if value is not None:
        raise UsageError("A reply has a value or an error. Pass only one of them.")
    return Reply(*about, None, current.values.dump_failure(error))
