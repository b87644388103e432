"""A URL's `options=-c ...` hold through a pooler, and only for the store."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable import send_event
from celery_durable.backends.db.sql import arg
from celery_durable.backends.schema import steps
from tests.support.rig import RiggedHarness
from tests.transactions.poolers import IgnoringOptions, OneSession, through

pytestmark = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
SHOW = sa.select(
    sa.literal_column("current_user::text"),
    sa.literal_column("current_setting('search_path')"),
    sa.literal_column("current_setting('statement_timeout')"),
)


@pytest.mark.parametrize(
    ("kind", "driver"),
    [(OneSession, "psycopg"), (OneSession, "psycopg2"), (IgnoringOptions, "psycopg")],
)
def test_options_hold_for_the_store_alone(postgres_server, database_url, sql, role, kind, driver):
    sql(f'CREATE SCHEMA "my shop" AUTHORIZATION {role}')
    options = rf'-c search_path="my\ shop",public -crole={role} --statement-timeout=61s'
    wanted = (role, '"my shop",public', "61s")
    with kind(postgres_server.url) as pooler:
        other = sa.create_engine(through(pooler, database_url, driver), poolclass=sa.NullPool)
        with other.connect() as connection:
            before = connection.execute(SHOW).one()
        url = through(pooler, database_url, driver, options=options)
        with contextlib.closing(RiggedHarness(url)) as rig:

            @rig.task
            def task(ctx):
                ctx.wait_for_event("note", "note")
                return ctx.transaction("step", lambda c: tuple(c.execute(SHOW).one()))

            started = rig.run(task)
            send_event("note")
            rig.drain()
            assert rig.get(started).result == wanted
            for atomic in (False, False, True):
                assert rig.store.work(lambda tx: tx.run(SHOW).one(), atomic=atomic) == wanted
            forget = steps.delete().where(steps.c.key == arg("key"))
            keys = [{"key": "note"}, {"key": "step"}]
            rig.store.work(lambda tx: tx.run_each(forget, keys), atomic=False)
            assert not rig.get(started).steps
            with other.connect() as connection:
                assert connection.execute(SHOW).one() == before
    place = "SELECT string_agg(schemaname || tableowner, '') FROM pg_tables WHERE tablename = "
    assert sql(f"{place} 'durable_steps'") == f"my shop{role}"


def test_a_role_in_the_options_outlasts_a_step(database_url, sql, role):
    sql(f"CREATE SCHEMA {role} AUTHORIZATION {role}")
    with contextlib.closing(RiggedHarness(f"{database_url}?options=-crole%3D{role}")) as rig:
        task = rig.task(lambda ctx: ctx.transaction("step", lambda c: c.scalar(SHOW)))
        assert [rig.get(rig.run(task)).result for _ in range(2)] == [role, role]


def test_a_search_path_that_was_always_ignored_moves_no_store(
    postgres_server, database_url, sql, caplog
):
    sql("CREATE SCHEMA shop")
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        store_id = rig.store.id
    with IgnoringOptions(postgres_server.url) as pooler:
        url = through(pooler, database_url, options="-c search_path=shop")
        with contextlib.closing(RiggedHarness(url)) as rig:
            assert rig.store.id == store_id
    assert "Move the tables, or remove the option" in caplog.text
