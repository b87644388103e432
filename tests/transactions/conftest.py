import contextlib
import uuid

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


@pytest.fixture
def sql(engine):
    """Run statements in a transaction of the application's. Gives the last one's first value."""

    def run(*statements):
        with engine.begin() as connection:
            results = [connection.exec_driver_sql(each) for each in statements]
            return results[-1].scalar() if results[-1].returns_rows else None

    return run


@pytest.fixture
def role(engine, sql):
    """The name of a role that may do nothing yet."""
    name = f"role_{uuid.uuid4().hex}"
    sql(f"CREATE ROLE {name}")
    yield name
    if engine.dialect.name == "postgresql":
        sql(f"DROP OWNED BY {name} CASCADE")
    sql(f"DROP ROLE {name}")
