"""Permits through retries, deaths and deploys: none goes too early, and none is kept for ever."""

import contextlib

import pytest

from celery_durable import Limit, UsageError, executions
from celery_durable.errors import StoreUnavailableError
from tests.flows.test_permits import Death, holder, let_go, refuse
from tests.support.books import check_books, rows_left

ACCOUNT, LEDGER = Limit("account", concurrency=1), Limit("ledger", concurrency=1)


@pytest.fixture
def rig(memory_rig):
    yield memory_rig
    check_books(memory_rig.store)


def has_it(rig, result):
    return rig.step(result, "lock").status == "completed"


def fail_once(rig):
    return rig.effect("work") or rig.ran["work"] > 1 or refuse()


def die(rig):
    rig.effect("work")
    raise Death


@pytest.mark.parametrize("how", ["call", "map"])
def test_a_retry_takes_the_block_again_before_its_child_runs(rig, how):
    child = rig.task(lambda ctx: ctx.step("work", fail_once, rig))

    @rig.task
    def flow(ctx):
        with ctx.acquire("lock", ACCOUNT):
            ctx.call("child", child.s()) if how == "call" else ctx.map("child", [child.s()])

    result, other = rig.run(flow), holder(rig, ACCOUNT)
    executions.retry(result, app=rig.app)
    rig.drain()
    assert rig.ran["work"] == 1
    let_go(rig, other)
    assert (rig.get(result).status, rig.ran["work"]) == ("completed", 2)


def test_a_step_that_kills_its_worker_is_given_up_though_it_waits_for_a_rate_in_between(rig):
    @rig.task
    def flow(ctx):
        ctx.options(limit=Limit("provider", rate="1/h")).step("work", die, rig)

    result, most = flow.delay(), rig.store.policy.max_recoveries
    for _ in range(most * 4):
        with contextlib.suppress(Death):
            rig.advance("35m")
    assert (rig.get(result).status, rig.ran["work"]) == ("failed", most)


def test_a_retry_does_not_wait_for_an_outer_block_while_it_holds_an_inner_one(rig):
    @rig.task(autoretry_for=(ConnectionError,), retry_backoff=60, retry_jitter=False)
    def flow(ctx):
        with ctx.acquire("outer", ACCOUNT):
            inner = ctx.acquire("inner", LEDGER)
            ctx.step("work", fail_once, rig)
            inner.close()

    results = [rig.run(flow), rig.run(flow)]
    rig.advance("1h")
    assert [rig.get(each).status for each in results] == ["completed"] * 2


def test_a_block_that_a_deploy_has_renamed_does_not_wait_for_its_own_permit(rig):
    keys = ["lock"]

    @rig.task
    def flow(ctx):
        with ctx.acquire(keys[0], ACCOUNT):
            ctx.wait_for_event("go", "go")
        ctx.step("work", rig.effect, "work")
        ctx.sleep("long", "1d")

    result = rig.run(flow)
    keys[0] = "account"
    let_go(rig, result)
    assert (rig.ran["work"], rows_left(rig.store)) == (1, {})


def test_a_wait_that_a_deploy_puts_before_a_block_does_not_let_it_go(rig):
    is_new = []

    @rig.task
    def flow(ctx):
        if is_new:
            ctx.sleep("nap", "1m")
            ctx.options(limit=LEDGER).step("new", str)
        with ctx.acquire("lock", ACCOUNT):
            ctx.wait_for_event("go", "go")

    result, behind, ledger = rig.run(flow), holder(rig, ACCOUNT), holder(rig, LEDGER)
    is_new.append(True)
    let_go(rig, result)
    rig.advance("1m")
    assert not has_it(rig, behind)
    let_go(rig, ledger)
    assert has_it(rig, behind)


@pytest.mark.parametrize("leaves_by", ["break", "death"])
def test_a_block_in_a_generator_goes_only_if_the_task_goes_on(rig, leaves_by):
    def pages(ctx):
        with ctx.acquire("lock", ACCOUNT):
            yield from range(3)

    @rig.task
    def flow(ctx):
        for _ in pages(ctx):
            ctx.step("work", die if leaves_by == "death" else bool, rig)
            break
        return ctx.step("after", lambda: rows_left(rig.store))

    if leaves_by == "break":
        assert rig.run(flow).get() == {}
    else:
        with pytest.raises(Death):
            rig.run(flow)
        assert not has_it(rig, holder(rig, ACCOUNT))


def test_a_permit_that_is_closed_guards_no_second_block(rig):
    @rig.task
    def flow(ctx):
        permit = ctx.acquire("lock", ACCOUNT)
        for number in range(2):
            with permit:
                ctx.step(f"work-{number}", rig.effect, "work")

    with pytest.raises(UsageError, match="'lock' is closed"):
        rig.run(flow).get()
    assert rig.ran["work"] == 1


@pytest.mark.parametrize("by", ["continue_as_new", "retry"])
def test_new_arguments_that_lack_the_tasks_value_are_refused_at_the_call(rig, by):
    @rig.task(bind=True, limit=Limit("orders", concurrency=1, per="order.tenant"))
    def flow(self, ctx, order):
        if by == "retry":
            raise self.retry(args=[{}], countdown=0)
        ctx.continue_as_new({})

    with pytest.raises(UsageError, match=r"'order\.tenant', which is missing"):
        rig.run(flow, {"tenant": 1}).get()


def test_a_store_that_refuses_the_tasks_permit_has_nothing_undone(rig, monkeypatch):
    @rig.task(limit=ACCOUNT)
    def flow(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("book", str)
        ctx.wait_for_event("go", "go")

    def take(*_):
        raise StoreUnavailableError("Permission denied for durable_gates.", fault="refusal")

    result = rig.run(flow)
    with monkeypatch.context() as patch:
        patch.setattr(rig.store, "take", take)
        let_go(rig, result)
        for _ in range(rig.store.policy.max_recoveries):
            rig.advance("10m")
    rig.advance("10m")
    assert not rig.ran
    assert "Permission denied" in rig.get(result).error.message
    executions.retry(result, app=rig.app)
    rig.drain()
    assert rig.get(result).status == "completed"


@pytest.mark.parametrize("source", ["base", "the app's Task", "task_annotations"])
def test_a_limit_is_inherited_or_annotated_as_any_option(rig, source):
    class Limited(rig.app.Task):
        limit = ACCOUNT

    other = holder(rig, ACCOUNT)
    if source == "the app's Task":
        rig.app.Task = Limited
    elif source == "task_annotations":
        rig.app.conf.task_annotations = {"flow": {"limit": ACCOUNT}}
        vars(rig.app).pop("annotations", None)
    flow = rig.task(lambda ctx: None, name="flow", base=Limited if source == "base" else None)
    result = rig.run(flow)
    assert rig.get(result).status == "pending"
    let_go(rig, other)
    assert rig.get(result).status == "completed"
