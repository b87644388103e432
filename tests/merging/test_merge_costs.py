import pytest

from celery_durable import Batch, Debounce, Unique, send_event
from tests.support.costs import Meter
from tests.support.merging import cart, echo, waiter
from tests.support.statements import statements


def test_a_task_without_merge_touches_none_of_its_tables(rig):
    task = waiter(rig, None)
    rig.drain()
    with statements() as seen:
        send_event("go", to=task.delay(1).id, app=rig.app)
        rig.deliver(*rig.take())
    assert any("ended_at" in sql for sql in seen)
    assert not [sql for sql in seen if "durable_merge" in sql or "durable_batch" in sql]


def test_joining_is_one_read_and_no_message(rig):
    task = waiter(rig, Unique())
    rig.run(task, 1)
    with statements() as seen:
        task.delay(1)
    assert ([sql.split()[0] for sql in seen], rig.take()) == (["SELECT"], [])


@pytest.mark.parametrize("merge", [Batch(1000, "1h"), Debounce("1h"), Batch(2, "1h")], ids=repr)
def test_the_two_hundredth_start_costs_what_the_twentieth_did(rig, merge):
    task, meter = echo(rig, merge), Meter(rig.store)

    def starts(count=10):
        for _ in range(count):
            task.delay("x" * 1000)

    starts()
    early = meter.cost(starts)
    starts(170)
    late = meter.cost(starts)
    assert (late.statements, late.rows) == (early.statements, early.rows)
    assert late.reads <= 2 * early.reads


def test_sending_to_a_signature_costs_the_same_behind_a_long_inbox(rig):
    task, meter = cart(rig), Meter(rig.store)

    def sends(count=10):
        for _ in range(count):
            send_event("add", to=task.s(1), app=rig.app)

    sends()
    early = meter.cost(sends)
    sends(100)
    late = meter.cost(sends)
    assert (late.statements, late.rows) == (early.statements, early.rows)
    assert late.reads <= 2 * early.reads
