"""Keeping a message that is the only copy of a start or an event, while it cannot be stored.

A broker that is given a message back counts that: RabbitMQ's quorum queues and SQS's redrive
policies drop it after a few times. Holding on to it would use up the worker's prefetch, and stop
plain tasks. So a new copy goes to the back of the queue, and then the old one is acknowledged.
"""

from __future__ import annotations

import time
from typing import Any

from celery import Celery
from kombu import Message

from celery_durable.runtime.transport.broker import Broker
from celery_durable.runtime.transport.messages import HEADER

#: The attribute of an app that holds the connection for copies, once there has been one.
_BROKER = "_durable_copier"
#: When the copy was made.
_COPIED_AT = f"{HEADER}_copied_at"
_PAUSE_SECONDS = 1
#: Well under the half hour for which RabbitMQ and SQS let a worker hold a message.
_LONGEST_PAUSE_SECONDS = 600
_DELIVERIES = "x-delivery-count"
#: These describe one delivery, or would route the copy to further queues.
_DROPPED_HEADERS = (_DELIVERIES, "x-acquired-count", "CC", "BCC")
_KEPT_PROPERTIES = ("correlation_id", "reply_to", "priority", "delivery_mode", "MessageGroupId")


def send_copy(app: Celery, message: Message, queue: str) -> bool:
    """Straight to the queue, because its exchange might give a copy to others too."""
    headers = {name: it for name, it in message.headers.items() if name not in _DROPPED_HEADERS}
    properties = message.properties
    options = {
        **{name: properties[name] for name in _KEPT_PROPERTIES if name in properties},
        "exchange": "",
        "routing_key": queue,
        "content_type": message.content_type,
        "content_encoding": message.content_encoding,
        "compression": headers.pop("compression", None),
        "headers": {**headers, _COPIED_AT: time.time()},
    }
    broker: Broker = vars(app).get(_BROKER) or vars(app).setdefault(
        _BROKER, Broker(app, confirmed=True)
    )
    return broker.publish(message.body, options)


def close(app: Celery) -> None:
    if broker := vars(app).get(_BROKER):
        broker.close()


def pause_for(headers: dict[str, Any], *, redelivered: bool) -> float:
    """The seconds for which a worker leaves a message alone, because it has been tried before."""
    if redelivered:  # Perhaps no copy could be made. Then each try uses up one of its deliveries.
        doublings = min(max(int(headers.get(_DELIVERIES) or 0) - 1, 0), 16)
        return float(min(_PAUSE_SECONDS * 2**doublings, _LONGEST_PAUSE_SECONDS))
    # Time in the queue counts, so a round of many copies takes no longer than a round of one.
    waited = time.time() - float(headers.get(_COPIED_AT) or 0)
    return min(max(_PAUSE_SECONDS - waited, 0), _PAUSE_SECONDS)
