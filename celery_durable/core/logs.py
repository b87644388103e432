"""Logging that does not repeat itself."""

from __future__ import annotations

import logging
import time
from contextvars import ContextVar

logger = logging.getLogger("celery_durable")
#: The id of the execution that this thread is working on.
subject: ContextVar[str | None] = ContextVar("celery_durable_subject", default=None)


def _add_subject(record: logging.LogRecord) -> bool:
    vars(record).setdefault("execution_id", subject.get())
    vars(record).setdefault("key", None)
    return True


logger.addFilter(_add_subject)


class Outage:
    """Logs that a service is down, and that it is back, once each."""

    def __init__(self, service: str) -> None:
        self._service = service
        self.active = False

    def began(self, cause: object) -> None:
        if not self.active:
            self.active = True
            logger.warning("The %s is unavailable, and will be retried: %s", self._service, cause)

    def ended(self) -> None:
        if self.active:
            self.active = False
            logger.warning("The %s is available again.", self._service)


class Throttle:
    """Lets each topic through at most once in a while."""

    def __init__(self) -> None:
        self._closed_until: dict[object, float] = {}

    def allows(self, topic: object, every_seconds: float) -> bool:
        if is_open := time.monotonic() >= self._closed_until.get(topic, 0):
            self._closed_until[topic] = time.monotonic() + every_seconds
        return is_open
