"""Made-up values for the fields that a payload must have."""

from __future__ import annotations

import math
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

_DEEPEST = 8
_LONGEST = 100
_BLANKS: dict[type, Any] = {
    **{cls: cls() for cls in (str, int, float, bool, bytes, Decimal, timedelta, time)},
    UUID: UUID(int=0),
    date: date(2000, 1, 1),
    datetime: datetime(2000, 1, 1, tzinfo=timezone.utc),
}
_FORMATS = {
    **{f"uuid{n}": f"00000000-0000-{n or 4}000-8000-000000000000" for n in ("", 1, 3, 4, 5)},
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00",
    "duration": "PT0S",
    "email": "someone@example.com",
    "uri": "https://example.com/",
}


def blank_like(value: Any) -> Any:
    """The shape and types of another execution's value, with none of its content."""
    if isinstance(value, dict):
        return {key: blank_like(item) for key, item in value.items()}
    return [] if isinstance(value, list) else _BLANKS.get(type(value))


def example_of(schema: Mapping[str, Any]) -> Any:
    """For a JSON schema, with its optional fields too."""

    def example(node: Any, depth: int) -> Any:
        if not isinstance(node, dict) or depth > _DEEPEST:
            return None
        if "$ref" in node:
            return example(schema["$defs"][node["$ref"].rpartition("/")[2]], depth + 1)
        if "const" in node or "default" in node:
            return node.get("const", node.get("default"))
        if listed := node.get("examples") or node.get("enum"):
            return listed[0]
        if options := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
            first = example(options[0], depth)
            # A Decimal may be a number or text, and only text keeps all of its digits.
            is_decimal = [each.get("type") for each in options[:2]] == ["number", "string"]
            return str(first) if is_decimal else first
        if node.get("type") == "object":
            fields = node.get("properties", {})
            return {name: example(field, depth + 1) for name, field in fields.items()}
        if node.get("type") == "array":
            count = min(node.get("minItems", 0), _LONGEST)
            items = node.get("prefixItems") or [node.get("items")] * count
            return [example(item, depth + 1) for item in items]
        return _scalar(node)

    return example(schema, 0)


def _scalar(node: Mapping[str, Any]) -> Any:
    if node.get("type") == "string":
        return _FORMATS.get(node.get("format", ""), "x" * min(node.get("minLength", 0), _LONGEST))
    if node.get("type") not in ("integer", "number"):
        return False if node.get("type") == "boolean" else None
    low = node.get("minimum", node.get("exclusiveMinimum", -math.inf) + 1)
    high = node.get("maximum", node.get("exclusiveMaximum", math.inf) - 1)
    if low <= high:
        return min(max(0, low), high)
    return (node.get("exclusiveMinimum", low) + node.get("exclusiveMaximum", high)) / 2
