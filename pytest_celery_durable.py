"""The `durable` fixture. Every run of pytest loads this, so it lies outside the package."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from sqlalchemy import URL

    from celery_durable.testing import Harness


@pytest.fixture
def durable_test_database_url() -> str | URL | None:
    """Override it to keep the store of `durable` in your test database. None is in memory."""
    return None


@pytest.fixture
def durable(
    request: pytest.FixtureRequest, durable_test_database_url: str | URL | None
) -> Iterator[Harness]:
    """A celery_durable.testing.Harness around the test's `celery_app`, or the current app."""
    from celery_durable.testing import Harness

    # If the test uses these, they must come first, whatever the order of its arguments.
    wanted = ("db", "transactional_db") if request.config.pluginmanager.hasplugin("django") else ()
    ready = {
        name: request.getfixturevalue(name)
        for name in (*wanted, "celery_app")
        if name in request.fixturenames
    }
    with Harness(ready.get("celery_app"), database_url=durable_test_database_url) as harness:
        yield harness
