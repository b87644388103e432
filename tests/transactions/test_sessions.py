"""What a step sets in its session is its own: it breaks nothing of ours, and outlasts nothing."""

import contextlib

import pytest
import sqlalchemy as sa

from celery_durable import send_event, using
from celery_durable.core.engine import attempts
from tests.support.limits import one_account
from tests.support.rig import RiggedHarness
from tests.transactions.poolers import OneSession, through

TEXT = "a\\b 'c' \N{MONEY BAG} 100%"


def on(*kinds):
    return pytest.mark.parametrize("database_url", kinds, indirect=True)


def in_step(rig, fn):
    task = rig.task(lambda ctx: ctx.transaction("step", fn))
    return rig.get(rig.run(task))


def run_all(connection, statements):
    for statement in statements:
        connection.execute(sa.text(statement))


@on("postgresql", "psycopg2", "pgbouncer", "mysql")
def test_a_steps_settings_break_no_checkpoint_start_or_send(rig, engine, sql, role, orders, listen):
    if engine.dialect.name == "mysql":
        settings = [
            "USE information_schema",
            f"SET ROLE {role}",
            "SET NAMES latin1",
            "SET sql_mode = 'ORACLE,NO_BACKSLASH_ESCAPES', sql_select_limit = 0",
        ]
        show = "SELECT DATABASE(), CURRENT_ROLE(), @@sql_mode, @@character_set_client LIMIT 1"
    else:
        settings = [
            "SET LOCAL search_path = nowhere",
            f"SET LOCAL ROLE {role}",
            "SET LOCAL client_encoding = latin1",
            "SET LOCAL statement_timeout = '1h'",
        ]
        show = "SELECT current_user, current_schemas(false), current_setting('statement_timeout')"

    def step(connection):
        rig.effect("step")
        run_all(connection, ["INSERT INTO orders VALUES (1)", *settings])
        before = connection.exec_driver_sql(show).one()
        listen.apply_async(task_id="inner")
        send_event.delay("note", TEXT, to="inner")
        assert connection.exec_driver_sql(show).one() == before
        return TEXT

    assert in_step(rig, step).result == rig.get("inner").result == TEXT
    assert (rig.ran["step"], orders()) == (1, [1])


@on("postgresql")
def test_a_steps_timeout_spares_the_checkpoint_and_its_triggers_keep_its_settings(rig, sql, role):
    rig.store.open()
    sql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_sleep(0.6); RETURN NEW; END'",
        "CREATE TRIGGER slow BEFORE INSERT ON durable_steps FOR EACH ROW EXECUTE FUNCTION slow()",
        "CREATE SCHEMA tenant CREATE TABLE audit (who text)",
        f"GRANT ALL ON SCHEMA tenant TO {role}; GRANT ALL ON orders, tenant.audit TO {role}",
        "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN INSERT INTO audit VALUES (current_user); RETURN NEW; END'",
        "CREATE CONSTRAINT TRIGGER audit AFTER INSERT ON orders INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION audit()",
    )
    statements = [
        f"SET LOCAL ROLE {role}; SET LOCAL search_path = tenant; SET statement_timeout = 500",
        "INSERT INTO public.orders VALUES (1)",
    ]
    assert in_step(rig, lambda c: run_all(c, statements)).status == "completed"
    assert sql("SELECT who FROM tenant.audit") == role


@on("postgresql", "mysql")
def test_a_callers_search_path_does_not_hide_the_store(rig, engine, listen):
    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL search_path = nowhere")
        with using(connection):
            if engine.dialect.name == "mysql":
                connection.exec_driver_sql("USE information_schema")
            listen.apply_async(task_id="kept")
            send_event.delay("note", "hi", to="kept")
    rig.drain()
    assert rig.get("kept").result == "hi"


LITTER = {
    "postgresql": (
        [
            "SELECT pg_advisory_lock(7), pg_advisory_lock_shared(-7), pg_advisory_lock(-1, 2)",
            "CREATE TEMP TABLE litter (id int); PREPARE litter AS SELECT 1; LISTEN litter",
            "DECLARE litter CURSOR WITH HOLD FOR SELECT 1",
            "SET app.tenant = 'acme'; SET TIME ZONE 'Asia/Tokyo'; SET ROLE pg_monitor",
        ],
        (
            "SELECT current_user, current_setting('TimeZone'), to_regclass('litter')::text, "
            "coalesce(current_setting('app.tenant', true), ''), current_setting('work_mem'), "
            "current_setting('lock_timeout'), "
            "current_setting('idle_in_transaction_session_timeout'), "
            "(SELECT count(*) FROM pg_locks "
            "WHERE locktype = 'advisory' AND pid = pg_backend_pid()), "
            "(SELECT count(*) FROM pg_prepared_statements WHERE from_sql), "
            "(SELECT count(*) FROM pg_cursors WHERE name = 'litter'), "
            "(SELECT count(*) FROM pg_listening_channels())"
        ),
    ),
    "mysql": (
        ["SET @tenant = 'acme', time_zone = '+09:00'", "DO GET_LOCK(DATABASE(), 0)"],
        (
            "SELECT @tenant, @@time_zone, IS_USED_LOCK(DATABASE()) <=> CONNECTION_ID(), "
            "@@tx_isolation, @@innodb_lock_wait_timeout, @@wait_timeout"
        ),
    ),
    "sqlite": (
        ["CREATE TEMP TABLE litter (id int)", "PRAGMA recursive_triggers = ON"],
        "SELECT (SELECT count(*) FROM temp.sqlite_master), * FROM pragma_recursive_triggers",
    ),
}


def look(connection):
    show = LITTER[connection.dialect.name][1]
    if connection.dialect.name == "mysql" and not connection.dialect.is_mariadb:
        show = show.replace("tx_isolation", "transaction_isolation")
    return list(connection.exec_driver_sql(show).one())


def litter(connection):
    run_all(connection, LITTER[connection.dialect.name][0])


@on("sqlite", "postgresql", "psycopg2", "mysql")
def test_a_step_begins_as_a_new_session_does_whatever_the_last_one_left(rig, engine):
    with engine.connect() as connection:
        new = look(connection)
    with rig.store.connections.borrow(spare=True) as heartbeats:
        before = look(heartbeats)
    assert in_step(rig, litter).status == "completed"
    assert in_step(rig, look).result == new
    with rig.store.connections.borrow(spare=True) as heartbeats:
        assert look(heartbeats) == before


@on("postgresql")
@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_a_poolers_session_is_left_as_it_was_found(postgres_server, database_url, orders, driver):
    with OneSession(postgres_server.url) as pooler:
        url = through(pooler, database_url, driver)
        other = sa.create_engine(url, poolclass=sa.NullPool)
        with other.begin() as connection:
            connection.exec_driver_sql("SET work_mem = '7MB'")  # As a `connect_query` does.
            before = look(connection)
        with contextlib.closing(RiggedHarness(url)) as rig:
            assert in_step(rig, look).result == before
            assert in_step(rig, litter).status == "completed"
            with other.begin() as connection:
                assert look(connection) == before


@on("postgresql")
def test_a_commit_that_fails_leaves_no_lock_in_the_pooler(pgbouncer_server, database_url, sql):
    options = "-c default_transaction_isolation=serializable"
    url = through(pgbouncer_server, database_url, options=options)
    rival = sa.create_engine(database_url, isolation_level="SERIALIZABLE", poolclass=sa.NullPool)
    skew = "INSERT INTO orders SELECT count(*) + {} FROM orders"

    def step(connection):
        rig.effect("step")
        if rig.ran["step"] == 1:
            connection.exec_driver_sql(LITTER["postgresql"][0][0])
            connection.exec_driver_sql(skew.format(10))
            theirs.exec_driver_sql(skew.format(20))
            sa.event.listen(connection, "before_cursor_execute", commit_first)

    def commit_first(connection, cursor, statement, *_):
        if "COMMIT" in statement:  # So that it is the COMMIT itself that fails.
            theirs.commit()

    with contextlib.closing(RiggedHarness(url)) as rig, rival.connect() as theirs:
        assert (in_step(rig, step).status, rig.ran["step"]) == ("completed", 2)
    locks = (
        "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid "
        "WHERE locktype = 'advisory' AND datname = current_database()"
    )
    assert sql(locks) == 0


@on("postgresql")
def test_every_step_has_what_the_application_sets_on_new_connections(rig):
    def set_zone(connection, entry):
        connection.execute("SET TIME ZONE 'Asia/Tokyo'")
        connection.commit()

    sa.event.listen(sa.Engine, "connect", set_zone)
    try:
        zones = [in_step(rig, lambda c: c.scalar(sa.text("SHOW TimeZone"))).result for _ in "ab"]
    finally:
        sa.event.remove(sa.Engine, "connect", set_zone)
    assert zones == ["Asia/Tokyo"] * 2


@on("postgresql", "mysql")
def test_a_step_that_gets_no_connection_waits_and_undoes_nothing(database_url, orders, monkeypatch):
    monkeypatch.setattr(attempts, "_MOST_CONFLICTS", 2)
    with (
        contextlib.closing(RiggedHarness(database_url)) as owner,
        one_account(database_url) as user,
    ):
        owner.store.open()
        user.allow_new_connections()  # MariaDB counts only those that are made under a limit.
        with contextlib.closing(RiggedHarness(user.url)) as rig:

            @rig.task
            def task(ctx):
                ctx.options(undo=lambda _: rig.effect("undo")).step("pay", rig.effect, "pay")
                ctx.transaction("book", run_all, ["INSERT INTO orders VALUES (1)"])

            result = task.delay()
            user.refuse_new_connections()
            for _ in range(7):
                rig.advance("1m")
            assert (rig.get(result).status, rig.ran) == ("retrying", {"pay": 1})
            user.allow_new_connections()
            rig.advance("1m")
            assert (rig.get(result).status, orders()) == ("completed", [1])
