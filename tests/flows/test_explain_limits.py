"""What `explain` and `waiting_for` say of one that holds a limit, or is in line for it."""

from unittest import mock

import pytest

from celery_durable import Limit, RetryPolicy, UsageError, durable_task, executions, send_event
from celery_durable.backends import store as stores
from celery_durable.insight import cycles, overview
from celery_durable.testing import Harness
from tests.support.rig import app_on

ONE = Limit("one", concurrency=1)


def start(rig, task, execution_id, *args):
    task.apply_async(args, task_id=execution_id)
    rig.drain()


def hold(rig, limit, execution_id="holder"):
    @rig.task
    def holder(ctx):
        with ctx.acquire("lock", limit):
            ctx.wait_for_event("go", "go")

    start(rig, holder, execution_id)


def let_go(rig, execution_id):
    send_event("go", to=execution_id, app=rig.app)
    rig.drain()


def summary(rig, execution_id):
    return executions.explain(execution_id, app=rig.app).summary


def said(rig, execution_id, kind):
    findings = executions.explain(execution_id, app=rig.app).findings
    return [finding.message for finding in findings if finding.kind == kind]


def waits(rig, execution_id):
    return [(wait.key, wait.parked) for wait in rig.get(execution_id).waiting_for]


def refuse():
    raise ConnectionError("refused")


def test_a_queued_start_has_its_limits_their_holders_and_its_place(rig):
    @rig.task(limit=[Limit("all", concurrency=9), Limit("exports", concurrency=7, per="tenant")])
    def export(ctx, tenant):
        ctx.wait_for_event("go", "go")

    for number in range(10):
        start(rig, export, f"e{number}", "acme")
    rig.advance("2d")
    assert summary(rig, "e8").endswith(
        "is pending: it is in line for the limits 'all' and 'exports' for 'acme'."
    )
    in_the_way, other = said(rig, "e8", "limit")
    assert in_the_way.startswith("The limit 'exports' for 'acme' is in the way: 7 of 7 held.")
    assert "held by 'e0' (waiting), 'e1' (waiting)," in in_the_way
    assert "and 2 more. The task is number 2 of 3 in line, and has waited 2d." in in_the_way
    assert other.startswith("The limit 'all' has room: 7 of 9 held.")
    assert {each.kind for each in executions.explain("e8", app=rig.app).findings} == {"limit"}
    assert (waits(rig, "e8"), waits(rig, "e0")) == ([("#task", True)], [("go", True)])
    assert said(rig, "e0", "permit") == [
        "It holds the limits 'all' and 'exports' for 'acme', for the task. Others in line: 3."
    ]
    stats = overview.stats(rig.store)
    assert (stats.timer_lag, stats.sweep_lag) == (0, 0)


def test_a_step_an_acquire_and_an_undo_in_line(memory_rig):
    rig = memory_rig

    @rig.task
    def saga(ctx):
        ctx.options(limit=ONE, undo=print).step("book", str)
        ctx.wait_for_event("go", "go")
        refuse()

    start(rig, saga, "undo")
    hold(rig, ONE)
    start(rig, saga, "step")
    start(rig, rig.task(lambda ctx: ctx.acquire("lock", ONE, timeout="1h")), "block")
    let_go(rig, "undo")
    assert "waiting at 'book': in line for the limit 'one'. The wait has no" in summary(rig, "step")
    assert "at 'lock': in line for the limit 'one'. The wait times out at" in summary(rig, "block")
    assert "waiting at 'book': its undo is in line for the limit 'one'" in summary(rig, "undo")
    for name, key, place in [
        ("step", "book", "The step 'book' is number 1 of 3"),
        ("block", "lock", "The block 'lock' is number 2 of 3"),
        ("undo", "book#undo", "The undo of the step 'book' is number 3 of 3"),
    ]:
        assert f"held by 'holder' at 'lock' (waiting). {place}" in said(rig, name, "limit")[0]
        assert waits(rig, name) == [(key, True)]
    rig.advance("1h")
    assert said(rig, "block", "timed_out")[0].startswith("The wait 'lock' for a limit timed out")
    assert waits(rig, "block") == said(rig, "block", "limit") == []


def test_a_block_that_is_taken_again_after_a_retry(memory_rig):
    rig = memory_rig

    @rig.task
    def flow(ctx):
        with ctx.acquire("lock", ONE):
            ctx.step("work", refuse)

    start(rig, flow, "again")
    hold(rig, ONE)
    executions.retry("again", app=rig.app)
    rig.drain()
    assert "take the limit 'one' again, before it goes on in the block" in summary(rig, "again")
    assert waits(rig, "again") == [("lock", True)]


def test_a_step_in_line_after_its_backoff_is_not_overdue(memory_rig):
    rig, retry = memory_rig, RetryPolicy(attempts=2, backoff="1m")
    start(rig, rig.task(lambda ctx: ctx.options(limit=ONE, retry=retry).step("s", refuse)), "flaky")
    hold(rig, ONE)
    rig.advance("1h")
    assert said(rig, "flaky", "backoff")[0].endswith("The next is in line for its limit.")
    assert waits(rig, "flaky") == [("s", True)]


def test_a_start_that_nobody_has_put_in_line(rig):
    hold(rig, ONE)
    task = rig.task(limit=[ONE, Limit("idle", rate="5/s")])(lambda ctx: None)
    with mock.patch.object(stores, "review"):  # As if its caller died after the commit.
        task.apply_async(task_id="noted")
    assert "has yet to get in line for the limits 'idle' and 'one'" in summary(rig, "noted")
    one, idle = said(rig, "noted", "limit")
    assert "held by 'holder' at 'lock' (waiting). The start has no place in line yet" in one
    assert "has room: 0 used of its rate of 5/s" in idle
    assert (waits(rig, "noted"), said(rig, "noted", "no_sweeper")) == ([("#task", True)], [])
    rig.skip("1h")
    assert "waiting to get in line for 1h" in said(rig, "noted", "no_sweeper")[0]
    assert round(overview.stats(rig.store).sweep_lag / 3600) == 1


def test_a_rate_says_when_it_has_room_and_who_is_to_blame_if_nothing_moves(rig):
    task = rig.task(limit=Limit("provider", rate="2/10h"))(lambda ctx: None)
    for number in range(5):
        start(rig, task, f"call{number}")
        rig.skip("1h")
    [message] = said(rig, "call4", "limit")
    assert "is in the way: 2 used of its rate of 2/10h. The rate has room again at" in message
    assert "(in 5h)" in message or "(in 4h 59m)" in message
    rig.skip("7h")
    assert "has room: 0 used" in said(rig, "call4", "limit")[0]
    assert "Its line has been due to move for 2h" in said(rig, "call4", "no_sweeper")[0]
    assert round(overview.stats(rig.store).sweep_lag / 3600) == 2
    rig.sweeper.sweep()  # But no worker takes its messages.
    [message] = said(rig, "call4", "limit")
    assert "one period after those whom it woke have run" in message
    assert "'call2' (woken, but no worker has taken it)" in message
    assert said(rig, "call4", "no_worker") == []
    rig.skip("10s")
    assert said(rig, "call4", "no_worker")[0].startswith("The holder 'call2' has been ready to run")


def family(rig, concurrency, wait):
    """Each `parent` holds the limit, and once let go, waits for a child that needs it."""
    limit = Limit("tenant", concurrency=concurrency).of("acme")
    child = rig.task(limit=limit)(lambda ctx: None)

    @rig.task(limit=limit)
    def parent(ctx):
        ctx.wait_for_event("go", "go")
        wait(ctx, ctx.start("child", child.s().set(task_id=f"{ctx.execution_id}-child")))

    return parent


@pytest.mark.parametrize(
    ("wait", "end"),
    [
        (lambda ctx, child: child.wait(), "can never end"),
        (lambda ctx, child: ctx.wait_any("any", [child]), "can never end"),
        (lambda ctx, child: ctx.wait_all("all", [ctx.subscribe("e", "e"), child]), "can never end"),
        (lambda ctx, child: child.wait(timeout="1h"), "only a timeout can end, first that of 'p'"),
        (lambda ctx, child: ctx.wait_any("any", [child, ctx.subscribe("e", "e")]), None),
        (lambda ctx, child: ctx.wait_for_event("e", "e"), None),
        (lambda ctx, child: ctx.sleep("nap", "1h"), None),
    ],
)
def test_a_child_that_needs_what_its_parent_holds(memory_rig, wait, end):
    rig = memory_rig
    start(rig, family(rig, 1, wait), "p")
    let_go(rig, "p")
    found = [*said(rig, "p-child", "deadlock"), *said(rig, "p", "deadlock")]
    assert len(found) == (2 if end else 0)
    for message in found:
        assert message.startswith(f"It is in a cycle that {end}")
        assert "'p' waits for its child 'p-child'" in message
        assert "the limit 'tenant' for 'acme', which its parent 'p' holds" in message


def test_it_is_a_cycle_only_once_every_holder_is_stuck(rig):
    parent = family(rig, 3, lambda ctx, child: ctx.wait_all("all", [child]))
    for name in ("p1", "p2", "p3", "behind"):
        start(rig, parent, name)
    for name in ("p1", "p2", "p3"):
        assert said(rig, "p2-child" if name == "p3" else "behind", "deadlock") == []
        let_go(rig, name)
    [message] = said(rig, "p2-child", "deadlock")
    assert message == (
        "It is in a cycle that can never end: 'p2-child' waits for the limit 'tenant' for 'acme', "
        "which its parent 'p2' holds; 'p2' waits for its child 'p2-child'. The other holders are "
        "stuck too."
    )
    assert said(rig, "behind", "deadlock")[0].startswith("It is behind a cycle that can never end")


def test_a_cycle_through_a_child_that_has_no_limit(memory_rig):
    rig = memory_rig
    leaf = rig.task(lambda ctx: ctx.options(limit=ONE).step("work", str))
    middle = rig.task(lambda ctx: ctx.call("leaf", leaf.s().set(task_id="leaf")))
    top = rig.task(limit=ONE)(lambda ctx: ctx.call("middle", middle.s().set(task_id="middle")))
    start(rig, top, "top")
    assert said(rig, "middle", "deadlock")[0].endswith(
        "'middle' waits for its child 'leaf'; 'leaf' waits for the limit 'one', which 'top' holds; "
        "'top' waits for its child 'middle'."
    )


def test_each_of_many_children_finds_its_own_cycle(memory_rig):
    rig = memory_rig
    child = rig.task(limit=ONE)(lambda ctx: None)

    @rig.task(limit=ONE)
    def parent(ctx):
        ctx.start("aside", child.s().set(task_id="aside"))
        ctx.wait_all("all", [ctx.start(name, child.s().set(task_id=name)) for name in "abcdefgh"])

    start(rig, parent, "p")
    for name in "abcdefgh":
        assert f"'p' waits for its child '{name}'" in said(rig, name, "deadlock")[0]
    assert said(rig, "aside", "deadlock")[0].startswith("It is behind a cycle")


def test_a_map_whose_children_need_what_it_holds(rig):
    child = rig.task(limit=ONE)(lambda ctx: None)
    children = [child.s().set(task_id=f"c{number}") for number in range(120)]
    start(rig, rig.task(limit=ONE)(lambda ctx: ctx.map("all", children, concurrency=2)), "p")
    assert "'p' waits for its child 'c1'" in said(rig, "c1", "deadlock")[0]
    assert said(rig, "p", "deadlock")[0].startswith("It is in a cycle that can never end")


@pytest.fixture
def crossed(memory_rig):
    @memory_rig.task
    def transfer(ctx, source, target):
        with ctx.acquire("source", ONE.of(source)):
            ctx.wait_for_event("go", "go")
            ctx.acquire("target", ONE.of(target))

    start(memory_rig, transfer, "ab", "a", "b")
    start(memory_rig, transfer, "ba", "b", "a")
    let_go(memory_rig, "ab")
    assert said(memory_rig, "ab", "deadlock") == []
    let_go(memory_rig, "ba")
    return memory_rig


def test_two_that_each_hold_what_the_other_waits_for(crossed):
    [message] = said(crossed, "ab", "deadlock")
    assert message == (
        "It is in a cycle that can never end: 'ab' waits for the limit 'one' for 'b', which 'ba' "
        "holds; 'ba' waits for the limit 'one' for 'a', which 'ab' holds."
    )


def test_one_that_moves_while_it_is_read_is_in_no_cycle(crossed):
    stuck = cycles._Waits.stuck

    def after_a_cancel(waits, among):
        executions.cancel("ba", app=crossed.app)
        return stuck(waits, among)

    with mock.patch.object(cycles._Waits, "stuck", after_a_cancel):
        assert said(crossed, "ab", "deadlock") == []


def test_the_harness_names_the_limit_when_get_has_no_result():
    with app_on("memory://") as app:

        @durable_task(app=app, name="paced-by-the-hour", limit=Limit("provider", rate="1/h"))
        def limited(ctx):
            return 1

        with Harness(app):
            assert limited.delay().get() == 1
            with pytest.raises(UsageError, match=r"'provider' is in the way: .* has room again at"):
                limited.delay().get()
