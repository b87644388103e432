import contextlib

import pytest

from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        yield rig


@pytest.fixture
def memory_rig():
    """For behaviour that no database can change."""
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig
