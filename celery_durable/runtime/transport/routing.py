"""Which queues a message goes to, as far as the app's own declarations tell."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from celery import Celery
from kombu import Queue
from kombu.common import Broadcast

_WILDCARDS = {"*": r"\.[^.]*", "#": r"(\.[^.]*)*"}


class Place(NamedTuple):
    queues: tuple[str, ...]
    #: The exchange and routing key, if the app declares no queue that is bound to them.
    address: tuple[str, str] | None = None


def queue_named(app: Celery, name: str) -> Queue:
    try:
        return app.amqp.queues[name]
    except KeyError:  # Only its own workers know how it is declared.
        return Queue(name, no_declare=True)


def address_of(app: Celery, options: Mapping[str, Any]) -> tuple[str, str]:
    """The exchange and routing key that Celery publishes to, given a route's options."""
    exchange, key = options.get("exchange"), options.get("routing_key")
    if exchange is not None and not options.get("queue"):
        return exchange, key or ""
    queue = queue_named(app, options.get("queue") or app.conf.task_default_queue)
    kind = options.get("exchange_type") or getattr(queue.exchange, "type", "direct")
    if kind == "direct" and not (exchange and key):
        return "", queue.name
    if exchange is None:
        exchange = getattr(queue.exchange, "name", "") or app.amqp.default_exchange.name
        key = key or queue.routing_key or app.conf.task_default_routing_key
    return exchange, key or ""


def publishing_of(app: Celery, options: Mapping[str, Any]) -> dict[str, Any]:
    """What Celery would pass to `Producer.publish`, given a route's options."""
    conf, queue = app.conf, None
    if options.get("queue") or options.get("exchange") is None:
        queue = queue_named(app, options.get("queue") or conf.task_default_queue)
    exchange, key = address_of(app, options)
    mode = options.get("delivery_mode") or (
        queue and getattr(queue.exchange, "delivery_mode", None)
    )
    return {
        **(options.get("properties") or {}),
        **{name: options[name] for name in ("priority", "reply_to") if name in options},
        "exchange": exchange,
        "routing_key": key,
        "declare": None if queue is None or isinstance(queue, Broadcast) else [queue],
        "delivery_mode": mode or conf.task_default_delivery_mode,
        "serializer": options.get("serializer") or conf.task_serializer,
        "compression": options.get("compression") or conf.task_compression,
    }


def place_of(app: Celery, exchange: str, key: str) -> Place:
    if not exchange:
        return Place((key,))
    declared = list(app.amqp.queues.values())
    names = sorted(queue.name for queue in declared if _is_bound(queue, exchange, key))
    return Place(tuple(names)) if names else Place((), (exchange, key))


def _is_bound(queue: Queue, exchange: str, key: str) -> bool:
    return any(
        _matches(binding.exchange.type, binding.routing_key or "", key)
        for binding in (queue, *queue.bindings)
        if binding.exchange is not None and binding.exchange.name == exchange
    )


def _matches(kind: str, binding_key: str, key: str) -> bool:
    if kind == "topic":
        return _topic(binding_key).fullmatch(f".{key}") is not None
    return kind == "fanout" or binding_key == key


@functools.lru_cache(maxsize=1024)
def _topic(pattern: str) -> re.Pattern[str]:
    words = pattern.split(".")
    return re.compile("".join(_WILDCARDS.get(word) or re.escape(f".{word}") for word in words))
