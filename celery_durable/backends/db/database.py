"""Running a function as a transaction, retrying it, and doing what follows its commit."""

from __future__ import annotations

import functools
import math
import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

import sqlalchemy as sa

from celery_durable.backends import migrations, schema
from celery_durable.backends.db import faults, limits, refusals, sealed
from celery_durable.backends.db.connections import Connections
from celery_durable.backends.db.outer_transactions import (
    OuterTransaction,
    chosen,
    joining,
    unjoined,
)
from celery_durable.backends.db.pipeline import Pipeline
from celery_durable.backends.db.sql import ARG_PREFIX, PerDialect, Returning, Row, Rows, skew
from celery_durable.backends.db.urls import MEMORY, parse_url, show_url
from celery_durable.backends.db.vault import Vault
from celery_durable.backends.db.watchdog import Watch
from celery_durable.backends.types import opener
from celery_durable.core.dry_runs import WriteRefused, is_dry_run
from celery_durable.core.durations import to_micros
from celery_durable.core.keyring import Keyring
from celery_durable.core.logs import Outage
from celery_durable.core.policy import Policy
from celery_durable.core.records import Hint
from celery_durable.core.values.boundary import Values
from celery_durable.errors import EventNotFoundError, ExecutionNotFoundError, StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")
Statement = sa.Executable | PerDialect

#: The least that a repeat of a unit gets: enough to connect, or to wait once for a lock.
_LAST_TRY_SECONDS = 1.5
#: A short lease must not make the server drop transactions on a host that is merely busy.
_LEAST_STALL_SECONDS = 5
_TOUCH = schema.store.update().where(sa.false()).values(id=schema.store.c.id)
_NOT_FOUND = (EventNotFoundError, ExecutionNotFoundError)
_within: ContextVar[float] = ContextVar("celery_durable_within", default=math.inf)


class RunAgain(Exception):  # noqa: N818
    """A unit on a connection of our own asks to be rolled back, and run again."""


class PostCommit(NamedTuple):
    """What is to be done once a unit of work has committed. If it is lost, the sweeper does it."""

    #: To publish, by execution id. Only `scheduling` adds to them.
    hints: dict[str, Hint]
    #: The numbers of the events to dispatch.
    events: list[int]
    #: For the `event_dispatched` signal: each dispatched event's name and addressee, by number.
    dispatched: dict[int, tuple[str, str | None]]
    #: The executions that have started or been cancelled under a limit. See `limits.reviews`.
    reviews: list[str]
    #: Work that it had to leave for another transaction.
    remainders: list[Callable[[], object]]
    #: The merged values that have chores, in order. See `executions.merge_chores`.
    merges: dict[str, None]


class Tx:
    """One unit of work on one connection.

    Statements run in order, but perhaps only once a result is read or the unit ends. So two reads
    that are made before either is looked at can share a round trip.
    """

    def __init__(
        self,
        db: Database,
        connection: sa.Connection,
        post_commit: PostCommit,
        seen: dict[str, Any],
        watch: Watch,
        pipeline: Pipeline | None = None,
    ) -> None:
        self.db = db
        self.connection = connection
        self.post_commit = post_commit
        self.began = db.monotonic()
        self._seen = seen
        self._watch = watch
        self._pipeline = pipeline
        self._atomic = self._is_own = False
        #: False if values go in as they are, with nothing to check first.
        self._guards_values = db.keyring.seals or db.vault.must_look
        #: Whether an earlier attempt at this unit may have committed, and its reply been lost.
        self.repeated = bool(seen)
        #: How long earlier attempts took, in seconds.
        self.waited: float = self.began - seen.setdefault("began", self.began)

    @property
    def is_pipelined(self) -> bool:
        """Whether a statement whose result is not read yet costs no round trip of its own."""
        return self._pipeline is not None

    def first_seen(self, name: str, value: T) -> T:
        """The value that the earliest attempt gave here, from before any attempt changed it."""
        return cast("T", self._seen.setdefault(name, value))

    def perform(self, unit: Callable[[Tx], T], *, atomic: bool) -> T:
        self._is_own = True
        if not atomic:
            return unit(self)
        if is_dry_run():
            raise WriteRefused
        self._atomic = True
        self._command(self.db.dialect.begin(self.db.connections.stall_seconds))
        outcome = unit(self)
        self.commit()
        if self._pipeline:
            self._pipeline.flush()
        return outcome

    def together(self, part: Callable[[Tx], T]) -> T:
        """Statements that must commit as one, even in a unit whose others each commit alone."""
        return self.perform(part, atomic=True) if self._is_own and not self._atomic else part(self)

    def commit(self) -> None:
        """For a unit whose only read can follow its commit, and so share that round trip."""
        if self._atomic:
            self._command("COMMIT")
            self._atomic = False

    def run(self, statement: Statement, /, **values: Any) -> Rows:
        return self._run(statement, [values])

    def run_ahead(self, statement: Statement, /, **values: Any) -> Rows:
        """Like `run`, but even where it commits alone, it may wait to travel with the next read."""
        return self._run(statement, [values], is_ahead=True)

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

    def as_stored(
        self, statement: sa.Executable, rows: Sequence[Mapping[str, Any]]
    ) -> Sequence[Mapping[str, Any]]:
        """Rows as they are sent with this statement: sealed, and checked against size limits."""
        if self._guards_values and (rows[0] or not isinstance(statement, sa.Select)):
            rows = self._sealed(statement, rows)
        self._watch.ask()
        rows = limits.fit(self.connection, rows, self.db.shown_url)
        self._watch.answered()
        return rows

    def _command(self, sql: str) -> None:
        if self._pipeline:
            self._pipeline.command(sql)
        else:
            self._watch.ask()
            self.connection.exec_driver_sql(sql)
            self._watch.answered()

    def _run(
        self, statement: Statement, rows: Sequence[Mapping[str, Any]], *, is_ahead: bool = False
    ) -> Rows:
        built = statement.on(self.db.dialect) if isinstance(statement, PerDialect) else statement
        if is_dry_run() and not built.is_select:
            raise WriteRefused
        rows = self.as_stored(built, rows)
        opener.set(self.db.vault.open)
        if self._pipeline and (result := self._pipeline.run(built, rows)) is not None:
            if not self._atomic:  # Sent together, they would commit together.
                self._pipeline.commit_last() if is_ahead else self._pipeline.flush()
            return cast("Rows", result)
        self._watch.ask()
        executed = self.db.dialect.execute(self.connection, built, [_named(row) for row in rows])
        self._watch.answered()
        return cast("Rows", executed)

    def _sealed(
        self, statement: sa.Executable, rows: Sequence[Mapping[str, Any]]
    ) -> Sequence[Mapping[str, Any]]:
        db, names = self.db, sealed.arguments_of(statement, self.connection.dialect)
        if sealed.LITERAL in names and db.keyring.seals:
            raise TypeError("A sealed column takes its value by `arg`, which encrypts it.")
        names -= {sealed.LITERAL}
        if not any(row[name] for row in rows for name in names):
            return rows
        if db.vault.must_look:
            if not db.dialect.row_locks and db.in_transaction():
                self.run(_TOUCH)  # See `take_write_lock`.
            db.vault.look(self)
        later = self.post_commit.remainders
        if db.keyring.seals and not db.vault.is_encrypted and db.vault.follow_write not in later:
            later.append(db.vault.follow_write)
        return db.vault.seal(names, rows)


def _named(values: Mapping[str, Any]) -> dict[str, Any]:
    # Not every driver knows that a str enum is a str.
    return {
        ARG_PREFIX + name: str(value) if isinstance(value, str) else value
        for name, value in values.items()
    }


class Database(ABC):
    """Runs units of work: functions that take a `Tx`. Nothing connects until the first one.

    A unit runs on the caller's transaction if there is one, and else on a connection of our own.
    """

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
        timeout = policy.database_timeout
        stall_seconds = max(min(policy.lease, timeout), _LEAST_STALL_SECONDS)
        self.connections = Connections(parsed, stall_seconds, timeout, connect_args or {})
        self.dialect = self.connections.dialect
        self.outage = Outage("database")
        self.vault = Vault(self)
        #: Until when it waits for no lock of each kind, on `monotonic`. See `executions.holds`.
        self.wary_until: dict[str, float] = {}
        #: By their numbers in the outbox, and among the events.
        self.refused_queued = refusals.SetAside[int](self.monotonic)
        self.refused_events = refusals.SetAside[int](self.monotonic)
        #: The executions whose held events were refused, by id.
        self.refused_owed = refusals.SetAside[str](self.monotonic)
        #: By event name, the shapes of filters that were last seen in use. See `waits.lone`.
        self.known_shapes: dict[str, list[str]] = {}
        #: Microseconds by which tests have moved the clock.
        self.skew = 0
        #: Set by a web framework, to find the transaction that this thread has open.
        self.find_transaction: Callable[[], OuterTransaction | None] = lambda: None
        self.on_dispatched: Callable[[int, str, str | None], object] = lambda *event: None
        #: Called for a timer that is set to fall due before the next sweep.
        self.look_soon: Callable[[], object] = lambda: None
        #: Entered around the store's own statements, to keep them out of traces.
        self.quietly: Callable[[], AbstractContextManager[object]] = nullcontext
        self.migrate_command = "celery -A <your app> durable migrate"
        self._id: str | None = None
        #: Where the tables are. Statements on a caller's connection name it.
        self.schema_name: str | None = None

    @property
    def id(self) -> str:
        """Tells this store from any other. The first use checks the schema."""
        return self.open()

    @property
    def is_open(self) -> bool:
        return self._id is not None

    @property
    def values(self) -> Values:
        return Values(self.policy, self.vault.keyed)

    @property
    def keyring(self) -> Keyring:
        return self.policy.encryption_keys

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
            self._id = self._retrying(lambda watch: self._prepare(watch, migrate))
        return self._id

    def _prepare(self, watch: Watch, migrate: bool) -> str:
        """Never migrates on a connection that is not its own. A migration may take its time."""
        if outer := self.outer_transaction():
            if self._id is not None and not migrate:  # Finding the transaction has opened it.
                return self._id
            with outer.borrow() as connection, self.bounded(connection):
                if self.dialect.name == "sqlite" and outer.uncommitted:
                    with suppress(sa.exc.OperationalError):  # See `take_write_lock`.
                        connection.execute(_TOUCH)
                return self._check(connection)
        with self.connections.borrow(watch=watch) as connection:
            watch.ask()
            may_migrate = (migrate or self.policy.auto_migrate) and not is_dry_run()
            if not (may_migrate and migrations.is_behind(connection)):
                return self._check(connection)
            watch.answered()
        with self.connections.borrow(spare=True) as connection:
            # The harness hands a database in memory on to later stores, with any keys.
            keyring = Keyring() if self.connections.url == MEMORY else self.keyring
            migrations.upgrade(self.dialect, connection, keyring)
            found = self._check(connection)
            if connection.engine is not self.connections.engine:
                self.connections.discard(connection)  # Or a sender would keep a second one.
            return found

    def _check(self, connection: sa.Connection) -> str:
        found, secret = migrations.check(connection, self.shown_url, self.migrate_command)
        self.vault.learn(secret)
        if self.dialect.schema_query:
            self.schema_name = connection.exec_driver_sql(self.dialect.schema_query).scalar()
        return found

    def is_reached_by(self, connection: sa.Connection, *, on_any_path: bool = False) -> bool:
        """Whether someone else's connection is to this store, however its URL is spelt."""
        self.open_if_locked_by(connection)
        with joining(self, None):
            ours = self.id
        # To MySQL a schema is a database, and a connection to another one is not to the store.
        is_postgresql = self.dialect.name == connection.dialect.name == "postgresql"
        schema = self.schema_name if on_any_path and is_postgresql else None
        with self.bounded(connection):
            return ours == migrations.store_id(connection, schema)

    def open_if_locked_by(self, connection: sa.Connection) -> None:
        if self._id is None and self._may_be_locked_by(connection):
            self._id = self._check(connection)

    def _may_be_locked_by(self, connection: sa.Connection) -> bool:
        """On SQLite, our own connection would then wait for its own thread."""
        if not self.dialect.name == connection.dialect.name == "sqlite":
            return False
        theirs = connection.exec_driver_sql("PRAGMA database_list").all()[0].file
        ours = self.connections.url.database or ""
        writing = getattr(connection.connection.driver_connection, "in_transaction", False)
        return bool(writing and theirs and os.path.realpath(theirs) == os.path.realpath(ours))

    def outer_transaction(self) -> OuterTransaction | None:
        """The transaction that this thread's work goes through, if it is not the store's own."""
        explicit = chosen()
        return explicit[self] if self in explicit else self.find_transaction()

    def in_transaction(self) -> bool:
        """Whether what is written now waits for the caller's commit."""
        outer = self.outer_transaction()
        return outer is not None and outer.uncommitted

    def has_own_connections(self) -> bool:
        """False where there is only one connection: in memory, and under a test runner."""
        return self.connections.url != MEMORY and self.outer_transaction() is None

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Call this now, or once the caller has committed. Then it must not fail the caller."""
        outer = self.outer_transaction()
        if outer is None or not outer.uncommitted:
            callback()
            return

        def committed() -> None:
            try:
                with unjoined(self):
                    callback()
            except StoreUnavailableError as error:  # The sweeper does what is left.
                self.outage.began(error)

        self._on_commit(outer, committed)

    def _on_commit(self, outer: OuterTransaction, callback: Callable[[], object]) -> None:
        outer.on_commit(callback)

    def take_write_lock(self) -> None:
        """On SQLite, a transaction that reads first fails at once if another writes meanwhile."""
        self.work(lambda tx: tx.run(_TOUCH))

    def close(self) -> None:
        self.connections.close()

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Give this thread's units less time than `database_timeout`."""
        token = _within.set(min(seconds, _within.get()))
        try:
            yield
        finally:
            _within.reset(token)

    @property
    def timeout(self) -> float:
        return min(self.policy.database_timeout, _within.get())

    @contextmanager
    def bounded(self, connection: Any) -> Iterator[Watch]:
        """For statements of ours outside a unit, on SQLAlchemy's or a driver's connection.

        A server that leaves them unanswered is cut off, which raises `StoreUnavailableError`.
        """
        if hasattr(connection, "exec_driver_sql"):
            connection = connection.connection.driver_connection
        with Watch(self.timeout, connection) as watch:
            watch.ask()
            try:
                yield watch
            except Exception as error:
                if watch.has_fired:
                    raise self.timed_out(watch.seconds) from error
                raise

    def work(self, unit: Callable[[Tx], T], *, atomic: bool = True, spare: bool = False) -> T:
        """Run a unit, which must be safe to repeat: the reply to its commit may get lost."""
        if self._id is None and not is_dry_run():  # That may read a store of an older revision.
            self.open()
        skew.set(self.skew)
        # Kept across attempts, since an earlier one may have committed. A spare hint does no harm.
        post_commit = PostCommit({}, [], {}, [], [], {})
        seen: dict[str, Any] = {}

        def attempt(watch: Watch) -> T:
            with self.connections.borrow(spare=spare, watch=watch) as connection:
                try:
                    pipeline = Pipeline.on(connection, watch)
                    tx = Tx(self, connection, post_commit, seen, watch, pipeline)
                    return tx.perform(unit, atomic=atomic)
                except BaseException as error:
                    # A read that found nothing has left the connection as it was.
                    if atomic or not isinstance(error, _NOT_FOUND):
                        self.connections.discard(connection)
                    raise

        if outer := self.outer_transaction():
            try:
                with (
                    self.quietly(),
                    outer.borrow(self.schema_name) as connection,
                    self.bounded(connection) as watch,
                ):
                    outcome = unit(Tx(self, connection, post_commit, seen, watch))
            except sa.exc.DBAPIError as error:
                raise self.diagnose(error) from error.orig
        else:
            outcome = self._retrying(attempt)
        if any(post_commit):
            deferred = outer is not None and outer.uncommitted
            self.after_commit(lambda: self.follow_up(post_commit, deferred=deferred))
        return outcome

    @abstractmethod
    def follow_up(self, post_commit: PostCommit, *, deferred: bool) -> None:
        """`deferred` means that the commit was the caller's, who may have undone part of it."""

    def _retrying(self, attempt: Callable[[Watch], T]) -> T:
        """Get past contention, and connections that were dropped or went silent. Else fail fast."""
        seconds = timeout = self.timeout
        give_up = time.monotonic() + timeout
        reconnects = 2
        held_up: StoreUnavailableError | None = None
        while True:
            try:
                with self.quietly(), Watch(seconds) as watch:
                    return attempt(watch)
            except RunAgain:
                if time.monotonic() > give_up:
                    raise self.timed_out(timeout) from None
            except sa.exc.TimeoutError:  # The pool's connections all wait for the server.
                raise self.timed_out(timeout) from None
            except sa.exc.DBAPIError as error:
                failure = self.diagnose(error)
                if watch.has_fired and held_up is not None:
                    # It answered a moment ago, and a queue for a lock can outlast the time left.
                    raise held_up from None
                if watch.has_fired:
                    # The idle ones most likely went silent with it. A new one gets a last try.
                    self.connections.close()
                    if reconnects < 0 or error.statement is None:
                        raise self.timed_out(timeout) from None
                    reconnects = -1
                elif failure.fault == "contention" and time.monotonic() < give_up:
                    held_up = failure
                    time.sleep(random.uniform(0.001, 0.02))
                elif error.connection_invalidated and reconnects > 0:
                    reconnects -= 1
                else:
                    is_silent = reconnects < 0 and failure.fault == "outage"
                    raise (self.timed_out(timeout) if is_silent else failure) from None
            seconds = max(give_up - time.monotonic(), min(_LAST_TRY_SECONDS, timeout))

    def timed_out(self, seconds: float) -> StoreUnavailableError:
        setting = " (durable_database_timeout)" if seconds == self.policy.database_timeout else ""
        return StoreUnavailableError(
            f"The store at {self.shown_url} is unavailable: it did not answer within "
            f"{round(seconds, 2):g} s{setting}. Check the database and the network, and try again.",
            url=self.shown_url,
        )

    def _packet_limit(self) -> int:
        with joining(self, None):
            asked = self.work(lambda tx: tx.run(limits.PACKET_LIMIT).scalar_one(), atomic=False)
        return int(asked)

    def diagnose(
        self, error: BaseException, *, disconnected: bool = False
    ) -> StoreUnavailableError:
        return faults.diagnose(
            error, self.dialect, self.shown_url, self._packet_limit, disconnected=disconnected
        )


def transaction(
    unit: Callable[Concatenate[Tx, P], T], *, atomic: bool = True
) -> Callable[Concatenate[Database, P], T]:
    """Callers of the decorated function pass a `Database` in the place of its `Tx`."""

    @functools.wraps(unit)
    def run(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return db.work(lambda tx: unit(tx, *args, **kwargs), atomic=atomic)

    return run


def autocommit(unit: Callable[Concatenate[Tx, P], T]) -> Callable[Concatenate[Database, P], T]:
    """The same for a function whose statements each commit alone."""
    return transaction(unit, atomic=False)
