"""What the store asks of a database's dialect."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from celery_durable.errors import Fault

CONNECT_SECONDS = 3


class Dialect(ABC):
    """One kind of database: its drivers, its SQL, and what its errors mean."""

    name: str
    #: The drivers that are tried for a URL that names none, by the module that each needs.
    drivers: Mapping[str, str]
    #: The extra that installs the first of them.
    extra: str
    #: SQL for the time in microseconds since 1970, fixed for the length of a statement.
    clock: str
    #: The microseconds by which it goes up at a time.
    tick = 1
    contention_codes: tuple[str, ...]
    #: How the codes begin by which a server that is still connected says that it cannot serve.
    outage_codes: tuple[str, ...]
    #: Whether `UPDATE ... RETURNING` exists.
    returning = True
    #: Whether one statement can write to several tables.
    writable_ctes = False
    #: Whether others can write while one transaction holds a row.
    row_locks = True
    #: Whether a search also locks the gaps between rows, where others would insert.
    gap_locks = False
    #: SQL for the schema that holds the store's tables, if a session can look in another.
    schema_query: str | None = None

    @abstractmethod
    def connect_args(self, url: sa.URL) -> dict[str, Any]:
        """Defaults for the driver. The URL's own options override them."""

    @abstractmethod
    def prepare(self, connection: Any, stall_seconds: float) -> None:
        """Set up a new driver connection."""

    @abstractmethod
    def begin(self, stall_seconds: float | None) -> str:
        """SQL to start a transaction that the server ends if its client stalls for so long."""

    @abstractmethod
    def code_of(self, error: BaseException) -> str:
        """The server's code for a driver's error."""

    def classify(self, error: BaseException, *, disconnected: bool) -> Fault:
        code = self.code_of(error)
        if code in self.contention_codes:
            return "contention"
        return "outage" if disconnected or code.startswith(self.outage_codes) else "refusal"

    @abstractmethod
    def insert(self, table: sa.Table) -> Any:
        """An INSERT that `or_ignore` and `or_update` accept."""

    def or_ignore(self, insert: Any) -> sa.Insert:
        ignoring: sa.Insert = insert.on_conflict_do_nothing()
        return ignoring

    def execute(self, connection: sa.Connection, statement: Any, rows: list[Any]) -> Any:
        return connection.execute(statement, rows)

    def or_update(self, insert: Any, *columns: str, **computed: Any) -> sa.Insert:
        """`columns` get the new values. What is `computed` sees the row as it was."""
        updating: sa.Insert = insert.on_conflict_do_update(
            index_elements=list(insert.table.primary_key),
            set_=computed | {name: insert.excluded[name] for name in columns},
        )
        return updating

    @abstractmethod
    def tune(self, connection: Any, lock_seconds: float) -> None:
        """Set up a new driver connection that will run the store's own statements only.

        The server is to end a wait for a lock after `lock_seconds`. If only the client gave up,
        the statement would stay there, hold a connection, and take effect later.
        """

    def connect(self, module: Any, args: Any, params: Any, opened: Callable[[Any], object]) -> Any:
        """Tell `opened` of the driver's connection before any wait that the driver cannot end."""
        connection = module.connect(*args, **params)
        opened(connection)
        return connection

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        """Keep other migrators out. The caller has begun a transaction."""
        yield

    @contextmanager
    def trying_alteration(self, connection: sa.Connection) -> Iterator[None]:
        """Inside `migrating`. A try that meets a lock leaves none, and can be made again."""
        yield

    def commit_alteration(self, connection: sa.Connection, stall_seconds: float) -> None:  # noqa: B027
        """Unlock the altered table, if it is locked by itself. Other migrators may get a turn."""
