"""What `executions.explain` returns, and the words that its parts share."""

from __future__ import annotations

from dataclasses import dataclass

from celery_durable.core.durations import to_datetime
from celery_durable.core.keys import show_key
from celery_durable.core.names import MAX_NAME, brief
from celery_durable.core.states import Status
from celery_durable.core.values.failures import describe_failure
from celery_durable.insight.times import span, utc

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


def failure(record: str | None) -> str:
    return reason(str(describe_failure(record))) if record else "no recorded error"


def moment(at: int, now: int) -> str:
    distance = f"in {span(at - now)}" if at > now else f"{span(now - at)} ago"
    return f"{utc(to_datetime(at))} ({distance})"
