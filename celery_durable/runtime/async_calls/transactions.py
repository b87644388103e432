"""`aio.using`: joining a transaction whose connection belongs to an event loop.

A call may block on the broker, the result backend or a connection of the store's own, so it runs in
a thread like any other. It relays its statements to the task that awaits it, which runs them.
A blocking call has no such task: see `backlogs`.
"""

from __future__ import annotations

import asyncio
import sys
import threading
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar, cast

import sqlalchemy as sa
from celery import Celery

from celery_durable.backends.db.outer_transactions import (
    OuterConnection,
    UsingBlock,
    chosen,
    for_the_store,
    joining,
)
from celery_durable.backends.db.sql import skew
from celery_durable.backends.store import SqlStore
from celery_durable.errors import UsageError
from celery_durable.runtime.async_calls.backlogs import Backlog
from celery_durable.runtime.client.transactions import check_joinable
from celery_durable.runtime.compat.commits import after_each_commit, before_each_rollback
from celery_durable.runtime.off_loop import in_thread
from celery_durable.runtime.runtime import runtime_of

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection

T = TypeVar("T")

_ATTRIBUTE = "_celery_durable_joined_async"
_LOOK_SECONDS = 1
_SYNC_CALL = (
    "A blocking call inside aio.using() needs an answer from the transaction, which it cannot "
    "await. Await its twin in celery_durable.aio instead, such as aio.start(task.s(...)), "
    "aio.send_event(...) or aio.cancel(id)."
)
_AFTER_THE_BLOCK = (
    "This call comes from an asyncio task that was created inside aio.using(), and has outlived "
    "the block. Await that task inside the block, or create it after the block."
)

#: The relay of the call that this thread is making.
_relay: ContextVar[_Relay | None] = ContextVar("celery_durable_relay", default=None)
#: A connection takes one statement at a time, so its calls take turns.
_turns: weakref.WeakKeyDictionary[object, asyncio.Lock] = weakref.WeakKeyDictionary()
#: asyncio keeps a task alive only while someone refers to it.
_unawaited: set[asyncio.Future[Any]] = set()


@asynccontextmanager
async def using(given: Any, app: Celery | None) -> AsyncIterator[None]:
    # Importing it needs greenlet, which only those who have such a session are sure to have.
    from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, async_scoped_session

    if isinstance(given, async_scoped_session):
        given = given()  # Its scope may be the current task, which `gather` changes.
    if not isinstance(given, (AsyncSession, AsyncConnection)):
        raise UsageError(
            "aio.using() takes a SQLAlchemy AsyncSession or AsyncConnection, not "
            f"{type(given).__name__}. For a synchronous one, use celery_durable.using()."
        )
    store = await in_thread(lambda: runtime_of(app).store, holds_up_others=True)
    block = _Block(store, given)
    async with block.turn:
        connection = await block.connection()
        if not store.is_open:
            await connection.run_sync(_open_if_locked, store)
            with joining(store, None):
                await in_thread(store.open, holds_up_others=True)
        checks = connection.run_sync(lambda its: check_joinable(store, its))
        await _bounded(store, checks, store.timeout)
    try:
        with joining(store, block):
            yield
        async with block.turn:
            await block.flush()
    finally:
        block.is_left = True


def _open_if_locked(connection: sa.Connection, store: SqlStore) -> None:
    if connection.in_transaction():
        with for_the_store(connection):
            store.open_if_locked_by(connection)


async def call(fn: Callable[[], T]) -> T:
    """Make a blocking call off the loop, in the transaction of any `aio.using` for its store."""
    return await (_Relay().serve(fn) if is_in_block() else in_thread(fn))


def put_off(store: SqlStore, write: Callable[[], object]) -> bool:
    """For a blocking start or send. False if it can write by itself, as outside `aio.using`."""
    block = chosen().get(store)
    if not isinstance(block, _Block) or block.is_left or _relay.get() or _can_await():
        return False

    def write_on(connection: sa.Connection) -> None:
        with joining(store, _AsyncOuter.of(connection)):
            write()

    Backlog.add(block.behind, write_on)
    return True


def _can_await() -> bool:
    """Whether SQLAlchemy is the caller's caller, as under `run_sync` or in an ORM event."""
    return sys.modules["greenlet"].getcurrent().parent is not None


def is_in_block() -> bool:
    return any(isinstance(outer, _Block) for outer in chosen().values())


def _open_blocks() -> list[_Block]:
    return [each for each in chosen().values() if isinstance(each, _Block) and not each.is_left]


def refuse_in_block() -> None:
    """For a blocking call that would carry on without the store."""
    if _open_blocks():
        raise UsageError(_SYNC_CALL)


class _Block(UsingBlock):
    """Stands for the transaction in one `aio.using`."""

    def __init__(self, store: SqlStore, given: Any) -> None:
        self.store = store
        self.turn = _turns.setdefault(given, asyncio.Lock())
        self.is_left = False
        self._given, self._is_session = given, hasattr(given, "sync_session")
        super().__init__(store, self.behind)

    @property
    def behind(self) -> Any:
        """The `Session` or `Connection` that the async one wraps."""
        return self._given.sync_session if self._is_session else self._given.sync_connection

    async def connection(self) -> AsyncConnection:
        """A session has a new one after each commit."""
        given = self._given
        connection: AsyncConnection = await given.connection() if self._is_session else given
        return connection

    async def flush(self) -> None:
        if backlog := Backlog.of(self.behind):
            await self._given.run_sync(backlog.flush)

    @contextmanager
    def borrow(self, schema: str | None = None) -> Iterator[sa.Connection]:
        connection = self._reach()[0]
        with for_the_store(connection, schema):
            yield connection

    def has_snapshot(self) -> bool:
        return self._reach()[1].has_snapshot()

    def on_commit(self, callback: Callable[[], object]) -> None:
        self._reach()[1].on_commit(callback)

    def _reach(self) -> tuple[sa.Connection, OuterConnection]:
        if relay := _relay.get():
            relayed = relay.connection_of(self)
            return cast("sa.Connection", relayed), relayed.outer
        if self.is_left or not _can_await():
            raise UsageError(_AFTER_THE_BLOCK if self.is_left else _SYNC_CALL)
        if backlog := Backlog.of(self.behind):
            backlog.flush(self.behind)
        connection = self.behind.connection() if self._is_session else self.behind
        return connection, _AsyncOuter.of(connection)


class _AsyncOuter(OuterConnection):
    @classmethod
    def of(cls, connection: sa.Connection) -> OuterConnection:
        outer: OuterConnection | None = vars(connection).get(_ATTRIBUTE)
        if outer is None:
            outer = vars(connection)[_ATTRIBUTE] = cls(connection)
            before_each_rollback(connection, outer.rolled_back)
            after_each_commit(connection, outer.committed)
        return outer

    def committed(self) -> None:
        """Called inside `await session.commit()`, which returns once workers have been told."""
        if self.callbacks:
            done, self.callbacks = OuterConnection(self.connection, self.callbacks), []
            adapter: Any = self.connection.connection.dbapi_connection
            adapter.run_async(lambda _: _whatever_happens(done.committed))


async def _whatever_happens(fn: Callable[[], object]) -> None:
    await asyncio.shield(_in_background(in_thread(fn, holds_up_others=True)))


def _in_background(awaitable: Awaitable[T]) -> asyncio.Future[T]:
    task = asyncio.ensure_future(awaitable)
    _unawaited.add(task)
    task.add_done_callback(_unawaited.discard)
    return task


class _Abandoned(BaseException):
    """Unwinds a call that nobody awaits any more."""


_Request = tuple[Callable[[], Awaitable[Any]], Future[Any]]


class _Relay:
    """Carries one call's statements from its thread to the task that awaits it."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._requests: asyncio.Queue[_Request | None] = asyncio.Queue()
        self._abandoned: Future[Any] = Future()
        self._joined: dict[_Block, _Relayed] = {}

    async def serve(self, fn: Callable[[], T]) -> T:
        for block in _open_blocks()[-1:]:  # First, or each call in line would hold a thread.
            await self._join(block)
        job = _in_background(in_thread(lambda: self._make_call(fn), holds_up_others=True))
        job.add_done_callback(lambda _: self._requests.put_nowait(None))
        try:
            while request := await self._requests.get():
                work, reply = request
                try:
                    reply.set_result(await work())
                except Exception as error:
                    reply.set_exception(error)
        except BaseException as error:
            self._abandoned.set_exception(_Abandoned())
            job.cancel()
            # Half a start must never be committed. SQLAlchemy does the same in mid-statement.
            for relayed in () if isinstance(error, GeneratorExit) else self._joined.values():
                await relayed.target.invalidate()
            raise
        finally:
            for block in self._joined:
                block.turn.release()
        return job.result()

    def _make_call(self, fn: Callable[[], T]) -> T:
        token = _relay.set(self)
        try:
            return fn()
        finally:
            _relay.reset(token)

    def connection_of(self, block: _Block) -> _Relayed:
        return self._joined.get(block) or self.request(lambda: self._join(block))

    async def _join(self, block: _Block) -> _Relayed:
        await block.turn.acquire()
        try:
            if block.is_left:
                raise UsageError(_AFTER_THE_BLOCK)
            await block.flush()
            self._joined[block] = _Relayed(self, block.store, await block.connection())
        except BaseException:
            block.turn.release()
            raise
        return self._joined[block]

    def request(self, work: Callable[[], Awaitable[T]]) -> T:
        """From the call's thread: have the awaiting task do this."""
        reply: Future[T] = Future()
        if not self._abandoned.done():
            self._loop.call_soon_threadsafe(self._requests.put_nowait, (work, reply))
        while not wait([reply, self._abandoned], _LOOK_SECONDS, FIRST_COMPLETED).done:
            # A loop that has stopped for good must not keep the process from exiting.
            if not self._loop.is_running() and not threading.main_thread().is_alive():
                raise _Abandoned
        return (self._abandoned if self._abandoned.done() else reply).result()


class _Relayed:
    """What the store needs of a `Connection`. Its results come with all their rows."""

    def __init__(self, relay: _Relay, store: SqlStore, target: AsyncConnection) -> None:
        assert target.sync_connection is not None
        self._relay, self._store, self.target = relay, store, target
        self.outer = _AsyncOuter.of(target.sync_connection)

    def execute(self, *args: Any) -> Any:
        return self._run(lambda: self.target.execute(*args))

    def exec_driver_sql(self, *args: Any) -> Any:
        return self._run(lambda: self.target.exec_driver_sql(*args))

    def _run(self, statement: Callable[[], Awaitable[T]]) -> T:
        store, seconds = self._store, self._store.timeout

        def in_the_task() -> Awaitable[T]:
            skew.set(store.skew)
            return _bounded(store, statement(), seconds)

        return self._relay.request(in_the_task)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.target.sync_connection, name)


async def _bounded(store: SqlStore, statements: Awaitable[T], seconds: float) -> T:
    """Not every async driver has a socket that the store's watchdog can find."""
    try:
        return await asyncio.wait_for(statements, seconds)
    except asyncio.TimeoutError:
        raise store.timed_out(seconds) from None
