"""Counting what a job costs the database, and filling a store quickly."""

import contextlib
import uuid
from typing import NamedTuple
from unittest import mock

import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.db.database import Tx
from celery_durable.backends.db.sql import NOW
from tests.support.statements import statements

_BLOCKS = (
    "SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) "
    "FROM pg_statio_user_tables"
)


class Cost(NamedTuple):
    statements: int
    #: Those that queries returned.
    rows: int
    #: By the server, as `Meter` counts them.
    reads: int


class Meter:
    """Blocks on PostgreSQL, row reads on MySQL, virtual machine steps on SQLite."""

    def __init__(self, store):
        self._store, self._steps = store, 0

    def read(self):
        # There is one thread, so this is the very connection that the store uses.
        with self._store.connections.borrow() as connection:
            run = connection.exec_driver_sql
            if connection.dialect.name == "postgresql":
                run("SELECT pg_stat_force_next_flush()")
                return int(run(_BLOCKS).scalar())
            if connection.dialect.name == "mysql":
                return sum(int(n) for _, n in run("SHOW SESSION STATUS LIKE 'Handler_read%%'"))
            connection.connection.driver_connection.set_progress_handler(self._step, 10)
            return self._steps

    def _step(self):
        self._steps += 1

    def cost(self, job):
        before = self.read()
        with statements() as seen, _rows_returned() as counts:
            job()
        return Cost(len(seen), sum(counts), self.read() - before)


@contextlib.contextmanager
def _rows_returned():
    counts, run = [], Tx.run

    def counting(tx, statement, /, **values):
        result = run(tx, statement, **values)
        if not isinstance(statement, sa.Select):
            return result
        again = result.freeze() if isinstance(result, sa.Result) else lambda: result
        counts.append(len(again().fetchall()))
        return again()

    with mock.patch.object(Tx, "run", counting):
        yield counts


def insert(store, table, rows):
    with store.connections.borrow() as connection:
        connection.exec_driver_sql("BEGIN")
        connection.execute(table.insert(), list(rows))
        connection.exec_driver_sql("COMMIT")


def store_events(store, name, payloads, to=None, status=None):
    """Rows as the first release's senders and dispatchers leave them."""
    now = store.work(lambda tx: tx.run(sa.select(NOW)).scalar())
    status = status or ("buffered" if to else "dispatched")
    alike = {"name": name, "addressee": to, "status": status, "sent_at": now, "checked": False}
    alike["due_at"] = now + store.redeliver_after if status == "pending" else None

    def row(payload):
        text = store.values.dump(payload, "payload")
        ids = dict.fromkeys(("identity", "send_id", "event_id"), uuid.uuid4().hex)
        return {**alike, **ids, "payload": text, "size": len(text)}

    insert(store, schema.events, map(row, payloads))


def copy_execution(store, execution_id, count, **changes):
    """With its steps and subscriptions."""
    ids = [uuid.uuid4().hex for _ in range(count)]
    owners = (schema.executions.c.id, schema.steps.c.execution_id)
    for owner in (*owners, schema.subscriptions.c.execution_id):
        with store.connections.borrow() as connection:
            found = connection.execute(owner.table.select().where(owner == execution_id))
            rows = [{k: v for k, v in row.items() if k != "seq"} for row in found.mappings()]
        own = changes if owner.table is schema.executions else {}
        if rows:
            insert(store, owner.table, ({**r, **own, owner.name: i} for i in ids for r in rows))
    return ids
