"""What `--json` prints. Scripts depend on these fields: add to them, but never rename one."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import click

from celery_durable.cli.terminal import cut
from celery_durable.core.durations import to_datetime
from celery_durable.core.values.boundary import ErrorInfo, as_plain
from celery_durable.insight.events import EventInfo
from celery_durable.insight.findings import Explanation, time_or_bytes_as_json
from celery_durable.insight.limits import Party, Usage
from celery_durable.insight.search.causes import Cause
from celery_durable.insight.snapshots import Execution

_STEP = "key kind status result error attempts created_at updated_at deadline"
_STEP += " event event_id child_id duration"
_WAIT = "key event filter deadline parked child_id"


def print_json(document: object) -> None:
    """As ASCII, which is safe in any terminal."""
    click.echo(json.dumps(_as_json(document), indent=2))


def preview(value: object) -> str:
    return cut(one_line(value, as_ascii=False))


def one_line(value: object, *, as_ascii: bool = True) -> str:
    return json.dumps(_as_json(value), ensure_ascii=as_ascii)


def assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={preview(value)}" for name, value in values.items())


def summary(execution: Execution) -> dict[str, Any]:
    return _pick(execution, "id task status retries parent_id created_at ended_at")


def listed(execution: Execution, cause: Cause) -> dict[str, Any]:
    return {
        **summary(execution),
        "labels": execution.labels,
        "error_type": cause.error,
        "step": cause.step,
    }


def whole(execution: Execution, children: Iterable[Execution]) -> dict[str, Any]:
    return {
        **summary(execution),
        **_pick(execution, "started_as args kwargs result error progress"),
        "steps": [_pick(step, _STEP) for step in execution.steps],
        "waiting_for": [_pick(wait, _WAIT) for wait in execution.waiting_for],
        "children": [summary(child) for child in children],
        "limits": [
            {**_pick(gate, "name value"), "key": stake.shown_key, "held": not stake.is_waiting}
            for stake in execution._stakes
            for gate in stake.gates
        ],
        "labels": execution.labels,
    }


def explanation(found: Explanation) -> dict[str, Any]:
    return {
        **_pick(found, "execution_id status summary"),
        "findings": [_pick(each, "kind message advice key event_id") for each in found.findings],
    }


def event(info: EventInfo) -> dict[str, Any]:
    return {
        **_pick(info, "seq event_id name to sent_at status error payload"),
        "payload_omitted": info.payload_size is not None,
        "matched": info.matched,
        "matches": [
            {
                "execution_id": owner,
                "key": key,
                "never_read": (owner, key) in info.never_read,
                "pruned": (owner, key) in info.pruned,
            }
            for owner, key in info.matches
        ],
        "to_pruned": info.to_pruned,
    }


def usage(found: Usage) -> dict[str, Any]:
    gate = found.gate
    return {
        **_pick(gate, "name value concurrency"),
        "rate": found.rate,
        "rate_used": found.rate and found.used,
        "room_at": gate.room_at and to_datetime(gate.room_at),
        "held": gate.holders,
        "waiting": gate.waiters,
        "holders": [_party(party) for party in found.holders],
        "line": [_party(party) for party in found.line],
    }


def _party(party: Party) -> dict[str, Any]:
    asked_at = to_datetime(party.since)
    return {
        **_pick(party, "execution_id key status"),
        "woken": party.is_woken,
        "asked_at": asked_at,
    }


def _pick(source: object, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {_key(key): _as_json(item) for key, item in value.items()}
    if type(value) is tuple or isinstance(value, (list, set, frozenset)):
        return [_as_json(item) for item in value]
    if isinstance(value, ErrorInfo):
        return _pick(value, "type message traceback")
    return _scalar(value)


def _scalar(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if (written := time_or_bytes_as_json(value)) is not None:
        return written
    plain = as_plain(value)
    return str(plain) if type(plain) is type(value) else _as_json(plain)


def _key(key: object) -> str:
    plain = _as_json(key)
    return plain if isinstance(plain, str) else json.dumps(plain)
