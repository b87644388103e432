"""Steps whose own writes commit with their checkpoint."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx, is_disconnect, transaction
from celery_durable.backends.db.outer_transactions import StepConnection, joining
from celery_durable.backends.executions.checkpoints import read_record
from celery_durable.backends.executions.claims import lock_claim, retry_on_outage
from celery_durable.core.interrupts import Conflict
from celery_durable.core.records import Claim, Record
from celery_durable.errors import UsageError


@contextmanager
def step_transaction(db: Database) -> Iterator[sa.Connection]:
    """Everything that this thread does on the store meanwhile joins it, the checkpoint last."""
    if of_test := db.outer_transaction():  # A test runner's connection: there is no other.
        with of_test.borrow() as connection, _savepoint(connection), _refusing_commits(connection):
            yield connection
        return
    outer = None
    try:
        with db.connections.borrow(spare=True) as connection:
            outer = StepConnection(connection)
            try:
                with db.dialect.without_stall_limit(connection, db.connections.stall_seconds):
                    connection.exec_driver_sql(db.dialect.begin(None))
                    outer.set_savepoint()
                    with joining(db, outer), _refusing_commits(connection):
                        yield connection
                    connection.exec_driver_sql("COMMIT")
            except BaseException:
                db.connections.discard(connection)
                raise
    except sa.exc.DBAPIError as error:
        failure = db.diagnose(error)
        if failure.fault == "contention":
            raise Conflict(error) from error
        if is_disconnect(error):
            if outer:  # Only the reply may be lost, and a needless hint does no harm.
                outer.committed()
            raise failure from None
        raise
    outer.committed()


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
@transaction
def recorded(tx: Tx, claim: Claim, key: str) -> Record | None:
    """Locks the execution, and so waits for a commit that may still be on its way."""
    lock_claim(tx, claim, checkpoint=False)
    return read_record(tx, claim.id, key)
