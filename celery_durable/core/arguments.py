"""How a task's arguments are stored."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from celery_durable.core.values import codec


def pack_arguments(args: Iterable[Any], kwargs: Mapping[str, Any], limit: int | None) -> str:
    return codec.encode({"args": list(args), "kwargs": kwargs}, what="arguments", limit=limit)


def payload_as_arguments(payload: str) -> str:
    """For a trigger, whose one argument is an event's payload, exactly as it was stored."""
    return f'{{"args":[{payload}],"kwargs":{{}},"triggered":true}}'


def unpack_arguments(text: str) -> tuple[list[Any], dict[str, Any]]:
    arguments = codec.decode(text)
    return arguments["args"], arguments["kwargs"]


def triggering_payload(text: str) -> str | None:
    before, after = payload_as_arguments("\0").split("\0")
    return text[len(before) : -len(after)] if text.endswith(after) else None
