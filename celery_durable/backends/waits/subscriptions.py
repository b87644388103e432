"""Opening and closing a subscription. `scans` offers it the events that are already stored."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import DEADLINE, NOW, PerDialect, arg, args, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.events import namesakes
from celery_durable.backends.events.log import ANY_QUEUED, empty_outbox
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import (
    THIS_STEP,
    UNSUBSCRIBE,
    forget,
    read_record,
    write_record,
)
from celery_durable.backends.executions.claims import BehindClaim, lock_claim, retry_on_outage
from celery_durable.backends.old_hashes import buckets_to_store
from celery_durable.backends.schema import executions, matches, steps, subscriptions
from celery_durable.backends.waits.broadcasts import LAST_SEQ
from celery_durable.backends.waits.delivery import catch_up
from celery_durable.backends.waits.inbox import ANY_IN_INBOX, Inbox, mailbox_of
from celery_durable.backends.waits.returns import give_back, with_mail
from celery_durable.backends.waits.scans import finish_earlier, scan
from celery_durable.core.durations import Deadline
from celery_durable.core.interrupts import Unwind
from celery_durable.core.keys import child_key, derive, id_for_key, split
from celery_durable.core.records import CARRIED, Claim, Interest, Record, Start
from celery_durable.core.states import Kind, StepStatus
from celery_durable.errors import EventValidationError

E, S, M = executions.c, steps.c, matches.c

_VALUES = {
    **args(
        steps, "key", "kind", "position", "event", "filter", "addressed_only", "typed", "scanning"
    ),
    "child_id": arg("child_id", S.child_id.type),
    "execution_id": arg("id", S.execution_id.type),
    "status": word(StepStatus.WAITING),
    # Order without clocks: every event committed so far has a number up to this one, and every
    # event sent from now on gets a higher one.
    "since": LAST_SEQ,
    "earliest": NOW - arg("lookback", sa.BigInteger),
    "deadline": DEADLINE,
    "created_at": NOW,
    "updated_at": NOW,
}
# From a SELECT: in VALUES, MySQL would lock the newest event, and deadlock with its dispatcher.
_INSERT = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(steps).from_select(list(_VALUES), sa.select(*_VALUES.values()))
    ).execution_options(preserve_rowcount=True)
)
_INDEX = PerDialect(
    lambda dialect: dialect.or_ignore(
        dialect.insert(subscriptions).values(
            execution_id=arg("id"), **args(subscriptions, "key", "bucket", "shape")
        )
    )
)
_RENEW = (
    steps.update()
    .where(THIS_STEP)
    .values(args(steps, "position", "event", "filter", "addressed_only", "typed"))
)
_INTEREST = sa.select(S.event, S.filter, S.addressed_only).where(THIS_STEP)
_WITH_TURNS = sa.select(S.key, S.status).where(
    S.execution_id == arg("id"),
    sa.or_(S.key == arg("key"), sa.and_(S.key > arg("after"), S.key < arg("before"))),
)


@retry_on_outage
def subscribe(
    db: Database, claim: Claim, record: Record, interest: Interest, start: Start | None = None
) -> Record:
    """Open a wait, and offer it the stored events that it may take. Locks the execution."""
    if has_mailbox := start is None and mailbox_of(claim):
        finish_earlier(db, claim, record, interest)
    plain = start is None and interest.lookback is None and not (record.scanning or has_mailbox)
    at_once = plain and db.dialect.writable_ctes and not Inbox(claim, interest).is_long
    opened = _open_at_once(db, claim, record, interest) if at_once else None
    inherited: list[int] = []
    if interest.lookback is not None and not (claim.generation or record.scanning):
        inherited = namesakes.inherited_matches(db, claim, record.key, interest)
    record = opened or _open(db, claim, record, interest, start, inherited)
    # Only after the commit: an event whose dispatcher could not see the subscription yet is
    # then certain to be seen by the scan.
    return scan(db, claim, record, interest) if record.scanning else record


def _open_behind(held: sa.CTE, dialect: Dialect) -> sa.Executable:
    # Subqueries see the tables as they were before the lock. If an event was put in the inbox
    # since then, the version has risen.
    version_before = sa.select(E.version).where(E.id == arg("id")).scalar_subquery()
    values = {**_VALUES, "scanning": sa.or_(held.c.version != version_before, ANY_IN_INBOX)}
    row = sa.select(*values.values()).where(held.c.ending.is_(None), ~ANY_QUEUED)
    step = dialect.or_ignore(dialect.insert(steps).from_select(list(values), row))
    opened = step.returning(S.execution_id, S.key, S.scanning, S.deadline).cte("opened")
    buckets = sa.func.unnest(arg("buckets", sa.ARRAY(sa.String)))
    entries = sa.select(opened.c.execution_id, opened.c.key, buckets, arg("shape", sa.Text))
    index = subscriptions.insert().from_select(["execution_id", "key", "bucket", "shape"], entries)
    return (
        sa.select(held, opened.c.scanning, opened.c.deadline)
        .select_from(held.outerjoin(opened, sa.true()))
        .add_cte(index.cte("indexed"))
    )


_CHECKED_OPEN = BehindClaim(_open_behind)


@autocommit
def _open_at_once(tx: Tx, claim: Claim, record: Record, interest: Interest) -> Record | None:
    """`_open` as one statement, for the usual case. Gives None, and writes nothing, in others."""
    row = _CHECKED_OPEN.run(
        tx,
        claim,
        **_wanted(interest),
        **_deadline(interest),
        key=record.key,
        kind=record.kind,
        position=record.position,
        typed=interest.typed,
        child_id=None,
        lookback=None,
        restarts=claim.restarts,
        shape=interest.filter.shape,
        buckets=_buckets(tx, interest),
    )
    if row.scanning is None:
        return None
    claim.still_open = record.key, row.version
    return record._replace(scanning=row.scanning, deadline=row.deadline)


def _wanted(interest: Interest) -> dict[str, Any]:
    return {
        "event": interest.event,
        "filter": interest.filter.text,
        "addressed_only": interest.addressed_only,
    }


def _buckets(tx: Tx, interest: Interest) -> list[str]:
    plain = [] if interest.addressed_only else interest.filter.buckets(interest.event)
    return buckets_to_store(tx.db, plain)


def _deadline(interest: Interest) -> dict[str, int | None]:
    timeout = interest.timeout or Deadline()
    return {"after": timeout.after, "at": timeout.at}


@transaction
def _open(
    tx: Tx,
    claim: Claim,
    record: Record,
    interest: Interest,
    start: Start | None,
    inherited: list[int],
) -> Record:
    """Locks the execution. A child is started together with the wait for its end."""
    lock_claim(tx, claim)
    if claim.ending:
        raise Unwind
    empty_outbox(tx)
    this = {"id": claim.id, "key": record.key}
    wanted = _wanted(interest)
    fields = {**this, **wanted, "typed": interest.typed, "position": record.position}
    scanning = record.scanning or interest.lookback is not None
    scanning = scanning or Inbox(claim, interest).has_any(tx)
    fresh = record._replace(scanning=scanning, child_id=start and start.id)
    if interest.timeout is not None:
        fresh = fresh._replace(deadline=interest.timeout.counted_from(claim.now))
    new = {name: getattr(fresh, name) for name in ("kind", "scanning", "child_id")}
    new |= {"at": fresh.deadline, "after": None}
    while not tx.run(_INSERT, **fields, **new, lookback=interest.lookback).rowcount:
        stored = read_record(tx, claim.id, record.key) or record
        if stored.position == CARRIED and tx.run(_INTEREST, **this).one()._asdict() != wanted:
            # `continue_as_new` kept this key's events, but the code now waits for other ones.
            turns = {"after": derive(record.key, ""), "before": derive(record.key, "z")}
            dropped = tx.run(_WITH_TURNS, **this, **turns).all()
            if claim.merge and (mail := with_mail(tx, claim.id, [row.key for row in dropped])):
                give_back(tx, claim.id, mail)
                fresh, new["scanning"] = fresh._replace(scanning=True), True
            forget(tx, claim.id, dropped)
            claim.emptied |= {record.key}
            continue
        tx.run(_RENEW, **fields)
        fresh, start = stored._replace(position=record.position), None
        if not fresh.scanning:  # Carried over, or this very write, whose reply was lost.
            return fresh
        break
    else:
        namesakes.forget_matches(tx, claim.id, record.key, inherited)
    if start is not None:
        _start_child(tx, start)
        if start.id != id_for_key(claim, child_key(record.key)):
            namesakes.disown_ends(tx, claim.id, interest.event)
    if not interest.addressed_only:
        buckets = _buckets(tx, interest)
        shape = interest.filter.shape
        tx.run_each(_INDEX, ({**this, "bucket": bucket, "shape": shape} for bucket in buckets))
    return fresh


def _start_child(tx: Tx, start: Start) -> None:
    if scheduling.start(tx, [start]) != [True]:
        raise scheduling.cannot_be_a_child(start.id)


_REOPEN = (
    steps.update()
    .where(THIS_STEP)
    .values(
        **dict.fromkeys(("result", "event_seq", "event_id", "sent_at")),
        status=word(StepStatus.WAITING),
        scanning=True,
        updated_at=NOW,
    )
)
_REJECT = (
    matches.update()
    .where(M.event_seq == arg("seq"), M.execution_id == arg("id"), M.key == arg("key"))
    .values(args(matches, "rejection"))
)


@retry_on_outage
@transaction
def reject(tx: Tx, claim: Claim, record: Record, reason: str) -> Record:
    """Locks the execution. The match stays, so that the same event is not offered again."""
    lock_claim(tx, claim)
    tx.run(_REJECT, id=claim.id, key=split(record.key)[0], seq=record.event_seq, rejection=reason)
    if record.kind == Kind.TURN:  # Its stream goes on with the next.
        error = tx.db.values.dump_failure(EventValidationError(reason))
        write_record(tx, claim.id, record._replace(status=StepStatus.FAILED, error=error))
    else:
        tx.run(_REOPEN, id=claim.id, key=record.key)
    return read_record(tx, claim.id, record.key) or record


@retry_on_outage
@transaction
def close_wait(tx: Tx, claim: Claim, record: Record) -> Record:
    """Locks the execution. A wait that was settled meanwhile stays so."""
    lock_claim(tx, claim)
    if record.kind == Kind.CANCEL_ON:
        catch_up(tx, claim)
    record = read_record(tx, claim.id, record.key) or record
    if record.status == StepStatus.WAITING:
        record = record._replace(status=StepStatus.CLOSED)
        write_record(tx, claim.id, record)
        tx.run(UNSUBSCRIBE, id=claim.id, key=record.key)
    return record
