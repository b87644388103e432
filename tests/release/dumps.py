"""A store as plain SQL: the schema as this release makes it, and the workload's rows."""

import contextlib
import re
import socket
from pathlib import Path

import sqlalchemy as sa

from celery_durable import executions, migrations
from celery_durable.backends import schema
from celery_durable.core.states import Kind, Status
from tests.release.workload import Shop

HEADING = "-- Written by `python -m tests.release --dumps`. Do not edit.\n\n"


def path_of(kind):
    return Path(__file__).parent / "frozen" / f"{kind}.sql"


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect()


def write(url):
    with contextlib.closing(Shop(url, is_writing=True)) as shop, connect(url) as connection:
        shop.fill()
        stored = executions.list()
        assert {each.status for each in stored} == set(Status)
        assert {step.kind for each in stored for step in each.steps} == set(Kind)
        tables = [table for table in schema.metadata.sorted_tables if table is not schema.store]
        rows = "".join(text for table in tables for text in _inserts(connection, table))
        rows = re.sub(r'(File \\+")[^"]*/', r"\1", rows)
        rows = rows.replace(f"@{socket.gethostname()}", "@host")
        return HEADING + re.sub(r" +\n", "\n", migrations.sql(app=shop.app)) + rows


def load(url, text):
    with connect(url) as connection:
        cursor = connection.connection.cursor()
        for statement in filter(str.strip, text.split(";\n")):
            cursor.execute(statement)


def describe_schema(url):
    with connect(url) as connection:
        inspector = sa.inspect(connection)
        parts = ("columns", "pk_constraint", "indexes", "unique_constraints", "check_constraints")
        return {
            (table, part): _comparable(getattr(inspector, f"get_{part}")(table))
            for table in inspector.get_table_names()
            for part in (*parts, "foreign_keys")
        }


def _comparable(value):
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    return str(value) if isinstance(value, sa.ClauseElement) else repr(value)


def _inserts(connection, table):
    dialect = connection.dialect
    names = ", ".join(dialect.identifier_preparer.quote(column.name) for column in table.c)
    rows = connection.execute(sa.select(table).order_by(*table.primary_key))
    values = ",\n".join(f"({', '.join(_literal(v, dialect.name) for v in row)})" for row in rows)
    assert values, f"The workload leaves {table.name} empty."
    yield f"INSERT INTO {table.name} ({names}) VALUES\n{values};\n\n"
    if dialect.name == "postgresql" and "seq" in table.c:
        sequence = f"pg_get_serial_sequence('{table.name}', 'seq')"
        yield f"SELECT setval({sequence}, max(seq)) FROM {table.name};\n\n"


def _literal(value, dialect):
    if not isinstance(value, str):
        return "NULL" if value is None else str(value).upper()
    escaped = value.replace("\\", "\\\\") if dialect in ("mysql", "mariadb") else value
    return "'" + escaped.replace("'", "''") + "'"
