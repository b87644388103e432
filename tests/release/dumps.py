"""A store as plain SQL, with the workload's rows; and its broker's messages, as JSON."""

import contextlib
import json
import re
import socket
from pathlib import Path

import sqlalchemy as sa
from kombu import Message

from celery_durable import executions, migrations
from celery_durable.backends import schema
from celery_durable.core.states import Kind, Status
from celery_durable.runtime.transport.messages import HEADER
from tests.release.workload_0002 import Mall
from tests.support.encryption import OLD

FROZEN = Path(__file__).parent / "frozen"
HEADING = "-- Written by `python -m tests.release --dumps`. Do not edit.\n\n"
KEYS = {"plain": None, "encrypted": [OLD]}
_MESSAGE_FIELDS = ("body", "content_type", "content_encoding", "headers", "delivery_info")


def path_of(kind):
    """Of the first release's dump."""
    return FROZEN / f"{kind}.sql"


def folder_of(revision):
    return FROZEN / revision / "stores"


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect()


def write(url, kind, variant):
    """Gives the text of each file, by its name."""
    mall = Mall(url, is_writing=True, durable_encryption_keys=KEYS[variant])
    with contextlib.closing(mall), connect(url) as connection:
        mall.fill()
        stored = executions.list(limit=1000)
        assert {each.status for each in stored} == set(Status)
        assert {step.kind for each in stored for step in each.steps} == set(Kind)
        tables = [t for t in schema.metadata.sorted_tables if (kind, t) != ("sqlite", schema.holds)]
        rows = "".join(text for table in tables for text in _inserts(connection, table))
        script = HEADING + re.sub(r" +\n", "\n", migrations.sql(app=mall.app))
        files = {
            "sql": f"{script}DELETE FROM durable_store;\n\n{rows}",
            "json": json.dumps(list(map(_fields, mall.queue)), indent=1) + "\n",
        }
    return {f"{kind}-{variant}.{ending}": _anonymous(text) for ending, text in files.items()}


def _fields(message):
    fields = {name: getattr(message, name) for name in (*_MESSAGE_FIELDS, "properties")}
    if HEADER in message.headers:
        message.headers[HEADER]["url"] = "elsewhere"
    return fields | {"body": _text(message.body)}


def _anonymous(text):
    text = text.replace(f"{Path(__file__).parents[2]}/", "")
    text = re.sub(r'(File \\+")[^"]*/', r"\1", text)
    return text.replace(f"@{socket.gethostname()}", "@host")


def read_messages(path):
    return [Message(**fields) for fields in json.loads(path.read_text(encoding="utf-8"))]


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
    as_stored = (sa.column(column.name) for column in table.c)
    rows = connection.execute(sa.select(*as_stored).select_from(table).order_by(*table.primary_key))
    rows = [map(_text, row) for row in rows]
    values = ",\n".join(f"({', '.join(_literal(v, dialect.name) for v in row)})" for row in rows)
    assert values, f"The workload leaves {table.name} empty."
    yield f"INSERT INTO {table.name} ({names}) VALUES\n{values};\n\n"
    if dialect.name == "postgresql" and "seq" in table.c:
        sequence = f"pg_get_serial_sequence('{table.name}', 'seq')"
        yield f"SELECT setval({sequence}, max(seq)) FROM {table.name};\n\n"


def _text(value):
    return value.decode() if isinstance(value, bytes) else value


def _literal(value, dialect):
    if not isinstance(value, str):
        return "NULL" if value is None else str(value).upper()
    escaped = value.replace("\\", "\\\\") if dialect in ("mysql", "mariadb") else value
    return "'" + escaped.replace("'", "''") + "'"
