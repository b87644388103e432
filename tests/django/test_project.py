"""Django's settings are process-wide, so each test drives the project next door in subprocesses."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support import servers
from tests.support.marks import needs_spawn
from tests.support.nodes import RedisBroker
from tests.transactions.poolers import OneSession, through

PROJECT = Path(__file__).with_name("project")
INNER_PYTEST = [
    *("-m", "pytest", "-q", "--tb=short", "-c", os.devnull, "--noconftest"),
    *("-p", "no:cacheprovider", "-p", "tests.support.skips"),
]


def database_at(url, **extra):
    url = sa.make_url(url)
    engine = url.get_backend_name().replace("sqlite", "sqlite3")
    place = {"NAME": url.database, "USER": url.username, "HOST": url.host, "PORT": url.port}
    place = {name: value or "" for name, value in {**place, "PASSWORD": url.password}.items()}
    return {"ENGINE": f"django.db.backends.{engine}", **place, **extra}


def run(command, database, *, succeeds=True, env=None, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CELERY_", "PYTEST_"))}
    done = subprocess.run(
        [sys.executable, *command],
        cwd=PROJECT,
        env={
            **inherited,
            "PYTHONPATH": str(PROJECT.parents[2]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "DJANGO_SETTINGS_MODULE": "shop.settings",
            "TEST_DJANGO_SETTINGS": json.dumps({"DATABASES": {"default": database}, **settings}),
            **(env or {}),
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=150,
        check=False,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def manage(command, database, **options):
    return run(["manage.py", *command.split()], database, **options)


def tables(url, schema=None):
    return sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names(schema)


def test_a_projects_tests_use_the_test_database_alone(database_url):
    database = database_at(database_url, ATOMIC_REQUESTS=True)
    output = manage("test under_the_runner --noinput", database, CELERY_TASK_ALWAYS_EAGER=True)
    assert "Ran 39 tests" in output
    assert "skipped" not in output
    assert tables(database_url) == []


def test_a_url_that_names_the_real_database_is_not_used_by_tests(new_database):
    url = new_database("sqlite")
    settings = {"CELERY_TASK_ALWAYS_EAGER": True, "CELERY_DURABLE_DATABASE_URL": url}
    database = database_at(url, ATOMIC_REQUESTS=True)
    assert "OK" in manage("test under_the_runner --noinput", database, **settings)
    assert tables(url) == []


def test_transactions_and_deaths_on_a_migrated_database(database_url):
    # Django's default on MySQL before 5.2.
    options = {"charset": "utf8"} if database_url.startswith("mysql") else {}
    database = database_at(database_url, OPTIONS=options)
    assert "Durable task tables are at revision" in manage("migrate --run-syncdb", database)
    # SQLite has no server to drop a connection.
    chosen = ["-k", "not connection_dropped"] if database_url.startswith("sqlite") else []
    run([*INNER_PYTEST, "live.py", *chosen], database, env={"TEST_SAME_URL": database_url})


def test_atomic_steps_at_repeatable_read_on_mysql(new_database):
    options = {"isolation_level": "repeatable read"}
    run([*INNER_PYTEST, "sessions.py"], database_at(new_database("mysql"), OPTIONS=options))


def test_atomic_steps_at_repeatable_read_on_postgresql(new_database):
    options = {"isolation_level": 3}  # As psycopg 3 numbers it.
    run([*INNER_PYTEST, "sessions.py"], database_at(new_database("postgresql"), OPTIONS=options))


def test_the_async_orm_reconnects_on_postgresql(new_database):
    run([*INNER_PYTEST, "reconnecting.py"], database_at(new_database("postgresql")))


def test_assume_role_holds_through_a_pooler(postgres_server, new_database):
    url, role = new_database("postgresql"), f"role_{uuid.uuid4().hex}"
    admin = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with admin.connect() as connection, OneSession(postgres_server.url) as pooler:
        connection.exec_driver_sql(f"CREATE ROLE {role}; GRANT ALL ON SCHEMA public TO {role}")
        try:
            database = database_at(through(pooler, url), OPTIONS={"assume_role": role})
            run([*INNER_PYTEST, "roles.py"], database)
        finally:
            connection.exec_driver_sql(f"DROP OWNED BY {role}; DROP ROLE {role}")


def run_with_tenants(tests, url, **settings):
    shared = ["django_tenants", "django.contrib.contenttypes", "celery_durable.django", "customers"]
    run(
        [*INNER_PYTEST, tests],
        database_at(url, ENGINE="django_tenants.postgresql_backend"),
        INSTALLED_APPS=[*shared, "shop", *settings.pop("more_apps", ())],
        SHARED_APPS=shared,
        TENANT_APPS=["shop"],
        TENANT_MODEL="customers.Customer",
        TENANT_DOMAIN_MODEL="customers.Domain",
        DATABASE_ROUTERS=["django_tenants.routers.TenantSyncRouter"],
        **settings,
    )


def test_steps_and_undos_stay_with_their_tenant(new_database):
    run_with_tenants("tenants.py", new_database("postgresql"), CELERY_TASK_ALWAYS_EAGER=True)


def test_a_worker_keeps_the_tenant_and_the_log_context_of_a_start(new_database, redis_server):
    broker = RedisBroker(redis_server)
    try:
        run_with_tenants(
            "tenants_on_workers.py",
            new_database("postgresql"),
            more_apps=["django_structlog"],
            MIDDLEWARE=[
                "django_tenants.middleware.main.TenantMainMiddleware",
                "django_structlog.middlewares.RequestMiddleware",
            ],
            PUBLIC_SCHEMA_NAME="shared",
            ALLOWED_HOSTS=["*"],
            ROOT_URLCONF="tenant_site",
            DJANGO_STRUCTLOG_CELERY_ENABLED=True,
            DJANGO_STRUCTLOG_TRUST_UPSTREAM_REQUEST_ID=True,
            **{f"CELERY_{name.upper()}": value for name, value in broker.settings().items()},
        )
    finally:
        broker.teardown()


AMONG_OTHER_APPS = """
from concurrent.futures import ThreadPoolExecutor
import celery, django
from celery_durable import send_event

first = celery.Celery("first", broker="memory://first")  # Celery makes this one the default.
django.setup()
last = celery.Celery("last", broker="memory://last")
sent = [send_event.delay("noted"), ThreadPoolExecutor().submit(send_event.delay, "noted").result()]
print("Sent by", *(result.app.main for result in sent))
"""


def test_the_app_that_reads_djangos_settings_is_used_among_others(new_database):
    output = run(["-c", AMONG_OTHER_APPS], database_at(new_database("sqlite")))
    assert "Sent by shop shop" in output


@needs_spawn
def test_a_spawned_child_runs_an_atomic_step_of_the_main_module(new_database):
    database = database_at(new_database("sqlite"))
    manage("migrate --run-syncdb", database)
    run(
        ["spawned.py"],
        database,
        env={"C_FORCE_ROOT": "1"},
        INSTALLED_APPS=["celery_durable.django", "shop", "django_structlog"],
        DJANGO_STRUCTLOG_CELERY_ENABLED=True,
        CELERY_WORKER_PROC_ALIVE_TIMEOUT=60,
    )


def test_a_skip_inside_the_project_fails_in_ci(tmp_path):
    (skipping := tmp_path / "skipping.py").write_text("import pytest\ndef test(): pytest.skip()")
    output = run([*INNER_PYTEST, str(skipping)], {}, succeeds=False, env={"CI": "true"})
    assert "Nothing may be skipped in CI" in output


class PostgresOnASocket(servers.Postgres):
    def prepare(self):
        process = super().prepare()
        process.command += [f"--unix_socket_directories={self.directory}", "--listen_addresses="]
        return process


def test_the_store_follows_a_socket_and_a_search_path():
    with PostgresOnASocket() as server:
        url = f"postgresql+psycopg://postgres@/postgres?host={server.directory}&port={server.port}"
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql("CREATE SCHEMA shop")
        place = {"HOST": str(server.directory), "PORT": server.port}
        database = database_at(url, **place, OPTIONS={"options": "-c search_path=shop"})
        assert "Run manage.py migrate" in manage("check --database default", database)
        manage("migrate", database)
        send = "from celery_durable import send_event; print(send_event('note'))"
        assert "unmatched" in run(["manage.py", "shell", "-c", send], database)
        assert "durable_events" in tables(url, "shop")
        assert tables(url, "public") == []


def test_the_store_follows_a_sqlite_uri(tmp_path):
    database = database_at("sqlite://", NAME=f"file:{tmp_path}/my%20db.sqlite3?mode=rwc")
    manage("migrate", database)
    assert "unmatched" in manage("durable send note", database)
    assert manage("durable limits exports acme --json", database).strip() == "[]"
    with sa.create_engine(f"sqlite:///{tmp_path}/my db.sqlite3").connect() as connection:
        assert connection.exec_driver_sql("SELECT name FROM durable_events").scalar() == "note"


def test_neither_importing_nor_checking_connects(tmp_path):
    database = database_at(f"sqlite:///{tmp_path}/db.sqlite3")
    read = {"CELERY_DURABLE_LEASE": "10s", "durable_lease": "10s", "DURABLE_MAX_KEYS": 500}
    assert "no issues" in manage("check", database, **read)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"CELERY_DURABLE_LEASE": "soon"}, ["E001", "durable_lease"]),
        ({"DURABLE_LEAS": "10s"}, ["E002", "Name it CELERY_DURABLE_LEASE.", "W001", "Use a file"]),
        ({"CELERY_DURABLE_ENCRYPTION_KEY": "x"}, ["mean 'CELERY_DURABLE_ENCRYPTION_KEYS'?"]),
        ({"durable_encryption_keys": "x"}, ["E002", "Name it CELERY_DURABLE_ENCRYPTION_KEYS."]),
    ],
)
def test_checks_name_the_fix(settings, fix):
    output = manage("check", database_at("sqlite:///:memory:"), succeeds=False, **settings)
    assert all(part in output for part in fix), output
