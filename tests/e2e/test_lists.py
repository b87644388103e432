"""`start_many` and `send_many`, on real workers and brokers."""

import pytest
from celery.result import ResultSet

from celery_durable import executions, send_many, start_many
from tests.e2e import tasks
from tests.support.statuses import until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")
#: More than one message stands for, where results are kept.
MANY = 120


def test_each_listed_event_wakes_its_own_waiter_once(effects, ref):
    orders = [f"{ref}-{n}" for n in range(MANY)]
    results = start_many(tasks.refund.s(order) for order in orders)
    for result in results:
        until_status(result.id, "waiting")
    decisions = [
        {
            "event": "approval.decided",
            "payload": {"order_id": order, "approved": n % 3 == 0},
            "event_id": order,
        }
        for n, order in enumerate(orders)
    ]

    receipts = send_many([*decisions, decisions[0]])

    statuses = [each.get(timeout=30)["status"] for each in receipts]
    assert statuses == ["delivered"] * MANY + ["duplicate"]
    assert [each.get(timeout=30) for each in results] == ["paid", "declined", "declined"] * 40
    assert [len(effects.entries(each.id, "pay")) for each in results] == [1, 0, 0] * 40


def test_results_that_have_ended_can_still_be_joined_as_a_set(celery_setup, ref):
    backend = celery_setup.app.backend
    ended = start_many(tasks.echo.s(n) for n in range(3))
    until(lambda: all(backend.get_state(each.id) == "SUCCESS" for each in ended), "their ends")
    mixed = ResultSet([tasks.refund.delay(ref, timeout="2s")])
    mixed.add(ended.pop())

    assert mixed.get(timeout=30) == ["expired", 2]
    assert ResultSet(ended).get(timeout=10) == [0, 1]


def test_a_list_that_is_sent_while_no_worker_runs_arrives_in_order(celery_worker, effects, ref):
    effects.open_gate(ref, "busy")
    result = tasks.read_inbox.apply_async([MANY], task_id=ref)
    until_status(ref, "waiting")
    celery_worker.kill()

    send_many({"event": "note", "payload": n, "to": ref} for n in range(MANY))
    assert executions.get(ref).status == "waiting"
    celery_worker.start()

    assert result.get(timeout=60) == list(range(MANY))
