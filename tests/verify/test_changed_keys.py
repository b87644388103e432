"""What `verify` says of calls that are added, removed, renamed or changed."""

import asyncio
import contextlib
import functools

import pytest

from celery_durable import IdempotencyConflictError, Limit, executions, send_event

LOCK = Limit("verify.lock", concurrency=1)


@pytest.fixture
def script(shop):
    """`script("a b")` deploys a task that runs those steps, and waits at the key "wait"."""

    def deploy(keys, *, uses_results=False):
        @shop.deploy
        def order(ctx):
            for key in keys.split():
                if key.startswith("wait"):
                    ctx.wait_for_event(key, "go")
                elif (result := shop.step(ctx, key, {"ok": 1})) is not None and uses_results:
                    assert result["ok"]

    return deploy


def run(key):
    return "would_run", key


def gone(key):
    return "not_reached", key


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("hold charge wait ship", []),
        ("charge hold wait", []),
        ("hold charge wait new ship", []),
        ("hold pay wait", [run("pay"), gone("charge")]),
        ("hold new charge wait", [run("new")]),
        ("a hold b c charge d wait", [run("a"), run("b"), run("c"), run("d")]),
        ("charge wait", [gone("hold")]),
        ("hold charge", [gone("wait")]),
        ("hold charge ship", [run("ship"), gone("wait")]),
        ("hold charge wait2 ship", [run("wait2"), gone("wait")]),
        ("hold fraud charge-card wait", [run("charge-card"), gone("charge"), run("fraud")]),
        ("keep pay wait", [run("keep"), gone("hold"), run("pay"), gone("charge")]),
    ],
)
def test_each_change_is_told_once(shop, script, new, expected):
    script("hold charge wait ship")
    shop.start()
    script(new)
    assert shop.verify() == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("hold pay wait", [run("pay"), gone("charge")]),
        ("keep pay wait", [run("keep"), gone("hold"), run("pay"), gone("charge")]),
        ("hold new charge wait", [run("new")]),
    ],
)
def test_a_rename_is_told_from_a_new_step_though_the_code_needs_its_result(
    shop, script, new, expected
):
    script("hold charge wait", uses_results=True)
    shop.start()
    script(new, uses_results=True)
    assert shop.verify() == expected


def test_a_rename_reads_as_one_story_and_is_what_would_happen(shop, script, rig):
    script("charge wait")
    shop.start()
    script("pay wait")
    shop.verify()
    assert [finding.message for finding in shop.findings] == [
        "The step 'pay' is not recorded, and would run in the place of 'charge'.",
        "The step 'charge' is recorded, but no longer reached: 'pay' is in its place.",
    ]
    send_event("go")
    rig.drain()
    assert rig.ran == {"charge": 1, "pay": 1}


def test_no_result_is_made_up_for_a_new_step(shop, script):
    script("charge mail wait")
    shop.start()

    @shop.deploy
    def order(ctx):
        if shop.step(ctx, "fraud", "clean") is not None and shop.step(ctx, "score") != 1:
            return
        shop.step(ctx, "charge")

    assert shop.verify() == [run("fraud")]


def test_the_last_step_of_a_completed_execution_is_missed_too(shop, script):
    script("hold charge")
    shop.start()
    script("hold pay ship")
    assert shop.verify() == [run("pay"), gone("charge")]


CALLS = {
    "sleep": lambda ctx, child: ctx.sleep("new", "1h"),
    "now": lambda ctx, child: ctx.now("new"),
    "send": lambda ctx, child: ctx.send_event("new", "told"),
    "wait": lambda ctx, child: ctx.wait_for_event("new", "other"),
    "listen": lambda ctx, child: ctx.listen("new", "other").next(),
    "cancel_on": lambda ctx, child: ctx.cancel_on("new", "other"),
    "start": lambda ctx, child: ctx.start("new", child.s()),
    "call": lambda ctx, child: ctx.call("new", child.s()),
    "map": lambda ctx, child: ctx.map("new", [child.s()]),
    "acquire": lambda ctx, child: ctx.acquire("new", LOCK),
    "transaction": lambda ctx, child: ctx.transaction("new", lambda connection: 1 / 0),
    "parallel": lambda ctx, child: ctx.parallel({"new": lambda: 1 / 0}),
}


@pytest.mark.parametrize("call", CALLS)
def test_any_call_that_is_added_behind_is_found_unless_it_is_patched(shop, script, rig, call):
    child = rig.task(lambda ctx: None)
    script("charge wait")
    shop.start()

    def order(ctx, is_patched):
        if not is_patched or ctx.patched("v2"):
            CALLS[call](ctx, child)
        shop.step(ctx, "charge")
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, False))
    assert shop.verify() == [run("new")]
    shop.deploy(lambda ctx: order(ctx, True))
    assert shop.verify() == []


def test_a_patch_may_replace_a_step_and_is_removed_once_the_old_executions_are_over(shop, script):
    script("charge wait")
    shop.start()
    old = shop.id

    @shop.deploy
    def order(ctx):
        shop.step(ctx, "pay" if ctx.patched("v2") else "charge")
        ctx.wait_for_event("wait", "go")

    assert shop.verify() == []
    shop.start()
    script("pay wait")
    assert shop.verify() == []
    shop.id = old
    assert shop.verify() == [run("pay"), gone("charge")]


def test_a_step_between_a_subscription_and_its_wait_is_behind(shop):
    def order(ctx, new):
        reply = ctx.subscribe("reply", "go")
        if new:
            shop.step(ctx, "new")
        reply.wait()

    shop.deploy(lambda ctx: order(ctx, False))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, True))
    assert shop.verify() == [run("new")]


def test_a_handle_may_be_closed_but_a_child_not_cancelled_behind_the_point(shop, rig):
    child = rig.task(lambda ctx: ctx.wait_for_event("never", "never"))

    def order(ctx, then):
        then(ctx.cancel_on("stop", "stop"), ctx.start("child", child.s()))
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, lambda stop, child: None))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, lambda stop, child: stop.close()))
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, lambda stop, child: child.cancel()))
    assert shop.verify() == [run("child#cancel")]


def test_a_child_whose_id_is_taken_is_not_recorded_and_no_finding(shop, rig):
    child = rig.task(lambda ctx: None)
    child.apply_async(task_id="taken")

    def order(ctx, key):
        with contextlib.suppress(IdempotencyConflictError):
            ctx.start("refused", child.s().set(task_id="taken"))
        ctx.start(key, child.s().set(task_id="own"))
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, "child"))
    shop.start()
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, "kid"))
    assert shop.verify() == [run("kid"), gone("child")]


def test_a_key_of_another_kind_hides_no_later_finding(shop, script):
    script("hold charge wait")
    shop.start()

    @shop.deploy
    def order(ctx):
        ctx.sleep("hold", "1h")
        shop.step(ctx, "pay")
        ctx.wait_for_event("wait", "go")

    assert shop.verify() == [run("pay"), gone("charge"), ("kind_changed", "hold")]


@pytest.mark.parametrize(
    ("event", "wanted", "is_found"),
    [
        ("paid", {"order_id": 2}, False),
        ("paid", {"order_id": 1, "ok": True}, False),
        ("paid", {"orderId": 1}, True),
        ("settled", {"order_id": 1}, True),
    ],
)
def test_an_open_wait_is_found_if_its_senders_would_change(shop, rig, event, wanted, is_found):
    def order(ctx, event, wanted):
        ctx.wait_for_event("paid", event, filter=wanted)
        ctx.sleep("rest", "1d")

    shop.deploy(lambda ctx: order(ctx, "paid", {"order_id": 1}))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, event, wanted))
    assert shop.verify() == [("wait_changed", "paid")] * is_found
    send_event("paid", {"order_id": 1})
    rig.drain()
    assert shop.verify() == []


def test_a_map_of_another_length_is_a_mismatch(shop, rig):
    child = rig.task(lambda ctx, n: ctx.wait_for_event("never", "never"))
    shop.deploy(lambda ctx: ctx.map("all", [child.s(n) for n in range(2)]))
    shop.start()
    shop.deploy(lambda ctx: ctx.map("all", [child.s(n) for n in range(3)]))
    assert shop.verify() == [("mismatch", "all")]


def test_a_rename_in_one_branch_is_found_while_another_is_ahead(shop):
    async def order(ctx, key):
        async def left():
            await shop.step(ctx, key)
            await ctx.wait_for_event("left", "go")

        async def right():
            await shop.step(ctx, "mail")
            await ctx.sleep("right", "1d")

        await asyncio.gather(left(), right())

    shop.deploy(lambda ctx: order(ctx, "charge"))
    shop.start()
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, "pay"))
    assert shop.verify() == [run("pay"), gone("charge")]


def refuse():
    raise ConnectionError("refused")


@pytest.mark.parametrize("state", ["retrying", "retrying again", "failed", "retried", "of a child"])
def test_a_rename_before_a_failure_is_found(shop, rig, state):
    child = rig.task(lambda ctx: ctx.step("ship", refuse))

    def order(ctx, key):
        handle = ctx.start("child", child.s()) if state == "of a child" else None
        shop.step(ctx, key)
        try:
            handle.wait() if handle else ctx.step("ship", refuse)
        except ConnectionError as error:
            shop.step(ctx, "apologise")
            raise ctx.retry(error, "1h", 0 if state in ("failed", "retried") else 9) from error

    shop.deploy(lambda ctx: order(ctx, "charge"))
    shop.start()
    if state == "retrying again":
        rig.advance("90m")
    if state == "retried":
        executions.retry(shop.id)
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, "pay"))
    assert shop.verify() == [run("pay"), gone("charge")]


@pytest.mark.parametrize("tries", [1, 2])
def test_a_rename_beside_a_failure_is_found(shop, rig, tries):
    def order(ctx, key):
        ctx.parallel({"ship": refuse, key: dict})

    options = {"autoretry_for": (ConnectionError,), "default_retry_delay": 3600}
    shop.deploy(lambda ctx: order(ctx, "charge"), **options)
    shop.start()
    rig.advance((tries - 1) * 5400)
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, "pay"), **options)
    assert shop.verify() == [run("pay"), gone("charge")]


@pytest.mark.parametrize(
    "state", ["retrying", "retrying again", "retrying a child", "failed", "retried"]
)
def test_a_rename_after_a_failure_is_found_but_no_other_change(shop, rig, state):
    child = rig.task(lambda ctx: ctx.step("ship", refuse))

    def deploy(tidy):
        def order(ctx):
            try:
                ctx.call("ship", child.s()) if "child" in state else ctx.step("ship", refuse)
            except ConnectionError:
                tidy(ctx)
                raise

        options = {"autoretry_for": (ConnectionError,), "default_retry_delay": 3600}
        shop.deploy(order, max_retries=9 if "retrying" in state else 1, **options)

    deploy(lambda ctx: shop.step(ctx, "refund"))
    shop.start()
    if state != "retrying":
        rig.advance("90m")
    if state == "retried":
        executions.retry(shop.id)
    assert shop.verify() == []
    deploy(lambda ctx: shop.step(ctx, "repay"))
    assert shop.verify() == [run("repay"), gone("refund")]
    deploy(lambda ctx: shop.step(ctx, "repay" if ctx.patched("v2") else "refund"))
    assert shop.verify() == []
    deploy(lambda ctx: [shop.step(ctx, "mail") == 1, shop.step(ctx, "refund")])
    assert shop.verify() == []


def test_a_rename_is_found_after_a_retry_with_other_arguments(shop):
    def order(self, ctx, page, key):
        shop.step(ctx, key)
        shop.step(ctx, f"poll-{page}")
        raise self.retry([page + 1], countdown=3600)

    shop.deploy(lambda self, ctx, page: order(self, ctx, page, "charge"), bind=True)
    shop.start(0)
    assert shop.verify() == []
    shop.deploy(lambda self, ctx, page: order(self, ctx, page, "pay"), bind=True)
    assert shop.verify() == [run("pay"), gone("charge")]


@pytest.mark.parametrize("counter", ["retries", "arguments"])
@pytest.mark.parametrize("fails", [False, True])
def test_a_retry_may_use_keys_of_its_own(shop, rig, counter, fails):
    @functools.partial(shop.deploy, bind=True, max_retries=3)
    def order(self, ctx, page):
        number = self.request.retries if counter == "retries" else page
        try:
            ctx.step(f"poll-{number}", refuse if fails else dict)
        finally:
            shop.step(ctx, f"note-{number}")
            raise self.retry([page + (counter == "arguments")], countdown=3600)

    shop.start(0)
    for _ in range(4):
        assert shop.verify() == []
        rig.advance("90m")
    executions.retry(shop.id)
    assert shop.verify() == []
    rig.drain()
    assert shop.verify() == []


def test_a_step_whose_undo_would_be_lost_is_named_also_while_undos_run(shop, rig):
    def order(ctx, holds):
        if holds:
            ctx.options(undo=lambda _: rig.effect("release")).step("hold", dict)
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, True))
    shop.start()
    executions.cancel(shop.id)
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, False))
    assert shop.verify() == [gone("hold")]
    assert "Its undo could not run." in shop.findings[0].message


def test_an_undo_that_is_removed_is_named_before_and_after(shop, rig):
    def order(ctx, undo):
        ctx.options(undo=undo).step("hold", dict)
        ctx.wait_for_event("wait", "go")

    shop.deploy(lambda ctx: order(ctx, print))
    shop.start()
    shop.deploy(lambda ctx: order(ctx, None if ctx.patched("v2") else print))
    assert shop.verify() == []
    shop.deploy(lambda ctx: order(ctx, None))
    assert shop.verify() == [("undo_removed", "hold")]
    executions.cancel(shop.id)
    rig.drain()
    assert "no longer gives it one" in rig.step(shop.id, "hold#undo").error.message
