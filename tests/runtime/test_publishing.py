"""What kombu and the result backends do around a publish, when something is wrong."""

import socket
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from celery import Celery
from celery.exceptions import Ignore
from kombu import Queue
from kombu.exceptions import OperationalError
from kombu.transport import memory

from celery_durable import durable_task
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.client.sender import DISPATCHER
from celery_durable.runtime.compat.requests import Requeue
from celery_durable.runtime.runtime import runtime_of
from celery_durable.runtime.tasks import dispatcher
from celery_durable.runtime.transport.broker import connect
from celery_durable.runtime.worker.sweeper import Sweeper
from tests.support.nodes import RabbitMQBroker, RedisBackend, RedisBroker
from tests.support.rig import RiggedHarness


@contextmanager
def app_with(**settings):
    with closing(Celery(set_as_current=False, fixups=[])) as app:
        app.conf.update(durable_database_url="memory://", **settings)

        @durable_task(app=app, name="pay", shared=False)
        def pay(ctx):
            pass

        try:
            yield app, pay
        finally:
            runtime_of(app).broker.close()
            runtime_of(app).store.close()


@pytest.fixture
def rig():
    with closing(RiggedHarness("memory://")) as rig:
        yield rig


def test_a_message_that_cannot_be_published_holds_up_no_other(redis_server, caplog):
    node = RedisBroker(redis_server)
    with app_with(**node.settings()) as (app, pay):
        runtime = runtime_of(app)
        for serializer in ("json", "not-installed", "json", "not-installed", "json"):
            pay.apply_async(countdown=3600, serializer=serializer)
            runtime.store.skew += 1_000_000
        runtime.store.skew += 3600 * 1_000_000

        Sweeper(runtime).sweep()

        depth = node.depth()
    node.teardown()
    assert depth == 3
    assert caplog.text.count("SerializerNotInstalled") == 1


def test_a_queue_that_rabbitmq_refuses_holds_up_no_other(rabbitmq_server, caplog):
    node = RabbitMQBroker(rabbitmq_server)
    confirmed = {"broker_transport_options": {"confirm_publish": True}}
    with app_with(**node.settings(), **confirmed) as (app, pay):
        with app.connection_for_write() as connection:
            Queue(node.queue("theirs"), max_priority=5)(connection).declare()

        pay.apply_async(queue=node.queue("theirs"))
        pay.delay()

        depth = node.depth()
    node.teardown()
    assert depth == 1
    assert "PRECONDITION_FAILED" in caplog.text
    assert "unavailable" not in caplog.text


def test_a_start_with_rpc_results_does_not_wait_for_a_dead_broker(monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionRefusedError

    with app_with(broker_url="memory://", result_backend="rpc://") as (app, pay):
        monkeypatch.setattr(memory.Transport, "connection_errors", (OSError,))
        assert runtime_of(app).broker.use(lambda producer: producer.channel.queue_declare("any"))
        monkeypatch.setattr(memory.Channel, "queue_declare", refuse)
        monkeypatch.setattr(memory.Transport, "establish_connection", refuse)
        starting = threading.Thread(target=pay.delay, daemon=True)

        starting.start()
        starting.join(15)

        waited = starting.is_alive()
        monkeypatch.undo()
        starting.join()
    assert not waited


def test_an_amqp_socket_has_a_timeout_that_tls_and_gevent_obey(monkeypatch):
    """They ignore py-amqp's `read_timeout` and `write_timeout`, which are kernel options."""
    with socket.socket() as sock, Celery(broker="amqp://127.0.0.1", set_as_current=False) as app:
        opened = SimpleNamespace(sock=sock, connected=True)
        monkeypatch.setattr(
            "kombu.transport.pyamqp.Transport.establish_connection", lambda _: opened
        )

        connect(app, 0.5)

        assert sock.gettimeout() == 0.5


def test_then_hears_of_an_end_that_came_first(redis_server):
    node, heard = RedisBackend(redis_server), []
    with app_with(broker_url="memory://", **node.settings()) as (app, pay):
        result = pay.delay()
        app.backend.mark_as_done(result.id, "paid")

        result.then(lambda ended: heard.append(ended.result))

    node.teardown()
    assert heard == ["paid"]


def test_a_canvas_is_not_dropped_in_silence_with_an_events_message(rig):
    send, later = rig.app.tasks[DISPATCHER], rig.task(lambda ctx: rig.effect("later"))
    rig.runtime.broker.send = lambda message: False

    send.delay("alone")
    with pytest.raises(OperationalError, match="is stored"):
        (send.si("paid") | later.si()).delay()


@pytest.mark.filterwarnings("ignore:Exception raised outside body")
def test_a_chain_goes_on_through_an_event_once_the_broker_is_back(rig):
    first, later = rig.task(lambda ctx: None), rig.task(lambda ctx: rig.effect("later"))
    (first.si() | rig.app.tasks[DISPATCHER].si("paid") | later.si()).delay()
    rig.runtime.broker.send = lambda message: False
    rig.deliver(rig.queue.popleft())
    del rig.runtime.broker.send

    rig.advance(600)

    assert rig.ran == {"later": 1}


@pytest.mark.parametrize(("linked", "answer"), [(False, Ignore), (True, Requeue)])
def test_an_events_canvas_outlasts_an_outage_of_the_store(rig, monkeypatch, linked, answer):
    def fail(*_):
        raise StoreUnavailableError("down")

    link = rig.task(lambda ctx: None).si() if linked else None
    rig.app.tasks[DISPATCHER].apply_async(("paid",), link=link)
    monkeypatch.setattr(dispatcher, "read_receipt", fail)

    traced = rig.deliver(rig.queue.popleft())

    assert type(traced.info.retval) is answer


@pytest.mark.parametrize(("linked", "answer"), [(False, "acknowledged"), (True, "requeued")])
def test_an_events_canvas_outlasts_the_death_of_its_process(rig, linked, answer):
    send, answers = rig.app.tasks[DISPATCHER], []
    send.apply_async(("paid",), link=rig.task(lambda ctx: None).si() if linked else None)
    message = rig.queue.popleft()
    request = send.Request(
        SimpleNamespace(delivery_info={}, properties={}),
        headers=message.headers,
        body=message.decode(),
        decoded=True,
        app=rig.app,
        on_ack=lambda *_: answers.append("acknowledged"),
        on_reject=lambda *_: answers.append("requeued"),
    )
    request.on_accepted(1, 0)

    request.on_timeout(soft=False, timeout=1)

    assert answers == [answer]


def test_an_events_message_keeps_its_stamps(rig):
    signature = rig.app.tasks[DISPATCHER].si("paid")
    signature.stamp(batch="night")

    signature.delay()

    assert rig.queue[0].headers["stamps"] == {"batch": "night"}
