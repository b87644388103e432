"""The headers that carry a trace, and giving an event those of its sender."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from celery_durable.core.records import Envelope
from celery_durable.runtime.tracing import tools
from celery_durable.runtime.tracing.tool import Attributes

#: Both libraries use this header. It is a list, with commas.
_SHARED = "baggage"


def describe_event(name: str, event_id: str) -> Attributes:
    return {"durable.event": name, "durable.event_id": event_id}


def missing_from(headers: Mapping[str, Any]) -> dict[str, str]:
    """What these need to continue the current trace, in each tool whose trace they lack."""
    more: dict[str, str] = {}
    for tool in tools.in_use():
        with tools.harmless():
            own = {str(name): str(value) for name, value in tool.headers().items()}
            names = own.keys() - {_SHARED}
            if names and names.isdisjoint(headers):
                if _SHARED in own and (other := more.get(_SHARED) or headers.get(_SHARED)):
                    own[_SHARED] = f"{other},{own[_SHARED]}"
                more |= own
    return more


def with_trace(envelope: Envelope) -> Envelope:
    if not tools.in_use():
        return envelope
    headers = json.loads(envelope.headers or "{}")
    more = missing_from(headers)
    return envelope._replace(headers=json.dumps(headers | more)) if more else envelope


@contextmanager
def sending(envelope: Envelope) -> Iterator[Envelope]:
    """A span for the send. What it gives is the envelope to store."""
    if not (found := tools.in_use()):
        yield envelope
        return
    attributes = describe_event(envelope.name, envelope.event_id)
    with tools.each(found, lambda tool: tool.sending(envelope.name, attributes)):
        yield with_trace(envelope)
