"""New SQLite stores as copies of one that was migrated, which takes as long as a short test."""

import sqlite3
import threading
import uuid

from celery_durable.backends import migrations
from celery_durable.core.keyring import Keyring

_upgrade, _lock = migrations.upgrade, threading.Lock()
_template = sqlite3.connect(":memory:", check_same_thread=False)


def _has_tables(database):
    return bool(database.execute("SELECT 1 FROM sqlite_master").fetchall())


def copy_or_upgrade(dialect, connection, keyring):
    store = connection.connection.driver_connection
    if dialect.name != "sqlite" or _has_tables(store):
        _upgrade(dialect, connection, keyring)
        return
    with _lock:
        if _has_tables(store):  # Another thread was first.
            return
        if not _has_tables(_template):
            _upgrade(dialect, connection, Keyring())
            store.backup(_template)
            return
        with _template:
            _template.execute("UPDATE durable_store SET id = ?", [uuid.uuid4().hex])
        _template.backup(store)
