"""A job of the sweeper that fails or is blocked stops no other, and the sweeper says so."""

import contextlib
import functools
import threading
import time

import pytest
import sqlalchemy as sa

from celery_durable import durable_task, send_event
from celery_durable.backends import schema
from celery_durable.backends.executions.endings import cancel_execution
from celery_durable.backends.reads.executions import get_execution
from celery_durable.backends.store import SqlStore
from celery_durable.backends.waits.triggers import Trigger, write_triggers
from celery_durable.core.policy import Policy
from celery_durable.runtime.alarm import Alarm
from celery_durable.runtime.client import first_triggers
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.worker.sweeper import Sweeper
from tests.support import driver
from tests.support.proxy import Proxy
from tests.support.rig import RiggedHarness, app_on
from tests.support.statements import statements
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(90)

on_a_server = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


class Site:
    """A real sweeper in this process. Nothing takes its hints, and nothing ends by timing out."""

    def __init__(self, url, stack):
        self.url, self._stack = url, stack
        self.store = stack.enter_context(contextlib.closing(SqlStore(url, Policy(), list)))
        self.store.open()
        self.app = stack.enter_context(app_on(url))
        self.task = durable_task(app=self.app, name="nap", shared=False)(self.nap)
        self.admin = sa.create_engine(url, poolclass=sa.NullPool)

    @staticmethod
    def nap(ctx):
        pass

    def start(self, url=None, **settings):
        app = self._stack.enter_context(app_on(url or self.url, **settings))
        app.conf.update(durable_sweep_interval="50ms", durable_database_timeout="1h")
        runtime = runtime_of(app)
        runtime.alarm = Alarm()
        self._stack.callback(runtime.store.close)
        self.sweeper, self.its_store = Sweeper(runtime), runtime.store
        self.sweeper.start()
        self._stack.callback(self.sweeper.stop)

    def new_timer(self):
        execution_id = self.task.apply_async(countdown=3600).id
        this = schema.executions.update().where(schema.executions.c.id == execution_id)
        self.store.work(lambda tx: tx.run(this.values(run_at=1, due_at=1)))
        return execution_id

    def fires_a_timer(self):
        timer = self.new_timer()
        until(lambda: get_execution(self.store, timer).hinted_at, "the timer", timeout=20)

    @contextlib.contextmanager
    def holding(self, sql):
        with self.admin.connect() as connection:
            # At its default level, MariaDB would also lock the gap that a new id may fall in.
            connection.execution_options(isolation_level="READ COMMITTED").exec_driver_sql(sql)
            yield

    def run(self, sql):
        with self.admin.begin() as connection:
            connection.exec_driver_sql(sql)


@pytest.fixture
def site(database_url):
    with contextlib.ExitStack() as stack:
        yield Site(database_url, stack)


def said(caplog):
    return [message for message in caplog.messages if message.startswith("The sweep")]


@on_a_server
def test_a_chore_on_a_locked_row_holds_up_only_the_chores_of_that_execution(site):
    locked, free = (site.task.apply_async(countdown=3600).id for _ in range(2))
    site.start()
    done = []

    def cancel(execution_id):
        cancel_execution(site.its_store, execution_id, None)
        done.append(execution_id)

    with site.holding(f"UPDATE durable_executions SET version = 1 WHERE id = '{locked}'"):
        site.sweeper.add_chore(locked, functools.partial(cancel, locked))
        site.sweeper.add_chore(locked, lambda: done.append("next"))
        site.sweeper.add_chore(free, functools.partial(cancel, free))
        site.fires_a_timer()
        assert until(lambda: done, "the other execution's chore") == [free]
    until(lambda: len(done) == 3, "the chores that waited")
    assert done == [free, locked, "next"]


@on_postgresql
def test_timers_and_dispatch_go_on_while_the_triggers_and_pruning_are_blocked(site):
    site.store.skew = -driver.HOUR
    site.task.apply_async(task_id="old", countdown=3600)
    cancel_execution(site.store, "old", None)
    site.run("UPDATE durable_executions SET run_at = NULL, due_at = NULL, ended_at = 1")
    route = get_execution(site.store, "old").route
    write_triggers(site.store, [Trigger("gone", "x", "{}", route, "{}")])
    site.run("UPDATE durable_triggers SET seen_at = 1")
    driver.put(site.store)
    with site.holding("LOCK TABLE durable_triggers, durable_store IN EXCLUSIVE MODE"):
        site.start()
        until(lambda: {"prune", "save triggers"} <= site.sweeper.busy_since().keys(), "the waits")
        site.fires_a_timer()
        driver.put(site.store)
        pending = schema.events.select().where(schema.events.c.due_at.is_not(None))
        until(lambda: not site.store.work(lambda tx: tx.run(pending).all()), "the dispatch")


@on_postgresql
def test_timers_go_on_while_the_agenda_cannot_be_read(site, caplog):
    site.run("ALTER TABLE durable_outbox RENAME TO away")
    site.start()
    site.fires_a_timer()
    assert said(caplog)[0].startswith("The sweep failed to look for due work")


def test_a_job_that_is_refused_stops_no_timer_and_is_logged_once_each_way(site, caplog):
    site.run("ALTER TABLE durable_triggers RENAME TO away")
    with statements() as seen:
        site.start()
        site.fires_a_timer()
        until(lambda: sum("durable_triggers" in sql for sql in seen) > 1, "another try")
    site.run("ALTER TABLE away RENAME TO durable_triggers")
    until(lambda: len(said(caplog)) > 1, "it to be back")

    failed, back = said(caplog)
    assert failed.startswith("The sweep failed to save triggers")
    assert "durable_triggers" in failed
    assert back == "The sweep can save triggers again."


@on_a_server
def test_timers_go_on_when_the_sweepers_connection_goes_silent(site):
    with Proxy(site.url) as proxy:
        site.start(proxy.url)
        site.fires_a_timer()
        until(lambda: site.sweeper._prune_at and not site.sweeper.busy_since(), "it to be idle")
        proxy.silence()
        site.fires_a_timer()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_frozen_broker_stops_no_chore_and_is_named(site, redis_server, caplog):
    with Proxy(redis_server.url) as proxy:
        proxy.freeze()
        site.new_timer()
        site.start(broker_url=proxy.url)
        done = threading.Event()
        site.sweeper.add_chore("any", done.set)
        assert done.wait(20)
        assert "fire timers" in (line := until(lambda: said(caplog), "the line")[0])
        assert "broker" in line


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_idle_sweep_is_one_statement(site):
    site.start()
    until(lambda: site.sweeper._prune_at and not site.sweeper.busy_since(), "it to be idle")
    site.sweeper._sync_at = time.monotonic() + 3600
    with statements() as seen:
        until(lambda: len(seen) > 3, "some sweeps")
    assert len(set(seen)) == 1


def test_no_event_is_dispatched_before_the_workers_triggers_are_saved(monkeypatch):
    monkeypatch.setattr(first_triggers, "unsaved", {})
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        rig.task(lambda ctx, payload: None, on="signed.up")
        first_triggers.expect(rig.app)
        send_event.delay("signed.up", app=rig.app)

        rig.deliver(rig.queue.popleft())

        assert len(rig.queue) == 1
        assert not first_triggers.are_unsaved(rig.app)
