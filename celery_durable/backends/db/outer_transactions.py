"""Working inside a transaction that the caller opened, and will commit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

import sqlalchemy as sa

from celery_durable.backends.dialects.mysql import full_unicode
from celery_durable.backends.dialects.sessions import keeps_a_snapshot


class OuterTransaction(Protocol):
    """A caller's open transaction. Nothing on it is ever retried, committed or rolled back here."""

    @property
    def uncommitted(self) -> bool:
        """Whether the caller has yet to commit what is written now."""

    def borrow(self, schema: str | None = None) -> AbstractContextManager[sa.Connection]:
        """With the store's `schema`, its tables are found wherever the caller's are looked up."""

    def has_snapshot(self) -> bool:
        """Whether it is known to be above READ COMMITTED, where our own connection sees more."""

    def on_commit(self, callback: Callable[[], object]) -> None:
        """The callback may also run after a savepoint has undone the work that it follows."""


class UsingBlock:
    """A `using` block. It may outlast a commit, after which any statement begins a new one."""

    uncommitted = True

    def __init__(self, store: object, target: Any) -> None:
        """`target` is a blocking `Connection`, `Session` or `scoped_session`."""
        self._target, self._around = target, chosen().get(store)

    def is_idle(self) -> bool:
        """Whether no transaction is open, in this block or in one around it."""
        target = self._target() if callable(self._target) else self._target
        # A session may be bound to a connection that has a transaction of its own.
        bind = getattr(target, "bind", None)
        if target.in_transaction() or (isinstance(bind, sa.Connection) and bind.in_transaction()):
            return False
        return self._around is None or _is_idle(self._around)


def _is_idle(outer: object) -> bool:
    return isinstance(outer, UsingBlock) and outer.is_idle()


@contextmanager
def for_the_store(connection: sa.Connection, schema: str | None = None) -> Iterator[None]:
    """Set aside those of the owner's settings that would misplace or damage the store's rows."""
    theirs = connection.get_execution_options().get("schema_translate_map")
    connection.execution_options(schema_translate_map={None: schema} if schema else None)
    try:
        with full_unicode(connection):
            yield
    finally:
        connection.execution_options(schema_translate_map=theirs)


@dataclass
class OuterConnection:
    connection: sa.Connection
    callbacks: list[Callable[[], object]] = field(default_factory=list)
    uncommitted = True

    @contextmanager
    def borrow(self, schema: str | None = None) -> Iterator[sa.Connection]:
        with for_the_store(self.connection, schema):
            yield self.connection

    def has_snapshot(self) -> bool:
        return keeps_a_snapshot(self.connection)

    def on_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)

    def committed(self) -> None:
        callbacks, self.callbacks = self.callbacks, []
        for callback in callbacks:
            callback()

    def rolled_back(self) -> None:
        self.callbacks.clear()


_joined: ContextVar[dict[object, OuterTransaction | None]] = ContextVar("celery_durable_joined")


def chosen() -> dict[object, OuterTransaction | None]:
    """The transactions that enclosing `joining` blocks chose, by store."""
    return _joined.get({})


def joining(store: object, outer: OuterTransaction | None) -> AbstractContextManager[None]:
    """Send this thread's work on a store through a transaction, or with None through none."""
    return _choosing({**chosen(), store: outer})


def unjoined(store: object) -> AbstractContextManager[None]:
    """As if outside every `joining` block."""
    return _choosing({key: outer for key, outer in chosen().items() if key is not store})


def outside_idle_blocks() -> AbstractContextManager[None]:
    """For a call that waits for workers, and so must not begin its caller's next transaction."""
    return _choosing({key: outer for key, outer in chosen().items() if not _is_idle(outer)})


@contextmanager
def _choosing(choices: dict[object, OuterTransaction | None]) -> Iterator[None]:
    token = _joined.set(choices)
    try:
        yield
    finally:
        _joined.reset(token)
