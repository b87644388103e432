"""Emitting and following, on the real runner, store and watcher."""

import contextlib

import pytest

from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness


@pytest.fixture(params=[*DATABASES, "pgbouncer"])
def rig(request, new_database):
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
