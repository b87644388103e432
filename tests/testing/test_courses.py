"""`explore` names the key at which a pass took another course, and leaves correct tasks alone."""

import contextlib
import itertools
import random
import time
import uuid
from collections import Counter

import pytest

from celery_durable import RetryPolicy, WaitTimeoutError, durable_task, executions, send_event
from celery_durable.testing import explore


@pytest.fixture
def task(celery_app):
    def register(fn, **options):
        return durable_task(app=celery_app, name=fn.__name__, **options)(fn)

    return register


def careless(task):
    """A scenario that asserts nothing."""

    def scenario(durable):
        task.delay()
        durable.advance("1d")

    return scenario


def fail():
    raise ValueError("declined")


def test_it_names_a_random_branch_though_the_scenario_passes(task):
    coin = random.Random(1)

    @task
    def toss(ctx):
        ctx.step("look", int)
        ctx.step("heads" if coin.random() < 0.5 else "tails", int)

    with pytest.raises(AssertionError) as raised:
        explore(careless(toss))
    raised.match(
        "^A pass of toss took another course: after 'look', it came to '(heads|tails)', where an "
        "earlier pass came to '(heads|tails)'.\n.* in a step"
    )


@pytest.mark.parametrize("fresh", [uuid.uuid4, time.time_ns, itertools.count().__next__])
def test_it_names_a_key_that_is_new_on_each_pass(task, fresh):
    @task
    def pay(ctx):
        ctx.step(f"pay-{fresh()}", int)

    with pytest.raises(AssertionError, match=r"at its start, it came to 'pay-.*came to 'pay-"):
        explore(careless(pay))


@pytest.mark.parametrize(
    ("instead", "said"),
    [
        (lambda ctx, reply: "return", "after 'a', it returned"),
        (lambda ctx, reply: fail(), "after 'a', it raised ValueError"),
        (lambda ctx, reply: reply.wait(), "it waited for 'reply'"),
    ],
)
def test_it_names_a_pass_that_stops_short(task, instead, said):
    done = []

    @task
    def short(ctx):
        reply = ctx.subscribe("reply", "reply")
        ctx.step("a", int)
        if not (done and instead(ctx, reply)):
            ctx.step("b", done.append, 1)

    def scenario(durable):
        done.clear()
        careless(short)(durable)

    with pytest.raises(AssertionError, match=f"{said}, where an earlier pass came to 'b'"):
        explore(scenario)


def test_it_names_what_only_several_replays_show(task):
    passes = []

    @task
    def counting(ctx):
        passes.append(1)
        for key in "abcd":
            ctx.step(key.upper() if len(passes) > 3 else key, int)

    def scenario(durable):
        passes.clear()
        counting.delay().get()

    with pytest.raises(AssertionError, match="it came to 'A', where an earlier pass came to 'a'"):
        explore(scenario)


def test_it_names_a_read_that_has_changed_when_a_cancel_looks_for_undos(task):
    flags = {}

    @task
    def booking(ctx):
        ctx.options(undo=repr).step(flags["carrier"], int)
        ctx.sleep("pause", "1d")

    def scenario(durable):
        flags["carrier"] = "ship"
        result = booking.delay()
        durable.drain()
        flags["carrier"] = "plane"
        executions.cancel(result)
        durable.drain()

    with pytest.raises(AssertionError, match="came to 'plane', where an earlier pass came to 'sh"):
        explore(scenario)


def test_a_scenario_that_fails_is_also_told_the_key(task):
    @task
    def pay(ctx):
        return ctx.step(f"pay-{uuid.uuid4()}", int)

    def scenario(durable):
        result = pay.delay()
        durable.drain()
        assert len(executions.get(result).steps) == 1

    with pytest.raises(AssertionError, match=r"(?s)^The scenario fails when the worker.*to 'pay-"):
        explore(scenario)


def test_a_scenario_must_also_pass_when_replayed_throughout(task):
    passes = []

    @task
    def noisy(ctx):
        passes.append(1)
        for key in "abc":
            ctx.step(key, int)

    def scenario(durable):
        passes.clear()
        noisy.delay().get()
        assert len(passes) <= 2

    with pytest.raises(AssertionError, match=r"replayed after every checkpoint: .*assert 4 <= 2"):
        explore(scenario)


def test_those_replays_repeat_no_step_count_no_death_and_keep_the_order(task, celery_app):
    celery_app.conf.durable_max_recoveries = 2
    runs = []

    @task
    def letters(ctx, keys):
        runs[-1].append("pass")
        for key in keys:
            ctx.step(key, runs[-1].append, key)

    def scenario(durable):
        runs.append([])
        results = letters.delay("abc"), letters.delay("xy")
        assert [result.get() for result in results] == [None, None]

    explore(scenario)
    assert " ".join(runs[-1]) == "pass a pass b pass c pass pass x pass y pass"


def test_a_try_may_go_another_way_than_the_last(task):
    @task
    def child(ctx):
        ctx.step("pack", fail)

    @task
    def retried(ctx):
        try:
            ctx.call("child", child.s())
        except ValueError:
            ctx.step("apologise", int)
            raise
        try:
            ctx.step("charge", fail)
        except ValueError as error:
            ctx.options(undo=repr).step("hold", int)
            raise ctx.retry(exc=error, countdown="1h") from error
        ctx.step(f"ship-{ctx.step('parcel', uuid.uuid4)}", int)
        ctx.sleep("pause", "30d")

    def scenario(durable):
        result = retried.delay()
        durable.drain()
        durable.stub("pack", int)
        executions.retry(result)
        durable.drain()
        durable.stub("charge", int)
        durable.advance("2h")
        executions.cancel(result)
        durable.drain()
        executions.retry(result, from_step="hold")
        durable.drain()
        assert executions.get(result).status == "sleeping"

    assert explore(scenario)


def test_a_deploy_may_add_and_remove_a_patch(task):
    deployed = []

    @task
    def order(ctx):
        release = len(deployed)
        if release == 1 and (ctx.patched("check") or ctx.patched("recheck")):
            ctx.step("fraud", int)
        ctx.step("charge", int)
        ctx.sleep("first", "1h")
        ctx.step("courier" if release == 2 or (release and ctx.patched("ship")) else "post", int)
        ctx.sleep("second", "1h")

    def scenario(durable):
        deployed.clear()
        result = order.delay()
        for _ in range(2):
            durable.advance("40m")
            deployed.append(1)
        durable.advance("1h")
        keys = {step.key for step in executions.get(result).steps}
        assert (result.state, keys & {"fraud", "courier", "post"}) == ("SUCCESS", {"courier"})

    assert explore(scenario)


def test_streams_groups_parallel_steps_and_new_generations_raise_no_alarm(task):
    attempts = Counter()

    def second_time(key):
        attempts[key] += 1
        return attempts[key] > 1 or fail()

    @task
    def all_at_once(ctx, seen=None):
        ticks = ctx.listen("ticks", "tick")
        if seen is None:
            ctx.continue_as_new([ticks.next().payload])
        try:
            retrying = ctx.options(retry=RetryPolicy(attempts=4, backoff="1m"))
            retrying.parallel({"a": lambda: second_time("a"), "b": int})
            ctx.wait_any("either", [ctx.subscribe("stop", "stop"), ticks])
            with contextlib.suppress(WaitTimeoutError):
                while True:
                    seen.append(ticks.next("1h").payload)
        finally:
            ctx.step("tidy", int)
        return seen

    def scenario(durable):
        attempts.clear()
        result = all_at_once.delay()
        durable.drain()
        for n in range(3):
            send_event.delay("tick", n)
        durable.advance("1d")
        assert result.get() == [0, 1, 2]

    assert explore(scenario)


def test_a_task_may_turn_aside_once_it_is_cancelled(task):
    @task
    def polling(ctx):
        for n in itertools.count():
            if ctx.cancelled:
                return ctx.step("stopped", int)
            ctx.options(undo=repr).step(f"poll-{n}", int)
            ctx.sleep(f"pause-{n}", "1h")
        return None

    def scenario(durable):
        result = polling.delay()
        durable.advance("90m")
        executions.cancel(result)
        durable.drain()
        assert executions.get(result).status == "cancelled"

    assert explore(scenario)


def test_a_task_that_a_step_applies_is_not_handed_over(task):
    @task
    def inner(ctx):
        return ctx.step("a", int, 1) + ctx.step("b", int, 2)

    @task
    def outer(ctx):
        return ctx.step("inner", lambda: inner.apply().result)

    def scenario(durable):
        assert outer.delay().get() == 3

    assert explore(scenario)
