"""How often the commonest tasks go to PostgreSQL, from their start to their end."""

import contextlib

import pytest

from celery_durable import executions, send_event
from celery_durable.backends.executions.claims import claim_execution
from celery_durable.backends.executions.histories import read_ahead
from celery_durable.core.engine import replay
from tests.support.driver import HOUR, parked, running, send, step
from tests.support.races import Race
from tests.support.rig import RiggedHarness
from tests.support.statements import round_trips

on_postgresql = pytest.mark.parametrize("store", ["postgresql"], indirect=True)


@pytest.fixture
def rig(new_database, monkeypatch):
    monkeypatch.setattr(replay, "FRESH_SECONDS", 60)  # A slow machine would confirm its claims.
    with contextlib.closing(RiggedHarness(new_database("postgresql"))) as rig:
        yield rig


def trips_of(rig, task, *events):
    for n in range(3):  # The first two learn the filter's shape, and prepare the statements.
        with round_trips() as trips:
            result = task.apply_async((n,), ignore_result=True)
            for event in (*events, None):
                while rig.queue:
                    rig.deliver(rig.queue.popleft())
                if event:
                    send_event(event, {"n": n})
        assert executions.get(result).status == "completed"
    return len(trips)


def test_a_step_a_wait_and_a_step(rig):
    @rig.task
    def order(ctx, n):
        ctx.step("before", int)
        ctx.wait_for_event("paid", "paid", filter={"n": n}, timeout="1h")
        ctx.step("after", int)

    assert trips_of(rig, order, "paid") == 10


def test_an_event_that_comes_during_a_pass_does_not_slow_its_park(rig):
    @rig.task
    def order(ctx, n):
        early, paid = ctx.subscribe("early", "early"), ctx.subscribe("paid", "paid")
        ctx.step("ask", send_event, "early")
        early.wait()
        paid.wait("1h")

    with round_trips() as trips:
        trips_of(rig, order, "paid")
    parks = [trip.statements for trip in trips if "parked_on=" in "".join(trip.statements)]
    assert [len(statements) for statements in parks] == [1, 1, 1]


@on_postgresql
def test_a_history_that_comes_with_its_claim_is_read_after_it(store):
    for _ in range(2):  # A statement is pipelined from its second use on.
        run = parked(store)
        send(store)
        held = claim_execution(store, run, 1, read_ahead=read_ahead)
    with round_trips() as trips:
        assert store.history(held)["reply"].status == "completed"
    assert not trips

    run = parked(store, timeout=HOUR)
    store.skew += 2 * HOUR
    race = Race(store, lambda sql: sql.startswith("UPDATE"))
    held, _ = race.run(
        lambda: claim_execution(store, run, 1, read_ahead=read_ahead), lambda: send(store)
    )
    assert store.history(held)["reply"].status == "completed"


@on_postgresql
def test_a_history_is_read_again_after_a_death_and_for_a_second_pass(store):
    first = running(store)
    store.record(first, step("one"))
    store.skew += HOUR
    held = claim_execution(store, first.id, 1, read_ahead=read_ahead)
    with round_trips() as trips:
        assert len(store.history(held)) == 1
    assert "pg_advisory_xact_lock" in trips[0].statements[0]

    run = parked(store)
    send(store)
    held = claim_execution(store, run, 1, read_ahead=read_ahead)
    assert len(store.history(held)) == 1
    store.record(held, step("two"))
    assert len(store.history(held)) == 2
