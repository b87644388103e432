"""The way out for the events that an execution which has ended still holds."""

import pytest
import sqlalchemy as sa

from celery_durable import Unique, UsageError, executions, send_event, using
from celery_durable.backends import schema
from celery_durable.backends.merges import mail
from celery_durable.backends.retention import prune_in_batches
from celery_durable.runtime.client import erasing
from celery_durable.testing.faults import Crash
from tests.support.merging import runs_of
from tests.support.races import Race, interleavings, reply_lost

on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


def consumer(rig, booked, reads="stream"):
    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        stream = ctx.listen("items", "add") if reads == "stream" else None
        for turn in range(99):
            event = stream.next() if stream else ctx.wait_for_event(f"item-{turn}", "add")
            if event.payload == "bad":
                raise ValueError("bad")
            ctx.step(f"book-{turn}", booked.append, event.payload)

    return task


def add(rig, task, *items, user=1):
    receipts = [send_event("add", it, to=task.s(user), event_id=it, app=rig.app) for it in items]
    rig.drain()
    return receipts[0]["execution_id"]


def explained(rig, execution_id):
    return str(executions.explain(execution_id, app=rig.app))


@pytest.mark.parametrize(("reads", "few"), [("stream", mail.FEW), ("waits", 1)])
def test_what_a_failure_stranded_goes_to_the_successor_once(rig, monkeypatch, reads, few):
    monkeypatch.setattr(mail, "FEW", few)
    task = consumer(rig, booked := [], reads)
    failed = add(rig, task, "a", "bad", "b", "c")
    assert "retry` resumes it" in explained(rig, failed)
    successor = add(rig, task, "d")
    with pytest.raises(UsageError, match=rf"{successor}.*executions\.pass_on"):
        executions.retry(failed, app=rig.app)
    said = explained(rig, failed)
    assert (successor in said, "celery durable pass-on" in said) == (True, True)
    assert not any(it in said for it in ("Retry it", "resumes it", "a retry can"))

    assert [executions.pass_on(failed, app=rig.app) for _ in range(2)] == [2, 0]
    assert add(rig, task, "b") == successor
    add(rig, task, "e")
    assert booked == ["a", "d", "b", "c", "e"]
    assert "unread" not in explained(rig, failed)


@pytest.mark.parametrize("reads", ["stream", "waits"])
def test_no_retry_reads_what_was_passed_on(memory_rig, monkeypatch, reads):
    monkeypatch.setattr(mail, "FEW", 1)
    rig, booked = memory_rig, []
    task = consumer(rig, booked, reads)
    first = add(rig, task, "bad", "a", "b")
    assert executions.pass_on(first, app=rig.app) == 2
    rig.drain()
    [heir] = [run.id for run in runs_of(rig, task) if run.id != first]
    executions.cancel(heir, app=rig.app)
    rig.drain()
    if reads == "stream":  # Its turns still have their copies.
        with pytest.raises(UsageError, match="passed on"):
            executions.retry(first, app=rig.app)
        assert "cannot be retried" in explained(rig, first)
    else:
        executions.retry(first, app=rig.app)
        rig.drain()
    assert booked == ["a", "b"]


def test_only_a_unique_execution_that_has_ended_passes_events_on(memory_rig):
    rig = memory_rig
    with pytest.raises(UsageError, match="is waiting"):
        executions.pass_on(add(rig, consumer(rig, []), "a"), app=rig.app)
    plain = rig.task(lambda ctx: None).delay()
    rig.drain()
    with pytest.raises(UsageError, match="not Unique"):
        executions.pass_on(plain.id, app=rig.app)


def test_what_a_dead_worker_has_read_is_not_passed_on(memory_rig):
    class Fatal(list):
        def append(self, item):
            super().append(item)
            if item == "b":
                raise Crash

    rig, booked = memory_rig, Fatal()
    task = consumer(rig, booked)
    first = add(rig, task, "a")
    with pytest.raises(Crash):
        add(rig, task, "b")
    executions.cancel(first, app=rig.app)
    rig.advance("10m")
    assert (rig.get(first).status, booked) == ("cancelled", ["a", "b"])
    assert executions.pass_on(first, app=rig.app) == 0


@pytest.mark.parametrize("end", ["bad", "cancel"])
def test_what_a_worker_of_the_first_release_has_read_is_not_passed_on(rig, end):
    task, table = consumer(rig, booked := []), schema.executions
    first = add(rig, task, "a")
    note = rig.store.work(lambda tx: tx.run(sa.select(table.c.unread)).scalar_one())
    add(rig, task, "b", *(["bad"] if end == "bad" else []))
    executions.cancel(first, app=rig.app)
    # Such a worker reads on, and leaves the note as it was.
    rig.store.work(lambda tx: tx.run(table.update().values(unread=note)))
    assert executions.pass_on(first, app=rig.app) == 0
    rig.drain()
    assert booked == ["a", "b"]


@pytest.mark.parametrize("reads", ["stream", "waits"])
def test_what_a_cancel_left_unread_is_passed_on(memory_rig, reads):
    rig, booked = memory_rig, []

    @rig.task(merge=Unique())
    def task(ctx, user):
        ctx.options(undo=lambda _: None).step("open", int)
        event = ctx.listen("items", "add").next() if reads == "stream" else None
        ctx.step("book", booked.append, (event or ctx.wait_for_event("item", "add")).payload)
        ctx.sleep("rest", "1h")

    first = add(rig, task, "a", "b")
    executions.cancel(first, app=rig.app)
    rig.drain()
    assert executions.pass_on(first, app=rig.app) == 1
    rig.drain()
    assert booked == ["a", "b"]


@on_servers
def test_an_event_is_read_once_however_it_races_with_a_retry(rig):
    booked, winners = [], set()

    @rig.task(merge=Unique(per="user"))
    def task(ctx, user):
        stream = ctx.listen("items", "add")
        ctx.step("open", lambda: 1 / rig.ran[user])
        ctx.step("book", booked.append, stream.next().payload)

    def attempt(action, execution_id):
        try:
            action(execution_id, app=rig.app)
        except UsageError:
            return None
        return action

    for user, run in enumerate(interleavings(rig.store, stride=4)):
        failed = add(rig, task, str(user), user=user)
        rig.effect(user)
        [winner] = filter(
            None,
            run(
                lambda id=failed: attempt(executions.pass_on, id),
                lambda id=failed: attempt(executions.retry, id),
            ),
        )
        rig.drain()
        winners.add(winner)
        assert booked == [str(each) for each in range(user + 1)]
    assert winners == {executions.pass_on, executions.retry}


@on_servers
def test_an_event_that_is_passed_on_as_it_is_pruned_is_kept(rig):
    task = consumer(rig, booked := [], "waits")
    failed = add(rig, task, "bad", "a")
    rig.skip("2d")
    race = Race(rig.store, lambda sql: "durable_events" in sql and "SKIP LOCKED" in sql)
    _, passed = race.run(
        lambda: list(prune_in_batches(rig.store, None, 3600)),
        lambda: executions.pass_on(failed, app=rig.app),
    )
    rig.drain()
    assert (race.stopped, passed, booked) == (True, 1, ["a"])


@on_servers
def test_an_event_that_is_passed_on_as_its_execution_is_erased_is_kept(rig, monkeypatch):
    monkeypatch.setattr(erasing, "_MANY_EVENTS", 1)  # So that they go ahead of the execution.
    task = consumer(rig, booked := [])
    failed = add(rig, task, "bad", "a")
    race = Race(rig.store, lambda sql: "durable_executions" in sql and "SKIP LOCKED" in sql)
    _, passed = race.run(
        lambda: executions.delete(failed, app=rig.app),
        lambda: executions.pass_on(failed, app=rig.app),
    )
    rig.drain()
    assert (race.stopped, passed, booked) == (True, 1, ["a"])


@on_servers
def test_events_are_passed_on_once_if_the_reply_is_lost(rig):
    rig.app.conf.durable_encryption_keys = ["a" * 43 + "="]
    task = consumer(rig, booked := [])
    failed = add(rig, task, "bad", "a", "b")
    with reply_lost(rig.store, commit=2):
        assert executions.pass_on(failed, app=rig.app) == 2
    rig.advance("10m")
    assert (booked, len(runs_of(rig, task))) == (["a", "b"], 2)


def test_events_cannot_be_passed_on_in_a_transaction(rig, database_url):
    failed = add(rig, consumer(rig, []), "bad", "a")
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)
    refusal = pytest.raises(UsageError, match="after the commit")
    with engine.begin() as connection, using(connection, app=rig.app), refusal:
        executions.pass_on(failed, app=rig.app)
    assert executions.pass_on(failed, app=rig.app) == 1
