"""Executions as people read them."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from celery_durable.backends.store import SqlStore
from celery_durable.core import codec
from celery_durable.core.durations import to_datetime
from celery_durable.core.failures import ErrorInfo, describe_failure
from celery_durable.core.filters import Filter
from celery_durable.core.states import ENDED, Status, StepStatus

_OPEN = (StepStatus.WAITING, StepStatus.SLEEPING)


@dataclass(frozen=True)
class Step:
    """What is recorded under one key. An event wait's result is the payload."""

    key: str
    kind: str
    status: StepStatus
    result: Any
    error: ErrorInfo | None
    attempts: int
    created_at: datetime
    updated_at: datetime
    deadline: datetime | None
    event: str | None
    event_id: str | None


@dataclass(frozen=True)
class Wait:
    """A wait or a sleep that is not settled."""

    key: str
    event: str | None
    filter: dict[str, Any] | None
    deadline: datetime | None
    #: Whether the execution is parked on it. If not, its event is kept for later.
    parked: bool


@dataclass(frozen=True)
class Execution:
    """A snapshot. One from `executions.list` reads its values and steps when first asked."""

    id: str
    task: str
    status: Status
    retries: int
    created_at: datetime
    ended_at: datetime | None
    _store: SqlStore = field(repr=False, compare=False)

    @classmethod
    def from_summary(cls, store: SqlStore, row: Any) -> Execution:
        created, ended = to_datetime(row.created_at), _time(row.ended_at)
        return cls(row.id, row.task, Status(row.status), row.retries, created, ended, store)

    @classmethod
    def load(cls, store: SqlStore, execution_id: str) -> Execution:
        row = store.execution(execution_id)
        execution = cls.from_summary(store, row)
        vars(execution).update(_row=row, _step_rows=store.steps_of(execution_id))
        return execution

    @cached_property
    def _row(self) -> Any:
        return self._store.execution(self.id)

    @cached_property
    def _step_rows(self) -> Any:
        return self._store.steps_of(self.id)

    @property
    def args(self) -> list[Any]:
        return list(codec.decode(self._row.arguments)["args"])

    @property
    def kwargs(self) -> dict[str, Any]:
        return dict(codec.decode(self._row.arguments)["kwargs"])

    @property
    def result(self) -> Any:
        return _value(self._row.result)

    @property
    def error(self) -> ErrorInfo | None:
        return _error(self._row.error) if self._row.ending else None

    @property
    def progress(self) -> Any:
        return _value(self._row.progress)

    @cached_property
    def steps(self) -> list[Step]:
        ended = self.status in ENDED
        return [
            Step(
                key=row.key,
                kind=row.kind,
                status=StepStatus.CLOSED
                if ended and row.status in _OPEN
                else StepStatus(row.status),
                result=_value(row.result),
                error=_error(row.error),
                attempts=row.attempts,
                created_at=to_datetime(row.created_at),
                updated_at=to_datetime(row.updated_at),
                deadline=_time(row.deadline),
                event=row.event,
                event_id=row.event_id,
            )
            for row in self._step_rows
        ]

    @property
    def waiting_for(self) -> list[Wait]:
        return [
            Wait(
                key=row.key,
                event=row.event,
                filter=Filter.load(row.filter).spec if row.filter else None,
                deadline=_time(row.deadline),
                parked=row.key == self._row.awaiting,
            )
            for row in self._step_rows
            if row.status in _OPEN and self.status not in ENDED
        ]


def _time(micros: int | None) -> datetime | None:
    return None if micros is None else to_datetime(micros)


def _value(text: str | None) -> Any:
    return None if text is None else codec.decode(text)


def _error(text: str | None) -> ErrorInfo | None:
    return None if text is None else describe_failure(text)
