"""Logging that does not repeat itself."""

from __future__ import annotations

import logging
import time
from contextvars import ContextVar
from typing import NamedTuple

from celery_durable.core import concealing
from celery_durable.errors import DurableError, StoreUnavailableError

logger = logging.getLogger("celery_durable")
#: The id of the execution that this thread is working on.
subject: ContextVar[str | None] = ContextVar("celery_durable_subject", default=None)


def _add_subject(record: logging.LogRecord) -> bool:
    vars(record).setdefault("execution_id", subject.get())
    vars(record).setdefault("key", None)
    return True


logger.addFilter(_add_subject)
# So give the logger an exception itself, not its text. Other text that may quote a value goes
# through `concealing.private`.
logger.addFilter(concealing.clean)


class Outage:
    """Logs that a service is down, and that it is back, once each."""

    def __init__(self, service: str) -> None:
        self._service = service
        self.active = False
        self._throttle = Throttle()

    def began(self, cause: object) -> None:
        if refused := getattr(cause, "refused", None):  # The service is up, and has said no.
            if self._throttle.allows(refused, 60):
                logger.error("%s", cause)
        elif getattr(cause, "fault", None) == "contention":  # It is up, and one row is locked.
            if self._throttle.allows("contention", 60):
                logger.warning("%s", cause)
        elif not self.active:
            self.active = True
            logger.warning("The %s is unavailable, and will be retried: %s", self._service, cause)

    def ended(self) -> None:
        if self.active:
            self.active = False
            logger.warning("The %s is available again.", self._service)


class Trouble(NamedTuple):
    cause: str
    #: On `time.monotonic`.
    since: float
    is_outage: bool
    is_logged: bool


class Troubles:
    """What the sweep or the heartbeat is failing to do. It logs each start and each end once."""

    def __init__(self, who: str) -> None:
        self._who = who
        #: By what fails, such as "fire timers".
        self.current: dict[str, Trouble] = {}

    def began(self, what: str, error: Exception) -> None:
        is_outage = isinstance(error, StoreUnavailableError) and error.fault == "outage"
        is_ours = isinstance(error, DurableError)
        # Only our own messages are sure to hold no password, and this one leaves the process.
        unknown = f"{type(error).__name__}. See the worker's log."
        cause = concealing.shown(error, str) if is_ours else unknown
        known = self.current.get(what) or Trouble(cause, time.monotonic(), is_outage, False)
        is_logged = known.is_logged
        if not is_logged and not is_outage:
            message = "The %s failed to %s, and will try again: %s"
            logger.error(message, self._who, what, error, exc_info=None if is_ours else error)
            is_logged = True
        elif not is_logged and not self._has_logged_an_outage():
            message = "The %s failed to %s. The database is unavailable, and will be retried: %s"
            logger.warning(message, self._who, what, error)
            is_logged = True
        self.current[what] = Trouble(cause, known.since, is_outage, is_logged)

    def ended(self, what: str) -> None:
        if (trouble := self.current.pop(what, None)) and trouble.is_logged:
            why = " The database is available again." if trouble.is_outage else ""
            logger.warning("The %s can %s again.%s", self._who, what, why)

    def _has_logged_an_outage(self) -> bool:
        """An outage fails every job, and is worth one line."""
        return any(each.is_outage and each.is_logged for each in self.current.copy().values())


class Throttle:
    """Lets each topic through at most once in a while."""

    def __init__(self) -> None:
        self._closed_until: dict[object, float] = {}

    def allows(self, topic: object, every_seconds: float) -> bool:
        if is_open := time.monotonic() >= self._closed_until.get(topic, 0):
            self._closed_until[topic] = time.monotonic() + every_seconds
        return is_open
