"""Payloads in a form. Decimals, dates and the like go as text, and get their type back."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from celery_durable.core.names import brief
from celery_durable.errors import UsageError
from celery_durable.insight.findings import time_or_bytes_as_json

_READERS: dict[type, Callable[[str], Any]] = {
    Decimal: Decimal,
    UUID: UUID,
    datetime: lambda text: datetime.fromisoformat(text.replace("Z", "+00:00")),
    date: date.fromisoformat,
    time: time.fromisoformat,
    timedelta: lambda text: timedelta(seconds=float(text)),
    bytes: lambda text: base64.b64decode(text, validate=True),
}


def untyped(value: Any) -> Any:
    """A plain value in JSON's own types."""
    if isinstance(value, dict):
        return {str(untyped(key)): untyped(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(untyped, value))
    if (simple := time_or_bytes_as_json(value)) is not None:
        return simple
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


def written(value: Any) -> str:
    text = json.dumps(untyped(value), ensure_ascii=False, indent=2)
    # A page cannot carry every character, but it can carry its escape.
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def parsed(text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The payload is not JSON: {error}.") from None


def typed_like(given: Any, model: Any) -> Any:
    """Each part of parsed JSON, with the type that a plain value has in the same place."""
    if json.dumps(given) == json.dumps(untyped(model)):
        return model
    if isinstance(given, dict) and isinstance(model, dict):
        keys = {str(untyped(key)): key for key in model}
        return {
            keys.get(key, key): typed_like(item, model[keys[key]]) if key in keys else item
            for key, item in given.items()
        }
    if isinstance(given, list) and isinstance(model, list) and model:
        return [typed_like(item, model[min(n, len(model) - 1)]) for n, item in enumerate(given)]
    if type(given) not in (str, int, float):
        return given
    try:
        return _READERS[type(model)](str(given).strip()) if type(model) in _READERS else given
    except (ValueError, ArithmeticError):
        raise UsageError(
            f"{brief(given)} is not a {type(model).__name__}. Write it like "
            f"{brief(untyped(model))}."
        ) from None
