"""The code outside steps does run. It may raise, send, hang or need its surroundings."""

import asyncio
import contextlib
import functools
import logging
import threading
import time

import pytest
from celery import Task, chain, chord, current_task, group
from celery import signals as celery_signals
from celery.utils.dispatch import Signal

from celery_durable import aio, executions, send_event, signals
from celery_durable.insight.verification import replays
from tests.support.statements import intercepted, statements
from tests.support.waiting import until


@pytest.fixture
def between(shop):
    """Parks an execution, and deploys code that calls a function between its two keys."""

    def order(self, ctx, fn):
        shop.step(ctx, "charge")
        fn(self, ctx)
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda self, ctx: order(self, ctx, lambda *_: None), bind=True)
    shop.start()
    return lambda fn, **options: shop.deploy(
        lambda self, ctx: order(self, ctx, fn), bind=True, **options
    )


@pytest.mark.parametrize("options", [{}, {"autoretry_for": (KeyError,)}])
def test_an_error_on_the_way_is_found_with_its_line(shop, between, options):
    between(lambda *_: {}["price"], **options)
    assert shop.verify() == [("raises", "charge")]
    assert "KeyError ('price') at test_code_outside_steps.py:" in shop.findings[0].message


def test_an_exit_is_an_error_like_any_other(shop, between):
    def leave(*_):
        raise SystemExit(3)

    between(leave)
    assert shop.verify() == [("raises", "charge")]


@pytest.mark.parametrize("is_broken", [False, True])
@pytest.mark.parametrize("swallows", [False, True])
def test_no_handler_runs_a_step_or_is_taken_for_a_change(shop, is_broken, swallows):
    prices = {"tea": 1}

    @shop.deploy
    def order(ctx):
        try:
            shop.step(ctx, "charge", prices["tea"])
            ctx.wait_for_event("wait", "go")
        except BaseException:
            with contextlib.suppress(BaseException):
                shop.step(ctx, "refund")
            if not swallows:
                raise
        finally:
            with contextlib.suppress(BaseException):
                shop.step(ctx, "tidy")

    shop.start()
    if is_broken:
        prices.clear()
    assert shop.verify() == [("raises", None)] * is_broken


def test_a_rename_in_the_handler_of_its_own_error_is_no_new_error(shop):
    def order(ctx, key):
        try:
            raise LookupError("sold out")
        except LookupError:
            shop.step(ctx, "apologise")
            shop.step(ctx, key)

    shop.deploy(lambda ctx: order(ctx, "refund"))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, "repay"))
    assert shop.verify() == [("would_run", "repay"), ("not_reached", "refund")]


def test_code_that_goes_another_way_at_each_replay_is_no_pass(shop):
    keys = iter(["charge", "pay", "charge"])
    shop.deploy(lambda ctx: shop.step(ctx, next(keys)))
    shop.start()
    assert shop.verify() == [("not_reached", "charge")]


def test_an_execution_that_fails_by_itself_is_no_finding(shop):
    @shop.deploy
    def order(ctx):
        shop.step(ctx, "charge")
        raise ValueError("sold out")

    shop.start()
    assert shop.verify() == []


def test_the_function_of_one_that_has_recorded_nothing_is_not_called(shop, rig):
    shop.deploy(lambda ctx: rig.effect("body"))
    shop.id = shop.task.delay().id
    assert shop.verify() == []


@contextlib.contextmanager
def all_signals():
    heard = []

    def hear(signal=None, **_):
        heard.append(signal.name)

    every = [s for m in (celery_signals, signals) for s in vars(m).values() if type(s) is Signal]
    for each in every:
        each.connect(hear)
    try:
        yield heard
    finally:
        for each in every:
            each.disconnect(hear)


def test_nothing_that_it_sends_is_stored_published_or_heard_of(shop, between, rig, caplog):
    durable, hooks = rig.task(lambda ctx: rig.effect("started")), []

    @rig.app.task(shared=False)
    def plain(*_):
        rig.effect("plain")

    def send_all(self, ctx):
        for task in (durable, plain):
            assert task.delay().id
            task.s().apply_async(countdown=5)
            rig.app.send_task(task.name)
        durable.apply()
        for canvas in (
            chain(plain.s(), plain.s()),
            group(plain.s()),
            chord([plain.s()], plain.s()),
        ):
            assert canvas.delay().id
        send_event("told")
        send_event.delay("told")
        asyncio.run(aio.start(durable.s()))
        asyncio.run(aio.send_event("told"))
        self.update_state(state="BUSY")
        self.send_event("task-busy")
        ctx.emit("said")
        ctx.label(order=7)
        ctx.set_progress(1)
        ctx.logger.error("logged")
        hooks.append("body")

    names = ("before_start", "on_success", "on_failure", "on_retry", "after_return")
    between(send_all, **dict.fromkeys(names, lambda *_, **__: hooks.append("hook")))
    state = rig.app.AsyncResult(shop.id).state
    with all_signals() as heard, statements() as seen, caplog.at_level(logging.INFO):
        assert shop.verify() == [], shop.findings
    assert (heard, hooks, caplog.messages) == ([], ["body"], [])
    assert {sql.split()[0] for sql in seen} == {"SELECT"}
    assert rig.app.AsyncResult(shop.id).state == state
    rig.run(plain)  # All other callers are heard as before.
    rig.run(durable)
    assert (rig.ran["plain"], rig.ran["started"]) == (1, 1)


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_an_async_body_and_its_branches_send_nothing_either(shop, rig):
    other = rig.task(lambda ctx: None)

    @shop.deploy
    async def order(ctx):
        await asyncio.gather(aio.start(other.s()), asyncio.to_thread(other.delay))
        other.delay()
        await ctx.wait_for_event("wait", "go")

    shop.start()
    before = len(executions.list())
    assert shop.verify() == []
    assert len(executions.list()) == before


def test_any_other_write_to_the_store_is_refused(shop, between, rig):
    between(lambda self, ctx: executions.cancel(ctx.execution_id))
    assert shop.verify() == [("unverified", None)]
    assert rig.get(shop.id).status == "waiting"


def test_an_endless_loop_is_given_up_and_ended(shop, between, monkeypatch):
    def spin(*_):
        while True:
            time.sleep(0.001)

    between(spin)
    monkeypatch.setattr(replays, "PATIENCE_SECONDS", 0.5)
    assert [kind for kind, _ in shop.verify()] == ["timed_out"]
    until(lambda: "celery-durable-verify" not in [t.name for t in threading.enumerate()], "its end")


def test_an_await_that_never_ends_is_given_up_and_ended(shop, monkeypatch):
    async def order(ctx, hangs):
        await shop.step(ctx, "charge")
        if hangs:
            await asyncio.Event().wait()
        await ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, False))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, True))
    monkeypatch.setattr(replays, "PATIENCE_SECONDS", 0.5)
    assert [kind for kind, _ in shop.verify()] == ["timed_out"]
    until(lambda: "celery-durable-verify" not in [t.name for t in threading.enumerate()], "its end")


def test_other_threads_send_while_it_runs(shop, between, rig):
    other = rig.task(lambda ctx: rig.effect("started"))

    def another_request(*_):
        thread = threading.Thread(target=other.delay)
        thread.start()
        thread.join()

    between(another_request)
    assert executions.verify(shop.id) == []
    rig.drain()
    assert rig.ran["started"] == 1


def test_it_leaves_no_thread(shop, between):
    assert shop.verify() == []
    until(lambda: "celery-durable-verify" not in [t.name for t in threading.enumerate()], "its end")


def test_slow_code_past_the_last_record_is_no_finding(shop, monkeypatch):
    released = threading.Event()
    released.set()
    shop.deploy(lambda ctx: [shop.step(ctx, "charge"), released.wait()])
    shop.start()
    released.clear()
    monkeypatch.setattr(replays, "PATIENCE_AT_THE_END_SECONDS", 0)
    try:
        assert shop.verify() == []
    finally:
        released.set()


def test_it_has_its_base_class_its_request_and_its_headers(shop, rig):
    active = threading.local()

    class OfTenant(Task):
        def __call__(self, *args, **kwargs):
            active.tenant = self.request.headers["tenant"]
            return super().__call__(*args, **kwargs)

    @functools.partial(shop.deploy, base=OfTenant, bind=True)
    def order(self, ctx):
        shop.step(ctx, f"{active.tenant}-{self.request.id}-{current_task.request.retries}")
        ctx.sleep("rest", "1d")

    shop.id = shop.task.apply_async(headers={"tenant": "acme"}).id
    rig.drain()
    assert shop.verify() == []


def test_it_can_be_called_on_a_running_loop(shop):
    async def order(ctx, key):
        await asyncio.gather(shop.step(ctx, key), ctx.wait_for_event("wait", "go"))

    async def view():
        return shop.verify()

    shop.deploy(lambda ctx: order(ctx, "charge"))
    shop.start()
    assert asyncio.run(view()) == []
    shop.deploy(lambda ctx: order(ctx, "pay"))
    assert asyncio.run(view()) == [("would_run", "pay"), ("not_reached", "charge")]


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_one_that_starts_over_while_it_is_read_is_read_again(shop, rig):
    @shop.deploy
    def order(ctx, page):
        shop.step(ctx, f"page-{page}")
        ctx.wait_for_event(f"next-{page}", "go")
        ctx.continue_as_new(page + 1)

    def move_on(trip):
        if "durable_steps" in trip.statements[0] and not moves:
            moves.append(threading.Thread(target=lambda: [send_event("go", app=app), rig.drain()]))
            moves[0].start()
            moves[0].join()

    moves, app = [], rig.app
    shop.start(1)
    with intercepted(move_on):
        assert executions.verify(shop.id) == []
    assert rig.ran["page-2"] == 1
