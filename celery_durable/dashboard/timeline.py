"""A page of steps, laid out against time."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from celery_durable.backends.db.sql import Row
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.keys import split
from celery_durable.core.maps import Tally
from celery_durable.core.states import UNSETTLED, Kind, StepStatus
from celery_durable.core.values.boundary import ErrorInfo, Values
from celery_durable.dashboard import previews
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
    failure: ErrorInfo | None
    error: previews.Value | None


class Timeline(NamedTuple):
    bars: list[Bar]
    #: The start, middle and end of the axis, counted from the start of the execution.
    ticks: list[int]


def draw(
    values: Values, execution: Row, steps: Sequence[Row], undone: Collection[str], *, whole: bool
) -> Timeline:
    """The axis covers the execution's life if these are its `whole` steps, else just theirs."""
    present = execution.now if execution.ended_at is None else execution.ended_at
    spans = [(s.created_at, present if s.status in UNSETTLED else s.updated_at) for s in steps]
    moments = [moment for span in spans for moment in span]
    if whole or not moments:
        moments += [execution.created_at, present]
    first, length = min(moments), max(max(moments) - min(moments), 1)

    def bar(step: Row, start: int, end: int) -> Bar:
        status = StepStatus.UNDONE if step.key in undone else step.status
        if status in UNSETTLED and execution.ended_at is not None:
            status = StepStatus.CLOSED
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
            else previews.preview(values, "result", step.result),
            failure=previews.failure(values, step.error),
            error=previews.preview(values, "error", step.error),
        )

    return Timeline(
        [bar(step, *span) for step, span in zip(steps, spans, strict=True)],
        [first - execution.created_at + length * half // 2 for half in range(3)],
    )


def _note(step: Row, status: str) -> str | None:
    if step.kind == Kind.MAP and step.result:
        return f"children: {maps.summary(Tally.load(step.result), status)}"
    if maps.is_unbegun(step):
        return "waits for its turn" if status in UNSETTLED else "never started"
    return None
