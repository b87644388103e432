"""A real worker on MySQL. The store's contract tests cover the rest."""

import pytest

from celery_durable import send_event
from tests.e2e import tasks
from tests.support.statuses import until_status

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module")
def database_kind():
    return "mysql"


def test_an_event_wakes_one_execution_and_another_times_out(effects, ref):
    answered = tasks.refund.delay(ref)
    unanswered = tasks.refund.delay(f"not-{ref}", timeout="300ms")
    until_status(answered.id, "waiting")

    receipt = send_event.delay("approval.decided", {"order_id": ref, "approved": True})

    assert receipt.get(timeout=30)["matched"] == 1
    assert (answered.get(timeout=30), unanswered.get(timeout=30)) == ("paid", "expired")
    assert effects.names(answered.id) == ["pass", "post-card", "pass", "pay"]


def test_a_retry_keeps_the_recorded_steps(effects):
    result = tasks.pay_with_autoretry.delay(1)

    assert result.get(timeout=30) == "charged"
    assert effects.names(result.id) == ["reserve", "charge", "charge"]
