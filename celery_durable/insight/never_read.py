"""Events that were delivered to an execution, which ended without reading them.

An event that reached several waits of one execution counts as read if any of them read it. So does
one that an earlier try read, unless `from_step` has started the execution over. A replay that only
collects undos reads nothing.

There is no mark where the store cannot tell: `continue_as_new` dropped the event or never came back
to its handle; a mismatch or a death stopped the replay, and no later pass got as far; or a worker
of the first release ran the last pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from celery_durable.backends.reads.unread import holders_of, steps_with_events
from celery_durable.backends.store import SqlStore
from celery_durable.core.keys import derive, split
from celery_durable.core.states import ENDED, Kind, Status
from celery_durable.core.unread import Unread
from celery_durable.insight.findings import Finding, moment, quoted
from celery_durable.insight.wording import event_link, worded

_HANDLES_READ, _HANDLES_NAMED = 1000, 5
_TURNS_READ, _TURNS_NAMED = 50, 3


def never_read(
    store: SqlStore, executions: Iterable[Any], seqs: Collection[int]
) -> set[tuple[str, int]]:
    """Each execution's id with each of these events that it took, and read through no handle."""
    notes = {row.id: note for row in executions if (note := _trusted_note(row)).turns}
    holders = defaultdict(list)
    for step in holders_of(store, notes, seqs) if notes and seqs else ():
        holders[step.execution_id, step.event_seq].append(step)
    return {
        (owner, seq)
        for (owner, seq), steps in holders.items()
        # A taker whose step is forgotten, as by `continue_as_new`, may have read it.
        if len(steps) >= steps[0].takers and all(notes[owner].has(step.key) for step in steps)
    }


def _trusted_note(execution: Any) -> Unread:
    note = Unread.load(execution.unread if execution.status in ENDED else None)
    # A cancel needs no last pass. Any other end without one is the work of an earlier release,
    # whose workers read on and leave the note as it was.
    return note if note.is_final or execution.status == Status.CANCELLED else Unread({})


def never_read_findings(store: SqlStore, execution: Any, *, may_retry: bool) -> Iterator[Finding]:
    read = _trusted_note(execution).turns
    if not read:
        return
    found = steps_with_events(store, execution.id, list(read)[:_HANDLES_READ])
    handles = [each for each in found if each.kind == Kind.EVENT or each.filled > read[each.key]]
    handles = handles[:_HANDLES_NAMED]
    keys = [key for handle in handles for key in _unread_keys(handle, read[handle.key])]
    steps = steps_with_events(store, execution.id, keys) if keys else []
    unread = never_read(store, [execution], {step.event_seq for step in steps})
    steps = [step for step in steps if (execution.id, step.event_seq) in unread]
    for handle in handles:
        named = [step for step in steps if split(step.key)[0] == handle.key][:_TURNS_NAMED]
        for step in named:
            is_cut = len(named) == _TURNS_NAMED and step is named[-1]
            more = handle.filled - int(split(step.key)[1]) if is_cut else 0
            yield _finding(execution, handle, step, more, may_retry)


def _unread_keys(handle: Any, read: int) -> list[str]:
    if handle.kind == Kind.EVENT:
        return [handle.key]
    return [derive(handle.key, turn + 1) for turn in range(read, handle.filled)[:_TURNS_READ]]


def _finding(execution: Any, handle: Any, step: Any, more: int, may_retry: bool) -> Finding:
    what, call = ("wait", "wait()") if handle.kind == Kind.EVENT else ("stream", "next()")
    if execution.status == Status.COMPLETED:
        read = worded(f"call {call}", on_a_page="read it")
        advice = f"If it matters, send it to another execution, and have the task {read}."
    else:
        advice = "It is kept, so a retry can still read it." if may_retry else "It is kept."
    event = event_link(step.event_seq, step.event_id)
    return Finding(
        "never_read",
        f"The event {quoted(handle.event)} (id {event}) was delivered to the "
        f"{what} {quoted(handle.key)} at {moment(step.updated_at, execution.now)}, but was never "
        f"read.{f' The stream took {more:,} more after it.' if more else ''}",
        advice,
        handle.key,
        step.event_id,
    )
