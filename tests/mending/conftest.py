import contextlib

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.runtime.client import bulk, erasing
from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url, result_extended=True)) as rig:
        yield rig


@pytest.fixture
def memory_rig():
    """For behaviour that no database can change."""
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        yield rig


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    """No worker runs here while a call waits."""
    monkeypatch.setattr(erasing, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(bulk, "PATIENCE_SECONDS", 0.2)


@pytest.fixture
def engine(database_url):
    """The application's own."""
    engine = sa.create_engine(database_url)
    yield engine
    engine.dispose()


@pytest.fixture
def locking(engine):
    """Keeps executions locked, as a transaction does that was left open."""

    @contextlib.contextmanager
    def locking(*ids):
        columns = schema.executions.c
        with engine.connect() as connection:
            for each in ids:
                connection.execute(
                    sa.select(columns.id).where(columns.id == each).with_for_update()
                )
            yield

    return locking
