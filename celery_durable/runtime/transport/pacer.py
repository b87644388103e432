"""Telling a lost hint from one that is still queued, so that a backlog causes no repeats."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from celery_durable.core.logs import Throttle
from celery_durable.core.records import Hint, Overdue
from celery_durable.runtime.transport import messages
from celery_durable.runtime.transport.broker import Broker

#: A queue with fewer messages is worked off soon, so repeating its hints costs little.
DEEP = 100

_Lane = tuple[str | None, int]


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
            lane = (delivery.get("routing_key"), delivery.get("priority") or 0)
            self._latest_received[lane] = float(sent)

    def lost(self, overdue: Sequence[Overdue], patience: float) -> list[Hint]:
        depths: dict[str | None, int] = {None: 0}
        lost = []
        for hint, hinted_at in overdue:
            queue, priority = messages.destination(hint.route)
            lane = (queue, priority or 0)
            if queue is not None and queue not in depths:
                depths[queue] = self._broker.depth(queue)
            overtaken = self._latest_received.get(lane, 0) > (hinted_at or 0) / 1e6 + patience
            # One is repeated now and then: its arrival shows that all hints before it are lost.
            if depths[queue] < DEEP or overtaken or self._probes.allows(lane, patience):
                lost.append(hint)
        return lost
