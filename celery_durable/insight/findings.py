"""What `executions.explain` returns, and how names and times are shown to people."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from celery_durable.core.durations import to_datetime
from celery_durable.core.keys import show_key
from celery_durable.core.names import MAX_NAME, brief
from celery_durable.core.states import Status

_LONGEST_REASON = 300


@dataclass(frozen=True)
class Finding:
    """One fact about an execution, and what to do about it."""

    kind: str
    message: str
    advice: str = ""
    key: str | None = None
    event_id: str | None = None

    def __str__(self) -> str:
        return f"{self.message} {self.advice}".rstrip()


@dataclass(frozen=True)
class Explanation:
    """Why an execution is where it is. `str()` gives all of it in sentences."""

    execution_id: str
    status: Status
    summary: str
    findings: list[Finding]

    def __str__(self) -> str:
        return "\n".join([self.summary, *(f"- {finding}" for finding in self.findings)])


def quoted(name: str) -> str:
    """A name or an id in full, so that it can be copied, with nothing that steers a terminal."""
    return brief(name, MAX_NAME + 2)


def quoted_key(key: str) -> str:
    return quoted(show_key(key))


def reason(text: str) -> str:
    return brief(text, _LONGEST_REASON)


def moment(at: int, now: int) -> str:
    distance = f"in {span(at - now)}" if at > now else f"{span(now - at)} ago"
    return f"{utc(to_datetime(at))} ({distance})"


_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def span(micros: float) -> str:
    """A length of time in its two largest units: `3d 4h`."""
    if micros < 1_000_000:
        return f"{int(micros) // 1000}ms" if micros >= 1000 else "0s"
    left = round(micros / 1e6)
    parts: list[str] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(filter(None, parts[:2]))


def utc(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"


def time_or_bytes_as_json(value: object) -> str | float | None:
    """None for a value of any other type."""
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return None
