import pytest
from celery import Celery, states

from celery_durable.runtime.compat.results import drop_heard_end
from tests.support.waiting import until


@pytest.mark.parametrize("was_read", [True, False], ids=["in Celery's buffer", "in the socket"])
@pytest.mark.parametrize("drops", [True, False])
def test_celery_keeps_an_end_that_nobody_waited_for_until_it_is_dropped(
    redis_server, was_read, drops
):
    with Celery("compat", broker="memory://", backend=redis_server.url, fixups=[]) as app:
        backend, task_id = app.backend, f"heard-{was_read}-{drops}"
        consumer = backend.result_consumer
        consumer.consume_from(task_id)
        consumer.drain_events(timeout=30)  # Redis confirms the subscription.
        backend.store_result(task_id, 1, states.SUCCESS)
        until(consumer._pubsub.connection.can_read, "the end to arrive")
        if was_read:
            consumer.drain_events(timeout=30)

        if drops:
            drop_heard_end(backend, task_id)

        consumer.drain_events(timeout=0)
        consumer.stop()
        assert bool(backend._pending_messages.get(task_id)) is not drops
