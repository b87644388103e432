"""Keeping hints out of the copy that kombu makes in Redis of each unacknowledged message.

That copy costs a worker two round trips a message. It brings back the messages of a killed worker
after the visibility timeout, an hour by default, and for a hint the sweeper does so much sooner.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from kombu.transport import virtual

from celery_durable.runtime.compat import require

#: Not imported, since that would import `redis` into every process.
_TRANSPORT = "kombu.transport.redis"


class _WithoutHints:
    """A hint is copied only once it is to be put back, which kombu does from the copy."""

    is_hint: Callable[[Any], bool]
    uncopied: dict[str, Any]

    def append(self: Any, message: Any, delivery_tag: str) -> None:
        if self.is_hint(message):
            self.uncopied[delivery_tag] = message
            virtual.QoS.append(self, message, delivery_tag)
        else:
            super().append(message, delivery_tag)  # type: ignore[misc]

    def ack(self: Any, delivery_tag: str) -> None:
        if self.uncopied.pop(delivery_tag, None) is None:
            super().ack(delivery_tag)  # type: ignore[misc]
        else:
            virtual.QoS.ack(self, delivery_tag)

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        self._copy(delivery_tag)
        super().reject(delivery_tag, requeue)  # type: ignore[misc]

    def restore_unacked(self, client: Any = None) -> None:
        for tag in list(self.uncopied):
            self._copy(tag)
        super().restore_unacked(client)  # type: ignore[misc]

    def _copy(self, delivery_tag: str) -> None:
        if (message := self.uncopied.pop(delivery_tag, None)) is not None:
            super().append(message, delivery_tag)  # type: ignore[misc]


def copy_no_hints(channel: Any, is_hint: Callable[[Any], bool]) -> None:
    """Does nothing on another broker, or where the application has a QoS class of its own."""
    qos: Any = getattr(channel, "qos", None)
    if type(qos).__module__ == _TRANSPORT:
        require(f"{_TRANSPORT}:QoS", "append", "ack", "reject", "restore_unacked")
        vars(qos).update(is_hint=is_hint, uncopied={})
        qos.__class__ = type("QoS", (_WithoutHints, type(qos)), {"__module__": __name__})
