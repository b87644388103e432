"""Executions as people read them."""

# Annotations are not postponed here, since pydantic 2.4 would look them up in the wrong module.

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.reads.labels import read_labels
from celery_durable.backends.reads.steps import steps_of, with_values
from celery_durable.backends.store import SqlStore
from celery_durable.core.durations import to_datetime
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import derive, show_key, split, undo_key
from celery_durable.core.names import stored_under
from celery_durable.core.states import ENDED, Kind, Status, StepStatus
from celery_durable.core.values.boundary import ErrorInfo
from celery_durable.insight.branches import is_awaited
from celery_durable.insight.limits import Stake, own_stakes
from celery_durable.insight.maps import is_unbegun
from celery_durable.insight.merges import with_items

_OPEN = (StepStatus.WAITING, StepStatus.SLEEPING)


@stored_under("celery_durable.runtime.views")
@dataclass(frozen=True)
class Step:
    """What is recorded under one key. An event wait's result is the payload.

    Some keys are derived: `KEY#undo` is a step's undo, and `KEY#cancel` a child's `cancel`.
    `KEY#1`, `KEY#2` and so on are a stream's events and timeouts. `KEY#0`, `KEY#1` and so on,
    padded with zeros, are a map's children, which have no `child_id` until they begin.

    A map's `result` counts its children, and a reply's names the event. The status is `closed` if
    the handle was closed, or the execution ended while it was open.
    """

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
    child_id: str | None
    #: How long the function ran at its last attempt. None for a wait.
    duration: timedelta | None = None


@stored_under("celery_durable.runtime.views")
@dataclass(frozen=True)
class Wait:
    """A wait or a sleep that is not settled, or a place in line for a limit.

    In line, an undo has the key `KEY#undo`, and a task's own limit has `#task`.
    """

    key: str
    event: str | None
    filter: dict[str, Any] | None
    deadline: datetime | None
    #: Whether the execution is parked on it. If not, its event is kept for later.
    parked: bool
    child_id: str | None


def labels_of(store: SqlStore, rows: Sequence[Any]) -> dict[int, dict[str, Any]]:
    """By `seq`, for those that have any. A label with several values has a list of them."""
    return {
        seq: {name: values[0] if len(values) == 1 else values for name, values in labels.items()}
        for seq, labels in read_labels(store, [row.seq for row in rows]).items()
    }


@dataclass
class _PageLabels:
    """Read for a whole page, when they are first asked of one execution."""

    store: SqlStore
    rows: Sequence[Any]

    @cached_property
    def by_id(self) -> dict[str, dict[str, Any]]:
        by_seq = labels_of(self.store, self.rows)
        return {row.id: by_seq.get(row.seq, {}) for row in self.rows}


class _ReadWhenAsked:
    """Gives an `Execution` the fields that it was made without. None of this is serialised."""

    id: str
    status: Status
    _store: SqlStore

    @cached_property
    def _row(self) -> Any:
        return get_execution(self._store, self.id)

    @cached_property
    def _step_rows(self) -> Any:
        return steps_of(self._store, self.id)

    @cached_property
    def _stakes(self) -> list[Stake]:
        return own_stakes(self._store, self._row)

    @cached_property
    def _labels(self) -> _PageLabels:
        return _PageLabels(self._store, [self._row])

    @cached_property
    def labels(self) -> dict[str, Any]:
        return dict(self._labels.by_id[self.id])

    @cached_property
    def args(self) -> list[Any]:
        return self._arguments()[0]

    @cached_property
    def kwargs(self) -> dict[str, Any]:
        return self._arguments()[1]

    @cached_property
    def _stored_arguments(self) -> str:
        return with_items(self._store, self._row)

    def _arguments(self) -> tuple[list[Any], dict[str, Any]]:
        args, kwargs = self._store.values.arguments_to_show(self._stored_arguments)
        # A plain task's wrapper is given the task's name, and then its arguments.
        is_wrapped = self._row.plain_task is not None and len(args) == 3
        return (list(args[1]), args[2]) if is_wrapped else (args, kwargs)

    @cached_property
    def result(self) -> Any:
        return self._store.values.load_to_show(self._row.result)

    @cached_property
    def error(self) -> ErrorInfo | None:
        return self._error(self._row.error) if self._row.ending else None

    @cached_property
    def progress(self) -> Any:
        return self._store.values.load_to_show(self._row.progress)

    @cached_property
    def steps(self) -> list[Step]:
        return list(self._each_step())

    def _each_step(self) -> Iterator[Step]:
        """For a reader that does not keep them, and so needs little memory."""
        return (
            Step(
                key=show_key(row.key),
                kind=row.kind,
                status=self._status_of(row),
                result=self._store.values.load_to_show(row.result),
                error=self._error(row.error) or self._undo_error(row),
                attempts=row.attempts,
                created_at=to_datetime(row.created_at),
                updated_at=to_datetime(row.updated_at),
                deadline=_time(row.deadline),
                event=self._event_of(row),
                event_id=row.event_id,
                child_id=row.child_id,
                duration=None if row.duration is None else timedelta(microseconds=row.duration),
            )
            for row in with_values(self._store, self.id, self._by_key.values())
        )

    @cached_property
    def waiting_for(self) -> list[Wait]:
        waits = [
            row for row in self._by_key.values() if row.kind != Kind.TURN and not is_unbegun(row)
        ]
        recorded = [
            Wait(
                key=show_key(row.key),
                event=self._event_of(row),
                filter=Filter(row.filter).spec if self._event_of(row) else None,
                deadline=_time(self._by_key.get(derive(row.key, row.filled + 1), row).deadline),
                parked=is_awaited(row, self._row.awaiting, self._by_key),
                child_id=row.child_id,
            )
            for row in waits
            if row.status in _OPEN and self.status not in ENDED
        ]
        # Of those in line for a limit, only a first `acquire` has an open record.
        keys = {wait.key for wait in recorded}
        return recorded + [
            Wait(stake.shown_key, None, None, None, stake.parks(self._row), None)
            for stake in self._stakes
            if stake.is_waiting and stake.shown_key not in keys
        ]

    @cached_property
    def _by_key(self) -> dict[str, Any]:
        def order(row: Any) -> tuple[int, str, int]:
            key, part = split(row.key)
            return row.position, key, int(part) if row.kind == Kind.TURN else 0

        return {row.key: row for row in sorted(self._step_rows, key=order)}

    def _status_of(self, row: Any) -> StepStatus:
        undo = self._by_key.get(undo_key(row.key))
        if undo is not None and undo.status == StepStatus.COMPLETED:
            return StepStatus.UNDONE
        # Stored as open, so that `executions.retry` can take it up again.
        left_open = self.status in ENDED and row.status in _OPEN
        return StepStatus.CLOSED if left_open else StepStatus(row.status)

    def _error(self, text: str | None) -> ErrorInfo | None:
        return None if text is None else self._store.values.describe_failure(text)

    def _undo_error(self, row: Any) -> ErrorInfo | None:
        undo = self._by_key.get(undo_key(row.key))
        whole = undo and next(with_values(self._store, self.id, [undo]), None)
        return self._error(whole.error) if whole else None

    def _event_of(self, row: Any) -> str | None:
        head = self._by_key.get(split(row.key)[0], row) if row.kind == Kind.TURN else row
        return None if row.kind == Kind.CHILD else head.event


@dataclass(frozen=True)
class Execution(_ReadWhenAsked):
    """A snapshot. One from `executions.list` reads its values and steps when first asked.

    So does one from `executions.get` for its labels, and for its steps' values if they are large.
    `dataclasses.asdict`, pydantic and FastAPI give all of its fields.
    """

    id: str
    task: str
    status: Status
    retries: int
    parent_id: str | None
    created_at: datetime
    ended_at: datetime | None
    #: The task that it was started as, if that has replaced itself.
    started_as: str | None
    # Printing or comparing an execution leaves the rest out, and so never asks the store.
    labels: dict[str, Any] = field(repr=False, compare=False)
    args: list[Any] = field(repr=False, compare=False)
    kwargs: dict[str, Any] = field(repr=False, compare=False)
    result: Any = field(repr=False, compare=False)
    error: ErrorInfo | None = field(repr=False, compare=False)
    progress: Any = field(repr=False, compare=False)
    #: In the order in which they were reached.
    steps: list[Step] = field(repr=False, compare=False)
    waiting_for: list[Wait] = field(repr=False, compare=False)

    @classmethod
    def from_summary(cls, store: SqlStore, row: Any) -> "Execution":
        execution = cls.__new__(cls)
        vars(execution).update(
            id=row.id,
            task=row.plain_task or row.task,
            status=Status(row.status),
            retries=row.retries,
            parent_id=row.parent_id,
            created_at=to_datetime(row.created_at),
            ended_at=_time(row.ended_at),
            started_as=row.started_as,
            _store=store,
        )
        return execution

    @classmethod
    def from_page(cls, store: SqlStore, rows: Sequence[Any]) -> "list[Execution]":
        page, labels = [cls.from_summary(store, row) for row in rows], _PageLabels(store, rows)
        for execution in page:
            vars(execution).update(_labels=labels)
        return page

    @classmethod
    def load(cls, store: SqlStore, execution_id: str) -> "Execution":
        row = get_execution(store, execution_id)
        execution = cls.from_summary(store, row)
        vars(execution).update(_row=row, _step_rows=steps_of(store, execution_id))
        vars(execution).update(_stakes=own_stakes(store, row))
        return execution

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Callable[[Any], Any]) -> Any:
        """FastAPI validates what a `def` route returns in a thread, but serialises on its loop."""
        read = {"type": "no-info", "function": read_whole}
        return {"type": "function-after", "function": read, "schema": handler(source)}


def read_whole(execution: Execution) -> Execution:
    """So that no attribute of it has to ask the store."""
    for each in fields(execution):
        getattr(execution, each.name)
    return execution


def _time(micros: int | None) -> datetime | None:
    return None if micros is None else to_datetime(micros)
