import logging

import pytest

from celery_durable import RetryPolicy, executions, send_event, signals


@pytest.fixture
def rig(memory_rig):
    return memory_rig


@pytest.fixture
def connect():
    connected = []

    def connect(receiver, names=signals.__all__, **options):
        for name in names:
            getattr(signals, name).connect(receiver, weak=False, **options)
            connected.append((name, receiver, options))

    yield connect
    for name, receiver, options in connected:
        getattr(signals, name).disconnect(receiver, **options)


@pytest.fixture
def heard(connect):
    heard = []
    connect(lambda signal, sender, **fields: heard.append((signal.name, sender, fields)))
    return heard


@pytest.fixture
def order(rig):
    @rig.task
    def order(ctx):
        ctx.step("hold", rig.effect, "hold")
        ctx.wait_for_event("paid", "order.paid")
        return ctx.transaction("book", lambda connection: rig.effect("book", "done"))

    return order


def told(heard, name, *fields):
    return [tuple(each[field] for field in fields) for signal, _, each in heard if signal == name]


def fail(*args):
    raise ValueError("no")


def test_each_signal_is_sent_once_despite_replay_and_doubled_messages(rig, order, heard):
    result = rig.run(order)
    send_event.delay("order.paid", event_id="e", app=rig.app)
    while rig.queue:
        message = rig.queue.popleft()
        rig.deliver(message)
        rig.deliver(message)
    this, done = {"execution_id": result.id}, {"status": "completed", "attempts": 1}
    receipt = {"event_id": "e", "status": "delivered", "matched": 1}
    assert heard == [
        ("step_recorded", order, {**this, "key": "hold", **done}),
        ("execution_parked", order, {**this, "key": "paid", "status": "waiting"}),
        ("event_dispatched", "order.paid", {"event": "order.paid", "to": None, "receipt": receipt}),
        ("execution_resumed", order, this),
        ("step_recorded", order, {**this, "key": "book", **done}),
        ("execution_ended", order, {**this, "status": "completed"}),
    ]


def test_a_receiver_can_choose_its_task_or_event(rig, order, connect):
    heard = []
    connect(lambda key, **rest: heard.append(key), ["execution_parked"], sender=order)
    connect(lambda event, **rest: heard.append(event), ["event_dispatched"], sender="mine")
    rig.run(order)
    rig.run(rig.task(lambda ctx: ctx.sleep("nap", "1h")))
    send_event("mine", app=rig.app)
    send_event("other", app=rig.app)
    assert heard == ["paid", "mine"]


def test_a_receiver_sees_what_it_is_told_of_in_the_store(rig, order, connect):
    seen = []

    def look(execution_id, status, **rest):
        seen.append((status, rig.get(execution_id).status))

    connect(look, ["execution_parked", "execution_ended"])
    rig.run(order)
    send_event("order.paid", app=rig.app)
    rig.drain()
    assert seen == [("waiting", "waiting"), ("completed", "completed")]


def test_attempts_backoffs_and_failure_are_told(rig, heard):
    twice = RetryPolicy(attempts=2, backoff="1m")
    rig.run(rig.task(lambda ctx: ctx.options(retry=twice).step("charge", fail)))
    rig.advance("1h")
    assert told(heard, "step_recorded", "status", "attempts") == [("retrying", 1), ("failed", 2)]
    assert told(heard, "execution_parked", "status", "key") == [("retrying", None)]
    assert told(heard, "execution_ended", "status") == [("failed",)]


def test_cancelling_a_parked_execution_ends_it_without_resuming(rig, order, heard):
    executions.cancel(rig.run(order), app=rig.app)
    rig.drain()
    assert told(heard, "execution_ended", "status") == [("cancelled",)]
    assert told(heard, "execution_resumed") == []


@pytest.mark.parametrize("propagates", [False, True])
def test_an_eager_failure_is_told(rig, heard, propagates):
    rig.app.conf.update(task_always_eager=True, task_eager_propagates=propagates)
    with pytest.raises(ValueError, match="no"):
        rig.task(lambda ctx: fail()).delay().get()
    assert told(heard, "execution_ended", "status") == [("failed",)]


def test_a_childs_end_is_not_told_as_an_event(rig, heard):
    child = rig.task(lambda ctx: 1)
    assert rig.run(rig.task(lambda ctx: ctx.call("kid", child.s()))).get() == 1
    assert told(heard, "event_dispatched", "event") == []


def test_a_failing_receiver_is_logged_and_harms_nothing(rig, order, connect, caplog):
    failed = set()

    def broken(signal, **fields):
        failed.add(signal.name)
        raise RuntimeError("broken receiver")

    connect(broken)
    result = rig.run(order)
    assert send_event("order.paid", app=rig.app)["status"] == "delivered"
    rig.drain()
    assert result.get() == "done"
    assert rig.ran == {"hold": 1, "book": 1}
    assert failed == set(signals.__all__)
    assert "broken receiver" in caplog.text


def test_log_records_carry_the_execution_and_key(rig, caplog):
    caplog.set_level(logging.INFO, "celery_durable")

    @rig.task
    def talker(ctx):
        def undo(result):
            ctx.logger.info("undoing")
            fail()

        ctx.logger.info("outside")
        ctx.options(undo=undo).step("hold", ctx.logger.info, "inside")
        ctx.parallel({"side": lambda: ctx.logger.info("threaded")})
        ctx.sleep("nap", "1m")
        fail()

    result = rig.run(talker)
    rig.advance("1m")
    send_event.delay("neglected", app=rig.app)
    rig.take()
    rig.advance("1m")
    records = [record for record in caplog.records if record.name.startswith("celery_durable")]
    assert [(each.getMessage().split()[0], each.execution_id, each.key) for each in records] == [
        ("outside", result.id, None),
        ("inside", result.id, "hold"),
        ("threaded", result.id, "side"),
        ("Task", result.id, "nap"),
        ("undoing", result.id, "hold#undo"),
        ("Undoing", result.id, "hold"),
        ("No", None, None),
    ]
