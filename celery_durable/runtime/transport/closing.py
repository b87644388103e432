"""Letting go of the broker and the result backend."""

from __future__ import annotations

from celery_durable.runtime.transport import copies, result_backend
from celery_durable.runtime.transport.broker import Broker


def close_transport(broker: Broker) -> None:
    """Close all connections and threads of ours that talk to this broker's app's servers."""
    broker.close()
    copies.close(broker.app)
    result_backend.close(broker.app)
