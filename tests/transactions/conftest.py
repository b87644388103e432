import contextlib

import pytest
import sqlalchemy as sa

from tests.support.rig import RiggedHarness


@pytest.fixture
def rig(database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        yield rig


@pytest.fixture
def engine(database_url):
    """The application's own, with its driver's defaults and one table."""
    engine = sa.create_engine(database_url)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE orders (id INTEGER PRIMARY KEY)")
    yield engine
    engine.dispose()


@pytest.fixture
def orders(engine):
    def read():
        with engine.connect() as connection:
            return connection.exec_driver_sql("SELECT id FROM orders ORDER BY id").scalars().all()

    return read


@pytest.fixture
def listen(rig):
    @rig.task
    def listen(ctx):
        return ctx.wait_for_event("note", "note").payload

    return listen
