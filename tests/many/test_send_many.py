"""`send_many` does for each item what `send_event.delay()` does, in one transaction."""

import asyncio
from contextlib import closing, nullcontext

import pydantic
import pytest
from celery import signals

from celery_durable import (
    EventValidationError,
    SerializationError,
    Unique,
    UsageError,
    aio,
    define_event,
    durable_task,
    executions,
    send_event,
    send_many,
    start_many,
    using,
)
from celery_durable.backends.waits import dispatch
from celery_durable.runtime.client.triggers import save_triggers
from tests.support.rig import app_on
from tests.support.statements import drop, intercepted, round_trips


class Payment(pydantic.BaseModel):
    cents: int


PAID = define_event("many.paid", Payment)


def collect(ctx, count):
    return [ctx.wait_for_event(f"note-{n}", "note").payload for n in range(count)]


@pytest.mark.parametrize("how", ["alone", "caller's", "reply lost"])
def test_they_arrive_in_order_and_once(rig, engine, how):
    reader, cart = rig.run(rig.task(collect), 37), rig.task(collect, merge=Unique(per="count"))
    started = rig.task(lambda ctx, n: rig.effect(n), on="order")
    save_triggers(rig.app, rig.store)
    send_event("note", "😀", to=reader.id, event_id="old")
    notes = [{"event": "note", "payload": n, "to": reader.id, "event_id": n} for n in range(36)]
    items = [
        {"event": "note", "payload": "again", "to": reader.id, "event_id": "old"},
        {"event": "note", "payload": "a", "to": cart.s(2), "event_id": "a"},
        *notes[:3],
        notes[1],
        {"event": "note", "payload": "a", "to": cart.s(2), "event_id": "a"},
        {"event": "note", "payload": "c", "to": cart.s(1)},
        {"event": "note", "payload": "b", "to": cart.s(2)},
        *notes[3:],
        *({"event": "order", "payload": n} for n in range(3)),
    ]
    rig.drain()
    wrote, lost = [], []

    def lose_reply(trip):
        wrote.extend(each for each in trip.statements if "INSERT INTO durable_events" in each)
        if how == "reply lost" and wrote and "COMMIT" in trip.statements and not lost:
            trip.send()
            lost.append(trip)
            drop(trip.connection)

    with (
        engine.begin() as connection,
        using(connection) if how == "caller's" else nullcontext(),
        intercepted(lose_reply),
    ):
        results = send_many(iter(items))
    assert [each.headers["task"] for each in rig.queue].count(send_event.name) == 1
    rig.drain()

    assert bool(lost) == (how == "reply lost")
    receipts = [each.get() for each in results]
    assert [n for n, each in enumerate(receipts) if each["status"] == "duplicate"] == [0, 5, 6]
    assert reader.get() == ["😀", *range(36)]
    carts = [rig.get(receipts[n]["execution_id"]).result for n in (1, 6, 7, 8)]
    assert carts == [["a", "b"], ["a", "b"], ["c"], ["a", "b"]]
    assert sorted(rig.ran.elements()) == [0, 1, 2]
    assert len(executions.list(task=started.name)) == 3


def test_a_rollback_undoes_them_and_a_commit_keeps_them_behind_earlier_ones(rig, engine):
    reader = rig.run(rig.task(collect), 3)
    for end in ("rollback", "commit"):
        with engine.connect() as connection, using(connection):
            send_event("note", end, to=reader.id)
            send_many({"event": "note", "payload": [end, n], "to": reader.id} for n in range(2))
            assert not rig.queue
            getattr(connection, end)()
    rig.drain()

    assert reader.get() == ["commit", ["commit", 0], ["commit", 1]]


def test_a_bad_item_is_named_and_nothing_is_sent(memory_rig):
    rig = memory_rig
    reader = rig.run(rig.task(collect), 1)
    bad = [
        ("note", UsageError, "must be a dict"),
        ({"payload": 1}, UsageError, 'no "event"'),
        ({"event": "note", "paylod": 1}, UsageError, "Did you mean 'payload'"),
        ({"event": PAID, "payload": {"cents": "all"}}, EventValidationError, "cents"),
        ({"event": "note", "payload": object()}, SerializationError, "object"),
        ({"event": "note", "to": rig.task(collect).s(1)}, UsageError, "not Unique"),
    ]
    for item, kind, words in bad:
        with pytest.raises(kind, match=rf"^events\[1\]: .*{words}"):
            send_many([{"event": "note"}, item])
    with pytest.raises(UsageError, match="must be a list"):
        send_many({"event": "note"})

    assert send_many([]) == list(rig.queue) == []
    rig.advance("10m")
    assert rig.get(reader).status == "waiting"


def test_a_receivers_headers_reach_what_each_triggers(memory_rig):
    rig = memory_rig

    @rig.task(bind=True, on="order")
    def task(self, ctx, n):
        rig.effect((n, self.request.headers["turn"]))

    save_triggers(rig.app, rig.store)
    turns = iter("ab")

    def before(headers, **_):
        headers["turn"] = next(turns)

    signals.before_task_publish.connect(before)
    try:
        send_many([{"event": "order", "payload": 1}, {"event": "order", "payload": 2}])
    finally:
        signals.before_task_publish.disconnect(before)
    rig.drain()

    assert rig.ran == {(1, "a"): 1, (2, "b"): 1}


def test_one_message_finishes_every_fan_out(memory_rig, monkeypatch):
    rig = memory_rig
    monkeypatch.setattr(dispatch, "BATCH_EXECUTIONS", 2)
    readers = start_many([rig.task(collect).s(1)] * 7)
    rig.drain()

    wide, _ = asyncio.run(aio.send_many([{"event": "note", "payload": 1}, {"event": "other"}]))
    rig.deliver(rig.queue.popleft())

    assert len(rig.queue) == len(readers) == wide.result["matched"]
    assert asyncio.run(aio.result(wide.id)) == wide.result


def test_the_sweeper_makes_up_at_once_for_a_message_that_was_not_sent(memory_rig):
    rig = memory_rig
    reader = rig.run(rig.task(collect), 2)
    rig.runtime.broker.send = lambda message: False
    send_many({"event": "note", "payload": n, "to": reader.id} for n in range(2))
    del rig.runtime.broker.send
    rig.drain()

    assert reader.get() == [0, 1]


def test_in_eager_mode_they_are_matched_at_once():
    with closing(app_on("memory://", task_always_eager=True)) as app:
        reader = durable_task(app=app, shared=False)(collect).delay(2)

        results = send_many(
            ({"event": "note", "payload": n, "to": reader.id} for n in range(2)), app=app
        )

        assert reader.result == [0, 1]
        assert results[0].result["status"] == "delivered"


def test_verify_sends_none(memory_rig):
    @memory_rig.task
    def task(ctx):
        send_many([{"event": "note"}])
        ctx.sleep("nap", 60)

    result = memory_rig.run(task)

    assert executions.verify(result.id) == list(memory_rig.queue) == []


@pytest.mark.parametrize(
    ("database_url", "most"), [("postgresql", 3), ("mysql", 7)], indirect=["database_url"]
)
def test_a_long_list_takes_few_round_trips_and_one_message(rig, most):
    rig.app.tasks[send_event.name].ignore_result = True
    for _ in range(3):
        rig.take()
        with round_trips() as trips:
            send_many([{"event": "note"}] * 128)

    assert len(trips) <= most
    assert len(rig.queue) == 1


def test_each_receipt_can_be_looked_up_by_its_id(memory_rig):
    same = {"event": "note", "event_id": "same"}
    results = [*send_many([same, same, {"event": "note", "to": "nobody"}]), *send_many([same])]
    memory_rig.drain()

    found = [memory_rig.app.AsyncResult(each.id).result for each in results]
    assert found == [each.result for each in results]
    assert [each["status"] for each in found] == [
        "unmatched",
        "duplicate",
        "unknown_execution",
        "duplicate",
    ]
