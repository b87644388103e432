import pytest
from celery import Celery

from celery_durable.runtime.transport.broker import Broker
from tests.support.nodes import RedisBroker


@pytest.mark.parametrize("messages", [0, 3])
def test_a_redis_queue_under_a_key_prefix_is_counted(redis_server, messages):
    node = RedisBroker(redis_server)
    with Celery(set_as_current=False) as app:
        app.conf.update(node.settings())
        for _ in range(messages):
            app.send_task("anything")
        broker = Broker(app)

        depth = broker.depth("celery")

        broker.close()
    node.teardown()
    assert depth == messages
