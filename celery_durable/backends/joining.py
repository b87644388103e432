"""Working inside a transaction that the caller opened, and will commit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

import sqlalchemy as sa

from celery_durable.errors import UsageError


class Joined(Protocol):
    """Someone else's connection. Nothing on it is ever retried, committed or rolled back here."""

    @property
    def uncommitted(self) -> bool:
        """Whether the caller has yet to commit what is written now."""

    def borrow(self) -> AbstractContextManager[sa.Connection]: ...

    def on_commit(self, callback: Callable[[], object]) -> None:
        """The callback may also run after a savepoint has undone the work that it follows."""


@dataclass
class JoinedConnection:
    connection: sa.Connection
    callbacks: list[Callable[[], object]] = field(default_factory=list)
    uncommitted = True

    @contextmanager
    def borrow(self) -> Iterator[sa.Connection]:
        yield self.connection

    def on_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)

    def committed(self) -> None:
        callbacks, self.callbacks = self.callbacks, []
        for callback in callbacks:
            callback()


class StepConnection(JoinedConnection):
    """The transaction of a step, which its function may have ended without our knowledge."""

    def mark(self) -> None:
        self.connection.exec_driver_sql("SAVEPOINT durable_whole")

    def check_whole(self) -> None:
        """After a deadlock MySQL goes on outside the transaction, and would commit a checkpoint."""
        try:
            self.connection.exec_driver_sql("RELEASE SAVEPOINT durable_whole")
        except sa.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise UsageError(
                "The transaction of ctx.transaction ended before its function did, so the step "
                "cannot be recorded. Let database errors escape, or catch them outside a "
                "`with connection.begin_nested():` block."
            ) from None


_joined: ContextVar[dict[object, Joined | None]] = ContextVar("celery_durable_joined")


def chosen() -> dict[object, Joined | None]:
    """The transactions that enclosing `joining` blocks chose, by store."""
    return _joined.get({})


def joining(store: object, joined: Joined | None) -> AbstractContextManager[None]:
    """Send this thread's work on a store through a transaction, or with None through none."""
    return _choosing({**chosen(), store: joined})


def unjoined(store: object) -> AbstractContextManager[None]:
    """As if outside every `joining` block."""
    return _choosing({key: joined for key, joined in chosen().items() if key is not store})


@contextmanager
def _choosing(choices: dict[object, Joined | None]) -> Iterator[None]:
    token = _joined.set(choices)
    try:
        yield
    finally:
        _joined.reset(token)


_KEY = "_celery_durable_joined"


def follow(connection: sa.Connection) -> JoinedConnection:
    """Join a SQLAlchemy connection, and learn of its commits."""
    joined: JoinedConnection | None = vars(connection).get(_KEY)
    if joined is not None:
        return joined
    followed = vars(connection)[_KEY] = JoinedConnection(connection)
    sa.event.listen(connection, "rollback", lambda _: followed.callbacks.clear())
    # SQLAlchemy's `commit` event comes before the commit, and there is none after it.
    commit = connection._commit_impl

    def commit_then_tell() -> None:
        commit()
        followed.committed()

    vars(connection)["_commit_impl"] = commit_then_tell
    return followed
