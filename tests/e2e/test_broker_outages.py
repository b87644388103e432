"""A broker that dies, hangs or forgets only delays things."""

import pytest

from celery_durable import executions, send_event
from celery_durable.runtime.runtime import runtime_of
from tests.e2e import tasks
from tests.support import nodes, servers
from tests.support.statuses import until_status
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("celery_setup")

DOWN = "The broker is unavailable"


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module", params=["redis", "rabbitmq"])
def celery_broker(request):
    server_class, node = {
        "redis": (servers.Redis, nodes.RedisBroker),
        "rabbitmq": (servers.RabbitMQ, nodes.RabbitMQBroker),
    }[request.param]
    with server_class() as server:
        yield node(server)


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_redeliver_after": "1s"}


@pytest.fixture
def parked(ref):
    result = tasks.refund.delay(ref)
    until_status(result.id, "waiting")
    return result


def approve(order_id):
    return send_event.delay("approval.decided", {"order_id": order_id, "approved": True})


def test_sends_and_starts_return_while_the_broker_hangs(celery_broker, parked, effects, ref):
    celery_broker.freeze()
    try:
        receipt, started = approve(ref), tasks.echo.delay("late")
        assert executions.get(started.id).status == "pending"
    finally:
        celery_broker.thaw()

    assert (parked.get(timeout=60), started.get(timeout=60)) == ("paid", "late")
    assert receipt.get(timeout=30)["matched"] == 1
    assert effects.names(parked.id) == ["pass", "post-card", "pass", "pay"]


def test_all_goes_on_after_the_broker_was_down_and_lost_its_messages(
    celery_broker, celery_worker, parked, effects, ref, caplog
):
    until(lambda: runtime_of().broker.use(bool), "any earlier outage to be over")
    before = len(celery_worker.logs())
    caplog.clear()
    celery_broker.kill()
    try:
        receipt = approve(ref)
        started = [tasks.echo.delay(number) for number in range(3)]
        # The sweeper matches the event without any broker.
        assert receipt.get(timeout=30)["matched"] == 1
        until(lambda: DOWN in celery_worker.logs()[before:], "the worker to log the outage")
    finally:
        celery_broker.start()
    celery_broker.flush()

    assert parked.get(timeout=60) == "paid"
    assert [result.get(timeout=60) for result in started] == [0, 1, 2]
    assert effects.names(parked.id) == ["pass", "post-card", "pass", "pay"]
    assert caplog.text.count(DOWN) == 1
    assert celery_worker.logs()[before:].count(f"MainProcess] {DOWN}") == 1
