"""An `async def` task has all that a `def` task has."""

import asyncio
import functools
import threading

import pytest
import sqlalchemy as sa

from celery_durable import (
    AsyncContext,
    Context,
    Limit,
    RetryPolicy,
    UsageError,
    WaitTimeoutError,
    executions,
    send_event,
)

pytestmark = pytest.mark.timeout(60)


def test_it_has_every_member_of_context():
    def members(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert members(AsyncContext) == members(Context)


def test_every_call_works(rig):
    @rig.task
    async def double(ctx, number):
        return 2 * number

    async def load():
        return rig.effect("load", "text")

    @rig.task
    async def tour(ctx):
        seen = [await ctx.step("load", load), await ctx.step("plain", rig.effect, "plain", 1)]
        seen.append(await ctx.transaction("sql", lambda db: db.scalar(sa.select(2))))
        seen.append(await ctx.parallel({"p": lambda: 3, "q": load}))
        began = await ctx.now("began")
        await ctx.sleep("nap", "1h")
        seen.append((await ctx.now("woke") - began).seconds // 3600)
        stop = await ctx.cancel_on("stop", "stop")
        one, many = await ctx.subscribe("one", "one"), await ctx.listen("many", "many")
        child = await ctx.start("child", double.s(2))
        await ctx.send_event("tell", "many", "first", to=ctx.execution_id)
        seen.append((await many.next()).payload)
        seen.append(await ctx.wait_any("any", [one, child]) is child)
        async with ctx.acquire("lock", Limit("tour", concurrency=1)):
            seen.append((await ctx.wait_for_event("go", "go")).payload)
        event, four = await ctx.wait_all("all", [one, child])
        seen += [event.payload, four, await child.wait(), await child.cancel()]
        await stop.close()
        seen += [await ctx.call("call", double.s(3)), await ctx.patched("new")]
        seen.append(await ctx.map("map", (double.s(n) for n in range(3)), concurrency=2))
        with pytest.raises(WaitTimeoutError):
            await many.next(timeout=0)
        ctx.set_progress(ctx.history_size)
        return seen

    result = rig.run(tour)
    rig.advance("1h")
    for name in ("go", "one"):
        send_event.delay(name, name)
        rig.drain()

    before = ["text", 1, 2, {"p": 3, "q": "text"}, 1, "first", True]
    assert result.get() == [*before, "go", "one", 4, 4, False, 6, True, [0, 2, 4]]
    assert rig.ran == {"load": 2, "plain": 1}
    assert rig.get(result).progress == 25


@pytest.fixture
def quick(memory_rig):
    return memory_rig


def test_a_plain_function_runs_in_a_thread_and_leaves_the_loop_free(quick):
    rung = threading.Event()

    async def ring():
        rung.set()

    @quick.task
    async def both(ctx):
        return await asyncio.gather(ctx.step("wait", rung.wait, 30), ctx.step("ring", ring))

    assert quick.run(both).get() == [True, None]


def test_retries_undos_and_continue_as_new(quick):
    undone = []

    def flaky():
        if quick.effect("flaky") or quick.ran["flaky"] < 2:
            raise ConnectionError

    async def undo(result):
        undone.append(result)

    @quick.task(max_retries=1)
    async def saga(ctx, is_new=False):
        if not is_new:
            await ctx.continue_as_new(True)
        await ctx.options(undo=undo).step("hold", quick.effect, "hold", "held")
        await ctx.options(retry=RetryPolicy(attempts=2)).step("flaky", flaky)
        raise ctx.retry(KeyError("no"), countdown=1)

    result = quick.run(saga)
    quick.advance("1h")
    quick.advance("1h")

    with pytest.raises(KeyError):
        result.get()
    assert (quick.ran, undone) == ({"hold": 1, "flaky": 2}, ["held"])


def test_a_running_task_may_change_between_def_and_async_def(quick):
    def plain(ctx):
        first = ctx.step("a", quick.effect, "a", 1)
        inbox = ctx.listen("inbox", "note")
        return [first, inbox.next().payload, inbox.next().payload, ctx.history_size]

    async def awaited(ctx):
        first = await ctx.step("a", quick.effect, "a", 1)
        inbox = await ctx.listen("inbox", "note")
        return [first, (await inbox.next()).payload, (await inbox.next()).payload, ctx.history_size]

    def deploy(fn):
        quick.app.tasks.pop("changing", None)
        return quick.task(fn, name="changing")

    results = []
    for versions in ([plain, awaited, plain], [awaited, plain, awaited]):
        result = quick.run(deploy(versions[0]))
        for number, version in enumerate(versions[1:]):
            deploy(version)
            send_event.delay("note", number, to=result.id)
            quick.drain()
        results.append(result.get())

    assert results == [[1, 0, 1, 4]] * 2
    assert quick.ran == {"a": 2}


def test_a_plain_decorator_may_pass_the_coroutine_on_or_run_it(quick):
    def wrapping(then):
        def decorate(fn):
            return functools.wraps(fn)(lambda ctx: then(fn(ctx)))

        return decorate

    @quick.task
    @wrapping(lambda coroutine: coroutine)
    async def passed_on(ctx):
        return await ctx.step("a", lambda: type(ctx).__name__)

    @quick.task
    @wrapping(asyncio.run)
    async def run_by_it(ctx):
        return ctx.step("a", lambda: type(ctx).__name__)

    assert [quick.run(passed_on).get(), quick.run(run_by_it).get()] == ["AsyncContext", "Context"]


def as_statement(ctx):
    ctx.step("charge", int)


def as_truth(ctx):
    return 1 if ctx.patched("charge") else 0


def as_block(ctx):
    with ctx.acquire("charge", Limit("never", concurrency=1)):
        pass


FORGOTTEN = {
    "statement": as_statement,
    "truth": as_truth,
    "attribute": lambda ctx: ctx.wait_for_event("charge", "paid").payload,
    "item": lambda ctx: ctx.step("charge", dict)["id"],
    "block": as_block,
    "comparison": lambda ctx: ctx.step("charge", str) == "declined",
    "text": lambda ctx: f"{ctx.step('charge', int)}",
    "argument": lambda ctx: ctx.step("receipt", print, ctx.step("charge", int)),
}


@pytest.mark.parametrize("forget", FORGOTTEN)
def test_a_forgotten_await_stops_the_task_before_its_next_step(quick, forget):
    @quick.task
    async def careless(ctx):
        FORGOTTEN[forget](ctx)
        await ctx.step("ship", quick.effect, "ship")

    with pytest.raises(UsageError, match=r"'charge'\).*never awaited|async with ctx.acquire"):
        quick.run(careless).get()
    assert not quick.ran


@pytest.mark.parametrize("use", [lambda call: call, lambda call: call + 1, lambda call: None])
def test_a_forgotten_await_whose_call_is_kept(quick, use):
    @quick.task
    async def careless(ctx):
        total = ctx.step("charge", int)
        await ctx.step("other", int)
        return use(total)

    with pytest.raises(UsageError, match=r"ctx.step\('charge'\) was never awaited"):
        quick.run(careless).get()


def test_a_call_that_a_failure_kept_from_being_awaited_is_no_mistake(quick):
    @quick.task
    async def careful(ctx):
        calls = [ctx.step("a", lambda: 1 / 0), ctx.step("b", int)]
        try:
            return [await call for call in calls]
        except ZeroDivisionError:
            return "handled"

    assert quick.run(careful).get() == "handled"


def test_ctx_is_refused_inside_a_step_and_on_another_loop(quick):
    @quick.task
    async def nested(ctx):
        async def inner():
            await ctx.sleep("nap", 1)

        await ctx.step("outer", inner)

    @quick.task
    async def elsewhere(ctx):
        await asyncio.to_thread(lambda: asyncio.run(ctx.sleep("nap", 1)))

    with pytest.raises(UsageError, match="inside the function of step 'outer'"):
        quick.run(nested).get()
    with pytest.raises(UsageError, match="another thread"):
        quick.run(elsewhere).get()


def test_it_runs_where_the_caller_has_a_loop_running(quick):
    @quick.task
    async def inner(ctx):
        ctx.set_progress("begun")
        return await asyncio.gather(ctx.step("a", int), ctx.step("b", asyncio.sleep, 0, 1))

    async def view():
        return quick.run(inner).get()

    assert asyncio.run(view()) == [0, 1]


def test_a_park_is_seen_by_no_except_clause_and_leaves_no_task(quick, caplog):
    seen = []

    async def branch(ctx, key):
        try:
            await ctx.wait_for_event(key, key)
        except (Exception, asyncio.CancelledError):
            seen.append("except")
        finally:
            seen.append("finally")

    @quick.task
    async def parked(ctx):
        seen.append(asyncio.get_running_loop())
        alone = asyncio.ensure_future(branch(ctx, "c"))
        await asyncio.gather(branch(ctx, "a"), branch(ctx, "b"), asyncio.Event().wait())
        await alone

    result = quick.run(parked)

    assert quick.get(result).status == "waiting"
    assert seen[1:] == ["finally"] * 3
    assert not asyncio.all_tasks(seen[0])
    assert not [record for record in caplog.records if record.name == "asyncio"]
    assert executions.cancel(result.id)


def test_an_exit_in_the_body_is_a_failure_as_in_a_def_task(quick):
    @quick.task
    async def exits(ctx):
        await ctx.options(undo=lambda _: quick.effect("undo")).step("a", int)
        raise SystemExit(3)

    result = quick.run(exits)

    assert (quick.get(result).status, quick.ran) == ("failed", {"undo": 1})


def test_an_error_among_the_arguments_of_gather_is_not_taken_for_a_forgotten_await(quick):
    @quick.task
    async def broken(ctx):
        await asyncio.gather(ctx.step("a", int), ctx.step("b", int, {}["missing"]))

    with pytest.raises(KeyError):
        quick.run(broken).get()
