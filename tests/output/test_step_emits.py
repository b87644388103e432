"""A step's items are visible while it runs, and all stored before its record."""

import asyncio
import contextlib
import contextvars
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from celery_durable import RetryPolicy, StepTimeoutError, UsageError, executions
from celery_durable.backends import schema
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.core import output
from celery_durable.core.engine.output import spool
from celery_durable.core.interrupts import ClaimLost
from celery_durable.errors import StoreUnavailableError
from tests.support.output import PATIENCE, said, so_far
from tests.support.statements import statements
from tests.support.waiting import until


def is_writer():
    return threading.current_thread().name == "celery-durable-output"


def elsewhere(fn, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(fn, *args).result()


@pytest.fixture
def stalled(file_rig, monkeypatch):
    """The writer's statements hang until this is set."""
    released, append = threading.Event(), file_rig.store.append_output

    def stalling(*args):
        assert not is_writer() or released.wait(PATIENCE)
        append(*args)

    monkeypatch.setattr(file_rig.store, "append_output", stalling)
    return released


def test_items_are_visible_while_any_kind_of_step_is_blocked(rig):
    @rig.task
    def task(ctx):
        def speak(word):
            for each in (word, word.upper()):  # The second finds the writer idle.
                ctx.emit(each)
                until(lambda e=each: e in elsewhere(said, rig.app, ctx.execution_id), "the item")

        async def speak_async():
            speak("async")

        ctx.options(undo=lambda _: speak("undo")).step("plain", speak, "plain")
        ctx.parallel({"thread": lambda: speak("thread"), "async": speak_async})
        if rig.store.dialect.row_locks:
            ctx.transaction("transaction", lambda connection: speak("transaction"))
        raise ValueError("so that it is undone")

    result = rig.run(task)

    assert rig.get(result).error.message == "so that it is undone"
    assert {step.status for step in rig.get(result).steps} == {"completed", "undone"}
    found = {(each.value.lower(), each.step) for each in executions.follow(result.id)}
    assert {pair for pair in found if pair[0] != pair[1]} == {("undo", "plain#undo")}
    assert not [each for each in threading.enumerate() if each.name == "celery-durable-output"]


@pytest.mark.parametrize("rig", ["mysql"], indirect=True)
def test_a_flood_is_stored_in_batches_in_order_and_before_the_record(rig, monkeypatch):
    count, stored_at_record, record = 2500, [], rig.store.record

    def recording(claim, step):
        stored_at_record.append(said(rig.app, claim.id))
        record(claim, step)

    monkeypatch.setattr(rig.store, "record", recording)

    @rig.task
    def task(ctx):
        ctx.step("flood", lambda: any(map(ctx.emit, range(count))))

    with statements() as seen:
        rig.run(task)

    assert stored_at_record == [list(range(count))]
    assert sum("SET emitted" in sql for sql in seen) < count / 10


@pytest.mark.parametrize("rig", ["pgbouncer"], indirect=True)
def test_attempt_rises_with_each_run_whether_it_failed_or_was_cut_short(rig):
    fates = iter([ClaimLost, ValueError, ClaimLost, None])

    @rig.task
    def task(ctx):
        def speak():
            before = len(said(rig.app, ctx.execution_id))
            ctx.emit("word")
            until(lambda: len(said(rig.app, ctx.execution_id)) > before, "the item")
            if fate := next(fates):
                raise fate

        ctx.options(retry=RetryPolicy(2, backoff=0)).step("speak", speak)
        ctx.step("other", ctx.emit, "word")

    result = task.delay()
    for _ in range(3):
        rig.advance("2m")

    assert rig.get(result).status == "completed"
    assert [each.attempt for each in executions.follow(result.id)] == [1, 2, 3, 4, 1]


def test_a_transactions_items_are_stored_with_it_and_outlast_its_rollback(rig):
    runs = itertools.count()

    @rig.task
    def task(ctx):
        def write(connection):
            for n in range(2100):  # More than a step may be ahead, were the writer not locked out.
                ctx.emit(n)
            if not next(runs):
                raise ValueError("declined")

        ctx.options(retry=RetryPolicy(2, backoff=0)).transaction("write", write)
        raise ClaimLost  # Nothing that is still in memory gets stored.

    result = rig.run(task)

    found = [(each.attempt, each.value) for each in so_far(rig.app, result)]
    assert found == list(itertools.product([1, 2], range(2100)))


@pytest.mark.parametrize("rig", ["postgresql", "pgbouncer"], indirect=True)
def test_a_transaction_above_read_committed_emits_and_still_runs_once(rig, monkeypatch):
    monkeypatch.setattr(spool, "_REST_SECONDS", PATIENCE)  # So the step stores the last one itself.

    @rig.task
    def task(ctx):
        def write(connection):
            connection.execute(sa.text("SELECT count(*) FROM durable_store"))
            ctx.emit(rig.effect("write", "early"))
            until(lambda: elsewhere(said, rig.app, ctx.execution_id), "the item")
            ctx.emit("late")
            return connection.scalar(sa.text("SHOW transaction_isolation"))

        return ctx.transaction("write", write)

    admin = sa.create_engine(rig.app.conf.durable_database_url, poolclass=sa.NullPool)
    with admin.begin() as connection:
        level = "default_transaction_isolation = 'repeatable read'"
        connection.exec_driver_sql(f"ALTER DATABASE {admin.url.database} SET {level}")
        connection.exec_driver_sql(f"SET {level}")  # The pooler keeps this session.
    result = rig.run(task)

    assert (rig.get(result).result, rig.ran["write"]) == ("repeatable read", 1)
    assert said(rig.app, result) == ["early", "late"]


@pytest.mark.parametrize("rig", ["pgbouncer"], indirect=True)
def test_a_worker_that_has_lost_its_claim_adds_nothing(rig):
    @rig.task
    def task(ctx):
        def speak():
            rig.skip("2m")
            assert claim_execution(rig.store, ctx.execution_id, 7)
            ctx.emit("from a worker that was frozen")

        ctx.step("speak", speak)

    result = task.delay()
    rig.deliver(rig.queue.popleft())

    assert rig.get(result).steps == []
    assert not rig.store.work(lambda tx: tx.run(schema.output.select()).all())


def test_an_async_step_never_waits_for_the_store_and_holds_no_more_than_the_cap(
    file_rig, stalled, monkeypatch
):
    monkeypatch.setattr(spool, "_BATCH_ITEMS", 2)
    monkeypatch.setattr(output, "MOST_ITEMS", 10)

    @file_rig.task
    def task(ctx):
        async def speak():
            for n in range(50):
                ctx.emit(n)
                await asyncio.sleep(0)
            held = len(ctx._pass.output._entries)
            stalled.set()
            return held

        return ctx.step("speak", speak)

    result = file_rig.run(task)

    assert file_rig.get(result).result == 10
    assert said(file_rig.app, result) == list(range(40, 50))


def test_a_plain_step_waits_for_a_slow_store(file_rig, stalled, monkeypatch):
    monkeypatch.setattr(spool, "_BATCH_ITEMS", 2)
    ahead = []

    @file_rig.task
    def task(ctx):
        def speak():
            threading.Timer(0.05, stalled.set).start()
            for n in range(20):
                ctx.emit(n)
                ahead.append(len(ctx._pass.output._entries))

        ctx.step("speak", speak)

    assert said(file_rig.app, file_rig.run(task)) == list(range(20))
    assert max(ahead) <= 4


def test_a_refusal_does_not_cut_the_step_short_nor_run_it_again(file_rig, monkeypatch):
    refused = threading.Event()

    def refuse(*args):
        refused.set()
        raise StoreUnavailableError("No.", fault="refusal", refused="all")

    @file_rig.task
    def task(ctx):
        def speak():
            ctx.emit("first")
            assert refused.wait(PATIENCE)
            ctx.emit(file_rig.effect("speak"))

        ctx.step("speak", speak)
        ctx.emit("mended")

    with monkeypatch.context() as patch:
        patch.setattr(file_rig.store, "append_output", refuse)
        result = file_rig.run(task)
    assert file_rig.get(result).error.type == "ReplayMismatchError"
    executions.retry(result.id)
    file_rig.drain()

    assert (file_rig.ran["speak"], said(file_rig.app, result)) == (1, ["mended"])


def test_a_thread_without_the_steps_context_emits_for_the_only_step_that_runs(memory_rig):
    both, kept = threading.Barrier(2, timeout=PATIENCE), []

    @memory_rig.task
    def task(ctx):
        def one_of_two():
            both.wait()
            with pytest.raises(UsageError, match="while several steps run"):
                elsewhere(ctx.emit, "whose?")
            both.wait()
            kept.append(contextvars.copy_context())

        ctx.step("alone", elsewhere, ctx.emit, "callback")
        ctx.parallel({"a": one_of_two, "b": one_of_two})
        with pytest.raises(UsageError, match="has returned"):
            kept[0].run(ctx.emit, "late")
        with pytest.raises(UsageError, match="another thread"):
            elsewhere(ctx.emit, "no step")

    result = memory_rig.run(task)

    assert memory_rig.get(result).status == "completed"
    assert [(each.value, each.step) for each in so_far(memory_rig.app, result)] == [
        ("callback", "alone")
    ]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_of_a_step_is_refused(file_rig):
    @file_rig.task
    def task(ctx):
        def fork():
            ctx.emit("parent")
            if not (pid := os.fork()):
                try:
                    ctx.emit("child")
                except UsageError:
                    os._exit(7)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

        return ctx.step("fork", fork)

    result = file_rig.run(task)

    assert (file_rig.get(result).result, said(file_rig.app, result)) == (7, ["parent"])


def test_a_timeout_that_strikes_inside_emit_leaves_the_output_whole(file_rig):
    @file_rig.task
    def task(ctx):
        for n in range(50):
            with contextlib.suppress(StepTimeoutError):
                emits = map(ctx.emit, range(20_000))
                ctx.options(timeout=0.002).step(f"speak-{n}", any, emits)

    result = file_rig.run(task)

    assert file_rig.get(result).status == "completed"
    for _, some in itertools.groupby(so_far(file_rig.app, result), key=lambda each: each.step):
        values = [each.value for each in some]
        assert values == list(range(len(values)))


def test_an_epoch_tells_a_new_use_of_a_key_from_a_repeat(rig):
    def speak(ctx):
        ctx.step("speak", ctx.emit, "word")

    @rig.task
    def last(ctx):
        speak(ctx)
        raise KeyError

    @rig.task(bind=True)
    def first(self, ctx, again):
        speak(ctx)
        if again:
            ctx.continue_as_new(False)
        self.replace(last.s())

    result = rig.run(first, True)
    executions.retry(result.id, from_step="speak")
    rig.drain()
    found = [(each.epoch, each.attempt) for each in executions.follow(result.id)]
    assert found == [(1, 1), (2, 1), (3, 1), (3, 2)]
