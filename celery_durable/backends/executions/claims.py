"""Claims: who may write to an execution, and for how long."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, RunAgain, Tx, autocommit
from celery_durable.backends.db.sealed import Unopened, if_readable
from celery_durable.backends.db.sql import NOW, PerDialect, Returning, Row, Rows, arg, later, word
from celery_durable.backends.dialects import Dialect
from celery_durable.backends.executions.holds import HINT, hold, is_wary, locked_by_others
from celery_durable.backends.schema import executions
from celery_durable.core.interrupts import ClaimLost, Conflict
from celery_durable.core.records import Claim
from celery_durable.core.states import Status
from celery_durable.errors import ExecutionCancelledError, StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")
E = executions.c

TOKEN = arg("token", sa.BigInteger)
#: The guard on every write that a pass makes.
HELD = sa.and_(E.id == arg("id"), E.claim == TOKEN)
HINT_COLUMNS = (E.id, E.task, if_readable(E.route))
LEASED = {"run_at": later("lease"), "due_at": later("lease")}

_ALREADY_MINE = E.claim == TOKEN
# True when this call repeats a claim whose reply was lost. The token alone cannot show that: a pool
# reuses it when it gives a dead child's message to another child.
_ALREADY_COUNTED = sa.and_(_ALREADY_MINE, arg("repeated", sa.Boolean))
_IS_RECOVERY = sa.and_(E.claim.is_not(None), ~_ALREADY_COUNTED)
#: A reply that took this part of a lease is dated from its request: the lease may have run out.
_SLOW_REPLY = 0.1
_CLAIM_FIELDS = [field.name for field in dataclasses.fields(Claim) if field.name in E]
_HINTED_PLAIN = sa.func.coalesce(arg("plain", E.plain_task.type), E.plain_task)
_CLAIM = Returning(
    executions.update()
    .where(E.id == arg("id"), sa.or_(E.run_at <= NOW, _ALREADY_MINE))
    .where(E.task == sa.func.coalesce(arg("hinted", E.task.type), E.task))
    .where(sa.or_(E.plain_task.is_(None), E.plain_task == _HINTED_PLAIN))
    # In this order: MySQL lets each assignment see the ones before it.
    .ordered_values(
        (E.recoveries, E.recoveries + sa.case((_IS_RECOVERY, 1), else_=0)),
        (E.passes, E.passes + sa.case((_ALREADY_COUNTED, 0), else_=1)),
        (E.status, sa.case((E.ended_at.is_(None), word(Status.RUNNING)), else_=E.status)),
        (E.claim, TOKEN),
        (E.awaiting, sa.null()),
        *LEASED.items(),
    ),
    sa.select(*(if_readable(E[name]) for name in _CLAIM_FIELDS), NOW.label("now")).where(HELD),
)

# As if it had not been claimed: no pass and no death is counted.
_LEAVE = (
    executions.update()
    .where(HELD)
    .values(status=sa.case((E.ended_at.is_(None), word(Status.PENDING)), else_=E.status))
    .values(claim=None, passes=E.passes - 1, run_at=NOW, due_at=later("grace"), hinted_at=None)
)


@autocommit
def claim_execution(
    tx: Tx,
    execution_id: str,
    token: int,
    task: str | None = None,
    plain_task: str | None = None,
    *,
    read_ahead: Callable[[Tx, str, int], Rows] | None = None,
) -> Claim | None:
    """Take the lease of a row whose `run_at` has come, in one update. Else gives None.

    A late hint for a `task` that has since replaced itself must not run that task's code again.
    One for a `plain_task` must not run its replacement on the wrong queue. One that this process
    cannot open is left for another worker. `read_ahead` runs only if it costs no round trip.
    """
    if is_wary(tx) and locked_by_others(tx, [execution_id]):
        hold(tx, [(execution_id, HINT)])
        return None
    wanted: dict[str, object] = {"id": execution_id, "hinted": task, "plain": plain_task}
    wanted |= {"token": token, "lease": tx.db.lease, "repeated": tx.repeated}
    if read_ahead and tx.is_pipelined and not tx.repeated:
        claimed = tx.run_ahead(_CLAIM.both, **wanted)
        try:
            ahead, row = read_ahead(tx, execution_id, token), claimed.first()
        except sa.exc.DBAPIError as failure:
            if tx.db.diagnose(failure).fault != "refusal":
                raise
            raise RunAgain from None  # The claim may stand, and its pass is to meet the refusal.
    else:
        ahead, row = None, tx.change(_CLAIM, **wanted)
    if row is None:
        return None
    if Unopened in map(type, row):
        tx.run(_LEAVE, id=execution_id, token=token, grace=tx.db.redeliver_after)
        error = next(each.error for each in row if isinstance(each, Unopened))
        error.args = (f"The execution {execution_id!r} stays as it is. {error}", *error.args[1:])
        raise error
    is_fresh = row.passes == 1 and not tx.repeated
    claim = Claim(token=token, confirmed=_as_of(tx), renewed=tx.began, **row._asdict())
    claim.is_fresh, claim.read_ahead = is_fresh, ahead
    return claim


def _as_of(tx: Tx) -> float:
    """How recent a reply is. A process may freeze while one is on its way, and read it late."""
    now = tx.db.monotonic()
    return now if now - tx.began < _SLOW_REPLY * tx.db.policy.lease else tx.began


# A pass that checkpoints without pause is locked whenever the heartbeat looks, so it renews its
# own lease. It does so rarely, because changing an indexed column makes the update slower.
_RUNNING_OUT = E.run_at < NOW + arg("lease", sa.BigInteger) // 2
_RENEWED = [
    (column, sa.case((_RUNNING_OUT, later("lease")), else_=column))
    for column in (E.due_at, E.run_at)
]
LATEST = sa.select(
    NOW.label("now"),
    E.ending,
    if_readable(sa.case((E.ending.is_not(None), E.error)).label("error")),
    E.version,
).where(HELD)
_CONFIRM = Returning(executions.update().where(HELD).ordered_values(*_RENEWED), LATEST)
CHECKPOINT = Returning(
    executions.update().where(HELD).ordered_values(*_RENEWED, (E.recoveries, 0)), LATEST
)


class BehindClaim:
    """A checkpoint in one statement, for PostgreSQL. It writes only if the claim still holds."""

    def __init__(self, build: Callable[[sa.CTE, Dialect], sa.Executable]) -> None:
        """`build` is given the execution's locked row, and must select its columns first."""
        self.renewing = PerDialect(lambda dialect: build(CHECKPOINT.both.cte("held"), dialect))
        # Much cheaper, as it changes no row. It does as well while the lease is fresh.
        locked = LATEST.with_for_update()
        self._locking = PerDialect(lambda dialect: build(locked.cte("held"), dialect))

    def run(self, tx: Tx, claim: Claim, **values: Any) -> Row:
        """Locks the execution, or raises `ClaimLost`."""
        held = {"id": claim.id, "token": claim.token}
        if claim.recoveries or tx.db.monotonic() - claim.renewed > tx.db.policy.lease / 4:
            row = tx.run(self.renewing, **held, **values, lease=tx.db.lease).first()
            update_claim(tx, claim, row)
            claim.renewed = tx.began
        else:
            update_claim(tx, claim, row := tx.run(self._locking, **held, **values).first())
        assert row is not None
        return row


def lock_claim(tx: Tx, claim: Claim, *, checkpoint: bool = True) -> None:
    """Lock the execution's row, or raise `ClaimLost`. A checkpoint resets `recoveries`."""
    statement = CHECKPOINT if checkpoint else _CONFIRM
    update_claim(tx, claim, tx.change(statement, id=claim.id, token=claim.token, lease=tx.db.lease))


def lock_claim_with(tx: Tx, claim: Claim, read: Callable[[], T]) -> tuple[int, T]:
    """`lock_claim`, with reads that follow it in its round trip. Also gives the `version`."""
    held = {"id": claim.id, "token": claim.token, "lease": tx.db.lease}
    if tx.is_pipelined:
        locking, found = tx.run(CHECKPOINT.both, **held), read()
        latest = locking.first()
    else:
        latest, found = tx.change(CHECKPOINT, **held), read()
    update_claim(tx, claim, latest)
    assert latest is not None
    return latest.version, found


def update_claim(tx: Tx, claim: Claim, latest: Row | None) -> None:
    if latest is None:
        raise ClaimLost("another worker has taken over")
    claim.now, claim.ending, claim.error = latest[:3]
    claim.confirmed = _as_of(tx)
    if isinstance(claim.error, Unopened):  # Another's cancel must not keep a step unrecorded.
        message = f"The execution {claim.id!r} was cancelled. {claim.error.error}"
        cancelled = ExecutionCancelledError(message, execution_id=claim.id)
        claim.error = tx.db.values.dump_failure(cancelled)


def retry_on_outage(
    operation: Callable[Concatenate[Database, Claim, P], T],
) -> Callable[Concatenate[Database, Claim, P], T]:
    """An outage must not fail the task: retry for the length of a lease, then give the claim up."""

    @functools.wraps(operation)
    def run(db: Database, claim: Claim, /, *args: P.args, **kwargs: P.kwargs) -> T:
        give_up = time.monotonic() + db.policy.lease
        pause = 0.05
        while True:
            try:
                outcome = operation(db, claim, *args, **kwargs)
            except StoreUnavailableError as error:
                # In a transaction, only the whole of it could be repeated.
                if db.in_transaction() and error.fault == "contention":
                    raise Conflict(error) from error
                if db.in_transaction() or error.fault == "refusal":
                    raise
                db.outage.began(error)
                if error.fault == "contention":
                    # Nobody can take a locked row over, and giving up would run a step again.
                    give_up = time.monotonic() + db.policy.lease
                    continue
                if time.monotonic() > give_up:
                    raise ClaimLost(str(error)) from None
                time.sleep(pause)
                pause = min(pause * 2, 1)
            else:
                db.outage.ended()
                return outcome

    return run


@retry_on_outage
@autocommit
def confirm(tx: Tx, claim: Claim) -> None:
    lock_claim(tx, claim, checkpoint=False)


@retry_on_outage
@autocommit
def peek(tx: Tx, claim: Claim) -> None:
    update_claim(tx, claim, tx.run(LATEST, id=claim.id, token=claim.token).first())


_ROUTE = executions.update().where(HELD).values(route=arg("route"))


@autocommit
def set_route(tx: Tx, claim: Claim, route: str) -> None:
    tx.run(_ROUTE, id=claim.id, token=claim.token, route=route)
    claim.route = route


_PROGRESS = executions.update().where(HELD).values(progress=arg("progress"))


@retry_on_outage
def set_progress(db: Database, claim: Claim, value: str) -> None:
    def write(tx: Tx) -> None:
        tx.run(_PROGRESS, id=claim.id, token=claim.token, progress=value)

    write_for_show(db, lambda: db.work(write, atomic=False))


def write_for_show(db: Database, write: Callable[[], object]) -> None:
    """After a transactional step's commit, which would otherwise hold the row's lock from now."""
    try:
        db.after_commit(write)
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        db.outage.began(error)  # It is only for show, so it must not cut a step short.
