"""What the library relies on in the way that kombu emulates acknowledgements on Redis."""

import contextlib
import uuid

import pytest
import redis
from kombu import Connection, Queue

from celery_durable.runtime.compat.unacked import copy_no_hints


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
