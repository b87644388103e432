"""Behind a deep queue, the sweeper repeats the hints that are lost, and not those that wait."""

from types import SimpleNamespace

import pytest
from kombu import Exchange, Queue, binding

from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.transport import pacer, routing
from celery_durable.runtime.worker.sweeper import Sweeper
from tests.support.nodes import RabbitMQBroker

HINTS = 6
#: The exchange's type, the queue's binding key, and the options of start number `n`.
ROUTES = {
    "direct": ("direct", "key", lambda n, name: {"queue": name}),
    "topic": ("topic", "orders.all", lambda n, name: {"queue": name}),
    "topic, a key for each": (
        *("topic", "orders.#"),
        lambda n, name: {"queue": name, "routing_key": f"orders.{n}.paid"},
    ),
    "topic, no queue": (
        *("topic", "orders.*"),
        lambda n, name: {"exchange": name, "routing_key": f"orders.{n}"},
    ),
    "direct, no queue": ("direct", "key", lambda n, name: {"exchange": name, "routing_key": "key"}),
    "fanout": ("fanout", "", lambda n, name: {"queue": name}),
    "priority": ("topic", "orders.all", lambda n, name: {"queue": name, "priority": 3}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_one_repeat_finds_out_that_the_rest_are_lost(
    make_app, rabbitmq_server, monkeypatch, request, route
):
    node, (kind, key, options) = RabbitMQBroker(rabbitmq_server), ROUTES[route]
    request.addfinalizer(node.teardown)
    name, clock = node.queue("orders"), SimpleNamespace(ahead=0)
    queue = Queue(name, Exchange(name, kind), key, max_priority=5)
    app, pay = make_app(
        **node.settings(),
        task_queues=[Queue(node.queue()), queue],
        broker_transport_options={"confirm_publish": True},
    )
    runtime = runtime_of(app)
    sweeper = Sweeper(runtime)
    monkeypatch.setattr(pacer, "DEEP", 3)

    def sweep_later():
        clock.ahead += 3600
        runtime.store.skew = clock.ahead * 1_000_000
        sweeper.sweep()

    with app.connection_for_write() as connection:
        queue = queue(connection.default_channel)
        queue.declare()
        for n in range(HINTS):
            pay.apply_async(**options(n, name))
        assert queue.purge() == HINTS
        for _ in range(pacer.DEEP):
            app.send_task("other", queue=name, routing_key=key.replace("*", "x"))

        sweep_later()
        received = list(iter(lambda: queue.get(no_ack=True), None))
        [probe] = [message for message in received if message.headers["task"] == "pay"]
        probe.headers["celery_durable"]["at"] += clock.ahead
        sweeper.pacer.saw(pay.Request(probe, app=app, task=pay).request_dict)
        for _ in range(pacer.DEEP):
            app.send_task("other", queue=name, routing_key=key.replace("*", "x"))
        sweep_later()

        repeated = {message.headers["id"] for message in iter(lambda: queue.get(no_ack=True), None)}
    assert len(repeated - {probe.headers["id"]}) == pacer.DEEP + HINTS - 1


@pytest.mark.parametrize(
    ("key", "queues"),
    [("a", ("any",)), ("a.b", ("any", "one")), ("a.b.c", ("any",)), ("ab.c", ()), ("x", ("one",))],
)
def test_topic_bindings_are_read_as_the_broker_reads_them(make_app, key, queues):
    topic = Exchange("topic", "topic")
    several = [binding(topic, "a.*"), binding(topic, "x")]
    app, _ = make_app(task_queues=[Queue("any", topic, "a.#"), Queue("one", several)])

    assert routing.place_of(app, "topic", key).queues == queues
