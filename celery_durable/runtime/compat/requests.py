"""How a worker's main process treats our messages."""

from __future__ import annotations

from typing import Any

from billiard.einfo import ExceptionWithTraceback
from celery.exceptions import Ignore, Reject, Retry, Terminated, TimeLimitExceeded
from celery.platforms import signals
from celery.utils.imports import symbol_by_name
from celery.worker import state
from celery.worker.request import Request

from celery_durable.runtime.passes.announcer import MONITORED
from celery_durable.runtime.passes.arrivals import TOKEN, new_token
from celery_durable.runtime.passes.celery_pass import REVOKED
from celery_durable.runtime.receiving import Requeue
from celery_durable.runtime.transport import messages
from celery_durable.runtime.worker.sweeper import sweeper_of

#: What the gevent and eventlet pools report, as a success, for a greenlet that was killed.
_KILLED = (False, None, None)


class KeptUntilStored(Request):  # type: ignore[misc]
    """A message that is the only copy, as from a plain producer, is acknowledged late."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_hint = not messages.is_only_copy(self.request_dict)
        self._accepting = False
        if not self.is_hint:
            # On the instance, because Celery replaces this method in a subclass of its own.
            self._on_done = self.on_success
            self.__dict__["on_success"] = self._acknowledge_when_done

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
            self.reject(requeue=True)
        elif isinstance(error, (Ignore, Reject, Retry)) or (
            return_ok and isinstance(error, Exception)
        ):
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
        else:
            self.reject(requeue=True)


class DurableRequest(KeptUntilStored):
    _buried = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Chosen here, so that this process can end the claim of a child that dies.
        self.request_dict[TOKEN] = new_token()
        events = self.eventer
        wanted = events and events.enabled and (not events.groups or "task" in events.groups)
        self.request_dict[MONITORED] = bool(wanted and self.task.monitored)
        # The store keeps these times. Held here, the message would sit in memory, unacknowledged.
        self.expires = None
        if sweeper := sweeper_of(self.app):
            sweeper.pacer.saw(self.request_dict)

    @property
    def eta(self) -> None:
        return None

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
        if self.time_start:
            self.cancel(pool, signal)

    def cancel(self, pool: Any, signal: Any = None, emit_retry: bool = True) -> None:
        if self.time_start:
            pool.terminate_job(self.worker_pid, signals.signum(signal or "TERM"))

    def on_death(self, error: BaseException) -> None:
        super().on_death(error)
        # A hard time limit is reported twice: as a timeout and as a failure.
        if not self._buried and (sweeper := sweeper_of(self.app)):
            self._buried = True
            sweeper.bury(self.id, self.request_dict[TOKEN], error)


def request_class(own: Any) -> type:
    """Ours, on top of any that the task declares."""
    base = symbol_by_name(own)
    if issubclass(DurableRequest, base):
        return DurableRequest
    return (
        base
        if issubclass(base, DurableRequest)
        else type(base.__name__, (DurableRequest, base), {})
    )
