"""What the library relies on in the way that kombu emulates acknowledgements on Redis."""

import contextlib
import uuid
from types import SimpleNamespace

import pytest
import redis
from celery import Celery
from kombu import Connection, Queue

from celery_durable import durable_task
from celery_durable.runtime.compat.unacked import copy_no_hints
from celery_durable.runtime.worker import bootsteps


class Taken:
    """A consumer that holds a hint and a plain message, and has acknowledged neither."""

    def __init__(self, connection, client, prefix):
        self._client, self._prefix = client, prefix
        self.channel, self.messages = connection.channel(), {}
        copy_no_hints(self.channel, lambda message: message.payload == "hint")
        queue = Queue("work", routing_key="work")
        with connection.Consumer(queue, channel=self.channel, callbacks=[self._take]):
            for body in ("hint", "plain"):
                connection.Producer(self.channel).publish(body, routing_key="work")
                connection.drain_events(timeout=30)

    def _take(self, body, message):
        self.messages[body] = message

    def copies(self):
        return [tag.decode() for tag in self._client.hkeys(f"{self._prefix}unacked")]

    def queued(self):
        return self._client.llen(f"{self._prefix}work")


@pytest.fixture
def taken(redis_server):
    prefix = f"{uuid.uuid4()}:"
    with (
        Connection(redis_server.url, transport_options={"global_keyprefix": prefix}) as connection,
        contextlib.closing(redis.Redis.from_url(redis_server.url)) as client,
    ):
        yield Taken(connection, client, prefix)


def test_only_a_plain_message_is_copied_and_both_count_against_the_prefetch_limit(taken):
    taken.channel.basic_qos(prefetch_count=2)
    assert taken.copies() == [taken.messages["plain"].delivery_tag]
    assert not taken.channel.qos.can_consume()

    taken.messages["hint"].ack()
    assert taken.channel.qos.can_consume()

    taken.messages["plain"].ack()
    taken.channel.close()
    assert (taken.queued(), taken.copies()) == (0, [])


def test_a_consumer_that_closes_puts_both_back(taken):
    taken.channel.close()

    assert (taken.queued(), taken.copies()) == (2, [])


@pytest.mark.parametrize("requeue", [False, True])
def test_a_rejected_hint_is_put_back_if_that_is_asked_for(taken, requeue):
    taken.messages["plain"].ack()

    taken.messages["hint"].reject(requeue=requeue)

    assert (taken.queued(), taken.copies()) == (int(requeue), [])


@pytest.mark.parametrize(("mark", "copies"), [({"store": "any"}, 0), ("a user's tag", 1)])
def test_a_header_that_only_has_our_name_does_not_stop_the_worker(
    redis_server, monkeypatch, mark, copies
):
    app, prefix, got = Celery(set_as_current=False), f"{uuid.uuid4()}:", []
    monkeypatch.setattr(bootsteps, "sweeper_of", lambda app: True)

    @durable_task(app=app, name="pay", shared=False)
    def pay(ctx):
        pass

    with (
        Connection(redis_server.url, transport_options={"global_keyprefix": prefix}) as connection,
        connection.Consumer(Queue("work", routing_key="work"), on_message=got.append) as consumer,
        contextlib.closing(redis.Redis.from_url(redis_server.url)) as client,
    ):
        worker = SimpleNamespace(app=app, task_consumer=consumer)
        bootsteps.HintAcksStep(worker).start(worker)
        headers = {"task": "pay", "celery_durable": mark}
        connection.Producer().publish("", routing_key="work", headers=headers)
        connection.drain_events(timeout=30)

        assert (len(got), client.hlen(f"{prefix}unacked")) == (1, copies)
