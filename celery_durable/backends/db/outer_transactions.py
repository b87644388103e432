"""Working inside a transaction that the caller opened, and will commit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

import sqlalchemy as sa

from celery_durable.backends.dialects.mysql import full_unicode
from celery_durable.errors import UsageError


class OuterTransaction(Protocol):
    """A caller's open transaction. Nothing on it is ever retried, committed or rolled back here."""

    @property
    def uncommitted(self) -> bool:
        """Whether the caller has yet to commit what is written now."""

    def borrow(self) -> AbstractContextManager[sa.Connection]: ...

    def on_commit(self, callback: Callable[[], object]) -> None:
        """The callback may also run after a savepoint has undone the work that it follows."""


@contextmanager
def for_the_store(connection: sa.Connection) -> Iterator[None]:
    """Set aside those of the owner's settings that would misplace or damage the store's rows."""
    schemas = connection.get_execution_options().get("schema_translate_map")
    if schemas:
        connection.execution_options(schema_translate_map=None)
    try:
        with full_unicode(connection):
            yield
    finally:
        if schemas:
            connection.execution_options(schema_translate_map=schemas)


@dataclass
class OuterConnection:
    connection: sa.Connection
    callbacks: list[Callable[[], object]] = field(default_factory=list)
    uncommitted = True

    @contextmanager
    def borrow(self) -> Iterator[sa.Connection]:
        with for_the_store(self.connection):
            yield self.connection

    def on_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)

    def committed(self) -> None:
        callbacks, self.callbacks = self.callbacks, []
        for callback in callbacks:
            callback()


class StepConnection(OuterConnection):
    """The transaction of a step, which its function may have ended without our knowledge."""

    def set_savepoint(self) -> None:
        self.connection.exec_driver_sql("SAVEPOINT durable_whole")

    def check_still_open(self) -> None:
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


@contextmanager
def _choosing(choices: dict[object, OuterTransaction | None]) -> Iterator[None]:
    token = _joined.set(choices)
    try:
        yield
    finally:
        _joined.reset(token)
