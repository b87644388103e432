"""`ctx.map`. The store starts each child at its turn, so the task is woken only for the outcome."""

from __future__ import annotations

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from celery_durable.core.api.children import stop_with_child
from celery_durable.core.api.waits import park_on
from celery_durable.core.engine import recall
from celery_durable.core.engine.replay import Pass
from celery_durable.core.keys import check_key, child_key, id_for_key
from celery_durable.core.maps import Member, Tally, index_of
from celery_durable.core.names import brief
from celery_durable.core.records import Record
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import DurableError, LimitExceededError, UsageError

#: Begins a line of a member's `seen`. See `engine.recall`.
_SIGNATURE = "signature "


def map_children(
    current: Pass, key: str, given: Iterable[Any], concurrency: int | None, return_exceptions: bool
) -> list[Any]:
    current.check_caller()
    _check(given, concurrency, return_exceptions)
    recorded = _recorded_count(current, check_key(key))
    # A generator may be endless, and may itself call `ctx`.
    signatures = list(
        itertools.islice(given, max(current.store.policy.max_keys, recorded or 0) + 1)
    )
    key, head = current.enter(key, Kind.MAP)
    tally = Tally(len(signatures), concurrency, return_exceptions, restarts=current.claim.restarts)
    if head is None or recorded is None:
        head, keys = _store(current, key, head, tally, signatures), tally.keys(key)
    elif recorded != len(signatures):
        _list_has_changed(current, key, f"has {recorded:,} children, but got {len(signatures):,}")
    else:
        keys = _keys_by_signature(current, key, tally.keys(key), signatures)
    current.used.update(dict.fromkeys(sorted(keys), Kind.CHILD))
    current.reach(key)

    is_open = head.status == StepStatus.WAITING or bool(head.spent and not current.is_past)
    if is_open:
        head = _advance(current, head, tally)
    if head.status == StepStatus.FAILED:
        _raise(current, key, head)
    _read_ends(current, keys, has_changed=is_open)
    return [
        _outcome(current, key, current.history[member], signature, return_exceptions)
        for member, signature in zip(keys, signatures, strict=True)
    ]


def _check(given: object, concurrency: object, return_exceptions: object) -> None:
    # A signature is a dict, and so is a group.
    if isinstance(given, (str, bytes, Mapping)) or not isinstance(given, Iterable):
        raise UsageError(
            f"ctx.map takes a list of signatures, not {brief(given)}. Write "
            "ctx.map(key, [task.s(item) for item in items])."
        )
    if concurrency is not None and (type(concurrency) is not int or concurrency < 1):
        raise UsageError(
            f"concurrency must be a whole number from 1 up, not {brief(concurrency)}. For no "
            "bound, leave it out."
        )
    if not isinstance(return_exceptions, bool):
        raise UsageError(
            f"return_exceptions must be True or False, not {brief(return_exceptions)}."
        )


def _recorded_count(current: Pass, key: str) -> int | None:
    """None also if a worker died while it stored the members. No child has started then."""
    head = current.history.get(key)
    text = current.text(head.result) if head and head.kind == Kind.MAP else None
    return None if text is None else Tally.load(text).children


def _store(
    current: Pass, key: str, head: Record | None, tally: Tally, signatures: Sequence[Any]
) -> Record:
    limit = current.store.policy.max_keys
    if len(current.used) + len(signatures) > limit:
        raise LimitExceededError(
            f"Each child of the map {key!r} takes a key, and durable_max_keys ({limit:,}) leaves "
            f"room for only {limit - len(current.used):,}. Give each child several items, map a "
            "part at a time with ctx.continue_as_new in between, or raise the setting.",
            limit=limit,
        )
    members = [_member(current, *pair) for pair in zip(tally.keys(key), signatures, strict=True)]
    first_with: dict[str, str] = {}
    for member in members:
        if (first := first_with.setdefault(member.start.id, member.key)) != member.key:
            raise UsageError(
                f"The signatures at {index_of(first)} and {index_of(member.key)} in the map "
                f"{key!r} have the same task_id, {member.start.id!r}. Give each its own, or none."
            )
    current.before_new_work()
    head = head or current.draft(key, Kind.MAP, StepStatus.WAITING)
    return current.keep(current.call(current.store.store_map, head, tally, members))


def _member(current: Pass, key: str, signature: Any) -> Member:
    default_id = id_for_key(current.claim, child_key(key))
    try:
        start = current.host.child(signature, default_id)
    except (DurableError, TypeError) as error:
        if error.args and isinstance(error.args[0], str):
            error.args = (f"At index {index_of(key)} of the map: {error.args[0]}", *error.args[1:])
        raise
    start = start._replace(parent_id=current.claim.id, has_new_id=start.id == default_id)
    return Member(key, start, _describe(current, signature))


def _describe(current: Pass, signature: Any) -> str:
    call = {name: getattr(signature, name, None) for name in ("task", "args", "kwargs")}
    try:
        return _SIGNATURE + current.values.fingerprint(call)[:16]
    except DurableError:  # An override of `apply_async` may make storable what is not.
        return _SIGNATURE


def _keys_by_signature(
    current: Pass, key: str, keys: list[str], signatures: Sequence[Any]
) -> list[str]:
    """The member for each signature, also if they come in another order now, as from a set.

    One that was never seen stands for the one in its place, as a step's new arguments do.
    """
    before = [(current.text(current.history[each].seen) or "").partition("\n")[0] for each in keys]
    now = [_describe(current, signature) for signature in signatures]
    if now == before:
        return keys
    keys_of: dict[str, deque[str]] = defaultdict(deque)
    for described, member in zip(before, keys, strict=True):
        keys_of[described].append(member)
    if sorted(now) == sorted(before):
        return [keys_of[described].popleft() for described in now]
    for index, (new, old) in enumerate(zip(now, before, strict=True)):
        if new != old and new in keys_of:
            was_at = index_of(keys_of[new][0])
            _list_has_changed(current, key, f"got at index {index} what it had at {was_at}")
    return keys


def _list_has_changed(current: Pass, key: str, how: str) -> NoReturn:
    current.mismatch(
        f"The map {key!r} {how}. Every pass must give it the same signatures: make them from the "
        "task's arguments, or from a step's result.",
        key,
    )


def _advance(current: Pass, head: Record, tally: Tally) -> Record:
    """Give the map's record once it is settled, and else end the pass."""
    current.before_new_work()
    head = current.keep(current.call(current.store.advance_map, head, tally))
    if head.status == StepStatus.WAITING:
        if stopped := Tally.load(current.text(head.result) or "").stopped:
            _stop(current, head.key, *_read(current, [stopped]))
        park_on(current, head)
    return head


def _stop(current: Pass, key: str, member: Record) -> NoReturn:
    """A fault of the deploy is no failure of the map, so the other children are not cancelled."""
    failure, blamed = recall.failure(current, member, own=False, is_new=False), list[str]()
    own = stop_with_child(current, key, member.child_id or "", failure, blamed)
    current.raised.throw(own, blamed, len(current.used))


def _read(current: Pass, keys: Sequence[str]) -> list[Record]:
    found = current.call(current.store.records, keys)
    if len(found) < len(keys):
        current.call(current.store.peek)  # Raises, since the claim is lost.
    return found


def _read_ends(current: Pass, keys: Sequence[str], *, has_changed: bool) -> None:
    """Bring the history up to date with the members that have ended since it was read."""

    def is_final(member: Record | None) -> bool:
        if member is None or member.status != StepStatus.FAILED:
            return member is not None and member.status == StepStatus.COMPLETED
        return current.is_past or not (has_changed or member.spent)

    if stale := [key for key in keys if not is_final(current.history.get(key))]:
        for member in _read(current, stale):
            current.refresh(member)


def _outcome(
    current: Pass, key: str, member: Record, signature: Any, return_exceptions: bool
) -> Any:
    if member.status == StepStatus.COMPLETED:
        returns = current.host.child_returns(signature)
        return recall.value(current, recall.Source.of(current, member), returns, own=False)
    if not return_exceptions:
        _raise(current, key, member)
    failure = recall.failure(current, member, own=False, is_new=False)
    # If the task raises it, a retry runs the failed children again.
    current.raised.note(failure, [child_key(key)], len(current.used))
    return failure


def _raise(current: Pass, key: str, failed: Record) -> NoReturn:
    current.raised.throw(
        recall.failure(current, failed, own=False, is_new=False),
        [child_key(key)],
        len(current.used),
    )
