"""`ctx.logger`."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import show_key
from celery_durable.core.logs import logger

if TYPE_CHECKING:
    _Adapter = logging.LoggerAdapter[logging.Logger]
else:
    _Adapter = logging.LoggerAdapter


class PassLogger(_Adapter):
    """Quiet while a pass repeats what an earlier one did. Records carry the execution and key."""

    def __init__(self, current: Pass) -> None:
        super().__init__(logger.getChild("task").getChild(current.claim.task))
        self._pass = current

    def isEnabledFor(self, level: int) -> bool:  # noqa: N802
        current = self._pass
        live = current.step is not None or not current.is_quiet
        return live and super().isEnabledFor(level)

    def process(
        self, msg: Any, kwargs: MutableMapping[str, Any]
    ) -> tuple[Any, MutableMapping[str, Any]]:
        step = self._pass.step
        fields = {"execution_id": self._pass.claim.id, "key": step and show_key(step)}
        kwargs["extra"] = {**fields, **(kwargs.get("extra") or {})}
        return msg, kwargs
