"""Real commits on the project's real database. A list is the broker, and a fork dies for real."""

import asyncio
import contextlib
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import django
import pytest
from asgiref.sync import async_to_sync
from celery.signals import before_task_publish
from django.core.management import call_command
from django.db import IntegrityError, connection, connections, transaction

from celery_durable import (
    Batch,
    ConfigurationError,
    IdempotencyConflictError,
    Limit,
    aio,
    executions,
    send_event,
    send_many,
    start_many,
)
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.runtime import framework
from tests.proof.world import empty
from tests.support.books import rows_left
from tests.support.merging import cart, echo, leftover_rows, results_of
from tests.support.output import said
from tests.support.rig import RiggedHarness
from tests.support.waiting import until

django.setup()

from shop.models import Order  # noqa: E402

SQLITE = connection.vendor == "sqlite"


@pytest.fixture
def rig():
    with contextlib.closing(RiggedHarness(None)) as rig:
        empty(rig.store)
        Order.objects.all().delete()
        yield rig


@pytest.fixture
def listen(rig):
    @rig.task
    def listen(ctx):
        return ctx.wait_for_event("note", "note").payload

    return listen


def as_task(rig, step):
    @rig.task
    def task(ctx):
        return ctx.atomic("step", step)

    return task


def names():
    return sorted(Order.objects.values_list("name", flat=True))


def write(name="book"):
    return Order.objects.create(name=name).name


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def until_it_dies(fn):
    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=fn)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def elsewhere(fn):
    def run():
        with contextlib.closing(connections["default"]):
            return fn()

    with ThreadPoolExecutor() as pool:
        return pool.submit(run).result()


def drop_connection():
    """Have the server end this thread's session, as a failover or an idle timeout does."""
    find, kill = {
        "postgresql": ("SELECT pg_backend_pid()", "SELECT pg_terminate_backend(%s, 10000)"),
        "mysql": ("SELECT CONNECTION_ID()", "KILL %s"),
    }[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(find)
        session = cursor.fetchone()
    elsewhere(lambda: connection.cursor().execute(kill, session))


def test_an_atomic_step_and_its_undo_each_hold_their_permit(rig):
    held = []

    def note(name):
        held.append(rows_left(rig.store)["durable_tickets"])
        return write(f"{name}-{len(held)}")

    @rig.task
    def saga(ctx):
        ctx.options(limit=Limit("orders", concurrency=1), undo=note).atomic("book", note, "book")
        held.append(rows_left(rig.store))
        raise ValueError

    assert rig.get(rig.run(saga)).status == "failed"
    assert (held, names(), rows_left(rig.store)) == ([1, {}, 1], ["book-1", "book-1-3"], {})


def test_a_rollback_leaves_nothing(rig, listen):
    waiting = rig.run(listen)
    with transaction.atomic():
        write()
        listen.delay()
        assert send_event("note")["status"] == "queued"
        send_event.delay("note")
        transaction.set_rollback(True)
    assert not rig.queue
    rig.advance("1h")
    assert [(one.id, one.status) for one in executions.list()] == [(waiting.id, "waiting")]


def test_a_savepoint_undoes_only_its_own_and_hints_follow_the_commit(rig, listen):
    with transaction.atomic():
        with transaction.atomic():
            listen.delay()
            send_event.delay("note", "undone", to="kept")
            transaction.set_rollback(True)
        listen.apply_async(task_id="kept")
        send_event.delay("note", "kept", to="kept")
        assert not rig.queue
    assert len(rig.queue) == 2
    rig.drain()
    assert len(executions.list()) == 1
    assert rig.get("kept").result == "kept"


def test_lists_go_with_the_block_and_one_that_is_refused_leaves_nothing(rig, listen):
    def start(*ids):
        start_many(listen.s().set(task_id=each) for each in ids)
        send_many({"event": "note", "payload": each, "to": each} for each in ids)

    rig.task(lambda ctx: None).apply_async(task_id="taken")
    rig.drain()
    with transaction.atomic():
        with transaction.atomic():
            start("undone", "too")
            transaction.set_rollback(True)
        with pytest.raises(IdempotencyConflictError):
            start("refused", "taken")
        start("one", "two")
        assert not rig.queue
    assert len(rig.queue) == 3
    rig.drain()
    assert [each.id for each in executions.list()] == ["two", "one", "taken"]
    assert [rig.get(each).result for each in ("one", "two")] == ["one", "two"]


def commit_and_die(act):
    def view():
        with transaction.atomic():
            transaction.on_commit(die)
            write()
            act()

    until_it_dies(view)


def test_a_view_that_commits_and_dies_loses_nothing(rig, listen):
    waiting = rig.run(listen)
    commit_and_die(lambda: (listen.apply_async(task_id="new"), send_event.delay("note", "hi")))
    rig.advance("1h")
    assert names() == ["book"]
    assert rig.get(waiting).result == "hi"
    assert rig.get("new").status == "waiting"


def test_the_event_of_a_dead_sender_keeps_its_place(rig, listen):
    waiting = rig.run(listen)
    commit_and_die(lambda: send_event.delay("note", "first"))
    send_event("note", "second")
    rig.drain()
    assert rig.get(waiting).result == "first"


def test_the_event_of_a_dead_sender_misses_a_later_subscription(rig, listen):
    commit_and_die(lambda: send_event.delay("note", "too early"))
    late = rig.run(listen)
    rig.advance("1h")
    assert rig.get(late).status == "waiting"


def test_subscribe_check_wait_gets_an_event_that_was_uncommitted(rig):
    view = contextlib.ExitStack()

    def begin():
        view.enter_context(transaction.atomic())
        write()
        send_event.delay("note", "written")

    @rig.task
    def task(ctx):
        note = ctx.subscribe("note", "note")
        return ctx.step("check", names) or note.wait().payload

    started = task.delay()
    if SQLITE:  # It has one writer at a time, so the run cannot subscribe once the view has begun.
        rig.drain()
    with view:
        begin()
        if not SQLITE:
            elsewhere(rig.drain)
        assert elsewhere(lambda: rig.get(started).status) == "waiting"
    rig.drain()
    assert rig.get(started).result == "written"


@pytest.mark.parametrize(("when", "runs"), [(die, 1), (lambda: transaction.on_commit(die), 0)])
def test_a_worker_killed_in_or_just_after_an_atomic_step_writes_once(rig, when, runs):
    survivor = os.getpid()

    def step():
        rig.effect("step", write(str(os.getpid())))
        if os.getpid() != survivor:
            when()

    started = as_task(rig, step).delay()
    until_it_dies(rig.drain)
    rig.advance("1h")
    assert rig.get(started).status == "completed"
    assert (len(names()), rig.ran["step"]) == (1, runs)


def test_a_lost_claim_commits_neither(rig):
    @rig.task
    def task(ctx):
        rig.skip("1h")
        assert claim_execution(rig.store, ctx.execution_id, 1)
        ctx.atomic("step", lambda: rig.effect("step", write()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("celery_durable.core.engine.replay.FRESH_SECONDS", float("inf"))
        started = rig.run(task)
    assert (rig.ran["step"], names(), list(rig.get(started).steps)) == (1, [], [])


def fail():
    raise ValueError("declined")


def swallow():
    with contextlib.suppress(IntegrityError):
        write()


def swallow_the_end_of_the_transaction():
    """As MySQL does to the loser of a deadlock."""
    connection.cursor().execute("ROLLBACK")


@pytest.mark.parametrize(
    "mishap", [fail, swallow, transaction.commit, swallow_the_end_of_the_transaction]
)
def test_a_step_that_goes_wrong_fails_and_leaves_nothing(rig, listen, mishap):
    def step():
        rig.effect("step", write())
        listen.delay()
        mishap()

    started = rig.run(as_task(rig, step))
    assert rig.step(started, "step").status == "failed"
    assert (rig.ran["step"], names(), len(executions.list())) == (1, [], 1)


@pytest.mark.parametrize("then", [lambda: write("more"), lambda: None])
def test_a_connection_dropped_in_an_atomic_step_does_not_fail_it(rig, then):
    def step():
        rig.effect("step", write())
        if rig.ran["step"] == 1:
            drop_connection()
            then()

    assert rig.get(rig.run(as_task(rig, step))).status == "completed"
    assert (rig.ran["step"], names()) == (2, ["book"])


def test_a_connection_dropped_before_an_atomic_step_does_not_fail_it(rig):
    drop_connection()
    assert rig.get(rig.run(as_task(rig, write))).result == "book"


def test_an_atomic_step_is_refused_where_nothing_would_commit_it(rig):
    transaction.set_autocommit(False)
    try:
        with (
            pytest.raises(ConfigurationError, match="autocommit"),
            framework.current.atomic(rig.store),
        ):
            pass
    finally:
        connection.close()


def test_text_beyond_three_bytes_is_kept_whatever_the_charset(rig):
    echo = rig.task(lambda ctx, text: ctx.atomic("step", lambda: text))
    with transaction.atomic():
        started = echo.delay("\N{MONEY BAG}")
    rig.drain()
    assert rig.get(started).result == rig.step(started, "step").result == "\N{MONEY BAG}"


def test_an_atomic_step_emits_whether_it_commits_or_not(rig):
    @rig.task
    def task(ctx):
        def speak(name, then):
            write(name)
            ctx.emit(name)
            if not SQLITE:
                elsewhere(lambda: until(lambda: name in said(rig.app, ctx.execution_id), "it"))
            ctx.emit("late")
            then()

        ctx.atomic("kept", speak, "book", int)
        ctx.atomic("lost", speak, "pen", fail)

    assert said(rig.app, rig.run(task)) == ["book", "late", "pen", "late"]
    assert names() == ["book"]


def test_a_hook_that_fails_after_the_commit_does_not_fail_the_step(rig):
    task = as_task(rig, lambda: transaction.on_commit(fail) or write())
    assert rig.get(rig.run(task)).result == "book"


def test_a_start_and_a_send_commit_with_their_step(rig, listen):
    def step():
        listen.apply_async(task_id="inner")
        send_event.delay("note", "hi", to="inner")
        return len(rig.queue)

    assert rig.get(rig.run(as_task(rig, step))).result == 0
    assert rig.get("inner").result == "hi"


@pytest.mark.parametrize(
    "call",
    [
        lambda ctx: ctx.step("key", write),
        lambda ctx: ctx.atomic("key", write),
        lambda ctx: ctx.sleep("key", 1),
        lambda ctx: ctx.now("key"),
        lambda ctx: ctx.subscribe("key", "note"),
    ],
)
def test_ctx_is_refused_inside_atomic(rig, call):
    @rig.task
    def task(ctx):
        with transaction.atomic():
            call(ctx)

    assert "inside a database transaction" in str(rig.get(rig.run(task)).error)


def test_a_url_of_the_same_database_joins_too():
    with contextlib.closing(RiggedHarness(os.environ["TEST_SAME_URL"])) as rig:
        task = as_task(rig, lambda: write("by url"))
        with transaction.atomic():
            write("undone")
            task.apply_async(task_id="undone")
            transaction.set_rollback(True)
        assert "undone" not in [one.id for one in executions.list()]
        assert rig.get(rig.run(task)).result == "by url"


def test_another_database_joins_nothing_and_refuses_atomic_steps(tmp_path):
    with contextlib.closing(RiggedHarness(f"sqlite:///{tmp_path}/other.sqlite3")) as rig:
        call_command("migrate", verbosity=0)
        assert (tmp_path / "other.sqlite3").exists()

        @rig.task
        def task(ctx):
            with pytest.raises(ConfigurationError, match="Django's default database"):
                ctx.atomic("step", write)

        with transaction.atomic():
            started = task.delay()
            transaction.set_rollback(True)
        rig.drain()
        assert rig.get(started).status == "completed"


def test_revoke_cancels(rig, listen):
    started = rig.run(listen)
    rig.app.control.revoke(started.id)
    assert rig.get(started).status == "cancelled"


def test_merged_starts_and_their_events_follow_atomic_and_its_savepoints(rig):
    batch, basket = echo(rig, Batch(3, "1h")), cart(rig, most=3)

    def start(item):
        return batch.delay(item).id, send_event("add", item, to=basket.s(1))["execution_id"]

    with transaction.atomic():
        with contextlib.suppress(KeyError), transaction.atomic():
            start("undone")
            raise KeyError
        first = start("a")
        with contextlib.suppress(KeyError), transaction.atomic():
            start("undone too")
            raise KeyError
        assert (start("b"), rig.take()) == (first, [])
    rig.run(as_task(rig, lambda: start("c")))
    assert results_of(rig, batch) == results_of(rig, basket) == [["a", "b", "c"]]
    assert leftover_rows(rig) == {}


def test_an_async_call_from_an_atomic_block_joins_it(rig, listen):
    with transaction.atomic():
        async_to_sync(aio.start)(listen.s())
        assert executions.list()
        transaction.set_rollback(True)
    assert not executions.list()


def test_an_async_call_outside_a_request_leaves_no_connection_open(rig, listen):
    used = []

    def look_up(**_):
        used.append((names(), connections["default"]))

    before_task_publish.connect(look_up)
    asyncio.run(aio.start(listen.s()))
    before_task_publish.disconnect(look_up)
    assert {wrapper.connection for _, wrapper in used} == {None}
