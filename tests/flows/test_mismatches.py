"""A fault of the deploy stops an execution once, undoes nothing, and can be mended or cancelled."""

import contextlib
from fractions import Fraction

import pytest
from kombu.utils import json

from celery_durable import executions, send_event
from celery_durable.backends.events.log import store_event
from celery_durable.backends.reads.executions import get_execution
from celery_durable.core.records import Envelope
from tests.support.deploys import Deploys
from tests.support.marks import on_sqlite

ORDER = """
@dataclass
class Charge:
    id: str
    {field}

def charge() -> Charge:
    return rig.effect("pay", Charge("ch_1"))

@rig.task(name="deployed.order", {options})
def order(ctx):
    ctx.subscribe("note", "deployed.note")
    ctx.options(undo=lambda _: rig.effect("release")).step("hold", rig.effect, "hold")
    {line}
    ctx.options(undo=lambda paid: rig.effect(f"refund {{paid.id}}")).step("pay", charge)
    ctx.sleep("later", "1d")
    return {ending}

@rig.task(name="deployed.batch")
def batch(ctx):
    ctx.options(undo=lambda _: rig.effect("close")).step("open", rig.effect, "open")
    return ctx.call("order", order.s())
"""
DONE = {"hold": 1, "pay": 1}
UNDONE = {**DONE, "release": 1, "refund ch_1": 1}
BREAKAGES = {
    "unreadable": {"field": "fee: int"},
    "unreadable with autoretry": {"field": "fee: int", "options": "autoretry_for=(Exception,)"},
    "bug": {"line": "undefined_name"},
    "bug after a patch": {"line": "ctx.patched('new'), undefined_name"},
    "other kind": {"line": "ctx.now('pay')"},
}


def order(field="", line="", options="", ending="'shipped'"):
    return ORDER.format(field=field, line=line, options=options, ending=ending)


@pytest.fixture
def deploy(rig):
    deploys = Deploys(rig)
    yield lambda **changes: deploys(tasks=order(**changes))
    deploys.close()


def stopped(rig, result):
    found = rig.get(result)
    return (found.status, found.error.type) == ("failed", "ReplayMismatchError")


@pytest.mark.parametrize("breakage", BREAKAGES)
@on_sqlite
def test_it_stops_once_and_stays_whole_until_it_is_mended(rig, deploy, breakage):
    result = rig.run(deploy().order)
    deploy(**BREAKAGES[breakage])
    rig.advance("1d")
    assert stopped(rig, result)
    assert get_execution(rig.store, result.id).passes == 2

    executions.retry(result)  # Too early.
    rig.drain()
    assert stopped(rig, result)

    deploy()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("shipped", DONE)


@on_sqlite
def test_a_cancel_after_the_mend_undoes_it_all(rig, deploy):
    result = rig.run(deploy().order)
    deploy(field="fee: int")
    rig.advance("1d")
    deploy(field="fee: int = 0")
    assert executions.cancel(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("cancelled", UNDONE)
    assert not executions.cancel(result)


@pytest.mark.parametrize("breakage", ["unreadable", "bug"])
@pytest.mark.parametrize("has_stopped", [True, False])
def test_a_cancel_before_the_mend_holds_every_undo_for_the_next(rig, deploy, breakage, has_stopped):
    result = rig.run(deploy().order)
    deploy(**BREAKAGES[breakage])
    rig.advance("1d" if has_stopped else "1s")
    assert executions.cancel(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("cancelled", DONE)
    advice = rig.step(result, "pay").error.message
    assert (f"executions.cancel({result.id!r})" in advice, "retry" in advice) == (True, False)

    deploy()
    assert executions.cancel(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("cancelled", UNDONE)


@pytest.mark.parametrize("retried", ["parent", "child, then parent"])
def test_a_childs_mismatch_stops_its_parent_and_undoes_neither(rig, deploy, retried):
    result = rig.run(deploy().batch)
    deploy(field="fee: int")
    rig.advance("1d")
    assert stopped(rig, result)

    deploy()
    if retried != "parent":
        executions.retry(rig.step(result, "order").child_id)
        rig.drain()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("shipped", {"open": 1, **DONE})


def test_cancelling_a_stopped_parent_undoes_its_stopped_child(rig, deploy):
    result = rig.run(deploy().batch)
    deploy(field="fee: int")
    rig.advance("1d")
    deploy()
    executions.cancel(result)
    rig.drain()
    assert rig.ran == {"open": 1, "close": 1, **UNDONE}


def test_a_plain_child_that_the_worker_lacks_stops_until_it_is_back(memory_rig):
    rig = memory_rig

    @rig.task
    def parent(ctx):
        ctx.options(undo=lambda _: rig.effect("undo")).step("hold", int)
        return ctx.call("child", rig.app.signature("removed"))

    result = rig.run(parent)
    assert stopped(rig, result)

    @rig.app.task(name="removed", shared=False)
    def removed():
        return "back"

    executions.retry(result)
    rig.drain()
    assert (rig.get(result).result, rig.ran) == ("back", {})


def test_a_handled_failure_that_escapes_after_a_deploy_is_not_run_again(memory_rig):
    rig, handled = memory_rig, [KeyError]

    @rig.task(autoretry_for=(KeyError,), default_retry_delay=60, max_retries=2)
    def task(ctx):
        try:
            ctx.step("charge", lambda: rig.effect("charge", {})["card"])
        except tuple(handled):
            ctx.options(undo=lambda _: rig.effect("undo")).step("invoice", int)
        ctx.sleep("later", "1d")

    result = rig.run(task)
    handled.clear()
    for _ in range(4):
        rig.advance("1d")
    assert stopped(rig, result)
    assert rig.ran == {"charge": 1}


def test_a_payload_that_the_dispatcher_cannot_read_still_reaches_its_wait(rig):
    result = rig.run(rig.task(lambda ctx: ctx.wait_for_event("go", "go", filter={"id": 1})))
    payload = '{"id":1,"sum":{"__type__":"from-a-newer-release","__value__":5}}'
    store_event(rig.store, Envelope("send", "go", payload, None, "event", checked=True))
    assert send_event("unrelated")["status"] == "unmatched"
    rig.drain()

    assert stopped(rig, result)
    assert "'from-a-newer-release'" in rig.get(result).error.message
    assert rig.step(result, "go").event_id == "event"


def test_a_chain_that_holds_a_type_which_is_gone_stops_and_is_not_lost(memory_rig, monkeypatch):
    rig = memory_rig
    for registry in ("_encoders", "_decoders"):
        monkeypatch.setattr(json, registry, dict(getattr(json, registry)))
    json.register_type(Fraction, "fraction", str, Fraction)
    first = rig.task(lambda ctx: ctx.sleep("later", "1d"))
    second = rig.task(lambda ctx, share: rig.effect(share))
    result = first.apply_async(link=second.si(Fraction(1, 3)))
    rig.drain()

    del json._decoders["fraction"]
    rig.advance("1d")
    assert stopped(rig, result)

    json.register_type(Fraction, "fraction", str, Fraction)
    executions.retry(result)
    rig.drain()
    assert rig.ran == {Fraction(1, 3): 1}


def undoable(rig, ctx, key):
    ctx.options(undo=lambda _: rig.effect(f"undo {key}")).step(key, int)


def fail():
    raise ConnectionError


def with_an_alert(ctx):
    try:
        fail()
    finally:
        ctx.step("alert", int)


ADDITIONS = {
    "a step that fails": lambda ctx: ctx.step("new", fail),
    "a step, then a bug": lambda ctx: (ctx.now("new"), fail()),
    "a bug with a handler": with_an_alert,
}


@pytest.mark.parametrize(
    ("addition", "place"), [*((each, 0) for each in ADDITIONS), ("a bug with a handler", 1)]
)
def test_new_work_on_the_way_does_not_make_a_mismatch_a_failure(memory_rig, addition, place):
    rig, added = memory_rig, []

    @rig.task
    def task(ctx):
        for index, key in enumerate(["hold", "pay"]):
            undoable(rig, ctx, key)
            if added and index == place:
                ADDITIONS[addition](ctx)
        ctx.sleep("later", "1d")

    result = rig.run(task)
    added.append(True)
    rig.advance("1d")
    assert (stopped(rig, result), rig.ran) == (True, {})


def test_a_cancel_that_meets_an_added_step_undoes_all_or_nothing(memory_rig):
    rig, version = memory_rig, ["old"]

    @rig.task
    def task(ctx):
        undoable(rig, ctx, "hold")
        if version[-1] == "added" or (version[-1] == "patched" and ctx.patched("audit?")):
            ctx.step("audit", int)
        undoable(rig, ctx, "pay")
        ctx.sleep("later", "1d")

    result = rig.run(task)
    for deployed, undone in [("added", []), ("patched", ["undo pay", "undo hold"])]:
        version.append(deployed)
        assert executions.cancel(result)
        rig.drain()
        assert list(rig.ran) == undone


def test_a_real_failure_after_a_step_was_removed_is_undone(memory_rig):
    rig, removed = memory_rig, []

    @rig.task
    def task(ctx):
        undoable(rig, ctx, "hold")
        answer = ctx.subscribe("answer", "answer")
        removed or ctx.step("notify", int)
        raise KeyError(answer.wait().payload)

    result = rig.run(task)
    removed.append(True)
    send_event("answer", "declined")
    rig.drain()
    assert (rig.get(result).error.type, rig.ran) == ("KeyError", {"undo hold": 1})


@on_sqlite
def test_a_real_failure_after_a_field_was_removed_is_undone(rig, deploy):
    result = rig.run(deploy(field="fee: int = 0", ending="None.ship").order)
    deploy(ending="None.ship")
    rig.advance("1d")
    assert (rig.get(result).error.type, rig.ran) == ("AttributeError", UNDONE)


def test_the_same_try_goes_on_after_a_mismatch(memory_rig):
    rig, broken = memory_rig, []

    @rig.task(bind=True, autoretry_for=(ConnectionError,), default_retry_delay=0)
    def task(self, ctx):
        if self.request.retries == 0:
            ctx.step("primary", lambda: rig.effect("primary") or fail())
        (ctx.now if broken else lambda key: ctx.step(key, rig.effect, key))("backup")
        ctx.sleep("later", "1d")

    result = rig.run(task)
    broken.append(True)
    rig.advance("1d")
    broken.clear()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("completed", {"primary": 1, "backup": 1})


@pytest.fixture
def child(rig):
    @rig.task
    def child(ctx, failures=0):
        ctx.step("first", lambda: rig.effect("first") or rig.ran["first"] > failures or fail())
        ctx.now("key") if rig.is_broken else ctx.step("key", int)
        ctx.sleep("later", "1d")

    rig.is_broken = False
    return child


@on_sqlite
def test_a_childs_mismatch_in_its_parents_second_try_undoes_nothing(rig, child):
    @rig.task
    def parent(ctx):
        undoable(rig, ctx, "hold")
        try:
            ctx.call("child", child.s(failures=1))
        except ConnectionError as error:
            ctx.step("alert", int)
            raise ctx.retry(error, countdown=0) from error

    result = rig.run(parent)
    rig.is_broken = True
    rig.advance("1d")
    assert (stopped(rig, result), rig.ran["undo hold"]) == (True, 0)


def test_one_retry_resumes_every_child_that_was_stopped(rig, child):
    @rig.task
    def parent(ctx):
        return [each.wait() for each in [ctx.start(key, child.s()) for key in "abc"]]

    result = rig.run(parent)
    rig.is_broken = True
    rig.advance("1d")
    rig.is_broken = False
    executions.retry(result)
    rig.drain()
    assert rig.get(result).result == [None] * 3


def test_a_child_that_is_mended_before_its_parent_looks_does_not_stop_it(rig, child):
    @rig.task
    def parent(ctx):
        started = ctx.start("child", child.s())
        ctx.sleep("later", "2d")
        started.wait()

    result = rig.run(parent)
    rig.is_broken = True
    rig.advance("1d")
    rig.is_broken = False
    executions.retry(rig.step(result, "child").child_id)
    rig.drain()
    rig.advance("1d")
    assert rig.get(result).status == "completed"


@pytest.mark.parametrize("then", ["return", "raise"])
def test_a_bug_on_the_way_back_runs_no_step_of_a_handler(memory_rig, then):
    rig, bugs = memory_rig, []

    @rig.task
    def order(ctx):
        ctx.step("charge", int)
        try:
            bugs and fail()
            ctx.sleep("packing", "1d")
        except Exception:
            ctx.step("refund", rig.effect, "refund")
            if then == "raise":
                raise

    result = rig.run(order)
    bugs.append(True)
    rig.advance("1d")
    assert stopped(rig, result)
    assert "ConnectionError () at test_mismatches.py:" in rig.get(result).error.message
    bugs.clear()
    executions.retry(result)
    rig.drain()
    assert (rig.get(result).status, rig.ran) == ("completed", {})


def test_a_task_that_waits_inside_its_own_handler_goes_on(memory_rig):
    @memory_rig.task
    def task(ctx):
        try:
            fail()
        except ConnectionError:
            answer = ctx.subscribe("answer", "answer")
            ctx.step("ask", int)
            return ctx.step("use", str, answer.wait().payload)

    result = memory_rig.run(task)
    executions.cancel(result)
    executions.retry(result)
    send_event("answer", "yes")
    memory_rig.drain()
    assert memory_rig.get(result).result == "yes"


def test_a_renamed_error_is_not_taken_for_an_older_namesake(memory_rig):
    source = """
    class {name}(Exception):
        pass

    def charge():
        raise {name}

    @rig.task(name="deployed.order")
    def order(ctx):
        try:
            ctx.step("charge", charge)
        except {name}:
            ctx.step("invoice", int)
        except Exception:
            ctx.step("wallet", rig.effect, "wallet")
        ctx.sleep("later", "1d")
    """
    rig, other = memory_rig, "class Declined(Exception): ..."
    with contextlib.closing(Deploys(rig)) as deploy:
        result = rig.run(deploy(other=other, tasks=source.format(name="Declined")).order)
        deploy(other=other, tasks=source.format(name="Refused"))
        rig.advance("1d")
    assert (stopped(rig, result), rig.ran) == (True, {})
