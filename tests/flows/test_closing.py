"""An app that is closed, or pointed at another store, keeps no connection."""

import pytest
import sqlalchemy as sa
from celery import Celery

from celery_durable import executions, send_event
from tests.support.waiting import until

_OTHERS = {
    "postgresql": "SELECT count(*) - 1 FROM pg_stat_activity "
    "WHERE datname = current_database() AND backend_type = 'client backend'",
    "mysql": "SELECT count(*) - 1 FROM information_schema.processlist WHERE db = DATABASE()",
}


def connections_to(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.connect() as connection:
        return connection.exec_driver_sql(_OTHERS[engine.dialect.name]).scalar()


def app_in_use(url):
    app = Celery("closing", broker="memory://", set_as_current=False, fixups=[])
    app.conf.durable_database_url = url
    send_event("paid", app=app)
    return app


@pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
def test_closed_apps_keep_no_connections(database_url):
    apps = [app_in_use(database_url) for _ in range(3)]
    until(lambda: connections_to(database_url) == 3, "each app to have one connection")

    apps[0].close()
    with apps[1], apps[2]:
        apps[2].conf.durable_database_url = "memory://"
        assert executions.list(app=apps[2]) == []
    until(lambda: connections_to(database_url) == 0, "the connections to close")

    with apps[0]:
        assert send_event("paid", app=apps[0])["status"] == "unmatched"
