"""Giving up a claim until something happens."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, transaction
from celery_durable.backends.db.sql import DEADLINE, arg, args, chunks, word
from celery_durable.backends.executions import scheduling
from celery_durable.backends.executions.checkpoints import RECORD, clear_failures
from celery_durable.backends.executions.claims import HELD, lock_claim, retry_on_outage
from celery_durable.backends.executions.labels import replace_if_held
from celery_durable.backends.executions.lookups import THESE_STEPS
from celery_durable.backends.executions.maps.windows import prepare_to_park
from celery_durable.backends.schema import executions, steps, tickets
from celery_durable.core.durations import Deadline
from celery_durable.core.keys import ANY_BRANCH, split
from celery_durable.core.records import Claim, Group, NextRun, Park, Record, Resume
from celery_durable.core.states import UNSETTLED, Kind, Status, StepStatus, TicketStatus

E, S, T = executions.c, steps.c, tickets.c

_PARK = (
    executions.update()
    .where(HELD)
    .values(
        **args(executions, "status", "awaiting", "needed", "unread", "tries"),
        parked_on=sa.func.coalesce(arg("awaiting", E.awaiting.type), E.parked_on),
        claim=None,
        run_at=DEADLINE,
        due_at=DEADLINE,
        hinted_at=None,
        # A step that kills its worker needs a new turn at a rate each time, and must still stop.
        recoveries=sa.case((arg("in_line", sa.Boolean), E.recoveries), else_=0),
        error=sa.case((E.ending.is_not(None), E.error)),
    )
)
_PARK_IF_UNCHANGED = _PARK.where(E.version == arg("version"))
_BACK_OFF = _PARK.values(args(executions, "arguments", "route", "retries"))
_STATUSES = sa.select(S.key, S.status).where(THESE_STEPS)
_RECORDS = RECORD.where(THESE_STEPS)
_IN_LINE = sa.select(T.key).where(
    T.execution_id == arg("id"), T.status == word(TicketStatus.WAITING)
)
_MARK = steps.update().where(THESE_STEPS).values(awaited_by=arg("group", S.awaited_by.type))
_UNMARK_BRANCHES = (
    steps.update()
    .where(S.execution_id == arg("id"), S.awaited_by == arg("group", S.awaited_by.type))
    .values(awaited_by=None)
)


def _values(claim: Claim, park: Park, needed: int = 0) -> dict[str, Any]:
    until = park.until or Deadline()
    return {
        "id": claim.id,
        "token": claim.token,
        "status": park.status,
        "awaiting": park.key,
        "needed": needed,
        "in_line": bool(park.tickets),
        "unread": claim.unread,
        "tries": claim.tries,
        "after": until.after,
        "at": until.at,
    }


@retry_on_outage
def park(db: Database, claim: Claim, park: Park) -> bool:
    """Give up the claim, unless the wait was settled meanwhile. Locks the execution.

    Whoever settles a wait raises the execution's `version` while holding its lock. So either this
    park sees the new version and reads the wait again, or the other sees the park and wakes it.
    """
    if not (park.group or park.branches or park.status == Status.PENDING):
        key, version = claim.still_open or (None, 0)
        is_known = key is not None and key == park.key
        values = {**_values(claim, park), "version": version if is_known else claim.version}
        if db.work(lambda tx: tx.run(_PARK_IF_UNCHANGED, **values).rowcount, atomic=False):
            return True
    return _park_if_still_unsettled(db, claim, park)


@transaction
def _park_if_still_unsettled(tx: Tx, claim: Claim, park: Park) -> bool:
    """Locks the execution, and only then reads the awaited keys."""
    lock_claim(tx, claim, checkpoint=not park.tickets)
    if claim.ending and not park.undoing:
        return False
    if park.status == Status.PENDING:
        scheduling.hand_over(tx, [claim])
        return True
    if park.tickets and set(park.tickets) - set(tx.run(_IN_LINE, id=claim.id).scalars()):
        return False
    waits = [each for each in park.branches or [park] if each.key is not None]
    if not _are_open(tx, claim, [each.key for each in waits if each.key]):
        return False
    members = {each.key: undecided(tx, claim.id, each.group) for each in waits if each.group}
    if not all(members.values()):
        return False
    if park.branches:  # An earlier park may have marked a wait that was given up since.
        tx.run(_UNMARK_BRANCHES, id=claim.id, group=ANY_BRANCH)
    own = members.get(park.key, ())
    _mark(tx, claim, own, park.key)
    others = [each.key for each in waits if each.key and each.key != park.key]
    their_members = [key for each in others for key in members.get(each, ())]
    _mark(tx, claim, [*others, *their_members], ANY_BRANCH)
    needed = 0 if park.group is None else len(own) if park.group.every else 1
    tx.run(_PARK, **_values(claim, park, needed))
    return True


def _are_open(tx: Tx, claim: Claim, keys: Sequence[str]) -> bool:
    found = [tx.run(_RECORDS, id=claim.id, keys=chunk).all() for chunk in chunks(keys)]
    awaited = [Record(*row) for rows in found for row in rows]
    return all(each.status in UNSETTLED for each in awaited) and all(
        prepare_to_park(tx, claim, each) for each in awaited if each.kind == Kind.MAP
    )


def _mark(tx: Tx, claim: Claim, keys: Collection[str], awaited_by: str | None) -> None:
    """For a stream the mark goes on its own key, since its next turn may have no row yet."""
    for chunk in chunks([split(key)[0] for key in keys]):
        tx.run(_MARK, id=claim.id, keys=chunk, group=awaited_by)


def undecided(tx: Tx, execution_id: str, group: Group) -> set[str]:
    """The members that a group still waits for: none once it is decided."""
    settled = {
        key: status
        for chunk in chunks(group.keys)
        for key, status in tx.run(_STATUSES, id=execution_id, keys=chunk)
        if status not in UNSETTLED
    }
    if any(status != StepStatus.COMPLETED or not group.every for status in settled.values()):
        return set()
    return set(group.keys) - set(settled)


@retry_on_outage
@transaction
def back_off(tx: Tx, claim: Claim, retry: NextRun, blamed: Collection[str]) -> bool:
    """Locks the execution. It parks on no key, so no event cuts the backoff short."""
    lock_claim(tx, claim)
    if claim.ending:
        return False
    clear_failures(tx, claim.id, blamed, Resume.FAILED)
    values = _values(claim, Park(Status.RETRYING, until=retry.until))
    retries = claim.retries + retry.counts
    replace_if_held(tx, claim, retry.labels)
    tx.run(_BACK_OFF, arguments=retry.arguments, route=retry.route, retries=retries, **values)
    return True
