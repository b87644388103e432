"""Steps whose own writes commit with their checkpoint."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.faults import is_disconnect
from celery_durable.backends.db.outer_transactions import OuterConnection, joining
from celery_durable.backends.db.steps import StepTransaction, end_abandoned
from celery_durable.backends.dialects.sessions import SESSIONS, run
from celery_durable.backends.executions.checkpoints import read_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.backends.executions.fences import wait_at_fence
from celery_durable.core.interrupts import ClaimLost, Conflict
from celery_durable.core.records import Claim, Record
from celery_durable.core.states import StepStatus
from celery_durable.errors import StoreUnavailableError, UsageError


@contextmanager
def step_transaction(db: Database) -> Iterator[sa.Connection]:
    """Everything that this thread does on the store meanwhile joins it, the checkpoint last."""
    if of_test := db.outer_transaction():  # A test runner's connection: there is no other.
        with of_test.borrow() as connection, _savepoint(connection), _refusing_commits(connection):
            yield connection
        return
    sessions, begun, committing = SESSIONS[db.dialect.name], None, False
    try:
        with db.connections.borrow_for_step() as connection:
            outer = OuterConnection(connection)
            with db.bounded(connection):
                begun = sessions.begin(connection)
            step = StepTransaction(db, outer, begun.usual, connection=connection)
            with joining(db, step), _refusing_commits(connection):
                yield connection

            def commit() -> None:
                nonlocal committing
                committing = True
                with db.bounded(connection):
                    run(connection, begun.commit)

            if step.unchecked:
                commit_under_claim(db, *step.unchecked, commit)
            else:
                commit()
    except (sa.exc.DBAPIError, StoreUnavailableError) as error:
        failure = db.diagnose(error) if isinstance(error, sa.exc.DBAPIError) else error
        if failure.fault == "contention":
            raise Conflict(error) from error
        if isinstance(error, sa.exc.DBAPIError) and not is_disconnect(error):
            raise
        if begun:
            end_abandoned(db, begun.usual)
        if committing:  # Only the reply may be lost, and a needless hint does no harm.
            outer.committed()
        raise failure from None
    outer.committed()


def commit_under_claim(db: Database, claim: Claim, key: str, commit: Callable[[], object]) -> None:
    """Commit a step's transaction while a connection of our own has its execution locked.

    The step has written its record by now. So another commit of that key either shows here, or
    waits for this one. Raises `Conflict` if nothing was committed, and the store can tell why.
    """
    outcome: list[Exception | None] = []

    def unit(tx: Tx) -> None:
        lock_claim(tx, claim, checkpoint=False)
        if not outcome:  # This unit may be repeated, but the commit may not.
            found = read_record(tx, claim.id, key)
            if found and found.status == StepStatus.COMPLETED:
                raise ClaimLost("another worker has recorded the step")
            try:
                commit()
            except Exception as error:  # Not this connection's, so not for `work` to judge.
                outcome.append(error)
            else:
                outcome.append(None)
        if claim.recoveries and outcome == [None]:
            lock_claim(tx, claim)

    try:
        with joining(db, None):
            db.work(unit)
    except (ClaimLost, StoreUnavailableError) as error:
        if not outcome:
            raise (Conflict(error) if isinstance(error, ClaimLost) else error) from None
    if failure := outcome[0]:
        raise failure


@contextmanager
def _savepoint(connection: sa.Connection) -> Iterator[None]:
    connection.exec_driver_sql("SAVEPOINT durable_step")
    try:
        yield
    except BaseException:
        connection.exec_driver_sql("ROLLBACK TO SAVEPOINT durable_step")
        raise


@contextmanager
def _refusing_commits(connection: sa.Connection) -> Iterator[None]:
    """A commit or a rollback in the middle would separate the writes from their checkpoint."""
    refusal = UsageError(
        "The function of ctx.transaction must not commit or roll back its connection: its writes "
        "commit with the checkpoint. Raise to roll back, or use connection.begin_nested()."
    )
    attempts: list[object] = []

    def refuse(_: object) -> None:
        attempts.append(refusal)
        raise refusal

    for event in ("commit", "rollback"):
        sa.event.listen(connection, event, refuse)
    try:
        yield
    except Exception:
        if not attempts:  # Otherwise it merely follows from a refusal that was swallowed.
            raise
    finally:
        for event in ("commit", "rollback"):
            sa.event.remove(connection, event, refuse)
    if attempts:
        raise refusal


@retry_on_outage
def recorded(db: Database, claim: Claim, key: str) -> Record | None:
    """Waits at the fence and locks the execution, since a commit may still be on its way."""

    def unit(tx: Tx) -> Record | None:
        lock_claim(tx, claim, checkpoint=False)
        return read_record(tx, claim.id, key)

    db.work(lambda tx: wait_at_fence(tx, claim.id), atomic=False)
    return db.work(unit)
