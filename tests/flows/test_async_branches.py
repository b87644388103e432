"""Several things at once in an `async def` task: `gather`, task groups and races."""

import asyncio
import contextlib
import sys
import threading

import anyio
import pytest
import sqlalchemy as sa

from celery_durable import (
    Limit,
    ReplayMismatchError,
    RetryPolicy,
    UsageError,
    executions,
    send_event,
)
from celery_durable.backends import schema
from celery_durable.backends.db.sql import NOW
from celery_durable.core.engine.branches import body, driver, steps
from celery_durable.core.interrupts import ClaimLost
from tests.support.keep_alive import connection_of, new_client, serving
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(60)
has_task_groups = pytest.mark.skipif(sys.version_info < (3, 11), reason="needs Python 3.11")


@pytest.fixture
def quick(memory_rig):
    return memory_rig


def send(rig, name, payload=None, **options):
    send_event.delay(name, payload, **options)
    rig.drain()


async def first_of(*calls):
    tasks = [asyncio.ensure_future(call) for call in calls]
    done, rest = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in rest:
        task.cancel()
    return tasks.index(done.pop())


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_of_two_events_in_one_tick_of_the_clock_the_earlier_wins_a_race(rig, names):
    @rig.task
    async def race(ctx):
        return await first_of(ctx.wait_for_event("a", "a"), ctx.wait_for_event("b", "b"))

    result = rig.run(race)
    for name in names:
        send_event.delay(name, to=result.id)
    tick = rig.store.work(lambda tx: tx.run(sa.select(NOW)).scalar())
    rig.store.work(lambda tx: tx.run(schema.events.update().values(sent_at=tick)))
    rig.drain()
    assert result.get() == "ab".index(names[0])


def test_steps_overlap(quick):
    arrived, threads = [], threading.Barrier(5, timeout=30)

    async def meet():
        arrived.append(1)
        while len(arrived) < 100:
            await asyncio.sleep(0.001)

    @quick.task
    async def crowd(ctx):
        await asyncio.gather(*(ctx.step(f"async-{n}", meet) for n in range(100)))
        return await asyncio.gather(*(ctx.step(f"plain-{n}", threads.wait) for n in range(5)))

    assert sorted(quick.run(crowd).get()) == [0, 1, 2, 3, 4]
    assert len(arrived) == 100


@pytest.mark.parametrize("order", ["event child map all sleep", "sleep all map child event"])
def test_it_parks_on_every_branch_and_any_one_wakes_it(rig, order):
    @rig.task
    def child(ctx, name):
        return ctx.wait_for_event("go", name).payload

    @rig.task
    async def waits(ctx):
        async def both():
            handles = [await ctx.subscribe(key, "all") for key in "ab"]
            await ctx.wait_all("both", handles)

        async def then_note(name, call):
            await call
            await ctx.step(f"after-{name}", rig.effect, name)

        calls = {
            "event": ctx.wait_for_event("event", "event"),
            "sleep": ctx.sleep("sleep", "1h"),
            "child": ctx.call("child", child.s("child")),
            "map": ctx.map("map", [child.s("map")] * 2, concurrency=1),
            "all": both(),
        }
        await asyncio.gather(*(then_note(*each) for each in calls.items()))

    result, names = rig.run(waits), order.split()
    for count, name in enumerate(names, 1):
        assert rig.get(result).status in ("waiting", "sleeping")
        if name == "sleep":
            rig.advance("1h")
        for _ in range({"sleep": 0, "map": 2}.get(name, 1)):
            send(rig, name)
        assert list(rig.ran.elements()) == names[:count]

    assert rig.get(result).status == "completed"


def test_a_branch_goes_on_when_its_event_comes_while_a_step_runs(quick):
    answered = threading.Event()

    def ask():
        send_event("answer")
        return answered.wait(30)

    @quick.task
    async def both(ctx):
        async def listen():
            await ctx.wait_for_event("answer", "answer")
            await ctx.step("note", answered.set)

        return await asyncio.gather(ctx.step("ask", ask), listen())

    assert quick.run(both).get() == [True, None]


def test_replay_repeats_the_order_of_outcomes_and_all_that_counts(rig):
    passes = []

    @rig.task
    async def racing(ctx):
        passes.append(seen := [])

        async def branch(name):
            await ctx.wait_for_event(name, name)
            seen.append((name, ctx.history_size))
            ctx.emit(name)
            seen.append((name, (await inbox.next()).payload, await ctx.patched(f"new-{name}")))

        inbox = await ctx.listen("inbox", "note")
        await asyncio.gather(*map(branch, "abc"))
        await ctx.sleep("nap", "1h")

    result = rig.run(racing)
    for name in "cab":
        send(rig, name)
    for number in range(3):
        send(rig, "note", number)
    rig.advance("1h")

    last = passes[-1]
    assert last[:3] == [("c", 4), ("a", 4), ("b", 4)]
    assert last[3:] == [("c", 0, True), ("a", 1, True), ("b", 2, True)]
    assert all(seen == last[: len(seen)] for seen in passes)
    assert [each.value for each in executions.follow(result)] == ["c", "a", "b"]


def test_outcomes_that_came_during_a_park_are_handed_over_oldest_first(quick):
    @quick.task
    async def racing(ctx):
        waits = [ctx.sleep("nap", "1h"), ctx.wait_for_event("b", "b"), ctx.wait_for_event("a", "a")]
        return await first_of(*waits)

    result = quick.run(racing)
    for name in "ab":
        send_event(name)
        quick.skip("1m")
    quick.advance("1h")

    assert result.get() == 2


def test_a_wait_never_cuts_a_step_short(quick):
    async def slow():
        await asyncio.sleep(0.3)
        return quick.effect("slow", "whole")

    @quick.task
    async def both(ctx):
        return (await asyncio.gather(ctx.step("slow", slow), ctx.wait_for_event("go", "go")))[0]

    result = quick.run(both)
    assert (quick.get(result).status, quick.step(result, "slow").status) == ("waiting", "completed")
    send(quick, "go")

    assert (result.get(), quick.ran) == ("whole", {"slow": 1})


async def with_gather(*calls):
    await asyncio.gather(*calls)


async def with_task_group(*calls):
    async with asyncio.TaskGroup() as group:
        for call in calls:
            group.create_task(call)


async def with_anyio(*calls):
    async def run(call):
        await call

    async with anyio.create_task_group() as group:
        for call in calls:
            group.start_soon(run, call)


TOGETHER = [with_gather, pytest.param(with_task_group, marks=has_task_groups), with_anyio]


@pytest.mark.parametrize("together", TOGETHER)
def test_a_step_that_runs_as_another_branch_fails_is_recorded_and_undone(quick, together):
    failed = threading.Event()

    @quick.task
    async def booking(ctx):
        async def flight():
            try:
                await ctx.step("flight", lambda: 1 / 0)
            finally:
                failed.set()

        async def hotel():
            await ctx.options(undo=quick.effect).step("hotel", lambda: failed.wait(30) and "room")
            await ctx.step("mail", quick.effect, "mail")

        await together(flight(), hotel(), ctx.wait_for_event("never", "never"))

    result = quick.run(booking)

    assert (quick.get(result).status, quick.step(result, "hotel").status) == ("failed", "undone")
    assert quick.ran == {"room": 1}


@pytest.mark.parametrize("together", TOGETHER)
def test_one_retry_clears_every_branch_that_failed_and_loses_no_event(quick, together):
    def flaky(name):
        if quick.effect(name) or quick.ran[name] == 1:
            raise ConnectionError

    @quick.task
    async def order(ctx):
        await together(
            ctx.step("a", flaky, "a"), ctx.step("b", flaky, "b"), ctx.wait_for_event("ok", "ok")
        )

    result = quick.run(order)
    assert quick.get(result).status == "failed"
    send(quick, "ok", to=result.id)
    executions.retry(result)
    quick.drain()

    assert (quick.get(result).status, quick.ran) == ("completed", {"a": 2, "b": 2})


@pytest.mark.parametrize("together", TOGETHER)
def test_a_retry_of_the_task_from_a_branch_is_no_failure(quick, together):
    @quick.task(bind=True)
    async def again(self, ctx):
        async def check():
            if not self.request.retries:
                raise ctx.retry(countdown=60)

        await together(check(), ctx.sleep("nap", 1))

    result = quick.run(again)
    assert quick.get(result).status == "retrying"
    quick.advance(60)
    quick.advance(1)

    assert quick.get(result).status == "completed"


def test_a_cancel_undoes_the_steps_of_every_branch_newest_first(quick):
    @quick.task
    async def trip(ctx):
        async def leg(name):
            await ctx.wait_for_event(f"may-{name}", name)
            await ctx.options(undo=quick.effect).step(name, str, name)
            await ctx.wait_for_event(f"done-{name}", "never")

        await asyncio.gather(*map(leg, "abcd"))

    result = quick.run(trip)
    for name in "cad":
        send(quick, name)
    executions.cancel(result)
    quick.drain()

    assert (quick.get(result).status, list(quick.ran)) == ("cancelled", ["d", "a", "c"])


def test_a_backoff_holds_up_only_its_own_branch(quick):
    def flaky():
        if quick.effect("flaky") or quick.ran["flaky"] == 1:
            raise ConnectionError

    @quick.task
    async def both(ctx):
        async def other():
            await ctx.wait_for_event("go", "go")
            await ctx.step("other", quick.effect, "other")

        patient = ctx.options(retry=RetryPolicy(attempts=2, backoff="1h"))
        await asyncio.gather(patient.step("flaky", flaky), other())

    result = quick.run(both)
    send(quick, "go")
    assert (quick.get(result).status, quick.ran) == ("retrying", {"flaky": 1, "other": 1})
    quick.advance("2h")

    assert quick.get(result).status == "completed"


def test_branches_take_turns_at_a_lock_across_parks(rig):
    lock = Limit("branches-lock", concurrency=1)

    @rig.task
    async def turns(ctx):
        async def branch(name):
            async with ctx.acquire(f"lock-{name}", lock):
                await ctx.step(f"in-{name}", rig.effect, f"in-{name}")
                await ctx.wait_for_event(f"go-{name}", "go")
                await ctx.step(f"out-{name}", rig.effect, f"out-{name}")

        await asyncio.gather(*map(branch, "abc"))

    result = rig.run(turns)
    for _ in "abc":
        send(rig, "go")

    assert rig.get(result).status == "completed"
    assert list(rig.ran) == [f"{way}-{name}" for name in "abc" for way in ("in", "out")]


def test_limited_steps_never_pass_their_limit(quick):
    limit, inside, most = Limit("branches-two", concurrency=2), set(), []

    async def work(number):
        inside.add(number)
        most.append(len(inside))
        while len(most) < 2:
            await asyncio.sleep(0.001)
        inside.remove(number)

    @quick.task
    async def many(ctx):
        await asyncio.gather(*(ctx.options(limit=limit).step(f"{n}", work, n) for n in range(9)))

    quick.run(many).get()

    assert (len(most), max(most)) == (9, 2)


def test_a_cancelled_branch_leaves_its_place_in_line_and_its_step_never_runs(quick):
    lock = Limit("branches-line", concurrency=1)

    @quick.task
    def holder(ctx):
        with ctx.acquire("lock", lock):
            ctx.wait_for_event("go", "go")

    @quick.task
    async def impatient(ctx):
        step = ctx.options(limit=lock).step("late", quick.effect, "late")
        await first_of(step, ctx.acquire("lock", lock), ctx.sleep("nap", "1h"))
        await ctx.wait_for_event("end", "end")

    quick.run(holder)
    result = quick.run(impatient)
    quick.advance("1h")
    second = quick.run(holder)
    for name in ("go", "go", "end"):
        assert quick.get(result).status == "waiting"
        send(quick, name)

    assert [quick.get(each).status for each in (second, result)] == ["completed"] * 2
    assert not quick.ran


@pytest.mark.parametrize("is_late", [False, True], ids=["after", "before the pass"])
def test_a_wait_that_loses_a_race_keeps_no_event_from_the_next(rig, is_late):
    @rig.task
    async def reminding(ctx):
        for turn in range(3):
            wait = ctx.wait_for_event(f"reply-{turn}", "reply")
            if await first_of(wait, ctx.sleep(f"nap-{turn}", "1h")) == 0:
                return turn
        return None

    result = rig.run(reminding)
    rig.skip("2h") if is_late else rig.advance("2h")
    send_event("reply", to=result.id)
    rig.drain()

    assert result.get() == 1


@pytest.mark.parametrize("together", TOGETHER[1:])
def test_a_wait_that_was_given_up_opens_again_after_a_retry(quick, together):
    @quick.task(bind=True)
    async def order(self, ctx):
        try:
            await together(
                ctx.step("a", lambda: 1 / self.request.retries), ctx.wait_for_event("ok", "ok")
            )
        except Exception as error:
            await ctx.step("report", quick.effect, "report")
            raise ctx.retry(error, countdown=1) from error

    result = quick.run(order)
    assert quick.step(result, "ok").status == "closed"
    quick.advance(1)
    send(quick, "ok")

    assert quick.get(result).status == "completed"


def test_branches_may_share_a_queue_a_semaphore_and_a_shield(quick):
    @quick.task
    async def pipeline(ctx):
        queue, room = asyncio.Queue(), asyncio.Semaphore(1)

        async def items():
            while item := await queue.get():
                yield item

        async def produce(name):
            async with room:
                await asyncio.shield(ctx.wait_for_event(name, "item"))
            await queue.put(name)

        async def produce_all():
            await asyncio.gather(produce("a"), produce("b"))
            await queue.put(None)

        async def consume():
            return [await ctx.step(f"use-{item}", str.upper, item) async for item in items()]

        return (await asyncio.gather(consume(), produce_all()))[0]

    result = quick.run(pipeline)
    for _ in "ab":
        assert quick.get(result).status == "waiting"
        send(quick, "item")

    assert result.get() == ["A", "B"]


async def under_timeout(call):
    async with asyncio.timeout(60):
        await call


async def under_anyio(call):
    with anyio.move_on_after(60):
        await call


@pytest.mark.parametrize(
    "timed",
    [
        pytest.param(under_timeout, marks=has_task_groups),
        under_anyio,
        lambda call: asyncio.wait_for(call, 60),
        lambda call: asyncio.wait([asyncio.ensure_future(call)], timeout=60),
    ],
)
@pytest.mark.parametrize("is_step", [False, True])
def test_a_clock_around_a_ctx_call_is_refused(quick, timed, is_step):
    @quick.task
    async def impatient(ctx):
        try:
            await timed(ctx.step("a", quick.effect, "a") if is_step else ctx.sleep("a", "1h"))
        except Exception:
            return "swallowed"

    with pytest.raises(UsageError, match=r"awaits 'a' under.*timeout=.*ctx.wait_any"):
        quick.run(impatient).get()
    assert not quick.ran


@pytest.fixture
def elsewhere():
    """Awaits that are neither `ctx` nor another branch."""
    with serving() as url:
        client = new_client()
        yield {
            "sleep": lambda: asyncio.sleep(0.2),
            "thread": lambda: asyncio.to_thread(threading.Event().wait, 0.2),
            "anyio": lambda: anyio.to_thread.run_sync(threading.Event().wait, 0.2),
            "timed": lambda: asyncio.wait_for(asyncio.sleep(0.2), 30),
            "http": lambda: connection_of(client, url),
        }


@pytest.mark.parametrize("patience", [0, 30])
@pytest.mark.parametrize("kind", ["sleep", "thread", "anyio", "timed", "http"])
def test_it_does_not_park_while_a_branch_awaits_something_else(
    quick, elsewhere, kind, patience, monkeypatch
):
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", patience)

    @quick.task
    async def both(ctx):
        async def other():
            for _ in range(2):
                await elsewhere[kind]()
            await ctx.step("other", quick.effect, "other")

        await asyncio.gather(ctx.wait_for_event("go", "go"), other())

    result = quick.run(both)

    assert (quick.get(result).status, quick.ran) == ("waiting", {"other": 1})


def test_a_race_with_a_plain_sleep_ends_alike_on_replay(quick, monkeypatch):
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 0)

    @quick.task
    async def racing(ctx):
        answer = await ctx.subscribe("answer", "answer")
        winner = await first_of(answer.wait(), asyncio.sleep(0.2))
        await ctx.step(f"won-{winner}", quick.effect, winner)
        await ctx.sleep("nap", "1h")
        return winner

    result = quick.run(racing)
    send(quick, "answer")
    quick.advance("1h")

    assert (result.get(), quick.ran) == (1, {1: 1})


@pytest.mark.parametrize("pause", [0, 0.01])
def test_a_branch_that_never_rests_holds_up_no_step(quick, pause, monkeypatch):
    for module in (driver, body):
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.05)

    async def tick():
        while True:
            await asyncio.sleep(pause)

    @quick.task
    async def ticking(ctx):
        ticker = asyncio.ensure_future(tick())
        total = sum([await ctx.step(f"{n}", int, n) for n in range(4)])
        ticker.cancel()
        return total

    assert quick.run(ticking).get() == 6


def test_a_branch_that_keeps_it_from_parking_stops_it_by_name_with_no_undo(quick, monkeypatch):
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(driver, "MOST_AWAY_SECONDS", 0.1)

    async def nap():
        await asyncio.sleep(3600)

    @quick.task
    async def stuck(ctx):
        await ctx.options(undo=quick.effect).step("a", str, "undone")
        await asyncio.gather(ctx.wait_for_event("go", "go"), nap())

    line = nap.__code__.co_firstlineno + 1
    with pytest.raises(ReplayMismatchError, match=f"cannot park.*branches.py:{line}.*ctx.sleep"):
        quick.run(stuck).get()
    assert not quick.ran


def test_an_emit_whose_place_replay_cannot_know_is_refused(quick, monkeypatch):
    monkeypatch.setattr(driver, "PATIENCE_SECONDS", 0)

    @quick.task
    async def late(ctx):
        async def overtaken():
            await asyncio.to_thread(until, lambda: quick.ran["b"], "both steps")
            ctx.emit("late")

        async def other():
            for name in "ab":
                await ctx.step(name, quick.effect, name)

        await asyncio.gather(overtaken(), other())

    with pytest.raises(ReplayMismatchError, match=r"ctx\.emit was called after an await"):
        quick.run(late).get()


def test_what_the_task_leaves_behind_is_sent_or_run_and_the_rest_is_cancelled(quick, caplog):
    @quick.task
    def listener(ctx):
        ctx.wait_for_event("bye", "bye")

    @quick.task
    async def hasty(ctx):
        calls = [ctx.send_event("bye", "bye"), ctx.step("a", quick.effect, "a"), ctx.sleep("z", 9)]
        return len(list(map(asyncio.ensure_future, calls)))

    heard = quick.run(listener)

    assert (quick.run(hasty).get(), quick.ran) == (3, {"a": 1})
    assert quick.get(heard).status == "completed"
    assert "has returned while another of its asyncio tasks" in caplog.text


def test_steps_that_still_wait_for_a_thread_are_cancelled_for_good(quick, monkeypatch):
    monkeypatch.setattr(steps, "MOST_THREADS", 1)
    failed = threading.Event()

    def crash_once():
        if quick.effect("last") or quick.ran["last"] == 1:
            raise ClaimLost

    @quick.task
    async def payroll(ctx):
        def pay(name):
            failed.wait(30)
            quick.effect(name)

        async def fail():
            raise ValueError

        with contextlib.suppress(Exception):
            await with_anyio(*(ctx.step(key, pay, key) for key in "abc"), ctx.step("fail", fail))
        failed.set()
        await ctx.sleep("nap", "1h")
        await ctx.step("last", crash_once)

    result = quick.run(payroll)
    for _ in range(2):
        quick.advance("1h")

    assert (quick.get(result).status, quick.ran) == ("completed", {"a": 1, "last": 2})
    assert quick.step(result, "c").status == "closed"
