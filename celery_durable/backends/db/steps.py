"""The transaction of `ctx.transaction` or `ctx.atomic`, as the store's statements see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TypeVar

import sqlalchemy as sa

from celery_durable.backends.db.database import Database, Tx
from celery_durable.backends.db.outer_transactions import OuterTransaction, joining
from celery_durable.backends.dialects.sessions import (
    READ_ONLY,
    SAVEPOINT,
    SESSION,
    SESSIONS,
    Settings,
    changed,
)
from celery_durable.core.records import Claim, Labels
from celery_durable.errors import StoreUnavailableError, UsageError

T = TypeVar("T")


@contextmanager
def bounded_ends(db: Database, connection: object, block: AbstractContextManager[T]) -> Iterator[T]:
    """Bound the statements that enter and leave a block, but not what runs inside it."""
    with db.bounded(connection) as watch, block as entered:
        watch.answered()
        try:
            yield entered
        finally:
            watch.ask()


@contextmanager
def savepoint(tx: Tx) -> Iterator[None]:
    """A failure in the block leaves the transaction usable."""
    tx.run(sa.text("SAVEPOINT durable_try"))
    try:
        yield
    except Exception:
        if not tx.connection.invalidated:
            # After a deadlock MySQL has rolled back everything, and the savepoint is gone.
            with suppress(sa.exc.OperationalError) if tx.db.dialect.gap_locks else nullcontext():
                tx.run(sa.text("ROLLBACK TO SAVEPOINT durable_try"))
                tx.run(sa.text("RELEASE SAVEPOINT durable_try"))
        raise
    tx.run(sa.text("RELEASE SAVEPOINT durable_try"))


@contextmanager
def all_or_nothing(tx: Tx) -> Iterator[None]:
    """For a caller's transaction, which may catch an error of the block and commit."""
    if not tx.db.dialect.row_locks:  # Python begins one only for a write, so RELEASE would commit.
        tx.db.take_write_lock()
    with savepoint(tx):
        yield


@contextmanager
def with_settings(
    db: Database, connection: sa.Connection, wanted: Settings, latest: Settings
) -> Iterator[None]:
    """Put `wanted` in force for this block, on a connection whose settings are `latest`."""
    sessions, names = SESSIONS[db.dialect.name], changed(wanted, latest)
    if not names:
        yield
        return
    theirs = {name: latest[name] for name in names}
    sessions.write(connection, {name: wanted[name] for name in names})
    try:
        yield
    except BaseException:
        with suppress(sa.exc.SQLAlchemyError):  # If the transaction has failed, so does this.
            sessions.write(connection, theirs)
        raise
    sessions.write(connection, theirs)


def end_abandoned(db: Database, usual: Settings) -> None:
    """The server may not know that a step's connection is lost, and keep its rows locked."""

    def unit(tx: Tx) -> None:
        try:
            with db.bounded(tx.connection):
                SESSIONS[db.dialect.name].end(tx.connection, usual[SESSION])
        except sa.exc.DBAPIError as error:  # It has ended, or is not ours to end.
            if error.connection_invalidated:
                raise

    if usual.get(SESSION):
        with suppress(StoreUnavailableError), joining(db, None):
            db.work(unit, atomic=False)


class StepTransaction:
    """Our statements run with the settings that the step began with, whatever it has set since."""

    uncommitted = True

    def __init__(
        self,
        db: Database,
        outer: OuterTransaction,
        usual: Settings,
        *,
        connection: sa.Connection | None = None,
        is_of_test: bool = False,
    ) -> None:
        #: What the function of `ctx.transaction` was given. It has `SAVEPOINT` set.
        self.connection = connection
        #: The claim and key of a record that is written, if the claim has yet to be checked.
        self.unchecked: tuple[Claim, str] | None = None
        #: The executions that the function has locked by a cancel. Its own may be among them.
        self.locked: set[str] = set()
        #: Those that the function has set. To write them sooner would lock the execution.
        self.labels: Labels = {}
        #: The settings that `begin_checkpoint` has replaced, if they outlast the transaction.
        self.replaced: Settings = {}
        self._db = db
        self._sessions = SESSIONS[db.dialect.name]
        self._outer = outer
        self._usual = self._latest = usual
        self._limits: Settings = {}
        self._is_of_test = is_of_test

    @contextmanager
    def borrow(self, schema: str | None = None) -> Iterator[sa.Connection]:
        with (
            self._outer.borrow(schema) as connection,
            bounded_ends(self._db, connection, self._as_it_began(connection)),
        ):
            yield connection

    @contextmanager
    def _as_it_began(self, connection: sa.Connection) -> Iterator[None]:
        self._latest = self._sessions.read(connection, then_write=self._limits)
        if (self._usual.get(READ_ONLY), self._latest.get(READ_ONLY)) == ("off", "on"):
            raise UsageError(  # The server's own error is the one that a standby gives.
                "The step has made its transaction READ ONLY, so nothing can be recorded in it. "
                "Leave that out, or use ctx.step."
            )
        if not (self.replaced or self._sessions.writes_are_local):
            self.replaced = {name: self._latest[name] for name in self._limits}
        wanted = {name: value for name, value in self._usual.items() if name not in self._limits}
        with with_settings(self._db, connection, wanted, self._latest):
            yield

    def on_commit(self, callback: Callable[[], object]) -> None:
        self._outer.on_commit(callback)

    def has_snapshot(self) -> bool:
        if self._latest is self._usual and self._outer.has_snapshot():  # Nothing is read yet.
            return True
        return not self._is_of_test and self._sessions.has_snapshot(self._usual, self._latest)

    def is_pooled(self) -> bool:
        return self._db.dialect.name == "postgresql" and self._latest[SESSION] is None

    def begin_checkpoint(self) -> None:
        """The function has returned, so from the next statement on, our limits may apply."""
        if self.connection is not None:
            self._check_still_open(self.connection)
        if not self._is_of_test:
            # The server ends a wait for a lock before we would give up on the server.
            seconds = self._db.connections.stall_seconds, self._db.timeout / 2
            self._limits = self._sessions.limits(self._usual, *seconds)

    def _check_still_open(self, connection: sa.Connection) -> None:
        """After a deadlock MySQL goes on outside the transaction, and would commit a checkpoint."""
        try:
            with self._db.bounded(connection):
                connection.exec_driver_sql(f"RELEASE {SAVEPOINT}")
        except sa.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise UsageError(
                "The transaction of ctx.transaction ended before its function did, so the step "
                "cannot be recorded. Let database errors escape, or catch them outside a "
                "`with connection.begin_nested():` block."
            ) from None
