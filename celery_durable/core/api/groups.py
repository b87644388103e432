"""Waiting for any, or all, of several handles."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from celery_durable.core.api.children import Child
from celery_durable.core.api.handles import Awaitable, Stream, Subscription, timed_out
from celery_durable.core.api.waits import Timeout, park_on, parse_timeout, poll
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import child_key
from celery_durable.core.names import brief
from celery_durable.core.records import Group, Record
from celery_durable.core.states import UNSETTLED, Kind, StepStatus
from celery_durable.errors import UsageError

H = TypeVar("H", bound=Awaitable)


def wait_any(current: Pass, key: str, handles: Iterable[H], timeout: Timeout) -> H:
    members = _check(current, handles)
    if not members:
        raise UsageError("wait_any needs at least one handle. To wait for time, use ctx.sleep.")
    winner = _named(current, key, members, _gather(current, key, Kind.ANY, members, timeout))
    if not current.replaying:
        winner._note_taken(winner._next_record())
    if isinstance(winner, Subscription):  # Counted as read, so `continue_as_new` will not keep it.
        winner._consume()
    elif isinstance(winner, Child):
        winner._blamed.append(child_key(key))
    return winner


def wait_all(current: Pass, key: str, handles: Iterable[Awaitable], timeout: Timeout) -> list[Any]:
    members = _check(current, handles)
    streams = [member for member in members if isinstance(member, Stream)]
    if len(set(streams)) < len(streams):
        raise UsageError("wait_all got one stream twice. For several events, call next in a loop.")
    if (failed := _gather(current, key, Kind.ALL, members, timeout)) is not None:
        first = _named(current, key, members, failed)
        if isinstance(first, Child):  # One retry clears them all, as it does for parallel steps.
            others = (each for each in members if isinstance(each, Child))
            first._blamed = [child_key(key), *(child_key(each.key) for each in others)]
        first._take(None)
    return [member._take(None) for member in members]


def _check(current: Pass, handles: Iterable[H]) -> list[H]:
    if not isinstance(handles, Iterable):
        raise UsageError("Pass the handles as one list: ctx.wait_any(key, [first, second]).")
    members = list(handles)
    for member in members:
        if not isinstance(member, Awaitable):
            raise UsageError(
                f"Cannot wait for {brief(member)}. Pass what ctx.subscribe, ctx.listen or "
                "ctx.start returned."
            )
        if member._pass is not current:
            raise UsageError(
                f"The handle {member.key!r} belongs to another execution, or an earlier pass. "
                "Keep handles in the task's local variables."
            )
        member._check_usable()
    return members


def _gather(
    current: Pass, key: str, kind: Kind, members: Sequence[Awaitable], given: Timeout
) -> str | None:
    """The key of the member that decided it: the first to be ready, or the first to fail."""
    key, record = current.enter(key, kind)
    record = record or current.draft(key, kind, StepStatus.WAITING)
    current.reach(key)

    def group() -> Group:
        return Group([member._next_record().key for member in members], every=kind == Kind.ALL)

    if _is_outdated(current, record):
        current.before_new_work()
        record = current.save(
            record._replace(status=StepStatus.WAITING, result=None, deadline=None)
        )
    timeout = parse_timeout(current, record, given)
    if was_open := record.status in UNSETTLED:
        for member in members:  # Skip turns that failed their schema, which the store counts.
            _next_valid_record(member)
        record = poll(current, record, timeout, group())
    if record.status in UNSETTLED:
        _judge_news(current, members)
        slots = [(member.key, _next_valid_record(member)) for member in members]
        ready = [(name, slot) for name, slot in slots if slot.status not in UNSETTLED]
        deciding = [(name, slot) for name, slot in ready if kind == Kind.ANY or _failed(slot)]
        if not deciding and len(ready) < len(slots):
            park_on(current, record, group())
        first = min(deciding, key=lambda pair: pair[1].event_seq or 0)[0] if deciding else None
        record = current.save(
            record._replace(status=StepStatus.COMPLETED, result=json.dumps(first))
        )
    if record.status == StepStatus.TIMED_OUT:
        if was_open:
            _judge_news(current, members)
        raise timed_out(key, None)
    decided: str | None = json.loads(current.text(record.result) or "null")
    return decided


def _judge_news(current: Pass, members: Sequence[Awaitable]) -> None:
    """Read and validate the events that came during this pass, as a replay would have done.

    Behind one that is refused, a stream may already hold the next.
    """

    def slots() -> list[Record]:
        return [member._next_record() for member in members]

    judged: list[str] = []
    while (keys := [slot.key for slot in slots()]) != judged:
        # Only this pass can change one that is settled, so that need not be read again.
        unsettled = [slot.key for slot in slots() if slot.status in UNSETTLED]
        for fresh in current.call(current.store.records, unsettled) if unsettled else ():
            current.keep(fresh)
        current.kept.update(key for key in keys if current.history.get(key))
        for member in members:
            _next_valid_record(member)
        judged = keys


def _is_outdated(current: Pass, record: Record) -> bool:
    """Whether it was decided by a child's failure which a retry has since cleared."""
    member = current.history.get(json.loads(current.text(record.result) or "null") or "")
    if member is None or member.kind != Kind.CHILD:
        return False
    has_succeeded = member.status == StepStatus.COMPLETED
    return member.status == StepStatus.WAITING or (has_succeeded and record.kind == Kind.ALL)


def _next_valid_record(member: Awaitable) -> Record:
    while (slot := member._next_record()).status not in UNSETTLED and not member._accepts(slot):
        pass
    return slot


def _failed(slot: Record) -> bool:
    return slot.status != StepStatus.COMPLETED


def _named(current: Pass, key: str, members: Sequence[H], name: str | None) -> H:
    named = next((member for member in members if member.key == name), None)
    if named is None:
        current.mismatch(
            f"The wait {key!r} was decided by {name!r}, which is no longer among its handles. Put "
            "that handle back, or give the wait a new key.",
            key,
        )
    return named
