"""Celery's `Ignore` and `Reject`, raised by a durable task."""

import pytest
from celery import Task, chain
from celery.exceptions import Ignore, Reject

from celery_durable import executions


@pytest.fixture
def heard():
    return []


@pytest.fixture
def note(rig, heard):
    @rig.app.task(shared=False)
    def note(value):
        heard.append(value)

    return note


def test_ignore_ends_it_and_leaves_the_backend_and_the_canvas_alone(rig, note, heard):
    @rig.task(bind=True, on_success=lambda *_: heard.append("success"))
    def skipping(self, ctx):
        ctx.options(undo=heard.append).step("look", rig.effect, "look")
        ctx.sleep("nap", "1h")
        self.update_state(state="SKIPPED", meta={"why": "paid"})
        raise Ignore

    result = chain(skipping.s().set(link=note.s()), note.s()).delay().parent
    parent = rig.run(rig.task(lambda ctx: [ctx.call("child", skipping.s())]))
    for _ in range(3):
        rig.advance("1h")

    assert (result.state, result.info) == ("SKIPPED", {"why": "paid"})
    assert (rig.get(result).status, rig.get(result).result) == ("completed", None)
    assert parent.get(timeout=5) == [None]
    assert heard == []


def test_ignore_in_before_start_skips_the_body(memory_rig):
    class Guarded(Task):
        def before_start(self, *_):
            raise Ignore

    rig = memory_rig
    result = rig.run(rig.task(lambda ctx: rig.effect("body"), base=Guarded))

    assert (rig.get(result).status, result.state, rig.ran) == ("completed", "PENDING", {})


def test_a_cancel_comes_before_an_ignore(rig):
    @rig.task
    def skipping(ctx):
        undoing = ctx.options(undo=lambda _: rig.effect("undo"))
        undoing.step("cancel", executions.cancel, ctx.execution_id)
        raise Ignore

    result = rig.run(skipping)

    assert (rig.app.AsyncResult(result.id).state, rig.ran) == ("REVOKED", {"undo": 1})


def test_a_requeue_runs_the_failed_step_again_and_is_no_retry(rig):
    @rig.task(bind=True, max_retries=0)
    def stubborn(self, ctx):
        ctx.step("once", rig.effect, "once")
        try:
            ctx.step("call", lambda: rig.effect("call") or 1 / (rig.ran["call"] // 3))
        except ZeroDivisionError as error:
            raise Reject(error, requeue=True) from error
        return [self.request.retries, self.request.delivery_info["redelivered"]]

    result = rig.run(stubborn)
    assert rig.get(result).status == "retrying"
    rig.advance("2s")
    rig.advance("2s")

    assert result.get(timeout=5) == [0, True]
    assert rig.ran == {"once": 1, "call": 3}


def test_a_reject_without_requeue_is_a_failure(rig, note, heard):
    @rig.task
    def refusing(ctx):
        ctx.options(undo=heard.append).step("charge", lambda: "undo")
        raise Reject("no such account", requeue=False)

    last = chain(refusing.s().set(task_id="refused", link_error=note.s()), note.s()).delay()
    rig.drain()

    assert heard == ["undo", "refused"]
    assert rig.get("refused").status == "failed"
    for result in (rig.app.AsyncResult("refused"), last):
        assert (result.state, type(result.result)) == ("FAILURE", Reject)


def test_ignore_does_to_an_eager_chain_what_it_does_in_a_plain_task(rig, note):
    """It stops the chain, though not in Celery 5.4."""

    def skip(ctx=None):
        raise Ignore

    tasks = rig.task(skip), rig.app.task(skip, shared=False)
    durable, plain = (chain(task.s(), note.s()).apply().state for task in tasks)

    assert durable == plain
    assert tasks[0].apply().state == "IGNORED"
