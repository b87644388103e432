"""Reading JSON as people type it and as editors save it. What is ambiguous is refused."""

from __future__ import annotations

import json
import math
from typing import Any

import click

from celery_durable.cli.terminal import safe
from celery_durable.core.names import brief

#: Byte order marks, the end-of-file mark of Windows' `copy`, and white space.
_PADDING = "\ufeff\x1a \t\r\n"


def parse(raw: bytes, source: str) -> Any:
    try:
        text = raw.decode(json.detect_encoding(raw)).lstrip("\ufeff").rstrip(_PADDING)
    except UnicodeDecodeError as error:
        where = f"byte {error.start + 1} is not valid {error.encoding.upper()}"
        raise _refuse(source, f"is in an unknown encoding: {where}. Save it as UTF-8.") from None
    if not text:
        raise _refuse(source, "is empty. For an event with no payload, write null.")
    try:
        return json.loads(
            text, object_pairs_hook=_object, parse_float=_number, parse_constant=_number
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        near = brief(text[max(error.pos - 10, 0) : error.pos + 20])
        problem = f"is not JSON: {error.msg.removesuffix(' at')} at {place}, near {near}."
        raise _refuse(source, f"{problem} {_advice(text, error)}") from None
    except RecursionError:
        raise _refuse(source, "is nested too deeply. Flatten it.") from None
    except ValueError as error:
        raise _refuse(source, f"cannot be sent: {error}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"it has the field {brief(name)} twice. Remove one")
        fields[name] = value
    return fields


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{brief(text)} is not a finite number. Put it in double quotes")
    return number


def _advice(text: str, error: json.JSONDecodeError) -> str:
    if error.msg == "Extra data":
        return "Send one JSON value at a time."
    if '"' not in text and "'" not in text:
        return "Text needs double quotes; if your shell removes them, use --file."
    return 'Write it like {"order_id": 42, "approved": true}, with no comments or trailing commas.'


def _refuse(source: str, problem: str) -> click.UsageError:
    return click.UsageError(safe(f"{source} {problem}"))
