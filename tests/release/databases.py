"""An empty database for a script, which has no fixtures."""

import contextlib
import functools

from tests.support import servers
from tests.support.databases import fresh_database

_SERVERS = {"postgres_server": servers.Postgres, "mysql_server": servers.MariaDB}


@contextlib.contextmanager
def own_database(kind):
    with contextlib.ExitStack() as stack:
        get_server = functools.cache(
            lambda name: stack.enter_context(servers.provide(_SERVERS[name]))
        )
        yield stack.enter_context(fresh_database(kind, get_server))
