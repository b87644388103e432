import contextlib

import pydantic
import pytest
import sqlalchemy as sa

from celery_durable import (
    ExecutionNotFoundError,
    RetryPolicy,
    WaitTimeoutError,
    define_event,
    executions,
    send_event,
)
from celery_durable.backends.db import database
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.reads.events import WINDOW
from celery_durable.core import events
from tests.support.rig import RiggedHarness

ORDER = {"order_id": 42}


class Desk:
    """A rig, with short words for what every test here does."""

    def __init__(self, rig):
        self.rig = rig

    def start(self, body, **options):
        result = self.rig.task(body).apply_async(**options)
        self.rig.drain()
        return result

    def wait(self, event="order.paid", **options):
        options = {"filter": ORDER, "timeout": "1h", **options}
        return self.start(lambda ctx: ctx.wait_for_event("paid", event, **options).id)

    def send(self, name="order.paid", payload=ORDER, **options):
        return send_event(name, payload, app=self.rig.app, **options)["event_id"]

    def explain(self, result):
        return executions.explain(result, app=self.rig.app)

    def kinds(self, result):
        return [finding.kind for finding in self.explain(result).findings]

    def only(self, result, kind):
        explanation = self.explain(result)
        found = [finding for finding in explanation.findings if finding.kind == kind]
        assert len(found) == 1, str(explanation)
        assert found[0].message in str(explanation)
        assert found[0].advice in str(explanation)
        return found[0]


@pytest.fixture
def desk(memory_rig):
    return Desk(memory_rig)


@pytest.fixture
def definitions(monkeypatch):
    monkeypatch.setattr(events, "_definitions", known := {})
    return known


def fail(*args):
    raise ValueError("card declined")


def test_each_near_miss_is_named_on_every_database(rig):
    desk = Desk(rig)
    early = desk.send()
    rig.skip("5m")
    result = desk.wait()
    expected = {
        "too_early": early,
        "field_mismatch": desk.send(payload={"orderId": 42}),
        "similar_name": desk.send("order_payd"),
        "other_addressee": desk.send(to="typo"),
        "unread": desk.send("shipped", to=result.id),
    }
    explanation = desk.explain(result)
    assert (explanation.execution_id, explanation.status) == (result.id, "waiting")
    assert "at 'paid' for the event 'order.paid' matching {'order_id': 42}" in explanation.summary
    assert {each.kind: each.event_id for each in explanation.findings} == {
        **expected,
        "waiting": None,
    }
    assert "expected 'order_id' = 42; the event has 'orderId' = 42" in str(explanation)
    assert "before the wait 'paid' subscribed" in str(explanation)

    rig.advance("2h")
    expected["too_late"] = desk.send()
    explanation = desk.explain(result)
    assert "WaitTimeoutError" in explanation.summary
    assert {each.kind: each.event_id for each in explanation.findings} == {
        **expected,
        "timed_out": None,
        "ended": None,
    }


def test_groups_streams_and_children_are_explained_on_every_database(rig):
    desk = Desk(rig)
    child = rig.task(lambda ctx: ctx.sleep("nap", "1d"))

    def body(ctx):
        members = [ctx.listen("bids", "bid"), ctx.start("kid", child.s().set(task_id="c"))]
        with contextlib.suppress(WaitTimeoutError):
            ctx.wait_all("both", members, timeout="1h")
        ctx.sleep("rest", "1d")

    result = desk.start(body)
    assert "all of its members, and still lacks 2: 'bids', 'kid'" in desk.explain(result).summary
    assert "'c', started at 'kid', has the status sleeping" in desk.only(result, "child").message
    rig.advance("2h")
    rig.skip("1s")
    bid = desk.send("bid")
    assert desk.only(result, "timed_out").key == "both"
    assert desk.only(result, "unread").event_id == bid


def test_other_executions_events_are_no_near_misses(desk):
    desk.send(payload={"order_id": 7})
    result, other = desk.wait(), desk.wait(filter={"order_id": 43})
    desk.send(payload={"order_id": 43})
    desk.send(payload={"order_id": 44}, to=other.id)
    desk.send("invoice.sent")
    desk.send("order.payd", {"order_id": 45})
    assert desk.kinds(result) == ["waiting"]


@pytest.mark.parametrize(
    ("spec", "payload", "words"),
    [
        (ORDER, {"order_id": "#42"}, "expected 'order_id' = 42; the event has 'order_id' = '#42'"),
        (ORDER, {"data": {"order_id": 42}}, "the event has 'data.order_id' = 42"),
        ({"order.id": 42}, {"order_id": 42}, "the event has 'order_id' = 42"),
        (ORDER, {"total": 1}, "no such field, only ['total']"),
        (ORDER, '{"order_id": 42}', "no fields: its payload is '{"),
        (
            {"n": {"$gt": 5}, "m": 1},
            {"n": "9", "m": 1},
            "a number above 5; the event has 'n' = '9'",
        ),
    ],
)
def test_the_field_that_differed_is_named(desk, spec, payload, words):
    result = desk.wait(filter=spec)
    desk.send(payload=payload)
    assert words in desk.only(result, "field_mismatch").message


def test_two_differences_count_only_in_an_event_addressed_to_it(desk):
    result = desk.wait(filter={"a": 1, "b": 1})
    desk.send(payload={"a": 2, "b": 2})
    ours = desk.send(payload={"a": 2, "b": 2}, to=result.id)
    assert desk.kinds(result) == ["field_mismatch", "waiting"]
    found = desk.only(result, "field_mismatch")
    assert found.event_id == ours
    assert "2 fields, and lies unread" in found.message


def test_a_broadcast_to_an_addressed_only_wait_is_named(desk):
    result = desk.wait(addressed_only=True)
    desk.send()
    assert f"to={result.id!r}" in desk.only(result, "not_addressed").advice


def test_an_event_beyond_the_lookback_is_too_early(desk):
    desk.send()
    desk.rig.skip("1h")
    assert "beyond its lookback" in desk.only(desk.wait(lookback="1m"), "too_early").message


def test_a_payload_too_large_to_compare_is_not_passed_over(desk):
    result = desk.wait()
    desk.send(payload={"text": "x" * 40_000})
    assert "40,0" in desk.only(result, "not_compared").message


@pytest.mark.parametrize("by", ["dispatcher", "waiter"])
def test_an_event_that_failed_its_schema_is_named(desk, definitions, by):
    model = pydantic.create_model("Paid", order_id=(int, ...), cents=(int, ...))
    result = desk.wait(define_event("order.paid", model))
    known = dict(definitions)
    definitions.clear()
    send_event.delay("order.paid", ORDER, event_id="bad", app=desk.rig.app)
    if by == "dispatcher":
        definitions.update(known)
    desk.rig.drain()
    found = desk.only(result, "invalid")
    assert (found.key, found.event_id) == ("paid", "bad")
    assert "cents" in found.message


def test_an_addressed_event_that_another_wait_took_is_named(desk):
    def body(ctx):
        ctx.subscribe("first", "order.paid")
        ctx.wait_for_event("second", "order.paid")

    result = desk.start(body)
    desk.send(to=result.id)
    assert "the wait 'first' took it" in desk.only(result, "taken").message


def test_a_timeout_that_was_caught_is_explained_after_completion(desk):
    def body(ctx):
        with contextlib.suppress(WaitTimeoutError):
            ctx.listen("bids", "bid").next(timeout="1h")

    result = desk.start(body)
    assert "at 'bids' for the next event 'bid'" in desk.explain(result).summary
    desk.rig.advance("3h")
    desk.send("bid")
    assert desk.explain(result).status == "completed"
    assert desk.kinds(result) == ["too_late", "timed_out"]
    assert " 2h after the wait 'bids' timed out" in desk.only(result, "too_late").message


def test_a_member_that_came_after_its_group_timed_out_is_too_late(desk):
    def body(ctx):
        with contextlib.suppress(WaitTimeoutError):
            ctx.wait_any("either", [ctx.subscribe(key, key) for key in "ab"], timeout="1h")
        ctx.wait_for_event("end", "end")

    result = desk.start(body)
    assert "any of 'a', 'b'" in desk.explain(result).summary
    desk.rig.advance("2h")
    late = desk.send("b")
    assert desk.only(result, "too_late").event_id == late


def test_an_event_after_a_cancel_is_too_late(desk):
    result = desk.wait()
    executions.cancel(result, "fraud", app=desk.rig.app)
    desk.rig.advance("1m")
    desk.send()
    assert "was cancelled" in desk.explain(result).summary
    assert desk.explain(result).summary.endswith("ago): 'fraud'.")
    assert "timed out" not in desk.only(result, "ended").advice
    assert "closed by the execution's end" in desk.only(result, "too_late").message


def test_a_sleep_holds_an_event_unread_but_not_one_that_was_read(desk):
    def body(ctx):
        ctx.wait_for_event("read", "first")
        later = ctx.subscribe("later", "second")
        ctx.sleep("nap", "1d")
        later.wait()

    result = desk.start(body)
    desk.send("first")
    desk.rig.drain()
    assert "is sleeping at 'nap' until" in desk.explain(result).summary
    assert "not parked on it" in desk.only(result, "waiting").advice
    desk.rig.skip("1s")
    desk.send("second")
    assert desk.only(result, "unread").key == "later"


def test_backoffs_say_what_failed_and_when_it_runs_again(desk):
    def again(ctx):
        raise ctx.retry(countdown="1h")

    patient = RetryPolicy(backoff="1h", jitter=False)
    step = desk.start(lambda ctx: ctx.options(retry=patient).step("charge", fail))
    assert "'charge' failed at attempt 1: 'ValueError: card" in desk.only(step, "backoff").message
    task = desk.start(again)
    assert "is retrying: its next attempt is due at" in desk.explain(task).summary
    assert "retry number 1" in desk.only(task, "backoff").message


def test_an_undo_is_explained_in_backoff_and_once_it_has_failed(desk):
    def body(ctx):
        ctx.options(undo=fail, retry=RetryPolicy(attempts=2, backoff="1h")).step("hold", int)
        raise KeyError("stock")

    result = desk.start(body)
    assert "It ends as failed once" in desk.explain(result).summary
    assert "undo of the step 'hold'" in desk.only(result, "backoff").message
    desk.rig.advance("2h")
    assert desk.kinds(result) == ["undo_failed", "ended"]


def test_a_hint_that_no_worker_takes_names_the_queue(desk):
    result = desk.rig.task(lambda ctx: None).apply_async(queue="payments")
    assert "ready for a worker on the queue 'payments'" in desk.explain(result).summary
    desk.rig.skip("1m")
    desk.rig.sweeper.sweep()
    assert "Start a worker on the queue 'payments'" in desk.only(result, "no_worker").advice
    desk.rig.drain()
    assert desk.kinds(result) == []


def test_a_child_that_no_worker_takes_shows_in_its_parent(desk):
    child = desk.rig.task(lambda ctx: None)
    result = desk.rig.task(lambda ctx: ctx.call("kid", child.s().set(queue="gpu"))).delay()
    desk.rig.deliver(desk.rig.queue.popleft())
    desk.rig.skip("1m")
    assert "for the end of its child" in desk.explain(result).summary
    assert "the queue 'gpu'" in desk.only(result, "no_worker").message


def test_a_timer_that_nobody_fires_is_told_from_one_not_yet_due(desk):
    result = desk.start(lambda ctx: None, countdown=3600)
    assert "is scheduled to start at" in desk.explain(result).summary
    assert desk.kinds(result) == []
    desk.rig.skip("2h")
    assert desk.kinds(result) == ["no_sweeper"]


def test_a_dispatcher_that_is_behind_is_named(desk):
    result = desk.wait()
    send_event.delay("order.paid", ORDER, event_id="slow", app=desk.rig.app)
    desk.rig.skip("1m")
    assert desk.kinds(result) == ["dispatcher_behind", "undispatched", "waiting"]


def test_a_lapsed_lease_is_told_from_a_held_one(desk):
    result, store = desk.rig.task(lambda ctx: None).delay(), desk.rig.store
    claim_execution(store, result.id, 1)
    assert "a worker holds its lease" in desk.explain(result).summary
    assert desk.kinds(result) == []
    desk.rig.skip("1m")
    assert desk.kinds(result) == ["lease_lapsed", "no_sweeper"]
    claim_execution(store, result.id, 2)
    assert desk.kinds(result) == ["worker_died"]


def test_an_unknown_id_is_refused(desk):
    with pytest.raises(ExecutionNotFoundError):
        desk.explain("nobody")


def test_hostile_text_is_escaped_and_cut(desk):
    nasty = "\x1b[2J\n\u202e"

    def body(ctx):
        with contextlib.suppress(WaitTimeoutError):
            ctx.wait_for_event(nasty, nasty, filter={nasty: nasty * 900}, timeout="1h")
        raise ValueError(nasty * 9000)

    result = desk.start(body, task_id=nasty)
    desk.send(nasty, {nasty: nasty * 800}, event_id=nasty)
    desk.send(f"{nasty}x", to=nasty)
    desk.rig.advance("2h")
    explanation = desk.explain(result)
    lines = str(explanation).split("\n")
    assert {"field_mismatch", "timed_out"} <= set(desk.kinds(result))
    assert len(lines) == len(explanation.findings) + 1
    assert all(line.isprintable() and len(line) < 800 for line in lines)


def test_the_search_does_not_grow_with_the_store(monkeypatch):
    """And it still finds the event that came just before the subscription."""
    costs = []

    def counting(tx, statement, /, **values):
        frozen = run(tx, statement, **values).freeze()
        assert isinstance(statement, sa.Select)
        costs.append(len(frozen.data))
        return frozen()

    def cost_with(noise):
        with contextlib.closing(RiggedHarness("memory://")) as rig:
            desk = Desk(rig)

            def body(ctx):
                waits = [ctx.subscribe(f"w{i}", "order.paid", filter=ORDER) for i in range(noise)]
                ctx.wait_all("all", waits)

            def flood(**options):
                for i in range(noise):
                    send_event.delay("order.paid", {"order_id": -i}, app=rig.app, **options)
                rig.take()
                desk.send("flush")

            flood()
            rig.skip("1s")
            early = desk.send()
            result = desk.start(body)
            rig.skip("1s")
            flood()
            flood(to=result.id)
            costs.clear()
            with monkeypatch.context() as patch:
                patch.setattr(database.Tx, "run", counting)
                findings = desk.explain(result).findings
            assert {each.event_id for each in findings if each.kind == "too_early"} == {early}
            return len(costs), sum(costs), len(findings)

    monkeypatch.setattr("celery_durable.backends.reads.near_events.DEPTH", WINDOW + 2)
    run = database.Tx.run
    statements, rows, findings = cost_with(WINDOW + 5)
    assert (statements, rows, findings) == cost_with(WINDOW + 30)
    assert statements <= 25
    assert rows <= 1000
