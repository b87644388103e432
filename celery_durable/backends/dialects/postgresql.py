"""PostgreSQL, through psycopg 3 or psycopg2, directly or through a pooler."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from celery_durable.backends.dialects import preamble, startup_options
from celery_durable.backends.dialects.base import CONNECT_SECONDS, Dialect

_MIGRATION_LOCK = int.from_bytes(b"durable", "big")
_LOCK_OUT_MIGRATORS = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"


class PostgreSQL(Dialect):
    name = "postgresql"
    drivers = {"psycopg": "psycopg", "psycopg2": "psycopg2"}  # noqa: RUF012
    extra = "postgres"
    clock = "CAST(date_part('epoch', statement_timestamp()) * 1000000 AS BIGINT)"
    writable_ctes = True
    schema_query = (
        "SELECT nspname FROM pg_namespace WHERE oid = "
        "(SELECT relnamespace FROM pg_class WHERE oid = 'durable_store'::regclass)"
    )
    # A serialization failure, a deadlock, a lock timeout.
    contention_codes = ("40001", "40P01", "55P03")
    # The connection; resources; a shutdown or a cancelled query; the disk; a read-only standby.
    outage_codes = ("08", "53", "57", "58", "25006")

    def connect_args(self, url: sa.URL) -> dict[str, Any]:
        return {
            "connect_timeout": CONNECT_SECONDS,
            "client_encoding": "utf8",
            # Without these, a server that vanishes leaves a query waiting for hours.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 3,
            "tcp_user_timeout": 25_000,
        }

    def connect(self, module: Any, args: Any, params: Any, opened: Callable[[Any], object]) -> Any:
        return startup_options.connect(module, args, params, opened)

    def prepare(self, connection: Any, stall_seconds: float) -> None:
        """A single statement has no BEGIN to name its level, so it would take the database's."""
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid(), current_setting('transaction_isolation')")
            session, level = cursor.fetchone()
            is_pooled = session != connection.info.backend_pid
            if level != "read committed" and not is_pooled:
                cursor.execute("SET default_transaction_isolation = 'read committed'")
        if level != "read committed" and is_pooled:
            preamble.install(connection, {preamble.LEVEL: "read committed"})
        if is_pooled and hasattr(connection, "prepare_threshold"):
            connection.prepare_threshold = None

    def tune(self, connection: Any, lock_seconds: float) -> None:
        """Every statement has an index made for it, so plan it once and never scan a table.

        Statistics are no guide here: a queue's table is empty one minute and huge the next.
        """
        lock_timeout = math.ceil(lock_seconds * 1000)
        if preamble.is_pooled(connection):
            preamble.install(connection, {"lock_timeout": str(lock_timeout)})
            return
        with connection.cursor() as cursor:
            cursor.execute(
                "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; "
                f"SET enable_bitmapscan = off; SET jit = off; SET lock_timeout = {lock_timeout}"
            )

    def begin(self, stall_seconds: float | None) -> str:
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        return begin if stall_seconds is None else f"{begin}; {_stall_limit(stall_seconds)}"

    def code_of(self, error: BaseException) -> str:
        return getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or ""

    def insert(self, table: sa.Table) -> Any:
        return postgresql.insert(table)

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        connection.exec_driver_sql(_LOCK_OUT_MIGRATORS)
        yield

    @contextmanager
    def trying_alteration(self, connection: sa.Connection) -> Iterator[None]:
        """Each revision bounds its own waits, so that its script does too."""
        connection.exec_driver_sql("SAVEPOINT durable_migration")
        try:
            yield
        except sa.exc.DBAPIError:
            if not connection.invalidated:
                connection.exec_driver_sql("ROLLBACK TO SAVEPOINT durable_migration")
            raise

    def commit_alteration(self, connection: sa.Connection, stall_seconds: float) -> None:
        for statement in ("COMMIT", self.begin(stall_seconds), _LOCK_OUT_MIGRATORS):
            connection.exec_driver_sql(statement)


def _stall_limit(seconds: float) -> str:
    return f"SET LOCAL idle_in_transaction_session_timeout = {min(int(seconds * 1000), 2**31 - 1)}"
