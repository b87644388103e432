"""Connections to the database, kept apart from forked children."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import sqlalchemy as sa

from celery_durable.backends.db.urls import MEMORY
from celery_durable.backends.db.watchdog import Watch
from celery_durable.backends.dialects import DIALECTS
from celery_durable.backends.dialects.sessions import SESSIONS

POOL_SIZE = 10
#: How long a statement of the store waits for a lock before its unit of work is tried again.
LOCK_SECONDS = 1.0

#: The watch of the `borrow` that this thread is in, which is told of a connection being made.
_borrowing: ContextVar[Watch] = ContextVar("celery_durable_borrowing")

_instances: weakref.WeakSet[Connections] = weakref.WeakSet()
#: Never freed: closing an inherited connection would end the parent's session.
_inherited: list[object] = []


class Connections:
    """Connections autocommit, so one statement is one round trip and a transaction says BEGIN."""

    def __init__(
        self, url: sa.URL, stall_seconds: float, timeout: float, connect_args: Mapping[str, Any]
    ) -> None:
        self.url = url
        self.dialect = DIALECTS[url.get_backend_name()]
        self.stall_seconds = stall_seconds
        self.timeout = timeout
        self.lock_seconds = min(LOCK_SECONDS, timeout / 2)
        defaults = self.dialect.connect_args(url)
        self._connect_args = {
            **{name: value for name, value in defaults.items() if name not in url.query},
            **connect_args,
        }
        #: One connection stays checked out, since a checkout costs as much as a statement.
        self._kept: list[sa.Connection] = []
        #: The thread of each `borrow` that is under way.
        self.borrowers: dict[object, int] = {}
        #: Whoever holds it keeps new borrowers waiting.
        self.turnstile = threading.RLock()
        self._memory_lock: Any = nullcontext()
        self._memory = url == MEMORY
        self._set_up: Callable[[sa.Engine], object] = lambda engine: None
        self._steps: sa.Engine | None = None
        if self._memory:
            self._memory_lock = threading.RLock()
            self.engine = self._spare = self._steps = self._create(poolclass=sa.StaticPool)
            sa.event.listen(self.engine, "handle_error", _keep_connection)
        else:
            self._create_engines()
            _instances.add(self)

    def _create_engines(self) -> None:
        self.engine = self._create(**_queue(POOL_SIZE, self.timeout, overflow=0))
        self._spare = self._create(**_queue(1, self.timeout, overflow=-1))
        self._steps = None
        sa.event.listen(self.engine, "connect", self._tune)
        self.set_up_own_engines(self._set_up)

    def set_up_own_engines(self, set_up: Callable[[sa.Engine], object]) -> None:
        """Call this on each engine that runs no SQL of a user's, now and when it is made anew."""
        self._set_up = set_up
        if not self._memory:
            set_up(self.engine)
            set_up(self._spare)

    def _engine_for_steps(self) -> sa.Engine:
        """Made at first use: a tracing tool that a pool process sets up sees only later engines."""
        with self.turnstile if self._steps is None else nullcontext():
            if self._steps is None:
                engine = self._create(**_queue(1, self.timeout, overflow=-1))
                sa.event.remove(engine, "connect", self._prepare)
                sa.event.listen(engine, "connect", self._prepare_for_step)
                self._steps = engine
            return self._steps

    def _engines(self) -> list[sa.Engine]:
        return [engine for engine in (self.engine, self._spare, self._steps) if engine]

    def _create(self, **pooling: Any) -> sa.Engine:
        engine = sa.create_engine(
            self.url,
            isolation_level="AUTOCOMMIT",
            pool_reset_on_return=None,
            hide_parameters=True,
            connect_args=self._connect_args,
            **pooling,
        )
        if self.dialect.name == "mysql":
            # Its drivers would say ROLLBACK at each return to the pool, and wait for the reply.
            vars(engine.dialect)["do_rollback"] = lambda connection: None
        sa.event.listen(engine, "do_connect", self._connect)
        sa.event.listen(engine, "connect", self._prepare)
        return engine

    def _connect(self, dialect: sa.Dialect, entry: object, args: Any, params: Any) -> Any:
        watch = _borrowing.get(Watch(0))
        watch.ask()
        return self.dialect.connect(dialect.loaded_dbapi, args, params, watch.follow)

    def _prepare(self, connection: Any, entry: object) -> None:
        self.dialect.prepare(connection, self.stall_seconds)

    def _prepare_for_step(self, connection: Any, entry: Any) -> None:
        SESSIONS[self.dialect.name].prepare(connection, entry.info)

    def _tune(self, connection: Any, entry: object) -> None:
        self.dialect.tune(connection, self.lock_seconds)

    @contextmanager
    def borrow(self, *, spare: bool = False, watch: Watch | None = None) -> Iterator[sa.Connection]:
        """A `spare` one never waits for the pool, and its waits for locks have no bound."""
        with self.turnstile:
            self.borrowers[loan := object()] = threading.get_ident()
        try:
            yield from self._lend(spare, watch)
        finally:
            self.borrowers.pop(loan, None)

    def wait_for_turn(self, seconds: float) -> bool:
        """Let an open connection come free for this thread. False if all stay busy."""
        if self.dialect.name == "sqlite":  # It has no limit on connections.
            return True
        give_up = time.monotonic() + seconds
        with self.turnstile:
            pool: Any = self.engine.pool
            while not (self._kept or pool.checkedin()) and pool.checkedout():
                if time.monotonic() > give_up:
                    return False
                time.sleep(0.002)
        return True

    def _lend(self, spare: bool, watch: Watch | None) -> Iterator[sa.Connection]:
        if spare or self._memory:
            with self._memory_lock, self._check_out(self._spare, watch) as connection:
                yield connection
            return
        try:
            connection = self._kept.pop()
        except IndexError:
            connection = self._check_out(self.engine, watch)
        try:
            if watch is not None:
                watch.follow(connection.connection.dbapi_connection)
            yield connection
        except BaseException:
            connection.close()
            raise
        # Keep it only if no other thread has one: another may be waiting for the pool.
        if len(self.borrowers) > 1 or self._kept:
            connection.close()
        else:
            self._kept.append(connection)

    @contextmanager
    def borrow_for_step(self) -> Iterator[sa.Connection]:
        """For a user's SQL. It has none of our settings, and the store never uses it by itself."""
        with self._memory_lock, self._check_out(self._engine_for_steps(), None) as connection:
            try:
                yield connection
            except BaseException:
                self.discard(connection)
                raise
            if not (self._memory or SESSIONS[self.dialect.name].resets):
                connection.invalidate()

    def _check_out(self, engine: sa.Engine, watch: Watch | None) -> sa.Connection:
        """Setting up a new connection is watched too."""
        with nullcontext(watch) if watch else Watch(self.timeout) as watching:
            token = _borrowing.set(watching)
            try:
                connection = engine.connect()
            finally:
                _borrowing.reset(token)
            watching.answered()
            watching.follow(connection.connection.driver_connection)
            return connection

    def discard(self, connection: sa.Connection) -> None:
        """Drop a connection in an unknown state. The server then rolls its transaction back."""
        if self._memory:
            connection.connection.rollback()
        else:
            connection.invalidate()

    def close(self) -> None:
        while self._kept:
            self._kept.pop().close()
        for engine in self._engines():
            engine.dispose()

    def _before_fork(self) -> None:
        # SQLite's file locks belong to a process, but its notes about them are inherited.
        if self.dialect.name == "sqlite":
            self.close()

    def _after_fork(self) -> None:
        _inherited.append(self._kept)
        self._kept = []
        for engine in self._engines():
            _inherited.append(engine.pool)
            engine.dispose(close=False)
        if self.borrowers:  # One may have been halfway through setting its engine up.
            self._create_engines()
        self.borrowers, self.turnstile = {}, threading.RLock()


def _keep_connection(error: sa.engine.ExceptionContext) -> None:
    """SQLAlchemy closes a connection that was interrupted, and this one holds the whole store."""
    error.is_disconnect = False


def _queue(size: int, timeout: float, *, overflow: int) -> dict[str, Any]:
    return {
        "poolclass": sa.QueuePool,
        "pool_size": size,
        "max_overflow": overflow,
        "pool_timeout": timeout,
        "pool_use_lifo": True,
    }


def _before_fork() -> None:
    for connections in list(_instances):
        connections._before_fork()


def _after_fork() -> None:
    for connections in list(_instances):
        connections._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
