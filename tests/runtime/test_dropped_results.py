"""A result that has its outcome is freed by the garbage collector, on any thread, at any moment.

A word to Redis then would cut into another command, and redis-py 5.3 would wait for its own lock.
"""

import gc
import weakref

import pytest
from celery.result import GroupResult
from redis.client import PubSub

from tests.support.nodes import RedisBackend


@pytest.fixture
def pay(make_app, redis_server):
    node = RedisBackend(redis_server)
    yield make_app(**node.settings())[1]
    node.teardown()


@pytest.fixture
def commands(monkeypatch):
    sent, execute = [], PubSub.execute_command

    def record(self, *args):
        sent.append(args[0])
        return execute(self, *args)

    monkeypatch.setattr(PubSub, "execute_command", record)
    return sent


@pytest.mark.parametrize("in_a_group", [False, True])
def test_collecting_a_settled_result_says_nothing_to_redis(pay, commands, in_a_group):
    result = pay.delay()
    result.then(lambda _: None, weak=True)
    pay.backend.mark_as_done(result.id, "paid")
    assert result.get(10) == "paid"
    if in_a_group:
        GroupResult("group", [result], app=pay.app).then(lambda: None)
    assert not pay.backend.result_consumer.subscribed_to

    commands.clear()
    result = weakref.ref(result)
    gc.collect()
    assert (result(), commands) == (None, [])


def test_one_that_is_dropped_before_its_end_unsubscribes(pay, commands):
    pay.delay().then(lambda _: None, weak=True)
    gc.collect()
    assert (commands[0], commands[-1]) == ("SUBSCRIBE", "UNSUBSCRIBE")
    assert not pay.backend.result_consumer.subscribed_to
