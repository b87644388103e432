"""`verify` needs only to read the store: also one that the first release wrote, and no broker."""

import contextlib
import os
import socket
import sqlite3
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa

from celery_durable import ConfigurationError, Limit, durable_task, executions, send_event
from celery_durable.backends import migrations, schema
from tests.cli.conftest import Cli
from tests.release import dumps
from tests.release.workload import Shop
from tests.support.databases import DATABASES
from tests.support.rig import RiggedHarness, app_on

LOCK = Limit("verify.account", concurrency=1)
_NOBODY = 65534


@contextlib.contextmanager
def read_only_user(url):
    user, url = f"reader_{uuid.uuid4().hex[:12]}", sa.make_url(url)
    with dumps.connect(url) as admin:
        run = admin.exec_driver_sql
        if admin.dialect.name == "mysql":
            run(f"CREATE USER {user} IDENTIFIED BY 'reads'")
            run(f"GRANT SELECT ON {url.database}.* TO {user}")
        else:
            run(f"CREATE USER {user} PASSWORD 'reads' IN ROLE pg_read_all_data")
            run(f"ALTER USER {user} SET default_transaction_read_only = on")
        try:
            yield url.set(username=user, password="reads").render_as_string(hide_password=False)
        finally:
            run(f"DROP USER {user}")


@contextlib.contextmanager
def read_only_file(url):
    """A backup, in a directory that cannot be written either. Modes do not hold for root."""
    path = Path(sa.make_url(url).database)
    copy = path.parent / "backup" / path.name
    copy.parent.mkdir()
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM INTO ?", [str(copy)])
    for each, mode in ((copy, 0o444), (copy.parent, 0o555), (path.parent, 0o755)):
        each.chmod(mode)
    user = os.geteuid()
    os.seteuid(user or _NOBODY)
    try:
        yield f"sqlite:///{copy}"
    finally:
        os.seteuid(user)
        copy.parent.chmod(0o755)


@pytest.fixture
def no_server():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"redis://127.0.0.1:{held.getsockname()[1]}/0"


def declare(app, key):
    @app.task(name="shop.mail", shared=False)
    def mail():
        pass

    @durable_task(app=app, name="shop.order", on="placed", bind=True)
    def order(self, ctx, payload):
        with ctx.acquire("lock", LOCK.of(payload)):
            ctx.step(key, dict)
            mail.delay()
            send_event.delay("charged", app=app)
            self.update_state(state="CHARGED")
            ctx.patched("v2")
            ctx.emit("charged")
            ctx.wait_for_event("wait", "go")


def test_with_only_read_access_and_no_broker_or_result_backend(database_url, no_server):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        declare(rig.app, "charge")
        rig.drain()  # Saves the trigger.
        send_event("placed", 7)
        rig.drain()
        [execution] = executions.list()
        assert Cli(rig.app).json("verify")["ok"]  # Root has now imported all that it takes.
    read_only = read_only_file if database_url.startswith("sqlite") else read_only_user
    with read_only(database_url) as url:
        for key, kinds in (("charge", []), ("pay", ["would_run", "not_reached"])):
            with app_on(url, broker_url=no_server, result_backend=no_server) as app:
                declare(app, key)
                assert [each.kind for each in executions.verify(execution.id, app=app)] == kinds
                report = Cli(app).json("verify", "--task", "shop.order", code=int(bool(kinds)))
                assert (report["checked"], len(report["findings"])) == (1, len(kinds))
                with pytest.raises(Exception, match=r"(?i)read.?only|denied"):
                    executions.cancel(execution.id, app=app)


@pytest.mark.parametrize("kind", DATABASES)
def test_a_store_of_the_first_release_is_verified_and_not_migrated(kind, new_database):
    url = new_database(kind)
    dumps.load(url, dumps.path_of(kind).read_text(encoding="utf-8"))
    with contextlib.closing(Shop(url)) as shop, dumps.connect(url) as connection:
        ids = connection.execute(sa.select(schema.executions.c.id)).scalars().all()
        assert {each: executions.verify(each) for each in ids} == {each: [] for each in ids}
        report = Cli(shop.app).json("verify")
        assert report["checked"] > 10
        steps = sa.table("durable_steps", sa.column("execution_id"), sa.column("key"))
        its = steps.c.execution_id == "undoing", steps.c.key == "hold"
        connection.execute(steps.update().where(*its).values(key="held"))
        assert [each.key for each in executions.verify("undoing")] == ["hold", "held"]
        task = Cli(shop.app).json("verify", "undoing", code=1)["findings"][0]["task"]
        assert Cli(shop.app).json("verify", "--task", task, code=1)["affected"] == 1
        assert migrations.revision_of(connection) == "0001"
        shop.get("undoing")  # Any other use still migrates.
        assert migrations.revision_of(connection) == migrations.head()


def test_a_store_with_no_tables_gets_none(new_database):
    url = new_database("sqlite")
    with app_on(url) as app:
        assert "has no tables yet" in Cli(app)("verify").stderr
    with app_on(url, durable_auto_migrate=False) as app, pytest.raises(ConfigurationError):
        executions.verify("any", app=app)
    with dumps.connect(url) as connection:
        assert migrations.revision_of(connection) is None
