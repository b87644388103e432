"""Emitting and following, on the real runner, store and watcher."""

import contextlib

import pytest

from tests.support.rig import RiggedHarness


@pytest.fixture(params=["sqlite", "pgbouncer", "mysql"])
def rig(request, new_database):
    """PostgreSQL by way of the pooler, which allows less."""
    with contextlib.closing(RiggedHarness(new_database(request.param))) as rig:
        yield rig


@pytest.fixture
def file_rig(new_database):
    """For behaviour that no database can change, but that needs more than one connection."""
    with contextlib.closing(RiggedHarness(new_database("sqlite"))) as rig:
        yield rig


@pytest.fixture
def memory_rig():
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig
