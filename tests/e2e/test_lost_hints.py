"""SQL holds the truth: the sweeper makes up for whatever the broker loses."""

import pytest

from celery_durable import send_event
from tests.e2e import tasks
from tests.support.statuses import until_status


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_redeliver_after": "1s"}


def test_the_sweeper_makes_up_for_lost_starts_dispatches_and_wake_ups(celery_setup, effects, ref):
    undispatched = tasks.refund.delay(f"{ref}-1")
    unwoken = tasks.refund.delay(f"{ref}-2")
    until_status(undispatched.id, "waiting")
    until_status(unwoken.id, "waiting")
    celery_setup.worker.kill()
    celery_setup.broker.flush()

    # The direct send goes first, or it would dispatch the other event too.
    send_event("approval.decided", {"order_id": f"{ref}-2", "approved": True})
    receipt = send_event.delay("approval.decided", {"order_id": f"{ref}-1", "approved": True})
    unstarted = tasks.echo.delay("started")
    assert celery_setup.broker.depth() == 3
    celery_setup.broker.flush()
    celery_setup.worker.start()

    assert unstarted.get(timeout=30) == "started"
    assert receipt.get(timeout=30)["status"] == "delivered"
    for result in (undispatched, unwoken):
        assert result.get(timeout=30) == "paid"
        assert effects.names(result.id) == ["pass", "post-card", "pass", "pay"]
