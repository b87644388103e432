"""Storing a map's members, and starting their children."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import NOW, PerDialect, Row, arg, args, chunks, many, word
from celery_durable.backends.events.namesakes import disown_ends
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.budgets import marked, size_in
from celery_durable.backends.executions.checkpoints import THIS_STEP, write_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.schema import executions, steps
from celery_durable.core.durations import Deadline
from celery_durable.core.events import child_event
from celery_durable.core.filters.matcher import Filter
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import derive, split
from celery_durable.core.maps import Member, Tally
from celery_durable.core.records import Claim, Record, Start, load_demands
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import IdempotencyConflictError

E, S = executions.c, steps.c

#: The most members that one transaction stores or starts.
BATCH = 250
#: Larger starts are read one at a time, so that a batch takes bounded memory.
_SMALL_START = 32 * 1024
_BATCH_BYTES = BATCH * _SMALL_START
_PACKED = ("id", "task", "plain_task", "fingerprint", "route", "canvas", "has_new_id")

#: Run it with `members_of`.
ALL_MEMBERS = sa.and_(S.execution_id == arg("id"), S.key > arg("after"), S.key < arg("before"))
SMALL_START = marked(S.child_start, over=sa.literal_column(str(_SMALL_START)))


def members_of(parent_id: str, key: str) -> dict[str, str]:
    return {"id": parent_id, "after": derive(key, ""), "before": derive(key, ":")}  # ":" follows 9.


_EXISTING = sa.select(E.id).where(E.id.in_(many("ids"))).limit(1)
_FORGET_ALL = steps.delete().where(ALL_MEMBERS)
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(steps).values(
            **args(steps, "key", "position", "child_start", "seen"),
            execution_id=arg("id"),
            kind=word(Kind.CHILD),
            status=word(StepStatus.WAITING),
            created_at=NOW,
            updated_at=NOW,
        )
    )
)


@retry_on_outage
def store_map(
    db: Database, claim: Claim, head: Record, tally: Tally, members: Sequence[Member]
) -> Record:
    """In batches. The tally comes with the last, and until then no child can start."""
    for ids in chunks([each.start.id for each in members if not each.start.has_new_id]):
        _refuse_existing(db, ids)
    batches = list(_in_batches(members)) or [[]]
    for batch in batches:
        head = head._replace(result=tally.dump() if batch is batches[-1] else None)
        _store(db, claim, head, batch, is_first=batch is batches[0])
    return head


def _refuse_existing(db: Database, ids: list[str]) -> None:
    if taken := db.work(lambda tx: tx.run(_EXISTING, ids=ids).scalar(), atomic=False):
        raise scheduling.cannot_be_a_child(taken)


def _in_batches(members: Sequence[Member]) -> Iterator[list[Member]]:
    batch: list[Member] = []
    size = 0
    for member in members:
        batch.append(member)
        size += len(member.start.arguments)
        if len(batch) == BATCH or size >= _BATCH_BYTES or member is members[-1]:
            yield batch
            batch, size = [], 0


@transaction
def _store(tx: Tx, claim: Claim, head: Record, batch: Sequence[Member], *, is_first: bool) -> None:
    """Locks the parent."""
    lock_claim(tx, claim)
    if claim.ending:
        raise Unwind
    if is_first:  # A pass that died may have left some of another list.
        tx.run(_FORGET_ALL, **members_of(claim.id, head.key))
    write_record(tx, claim.id, head)
    alike = {"id": claim.id, "position": head.position}
    rows = (
        {**alike, "key": key, "seen": seen, "child_start": _pack(start, claim.now)}
        for key, start, seen in batch
    )
    tx.run_each(_INSERT, rows)
    for member in batch:
        if not member.start.has_new_id:
            disown_ends(tx, claim.id, child_event(member.start.id))


def _pack(start: Start, now: int) -> str:
    """The arguments have a line of their own, so that they need no escapes."""
    fields = {name: getattr(start, name) for name in _PACKED}
    if start.demands:
        fields["demands"] = start.demands
    if start.labels:
        fields["labels"] = start.labels
    fields["at"] = start.not_before and start.not_before.counted_from(now)
    return f"{json.dumps(fields)}\n{start.arguments}"


def unpack(text: str, parent_id: str, now: int) -> Start:
    first_line, _, arguments = text.partition("\n")
    fields = json.loads(first_line)
    at, fields["demands"] = fields.pop("at"), load_demands(fields.get("demands", ()))
    when = Deadline(at=at) if at and at > now else None
    return Start(**fields, arguments=arguments, parent_id=parent_id, not_before=when)


_WHOLE_START = sa.select(S.child_start).where(THIS_STEP)
# `awaited_by` makes a dispatcher of the first release, which starts nothing, wake the parent.
_BEGUN = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "child_id", "event", "awaited_by"), child_start=None, updated_at=NOW)
    .values(filter=Filter.parse(None).text, addressed_only=True, since=0)
)
FAIL = (
    steps.update()
    .where(THIS_STEP)
    .values(**args(steps, "error"), status=word(StepStatus.FAILED), spent=0, updated_at=NOW)
)


def start_children(tx: Tx, parent_id: str, members: Sequence[Row], now: int) -> list[str]:
    """Gives the keys of those that have failed, as another execution has taken their `task_id`."""
    together: dict[str, Start] = {}
    refused = []
    for member in members:
        this, is_large = {"id": parent_id, "key": member.key}, size_in(member.child_start)
        text = tx.run(_WHOLE_START, **this).scalar_one() if is_large else member.child_start
        start = unpack(text, parent_id, now)
        if start.has_new_id and not is_large:
            together[member.key] = start
        elif _start_unless_taken(tx, start):
            _note_begun(tx, {member.key: start})
        else:
            conflict = scheduling.cannot_be_a_child(start.id)
            tx.run(FAIL, **this, error=tx.db.values.dump_failure(conflict))
            refused.append(member.key)
    scheduling.start(tx, list(together.values()))
    _note_begun(tx, together)
    return refused


def _start_unless_taken(tx: Tx, start: Start) -> bool:
    try:
        return scheduling.start(tx, [start])[0]
    except IdempotencyConflictError:
        return False


def _note_begun(tx: Tx, starts: dict[str, Start]) -> None:
    rows = (
        {"id": start.parent_id, "key": key, "child_id": start.id}
        | {"event": child_event(start.id), "awaited_by": split(key)[0]}
        for key, start in starts.items()
    )
    tx.run_each(_BEGUN, rows)
