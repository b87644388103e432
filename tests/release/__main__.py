"""Write `frozen/` anew: `python -m tests.release [--dumps]`.

A published release's dumps stand for its users' databases, so leave out `--dumps` from then on.
"""

import argparse
import contextlib

from tests.release import dumps, surface
from tests.support import servers
from tests.support.databases import DATABASES, fresh_database

SERVERS = {"postgres_server": servers.Postgres, "mysql_server": servers.MariaDB}


def write_dump(kind):
    with contextlib.ExitStack() as stack:
        started = {}

        def get_server(name):
            if name not in started:
                started[name] = stack.enter_context(servers.provide(SERVERS[name]))
            return started[name]

        url = stack.enter_context(fresh_database(kind, get_server))
        dumps.path_of(kind).write_text(dumps.write(url), encoding="utf-8")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dumps", action="store_true", help="also replace the databases' dumps")
if parser.parse_args().dumps:
    for database in DATABASES:
        write_dump(database)
facts = sorted(surface.facts(surface.is_documented))
surface.SNAPSHOT.write_text("".join(f"{fact}\n" for fact in facts))
