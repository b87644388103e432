"""Each test here names one thing that `runtime.compat` relies on, so an upgrade says what moved."""

import pytest
from celery import Celery


@pytest.fixture
def app():
    with Celery("compat", broker="memory://", backend="cache+memory://", fixups=[]) as app:
        yield app
