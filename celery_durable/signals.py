"""Celery-style signals. A receiver that raises is logged, and harms nothing.

Each is sent after the commit that it tells of, so a crash in between can lose one.

`execution_parked` has `key=None` in a backoff. Replay sends no `step_recorded`, and a rejected
event no `event_dispatched`.
"""

from celery.utils.dispatch import Signal

__all__ = [
    "event_dispatched",
    "execution_ended",
    "execution_parked",
    "execution_resumed",
    "step_recorded",
]

#: The sender is the task, here and in the next three.
execution_parked = Signal(name="execution_parked", providing_args={"execution_id", "status", "key"})
execution_resumed = Signal(name="execution_resumed", providing_args={"execution_id"})
execution_ended = Signal(name="execution_ended", providing_args={"execution_id", "status"})
step_recorded = Signal(
    name="step_recorded", providing_args={"execution_id", "key", "status", "attempts"}
)
#: The sender is the event's name.
event_dispatched = Signal(name="event_dispatched", providing_args={"event", "to", "receipt"})
