"""A message that is the only copy outlasts an outage of the store, and holds up no plain task."""

import uuid

import pytest
from kombu import Exchange, Queue

from celery_durable import send_event
from tests.e2e import tasks
from tests.support import nodes
from tests.support.databases import fresh_database
from tests.support.deployment import Deployment
from tests.support.proxy import Proxy
from tests.support.waiting import until

DELIVERY_LIMIT = 1
#: Many more than the worker prefetches.
STARTS = 12


@pytest.fixture
def proxy(request):
    with fresh_database("postgresql", request.getfixturevalue) as url, Proxy(url) as proxy:
        yield proxy


@pytest.fixture
def broker(rabbitmq_server):
    broker = nodes.RabbitMQBroker(rabbitmq_server)
    yield broker
    broker.teardown()


def test_a_frozen_store_loses_nothing_to_a_quorum_queues_delivery_limit(
    proxy, broker, redis_server, request
):
    name, backend = broker.queue(), nodes.RedisBackend(redis_server)
    request.addfinalizer(backend.teardown)
    arguments = {"x-queue-type": "quorum", "x-delivery-limit": DELIVERY_LIMIT}
    queue = {"exchange": name, "exchange_type": "topic", "routing_key": "work"}
    settings = {
        "task_queues": {name: {**queue, "queue_arguments": arguments}},
        "durable_database_timeout": "3s",
        "worker_prefetch_multiplier": 2,
    }
    with Deployment(proxy.url, broker, backend, tasks=[tasks.__name__], settings=settings) as it:
        app, worker, ref = it.app, it.start_worker(concurrency=1), uuid.uuid4().hex
        parked = app.send_task(tasks.refund.name, [ref])
        until(lambda: parked.state == "WAITING", "the execution to park")
        with app.connection_for_write() as connection:
            audit = Queue(broker.queue("audit"), Exchange(name, "topic"), "#")(connection)
            audit.declare()

            proxy.freeze()
            started = [
                app.send_task(tasks.echo.name, [n], compression="gzip") for n in range(STARTS)
            ]
            sent = app.send_task(
                send_event.name, ["approval.decided", {"order_id": ref, "approved": True}]
            )

            def has_come_round(result):
                return worker.logs().count(f"[{result.id}] received") > DELIVERY_LIMIT + 2

            # If each try took the store's timeout, these rounds would take over two minutes.
            until(
                lambda: all(map(has_come_round, [*started, sent])), "more rounds than the limit", 60
            )
            assert app.send_task(tasks.plain.name, ["plain"]).get(timeout=30) == "plain"
            assert audit.queue_declare().message_count == STARTS + 2
        proxy.resume()

        assert [result.get(timeout=60) for result in started] == list(range(STARTS))
        assert (sent.get(timeout=60)["matched"], parked.get(timeout=60)) == (1, "paid")
        assert all(it.effects.names(result.id) == ["echo"] for result in started)
