"""Databases that say no, under whole tasks in this process."""

import contextlib
import uuid

import pytest
import sqlalchemy as sa

from celery_durable.backends import schema
from celery_durable.backends.store import SqlStore
from celery_durable.core.policy import Policy
from tests.support import servers
from tests.support.databases import database_on
from tests.support.rig import RiggedHarness

SEQUENCES = ", ".join(f"durable_{name}_seq_seq" for name in ("executions", "events", "outbox"))


class Admin:
    """The owner of a database that has the store's tables."""

    def __init__(self, url, stack):
        self.url, self._stack = url, stack
        self.engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        self.kind = self.engine.dialect.name
        with contextlib.closing(SqlStore(url, Policy(), print)) as store:
            store.open()

    def __call__(self, *statements):
        with self.engine.connect() as connection:
            for statement in statements:
                done = connection.execute(sa.text(statement))
            return done.scalar() if done.returns_rows else None

    def rig(self, url=None, **settings):
        rig = RiggedHarness(url or self.url, **settings)
        return self._stack.enter_context(contextlib.closing(rig))

    def add_user(self, on_sequences="USAGE, UPDATE"):
        """Give the URL of a user who has exactly the grants that the production page lists."""
        self.user = user = f"u{uuid.uuid4().hex[:12]}"
        known_by = "IDENTIFIED BY" if self.kind == "mysql" else "PASSWORD"
        written = [name for name in schema.metadata.tables if name != "durable_store"]
        self(
            f"CREATE USER {user} {known_by} 'hunter2'",
            *(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {name} TO {user}" for name in written),
            f"GRANT SELECT, UPDATE ON durable_store TO {user}",
            f"GRANT SELECT ON durable_version TO {user}",
        )
        self._stack.callback(self, f"DROP USER {user}")
        if self.kind == "postgresql":
            self(f"GRANT {on_sequences} ON {SEQUENCES} TO {user}")
            self._stack.callback(self, f"DROP OWNED BY {user}")
        url = self.engine.url.set(username=user, password="hunter2")
        return url.render_as_string(hide_password=False)

    def forbid(self, table, when, verbs=("INSERT", "UPDATE")):
        """Refuse the rows for which `when` holds, and give a function that ends that."""
        name, message = f"rule_{uuid.uuid4().hex[:8]}", "'against house rules'"
        action = {
            "postgresql": f"WHEN ({when}) EXECUTE FUNCTION {name}()",
            "mysql": f"IF {when} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = {message}; END IF",
            "sqlite": f"WHEN {when} BEGIN SELECT RAISE(ABORT, {message}); END",
        }[self.kind]
        if self.kind == "postgresql":
            body = f"$$BEGIN RAISE {message}; END$$"
            self(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {body}")
        for verb in verbs:
            self(f"CREATE TRIGGER {name}{verb} BEFORE {verb} ON {table} FOR EACH ROW {action}")
        on = f" ON {table}" if self.kind == "postgresql" else ""
        return lambda: self(*(f"DROP TRIGGER {name}{verb}{on}" for verb in verbs))

    def rewind(self, table):
        """As after a restore of the rows alone."""
        self(
            {
                "postgresql": f"ALTER SEQUENCE {table}_seq_seq RESTART",
                "mysql": f"ALTER TABLE {table} AUTO_INCREMENT = 1",
                "sqlite": "DELETE FROM sqlite_sequence",
            }[self.kind]
        )


@pytest.fixture
def admin_of(new_database):
    with contextlib.ExitStack() as stack:
        yield lambda url: Admin(url, stack)


@pytest.fixture
def admin(database_url, admin_of):
    return admin_of(database_url)


@pytest.fixture
def in_encoding(postgres_server):
    """`in_encoding(name)` gives the URL of a PostgreSQL database with that encoding."""
    url = sa.make_url(postgres_server.url).set(drivername="postgresql+psycopg")
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    name = f"durable_test_{uuid.uuid4().hex}"

    def create(encoding, driver="psycopg"):
        options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name} {options}")
        created = url.set(drivername=f"postgresql+{driver}", database=name)
        return created.render_as_string(hide_password=False)

    yield create
    with engine.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture(scope="package")
def own_mysql():
    """Its global settings are the tests' to change."""
    with servers.MariaDB() as server:
        yield server


@pytest.fixture
def small_packets(own_mysql):
    with database_on(own_mysql.url, "mysql+pymysql") as url, contextlib.ExitStack() as stack:
        admin = Admin(url, stack)
        admin(f"SET GLOBAL max_allowed_packet = {2**20}")
        yield admin
