"""PgBouncer in other configurations."""

import sqlalchemy as sa

from tests.support import servers


class OneSession(servers.PgBouncer):
    """Whatever a client leaves behind, the next one finds."""

    settings = "default_pool_size = 1"

    def prepare(self):
        process = super().prepare()
        with (self.directory / "pgbouncer.ini").open("a") as config:
            config.write(f"{self.settings}\n")
        return process


class IgnoringOptions(OneSession):
    settings = f"{OneSession.settings}\nignore_startup_parameters = options"


def through(pooler, url, driver="psycopg", **query):
    address = {"host": servers.HOST, "port": pooler.port}
    url = sa.make_url(url).set(drivername=f"postgresql+{driver}", query=query, **address)
    return url.render_as_string(hide_password=False)
