"""Fewer round trips to a Redis broker. Any other is published to as usual."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from kombu import Producer

_CHANNELS = {("kombu.transport.redis", name) for name in ("Channel", "SentinelChannel")}


class _Client:
    """Stands for a channel's Redis client, which kombu would make anew for each command."""

    def __init__(self, client: Any) -> None:
        self.client = self.pushes_to = client

    def lpush(self, *args: Any) -> Any:
        return self.pushes_to.lpush(*args)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.client, name)


class Pipelines:
    """For a producer whose connection is its own, and has one user at a time."""

    def __init__(self, producer: Producer) -> None:
        self._client: _Client | None = None
        channel = producer.connection.default_channel
        if (type(channel).__module__, type(channel).__name__) in _CHANNELS:
            with channel.conn_or_acquire() as client:
                own = self._client = _Client(client)
            channel.conn_or_acquire = lambda client=None: nullcontext(client or own)

    @contextmanager
    def together(self) -> Iterator[None]:
        """What is published in this block may be sent only at its end, and not after an error."""
        if (own := self._client) is None:
            yield
            return
        with own.client.pipeline(transaction=False) as pipeline:
            try:
                own.pushes_to = pipeline
                yield
                pipeline.execute()
            finally:
                own.pushes_to = own.client
