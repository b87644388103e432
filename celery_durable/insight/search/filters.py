"""The filters that pick executions, read from Python's arguments or from what people type."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

from celery_durable.core.durations import Deadline, parse_deadline
from celery_durable.core.filters.conditions import token
from celery_durable.core.labels import scalars_in
from celery_durable.core.names import brief, check_name, did_you_mean
from celery_durable.core.states import Status
from celery_durable.errors import UsageError

_MOST_LABELS = 20
_MOST_ALTERNATIVES = 100
_TIMES = "2026-03-01 or 2026-03-01T09:30+01:00"
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Search:
    """An execution must meet every filter that is given."""

    status: Status | None = None
    task: str | None = None
    #: Each label's name, and the plain values of which it must have one.
    labels: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    #: The same, under any name.
    label_value: tuple[Any, ...] = ()
    #: Of its start. An `after` is counted back from now.
    since: Deadline | None = None
    until: Deadline | None = None
    error: str | None = None
    step: str | None = None
    text: str | None = None

    @property
    def is_empty(self) -> bool:
        return self == Search()

    @classmethod
    def of(
        cls,
        status: object = None,
        task: object = None,
        *,
        labels: object = None,
        since: object = None,
        until: object = None,
        error: object = None,
        step: object = None,
        text: object = None,
    ) -> Search:
        """From the arguments of `executions.list`."""
        if isinstance(error, type):
            error = f"{error.__module__}.{error.__qualname__}"
        return cls(
            status=None if status is None else _status(status),
            task=None if task is None else check_name(getattr(task, "name", task), "task"),
            labels=() if labels is None else _labels(labels),
            since=_time(since, "since"),
            until=_time(until, "until"),
            error=None if error is None else _trimmed(error, "error"),
            step=None if step is None else check_name(step, "step"),
            text=None if text is None else _trimmed(text, "text"),
        )

    @classmethod
    def typed(
        cls, *, labels: Iterable[str] = (), label_value: str | None = None, **others: str | None
    ) -> Search:
        """From a command line or a form, where each label is `name=value`."""
        pairs = [_typed_label(each) for each in labels]
        _check_count(pairs)
        trimmed = {name: text and text.strip() for name, text in others.items()}
        value = () if label_value is None else _readings(label_value)
        return replace(cls.of(**trimmed), labels=tuple(pairs), label_value=value)


def _status(value: object) -> Status:
    word = str(value).strip().lower().replace("canceled", "cancelled")
    try:
        return Status(word)
    except ValueError:
        raise UsageError(
            f"There is no status {brief(value)}.{did_you_mean(word, map(str, Status))} The "
            f"statuses are {', '.join(Status)}."
        ) from None


def _trimmed(value: object, what: str) -> str:
    return check_name(value.strip() if isinstance(value, str) else value, what)


def _time(value: object, what: str) -> Deadline | None:
    if isinstance(value, str) and _DATE.match(text := value.strip().upper()):
        moment = _as_datetime(text)
        if moment is None:
            raise UsageError(
                f"The {what} {brief(value)} is not a time. Write like {_TIMES}, or give a "
                "duration ago, such as '2h'."
            )
        value = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    elif isinstance(value, str):
        try:
            return parse_deadline(re.sub(r"(?i)\s+ago\s*$", "", value), what)
        except UsageError as error:
            raise UsageError(f"{error} Or give a time, like {_TIMES}.") from None
    return None if value is None else parse_deadline(value, what)


def _as_datetime(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(re.sub(r"\s*(Z|UTC)$", "+00:00", text))
    except ValueError:
        return None


def _labels(given: object) -> tuple[tuple[str, tuple[Any, ...]], ...]:
    if not isinstance(given, Mapping):
        raise UsageError(
            f'labels must be a dict, as in labels={{"order_id": 1017}}, not {brief(given)}.'
        )
    _check_count(given)
    return tuple((_trimmed(name, "label"), _alternatives(name, given[name])) for name in given)


def _check_count(labels: Any) -> None:
    if len(labels) > _MOST_LABELS:
        raise UsageError(f"A search takes up to {_MOST_LABELS} labels. Leave some out.")


def _alternatives(name: object, value: object) -> tuple[Any, ...]:
    if values := scalars_in(value, _MOST_ALTERNATIVES):
        return tuple(values)
    raise UsageError(
        f"The label {brief(name)} cannot be {brief(value)}. Give text, a number or a UUID, or a "
        f"list of 1 to {_MOST_ALTERNATIVES} of those, of which any may match."
    )


def _typed_label(text: str) -> tuple[str, tuple[Any, ...]]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise UsageError(f"The label {brief(text)} must be NAME=VALUE, as in order_id=1017.")
    return _trimmed(name, "label"), _readings(value)


def _readings(typed: str) -> tuple[Any, ...]:
    """Typed text has no type, so it stands for each value that is written like it."""
    text = typed.strip()
    readings: list[Any] = [typed, text]
    with suppress(ValueError, ArithmeticError, RecursionError):
        word = text.lower().replace("none", "null")
        readings.append(json.loads(text if text.startswith('"') else word, parse_float=Decimal))
    if _DATE.match(text) and (moment := _as_datetime(text)):
        readings.append(moment.date() if _DATE.fullmatch(text) else moment)
    by_token = {token(each): each for each in readings}
    return tuple(each for known, each in by_token.items() if known is not None)
