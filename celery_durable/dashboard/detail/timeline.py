"""A page of steps, laid out against time."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from celery_durable.backends.db.sealed import Note
from celery_durable.backends.db.sql import Row
from celery_durable.backends.store import SqlStore
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import split
from celery_durable.core.maps import Tally
from celery_durable.core.states import UNSETTLED, Kind, Status, StepStatus
from celery_durable.dashboard import previews
from celery_durable.dashboard.detail.faults import Fault, fault
from celery_durable.errors import ExecutionCancelledError
from celery_durable.insight import maps


class Bar(NamedTuple):
    step: Row
    status: str
    #: In percent of the timeline.
    left: float
    right: float
    width: float
    lasted: int
    is_open: bool
    #: Whether `executions.retry` can start from it.
    is_own_key: bool
    event: str | None
    #: For a map, or a child of one that has not begun.
    note: str | None
    filter: previews.Value | None
    result: previews.Value | None
    fault: Fault | None


class Timeline(NamedTuple):
    bars: list[Bar]
    #: The start, middle and end of the axis, counted from the start of the execution.
    ticks: list[int]


def draw(
    store: SqlStore,
    execution: Row,
    steps: Sequence[Row],
    undone: Collection[str],
    cancelled: Collection[str],
    *,
    whole: bool,
) -> Timeline:
    """The axis covers the execution's life if these are its `whole` steps, else just theirs.

    `undone` has keys, and `cancelled` the ids of children.
    """
    present = execution.now if execution.ended_at is None else execution.ended_at

    def start_of(step: Row) -> int:
        """A step is first recorded when its first attempt has ended."""
        began = step.updated_at - (step.duration or 0)
        return int(max(min(step.created_at, began), execution.created_at))

    spans = [(start_of(s), present if s.status in UNSETTLED else s.updated_at) for s in steps]
    moments = [moment for span in spans for moment in span]
    if whole or not moments:
        moments += [execution.created_at, present]
    first, length = min(moments), max(max(moments) - min(moments), 1)

    def bar(step: Row, start: int, end: int) -> Bar:
        status: str = StepStatus.UNDONE if step.key in undone else step.status
        if status in UNSETTLED and execution.ended_at is not None:
            status = StepStatus.CLOSED
        error = fault(store, execution.id, step.key, step.error)
        was_cancelled = error is not None and error.type == ExecutionCancelledError.__name__
        if step.kind == Kind.CHILD and (was_cancelled or step.child_id in cancelled):
            status = Status.CANCELLED
        left, right = (round(100 * (at - first) / length, 2) for at in (start, max(start, end)))
        event = None if step.kind == Kind.CHILD else step.event
        return Bar(
            step=step,
            status=status,
            left=left,
            right=right,
            width=round(right - left, 2),
            lasted=end - start,
            is_open=status in UNSETTLED,
            is_own_key=not split(step.key)[1],
            event=event,
            note=_note(step, status),
            filter=previews.filter_preview(Filter(step.filter)) if event and step.filter else None,
            result=None
            if step.kind == Kind.MAP
            else previews.preview(store.values, "result", step.result),
            fault=error,
        )

    return Timeline(
        [bar(step, *span) for step, span in zip(steps, spans, strict=True)],
        [first - execution.created_at + length * half // 2 for half in range(3)],
    )


def _note(step: Row, status: str) -> str | None:
    if step.kind == Kind.MAP and step.result and not isinstance(step.result, Note):
        return f"children: {maps.summary(Tally.load(step.result), status)}"
    if maps.is_unbegun(step):
        return "waits for its turn" if status in UNSETTLED else "never started"
    return None
