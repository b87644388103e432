"""Every start, wake and end of an execution passes through here, inside the caller's transaction.

Each function takes a list, changes the rows, and queues their hints on the transaction, to be
published after its commit. It also sets `due_at`, so that the sweeper repeats a hint that is lost.
"""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from celery_durable.backends.db import sequences
from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.pages import PagedInsert
from celery_durable.backends.db.sealed import Unopened
from celery_durable.backends.db.sql import (
    DEADLINE,
    NOW,
    PerDialect,
    Returning,
    Row,
    Rows,
    arg,
    args,
    chunks,
    later,
    many,
    word,
)
from celery_durable.backends.events.log import insert_event
from celery_durable.backends.executions import labels
from celery_durable.backends.executions.claims import HELD, HINT_COLUMNS, TOKEN
from celery_durable.backends.executions.merge_chores import add_chore
from celery_durable.backends.executions.repeats import (
    ORIGINAL,
    check_is_same,
    insert_starts,
    read_originals,
)
from celery_durable.backends.old_hashes import fingerprint_to_store
from celery_durable.backends.schema import executions, reviews, subscriptions
from celery_durable.core.durations import Deadline, to_micros
from celery_durable.core.events import child_event
from celery_durable.core.merging import Merge
from celery_durable.core.records import (
    IGNORED,
    Claim,
    Demand,
    Envelope,
    Hint,
    HintReason,
    Labels,
    Start,
)
from celery_durable.core.states import Status
from celery_durable.errors import IdempotencyConflictError

E = executions.c

#: The row may run now, and its hint is on the way.
_RUNNABLE = {"run_at": NOW, "hinted_at": NOW, "due_at": later("grace")}
_ERROR_IF_ENDING = sa.case((E.ending.is_not(None), E.error))


def _queue_hint(tx: Tx, execution: Start | Claim | Row, reason: HintReason = "wake") -> None:
    if isinstance(execution.route, Unopened):  # A sweeper that has the key will hint it.
        return
    hint = Hint(execution.id, execution.task, execution.route, reason)
    tx.post_commit.hints.setdefault(hint.id, hint)


_NOTE_REVIEW = PerDialect(
    lambda dialect: dialect.or_update(
        dialect.insert(reviews).values(**args(reviews, "execution_id", "demands"), noted_at=NOW),
        *("demands", "noted_at"),
    )
)


def _note_review(tx: Tx, execution_id: str, demands: Sequence[Demand] = ()) -> None:
    """A limit is shared, so a transaction that may be a caller's long one must not lock it."""
    text = json.dumps(demands) if demands else None
    tx.run(_NOTE_REVIEW, execution_id=execution_id, demands=text)
    tx.post_commit.reviews.append(execution_id)


_COPIED = (
    *("id", "task", "plain_task", "arguments", "fingerprint"),
    *("route", "canvas", "parent_id", "merge"),
)
_GRACE = arg("grace", sa.BigInteger)
_NEW = {
    **args(executions, *_COPIED, "limited", "is_bare"),
    "status": word(Status.PENDING),
    "run_at": DEADLINE,
    "due_at": DEADLINE + _GRACE,
    "hinted_at": sa.case((_GRACE > 0, NOW)),
    "created_at": NOW,
}
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        sequences.numbered(dialect, executions, _NEW)
    ).execution_options(preserve_rowcount=True)
)


_INSERT_RETURNING = PerDialect(
    lambda dialect: cast("sa.Insert", _INSERT.on(dialect)).returning(E.seq, E.created_at)
)


def start(tx: Tx, starts: Sequence[Start], *, hint: bool = True) -> list[bool]:
    """Insert executions, and give False for each that is a repeat. Locks nothing.

    Without `hint`, the caller runs them itself.
    """
    # Labels and notes travel with the next read, and the timeout is for each round trip.
    return [is_new for some in chunks(starts) for is_new in _start_some(tx, some, hint=hint)]


def _start_some(tx: Tx, starts: Sequence[Start], *, hint: bool) -> list[bool]:
    starts = [_in_line(each, hint=hint) if each.demands else each for each in starts]
    created = _insert_all(tx, starts)
    for each, is_new in zip(starts, created, strict=True):
        if is_new and each.demands:
            _note_review(tx, each.id, each.demands)
            if each.by_caller:
                _queue_hint(tx, each, "queued")
        # After a lost reply, the row may be this call's own. Nobody else would hint it in time.
        if hint and (is_new or tx.repeated) and _needs_hint(tx, each):
            _queue_hint(tx, each, "start" if is_new and each.by_caller else "wake")
    return created


def store_starts(db: Database, starts: Sequence[Start], *, hint: bool = True) -> list[bool]:
    """`start` as a transaction of its own. One start is one statement."""
    return insert_starts(db, starts, lambda tx, some: start(tx, some, hint=hint))


def _in_line(new: Start, *, hint: bool) -> Start:
    """One that is not to run at once, or not by a hint, meets its limits when it is claimed."""
    is_later = new.not_before or new.is_held_back or not hint
    return new._replace(demands=()) if is_later else new._replace(is_held_back=True)


_INSERT_PAGES = PagedInsert(executions, _NEW, "id", "seq", "created_at")


def _insert_all(tx: Tx, starts: Sequence[Start]) -> list[bool]:
    if len(starts) == 1:
        return [_was_created(tx, starts[0], _insert(tx, starts[0]))]
    rows = _INSERT_PAGES.run(tx, [_fields(tx, each) for each in starts])
    created, labelled, originals = [], [], None
    for at, (each, row) in enumerate(zip(starts, rows, strict=True)):
        if row is not None:
            created.append(True)
            labelled.append((row, each.labels))
            continue
        if originals is None:
            originals = read_originals(tx, starts[at:])
        if each.id in originals:
            check_is_same(tx.db, each, originals[each.id])
        created.append(each.id not in originals and _was_created(tx, each, _insert(tx, each)))
    labels.add_to_rows(tx, labelled)
    return created


def _fields(tx: Tx, new: Start) -> dict[str, Any]:
    when = Deadline() if new.is_held_back else new.not_before or Deadline(after=0)
    grace = 0 if new.not_before or new.is_held_back else tx.db.redeliver_after
    fields = {name: getattr(new, name) for name in _COPIED}
    fields["fingerprint"] = fingerprint_to_store(tx.db, new.fingerprint)
    fields["limited"] = True if new.demands else None
    fields["is_bare"] = new.is_bare or None
    return fields | {"after": when.after, "at": when.at, "grace": grace}


def _insert(tx: Tx, new: Start) -> Rows:
    fields = _fields(tx, new)
    if (own := new.labels) and any(own.values()):
        return tx.together(lambda tx: _insert_with_labels(tx, fields, own))
    return tx.run(_INSERT, **fields)


def _insert_with_labels(tx: Tx, fields: dict[str, Any], own: Labels) -> Rows:
    if tx.is_pipelined:
        inserted = tx.run(_INSERT, **fields)
        labels.add_unless_repeat(tx, fields["id"], fields["task"], fields["fingerprint"], own)
    elif tx.db.dialect.name == "postgresql":
        inserted = tx.run(_INSERT_RETURNING, **fields)
        if row := inserted.first():
            labels.add_to_row(tx, row, own)
    elif (inserted := tx.run(_INSERT, **fields)).rowcount:
        labels.add_labels(tx, inserted.lastrowid, own)
    return inserted


def _was_created(tx: Tx, new: Start, insert: Rows) -> bool:
    tries = sequences.tries(tx, executions)
    while not insert.rowcount:
        if _is_repeat(tx, new):
            return False
        next(tries)
        insert = _insert(tx, new)
    return True


def _is_repeat(tx: Tx, new: Start) -> bool:
    original = tx.run(ORIGINAL, id=new.id).first()
    if original is None:  # A caller's transaction on MySQL may read from an older snapshot.
        original = tx.run(ORIGINAL.with_for_update(read=True), id=new.id).first()
    if original is not None:
        check_is_same(tx.db, new, original)
    return original is not None


def cannot_be_a_child(execution_id: str) -> IdempotencyConflictError:
    return IdempotencyConflictError(
        f"The execution {execution_id!r} exists already, so it cannot become a child. Give the "
        "signature a new task_id, or none.",
        execution_id=execution_id,
    )


def _needs_hint(tx: Tx, new: Start) -> bool:
    """A delayed start is the sweeper's. If it is due soon, an early hint makes a sweeper look."""
    if new.not_before is None or new.is_held_back:
        return not new.is_held_back
    is_soon = tx.db.policy.is_before_next_sweep(new.not_before, to_micros(time.time()))
    return new.by_caller and is_soon


#: For an execution that is not parked: a pass that is about to park then looks again.
RAISE_VERSION = executions.update().where(E.id.in_(many("ids"))).values(version=E.version + 1)
#: For a statement that wakes among other things. Its caller also calls `hint_woken`.
WAKE = executions.update().values(
    **_RUNNABLE, status=word(Status.PENDING), awaiting=None, version=E.version + 1
)
_WAKE = WAKE.where(E.id.in_(many("ids")))


def wake(tx: Tx, rows: Sequence[Row], reason: HintReason = "wake") -> None:
    """Let executions that nobody has claimed run now. The caller has locked them."""
    for ids in chunks([row.id for row in rows]):
        tx.run(_WAKE, ids=ids, grace=tx.db.redeliver_after)
    hint_woken(tx, rows, reason)


def hint_woken(tx: Tx, rows: Sequence[Row], reason: HintReason = "wake") -> None:
    for row in rows:
        _queue_hint(tx, row, reason)


# Due at once, since a worker that is shutting down may never publish the hint.
_HAND_OVER = (
    executions.update()
    .where(HELD)
    .values(status=word(Status.PENDING), run_at=NOW, due_at=NOW, error=_ERROR_IF_ENDING)
    .values(**args(executions, "unread"), claim=None, hinted_at=None)
)


def hand_over(tx: Tx, claims: Sequence[Claim]) -> None:
    """Give up claims, so that new passes go on at once. The caller has locked the executions."""
    held = ({"id": claim.id, "token": claim.token, "unread": claim.unread} for claim in claims)
    tx.run_each(_HAND_OVER, held)
    for claim in claims:
        _queue_hint(tx, claim)


_HOLD_BACK = (
    executions.update()
    .where(HELD)
    .values(status=word(Status.PENDING), passes=E.passes - 1)
    .values(dict.fromkeys(("claim", "run_at", "due_at", "hinted_at")))
)


def hold_back(tx: Tx, claim: Claim) -> None:
    """Give up a claim under which nothing has run. The execution is `pending` until it is woken."""
    tx.run(_HOLD_BACK, id=claim.id, token=claim.token)


_GET_IN_LINE = (
    executions.update()
    .where(E.id == arg("id"))
    .values(limited=True, run_at=None, due_at=None, hinted_at=None)
)


def get_in_line(tx: Tx, row: Row, demands: Sequence[Demand]) -> None:
    """Like `wake`, for a start that has yet to meet its limits. The caller has locked it."""
    tx.run(_GET_IN_LINE, id=row.id)
    _note_review(tx, row.id, demands)


_DELAY = (
    executions.update()
    .where(E.id == arg("id"))
    .values(run_at=DEADLINE, due_at=DEADLINE, hinted_at=None)
)


def delay(tx: Tx, rows: Sequence[Claim | Row], when: Deadline) -> None:
    """Leave executions that nobody has claimed to the sweeper. The caller has locked them."""
    tx.run_each(_DELAY, ({"id": row.id, "after": when.after, "at": when.at} for row in rows))
    for row in rows:
        if row.limited and not isinstance(row, Claim):  # It gives up its permit, or place in line.
            _note_review(tx, row.id)


def hand_to(tx: Tx, claim: Claim, successor: Start) -> None:
    """Like `hand_over`, for an execution that has become another task."""
    _queue_hint(tx, successor)
    hand_over(tx, [claim])
    if when := successor.not_before:
        delay(tx, [claim], when)


_DECIDED = sa.or_(E.ending.is_not(None), E.ended_at.is_not(None))
_RELEASE = Returning(
    executions.update()
    .where(HELD)
    .values(
        **_RUNNABLE,
        claim=0,  # Nobody's token, but not NULL, so that the next claim counts a death.
        error=sa.case((_DECIDED, E.error), else_=arg("error", E.error.type)),
    ),
    sa.select(*HINT_COLUMNS).where(E.id == arg("id")),
)


@transaction
def release_dead_claim(tx: Tx, execution_id: str, token: int, error: str) -> None:
    """End the lease of a process that is known to be dead. Locks the execution."""
    grace = tx.db.redeliver_after
    if row := tx.change(_RELEASE, id=execution_id, token=token, error=error, grace=grace):
        _queue_hint(tx, row)


class End(NamedTuple):
    #: The claim of the pass that ends it, or the locked row of one that nobody has claimed.
    execution: Claim | Row
    status: Status
    result: str | None
    error: str | None
    #: False only if it is certain that no subscription is open.
    subscribed: bool = True
    #: Whether the caller sees to its tickets, in this transaction.
    frees_permits: bool = False


_END = (
    executions.update()
    .where(E.id == arg("id"))
    .where(sa.func.coalesce(E.ending, word(Status.COMPLETED)) == arg("status", E.status.type))
    .values(**args(executions, "status", "result"), error=_ERROR_IF_ENDING)
    .values(recoveries=0, ended_at=NOW)
)
# The lease runs on, so the sweeper hints an end that its pass fails to report to Celery.
_END_CLAIMED = _END.where(E.claim == TOKEN).values(args(executions, "unread"))
_END_UNREPORTED = _END_CLAIMED.values(run_at=None, due_at=None)
_END_IGNORED = _END_UNREPORTED.values(canvas=arg("canvas", E.canvas.type))
_END_UNCLAIMED = _END.values(**_RUNNABLE, awaiting=None)
# The waits stay recorded as unsettled, so that `executions.retry` can open them again.
_UNSUBSCRIBE_ALL = subscriptions.delete().where(subscriptions.c.execution_id == arg("id"))


def end(tx: Tx, ends: Sequence[End]) -> list[bool]:
    """End executions, and tell their parents. Locks them.

    Gives False for each whose claim is lost, or that is already ending with another status.
    """
    updates = [_write_end(tx, each) for each in ends]
    ended = [bool(update.rowcount) for update in updates]
    for each in itertools.compress(ends, ended):
        if each.subscribed:
            tx.run(_UNSUBSCRIBE_ALL, id=each.execution.id)
        if each.execution.limited and not each.frees_permits:
            _note_review(tx, each.execution.id)
        if each.execution.parent_id is not None:
            _tell_parent(tx, each)
        if (merge := each.execution.merge) is not None:
            add_chore(tx, Merge.load(merge).digest, execution_id=each.execution.id)
    return ended


def _write_end(tx: Tx, each: End) -> Rows:
    execution = each.execution
    fields: dict[str, object] = {"id": execution.id, "status": each.status, "result": each.result}
    if not isinstance(execution, Claim):
        _queue_hint(tx, execution)  # So that a worker reports the end to Celery.
        return tx.run(_END_UNCLAIMED, **fields, grace=tx.db.redeliver_after)
    fields |= {"token": execution.token, "unread": execution.unread}
    if each.status == Status.COMPLETED and execution.is_ignoring:
        return tx.run(_END_IGNORED, **fields, canvas=IGNORED)
    reports = execution.reports or each.status != Status.COMPLETED
    return tx.run(_END_CLAIMED if reports else _END_UNREPORTED, **fields)


def end_id(restarts: int) -> str:
    """The `event_id` of a child's end."""
    return f"end-{restarts}"


def _tell_parent(tx: Tx, each: End) -> None:
    """A child's end is an event addressed to its parent, committed with that end."""
    child, name = each.execution, end_id(each.execution.restarts)
    payload = json.dumps({"result": each.result, "error": each.error}, ensure_ascii=False)
    envelope = Envelope(name, child_event(child.id), payload, child.parent_id, name, True)
    tx.post_commit.events.append(insert_event(tx, envelope).seq)
