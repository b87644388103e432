"""Changing when a worker's main process acknowledges, holds, drops and fails a message."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import Any

from billiard.einfo import ExceptionWithTraceback
from celery.exceptions import Ignore, Reject, Retry, Terminated, TimeLimitExceeded
from celery.platforms import signals
from celery.worker import state
from celery.worker.request import Request
from kombu.transport import virtual

from celery_durable.core import concealing
from celery_durable.runtime.compat import require
from celery_durable.runtime.transport import copies, messages
from celery_durable.runtime.transport.messages import MONITORED, REVOKED

require("celery.worker.state", "task_ready", "revoked", "revoked_stamps")
require("celery.worker.request:Request", "on_accepted", "on_success", "on_failure", "on_timeout")
require("celery.worker.request:Request", "acknowledge", "reject", "revoked", "terminate", "cancel")
require("celery.worker.request:Request", "info", "send_event", "argsrepr", "kwargsrepr")
require("kombu:Consumer", "_add_tag", "_receive_callback")
require("kombu.transport.virtual:Channel", "_lookup")

#: What the gevent and eventlet pools report, as a success, for a greenlet that was killed.
_KILLED = (False, None, None)


class Requeue(Ignore):  # type: ignore[misc]
    """Keeps a message that is the only copy of a start or an event, while it cannot be stored.

    Celery's `Reject` would log a traceback each time.
    """


def queue_of(message: Any) -> str | None:
    """The queue that a worker took a message from. The message names only its exchange."""
    delivery, channel = message.delivery_info, getattr(message, "channel", None)
    exchange, key = delivery.get("exchange"), delivery.get("routing_key")
    if tag := delivery.get("consumer_tag"):  # AMQP.
        callback = getattr(channel, "callbacks", {}).get(tag)
        tags = getattr(getattr(callback, "__self__", None), "_active_tags", {})
        found = [queue for queue, its_tag in list(tags.items()) if its_tag == tag]
    elif exchange and isinstance(channel, virtual.Channel):
        found = [
            queue for queue in channel._lookup(exchange, key) if queue in channel._active_queues
        ]
    else:
        found = []
    return found[0] if found else None if exchange else key


class LateAckRequest(Request):  # type: ignore[misc]
    """A message that is the only copy, as from a plain producer, is acknowledged late."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_hint = not messages.is_only_copy(self.request_dict)
        self._accepting = False
        self._paused_until: datetime | None = None
        self._error: BaseException | None = None
        # A plain producer's message has its arguments. They need go no further.
        self._hides_arguments = messages.HEADER not in self.request_dict and concealing.is_on()
        if self._hides_arguments:
            self.request_dict.update(concealing.ARGUMENTS)
            self._argsrepr, self._kwargsrepr = concealing.ARGUMENTS.values()
        if not self.is_hint:
            headers = getattr(self.message, "headers", None) or {}
            if pause := copies.pause_for(headers, redelivered=self.delivery_info["redelivered"]):
                self._paused_until = datetime.now(timezone.utc) + timedelta(seconds=pause)
            # On the instance, because Celery replaces this method in a subclass of its own.
            self._on_done = self.on_success
            self.__dict__["on_success"] = self._acknowledge_when_done

    @property
    def eta(self) -> datetime | None:
        """So a message that was tried before pauses on Celery's timer, and not in the pool."""
        return max(filter(None, (super().eta, self._paused_until)), default=None)

    def info(self, safe: bool = False) -> dict[str, Any]:
        fields: dict[str, Any] = super().info(safe or self._hides_arguments)
        return fields

    def send_event(self, type: str, **fields: Any) -> None:
        if "exception" in fields and concealing.is_on():
            shown = concealing.shown(self._error) if self._error else concealing.HIDDEN
            fields |= {"exception": shown, "traceback": concealing.HIDDEN}
        super().send_event(type, **fields)

    def keep(self) -> None:
        """Leave the message with the broker, in a way that uses up none of its deliveries."""
        if self.acknowledged:
            return
        try:
            queue = queue_of(self.message)
        except self.connection_errors:
            queue = None
        if queue and copies.send_copy(self.app, self.message, queue):
            self.acknowledge()
        else:
            self.reject(requeue=True)

    def on_accepted(self, pid: int, time_accepted: float) -> None:
        self._accepting = True
        try:
            super().on_accepted(pid, time_accepted)
        finally:
            self._accepting = False

    def acknowledge(self) -> None:
        if self.is_hint or not self._accepting:
            super().acknowledge()

    def _acknowledge_when_done(self, outcome: Any, **kwargs: Any) -> None:
        if outcome == _KILLED:
            self.on_death(Terminated())
        else:
            self._on_done(outcome, **kwargs)
            self.acknowledge()

    def on_failure(
        self, exc_info: Any, send_failed_event: bool = True, return_ok: bool = False
    ) -> None:
        error = exc_info.exception
        error = error.exc if isinstance(error, ExceptionWithTraceback) else error
        if isinstance(error, Requeue):
            state.task_ready(self)
            self.keep()
        elif isinstance(error, (Ignore, Reject, Retry)) or (
            return_ok and isinstance(error, Exception)
        ):
            self._error = error
            super().on_failure(exc_info, send_failed_event, return_ok)
        else:
            self.on_death(error)

    def on_timeout(self, soft: bool, timeout: float) -> None:
        if soft:
            super().on_timeout(soft, timeout)
        else:
            self.on_death(TimeLimitExceeded(timeout))

    def on_death(self, error: BaseException) -> None:
        """The process died, which is no failure: Celery must store none, and call no errback."""
        state.task_ready(self)
        if self.is_hint:
            self.acknowledge()
        elif isinstance(error, TimeLimitExceeded):  # It may have waited for a frozen store.
            self.keep()
        else:  # This counts as a delivery, so the broker's limit stops a message that kills.
            self.reject(requeue=True)


class PassThroughRequest(LateAckRequest):
    """The main process never delays, expires or revokes it. The pass does, from the store."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.expires = None
        events = self.eventer
        wanted = events and events.enabled and (not events.groups or "task" in events.groups)
        self.request_dict[MONITORED] = bool(wanted and self.task.monitored)

    @property
    def eta(self) -> datetime | None:
        """Not its own, or the message would wait in the worker's memory, unacknowledged."""
        return self._paused_until

    def info(self, safe: bool = False) -> dict[str, Any]:
        """For `inspect`. A hint has no arguments but those that it shows to monitors."""
        fields: dict[str, Any] = super().info(safe)
        if self.is_hint and not safe:
            fields["args"] = messages.read_shown(self.argsrepr or "()")
            fields["kwargs"] = messages.read_shown(self.kwargsrepr or "{}")
        return fields

    def revoked(self) -> bool:
        """Never dropped here: the pass cancels it in SQL, and a retried one must get through."""
        stamps = (self.stamps or {}).items()
        self.request_dict[REVOKED] = self.id in state.revoked or any(
            stamp in state.revoked_stamps.get(header, ())
            for header, values in stamps
            for stamp in (values if isinstance(values, (list, tuple)) else [values])
        )
        return False

    def terminate(self, pool: Any, signal: Any = None) -> None:
        """Only stops the process. The pass that takes over reports the cancellation."""
        self.cancel(pool, signal)

    def cancel(self, pool: Any, signal: Any = None, emit_retry: bool = True) -> None:
        if self.time_start:
            pool.terminate_job(self.worker_pid, signals.signum(signal or "TERM"))
