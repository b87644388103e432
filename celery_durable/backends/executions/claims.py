"""Claims: who may write to an execution, and for how long."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Callable, Collection
from typing import Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, autocommit, transaction
from celery_durable.backends.db.sql import NOW, Returning, Row, arg, later, many, word
from celery_durable.backends.schema import executions
from celery_durable.core.interrupts import ClaimLost, Conflict
from celery_durable.core.records import Claim, Hint
from celery_durable.core.states import Status
from celery_durable.errors import StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")
E = executions.c

TOKEN = arg("token", sa.BigInteger)
#: The guard on every write that a pass makes.
HELD = sa.and_(E.id == arg("id"), E.claim == TOKEN)
HINT_COLUMNS = (E.id, E.task, E.route)
#: For a row that may run now, and whose hint follows the commit.
HINTED = {"run_at": NOW, "hinted_at": NOW, "due_at": later("grace")}
LEASED = {"run_at": later("lease"), "due_at": later("lease")}

_ALREADY_MINE = E.claim == TOKEN
# Only in the same call. A pool also reuses a token, when it hands a dead child's message on.
_ALREADY_COUNTED = sa.and_(_ALREADY_MINE, arg("repeated", sa.Boolean))
_IS_RECOVERY = sa.and_(E.claim.is_not(None), ~_ALREADY_COUNTED)
#: A reply that took this much of a lease may tell of a claim that has lapsed since.
_SLOW_REPLY = 0.1
_CLAIM_FIELDS = [field.name for field in dataclasses.fields(Claim) if field.name in E]
_CLAIM = Returning(
    executions.update()
    .where(E.id == arg("id"), sa.or_(E.run_at <= NOW, _ALREADY_MINE))
    # In this order: MySQL lets each assignment see the ones before it.
    .ordered_values(
        (E.recoveries, E.recoveries + sa.case((_IS_RECOVERY, 1), else_=0)),
        (E.passes, E.passes + sa.case((_ALREADY_COUNTED, 0), else_=1)),
        (E.status, sa.case((E.ended_at.is_(None), word(Status.RUNNING)), else_=E.status)),
        (E.claim, TOKEN),
        (E.awaiting, sa.null()),
        *LEASED.items(),
    ),
    sa.select(*(E[name] for name in _CLAIM_FIELDS), NOW.label("now")).where(HELD),
)


def claim(db: Database, execution_id: str, token: int) -> Claim | None:
    """One guarded update, which succeeds only for a row that may run now."""
    attempted = False

    def unit(tx: Tx) -> Claim | None:
        nonlocal attempted
        repeated, attempted = attempted, True
        row = tx.change(_CLAIM, id=execution_id, token=token, lease=db.lease, repeated=repeated)
        if row is None:
            return None
        return Claim(
            token=token,
            blank=row.passes == 1 and not repeated,
            confirmed=_as_of(tx),
            renewed=tx.began,
            **row._asdict(),
        )

    return db.work(unit, atomic=False)


def _as_of(tx: Tx) -> float:
    """How recent a reply is. A process may freeze while one is on its way, and read it late."""
    now = tx.db.monotonic()
    return now if now - tx.began < _SLOW_REPLY * tx.db.policy.lease else tx.began


# A pass that checkpoints without pause is locked whenever the heartbeat looks, so it renews its
# own lease. It does so rarely, because changing an indexed column makes the update dearer.
_RUNNING_OUT = E.run_at < NOW + arg("lease", sa.BigInteger) // 2
_RENEWED = [
    (column, sa.case((_RUNNING_OUT, later("lease")), else_=column))
    for column in (E.due_at, E.run_at)
]
_NEWS = sa.select(
    NOW.label("now"), E.ending, sa.case((E.ending.is_not(None), E.error)).label("error")
).where(HELD)
_CONFIRM = Returning(executions.update().where(HELD).ordered_values(*_RENEWED), _NEWS)
CHECKPOINT = Returning(
    executions.update().where(HELD).ordered_values(*_RENEWED, (E.recoveries, 0)), _NEWS
)


def fence(tx: Tx, claim: Claim, *, checkpoint: bool = True) -> None:
    """Lock the execution, or raise `ClaimLost`. A checkpoint forgives earlier worker deaths."""
    statement = CHECKPOINT if checkpoint else _CONFIRM
    refresh(tx, claim, tx.change(statement, id=claim.id, token=claim.token, lease=tx.db.lease))


def refresh(tx: Tx, claim: Claim, news: Row | None) -> None:
    if news is None:
        raise ClaimLost("another worker has taken over")
    claim.now, claim.ending, claim.error = news[:3]
    claim.confirmed = _as_of(tx)


def patient(
    operation: Callable[Concatenate[Database, Claim, P], T],
) -> Callable[Concatenate[Database, Claim, P], T]:
    """An outage is no task failure: retry for as long as a lease, then leave it to recovery."""

    @functools.wraps(operation)
    def run(db: Database, claim: Claim, /, *args: P.args, **kwargs: P.kwargs) -> T:
        give_up = time.monotonic() + db.policy.lease
        pause = 0.05
        while True:
            try:
                outcome = operation(db, claim, *args, **kwargs)
            except StoreUnavailableError as error:
                if db.in_transaction():  # Only the whole transaction could be repeated.
                    if error.__cause__ and db.dialect.is_contention(error.__cause__):
                        raise Conflict(error) from error
                    raise
                db.outage.began(error)
                if time.monotonic() > give_up:
                    raise ClaimLost(str(error)) from None
                time.sleep(pause)
                pause = min(pause * 2, 1)
            else:
                db.outage.ended()
                return outcome

    return run


@patient
@autocommit
def confirm(tx: Tx, claim: Claim) -> None:
    fence(tx, claim, checkpoint=False)


@patient
@autocommit
def peek(tx: Tx, claim: Claim) -> None:
    refresh(tx, claim, tx.run(_NEWS, id=claim.id, token=claim.token).first())


_PROGRESS = executions.update().where(HELD).values(progress=arg("value"))


@patient
def set_progress(db: Database, claim: Claim, value: str) -> None:
    """After a transactional step's commit, which would otherwise hold the row's lock from now."""

    def write(tx: Tx) -> None:
        tx.run(_PROGRESS, id=claim.id, token=claim.token, value=value)

    db.after_commit(lambda: db.work(write, atomic=False))


_UNLOCKED = sa.select(E.id, E.claim).where(E.id.in_(many("ids"))).with_for_update(skip_locked=True)
_RENEW = executions.update().where(E.id.in_(many("ids")), E.run_at.is_not(None)).values(LEASED)


def renew(db: Database, claims: Collection[Claim]) -> int:
    """Extend leases. Locks the rows that are free, and gives the number that were not."""
    held = {(claim.id, claim.token) for claim in claims}
    ids = list({execution_id for execution_id, _ in held})

    def unit(tx: Tx) -> int:
        rows = tx.run(_UNLOCKED, ids=ids).all()
        if ours := [row.id for row in rows if tuple(row) in held]:
            tx.run(_RENEW, ids=ours, lease=db.lease)
        return len(ids) - len(rows)

    return db.work(unit, spare=True)


_DECIDED = sa.or_(E.ending.is_not(None), E.ended_at.is_not(None))
_ABANDON = Returning(
    executions.update()
    .where(HELD)
    .values(
        **HINTED,
        claim=0,  # Nobody's token, yet the next claim counts a death.
        error=sa.case((_DECIDED, E.error), else_=arg("error", E.error.type)),
    ),
    sa.select(*HINT_COLUMNS).where(E.id == arg("id")),
)


@transaction
def abandon(tx: Tx, execution_id: str, token: int, error: str) -> None:
    """End the lease of a process that is known to be dead. Locks the execution."""
    row = tx.change(
        _ABANDON, id=execution_id, token=token, error=error, grace=tx.db.redeliver_after
    )
    if row:
        tx.hints.append(Hint(*row))
