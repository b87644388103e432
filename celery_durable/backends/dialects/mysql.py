"""MySQL and MariaDB."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from celery_durable.backends.dialects.base import CONNECT_SECONDS, Dialect

_TABLE_EXISTS, _COLUMN_EXISTS, _INDEX_EXISTS = 1050, 1060, 1061
_REPEATED_KEY = 1062
_MAY_REPEAT = "celery_durable_may_repeat"
_NO_ROW = SimpleNamespace(rowcount=0, lastrowid=0)
_SET_BY_NAMES = ("character_set_client", "character_set_results", "collation_connection")
#: Names are server-wide and short. Databases that come to share one merely take turns.
_MIGRATION_LOCK = "LEFT(CONCAT('durable_', DATABASE()), 64)"


class MySQL(Dialect):
    name = "mysql"
    drivers = {"pymysql": "pymysql", "mysqldb": "MySQLdb"}  # noqa: RUF012
    extra = "mysql"
    clock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
    returning = False
    gap_locks = True
    schema_query = "SELECT DATABASE()"
    # A lock timeout, a deadlock, a row that changed since it was read.
    contention_codes = ("1205", "1213", "1020")
    outage_codes = (
        *("1021", "1114", "1030"),  # The disk or a table is full, or the storage has failed.
        *("1037", "1038", "1041", "1206"),  # No memory is left.
        *("1053", "1317", "1927", "1969", "3024"),  # A shutdown, a kill, or the server's timeout.
        *("1290", "1792", "1836"),  # The server is read-only.
        *("1047", "1180", "3100", "3101"),  # A cluster's node is not ready, or could not commit.
        *("1412", "1615"),  # A table was being altered.
    )

    def connect_args(self, url: sa.URL) -> dict[str, Any]:
        return {"connect_timeout": CONNECT_SECONDS, "charset": "utf8mb4"}

    def prepare(self, connection: Any, stall_seconds: float) -> None:
        with connection.cursor() as cursor:
            cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
            cursor.execute(_stall_limit(connection, math.ceil(stall_seconds)))

    def tune(self, connection: Any, lock_seconds: float) -> None:
        seconds = math.ceil(lock_seconds)
        with connection.cursor() as cursor:
            cursor.execute(
                f"SET SESSION innodb_lock_wait_timeout = {seconds}, lock_wait_timeout = {seconds}, "
                "sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')"  # Never cut a value short.
            )

    def connect(self, module: Any, args: Any, params: Any, opened: Callable[[Any], object]) -> Any:
        if module.__name__ != "pymysql":
            return super().connect(module, args, params, opened)
        # Its `connect_timeout` does not cover the wait for the server's greeting.
        connection = module.connect(*args, **{**params, "defer_connect": True})
        opened(connection)
        connection.connect()
        return connection

    def begin(self, stall_seconds: float | None) -> str:
        return "START TRANSACTION"

    def code_of(self, error: BaseException) -> str:
        return str(_code(error))

    def insert(self, table: sa.Table) -> Any:
        return mysql.insert(table)

    def or_ignore(self, insert: Any) -> sa.Insert:
        # IGNORE would also hide a broken constraint, and store a value that is too long cut short.
        ignoring: sa.Insert = insert.execution_options(**{_MAY_REPEAT: True})
        return ignoring

    def execute(self, connection: sa.Connection, statement: Any, rows: list[Any]) -> Any:
        """A repeated key fails only its own statement here, and not the transaction."""
        try:
            return connection.execute(statement, rows)
        except sa.exc.IntegrityError as error:
            may_repeat = statement.get_execution_options().get(_MAY_REPEAT)
            if not (may_repeat and error.orig and _code(error.orig) == _REPEATED_KEY):
                raise
        for row in rows if len(rows) > 1 else ():
            self.execute(connection, statement, [row])
        return _NO_ROW

    def or_update(self, insert: Any, *columns: str, **computed: Any) -> sa.Insert:
        # In this order, since each assignment sees the ones before it.
        updating: sa.Insert = insert.on_duplicate_key_update(
            [*computed.items(), *((name, insert.inserted[name]) for name in columns)]
        )
        return updating

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        while not connection.exec_driver_sql(f"SELECT GET_LOCK({_MIGRATION_LOCK}, 10)").scalar():
            pass
        sa.event.listen(connection.engine, "do_execute", _skip_what_exists)
        try:
            yield
            # The next migrator must see the new version as soon as it has the lock.
            connection.exec_driver_sql("COMMIT")
        finally:
            sa.event.remove(connection.engine, "do_execute", _skip_what_exists)
            if not connection.invalidated:
                connection.exec_driver_sql(f"DO RELEASE_LOCK({_MIGRATION_LOCK})")

    @contextmanager
    def trying_alteration(self, connection: sa.Connection) -> Iterator[None]:
        connection.exec_driver_sql(
            "SET @durable_lock_wait = @@lock_wait_timeout, SESSION lock_wait_timeout = 1"
        )
        try:
            yield
        finally:
            if not connection.invalidated:  # It may be Django's.
                connection.exec_driver_sql("SET SESSION lock_wait_timeout = @durable_lock_wait")


@contextmanager
def full_unicode(connection: sa.Connection) -> Iterator[None]:
    """MySQL's "utf8", Django's default before 5.2, stores a four-byte character as "????"."""
    charset = getattr(connection.connection.driver_connection, "character_set_name", None)
    if charset is None or charset() not in ("utf8", "utf8mb3"):
        yield
        return
    keep = ", ".join(f"@durable_{name} = @@{name}" for name in _SET_BY_NAMES)
    restore = ", ".join(f"{name} = @durable_{name}" for name in _SET_BY_NAMES)
    connection.exec_driver_sql(f"SET {keep}, NAMES utf8mb4")
    try:
        yield
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"SET {restore}")


def _stall_limit(connection: Any, seconds: int) -> str:
    # MySQL cannot time out an idle transaction, only an idle session.
    timeout = "idle_transaction" if "MariaDB" in connection.get_server_info() else "wait"
    return f"SET SESSION {timeout}_timeout = {seconds}"


def _code(error: BaseException) -> object:
    return error.args[0] if error.args else None


def _skip_what_exists(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """DDL commits at once here, so a migration that was cut short must be able to run again."""
    try:
        cursor.execute(statement, parameters)
    except Exception as error:
        if _code(error) not in (_TABLE_EXISTS, _COLUMN_EXISTS, _INDEX_EXISTS):
            raise
    if context.isddl:  # It ended the transaction, and rows must commit with the new version.
        cursor.execute("START TRANSACTION")
    return True
