"""Scenarios for limits. Each has rivals, and notes in which order their steps first ran."""

from unittest import mock

from celery_durable import Limit, RetryPolicy, WaitTimeoutError
from celery_durable.core.keys import undo_key
from tests.proof.scenarios import decline, scenario
from tests.support.books import check_books


def rival(world, task, name):
    world.call(task.apply_async, [name], task_id=f"{world.id}-{name}")
    world.drain()


def begin(world, task, *args):
    world.start(task, *args)
    world.drain()


def holding(world, limit):
    """A task that has the limit from its step until `let_go`."""

    @world.task
    def hold(ctx, name):
        with ctx.acquire("lock", limit):
            world.do(ctx, name)
            ctx.wait_for_event("go", "go")

    return hold


def let_go(world, name=None):
    world.send("go", to=f"{world.id}-{name}" if name else world.id)
    world.drain()


def expect(world, *keys):
    """These steps have run, and nobody waits who could be admitted."""
    assert tuple(world.ran) == keys
    check_books(world.store)


@scenario("second")
def starts_in_line_for_a_tasks_limit(world):
    @world.task(limit=Limit("proof.tasks", concurrency=1))
    def task(ctx, name):
        world.do(ctx, name)
        ctx.wait_for_event("go", "go")
        return name

    rival(world, task, "first")
    begin(world, task, "second")
    rival(world, task, "third")
    expect(world, "first")
    let_go(world, "first")
    expect(world, "first", "second")
    world.send("go", to=f"{world.id}-third")
    let_go(world)


@scenario("called")
def a_step_with_two_limits_that_backs_off(world):
    shared, own = Limit("proof.api", concurrency=1), Limit("proof.tenant", concurrency=1).of(7)
    hold, answer = holding(world, own), decline

    @world.task
    def task(ctx):
        retry = RetryPolicy(attempts=2, backoff="1h", jitter=False)
        limited = ctx.options(limit=[shared, own], retry=retry)
        return limited.step("call", world.counted(ctx, "call", answer))

    begin(world, task)
    rival(world, hold, "rival")
    expect(world, "call", "rival")
    answer = lambda: "called"  # noqa: E731
    world.advance("2h")
    assert world.get(world.id).status == "waiting"
    let_go(world, "rival")


@scenario("booked")
def a_transactional_step_in_line(world):
    limit = Limit("proof.ledger", concurrency=1)
    hold = holding(world, limit)

    @world.task
    def task(ctx):
        book = lambda connection: world.effect("book", "booked")  # noqa: E731
        booked = ctx.options(limit=limit).transaction("book", book)
        ctx.wait_for_event("go", "go")
        return booked

    rival(world, hold, "first")
    begin(world, task)
    rival(world, hold, "last")
    expect(world, "first")
    let_go(world, "first")
    expect(world, "first", "book", "last")
    let_go(world, "last")
    let_go(world)


@scenario(None, reopens={"pay"})
def a_block_across_a_wait_that_a_retry_takes_again(world):
    limit = Limit("proof.account", concurrency=1)
    hold, pay = holding(world, limit), decline

    @world.task(autoretry_for=(ValueError,), default_retry_delay=3600)
    def task(ctx):
        with ctx.acquire("lock", limit):
            ctx.wait_for_event("go", "go")
            world.do(ctx, "pay", pay)

    begin(world, task)
    rival(world, hold, "rival")
    expect(world)
    let_go(world)
    expect(world, "pay", "rival")
    pay = lambda: None  # noqa: E731
    world.advance("2h")
    assert world.get(world.id).status == "waiting"
    let_go(world, "rival")


@scenario("gave up")
def a_timeout_in_line(world):
    limit = Limit("proof.slot", concurrency=1)
    hold = holding(world, limit)

    @world.task
    def task(ctx):
        try:
            ctx.acquire("lock", limit, timeout="1h")
        except WaitTimeoutError:
            ctx.wait_for_event("go", "go")
            return "gave up"

    rival(world, hold, "first")
    begin(world, task)
    rival(world, hold, "last")
    world.advance("2h")
    let_go(world, "first")
    expect(world, "first", "last")
    let_go(world, "last")
    let_go(world)


@scenario(mock.ANY, status="cancelled")
def an_undo_in_line_for_its_steps_limit(world):
    limit, whole = Limit("proof.gateway", concurrency=1), Limit("proof.sagas", concurrency=1)

    @world.task(limit=whole)
    def task(ctx):
        refund = world.counted(ctx, undo_key("pay"), lambda: None)
        ctx.options(limit=limit, undo=lambda _: refund()).step("pay", world.effect, "pay")
        ctx.wait_for_event("go", "go")

    begin(world, task)
    rival(world, holding(world, limit), "rival")
    rival(world, holding(world, whole), "next")
    world.cancel()
    world.drain()
    expect(world, "pay", "rival")
    let_go(world, "rival")
    expect(world, "pay", "rival", undo_key("pay"), "next")
    let_go(world, "next")


@scenario(None)
def steps_under_a_rate(world):
    limit, times = Limit("proof.provider", rate="2/90m"), []

    @world.task
    def task(ctx):
        for key in "abcd":
            call = world.counted(ctx, key, lambda: times.append(world.store.monotonic()))
            ctx.options(limit=limit).step(key, call)

    begin(world, task)
    for _ in range(7):
        world.advance("1h")
    assert all(third - first >= 90 * 60 for first, third in zip(times, times[2:], strict=False))
