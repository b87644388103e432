"""Executions as the rows of a list. The number of queries does not grow with that of the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from celery_durable.backends.reads.glimpses import step_starts, value_starts
from celery_durable.backends.reads.labels import read_labels
from celery_durable.backends.reads.limits import other_branches
from celery_durable.backends.store import SqlStore
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.states import PARKED, Kind, Status
from celery_durable.dashboard.lists import starts
from celery_durable.dashboard.lists.groups import latest_error
from celery_durable.errors import DurableError
from celery_durable.insight.search.causes import causes_of

_MOST_LABELS = 4
_LABEL_LENGTH = 48
#: In seconds: the shortest pause between refreshes, and how near a timer must be to cause one.
_SOON, _NEAR = 3, 120
_AWAITED = {
    Kind.CHILD: "a child",
    Kind.MAP: "its children",
    Kind.ANY: "any of its waits",
    Kind.ALL: "all of its waits",
}


class Label(NamedTuple):
    name: str
    value: Any

    @property
    def typed(self) -> str:
        """As the filter takes it."""
        return f"{self.name}={self.value}"

    @property
    def shown(self) -> str:
        return starts.one_line(self.typed, _LABEL_LENGTH)


class Line(NamedTuple):
    row: Any
    task: str
    arguments: str
    labels: list[Label]
    more_labels: int
    #: The key that it failed or is parked at, and the number of its other parked branches.
    step: str | None
    branches: int
    #: What it waits for: an event that meets a filter, or something else.
    event: str | None
    filter: str | None
    awaited: str | None
    #: The type and the message.
    error: tuple[str, str] | None

    @property
    def reason(self) -> str:
        """Of a cancel, without the start of the message, which only repeats the id."""
        return self.error[1].partition(" was cancelled: ")[2] if self.error else ""


class Section(NamedTuple):
    lines: list[Line]
    title: str | None = None
    #: The address of more such lines.
    more: str | None = None


def lines_of(store: SqlStore, rows: Sequence[Any]) -> list[Line]:
    if not rows:
        return []
    values, seqs, causes = store.values, [row.seq for row in rows], causes_of(store, rows)
    own, labels = value_starts(store, seqs), read_labels(store, seqs)
    parked = {row.id: causes[row.seq].step for row in rows if row.status in PARKED}
    steps = step_starts(store, {each: key for each, key in parked.items() if key})
    branches = Counter(wait.execution_id for wait in other_branches(store, list(parked)))

    def line(row: Any) -> Line:
        start, step = own[row.seq], steps.get(row.id)
        error = start.error if row.ending else None
        if row.status == Status.RETRYING:
            error = latest_error(step, start)
        awaited = _AWAITED.get(step.kind) if step and row.status == Status.WAITING else None
        event = step.event if step and not awaited else None
        if row.limited and not (awaited or event or row.run_at or row.ended_at):
            awaited = "a limit"
        its = [(name, each) for name, many in labels.get(row.seq, {}).items() for each in many]
        shown = [Label(*each) for each in its[:_MOST_LABELS]]
        whole = [label for label in shown if label.shown == label.typed]
        return Line(
            row=row,
            task=row.plain_task or row.task,
            arguments=starts.arguments_line(
                values, start.arguments, is_wrapped=row.plain_task, but=whole
            ),
            labels=shown,
            more_labels=len(its[_MOST_LABELS:]),
            step=causes[row.seq].step,
            branches=branches[row.id],
            event=event,
            filter=_filter(step.filter) if step and event and step.filter else None,
            awaited=awaited,
            error=starts.error_parts(values, error) if error else None,
        )

    return [line(row) for row in rows if row.seq in own]  # The others were pruned meanwhile.


def _filter(start: str) -> str | None:
    try:
        spec = Filter(start).spec
    except (DurableError, ValueError):
        return "a filter that its page shows"
    return starts.one_line(starts.as_text(spec)) if spec else None


def next_change(rows: Iterable[Any], at_latest: int | None = None) -> int | None:
    """In how many seconds one of them is expected to move, if any is about to."""
    waits = [
        0 if row.status == Status.RUNNING else (row.run_at - row.now) // 1_000_000 + 1
        for row in rows
        if row.run_at is not None and row.ended_at is None
    ]
    waits += [] if at_latest is None else [at_latest]
    return max(_SOON, min(waits)) if waits and min(waits) <= _NEAR else None
