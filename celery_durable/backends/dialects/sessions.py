"""Sharing a connection with a step's function, whose SQL may change the session's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends.dialects import preamble
from celery_durable.backends.dialects.preamble import set_config

Settings = Mapping[str, Any]
#: It cannot be released if the function has ended the transaction.
SAVEPOINT = "SAVEPOINT durable_whole"
#: Read with the settings: what tells this session from any other. None behind a pooler.
SESSION = "session"
READ_ONLY = "transaction_read_only"
_PLAIN_SQL = {"no_parameters": True}
_POOLED, _BEGUN, _OPTIONS = (f"celery_durable_{name}" for name in ("pooled", "begun", "options"))


class Begun(NamedTuple):
    #: The settings as they were before the function ran.
    usual: Settings
    #: SQL that commits, and then leaves the session as it was found.
    commit: str = "COMMIT"


class Sessions:
    """For SQLite, which has no settings that reach our statements."""

    #: Whether `Begun.commit` makes a connection as good as new. If not, it is closed.
    resets = False
    #: Whether what `write` sets ends with the transaction.
    writes_are_local = True

    def prepare(self, connection: Any, info: dict[Any, Any]) -> None:
        """Set up a new driver connection for `begin`."""
        connection.execute("PRAGMA synchronous = FULL").close()

    def begin(self, connection: sa.Connection) -> Begun:
        """Begin at the database's own isolation level, and set `SAVEPOINT`."""
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        connection.exec_driver_sql(SAVEPOINT)
        return Begun({})

    def read(self, connection: sa.Connection, then_write: Settings | None = None) -> Settings:
        """The settings that could break a statement of ours, or that `limits` replaces."""
        return {}

    def write(self, connection: sa.Connection, settings: Settings) -> None:
        raise NotImplementedError

    def limits(self, usual: Settings, stall_seconds: float, lock_seconds: float) -> Settings:
        """Have the server end a transaction whose client stalls, and a long wait for a lock."""
        return {}

    def has_snapshot(self, usual: Settings, latest: Settings) -> bool:
        """Whether the transaction's level is above READ COMMITTED."""
        return False

    def end(self, connection: sa.Connection, session: Any) -> None:
        """End another connection's session, which `read` gave, if it is still there."""
        raise NotImplementedError


def run(connection: sa.Connection, sql: str) -> sa.CursorResult[Any]:
    """A percent sign in it is no parameter."""
    return connection.exec_driver_sql(sql, execution_options=_PLAIN_SQL)


def _values(connection: sa.Connection, query: str) -> list[Any]:
    return list(run(connection, query).one())


def _is_snapshot(level: object) -> bool:
    return str(level).lower().startswith(("repeatable", "serializable"))


def keeps_a_snapshot(connection: sa.Connection) -> bool:
    """By what PostgreSQL's driver was told, or else by the server's default. It asks nothing."""
    if connection.dialect.name != "postgresql":
        return False
    level = getattr(connection.connection.driver_connection, "isolation_level", None)
    if type(level) is int:  # psycopg2 numbers them.
        return level in (2, 3)
    return _is_snapshot(getattr(level, "name", level) or connection.default_isolation_level)


# In this order, since setting the first resets the second.
_IDENTITY = ("session_authorization", "role")
_POSTGRES = (*_IDENTITY, "statement_timeout", "lock_timeout", "client_encoding")
_LEVEL, _DEFAULT_LEVEL = "transaction_isolation", "default_transaction_isolation"
_READ = (*_POSTGRES, _LEVEL, READ_ONLY)
_CURRENT = ", ".join(f"current_setting('{name}') AS \"{name}\"" for name in _READ)
_SESSION = (
    "pg_backend_pid(), date_part('epoch', pg_postmaster_start_time()), date_part('epoch', now())"
)
_END_SESSION = (
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s "
    "AND date_part('epoch', pg_postmaster_start_time()) = %s "
    "AND date_part('epoch', backend_start) <= %s AND starts_with(state, 'idle in transaction')"
)
# What a pooler, its other clients or the application's `connect` listeners have set must stay.
_ALSO_OTHERS = (
    f"SELECT {_CURRENT}, (SELECT json_object_agg(name, setting) FROM pg_settings "  # noqa: S608
    "WHERE source = 'session' AND name NOT LIKE 'transaction%') AS others"
)
# A rollback would leave these behind, so they go before the commit, which may fail.
_BEFORE_COMMIT = "SET CONSTRAINTS ALL IMMEDIATE; DEALLOCATE ALL; DISCARD SEQUENCES"
_AFTER_COMMIT = (
    "RESET ALL; RESET SESSION AUTHORIZATION; CLOSE ALL; UNLISTEN *; DISCARD TEMP; "
    "SELECT pg_advisory_unlock_all()"
)
# A pooler hands the session on as soon as a commit fails. So its locks are made to end with the
# transaction. Once constraints are checked, only a SERIALIZABLE commit can fail.
_HAND_LOCKS_OVER = """SELECT CASE
    WHEN objsubid = 1 AND mode = 'ShareLock' THEN pg_advisory_xact_lock_shared(whole)
    WHEN objsubid = 1 THEN pg_advisory_xact_lock(whole)
    WHEN mode = 'ShareLock' THEN pg_advisory_xact_lock_shared(classid::int, objid::int)
    ELSE pg_advisory_xact_lock(classid::int, objid::int) END
FROM pg_locks, LATERAL (SELECT classid::bigint << 32 | objid::bigint AS whole) AS key
WHERE locktype = 'advisory' AND pid = pg_backend_pid(); SELECT pg_advisory_unlock_all()"""


class PostgreSQLSessions(Sessions):
    resets = True

    def prepare(self, connection: Any, info: dict[Any, Any]) -> None:
        info[_OPTIONS] = preamble.remove(connection)
        info[_POOLED] = preamble.is_pooled(connection)
        if hasattr(connection, "prepare_threshold"):  # Each commit deallocates them.
            connection.prepare_threshold = None

    def begin(self, connection: sa.Connection) -> Begun:
        """No query comes before the function's own, since the first one fixes the snapshot."""
        info = connection.info
        if info[_POOLED]:
            return self._begin_pooled(connection, dict(info[_OPTIONS]))
        if _BEGUN not in info:
            usual, others = self.read(connection), run(connection, _ALSO_OTHERS).one().others
            restored = {**(others or {}), "role": usual["role"]}
            info[_BEGUN] = Begun(usual, _commit(_BEFORE_COMMIT, restored))
        run(connection, f"BEGIN; {SAVEPOINT}")
        begun: Begun = info[_BEGUN]
        return begun

    def _begin_pooled(self, connection: sa.Connection, options: dict[str, str]) -> Begun:
        run(connection, f"BEGIN; {SAVEPOINT}")  # From here on, the pooler keeps us in one session.
        found = run(connection, _ALSO_OTHERS).one()._asdict()
        others = {**(found.pop("others") or {}), "role": found["role"]}
        level = options.get(_DEFAULT_LEVEL, found[_LEVEL]).lower()
        if options or _is_snapshot(level):
            again = ["COMMIT", "BEGIN", f"SET LOCAL {_LEVEL} = {preamble.quoted(level)}"]
            if options:
                again.append(f"SELECT {set_config(options, local=True)}")
            run(connection, "; ".join([*again, SAVEPOINT]))
        usual = {name: options.get(name, value) for name, value in found.items()}
        before = [_BEFORE_COMMIT, *([_HAND_LOCKS_OVER] if level == "serializable" else [])]
        return Begun({**usual, _LEVEL: level}, _commit("; ".join(before), others))

    def read(self, connection: sa.Connection, then_write: Settings | None = None) -> Settings:
        writes = f", {set_config(then_write, local=True)}" if then_write else ""
        pid, server, now, *row = _values(connection, f"SELECT {_SESSION}, {_CURRENT}{writes}")
        driver: Any = connection.connection.driver_connection
        session = (pid, server, now) if pid == driver.info.backend_pid else None
        return {**dict(zip(_READ, row, strict=False)), SESSION: session}

    def write(self, connection: sa.Connection, settings: Settings) -> None:
        run(connection, f"SELECT {set_config(settings, local=True)}")

    def limits(self, usual: Settings, stall_seconds: float, lock_seconds: float) -> Settings:
        seconds = {
            "idle_in_transaction_session_timeout": stall_seconds,
            "lock_timeout": lock_seconds,
        }
        return {name: str(min(math.ceil(each * 1000), 2**31 - 1)) for name, each in seconds.items()}

    def has_snapshot(self, usual: Settings, latest: Settings) -> bool:
        return _is_snapshot(latest[_LEVEL])

    def end(self, connection: sa.Connection, session: Any) -> None:
        connection.exec_driver_sql(_END_SESSION, session)


def _commit(before: str, restored: Settings) -> str:
    return f"{before}; COMMIT; {_AFTER_COMMIT}; SELECT {set_config(restored, local=False)}"


_MYSQL_AND_MARIADB = (
    *("sql_mode", "sql_select_limit", "sql_safe_updates", "max_join_size"),
    *("character_set_client", "character_set_results", "collation_connection"),
    "innodb_lock_wait_timeout",
)
# MySQL cannot time out an idle transaction, only an idle session.
_MYSQL = (*_MYSQL_AND_MARIADB, "max_execution_time", "wait_timeout", _LEVEL)
_MARIADB = (*_MYSQL_AND_MARIADB, "max_statement_time", "idle_transaction_timeout", "tx_isolation")
# Its high bits are the server's id and the time at which it started.
_SERVER_RUN = "UUID_SHORT() >> 24"


class MySQLSessions(Sessions):
    """No SQL resets a session here, and no driver has a public call for it."""

    writes_are_local = False

    def prepare(self, connection: Any, info: dict[Any, Any]) -> None:
        pass

    def begin(self, connection: sa.Connection) -> Begun:
        usual = self.read(connection)
        connection.exec_driver_sql("START TRANSACTION")
        connection.exec_driver_sql(SAVEPOINT)
        return Begun(usual)

    def read(self, connection: sa.Connection, then_write: Settings | None = None) -> Settings:
        names = _MARIADB if _is_mariadb(connection) else _MYSQL
        variables = ", ".join(f"@@{name}" for name in names)
        query = f"SELECT CONNECTION_ID(), {_SERVER_RUN}, {variables}, CURRENT_ROLE() LIMIT 1"
        number, server, *row = _values(connection, query)
        driver: Any = connection.connection.driver_connection
        session = (number, server) if number == driver.thread_id() else None
        if then_write:
            self.write(connection, then_write)
        return {**dict(zip((*names[:-1], _LEVEL, "role"), row, strict=True)), SESSION: session}

    def write(self, connection: sa.Connection, settings: Settings) -> None:
        variables = dict(settings)
        if "role" in variables:
            role = variables.pop("role")
            if role and _is_mariadb(connection):  # MySQL gives it quoted.
                role = "`{}`".format(role.replace("`", "``"))
            run(connection, f"SET ROLE {role or 'NONE'}")
        if variables:
            assignments = ", ".join(f"{name} = %s" for name in variables)
            connection.exec_driver_sql(f"SET SESSION {assignments}", tuple(variables.values()))

    def limits(self, usual: Settings, stall_seconds: float, lock_seconds: float) -> Settings:
        idle = "wait_timeout" if "wait_timeout" in usual else "idle_transaction_timeout"
        return {
            idle: math.ceil(stall_seconds),
            "innodb_lock_wait_timeout": math.ceil(lock_seconds),
        }

    def has_snapshot(self, usual: Settings, latest: Settings) -> bool:
        return _is_snapshot(usual[_LEVEL])  # A change applies to the next transaction.

    def end(self, connection: sa.Connection, session: Any) -> None:
        if run(connection, f"SELECT {_SERVER_RUN}").scalar() == session[1]:
            run(connection, f"KILL {int(session[0])}")


def _is_mariadb(connection: sa.Connection) -> bool:
    driver: Any = connection.connection.driver_connection
    return "MariaDB" in driver.get_server_info()


def changed(usual: Settings, latest: Settings) -> list[str]:
    """The names to set, to get from either to the other. The level is fixed once begun."""
    names = {name for name in usual if usual[name] != latest[name]} - {_LEVEL, READ_ONLY, SESSION}
    if _IDENTITY[0] in names:
        names.update(_IDENTITY)
    return [name for name in usual if name in names]


SESSIONS = {"sqlite": Sessions(), "postgresql": PostgreSQLSessions(), "mysql": MySQLSessions()}
