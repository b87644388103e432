"""Limits on a task, on a step and on a block, as a user meets them."""

import contextlib

import pytest
from celery.events.dispatcher import EventDispatcher

from celery_durable import (
    Limit,
    RetryPolicy,
    UsageError,
    WaitTimeoutError,
    executions,
    send_event,
)
from celery_durable.backends.reads.executions import get_execution
from celery_durable.core.states import Status
from tests.support.books import check_books, rows_left


@pytest.fixture
def log():
    return []


@pytest.fixture(autouse=True)
def _books_are_in_order(request):
    name = next(each for each in ("rig", "memory_rig") if each in request.fixturenames)
    rig = request.getfixturevalue(name)
    yield
    check_books(rig.store)


def statuses(rig, results):
    return [rig.get(result).status for result in results]


def passes(rig, result):
    return get_execution(rig.store, result.id).passes


def let_go(rig, result):
    send_event("go", to=result.id, app=rig.app)
    rig.drain()


def holder(rig, limit):
    """An execution that has the limit until `let_go`."""

    @rig.task
    def hold(ctx):
        with ctx.acquire("lock", limit):
            ctx.wait_for_event("go", "go")

    return rig.run(hold)


def refuse():
    raise ConnectionError("refused")


def test_starts_wait_as_pending_with_no_message_and_come_in_order(rig, log):
    @rig.task(limit=Limit("exports", concurrency=2, per="tenant"))
    def export(ctx, tenant, number):
        ctx.step("note", log.append, (str(tenant), number))
        ctx.wait_for_event("go", "go")

    busy = [export.delay(42 if number % 2 else "42", number) for number in range(5)]
    assert len(rig.queue) == 2
    other = rig.run(export, tenant=7, number=0)
    assert statuses(rig, [*busy, other]) == [*["waiting"] * 2, *["pending"] * 3, "waiting"]
    rig.advance("30d")
    assert [passes(rig, each) for each in busy] == [1, 1, 0, 0, 0]
    for each in (busy[1], busy[0], *busy[2:], other):
        let_go(rig, each)
    assert log == [("42", 0), ("42", 1), ("7", 0), ("42", 2), ("42", 3), ("42", 4)]
    assert rows_left(rig.store) == {}


def test_a_step_parks_for_its_limit_and_uses_up_no_retry(rig, log):
    limit = Limit("api", concurrency=1)

    @rig.task
    def call(ctx, number):
        return ctx.options(limit=limit).step("call", log.append, number)

    first = holder(rig, limit)
    calls = [rig.run(call, number) for number in range(3)]
    assert (statuses(rig, calls), log, len(rig.queue)) == (["waiting"] * 3, [], 0)
    let_go(rig, first)
    assert log == [0, 1, 2]
    assert [(passes(rig, each), rig.step(each, "call").attempts) for each in calls] == [(2, 1)] * 3
    assert rows_left(rig.store) == {}


def test_a_rate_admits_so_many_in_any_window(rig, log):
    @rig.task
    def call(ctx, number):
        ctx.options(limit=Limit("provider", rate="3/10m")).step("call", log.append, number)

    rig.run(call, 0)
    rig.advance("6m")
    for number in range(1, 8):
        rig.run(call, number)
    seen = []
    for _ in range(8):
        seen.append(len(log))
        rig.advance("2m")
    assert seen == [3, 3, 4, 4, 4, 6, 6, 7]
    rig.advance("1h")
    assert log == list(range(8))
    rig.advance("10m")
    assert rows_left(rig.store) == {}


@pytest.mark.parametrize("on", ["task", "step"])
def test_those_who_are_woken_late_do_not_pass_together(rig, log, on):
    limit = Limit("provider", rate="2/h")

    @rig.task(limit=limit if on == "task" else None)
    def call(ctx, number):
        ctx.options(limit=limit if on == "step" else None).step("call", log.append, number)

    for number in range(8):
        rig.run(call, number)
    for _ in range(5):  # The sweeper runs, but no worker takes its hints.
        rig.skip("61m")
        rig.sweeper.sweep()
    rig.drain()
    assert log == [0, 1, 2, 3]
    rig.advance("59m")
    assert len(log) == 4


def test_one_that_another_limit_stops_is_passed_over_and_keeps_its_place(rig, log):
    shared, tenant = Limit("shared", concurrency=1), Limit("tenant", concurrency=1, per="tenant")

    @rig.task(limit=[shared, tenant])
    def job(ctx, tenant, number):
        ctx.step("note", log.append, f"{tenant}{number}")
        ctx.wait_for_event("go", "go")

    everyone, of_a = holder(rig, shared), holder(rig, tenant.of("a"))
    jobs = {name: rig.run(job, *name) for name in ("a1", "a2", "b1", "c1")}
    let_go(rig, everyone)
    assert log == ["b1"]
    let_go(rig, of_a)
    for name in ("b1", "a1", "a2", "c1"):
        let_go(rig, jobs[name])
    assert log == ["b1", "a1", "a2", "c1"]
    assert rows_left(rig.store) == {}


def test_limits_in_one_list_are_taken_together_or_not_at_all(rig):
    one, other = Limit("one", concurrency=1), Limit("other", concurrency=1)
    first = holder(rig, one)
    both = holder(rig, [other, one])
    assert rig.step(holder(rig, other), "lock").status == "completed"
    let_go(rig, first)
    assert rig.step(both, "lock").status == "waiting"


def test_a_backoff_holds_no_permit_and_each_attempt_counts(rig):
    limit = Limit("api", concurrency=1, rate="2/h")

    @rig.task
    def flaky(ctx):
        retry = RetryPolicy(attempts=3, backoff="1m", jitter=False)
        ctx.options(limit=limit, retry=retry).step("call", lambda: rig.effect("call") or refuse())

    result = rig.run(flaky)
    assert "durable_tickets" not in rows_left(rig.store)
    rig.advance("10m")
    rig.advance("10m")
    assert (rig.ran["call"], rig.get(result).status) == (2, "waiting")
    rig.advance("1h")
    assert (rig.ran["call"], rig.get(result).status) == (3, "failed")


def test_a_recorded_step_and_a_finished_block_take_nothing_on_replay(rig):
    limit = Limit("api", concurrency=1)

    @rig.task
    def flow(ctx):
        ctx.options(limit=limit).step("call", rig.effect, "call")
        with ctx.acquire("lock", limit):
            ctx.step("inside", rig.effect, "inside")
        ctx.wait_for_event("go", "go")
        return ctx.step("after", rig.effect, "after", "done")

    result = rig.run(flow)
    holder(rig, limit)
    let_go(rig, result)
    assert result.get() == "done"


def test_a_transactional_step_holds_its_permit_until_its_commit(rig):
    limit = Limit("api", concurrency=1)

    @rig.task
    def flow(ctx):
        ctx.options(limit=limit).transaction("write", lambda connection: rig.effect("write"))
        ctx.options(limit=limit).transaction("again", lambda connection: rig.effect("write"))
        return rows_left(rig.store)

    first, result = holder(rig, limit), rig.run(flow)
    assert not rig.ran
    let_go(rig, first)
    assert (result.get(), rig.ran["write"]) == ({}, 2)


def test_an_acquire_times_out_once_and_leaves_the_line(rig):
    limit = Limit("account", concurrency=1)

    @rig.task
    def flow(ctx, timeout):
        try:
            with ctx.acquire("lock", limit.of(1), timeout=timeout):
                return "got it"
        except WaitTimeoutError as error:
            ctx.wait_for_event("go", "go")
            return error.key

    first = holder(rig, limit.of("1"))
    at_once, hasty, patient = (rig.run(flow, timeout) for timeout in (0, "1h", "3h"))
    assert rig.step(at_once, "lock").status == "timed_out"
    rig.advance("2h")
    for each in (first, at_once, hasty):
        let_go(rig, each)
    assert [each.get() for each in (at_once, hasty, patient)] == ["lock", "lock", "got it"]
    assert rows_left(rig.store) == {}


@pytest.mark.parametrize("how", ["close", "return", "raise", "cancel", "continue", "replace"])
def test_a_permit_goes_with_whatever_ends_its_use(rig, how):
    limit = Limit("account", concurrency=1)

    @rig.task
    def idle(ctx):
        ctx.sleep("long", "1d")

    @rig.task(bind=True)
    def flow(self, ctx, is_new=True):
        if is_new:
            permit = ctx.acquire("lock", limit)
            ctx.wait_for_event("go", "go")
            if how == "return":
                return
            {
                "close": permit.close,
                "raise": refuse,
                "continue": lambda: ctx.continue_as_new(False),
                "replace": lambda: self.replace(idle.s()),
            }[how]()
        ctx.sleep("long", "1d")

    first, second = rig.run(flow), holder(rig, limit)
    assert rig.step(second, "lock").status == "waiting"
    if how == "cancel":
        executions.cancel(first, app=rig.app)
    let_go(rig, first)
    assert rig.step(second, "lock").status == "completed"


def test_a_cancel_takes_a_waiter_out_of_the_line(rig, log):
    @rig.task(limit=Limit("exports", concurrency=1))
    def export(ctx, number):
        ctx.step("note", log.append, number)
        ctx.wait_for_event("go", "go")

    results = [rig.run(export, number) for number in range(4)]
    for each in (results[1], results[3], results[0]):
        executions.cancel(each, app=rig.app)
    rig.drain()
    assert log == [0, 2]
    let_go(rig, results[2])
    assert rows_left(rig.store) == {}


@pytest.mark.parametrize("by", ["the task", "an operator"])
def test_a_retry_first_takes_again_what_was_freed(rig, by):
    limit = Limit("account", concurrency=1)
    options = {"autoretry_for": (ConnectionError,), "retry_backoff": 60, "retry_jitter": False}

    @rig.task(**options if by == "the task" else {})
    def flow(ctx):
        with ctx.acquire("lock", limit):
            ctx.step("first", rig.effect, "first")
            ctx.step("second", lambda: rig.effect("second") or rig.ran["second"] > 1 or refuse())

    result, other = rig.run(flow), holder(rig, limit)
    assert rig.step(other, "lock").status == "completed"
    if by == "an operator":
        executions.retry(result, app=rig.app)
    rig.advance("1h")
    assert (rig.get(result).status, rig.ran["second"]) == ("waiting", 1)
    let_go(rig, other)
    assert (rig.get(result).status, dict(rig.ran)) == ("completed", {"first": 1, "second": 2})
    assert rows_left(rig.store) == {}


def test_a_retried_execution_gets_in_line_for_its_tasks_limit(rig):
    limit = Limit("exports", concurrency=1)

    @rig.task(limit=limit)
    def export(ctx):
        ctx.step("work", lambda: rig.effect("work") or rig.ran["work"] > 1 or refuse())

    result, other = rig.run(export), holder(rig, limit)
    executions.retry(result, app=rig.app)
    rig.advance("1h")
    assert (rig.get(result).status, rig.ran["work"]) == ("pending", 1)
    let_go(rig, other)
    assert rig.get(result).status == "completed"


@pytest.mark.parametrize("around", ["step", "block"])
def test_an_undo_runs_under_its_steps_limits_and_the_tasks_goes_last(rig, log, around):
    limit, whole = Limit("api", concurrency=1), Limit("sagas", concurrency=1)

    @rig.task(limit=whole)
    def saga(ctx):
        with ctx.acquire("lock", limit) if around == "block" else contextlib.nullcontext():
            undoable = ctx.options(limit=limit if around == "step" else None, undo=log.append)
            undoable.step("book", str, "booking")
        ctx.wait_for_event("go", "go")
        refuse()

    result, other, behind = rig.run(saga), holder(rig, limit), holder(rig, whole)
    let_go(rig, result)
    assert (rig.get(result).status, log) == ("waiting", [])
    assert rig.step(behind, "lock").status == "waiting"
    let_go(rig, other)
    assert (rig.get(result).status, log) == ("failed", ["booking"])
    assert rig.step(behind, "lock").status == "completed"


def test_a_cancel_inside_a_block_undoes_its_steps_before_it_lets_go(rig, log):
    limit = Limit("account", concurrency=1)

    @rig.task
    def saga(ctx):
        ctx.options(limit=limit, undo=log.append).step("before", str, "before")
        with ctx.acquire("lock", limit):
            ctx.options(undo=log.append).step("inside", str, "inside")
            ctx.wait_for_event("go", "go")

    result, other = rig.run(saga), holder(rig, limit)
    executions.cancel(result, app=rig.app)
    rig.drain()
    assert (log, rig.step(other, "lock").status) == (["inside"], "completed")
    let_go(rig, other)
    assert (log, rig.get(result).status) == (["inside", "before"], "cancelled")
    assert rows_left(rig.store) == {}


def test_parallel_steps_each_take_a_permit(rig):
    @rig.task
    def fan(ctx):
        limited = ctx.options(limit=Limit("provider", concurrency=2, rate="3/m"))
        return limited.parallel({f"k{n}": lambda n=n: rig.effect("call", n) for n in range(7)})

    result = rig.run(fan)
    assert (rig.ran["call"], rig.get(result).status) == (3, "waiting")
    rig.advance("61s")
    assert rig.ran["call"] == 6
    rig.advance("61s")
    assert list(result.get().values()) == list(range(7))


@pytest.mark.parametrize("outer", ["task", "block"])
def test_a_wait_that_only_the_execution_itself_could_end_is_refused(memory_rig, outer):
    limit = Limit("account", concurrency=1, per="account")

    @memory_rig.task(limit=limit if outer == "task" else None)
    def flow(ctx, account):
        with ctx.acquire("lock", limit) if outer == "block" else contextlib.nullcontext():
            ctx.options(limit=limit.of("another")).step("fine", str)
            ctx.options(limit=limit.of(account)).step("stuck", str)

    with pytest.raises(UsageError, match=r"'stuck' would wait for ever .* 'account' for '5'"):
        memory_rig.run(flow, 5).get()
    assert rows_left(memory_rig.store) == {}


@pytest.mark.parametrize("way", ["countdown", "trigger", "child", "apply"])
def test_every_way_to_start_meets_the_limit(rig, way):
    limit = Limit("exports", concurrency=1, per="order.tenant")

    @rig.task(limit=limit, on="ordered")
    def export(ctx, order):
        ctx.step("work", rig.effect, "work")

    @rig.task
    def parent(ctx, order):
        ctx.call("export", export.s(order))

    first, order = holder(rig, limit.of(3)), {"tenant": 3}
    {
        "countdown": lambda: export.apply_async((order,), countdown=60),
        "trigger": lambda: send_event("ordered", order, app=rig.app),
        "child": lambda: parent.delay(order),
        "apply": lambda: export.apply((order,)),
    }[way]()
    rig.advance("1h")
    [queued] = executions.list(task=export.name, app=rig.app)
    assert (queued.status, passes(rig, queued), rig.ran["work"]) == (Status.PENDING, 0, 0)
    let_go(rig, first)
    assert rig.ran["work"] == 1
    assert rows_left(rig.store) == {}


def test_a_delayed_start_holds_nothing_until_it_is_due(memory_rig):
    @memory_rig.task(limit=Limit("exports", concurrency=1))
    def export(ctx):
        return "done"

    export.apply_async(countdown=3600)
    assert memory_rig.run(export).get() == "done"


def test_the_tasks_permit_follows_its_arguments_through_continue_as_new(rig):
    limit = Limit("tenant", concurrency=1, per="tenant")

    @rig.task(limit=limit)
    def rounds(ctx, tenant, left):
        ctx.wait_for_event("go", "go")
        ctx.continue_as_new(*left[0], left[1:])

    result, behind = rig.run(rounds, "a", [["a"], ["b"]]), holder(rig, limit.of("a"))
    let_go(rig, result)
    assert rig.step(behind, "lock").status == "waiting"
    let_go(rig, result)
    assert rig.step(behind, "lock").status == "completed"
    assert rig.step(holder(rig, limit.of("b")), "lock").status == "waiting"


class Death(BaseException):
    """Leaves the claim behind, as a killed process does."""


@pytest.mark.parametrize("how", ["with", "finally"])
def test_a_dying_worker_does_not_let_go_as_it_unwinds(memory_rig, how):
    rig, limit = memory_rig, Limit("account", concurrency=1)

    def die_once():
        if not rig.effect("work") and rig.ran["work"] == 1:
            raise Death

    @rig.task
    def flow(ctx):
        permit = ctx.acquire("lock", limit)
        with permit if how == "with" else contextlib.closing(permit):
            ctx.step("work", die_once)

    with pytest.raises(Death):
        rig.run(flow)
    other = holder(rig, limit)
    assert rig.step(other, "lock").status == "waiting"
    rig.advance("1m")
    assert (rig.ran["work"], rig.step(other, "lock").status) == (2, "completed")


def test_a_refusal_that_the_task_has_caught_hides_no_undo(memory_rig, log):
    @memory_rig.task
    def saga(ctx, order):
        with contextlib.suppress(UsageError):
            ctx.options(limit=Limit("api", concurrency=1, per="order.tenant")).step("try", str)
        ctx.options(undo=log.append).step("book", str, "booking")
        ctx.wait_for_event("go", "go")

    executions.cancel(memory_rig.run(saga, {}), app=memory_rig.app)
    memory_rig.drain()
    assert log == ["booking"]


def test_triggered_starts_get_in_line_in_the_order_of_their_events(rig, log):
    @rig.task(limit=Limit("orders", concurrency=1, per="order.customer"), on="ordered")
    def fulfil(ctx, order):
        ctx.step("note", log.append, order["number"])

    rig.drain()
    for number in range(4):
        send_event("ordered", {"customer": 7, "number": number}, app=rig.app)
    rig.queue.reverse()  # As workers may take them.
    rig.drain()
    assert log == [0, 1, 2, 3]


def test_a_maps_children_get_in_line_in_their_order_and_with_no_message(memory_rig, log):
    @memory_rig.task(limit=Limit("rows", concurrency=1))
    def row(ctx, number):
        ctx.step("note", log.append, number)

    memory_rig.task(lambda ctx: ctx.map("rows", [row.s(n) for n in range(5)])).delay()
    memory_rig.deliver(memory_rig.queue.popleft())
    assert len(memory_rig.queue) == 1
    memory_rig.drain()
    assert log == [0, 1, 2, 3, 4]


def test_monitors_hear_once_of_a_start_that_is_in_line(memory_rig, monkeypatch):
    rig, told = memory_rig, []
    rig.app.conf.task_send_sent_event = True
    monkeypatch.setattr(EventDispatcher, "publish", lambda _, *event: told.append(event[:2]))

    @rig.task(limit=Limit("exports", concurrency=1))
    def export(ctx):
        pass

    ids = [export.delay().id for _ in range(3)]
    expected = [("task-sent", each) for each in ids]
    assert ([(kind, sent["uuid"]) for kind, sent in told], len(rig.queue)) == (expected, 1)
    rig.drain()
    assert len(told) == 3
