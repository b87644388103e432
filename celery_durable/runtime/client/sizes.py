"""`durable_max_value_bytes`, for what is stored beside the values: options and reasons."""

from __future__ import annotations

import json
from typing import Any

from celery_durable.core.names import brief
from celery_durable.core.values.boundary import Values
from celery_durable.errors import LimitExceededError

#: Celery and this library write texts of their own here, such as reprs of the arguments. A low
#: limit must not refuse those.
_ALWAYS_ALLOWED = 4096
_AS_GIVEN = {"callbacks": "link", "errbacks": "link_error"}


def check_options(route: str, canvas: str, values: Values, *, stored: str = "{}") -> None:
    """Refuse an option that is too large, unless it is the same in the route that is `stored`."""
    if len(route) + len(canvas) <= _limit(values):
        return
    before = _options(stored, "{}")
    for name, value in _options(route, canvas).items():
        if value != before.get(name) and _size(value) > _limit(values):
            what = f"option {_AS_GIVEN.get(name, name)}"
            if name in ("headers", "stamps"):
                largest = max((_size(each), key) for key, each in value.items())[1]
                what += f", whose largest entry is {brief(largest)},"
            raise _too_large(what, values)


def check_reason(reason: object, values: Values) -> None:
    if _size(str(reason)) > _limit(values):
        raise _too_large("reason", values)


def _options(route: str, canvas: str) -> dict[str, Any]:
    parts = json.loads(route)
    found = {**parts.get("request", {}), "headers": parts.get("headers")}
    return {**found, **parts.get("options", {}), **json.loads(canvas)}


def _limit(values: Values) -> int:
    return max(values.policy.max_value_bytes, _ALWAYS_ALLOWED)


def _size(value: object) -> int:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode(errors="backslashreplace"))


def _too_large(what: str, values: Values) -> LimitExceededError:
    limit = values.policy.max_value_bytes
    return LimitExceededError(
        f"The {what} is larger than {limit:,} bytes as JSON. Keep large data elsewhere and pass a "
        "reference to it, or raise durable_max_value_bytes.",
        limit=limit,
    )
