"""Among many orders, each is told of its own event and of no other's."""

import pytest

from celery_durable import executions, send_event


def wait(rig, id, spec, **options):
    task = rig.task(lambda ctx: ctx.wait_for_event("paid", "order.paid", filter=spec, **options).id)
    task.apply_async(task_id=id)
    rig.drain()


def send(rig, event_id, payload, name="order.paid", **options):
    send_event.delay(name, payload, event_id=str(event_id), app=rig.app, **options)


def misses(rig, id):
    rig.drain()
    found = executions.explain(id, app=rig.app).findings
    return [(each.kind, each.event_id) for each in found if each.event_id]


MISTAKES = {
    "spelling": lambda n: {"orderId": n},
    "spelling and text": lambda n: {"OrderID": str(n)},
    "nesting": lambda n: {"id": "evt", "data": {"order": {"id": n}}},
    "another's id is ours": lambda n: {"orderId": n, "customer": {"id": 1020}},
    "a typo": lambda n: {"oder_id": n},
    "a word short": lambda n: {"order": n},
    "a list": lambda n: [{"order_id": n}],
    "another name": lambda n: {"reference": n, "amount": 1020},
    "a prefix": lambda n: {"order_id": f"ORD-{n}"},
    "encoded twice": lambda n: f'{{"order_id": {n}}}',
    "bare": lambda n: n,
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_only_its_own_event_is_a_near_miss(memory_rig, mistake):
    for n in (1020, 1019):
        wait(memory_rig, f"order-{n}", {"order_id": n})
    for n in range(1020, 1028):
        send(memory_rig, n, MISTAKES[mistake](n))
    assert misses(memory_rig, "order-1020") == [("field_mismatch", "1020")]
    assert misses(memory_rig, "order-1019") == []


@pytest.mark.parametrize(
    ("spec", "payload"),
    [
        (lambda n: {"order_id": n, "status": "paid"}, lambda n: {"order_id": n, "status": "PAID"}),
        (lambda n: {"shop_id": 1, "order_id": n}, lambda n: {"shopId": 1, "orderId": n}),
        (lambda n: {"order_id": n, "region": "eu"}, lambda n: {"order_id": n, "region": "us"}),
        (lambda n: {"user": f"{'abcd'[n]}@x.org"}, lambda n: {"User": f"{'ABCD'[n]}@x.org"}),
    ],
)
def test_a_field_that_all_orders_share_makes_no_event_its_own(memory_rig, spec, payload):
    wait(memory_rig, "ours", spec(1))
    for n in range(3):
        send(memory_rig, n, payload(n))
    send(memory_rig, 3, spec(3))
    assert misses(memory_rig, "ours") == [("field_mismatch", "1")]


@pytest.mark.parametrize(
    ("spec", "payload"),
    [
        ({"order_id": 1020}, {"order_id": 1021}),
        ({"order_id": 1020}, {"order_id": "1021"}),
        ({"order_id": 1020}, {"oder_id": 1021}),
        ({"order_id": 1020}, {"order": 1021}),
        ({"room": "lobby"}, {"room": "attic"}),
        ({"shop_id": 1, "parcel": 1020}, {"shop_id": 1, "parcel": 1021}),
        ({"shop_id": 1, "user": "ada"}, {"shop_id": 1, "user": "bob"}),
    ],
)
def test_even_a_lone_event_of_another_order_is_no_near_miss(memory_rig, spec, payload):
    wait(memory_rig, "ours", spec)
    send(memory_rig, "theirs", payload)
    assert misses(memory_rig, "ours") == []


@pytest.mark.parametrize("payload", [{"order_id": None}, {"order_id": ""}, {"total": 5}])
def test_a_lone_event_that_names_no_order_is_mentioned(memory_rig, payload):
    wait(memory_rig, "ours", {"order_id": 1020})
    send(memory_rig, "nameless", payload)
    assert misses(memory_rig, "ours") == [("field_mismatch", "nameless")]


def test_a_wrong_addressee_counts_only_for_the_execution_that_it_resembles(memory_rig):
    for n in (1020, 1019):
        wait(memory_rig, f"order-{n}", None)
    for n in range(1020, 1090):
        send(memory_rig, n, None, to=f"Order_{n}")
    assert misses(memory_rig, "order-1020") == [("other_addressee", "1020")]
    assert misses(memory_rig, "order-1019") == []


def test_a_misspelt_name_counts_only_with_its_own_value(memory_rig):
    wait(memory_rig, "ours", {"order_id": 1020})
    for n in range(1020, 1024):
        send(memory_rig, n, {"orderId": n}, "order_paid")
    assert misses(memory_rig, "ours") == [("similar_name", "1020")]


def flood(rig, numbers):
    for n in numbers:
        send(rig, n, {"orderId": n})
    rig.take()
    send_event("flush", app=rig.app)


def test_its_own_are_found_behind_many_others_on_every_database(rig):
    send(rig, "early", {"order_id": 1020})
    flood(rig, range(2000, 2060))
    wait(rig, "ours", {"order_id": 1020})
    flood(rig, range(3000, 3060))
    send(rig, "astray", {"order_id": "1020"}, to="nobody")
    flood(rig, [1020, *range(4000, 4060)])
    assert set(misses(rig, "ours")) == {
        ("too_early", "early"),
        ("other_addressee", "astray"),
        ("field_mismatch", "1020"),
    }


def test_its_own_is_found_behind_a_thousand_others(memory_rig):
    wait(memory_rig, "ours", {"order_id": 7})
    flood(memory_rig, range(100, 160))
    send(memory_rig, "misnamed", {"order_id": 7}, "order.payd")
    flood(memory_rig, [7, *range(2000, 3001)])
    assert set(misses(memory_rig, "ours")) == {
        ("field_mismatch", "7"),
        ("similar_name", "misnamed"),
    }


def test_a_misspelt_event_from_before_the_wait_may_be_an_earlier_waits(memory_rig):
    send(memory_rig, "first-instalment", {"orderId": 7})
    memory_rig.drain()
    memory_rig.skip("1h")
    wait(memory_rig, "ours", {"order_id": 7})
    assert "may have been for an earlier one" in str(executions.explain("ours", app=memory_rig.app))
