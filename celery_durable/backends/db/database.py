"""Running units of work: transactions, retries, and the hints that follow a commit."""

from __future__ import annotations

import functools
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

import sqlalchemy as sa

from celery_durable.backends import migrations, schema
from celery_durable.backends.db.connections import Connections
from celery_durable.backends.db.outer_transactions import Joined, chosen, joining, unjoined
from celery_durable.backends.db.pipeline import Direct
from celery_durable.backends.db.sql import ARG_PREFIX, PerDialect, Returning, Row, Rows, skew
from celery_durable.backends.db.urls import parse_url, show_url
from celery_durable.core.durations import to_micros
from celery_durable.core.logs import Outage
from celery_durable.core.policy import Policy
from celery_durable.core.records import Hint
from celery_durable.errors import StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")
Statement = sa.Executable | PerDialect

_CONTENTION_SECONDS = 30
#: A short lease must not make the server drop transactions on a host that is merely busy.
_LEAST_STALL_SECONDS = 5
_TOUCH = schema.store.update().where(sa.false()).values(id=schema.store.c.id)


class Sequel(NamedTuple):
    """What follows a commit. If it is lost, the sweeper makes up for it."""

    #: To publish.
    hints: list[Hint]
    #: To dispatch, by number.
    events: list[int]
    #: To tell of: the name and addressee of each event that was dispatched, by number.
    dispatched: dict[int, tuple[str, str | None]]


class Tx:
    """One unit of work on one connection.

    Statements run in order, but perhaps only once a result is read or the unit ends. So two reads
    that are made before either is looked at can share a round trip.
    """

    def __init__(
        self, db: Database, connection: sa.Connection, sequel: Sequel, direct: Direct | None = None
    ) -> None:
        self.db = db
        self.connection = connection
        self.hints, self.events, self.dispatched = sequel
        self.began = db.monotonic()
        self._direct = direct
        self._atomic = False

    def perform(self, unit: Callable[[Tx], T], *, atomic: bool) -> T:
        if not atomic:
            return unit(self)
        self._atomic = True
        self._command(self.db.dialect.begin(self.db.connections.stall_seconds))
        outcome = unit(self)
        self._command("COMMIT")
        if self._direct:
            self._direct.flush()
        return outcome

    def run(self, statement: Statement, /, **values: Any) -> Rows:
        return self._run(statement, [values])

    def run_each(self, statement: Statement, rows: Iterable[Mapping[str, Any]]) -> None:
        if batch := list(rows):
            self._run(statement, batch)

    def change(self, statement: Returning, /, **values: Any) -> Row | None:
        """The row as this write left it, or None if its guard failed."""
        if self.db.dialect.returning:
            return self.run(statement.both, **values).first()
        if self.run(statement.write, **values).rowcount:
            return self.run(statement.read, **values).first()
        return None

    def _command(self, sql: str) -> None:
        if self._direct:
            self._direct.command(sql)
        else:
            self.connection.exec_driver_sql(sql)

    def _run(self, statement: Statement, rows: Sequence[Mapping[str, Any]]) -> Rows:
        built = statement.on(self.db.dialect) if isinstance(statement, PerDialect) else statement
        if self._direct and (result := self._direct.run(built, rows)) is not None:
            if not self._atomic:  # Sent together, they would commit together.
                self._direct.flush()
            return cast("Rows", result)
        return self.connection.execute(built, [_named(row) for row in rows])


def _named(values: Mapping[str, Any]) -> dict[str, Any]:
    # Not every driver knows that a str enum is a str.
    return {
        ARG_PREFIX + name: str(value) if isinstance(value, str) else value
        for name, value in values.items()
    }


class Database:
    """Nothing connects until the first unit of work."""

    def __init__(
        self,
        url: object,
        policy: Policy,
        publish: Callable[[Sequence[Hint]], object],
        connect_args: Mapping[str, Any] | None = None,
    ) -> None:
        parsed = parse_url(url)
        self.policy = policy
        self.publish = publish
        self.shown_url = show_url(parsed)
        stall_seconds = max(policy.lease, _LEAST_STALL_SECONDS)
        self.connections = Connections(parsed, stall_seconds, connect_args or {})
        self.dialect = self.connections.dialect
        self.outage = Outage("database")
        #: Microseconds by which tests have moved the clock.
        self.skew = 0
        #: Set by a web framework, to find the transaction that this thread has open.
        self.find_transaction: Callable[[], Joined | None] = lambda: None
        self.on_dispatched: Callable[[int, str, str | None], object] = lambda *event: None
        self.migrate_command = "celery -A <your app> durable migrate"
        self._id: str | None = None

    @property
    def id(self) -> str:
        """Tells this store from any other. The first use checks the schema."""
        return self.open()

    @property
    def lease(self) -> int:
        return to_micros(self.policy.lease)

    @property
    def redeliver_after(self) -> int:
        return to_micros(self.policy.redeliver_after)

    def monotonic(self) -> float:
        """This process's clock, in seconds, moved as far as the store's."""
        return time.monotonic() + self.skew / 1e6

    def open(self, *, migrate: bool = False) -> str:
        if self._id is None or migrate:
            self._id = self._retrying(lambda: self._prepare(migrate))
        return self._id

    def _prepare(self, migrate: bool) -> str:
        """Never migrates on a connection that is not its own."""
        if joined := self.joined():
            with joined.borrow() as connection:
                if self.dialect.name == "sqlite" and joined.uncommitted:
                    with suppress(sa.exc.OperationalError):  # See `take_write_lock`.
                        connection.execute(_TOUCH)
                return migrations.check(connection, self.shown_url, self.migrate_command)
        with self.connections.borrow() as connection:
            if (migrate or self.policy.auto_migrate) and migrations.is_behind(connection):
                migrations.upgrade(self.dialect, connection)
            return migrations.check(connection, self.shown_url, self.migrate_command)

    def is_reached_by(self, connection: sa.Connection) -> bool:
        """Whether someone else's connection is to this store, however its URL is spelt."""
        if self._id is None and self._may_be_locked_by(connection):
            self._id = migrations.check(connection, self.shown_url, self.migrate_command)
        with joining(self, None):
            return self.id == migrations.store_id(connection)

    def _may_be_locked_by(self, connection: sa.Connection) -> bool:
        """On SQLite, our own connection would then wait for its own thread."""
        if not self.dialect.name == connection.dialect.name == "sqlite":
            return False
        theirs = connection.exec_driver_sql("PRAGMA database_list").all()[0].file
        ours = self.connections.url.database or ""
        writing = getattr(connection.connection.dbapi_connection, "in_transaction", False)
        return bool(writing and theirs and os.path.realpath(theirs) == os.path.realpath(ours))

    def joined(self) -> Joined | None:
        """The transaction that this thread's work goes through, if it is not the store's own."""
        explicit = chosen()
        return explicit[self] if self in explicit else self.find_transaction()

    def in_transaction(self) -> bool:
        """Whether what is written now waits for the caller's commit."""
        joined = self.joined()
        return joined is not None and joined.uncommitted

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Call this now, or once the caller has committed. Then it must not fail the caller."""
        joined = self.joined()
        if joined is None or not joined.uncommitted:
            callback()
            return

        def committed() -> None:
            try:
                with unjoined(self):
                    callback()
            except StoreUnavailableError as error:  # The sweeper does what is left.
                self.outage.began(error)

        joined.on_commit(committed)

    def take_write_lock(self) -> None:
        """On SQLite, a transaction that reads first fails at once if another writes meanwhile."""
        self.work(lambda tx: tx.run(_TOUCH))

    def close(self) -> None:
        self.connections.close()

    def work(self, unit: Callable[[Tx], T], *, atomic: bool = True, spare: bool = False) -> T:
        """Run a unit, which must be safe to repeat: the reply to its commit may get lost."""
        self.open()
        # Kept across attempts, for the same reason. A needless hint does no harm.
        sequel = Sequel([], [], {})
        if joined := self.joined():
            outcome = self._attempt_within(joined, unit, sequel)
        else:
            outcome = self._retrying(lambda: self._attempt(unit, sequel, atomic, spare))
        if any(sequel):
            self.after_commit(lambda: self.follow_up(sequel))
        return outcome

    def follow_up(self, sequel: Sequel) -> None:
        if sequel.hints:
            self.publish(sequel.hints)
        for seq, event in sequel.dispatched.items():
            self.on_dispatched(seq, *event)

    def _attempt_within(self, joined: Joined, unit: Callable[[Tx], T], sequel: Sequel) -> T:
        skew.set(self.skew)
        try:
            with joined.borrow() as connection:
                return unit(Tx(self, connection, sequel))
        except sa.exc.DBAPIError as error:
            raise self.unavailable(error.orig or error) from error.orig

    def _attempt(self, unit: Callable[[Tx], T], sequel: Sequel, atomic: bool, spare: bool) -> T:
        skew.set(self.skew)
        with self.connections.borrow(spare=spare) as connection:
            try:
                tx = Tx(self, connection, sequel, Direct.on(connection))
                return tx.perform(unit, atomic=atomic)
            except BaseException:
                self.connections.discard(connection)
                raise

    def _retrying(self, attempt: Callable[[], T]) -> T:
        """Get past deadlocks and connections that were dropped while idle. Fail fast otherwise."""
        give_up = time.monotonic() + _CONTENTION_SECONDS
        reconnects = 2
        while True:
            try:
                return attempt()
            except sa.exc.TimeoutError as error:
                raise self.unavailable(error) from None
            except sa.exc.DBAPIError as error:
                cause = error.orig or error
                if self.dialect.is_contention(cause) and time.monotonic() < give_up:
                    time.sleep(random.uniform(0.001, 0.02))
                elif error.connection_invalidated and reconnects:
                    reconnects -= 1
                else:
                    raise self.unavailable(cause) from None

    def unavailable(self, cause: BaseException) -> StoreUnavailableError:
        reason = str(cause).strip().partition("\n")[0]
        return StoreUnavailableError(
            f"The store at {self.shown_url} is unavailable: {reason}. Check that the database is "
            "up and that durable_database_url is right, then try again.",
            url=self.shown_url,
        )


def _unit(
    atomic: bool,
) -> Callable[[Callable[Concatenate[Tx, P], T]], Callable[Concatenate[Database, P], T]]:
    def decorate(
        unit: Callable[Concatenate[Tx, P], T],
    ) -> Callable[Concatenate[Database, P], T]:
        @functools.wraps(unit)
        def run(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return db.work(lambda tx: unit(tx, *args, **kwargs), atomic=atomic)

        return run

    return decorate


#: Makes a function of a `Tx` into one transaction on a `Database`.
transaction = _unit(atomic=True)
#: The same for a function whose statements each commit alone.
autocommit = _unit(atomic=False)
