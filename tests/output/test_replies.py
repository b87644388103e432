"""`executions.ask` and `ctx.reply`."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from unittest import mock

import pydantic
import pytest
import sqlalchemy as sa

from celery_durable import (
    Event,
    EventType,
    EventValidationError,
    NoReplyError,
    Unique,
    UsageError,
    WaitTimeoutError,
    executions,
    send_event,
    using,
)
from celery_durable.backends import schema, store
from celery_durable.backends.merges import tidying
from celery_durable.backends.merges.mail import FEW
from celery_durable.backends.output import questions
from celery_durable.backends.retention import prune_in_batches
from celery_durable.runtime.client.watcher import Watcher
from tests.support.asks import NEVER, NOT_YET, ask_now
from tests.support.merging import runs_of
from tests.support.output import PATIENCE, said
from tests.support.statements import statements
from tests.support.waiting import until

DAY = 86400


class Order(pydantic.BaseModel):
    count: int


@dataclasses.dataclass
class Quote:
    total: Decimal


class SoldOutError(Exception):
    pass


ORDERED = EventType("ordered", Order)


def question(ctx, key="question"):
    return ctx.wait_for_event(key, "question")


def echo(rig, **options):
    @rig.task(**options)
    def echo(ctx):
        event = question(ctx)
        ctx.reply("answer", event, event.payload)

    return echo


def count_of(rig, table):
    count = sa.select(sa.func.count()).select_from(table)
    return rig.store.work(lambda tx: tx.run(count).scalar())


def test_askers_who_wait_get_each_their_own_reply_or_error(rig):
    @rig.task
    def shop(ctx):
        orders = ctx.listen("orders", ORDERED)
        for turn in range(3):
            order = orders.next()
            if order.payload.count > 5:
                ctx.reply(turn, order, error=SoldOutError("only 5"))
            else:
                ctx.reply(turn, order, Quote(Decimal("1.5") * order.payload.count))
        ctx.emit("closed")

    def ask(count):
        order = Order(count=count)
        return executions.ask(started, ORDERED, order, event_id=count, timeout=PATIENCE)

    started = rig.run(shop)
    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(ask, count) for count in (1, 2, 9)]
        until(lambda: len(Watcher.of(rig.store)._waiters) == 3, "all to wait")
        rig.drain()
        assert [each.result() for each in asked[:2]] == [Quote(Decimal("1.5")), Quote(Decimal(3))]
        with pytest.raises(SoldOutError, match="only 5"):
            asked[2].result()
    assert rig.get(started).status == "completed"
    assert ask(2) == Quote(Decimal(3))
    assert said(rig.app, started) == ["closed"]
    assert count_of(rig, schema.events) == 3


def test_a_timeout_leaves_the_event_sent_even_to_an_id_that_is_yet_to_start(memory_rig):
    with pytest.raises(WaitTimeoutError, match="ask again with event_id") as raised:
        executions.ask("later", "question", None, timeout=0.01)
    echo(memory_rig).apply_async(task_id="later")
    memory_rig.drain()
    assert executions.ask("later", "question", event_id=raised.value.event_id) is None


def test_an_end_without_a_reply_says_how_it_ended(memory_rig):
    @memory_rig.task
    def task(ctx):
        if question(ctx).payload == "fail":
            raise SoldOutError("gone")

    completed, failed, cancelled = (memory_rig.run(task).id for _ in range(3))
    assert [ask_now(completed), ask_now(failed, payload="fail")] == [NOT_YET] * 2
    executions.cancel(cancelled, "closing")
    memory_rig.drain()
    for to, message, cause in [
        (completed, "has completed without replying", "NoneType"),
        (failed, "has failed without replying to it: SoldOutError: gone", "SoldOutError"),
        (cancelled, "was cancelled without taking it: .*closing", "ExecutionCancelledError"),
    ]:
        with pytest.raises(NoReplyError, match=message) as raised:
            executions.ask(to, "question", event_id="1", timeout=PATIENCE)
        assert (raised.value.execution_id, raised.value.event_id) == (to, "1")
        assert type(raised.value.__cause__).__name__ == cause


def test_a_reply_just_before_the_end_is_not_missed_between_two_reads(file_rig):
    started = file_rig.run(echo(file_rig))
    assert ask_now(started, payload="hi") == NOT_YET
    list(prune_in_batches(file_rig.store, None, 0))  # So that the asker needs several reads.
    read_ends = questions.read_ends

    def end_first(*args):
        file_rig.drain()
        return read_ends(*args)

    with (
        mock.patch.object(questions, "read_ends", end_first),
        mock.patch("celery_durable.runtime.client.asking.send_now"),
    ):
        assert ask_now(started) == "hi"


@pytest.mark.parametrize("wait", ["subscribe", "listen"])
def test_an_event_that_the_waiters_schema_rejects_gets_no_reply(memory_rig, wait):
    @memory_rig.task
    def task(ctx):
        handle = getattr(ctx, wait)("order", ORDERED)
        ctx.reply("answer", handle.wait() if wait == "subscribe" else handle.next(), "ok")

    started = memory_rig.run(task)
    with pytest.raises(EventValidationError):
        executions.ask(started, ORDERED, {"count": "many"})
    assert ask_now(started, "bad", {"count": "many"}, "ordered") == NOT_YET
    memory_rig.drain()
    with pytest.raises(NoReplyError, match=r"rejected.*count"):
        executions.ask(started, "ordered", event_id="bad")
    ask_now(started, "good", {"count": 1}, "ordered")
    memory_rig.drain()
    assert ask_now(started, "good", event="ordered") == "ok"


def test_an_event_is_answered_after_a_task_retry_and_continue_as_new(memory_rig):
    @memory_rig.task
    def task(ctx, event: Event[Order] | None = None):
        if event is None:
            ctx.continue_as_new(ctx.wait_for_event("order", ORDERED))
        if not task.request.retries:
            raise ctx.retry(countdown="1h")
        ctx.reply("answer", event, event.payload.count)

    started = memory_rig.run(task)
    for _ in range(2):
        assert ask_now(started, payload={"count": 4}, event="ordered") == NOT_YET
        memory_rig.drain()
    memory_rig.advance("2h")
    assert ask_now(started, event="ordered") == 4


@pytest.mark.parametrize("rig", ["pgbouncer"], indirect=True)
def test_a_descendant_may_answer_after_the_addressee_has_ended(rig):
    @rig.task
    def delegate(ctx, event, depth):
        if depth:
            ctx.start("further", delegate.s(event, depth - 1))
            return
        ctx.sleep("think", "1h")
        if event is not None and event.payload:
            ctx.reply("answer", event, event.payload)

    @rig.task
    def task(ctx):
        ctx.start("older", delegate.s(None, 0))
        if (event := question(ctx)).payload != "keep":
            ctx.start("delegate", delegate.s(event, 1))

    answered, silent, kept = (rig.run(task) for _ in range(3))
    rig.skip("1s")
    payloads = {answered: "from below", silent: "", kept: "keep"}

    def ask_all():
        return [ask_now(each, payload=payload) for each, payload in payloads.items()]

    ask_all()
    rig.drain()
    assert {rig.get(each).status for each in payloads} == {"completed"}
    assert ask_all() == [NOT_YET, NOT_YET, NEVER]
    rig.advance("2h")
    assert ask_all() == ["from below", NEVER, NEVER]


def test_the_first_reply_stands_against_a_second_and_a_rerun(memory_rig, caplog):
    rig = memory_rig

    @rig.task
    def task(ctx):
        event = question(ctx)
        number = ctx.step("count", lambda: rig.effect("count") or rig.ran["count"])
        ctx.reply("first", event, number)
        ctx.reply("same", event, 1)
        ctx.reply("other", event, "other")
        raise SoldOutError

    started = rig.run(task)
    ask_now(started)
    rig.drain()
    for from_step in (None, "count"):
        executions.retry(started, from_step)
        rig.drain()
    assert (ask_now(started), rig.ran["count"], count_of(rig, schema.output)) == (1, 2, 1)
    dropped = [each.key for each in caplog.records if "is dropped" in each.getMessage()]
    assert dropped == ["other", "first", "other"]
    step = rig.step(started, "first")
    assert (step.kind, step.result) == ("reply", {"event": "question", "event_id": "1"})


@pytest.mark.parametrize("rig", ["mysql"], indirect=True)
def test_events_that_differ_only_in_their_addressee_get_each_their_own_reply(rig):
    @rig.task
    def delegate(ctx, event):
        ctx.reply("answer", event, event.payload)

    @rig.task
    def task(ctx):
        ctx.call("delegate", delegate.s(question(ctx)))

    send_event("question", "all", event_id="1")
    for name in ("a", "b", "c"):
        ask_now(name, payload=name)
    rig.store.work(lambda tx: tx.run(schema.events.update().values(sent_at=10**15 + 1)))
    echo(rig).apply_async(task_id="c")
    task.apply_async(task_id="b")
    rig.drain()
    assert [ask_now(name) for name in ("a", "b", "c")] == [NOT_YET, "b", "c"]


def test_a_reply_to_a_broadcast_or_a_plain_send_is_harmless(memory_rig):
    heard, told = (memory_rig.run(echo(memory_rig)) for _ in range(2))
    send_event("question", "sent", to=told.id, event_id="1")
    send_event("question", "broadcast", event_id="1")
    memory_rig.drain()
    assert {memory_rig.get(each).status for each in (heard, told)} == {"completed"}
    assert [ask_now(heard), ask_now(told)] == [NEVER, "sent"]


@pytest.mark.parametrize("rig", ["pgbouncer", "mysql"], indirect=True)
def test_an_asker_follows_its_event_from_one_execution_of_a_signature_to_the_next(rig):
    count = FEW + 3  # The second goes straight to the next, and the last into a mailbox.
    task = echo(rig, merge=Unique())
    numbers = range(count)
    assert {ask_now(task.s(), number, number) for number in numbers} == {NOT_YET}
    with mock.patch.object(store, "tidy"):  # As if the worker died just after the end.
        while rig.queue:
            rig.deliver(rig.queue.popleft())
    assert [each.status for each in runs_of(rig, task)] == ["completed"]
    assert ask_now(task.s(), 0) == 0
    with mock.patch("celery_durable.runtime.client.asking.send_now"):  # A send would tidy too.
        assert ask_now(task.s(), 1) == NOT_YET
        tidying.tidy(rig.store, tidying.due_values(rig.store))
        assert len(runs_of(rig, task)) == 2
        assert ask_now(task.s(), count - 1) == NOT_YET
    rig.advance("1m")
    assert [ask_now(task.s(), number) for number in numbers] == [*numbers]
    assert len(runs_of(rig, task)) == count


def test_events_that_a_signatures_execution_does_not_pass_on_get_no_reply(memory_rig):
    @memory_rig.task(merge=Unique(per="how"))
    def task(ctx, how):
        if how == "fails":
            question(ctx)
            raise SoldOutError

    asks = [(task.s(how), number) for how in ("fails", "reads none") for number in range(2)]
    assert {ask_now(*each) for each in asks} == {NOT_YET}
    memory_rig.drain()
    assert {ask_now(*each) for each in asks} == {NEVER}


def test_a_reply_outlasts_its_event_and_goes_with_its_execution(memory_rig):
    @memory_rig.task(merge=Unique(per="name"))
    def slow(ctx, name):
        event = question(ctx)
        ctx.sleep("think", "9d")
        ctx.reply("answer", event, name)

    quick = memory_rig.run(echo(memory_rig))
    targets = [quick, memory_rig.run(slow, "by id"), slow.s("by signature")]
    for to in targets:
        ask_now(to, payload="quick")
    memory_rig.drain()
    memory_rig.store.work(lambda tx: tx.run(schema.events.delete()))
    memory_rig.advance("10d")
    assert [ask_now(to) for to in targets] == ["quick", "by id", "by signature"]
    assert count_of(memory_rig, schema.events) == 0
    list(prune_in_batches(memory_rig.store, 0, None))
    assert count_of(memory_rig, schema.output) == 0


def test_an_id_that_is_used_again_is_asked_anew_but_a_signature_is_not(memory_rig):
    task, unique = echo(memory_rig), echo(memory_rig, merge=Unique())
    for word in ("old", "new"):
        task.apply_async(task_id="reused")
        ask_now("reused", payload=word)
        ask_now(unique.s())
        memory_rig.drain()
        assert ask_now("reused") == word
        memory_rig.skip("2d")
        list(prune_in_batches(memory_rig.store, DAY, None))
    with pytest.raises(NoReplyError, match="has been pruned"):
        executions.ask(unique.s(), "question", event_id="1")


@pytest.mark.parametrize("rig", ["mysql"], indirect=True)
def test_an_execution_that_never_ends_keeps_only_recent_replies(rig):
    @rig.task
    def entity(ctx):
        ctx.emit("kept")
        ctx.reply("answer", question(ctx), "ok")
        ctx.continue_as_new()

    started = rig.run(entity)
    for number in range(4):
        rig.skip("14d")
        ask_now(started, number)
        rig.drain()
    replies = sa.select(schema.output.c.replied_at).where(schema.output.c.answers != "")
    assert len(rig.store.work(lambda tx: tx.run(replies).all())) == 3
    assert len(said(rig.app, started)) == 5


def test_many_askers_cost_one_statement_a_round_and_no_thread(file_rig):
    started = file_rig.run(file_rig.task(lambda ctx: ctx.sleep("nap", "1h")))
    watcher = Watcher.of(file_rig.store)
    with ThreadPoolExecutor(20) as pool:
        asked = [pool.submit(executions.ask, started, "question") for _ in range(20)]
        until(lambda: len(watcher._waiters) == 20, "all to wait")
        with (
            mock.patch.object(watcher, "_settle", wraps=watcher._settle) as rounds,
            statements() as seen,
        ):
            until(lambda: rounds.call_count >= 5, "some rounds")
            threads = [each.name for each in threading.enumerate()]
        assert len(seen) <= rounds.call_count + 1
        assert "celery-durable-watcher" in threads
        executions.cancel(started)
        assert {type(each.exception()) for each in asked} == {NoReplyError}


def test_an_ask_that_could_never_be_answered_is_refused_before_it_is_sent(file_rig):
    engine = sa.create_engine(file_rig.store.connections.url, poolclass=sa.NullPool)
    refused = pytest.raises(UsageError, match="non_atomic_requests")
    with engine.begin() as connection, using(connection), refused:
        executions.ask("someone", "question")
    with pytest.raises(UsageError, match="A broadcast has no reply"):
        executions.ask(None, "question")
    with pytest.raises(UsageError, match="timeout"):
        executions.ask("someone", "question", timeout="soon")
    with pytest.raises(UsageError, match="not a task"):
        executions.ask(echo(file_rig), "question")
    bodies = {
        "each replay would ask again": lambda ctx: executions.ask("someone", "question"),
        "cannot ask itself": lambda ctx: ctx.step("ask", executions.ask, ctx.execution_id, "q"),
        "open transaction": lambda ctx: ctx.transaction("ask", lambda _: executions.ask("a", "q")),
    }
    for problem, body in bodies.items():
        assert problem in file_rig.get(file_rig.run(file_rig.task(body))).error.message
    assert count_of(file_rig, schema.events) == 0


@pytest.mark.parametrize(
    ("misuse", "problem"),
    [
        (lambda ctx, event: ctx.reply("a", event.payload), "takes the Event"),
        (lambda ctx, event: ctx.reply("a", event, error=SoldOutError), "takes an exception"),
        (lambda ctx, event: ctx.reply("a", event, 1, error=SoldOutError()), "only one"),
        (lambda ctx, event: ctx.reply("a", event, object()), "reply"),
        (lambda ctx, event: ctx.step("a", ctx.reply, "b", event), "inside the function of step"),
    ],
    ids=["payload", "class", "both", "value", "in a step"],
)
def test_a_bad_reply_fails_the_task_and_tells_the_asker(memory_rig, misuse, problem):
    started = memory_rig.run(memory_rig.task(lambda ctx: misuse(ctx, question(ctx))))
    ask_now(started)
    memory_rig.drain()
    with pytest.raises(NoReplyError, match=f"has failed.*{problem}"):
        executions.ask(started, "question", event_id="1")
