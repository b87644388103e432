"""`executions.follow`, for threads and for event loops.

A follower asks for its next page only once it has given out the last one. So a slow one holds up
nobody, and keeps no more than a page in memory.
"""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from typing import NamedTuple

from celery_durable.backends.output.pages import Head, Span, read_heads, read_items
from celery_durable.backends.store import SqlStore
from celery_durable.core import output
from celery_durable.core.durations import Duration, parse_duration
from celery_durable.core.keys import show_key
from celery_durable.core.names import brief
from celery_durable.core.output import Item, Output
from celery_durable.errors import (
    ExecutionNotFoundError,
    LimitExceededError,
    UsageError,
    WaitTimeoutError,
)
from celery_durable.runtime.client.waiting import await_for, wait_for
from celery_durable.runtime.runtime import Runtime

_CURSOR = re.compile(r"([0-9a-f]{12})-([1-9][0-9]{0,17})")


class _Place(NamedTuple):
    """Where a follower is. With no `after`, it is before the oldest item that is kept."""

    id: str
    #: Tells the execution from others, even those that have had its id.
    tag: str | None = None
    after: int | None = None


class _Page(NamedTuple):
    head: Head | None
    items: Sequence[Item] = ()


def follow(
    runtime: Runtime, execution_id: str, after: str | None, timeout: Duration | None
) -> Iterator[Output]:
    """Its arguments are checked now, and the store is asked from the first `next` on."""
    return _follow(_Follower(runtime, execution_id, after, timeout))


def follow_async(
    runtime: Runtime, execution_id: str, after: str | None, timeout: Duration | None
) -> AsyncIterator[Output]:
    return _follow_async(_Follower(runtime, execution_id, after, timeout))


def _follow(it: _Follower) -> Iterator[Output]:
    while not it.has_ended:
        yield from it.read(wait_for(it.runtime, _look, it.place, it.timeout, about=it.place.id))


async def _follow_async(it: _Follower) -> AsyncIterator[Output]:
    while not it.has_ended:
        page = await await_for(it.runtime, _look, it.place, it.timeout, about=it.place.id)
        for each in it.read(page):
            yield each


class _Follower:
    def __init__(
        self, runtime: Runtime, execution_id: str, after: str | None, timeout: Duration | None
    ) -> None:
        self.runtime = runtime
        self.place = _parse(execution_id, after)
        self.timeout = None if timeout is None else parse_duration(timeout, "timeout")
        self.has_ended = False
        self._has_begun = False

    def read(self, page: _Page | None) -> Iterator[Output]:
        if page is None:
            raise WaitTimeoutError(
                f"The execution {self.place.id!r} has emitted nothing new for {self.timeout:g} s. "
                "To wait on, follow it again with the last cursor as after=."
            )
        head, values = self._check(page.head), self.runtime.store.values
        tag, self._has_begun = _tag(head), True
        after = page.items[-1].number if page.items else self.place.after
        self.place = _Place(head.id, tag, after)
        self.has_ended = head.ended_at is not None and (after or 0) == head.emitted
        for item in page.items:
            value, step = values.load_to_show(item.value), item.step and show_key(item.step)
            yield Output(value, f"{tag}-{item.number}", step, item.attempt, item.epoch or 1)

    def _check(self, head: Head | None) -> Head:
        execution_id, tag, after = self.place
        is_another = head is not None and tag not in (None, _tag(head))
        if head is None or (is_another and self._has_begun):
            raise ExecutionNotFoundError(
                f"There is no execution {execution_id!r} in {self.runtime.store.shown_url}. Check "
                "the id; if it is right, the execution has been pruned, or its start is not "
                "committed yet.",
                execution_id=execution_id,
            )
        if is_another or (after or 0) > head.emitted:
            raise UsageError(
                f"The cursor is not one of the execution {execution_id!r}. It may be from an "
                "earlier one with that id. Follow from the start, with after=None."
            )
        if after is not None and after < head.dropped:
            raise LimitExceededError(
                f"{head.dropped - after:,} items after this cursor have been dropped: an execution "
                f"keeps its latest {output.MOST_ITEMS:,}, up to {output.MOST_SIZE // 2**20} MiB. "
                "With after=None, follow begins at the oldest that is kept.",
                limit=output.MOST_ITEMS,
            )
        return head


def _parse(execution_id: str, cursor: object) -> _Place:
    """Empty text is no cursor, as in a `Last-Event-ID` header."""
    if cursor is None or cursor == "":
        return _Place(execution_id)
    if not isinstance(cursor, str) or not (found := _CURSOR.fullmatch(cursor)):
        raise UsageError(f"after must be the cursor of an Output, or None, not {brief(cursor)}.")
    return _Place(execution_id, found[1], int(found[2]))


def _tag(head: Head) -> str:
    """Not from `seq` alone, which SQLite may give out again."""
    return _hash(head.id, head.seq, head.created_at)


@functools.lru_cache(maxsize=10_000)
def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _look(store: SqlStore, places: Collection[_Place]) -> dict[_Place, _Page]:
    heads = read_heads(store, (place.id for place in places))
    pages, spans = {}, {}
    for place in places:
        head = heads.get(place.id)
        if head is None or place.tag not in (None, _tag(head)):
            pages[place] = _Page(head)
            continue
        after = head.dropped if place.after is None else place.after
        if head.dropped <= after < head.emitted:
            spans[place] = Span(head.seq, after, head.emitted)
        elif after != head.emitted or head.ended_at is not None:
            pages[place] = _Page(head)
    found = read_items(store, set(spans.values())) if spans else {}
    ready = {place: found[span] for place, span in spans.items() if span in found}
    return pages | {place: _Page(heads[place.id], items) for place, items in ready.items()}
