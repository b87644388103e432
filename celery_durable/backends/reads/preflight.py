"""What the database would refuse, or get wrong, found before any task meets it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db import limits, refusals, sequences
from celery_durable.backends.db.database import Database, Tx
from celery_durable.errors import EncryptionKeyError, StoreUnavailableError

#: A child's result is escaped twice on its way to its parent, and a quote then takes four bytes.
_MOST_GROWTH = 4


class Flaw(NamedTuple):
    name: str
    #: Whether ordinary work fails because of it.
    is_fatal: bool
    detail: str


def find_flaws(db: Database) -> Iterator[Flaw]:
    """It changes nothing, except to move on a sequence that is behind."""
    yield from filter(None, (db.work(probe, atomic=False) for probe in _SETTINGS[db.dialect.name]))
    if flaw := _keys(db) or _standby(db) or _grants(db) or db.work(_sequences):
        yield flaw


def _ask(tx: Tx, sql: str) -> Any:
    return tx.run(sa.text(sql)).one()


def _postgresql_encoding(tx: Tx) -> Flaw | None:
    if not limits.is_narrow(tx.connection):
        return None
    server, client = _ask(
        tx, "SELECT current_setting('server_encoding'), current_setting('client_encoding')"
    )
    if server == "UTF8":
        return _narrow(f"The connection's encoding is {client}", "Leave client_encoding out.")
    return _narrow(f"The database's encoding is {server}", "Use one with ENCODING 'UTF8'.")


def _mysql_encoding(tx: Tx) -> Flaw | None:
    [charset] = _ask(tx, "SELECT @@character_set_client")
    if charset == "utf8mb4":
        return None
    return _narrow(f"The connection's encoding is {charset}", "Leave charset out of the URL.")


def _narrow(cause: str, fix: str) -> Flaw:
    effect = "Values are stored with escapes, but a key, id or name outside ASCII may be refused."
    return Flaw("encoding", False, f"{cause}. {effect} {fix}")


def _packet(tx: Tx) -> Flaw | None:
    [limit], most = _ask(tx, "SELECT @@global.max_allowed_packet"), tx.db.policy.max_value_bytes
    if limit >= most * _MOST_GROWTH:
        return None
    return Flaw(
        "packet",
        False,
        f"max_allowed_packet is {limit:,}, so a value within durable_max_value_bytes ({most:,}) "
        f"may be refused once it is escaped. Raise it to {most * _MOST_GROWTH:,}, or lower that.",
    )


def _postgresql_isolation(tx: Tx) -> Flaw | None:
    [level] = _ask(
        tx, "SELECT reset_val FROM pg_settings WHERE name = 'default_transaction_isolation'"
    )
    return None if level.startswith("read ") else _strict(level)


def _mysql_isolation(tx: Tx) -> Flaw | None:
    names = "'tx_isolation', 'transaction_isolation', 'log_bin', 'binlog_format'"
    asked = tx.run(sa.text(f"SHOW GLOBAL VARIABLES WHERE variable_name IN ({names})"))
    found = {row[0]: row[1] for row in asked}
    if (found["log_bin"], found["binlog_format"]) == ("ON", "STATEMENT"):
        problem = "The store writes at READ COMMITTED, which binlog_format STATEMENT refuses."
        return Flaw("isolation", True, f"{problem} Set it to ROW or MIXED.")
    level = found.get("transaction_isolation") or found["tx_isolation"]
    return _strict(level) if level == "SERIALIZABLE" else None


def _strict(level: str) -> Flaw:
    return Flaw(
        "isolation",
        False,
        f"The default isolation level is {level.upper()}. A transaction of yours that starts, "
        "sends or is a step may conflict with a worker's: a step then runs again, and a caller "
        "must retry. Use READ COMMITTED unless your own SQL needs more.",
    )


_SETTINGS: dict[str, tuple[Callable[[Tx], Flaw | None], ...]] = {
    "postgresql": (_postgresql_encoding, _postgresql_isolation),
    "mysql": (_mysql_encoding, _packet, _mysql_isolation),
    "sqlite": (),
}


def _refusal_of(db: Database, statement: sa.Executable) -> StoreUnavailableError | None:
    try:
        db.work(lambda tx: tx.run(statement).close(), atomic=False)
    except StoreUnavailableError as error:
        if error.fault != "refusal":
            raise
        return error
    return None


def _keys(db: Database) -> Flaw | None:
    try:
        db.vault.check()
    except EncryptionKeyError as error:
        return Flaw("keys", True, str(error))
    return None


def _standby(db: Database) -> Flaw | None:
    sql = {
        "postgresql": "SELECT current_setting('transaction_read_only') = 'on'",
        "mysql": "SELECT @@global.read_only",
    }.get(db.dialect.name)
    if sql is None or not db.work(lambda tx: _ask(tx, sql)[0], atomic=False):
        return None
    problem = "The server is read-only, as a standby is. Point durable_database_url at the primary."
    return Flaw("standby", True, problem)


def _grants(db: Database) -> Flaw | None:
    """Statements that touch no row find what is missing, through whichever roles it would come."""
    missing: dict[str, list[str]] = {}
    for table in schema.metadata.tables.values():
        column = list(table.c)[1]
        nothing = sa.select(column).where(sa.false())
        attempts = {
            "SELECT": sa.select(table).where(sa.false()),
            "INSERT": table.insert().inline().from_select([column], nothing),
            "UPDATE": table.update().where(sa.false()).values({column: column}),
            "DELETE": table.delete().where(sa.false()),
        }
        if table is schema.store:  # Its one row is made by a migration.
            del attempts["INSERT"], attempts["DELETE"]
        for grant, statement in attempts.items():
            error = _refusal_of(db, statement)
            if error is not None and refusals.GRANTS in str(error):
                missing.setdefault(table.name, []).append(grant)
            elif error is not None and error.refused == "all":
                return Flaw("grants", True, str(error))
    if db.dialect.name == "postgresql":
        for name in map(sequences.name_of, sequences.TABLES):
            may = sa.select(sa.func.has_sequence_privilege(name, "USAGE, UPDATE"))
            if not db.work(lambda tx, may=may: tx.run(may).scalar(), atomic=False):  # type: ignore[misc]
                missing[name] = ["USAGE"]
    if not missing:
        return None
    listed = "; ".join(f"{', '.join(grants)} on {name}" for name, grants in missing.items())
    return Flaw("grants", True, f"The database's user lacks {listed}. Grant that.")


def _sequences(tx: Tx) -> Flaw | None:
    moved = {table: sequences.catch_up(tx, table) for table in sequences.TABLES}
    if stuck := [table for table in moved if moved[table] is False]:
        problem = sequences.is_behind(stuck).capitalize()
        return Flaw("sequence", True, f"{problem}. {sequences.fix(stuck)}")
    if names := [table.name for table in moved if moved[table]]:
        problem = f"The sequence of {' and '.join(names)} was behind, as after a restore."
        return Flaw("sequence", False, f"{problem} It has now been moved on.")
    return None
