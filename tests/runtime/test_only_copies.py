"""What becomes of a message that is the only copy, when the store does not take it."""

import time
from contextlib import closing
from datetime import datetime, timezone

import pytest
from celery.exceptions import SoftTimeLimitExceeded
from kombu import Consumer, Exchange, Queue

from celery_durable import send_event
from celery_durable.errors import StoreUnavailableError
from celery_durable.runtime.client import sender
from celery_durable.runtime.compat.requests import Requeue
from celery_durable.runtime.passes import bare_messages
from celery_durable.runtime.transport import copies
from tests.compat.test_requests import raised
from tests.support.nodes import RabbitMQBroker, RedisBroker
from tests.support.rig import RiggedHarness, plain_message


@pytest.fixture
def rig():
    with closing(RiggedHarness("memory://")) as rig:
        yield rig


@pytest.fixture(params=["start", "event"])
def deliver_failing(request, rig, monkeypatch):
    def deliver(error):
        def fail(*_, **__):
            raise error

        monkeypatch.setattr(bare_messages, "store_starts", fail)
        monkeypatch.setattr(sender, "store_event", fail)
        name = task.name if request.param == "start" else send_event.name
        return rig.deliver(plain_message(name, "paid")).info.retval

    task = rig.task(lambda ctx, what: None)
    return deliver


def refusal(of, cause):
    error = StoreUnavailableError(cause)
    error.fault, error.refused = "refusal", of
    return error


def test_a_refused_value_fails_by_name(rig, deliver_failing):
    answer = deliver_failing(refusal("value", "max_allowed_packet is too small"))

    assert not isinstance(answer, Requeue)
    assert "max_allowed_packet" in str(rig.app.AsyncResult("plain").result)


def test_a_missing_grant_keeps_the_message_and_is_logged_once(rig, deliver_failing, caplog):
    answers = [deliver_failing(refusal("all", "permission denied")) for _ in range(2)]

    assert [type(answer) for answer in answers] == [Requeue, Requeue]
    [logged] = [record for record in caplog.records if "permission denied" in record.message]
    assert (logged.levelname, rig.app.AsyncResult("plain").state) == ("ERROR", "PENDING")


def test_a_soft_time_limit_keeps_the_message(deliver_failing):
    assert isinstance(deliver_failing(SoftTimeLimitExceeded()), Requeue)


class Taker:
    """Takes messages as a worker does, from a queue with a topic exchange."""

    def __init__(self, connection, task, queue):
        self._connection, self._task, self._taken = connection, task, []
        self._consumer = Consumer(connection, [queue], on_message=self._taken.append)
        self._consumer.consume()

    def take(self):
        while not self._taken:
            self._connection.drain_events(timeout=30)
        message = self._taken.pop(0)
        return self._task.Request(
            message,
            app=self._task.app,
            on_ack=message.ack_log_error,
            on_reject=message.reject_log_error,
        )


@pytest.fixture
def taking(request, make_app):
    kind = request.param
    node = {"redis": RedisBroker, "rabbitmq": RabbitMQBroker}[kind](
        request.getfixturevalue(f"{kind}_server")
    )
    queue = Queue(node.queue(), Exchange(node.queue(), "topic"), "work")
    app, pay = make_app(**node.settings(), task_queues=[queue])
    with app.connection_for_read() as connection:
        yield app, Taker(connection, pay, queue)
    node.teardown()


@pytest.mark.parametrize("taking", ["redis", "rabbitmq"], indirect=True)
@pytest.mark.parametrize("end", ["an outage", "a hard time limit"])
def test_a_copy_takes_its_place_with_all_that_it_held(taking, end, monkeypatch):
    monkeypatch.setattr(copies, "_PAUSE_SECONDS", 600)
    app, taker = taking
    options = {"headers": {"tenant": "é"}, "priority": 3, "compression": "gzip"}
    app.send_task("pay", ["€"], link=app.signature("next"), **options)
    first = taker.take()

    first.on_failure(raised(Requeue())) if end == "an outage" else first.on_timeout(False, 1)

    copy = taker.take()
    assert (first.message._state, copy.delivery_info["redelivered"]) == ("ACK", False)
    assert (copy.id, copy.body, copy.reply_to) == (first.id, first.body, first.reply_to)
    assert (copy.request_dict["tenant"], copy.delivery_info["priority"]) == ("é", 3)
    assert (first.eta, copy.is_hint) == (None, False)
    assert copy.eta > datetime.now(timezone.utc)


@pytest.mark.parametrize("taking", ["rabbitmq"], indirect=True)
def test_it_is_given_back_if_the_broker_takes_no_copy(taking):
    app, taker = taking
    app.send_task("pay")
    first = taker.take()
    with app.connection_for_write() as connection:
        full = {"x-max-length": 0, "x-overflow": "reject-publish"}
        name = f"{app.conf.task_default_queue}.full"
        queue = Queue(name, queue_arguments=full, expires=60)(connection)
        queue.declare()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("celery_durable.runtime.compat.requests.queue_of", lambda _: name)
            first.on_failure(raised(Requeue()))
        queue.delete()

    again = taker.take()
    assert (again.id, again.delivery_info["redelivered"]) == (first.id, True)
    assert again.eta is not None


def test_pauses_grow_while_deliveries_are_used_up_and_time_in_the_queue_counts():
    pauses = [copies.pause_for({"x-delivery-count": n}, redelivered=True) for n in (1, 2, 5, 19)]
    waited = {"celery_durable_copied_at": time.time() - 5}

    assert (pauses, copies.pause_for(waited, redelivered=False)) == ([1, 2, 16, 600], 0)
