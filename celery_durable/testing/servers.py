"""A broker and a result backend that live in this process, and belong to one harness."""

from __future__ import annotations

from collections.abc import Callable
from queue import Empty
from typing import Any

from celery import Celery
from celery.backends.cache import CacheBackend
from kombu import Connection, Message
from kombu.transport import virtual
from kombu.utils import json
from kombu.utils.functional import LRUCache

from celery_durable.runtime.runtime import runtime_of


class _Channel(virtual.Channel):  # type: ignore[misc]
    def basic_publish(self, message: Any, exchange: str, routing_key: str, **_: Any) -> None:
        headers, properties = message["headers"], message["properties"]
        if "task" not in headers:  # For monitors or remote control.
            return
        delivery = {"exchange": exchange, "routing_key": routing_key}
        self.connection.client.transport_options["receive"](
            Message(
                message["body"],
                content_type=message["content-type"],
                content_encoding=message["content-encoding"],
                delivery_info={**delivery, "priority": properties.get("priority")},
                properties=properties,
                headers=json.loads(json.dumps(headers)),
            )
        )

    def _get(self, queue: str, timeout: float | None = None) -> None:
        raise Empty

    def _purge(self, queue: str) -> int:
        return 0


class _Transport(virtual.Transport):  # type: ignore[misc]
    Channel = _Channel
    driver_type = driver_name = "harness"


def connector(receive: Callable[[Message], object]) -> Callable[..., Connection]:
    """Makes connections that hand each task's message to `receive`, whatever its queue."""
    return lambda *_, **__: Connection(transport=_Transport, transport_options={"receive": receive})


class Results(CacheBackend):  # type: ignore[misc]
    #: So that a group waits through each of its members.
    supports_native_join = False

    def __init__(self, app: Celery) -> None:
        super().__init__(app, backend="memory")
        self.client.cache = LRUCache()

    def wait_for_pending(self, result: Any, timeout: float | None = None, **options: Any) -> Any:
        runtime_of(self.app).before_get(result, timeout)
        return super().wait_for_pending(result, **{**options, "timeout": 1, "on_message": None})
