"""Telling a lost hint from one that is still queued, so that a backlog causes no repeats."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from celery_durable.core.logs import Throttle
from celery_durable.core.records import Hint, Overdue
from celery_durable.runtime.transport import messages, routing
from celery_durable.runtime.transport.broker import Broker

#: A queue with fewer messages is worked off soon, so repeating its hints costs little.
DEEP = 100

#: Messages overtake each other unless they have the same queues and priority.
_Lane = tuple[routing.Place, int]


class Pacer:
    """In a deep queue, a hint counts as lost only once a later one has overtaken it.

    Host clocks are compared here, which can make a repeat early or late but never wrong.
    """

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._latest_received: dict[_Lane, float] = {}
        self._probes = Throttle()

    def saw(self, request: Mapping[str, Any]) -> None:
        """Note a message that this worker received."""
        if sent := (request.get(messages.HEADER) or {}).get("at"):
            delivery = request["delivery_info"]
            address = (delivery.get("exchange") or "", delivery.get("routing_key") or "")
            place = routing.place_of(self._broker.app, *address)
            self._latest_received[place, delivery.get("priority") or 0] = float(sent)

    def lost(self, overdue: Sequence[Overdue], patience: float) -> list[Hint]:
        app, depth = self._broker.app, functools.cache(self._broker.depth)
        lost = []
        for hint, hinted_at in overdue:
            options = messages.options_of(hint.route)
            place = routing.place_of(app, *routing.address_of(app, options))
            lane = (place, options.get("priority") or 0)
            # If the app does not know the binding, the queue that the route names is a fair guess.
            queues = place.queues or filter(None, [options.get("queue")])
            is_deep = any(depth(queue) >= DEEP for queue in queues)
            overtaken = self._latest_received.get(lane, 0) > (hinted_at or 0) / 1e6 + patience
            # One is repeated now and then: its arrival shows that all hints before it are lost.
            if not is_deep or overtaken or self._probes.allows(lane, patience):
                lost.append(hint)
        return lost
