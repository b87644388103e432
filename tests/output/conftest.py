"""Emitting and following, on the real runner, store and watcher."""

import contextlib
import sqlite3

import pytest

from tests.support.rig import RiggedHarness


@pytest.fixture(scope="session")
def migrated():
    """To copy, since migrating takes as long as most of these tests."""
    with contextlib.closing(sqlite3.connect(":memory:")) as template:
        with contextlib.closing(RiggedHarness("memory://")) as rig:
            rig.store.open()
            with rig.store.connections.borrow() as connection:
                connection.connection.driver_connection.backup(template)
        yield template


@contextlib.contextmanager
def rig_on(url, migrated):
    with contextlib.closing(RiggedHarness(url)) as rig:
        if rig.store.dialect.name == "sqlite":
            with rig.store.connections.borrow() as connection:
                migrated.backup(connection.connection.driver_connection)
        yield rig


@pytest.fixture(params=["sqlite", "pgbouncer", "mysql"])
def rig(request, new_database, migrated):
    """PostgreSQL by way of the pooler, which allows less."""
    with rig_on(new_database(request.param), migrated) as rig:
        yield rig


@pytest.fixture
def file_rig(new_database, migrated):
    """For behaviour that no database can change, but that needs more than one connection."""
    with rig_on(new_database("sqlite"), migrated) as rig:
        yield rig


@pytest.fixture
def memory_rig(migrated):
    with rig_on("memory://", migrated) as rig:
        yield rig
