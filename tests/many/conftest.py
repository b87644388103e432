import contextlib

import pytest
import sqlalchemy as sa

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


@pytest.fixture
def engine(database_url):
    """The application's own."""
    engine = sa.create_engine(database_url)
    yield engine
    engine.dispose()
