"""Fresh, empty databases of every kind that the store supports."""

import contextlib
import shutil
import uuid
from typing import NamedTuple

from sqlalchemy import NullPool, create_engine, make_url

from tests.support.processes import scratch_directory

DATABASES = ["sqlite", "postgresql", "mysql"]
# Other ways to reach PostgreSQL, which the store's contract covers too.
CONNECTIONS = ["psycopg2", "pgbouncer"]


class Kind(NamedTuple):
    driver: str
    server: str  # the fixture of the server that holds the database
    proxy: str | None = None  # the fixture of a server to connect through


SERVED = {
    "postgresql": Kind("postgresql+psycopg", "postgres_server"),
    "psycopg2": Kind("postgresql+psycopg2", "postgres_server"),
    "pgbouncer": Kind("postgresql+psycopg", "postgres_server", proxy="pgbouncer_server"),
    "mysql": Kind("mysql+pymysql", "mysql_server"),
}


@contextlib.contextmanager
def fresh_database(kind, get_server):
    """Yield a URL. `get_server` takes a fixture's name, so only the servers in use start."""
    if kind == "memory":
        yield "memory://"
    elif kind == "sqlite":
        directory = scratch_directory("sqlite")
        yield f"sqlite:///{directory / 'store.sqlite3'}"
        shutil.rmtree(directory, ignore_errors=True)
    else:
        driver, server, proxy = SERVED[kind]
        address = make_url(get_server(proxy or server).url)
        with database_on(get_server(server).url, driver) as url:
            url_of_kind = address.set(drivername=driver, database=make_url(url).database)
            yield url_of_kind.render_as_string(hide_password=False)


@contextlib.contextmanager
def database_on(server_url, driver):
    """Create a database on that server, yield its URL and drop it."""
    url = make_url(server_url).set(drivername=driver)
    name = f"durable_test_{uuid.uuid4().hex}"
    admin = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        force = " WITH (FORCE)" if admin.dialect.name == "postgresql" else ""
        with admin.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name}{force}")
