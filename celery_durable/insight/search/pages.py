"""The executions that a `Search` picks: all of them in batches, or one page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from celery_durable.backends.db.sql import Query
from celery_durable.backends.reads.candidates import Criteria, meeting, walk_candidates
from celery_durable.backends.reads.executions import SUMMARY, get_execution
from celery_durable.backends.reads.stats import read_clock
from celery_durable.backends.store import SqlStore
from celery_durable.core import labels
from celery_durable.core.durations import Deadline, to_datetime
from celery_durable.core.names import brief, check_id
from celery_durable.errors import UsageError
from celery_durable.insight.search.causes import causes_of
from celery_durable.insight.search.filters import Search
from celery_durable.insight.search.texts import look_for
from celery_durable.insight.snapshots import Execution

_MOST_LISTED = 10_000
#: For one page, text is looked for in so many executions, or so many characters of arguments.
MOST_SEARCHED = 10_000
MOST_CHARACTERS = 32_000_000


def all_matches(
    store: SqlStore, search: Search, *, before: int | None = None, columns: Query = SUMMARY
) -> Iterator[Sequence[Any]]:
    """Batches of up to 1,000 rows, newest first. Even text is looked for all the way back.

    A batch may be empty. Each is read when it is asked for, below the `seq` of the last.
    """
    for rows in _apart_from_text(store, search, columns, before, 1000):
        yield [row for row, is_match, _ in _judged(store, search, rows) if is_match]


def matches_among(store: SqlStore, search: Search, rows: Sequence[Any]) -> set[int]:
    """The `seq` of each of these summaries that meets the filters."""
    seqs = meeting(store, _criteria(store, search), [row.seq for row in rows])
    rows = _with_cause(store, search, [row for row in rows if row.seq in seqs])
    return {row.seq for row, is_match, _ in _judged(store, search, rows) if is_match}


def seq_of(store: SqlStore, before: object) -> int | None:
    """From the `before` that users give, which is an id."""
    return None if before is None else int(get_execution(store, check_id(before), SUMMARY).seq)


class Found(NamedTuple):
    rows: list[Any]
    #: The row below which the next page begins. None if there is no more to look at.
    last: Any = None
    #: How many executions the text was looked for in, and the oldest of them.
    searched: int = 0
    oldest_searched: Any = None


def find(
    store: SqlStore,
    search: Search,
    limit: int,
    *,
    before: int | None = None,
    columns: Query = SUMMARY,
) -> Found:
    """One page. With text it may be short, or empty, and still have a `last`."""
    rows: list[Any] = []
    previous, searched, characters = None, 0, 0
    batches = _apart_from_text(store, search, columns, before, limit + 1)
    for row, is_match, size in (it for batch in batches for it in _judged(store, search, batch)):
        is_spent = searched >= MOST_SEARCHED or characters >= MOST_CHARACTERS
        if is_spent or (is_match and len(rows) == limit):
            return Found(rows, previous, searched, previous if searched else None)
        if is_match:
            rows.append(row)
        previous, searched, characters = row, searched + bool(search.text), characters + size
    return Found(rows, None, searched, previous if searched else None)


def _judged(
    store: SqlStore, search: Search, rows: Sequence[Any]
) -> Iterator[tuple[Any, bool, int]]:
    if search.text is None:
        return ((row, True, 0) for row in rows)
    return look_for(store, search.text, rows)


def _apart_from_text(
    store: SqlStore, search: Search, columns: Query, before: int | None, size: int
) -> Iterator[Sequence[Any]]:
    for rows in walk_candidates(store, _criteria(store, search), columns, before, size):
        yield _with_cause(store, search, rows)


def _with_cause(store: SqlStore, search: Search, rows: Sequence[Any]) -> Sequence[Any]:
    """Those that have the search's error and step."""
    if search.error is None and search.step is None:
        return rows
    causes = causes_of(store, rows)
    return [
        row
        for row in rows
        if (search.error is None or causes[row.seq].has_error(search.error))
        and (search.step is None or causes[row.seq].is_at(search.step))
    ]


def span_of(store: SqlStore, search: Search) -> tuple[int | None, int | None]:
    """Its `since` and `until`, as the store's clock would read them."""

    def time(when: Deadline | None) -> int | None:
        if when is None or when.after is None:
            at = None if when is None else when.at
            return None if at is None else at - at % store.dialect.tick
        return read_clock(store) - when.after

    return time(search.since), time(search.until)


def _criteria(store: SqlStore, search: Search) -> Criteria:
    def digests(name: str, values: Sequence[Any]) -> tuple[str, ...]:
        return tuple(labels.digest(name, labels.identity(it), store.values) for it in values)

    if search.text or search.error:  # Without the key it would seem that nothing matches.
        store.vault.check()
    step, (since, until) = search.step, span_of(store, search)
    return Criteria(
        status=search.status,
        task=search.task,
        labels=tuple(digests(name, values) for name, values in search.labels),
        label_value=digests(labels.ANY_NAME, search.label_value),
        since=since,
        until=until,
        has_error=search.error is not None,
        keys=() if step is None else (step, step.rpartition("#")[0] or step),
    )


class Page(list[Execution]):
    """What `executions.list` gives: a list that also says how to go on."""

    #: The `before` of the next page. None if there is no more to look at.
    next_before: str | None = None
    #: With `text=`: how many executions it was looked for in, and when the oldest of them started.
    searched: int = 0
    searched_back_to: datetime | None = None

    @classmethod
    def read(cls, store: SqlStore, search: Search, limit: int, before: object) -> Page:
        if type(limit) is not int or not 0 <= limit <= _MOST_LISTED:
            raise UsageError(
                f"limit must be a whole number up to {_MOST_LISTED:,}, not {brief(limit)}. Page "
                "through more with before=."
            )
        found = find(store, search, limit, before=seq_of(store, before))
        page = cls(Execution.from_page(store, found.rows))
        page.next_before, page.searched = found.last and found.last.id, found.searched
        if found.oldest_searched is not None:
            page.searched_back_to = to_datetime(found.oldest_searched.created_at)
        return page
