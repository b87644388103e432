import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.runtime.environment import EnvironmentContext

from celery_durable import ConfigurationError, UsageError, migrations, send_event
from celery_durable.backends import migrations as revisions
from celery_durable.backends import schema
from tests.release import dumps
from tests.support.rig import RiggedHarness
from tests.support.waiting import until

RELEASED = list(revisions.VERSIONS)
WITH_LATER = [*RELEASED, Path(__file__).parent / "later"]


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def process(request, new_database, monkeypatch):
    """Starts a "process" on the one database, with this release's code or the next one's."""
    url = new_database(request.param)

    def start(versions=RELEASED, **settings):
        monkeypatch.setattr(revisions, "VERSIONS", versions)
        rig = stack.enter_context(contextlib.closing(RiggedHarness(url, **settings)))

        @rig.task(name="waiter")
        def waiter(ctx):
            ctx.step("first", rig.effect, "first")
            return ctx.wait_for_event("go", "go").payload

        rig.waiter = waiter
        return rig

    with contextlib.ExitStack() as stack:
        yield start


def run_sql(rig, text):
    with rig.store.connections.borrow() as connection:
        for statement in text.split(";\n"):
            if statement.strip():
                connection.exec_driver_sql(statement)


def test_a_missing_schema_names_the_command_and_works_after_it(process):
    rig = process(durable_auto_migrate=False)
    with pytest.raises(ConfigurationError, match=r"no tables yet.*celery -A .* durable migrate"):
        send_event("go")
    migrations.migrate()
    migrations.migrate()
    assert rig.run(rig.waiter).state == "WAITING"


@pytest.mark.parametrize("how", ["function", "sql", "automatic"])
def test_a_parked_execution_survives_an_upgrade(process, how):
    old = process()
    result = old.run(old.waiter)
    new = process(WITH_LATER, durable_auto_migrate=how == "automatic")
    if how != "automatic":
        with pytest.raises(
            ConfigurationError, match=r"at revision 0002, not 0003.*durable migrate"
        ):
            send_event("go")
        migrations.migrate() if how == "function" else run_sql(new, migrations.sql(since="0002"))
    send_event("go", "upgraded")
    new.drain()
    assert (new.get(result).result, new.ran) == ("upgraded", {})
    run_sql(new, "SELECT note FROM durable_executions")


def test_an_older_worker_runs_on_a_newer_schema_unless_that_forbids_it(process):
    new = process(WITH_LATER)
    result = new.run(new.waiter)
    old = process()
    send_event("go", "by the old worker")
    old.drain()
    assert old.get(result).result == "by the old worker"
    run_sql(old, "UPDATE durable_store SET oldest_revision = '0003'")
    process()
    with pytest.raises(ConfigurationError, match="Upgrade it"):
        send_event("go")


def test_the_sql_text_makes_the_same_schema(process):
    rig = process(durable_auto_migrate=False)
    run_sql(rig, migrations.sql())
    assert rig.run(rig.waiter).state == "WAITING"
    with rig.store.connections.borrow() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "durable_version"})
        assert compare_metadata(context, schema.metadata) == []
    with pytest.raises(UsageError, match="Use one of 0001"):
        migrations.sql(since="1")


def test_a_migration_that_is_cut_short_at_its_last_statement_can_run_again(process):
    def cut(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO durable_version"):
            raise InterruptedError

    rig = process()
    with rig.store.connections.borrow(spare=True) as connection:
        sa.event.listen(connection.engine, "before_cursor_execute", cut)
    with pytest.raises(InterruptedError):
        migrations.migrate()
    rig = process()
    assert rig.run(rig.waiter).state == "WAITING"


@pytest.mark.parametrize("kind", ["postgresql", "psycopg2", "mysql"])
def test_a_migration_that_waits_for_a_transaction_holds_up_no_writer(kind, new_database, caplog):
    url = new_database(kind)
    dumps.load(url, dumps.path_of(kind.replace("psycopg2", "postgresql")).read_text("utf-8"))
    with (
        contextlib.closing(RiggedHarness(url)) as rig,
        ThreadPoolExecutor(1) as thread,
        dumps.connect(url) as backup,
        dumps.connect(url) as writer,
    ):
        backup.exec_driver_sql("BEGIN")
        backup.exec_driver_sql("SELECT * FROM durable_steps")
        migrating = thread.submit(migrations.migrate, app=rig.app)
        until(lambda: "migration is waiting" in caplog.text, "the migration to give way")
        for table in ("events", "executions", "steps"):
            assert writer.exec_driver_sql(f"UPDATE durable_{table} SET status = status").rowcount
        assert revisions.revision_of(writer) == "0001"
        writer.exec_driver_sql("SELECT seen FROM durable_executions")  # One table at a time.
        backup.exec_driver_sql("COMMIT")
        migrating.result()
        assert revisions.revision_of(writer) == revisions.head()


def test_the_script_for_an_upgrade_makes_the_same_schema_even_if_begun_before(database_url):
    kind = sa.make_url(database_url).get_backend_name()
    dumps.load(database_url, dumps.path_of(kind).read_text("utf-8"))
    with contextlib.closing(RiggedHarness(database_url, durable_auto_migrate=False)) as rig:
        script = migrations.sql(since="0001")
        if kind == "postgresql":  # There a lock can end it early.
            dumps.load(database_url, script.partition("ALTER TABLE durable_steps")[0])
        dumps.load(database_url, script)
        assert rig.get("event").status == "waiting"
    with dumps.connect(database_url) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "durable_version"})
        assert compare_metadata(context, schema.metadata) == []


def test_it_can_be_called_from_a_users_own_revision(process):
    process()
    with (
        sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as connection,
        EnvironmentContext(Config(), None),
        Operations.context(MigrationContext.configure(connection)),
    ):
        migrations.migrate()
        assert op.get_bind() is connection


def test_the_filter_hides_our_tables_and_only_ours_from_a_users_autogenerate(process):
    rig = process()
    migrations.migrate()
    run_sql(rig, "CREATE TABLE durable_goods (id INTEGER)")
    with rig.store.connections.borrow() as connection:
        options = {"include_name": migrations.include_name}
        changes = compare_metadata(
            MigrationContext.configure(connection, opts=options), sa.MetaData()
        )
    assert [(action, table.name) for action, table in changes] == [
        ("remove_table", "durable_goods")
    ]


def test_the_command_migrates_or_prints_sql(tmp_path):
    (tmp_path / "proj.py").write_text(
        "from celery import Celery\n"
        "app = Celery(durable_database_url='sqlite:///store.db', durable_auto_migrate=False)\n"
    )

    def celery(*args):
        command = [sys.executable, "-m", "celery", "-A", "proj", "durable", "migrate", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert "CREATE TABLE durable_executions" in celery("--sql").stdout
    assert not (tmp_path / "store.db").exists()
    assert "store.db is at revision 0002" in " ".join(celery().stdout.split())
