"""Run by test_project.py, with Django's connection at REPEATABLE READ."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import django
import pytest
from django.core.management import call_command
from django.db import connection, connections, transaction

from celery_durable import executions, send_event
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.leases import renew_leases
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness
from tests.support.statements import intercepted

django.setup()

from shop.models import Order  # noqa: E402

MYSQL = connection.vendor == "mysql"


@pytest.fixture(scope="module", autouse=True)
def _tables():
    call_command("migrate", run_syncdb=True, verbosity=0)


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness(None, durable_database_timeout=2)) as rig:
        Order.objects.all().delete()
        yield rig
    connection.close()


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone() if cursor.description else None


def elsewhere(fn, *args, **kwargs):
    def run():
        with contextlib.closing(connections["default"]):
            return fn(*args, **kwargs)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def write(rig):
    rig.effect("step", Order.objects.create(name="book"))
    return Order.objects.count()


def test_a_step_commits_once_through_heartbeats_and_its_hooks_find_no_lock(rig):
    inner = rig.task(lambda ctx: 1)

    def step(execution_id):
        write(rig)
        leases = list(rig.runtime.heartbeat._renewed)
        assert leases
        assert elsewhere(renew_leases, rig.store, leases) == []
        elsewhere(inner.apply_async, task_id="repeated")
        inner.apply_async(task_id="repeated")
        transaction.on_commit(lambda: send_event("note", "hook", to=execution_id))

    @rig.task
    def task(ctx):
        ctx.atomic("step", step, ctx.execution_id)
        return ctx.wait_for_event("note", "note").payload

    assert rig.get(rig.run(task)).result == "hook"
    assert (rig.ran["step"], Order.objects.count()) == (1, 1)


def test_a_claim_that_is_lost_during_a_step_commits_nothing(rig):
    def step(execution_id):
        write(rig)
        rig.skip("1h")
        assert elsewhere(claim_execution, rig.store, execution_id, 1)

    started = rig.run(rig.task(lambda ctx: ctx.atomic("step", step, ctx.execution_id)))
    assert (Order.objects.count(), list(rig.get(started).steps)) == (0, [])
    executions.cancel(started)


def test_a_step_that_makes_its_transaction_read_only_is_told_so_at_once(rig):
    def step():
        rig.effect("step", sql("SELECT 1" if MYSQL else "SET TRANSACTION READ ONLY"))

    ended = rig.get(rig.run(rig.task(lambda ctx: ctx.atomic("step", step))))
    assert rig.ran["step"] == 1
    # MySQL lets no open transaction change that.
    assert ended.status == "completed" if MYSQL else "READ ONLY" in ended.error.message


def test_a_steps_settings_break_nothing_and_ours_do_not_stay(rig):
    inner = rig.task(lambda ctx: 1)
    theirs = "USE information_schema" if MYSQL else "SET LOCAL ROLE pg_monitor; SET search_path = x"
    ours = (
        "SELECT @@innodb_lock_wait_timeout, @@wait_timeout"
        if MYSQL
        else "SELECT current_setting('lock_timeout')"
    )
    before = sql(ours)

    def step():
        write(rig)
        sql(theirs)
        transaction.on_commit(lambda: rig.effect("as before" if sql(ours) == before else "ours"))
        return inner.delay().id

    started = rig.run(rig.task(lambda ctx: ctx.atomic("step", step)))
    assert rig.get(rig.get(started).result).result == 1
    assert rig.ran == {"step": 1, "as before": 1}


@pytest.mark.parametrize("silent_at", ["the start", "the checkpoint", "the commit"])
def test_a_connection_that_goes_silent_is_replaced(rig, monkeypatch, silent_at):
    def step():
        write(rig)
        if silent_at == "the checkpoint" and rig.ran["step"] == 1:
            proxy.silence()

    def before_the_commit(trip):
        is_claim_check = any("UPDATE durable_executions" in each for each in trip.statements)
        if silent_at == "the commit" and rig.ran["step"] and is_claim_check and not rig.ran["cut"]:
            rig.effect("cut", proxy.silence(only_replies=True))

    rig.store.open()
    with Proxy("any://{HOST}:{PORT}".format(**connection.settings_dict)) as proxy:
        connection.close()
        monkeypatch.setitem(connection.settings_dict, "PORT", proxy.port)
        connection.ensure_connection()
        started = rig.task(lambda ctx: ctx.atomic("step", step)).delay()
        if silent_at == "the start":
            proxy.silence()
        with intercepted(before_the_commit):
            rig.drain()
        assert (rig.get(started).status, Order.objects.count()) == ("completed", 1)
        assert rig.ran["step"] == (2 if silent_at == "the checkpoint" else 1)
