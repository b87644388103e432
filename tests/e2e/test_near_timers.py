"""A timer that falls due before the next sweep wakes the sweeper."""

import pytest

from tests.e2e import tasks


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="module")
def celery_settings():
    return {"durable_sweep_interval": "1h"}


def test_a_short_sleep_and_a_short_countdown_do_not_wait_for_the_next_sweep(celery_setup):
    # Once this has run, the worker's first sweeps are behind it.
    assert tasks.echo.delay("ready").get(timeout=30) == "ready"
    assert tasks.nap.delay(0.5).get(timeout=30) >= 0.5
    assert tasks.echo.apply_async(["late"], countdown=1).get(timeout=30) == "late"
