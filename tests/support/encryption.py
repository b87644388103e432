"""Keys for tests, and stores that use them."""

import base64
import functools
import os
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from celery_durable import send_event
from celery_durable.backends.db.database import Database
from celery_durable.backends.db.sealed import raw
from celery_durable.core.keyring import read_keyring
from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness

OLD, NEW = (base64.urlsafe_b64encode(bytes([number]) * 32).decode() for number in (1, 2))

on_each_database = pytest.mark.parametrize("fleet", DATABASES, indirect=True)
#: For what only Python decides. A pipeline opens its rows by itself.
with_and_without_a_pipeline = pytest.mark.parametrize(
    "fleet", ["sqlite", "postgresql"], indirect=True
)


def id_of(key):
    return read_keyring(key).current_id


def encrypt_if_asked(monkeypatch):
    """With DURABLE_TEST_ENCRYPTED=1, each store of this process that has no keys is given one."""
    if not os.environ.get("DURABLE_TEST_ENCRYPTED"):
        return
    keyring = read_keyring(OLD)
    monkeypatch.setattr(
        Database, "keyring", property(lambda db: db.policy.encryption_keys or keyring)
    )


class Fleet:
    """Processes with keys of their own, on one store. `define(rig)` gives each its tasks."""

    def __init__(self, url, define):
        self.url, self._define = url, define
        self.rigs, self.ran = [], Counter()

    def process(self, *keys, **settings):
        rig = RiggedHarness(self.url, durable_encryption_keys=list(keys) or None, **settings)
        rig.ran, rig.store.skew = self.ran, max((r.store.skew for r in self.rigs), default=0)
        self.rigs.append(rig)
        rig.tasks = SimpleNamespace(**self._define(rig))
        rig.send = functools.partial(send_event.delay, app=rig.app)
        rig.store.open()
        return rig

    def advance(self, rig, duration):
        """All clocks move, and this one works."""
        for each in self.rigs:
            each.skip(duration)
        rig.drain()

    def close(self):
        for rig in reversed(self.rigs):
            rig.close()


def dump(connection):
    """Every value as the driver gives it, by table and column."""
    found = defaultdict(list)
    for table in sa.inspect(connection).get_table_names():
        for row in connection.exec_driver_sql(f"SELECT * FROM {table}").mappings():
            for column, value in row.items():
                text = value.decode() if isinstance(value, bytes) else value
                found[table, column] += [] if value is None else [str(text)]
    return found


def dump_of(store):
    with store.connections.borrow() as connection:
        return dump(connection)


def rewrite(store, column, change, *conditions):
    """Replace what is stored in a column of one row."""
    with store.connections.borrow() as connection:
        old = connection.execute(sa.select(raw(column)).where(*conditions)).scalar_one()
        connection.execute(column.table.update().where(*conditions).values({column: change(old)}))


def damaged(text):
    return text[:-9] + ("A" if text[-9] != "A" else "B") + text[-8:]


def under_the_new_key(text):
    return read_keyring(NEW).seal(read_keyring(OLD).open(text))
