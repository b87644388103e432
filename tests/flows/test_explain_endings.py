"""What `explain` advises after an end, and that following the advice works."""

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.retention import prune_in_batches
from celery_durable.insight.overview import children
from tests.support.booking import Booking
from tests.support.events import recent_events


def findings(rig, execution_id):
    found = executions.explain(execution_id, app=rig.app).findings
    return {each.kind: each for each in found}


def test_a_mismatch_can_be_retried_or_cancelled(memory_rig):
    rig = memory_rig
    booking = Booking(rig)
    booking.stop("trip")
    found = findings(rig, "trip")
    assert list(found) == ["mismatch", "ended"]
    assert found["mismatch"].key == "pause"
    assert "durable retry" in found["mismatch"].advice
    assert "durable cancel" in found["mismatch"].advice
    booking.is_broken = False
    assert executions.cancel("trip", app=rig.app)
    rig.drain()
    # The event that woke it came to no pass that could act on it.
    assert (list(findings(rig, "trip")), rig.ran["undo"]) == (["never_read", "ended"], 2)


def test_held_undos_ask_for_another_cancel(memory_rig):
    rig = memory_rig
    booking = Booking(rig)
    booking.hold("trip")
    found = findings(rig, "trip")
    assert list(found) == ["undos_held", "ended"]
    assert "'flight', 'hotel'" in found["undos_held"].message
    assert "was recorded as kind" in found["undos_held"].message
    assert "durable cancel" in found["undos_held"].advice
    booking.is_broken = False
    assert executions.cancel("trip", app=rig.app)
    rig.drain()
    assert (list(findings(rig, "trip")), rig.ran["undo"]) == (["ended"], 2)


def test_a_parent_names_the_child_that_stopped_it(rig):
    booking = Booking(rig)

    @rig.task
    def parent(ctx):
        ctx.call("book", booking.task.s().set(task_id="trip"))

    result = rig.run(parent)
    booking.deploy("trip")
    found = findings(rig, result.id)
    assert list(found) == ["mismatch", "child", "ended"]
    assert found["child"].key == "book"
    assert "'trip'" in found["child"].message
    assert "ReplayMismatchError" in found["child"].message
    assert "resumes that child" in found["child"].advice
    assert result.id in findings(rig, "trip")["parent"].message
    booking.is_broken = False
    executions.retry(result, app=rig.app)
    rig.drain()
    assert (rig.get(result).status, findings(rig, result.id)) == ("completed", {})


def test_only_the_children_that_a_retry_resumes_are_named(memory_rig):
    rig = memory_rig
    child = rig.task(lambda ctx: 1 / 0)

    @rig.task
    def parent(ctx):
        with pytest.raises(ZeroDivisionError):
            ctx.call("handled", child.s())
        ctx.call("fatal", child.s())

    found = executions.explain(rig.run(parent), app=rig.app).findings
    assert [(each.kind, each.key) for each in found] == [("child", "fatal"), ("ended", None)]


def test_a_reused_id_shows_nothing_of_its_namesake(rig):
    child = rig.task(lambda ctx: ctx.sleep("nap", "30d"))

    @rig.task
    def task(ctx, first):
        if first:
            ctx.start("child", child.s().set(task_id="orphan"))
            ctx.wait_for_event("note", "note")
        else:
            ctx.subscribe("back", "news", lookback="1d")
            ctx.listen("note", "note")
        ctx.wait_for_event("go", "go")

    task.apply_async((True,), task_id="same")
    rig.drain()
    for name, to in [("note", "same"), ("spare", "same"), ("news", None), ("go", None)]:
        send_event(name, to=to, event_id=name, app=rig.app)
        rig.drain()
    rig.advance("1h")
    assert sum(each.executions for each in prune_in_batches(rig.store, 60, None)) == 1
    assert len(recent_events(rig.store, to="same")) == 2
    task.apply_async((False,), task_id="same")
    rig.drain()

    found = executions.explain("same", app=rig.app).findings
    assert [(each.kind, each.event_id) for each in found if each.event_id] == [("too_early", "go")]
    assert children(rig.store, "same") == recent_events(rig.store, to="same") == []
    executions.cancel("same", app=rig.app)
    go, news, spare, note = recent_events(rig.store)
    assert (go.pruned, note.pruned, news.pruned) == ([("same", "go")], [("same", "note")], [])
    assert (go.never_read, note.never_read, news.never_read) == ([], [], [("same", "back")])
    assert (spare.to_pruned, go.to_pruned) == (True, False)
