"""Logging that does not repeat itself."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from celery_durable.core.keys import show_key

if TYPE_CHECKING:
    from celery_durable.core.engine.replay import Pass

    _Adapter = logging.LoggerAdapter[logging.Logger]
else:
    _Adapter = logging.LoggerAdapter

logger = logging.getLogger("celery_durable")
#: The id of the execution that this thread is working on.
subject: ContextVar[str | None] = ContextVar("celery_durable_subject", default=None)


def _add_subject(record: logging.LogRecord) -> bool:
    vars(record).setdefault("execution_id", subject.get())
    vars(record).setdefault("key", None)
    return True


logger.addFilter(_add_subject)


class PassLogger(_Adapter):
    """Quiet while a pass repeats what an earlier one did. Records carry the execution and key."""

    def __init__(self, current: Pass) -> None:
        super().__init__(logger.getChild("task").getChild(current.claim.task))
        self._pass = current

    def isEnabledFor(self, level: int) -> bool:  # noqa: N802
        current = self._pass
        live = current.step is not None or not (current.replaying or current.stopped)
        return live and super().isEnabledFor(level)

    def process(
        self, msg: Any, kwargs: MutableMapping[str, Any]
    ) -> tuple[Any, MutableMapping[str, Any]]:
        step = self._pass.step
        fields = {"execution_id": self._pass.claim.id, "key": step and show_key(step)}
        kwargs["extra"] = {**fields, **(kwargs.get("extra") or {})}
        return msg, kwargs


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
